// The overview, and each benchmark's leaderboard.

const MARKS = { leader: ["★", "Leads"], tied: ["≈", "Cannot be told from the leader"] };

const legend = () => h("p.muted.small",
  "★ leads · ≈ cannot be told from the leader (paired test, Holm’s correction, 5%) · a rank spans all that the data allows, corrected for every pair · bars are 95% intervals · every number opens its samples");

function numberLink(benchmark, cell, task, metric, slice = "all") {
  const figure = figureOf(cell, task, metric, slice);
  if (!figure) return h("span.muted", "–");
  const query = { b: benchmark.id, model: cell.model, task, metric, slice: slice === "all" ? "" : slice };
  const title = `95% interval ${fixed(figure.low)} to ${fixed(figure.high)}, n = ${figure.n}`;
  return link("samples", query, { title, class: "figure" }, fixed(figure.value, metricOf(benchmark, metric).share ? 1 : 2));
}

function score(benchmark, cell, task) {
  const figure = cell && figureOf(cell, task.id, task.metric);
  if (!figure) return h("span.muted", "–");
  const mark = cell.marks[task.id];
  return h("span.score", h("span.mark", { title: MARKS[mark]?.[1] }, MARKS[mark]?.[0]),
    numberLink(benchmark, cell, task.id, task.metric), metricOf(benchmark, task.metric).share && interval(figure, mark));
}

function overviewView() {
  const { benchmarks, published } = overview();
  const labels = new Map(benchmarks.flatMap((b) => b.cells.map((cell) => [cell.model, cell.label])));
  const columns = benchmarks.flatMap((benchmark) => {
    const tasks = benchmark.tasks[0].id === "average" ? benchmark.tasks.slice(0, 1) : benchmark.tasks;
    const cellFor = (model) => benchmark.cells.find((cell) => cell.model === model);
    return tasks.map((task) => ({
      key: `${benchmark.id}.${task.id}`,
      title: [benchmark.title, h("span.sub", words(task.id === "test" ? "" : task.id.replace(`${benchmark.id}_`, ""))), h("span.sub", words(task.metric))],
      kind: "compact",
      sign: metricOf(benchmark, task.metric).sign,
      value: (model) => cellFor(model) && figureOf(cellFor(model), task.id, task.metric)?.value,
      cell: (model) => [score(benchmark, cellFor(model), task), faultCounts(cellFor(model), task)],
    }));
  });
  const names = (test) => benchmarks.filter(test).map((b) => b.title).join(", ");
  const [drawn, partial, unlike] = [(b) => b.sample, (b) => b.partial && !b.sample, (b) => b.unlike].map(names);
  const doubted = names((b) => b.cautions.length);
  // How many models beat it, on average. A task that it did not run counts as last place.
  const beaten = (model) => mean(columns.map((column) => (column.value(model) == null ? labels.size
    : [...labels.keys()].filter((other) => column.sign * (column.value(other) ?? NaN) > column.sign * column.value(model)).length)));
  const model = { key: "model", title: "Model", kind: "name", value: (id) => labels.get(id), cell: (id) => labels.get(id) };
  return [
    h("h1", "Overview"),
    drawn && notice("Sample data:", `${drawn}. These numbers say nothing about the real benchmarks.`),
    partial && notice("Not the whole benchmark:", `${partial}.`),
    unlike && notice("Not like for like:", `models ran under different protocols on ${unlike}.`),
    doubted && notice("Caution:", `a free check or a label speaks against some scores on ${doubted}. Its leaderboard says which.`),
    published && h("p.muted", "Questions, references, replies and images are withheld from this report."),
    card("", table([model, ...columns], [...labels.keys()].sort((a, b) => beaten(a) - beaten(b)), "sort"), legend()),
    h(".cards", benchmarks.map((benchmark) => card(link("leaderboard", { b: benchmark.id }, benchmark.title),
      departures(benchmark.cells.flatMap((cell) => Object.values(cell.departures).flat())), credit(benchmark)))),
  ];
}

function faultCounts(cell, task) {
  const figure = cell && figureOf(cell, task.id, task.metric);
  const counts = ["unparsed", "truncated", "failed"].filter((name) => figure?.[name]).map((name) => `${figure[name]} ${name}`);
  return counts.map((count) => h("span.sub", count));
}

function departures(notes) {
  const distinct = [...new Set(notes)];
  return distinct.length > 0 && h("p.chips", h("span.muted", "Departs from the protocol:"), distinct.map((note) => chip(note, "caution")));
}

const credit = (benchmark) => h("p.muted.small",
  benchmark.citation ? [benchmark.citation, " Licence: ", benchmark.licence] : `Data: ${benchmark.tasks[0].data}`);

async function leaderboardView(query) {
  const benchmark = benchmarkOf(query);
  return [
    heading(benchmark, "leaderboard", query),
    benchmark.unlike && notice("Not like for like.", "The models ran under different protocols. The labels beside their names say how."),
    benchmark.cautions.map((caution) => notice("Caution:", caution)),
    benchmark.tasks.map((task) => taskCard(benchmark, task)),
    legend(),
    await costCard(benchmark),
    publishedCard(benchmark.published),
    credit(benchmark),
  ];
}

