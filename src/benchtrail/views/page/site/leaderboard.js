// A benchmark's leaderboard.

const MARKS = { leader: ["★", "Leads"], tied: ["≈", "Cannot be told from the leader"] };
const FAULTS = ["unparsed", "truncated", "failed"];
const SLICES_ACROSS = 8;

const legend = (more = "") => h("p.muted.small",
  `★ leads · ≈ cannot be told from the leader (paired tests of every two models, Holm’s correction, 5%) · bars are 95% intervals on the column’s own axis, with a line at the leader${more} · every number opens its samples`);
const modelColumn = { key: "model", title: "Model", kind: "name", value: (cell) => cell.label, cell: (cell) => cell.label };

function numberLink(benchmark, cell, task, metric, slice = "all") {
  const number = numberOf(cell, task, metric, slice);
  if (!number) return h("span.muted", "–");
  const query = { b: benchmark.id, model: cell.model, task, metric, slice: slice === "all" ? "" : slice };
  const digits = digitsOf(benchmark, metric);
  return link("samples", query, { title: `95% interval ${rangeOf(number, digits)}, n = ${number.n}`, class: "figure" }, fixed(number.value, digits));
}

function score(benchmark, cell, task) {
  const mark = task.marks[cell.model];
  return h("span.score", h("span.mark", { title: MARKS[mark]?.[1] }, MARKS[mark]?.[0]), numberLink(benchmark, cell, task.id, task.metric));
}

/** The intervals of a task's models on one axis, with a line at the leader's value. */
function barsOf(benchmark, task, most) {
  const numbers = cellsOn(benchmark, task).map((cell) => numberOf(cell, task.id, task.metric));
  const [axis, digits] = [axisFor(numbers, most), digitsOf(benchmark, task.metric)];
  const guide = numbers.length > 1 ? numbers[0].value : undefined;
  return { axis, bar: (cell) => interval(numberOf(cell, task.id, task.metric), axis, { mark: task.marks[cell.model], guide, digits }) };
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
  return said.length > 0 && ["Not like for like", `${said.slice(0, 5).join("; ")}${said.length > 5 ? `; and ${said.length - 5} more` : ""}.`];
}

function sharedDepartures(benchmark, task) {
  const cells = cellsOn(benchmark, task);
  return cells[0].departures[task.id].filter((note) => cells.every((cell) => cell.departures[task.id].includes(note)));
}

function departures(notes) {
  return notes.length > 0 && h("p.chips", h("span.muted", "Protocol:"), distinct(notes).map((note) => chip(note)));
}

const credit = (benchmark) => h("p.muted.small",
  benchmark.citation ? [benchmark.citation, " Licence: ", benchmark.licence] : `Data: ${benchmark.tasks[0].data}`);

async function leaderboardView(query) {
  const benchmark = benchmarkOf(query);
  const bySlice = await load(`${benchmark.id}.slices`);
  const { cautions } = benchmark;
  return [
    heading(benchmark, "leaderboard", query, [
      unlike([benchmark]),
      isMean(benchmark) && overview().absent.length > 0 && ["Left out", firstOf(overview().absent, "absent")],
      cautions.length > 0 && ["Caution", firstOf(cautions, "cautions")],
    ]),
    benchmark.tasks.map((task) => taskCard(benchmark, task, bySlice)),
    legend(" · a rank spans all that those tests allow"),
    benchmark.unreported.map((words) => h("p.muted.small", words)),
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
  const axes = (cell) => cell.point && link("curves", { b: benchmark.id, task: task.id, model: cell.model }, { class: "sub" }, axesOf(cell).join(", "));
  const { axis, bar } = barsOf(benchmark, task, isNarrow() ? 3 : 5);
  const columns = [
    { ...modelColumn, cell: (cell) => [cell.label, " ", cell.think && chip("think"), notes(cell), axes(cell)] },
    { key: task.metric, title: metricOf(benchmark, task.metric).title, kind: "value", value, cell: (cell) => score(benchmark, cell, task) },
    { title: ruler(axis), kind: "bars", cell: bar },
    { title: "95% interval", kind: "ends", cell: (cell) => rangeOf(numberOf(cell, task.id, task.metric), digitsOf(benchmark, task.metric)) },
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
    reportedTable(benchmark, task),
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
      const number = numberOf(cell, task.id, metric);
      return [numberLink(benchmark, cell, task.id, metric), number && h("span.sub", `${rangeOf(number, digitsOf(benchmark, metric))}, n = ${number.n}`)];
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
    return fold(`${capital(title)} by ${name}`, () => rows.map((some, row) => table([modelColumn, ...some.map(heat)], cells, setting(row))),
      { name: setting(0), kind: "slices", isOpen: (at < 2 && cells.length <= 20) || isSorted });
  });
}
