// The overview, and each benchmark's leaderboard.

const MARKS = { leader: ["★", "Leads"], tied: ["≈", "Cannot be told from the leader"] };
const FAULTS = ["unparsed", "truncated", "failed"];
const SLICES_ACROSS = 8;

const legend = (more = "") => h("p.muted.small",
  `★ leads · ≈ cannot be told from the leader (paired tests of every two models, Holm’s correction, 5%) · bars are 95% intervals${more} · every number opens its samples`);
const modelColumn = { key: "model", title: "Model", kind: "name", value: (cell) => cell.label, cell: (cell) => cell.label };

function numberLink(benchmark, cell, task, metric, slice = "all") {
  const number = numberOf(cell, task, metric, slice);
  if (!number) return h("span.muted", "–");
  const query = { b: benchmark.id, model: cell.model, task, metric, slice: slice === "all" ? "" : slice };
  const title = `95% interval ${fixed(number.low)} to ${fixed(number.high)}, n = ${number.n}`;
  return link("samples", query, { title, class: "figure" }, fixed(number.value, metricOf(benchmark, metric).share ? 1 : 2));
}

function score(benchmark, cell, task) {
  const number = cell && numberOf(cell, task.id, task.metric);
  if (!number) return h("span.muted", "–");
  const mark = task.marks[cell.model];
  return h("span.score", h("span.mark", { title: MARKS[mark]?.[1] }, MARKS[mark]?.[0]),
    numberLink(benchmark, cell, task.id, task.metric), metricOf(benchmark, task.metric).share && interval(number, mark));
}

/** Whose protocol differs from the others', and how. */
function unlike(benchmarks) {
  const places = new Map();
  for (const benchmark of benchmarks) {
    for (const [model, notes] of benchmark.tasks.flatMap((task) => Object.entries(task.unlike))) {
      const words = `${cellOf(benchmark, model).label} (${notes.join("; ")})`;
      places.set(words, new Set([...places.get(words) ?? [], benchmark.title]));
    }
  }
  const said = [...places].map(([words, titles]) => (benchmarks.length > 1 ? `${words} on ${[...titles].join(", ")}` : words));
  return said.length > 0 && notice("Not like for like:", `${said.slice(0, 5).join("; ")}${said.length > 5 ? `; and ${said.length - 5} more` : ""}.`);
}

function overviewView() {
  const { benchmarks, published, absent } = overview();
  const own = benchmarks.filter((benchmark) => !isMean(benchmark));
  const labels = new Map(own.flatMap((b) => b.cells.map((cell) => [cell.model, cell.label])));
  const columns = overview().columns.map((task) => {
    const benchmark = benchmarkOf(task);
    const cells = new Map(benchmark.cells.map((cell) => [cell.model, cell]));
    return {
      key: `${benchmark.id}.${task.id}`,
      title: [benchmark.title, h("span.sub", taskName(benchmark, task.id)), h("span.sub", metricOf(benchmark, task.metric).title)],
      kind: "compact",
      overall: isMean(benchmark),
      sign: metricOf(benchmark, task.metric).sign,
      value: (model) => cells.has(model) ? numberOf(cells.get(model), task.id, task.metric)?.value : undefined,
      cell: (model) => [score(benchmark, cells.get(model), task), !isMean(benchmark) && faultCounts(cells.get(model), task)],
    };
  }).sort((a, b) => b.overall - a.overall);
  const names = (test) => own.filter(test).map((b) => b.title).join(", ");
  const [drawn, partial, doubted] = [(b) => b.sample, (b) => isPartial(b) && !b.sample, (b) => b.cautions.length].map(names);
  // How many models beat it, on average. A task that it did not run counts as last place.
  const beaten = new Map([...labels.keys()].map((model) => [model, mean((columns[0].overall ? columns.slice(0, 1) : columns).map((column) => (column.value(model) == null ? labels.size
    : [...labels.keys()].filter((other) => column.sign * (column.value(other) ?? NaN) > column.sign * column.value(model)).length)))]));
  const model = { ...modelColumn, value: (id) => labels.get(id), cell: (id) => labels.get(id) };
  return [
    h("h1", "Overview"),
    h(".notices",
      drawn && notice("Sample data:", `${drawn}. These numbers say nothing about the real benchmarks.`),
      partial && notice("Not the whole benchmark:", `${partial}.`),
      unlike(own),
      absent.length > 0 && notice("Overall:", absent.join(" ")),
      doubted && notice("Caution:", `a check speaks against some scores on ${doubted}. Each leaderboard says which.`)),
    published && h("p.muted", "Questions, references, replies and images are withheld from this report."),
    card("", table([model, ...columns], [...labels.keys()].sort((a, b) => beaten.get(a) - beaten.get(b)), "sort"), legend()),
    h(".cards", own.map((benchmark) => card(link("leaderboard", { b: benchmark.id }, benchmark.title),
      departures(benchmark.tasks.flatMap((task) => sharedDepartures(benchmark, task))), credit(benchmark)))),
  ];
}