function taskCard(benchmark, task) {
  const value = (cell, metric = task.metric, slice = "all") => figureOf(cell, task.id, metric, slice)?.value;
  const { sign, share, title } = metricOf(benchmark, task.metric);
  const cells = benchmark.cells.filter((cell) => value(cell) !== undefined).sort((a, b) => sign * (value(b) - value(a)));
  const shared = cells[0].departures[task.id].filter((note) => cells.every((cell) => cell.departures[task.id].includes(note)));
  const name = { key: "model", title: "Model", kind: "name", value: (cell) => cell.label, cell: (cell) => cell.label };
  const first = [benchmark.headline, "tolerant_accuracy"];
  const others = [...new Set([...first, ...task.metrics])].filter((m) => m !== task.metric && task.metrics.includes(m));
  const fault = (status) => {
    const count = (cell) => figureOf(cell, task.id, task.metric)[status];
    const query = (cell) => ({ b: benchmark.id, model: cell.model, task: task.id, status });
    return { key: status, title: status, kind: "number", value: count,
      cell: (cell) => (count(cell) ? link("samples", query(cell), { class: "caution" }, count(cell)) : h("span.muted", 0)) };
  };
  const columns = [
    { ...name, cell: (cell) => [cell.label, " ", cell.think && chip("think"),
      cell.departures[task.id].filter((note) => !shared.includes(note)).map((note) => chip(note, "caution"))] },
    { key: task.metric, title, kind: "wide", value, cell: (cell) => score(benchmark, cell, task) },
    ...(cells.length > 1 ? [{ title: "rank", kind: "number", cell: (cell) => cell.ranks[task.id] }] : []),
    ...others.map((metric) => ({ key: metric, title: metricOf(benchmark, metric).title, kind: "number",
      value: (cell) => value(cell, metric), cell: (cell) => numberLink(benchmark, cell, task.id, metric) })),
    ...["unparsed", "truncated", "failed"].map(fault),
    { title: "source", kind: "number", cell: (cell) => link("trace", { b: benchmark.id, model: cell.model, task: task.id }, "trace") },
  ];
  const heat = task.slices.map((slice) => ({
    key: slice, title: [h("span.sub", words(slice.split("=")[0])), slice.slice(slice.indexOf("=") + 1)], kind: "heat",
    value: (cell) => value(cell, task.metric, slice),
    cell: (cell) => h("span", { style: { "--heat": `${share && sign > 0 ? 0.55 * (value(cell, task.metric, slice) ?? 0) : 0}%` } },
      numberLink(benchmark, cell, task.id, task.metric, slice)),
  }));
  return card(capital(words(task.id)),
    h("p.muted", `${plural(figureOf(cells[0], task.id, task.metric).n, "sample")} · data: ${task.data}`, task.baseline && ` · ${task.baseline}`),
    departures(shared), table(columns, cells, `sort-${task.id}`),
    heat.length > 0 && [h("h3", `${capital(words(task.metric))} by slice`), table([name, ...heat], cells, `slices-${task.id}`)]);
}

async function costCard(benchmark) {
  const task = benchmark.tasks[0];
  const cells = benchmark.cells.filter((cell) => cell.cost !== null && figureOf(cell, task.id, task.metric));
  if (!cells.length) return null;
  await loadScript("assets/chart.umd.min.js");
  const points = cells.map((cell) => ({ x: cell.cost, y: figureOf(cell, task.id, task.metric).value, label: cell.label }));
  const described = points.map((point) => `${point.label}: ${fixed(point.y)} for ${point.x}`).join("; ");
  const canvas = h("canvas", { role: "img", "aria-label": described });
  requestAnimationFrame(() => canvas.isConnected && drawCosts(canvas, points, `${words(task.id)}: ${words(task.metric)}`));
  return card("Score against cost", h(".chart", canvas));
}

function drawCosts(canvas, points, title) {
  const { color: ink, borderTopColor: grid, outlineColor: accent } = getComputedStyle(canvas.parentElement);
  const axis = (text) => ({ beginAtZero: true, grace: "10%", title: { display: true, text, color: ink }, ticks: { color: ink }, grid: { color: grid } });
  const names = {
    id: "names",
    afterDatasetsDraw(chart) {
      chart.ctx.fillStyle = ink;
      chart.getDatasetMeta(0).data.forEach(({ x, y }, at) => {
        const right = x > chart.width * 0.75;
        chart.ctx.textAlign = right ? "right" : "left";
        chart.ctx.fillText(points[at].label, x + (right ? -10 : 10), y - 4);
      });
    },
  };
  Object.values(Chart.instances).forEach((chart) => chart.destroy());
  new Chart(canvas, {
    type: "scatter",
    data: { datasets: [{ data: points, backgroundColor: accent, pointRadius: 6, pointHoverRadius: 8 }] },
    options: { animation: false, maintainAspectRatio: false, plugins: { legend: { display: false } },
      scales: { x: axis("cost of the whole benchmark"), y: axis(title) } },
    plugins: [names],
  });
}

function publishedCard(published) {
  const shown = (value) => (typeof value === "number" ? fixed(value, 2) : value === true ? "✓" : value || "");
  return published && card("The authors’ published results",
    h("p.muted", `For reference only: not measured here, and under the authors’ own protocol. Source: ${published.source}.`),
    table(published.columns.map((title, at) => ({ title, kind: at ? "number" : "name", cell: (row) => shown(row[at]) })), published.rows, "published"));
}