function faultCounts(cell, task) {
  const number = cell && numberOf(cell, task.id, task.metric);
  return FAULTS.filter((name) => number?.[name]).map((name) => h("span.sub", `${number[name]} ${name}`));
}

function sharedDepartures(benchmark, task) {
  const cells = cellsOn(benchmark, task);
  return cells[0].departures[task.id].filter((note) => cells.every((cell) => cell.departures[task.id].includes(note)));
}

function departures(notes) {
  const distinct = [...new Set(notes)];
  return distinct.length > 0 && h("p.chips", h("span.muted", "Protocol:"), distinct.map((note) => chip(note)));
}

const credit = (benchmark) => h("p.muted.small",
  benchmark.citation ? [benchmark.citation, " Licence: ", benchmark.licence] : `Data: ${benchmark.tasks[0].data}`);

async function leaderboardView(query) {
  const benchmark = benchmarkOf(query);
  const bySlice = await load(`${benchmark.id}.slices`);
  const { cautions } = benchmark;
  return [
    heading(benchmark, "leaderboard", query),
    unlike([benchmark]),
    isMean(benchmark) && overview().absent.length > 0 && notice("Left out:", overview().absent.join(" ")),
    cautions.length > 0 && h(".notice", { role: "note" }, h("strong", "Caution"), h("ul", cautions.slice(0, 3).map((words) => h("li", words))),
      cautions.length > 3 && h("details", h("summary", `${cautions.length - 3} more`), h("ul", cautions.slice(3).map((words) => h("li", words))))),
    benchmark.tasks.map((task) => taskCard(benchmark, task, bySlice)),
    legend(" · a rank spans all that those tests allow"),
    await costCard(benchmark),
    publishedCard(benchmark.published),
    credit(benchmark),
  ];
}

function taskCard(benchmark, task, bySlice) {
  const [cells, shared] = [cellsOn(benchmark, task), sharedDepartures(benchmark, task)];
  const value = (cell, metric = task.metric) => numberOf(cell, task.id, metric)?.value;
  const others = [...new Set([benchmark.headline, "tolerant_accuracy", ...task.metrics])]
    .filter((metric) => metric !== task.metric && task.metrics.includes(metric) && !metricOf(benchmark, metric).source);
  const fault = (status) => {
    const count = (cell) => numberOf(cell, task.id, task.metric)[status];
    const query = (cell) => ({ b: benchmark.id, model: cell.model, task: task.id, status });
    return { key: status, title: status, kind: "number", value: count,
      cell: (cell) => (count(cell) ? link("samples", query(cell), { class: "caution" }, count(cell)) : h("span.muted", 0)) };
  };
  const notes = (cell) => cell.departures[task.id].filter((note) => !shared.includes(note))
    .map((note) => chip(note, task.unlike[cell.model]?.includes(note) ? "caution" : "plain"));
  const columns = [
    { ...modelColumn, cell: (cell) => [cell.label, " ", cell.think && chip("think"), notes(cell)] },
    { key: task.metric, title: metricOf(benchmark, task.metric).title, kind: "wide", value, cell: (cell) => score(benchmark, cell, task) },
    cells.length > 1 && { title: "rank", kind: "number", cell: (cell) => task.ranks[cell.model] },
    ...benchmark.parts.map((part) => {
      const own = (cell) => cellOf(benchmarkOf(part), cell.model);
      return { key: `${part.b}.${part.id}`, title: [part.title, h("span.sub", metricOf(benchmarkOf(part), part.metric).title)], kind: "number",
        value: (cell) => numberOf(own(cell), part.id, part.metric).value, cell: (cell) => numberLink(benchmarkOf(part), own(cell), part.id, part.metric) };
    }),
    ...others.map((metric) => ({ key: metric, title: metricOf(benchmark, metric).title, kind: "number",
      value: (cell) => value(cell, metric), cell: (cell) => numberLink(benchmark, cell, task.id, metric) })),
    ...isMean(benchmark) ? [] : FAULTS.map(fault),
    { title: "source", kind: "number", cell: (cell) => link("trace", { b: benchmark.id, model: cell.model, task: task.id }, "trace") },
  ];
  const about = [plural(numberOf(cells[0], task.id, task.metric).n, "sample"), !isMean(benchmark) && `data: ${task.data}`, task.baseline];
  return card(capital(taskName(benchmark, task.id)),
    h("p.muted", about.filter(Boolean).join(" · ")), departures(shared),
    table(columns.filter(Boolean), cells, `sort-${task.id}`),
    Object.keys(benchmark.derivations).map((source) => derivedTable(benchmark, task, cells, source)),
    sliceTables(benchmark, task, cells.map((cell) => ({ ...cell, numbers: bySlice[cell.model] }))));
}

/** The numbers that one derivation adds. */
function derivedTable(benchmark, task, all, source) {
  const metrics = task.metrics.filter((metric) => metricOf(benchmark, metric).source === source);
  const cells = all.filter((cell) => metrics.some((metric) => numberOf(cell, task.id, metric)));
  const column = (metric) => ({
    key: metric, title: metricOf(benchmark, metric).title, kind: "number", value: (cell) => numberOf(cell, task.id, metric)?.value,
    cell: (cell) => {
      const [number, digits] = [numberOf(cell, task.id, metric), metricOf(benchmark, metric).share ? 1 : 2];
      return [numberLink(benchmark, cell, task.id, metric), number && h("span.sub", `${fixed(number.low, digits)} to ${fixed(number.high, digits)}, n = ${number.n}`)];
    },
  });
  const said = (cell) => [...new Set(metrics.flatMap((metric) => cell.added[task.id][metric] ?? []))].join("; ");
  const isShared = new Set(cells.map(said)).size === 1;
  const notes = { title: "notes", kind: "why", cell: (cell) => h("span.muted.small", said(cell)) };
  const columns = [modelColumn, ...[task.metric, ...metrics].map(column), ...isShared ? [] : [notes]];
  return cells.length > 0 && [h("h3", benchmark.derivations[source].title, isShared && h("span.sub", capital(said(cells[0])))), table(columns, cells, `${source}-${task.id}`)];
}

/** A table for each kind of slice, cut into rows that fit. */
function sliceTables(benchmark, task, cells) {
  const { share, sign, title } = metricOf(benchmark, task.metric);
  const number = (cell, slice) => numberOf(cell, task.id, task.metric, slice);
  const heat = (slice) => ({
    key: slice, kind: "heat", value: (cell) => number(cell, slice)?.value,
    title: [sliceParts(benchmark, slice)[1], h("span.sub", `n = ${cells.map((cell) => number(cell, slice)?.n).find(Boolean) ?? 0}`)],
    cell: (cell) => h("span", { style: { "--heat": `${share && sign > 0 ? 0.55 * (number(cell, slice)?.value ?? 0) : 0}%` } },
      numberLink(benchmark, cell, task.id, task.metric, slice)),
  });
  return [...Map.groupBy(task.slices, (slice) => sliceParts(benchmark, slice)[0])].map(([name, slices], at) => {
    const across = Math.ceil(slices.length / Math.ceil(slices.length / SLICES_ACROSS));
    const rows = [...Map.groupBy(slices, (_, place) => Math.floor(place / across)).values()];
    const setting = (row) => `slices-${task.id}-${at}-${row}`;
    const isSorted = rows.some((_, row) => current().query[setting(row)]);
    return h("details.slices", { open: (at < 2 && cells.length <= 20) || isSorted }, h("summary", `${capital(title)} by ${name}`),
      rows.map((some, row) => table([modelColumn, ...some.map(heat)], cells, setting(row))));
  });
}

function publishedCard(published) {
  const shown = (value) => (typeof value === "number" ? fixed(value, 2) : value === true ? "✓" : value || "");
  return published && card("The authors’ published results",
    h("p.muted", `For reference only: not measured here, and under the authors’ own protocol. Source: ${published.source}.`),
    table(published.columns.map((title, at) => ({ title, kind: at ? "number" : "name", cell: (row) => shown(row[at]) })), published.rows));
}
