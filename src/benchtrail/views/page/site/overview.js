// Every model on every task.

function overviewColumn(place) {
  const benchmark = benchmarkOf(place);
  const task = { ...taskOf(benchmark, place.id), ...place };
  const cells = new Map(cellsOn(benchmark, task).map((cell) => [cell.model, cell]));
  const { axis, bar } = barsOf(benchmark, task, 3);
  const faults = (cell) => FAULTS.map((status) => [status, numberOf(cell, task.id, task.metric)[status]]).filter(([, count]) => count)
    .map(([status, count]) => link("samples", { b: benchmark.id, model: cell.model, task: task.id, metric: task.metric, status }, { class: "sub" }, `${count} ${status}`));
  return {
    key: `${benchmark.id}.${task.id}`,
    title: [benchmark.title, h("span.sub", taskName(benchmark, task.id)), h("span.sub", metricOf(benchmark, task.metric).title), ruler(axis, [axis.ticks[0], axis.ticks.at(-1)])],
    kind: "compact",
    isMean: isMean(benchmark),
    sign: metricOf(benchmark, task.metric).sign,
    value: (model) => cells.has(model) ? numberOf(cells.get(model), task.id, task.metric).value : undefined,
    cell: (model) => {
      const cell = cells.get(model);
      return cell ? [score(benchmark, cell, task), bar(cell), !isMean(benchmark) && faults(cell)] : h("span.muted", "–");
    },
  };
}

function overviewView() {
  const { benchmarks, published, absent } = overview();
  const own = benchmarks.filter((benchmark) => !isMean(benchmark));
  const labels = new Map(own.flatMap((b) => b.cells.map((cell) => [cell.model, cell.label])));
  const models = [...labels.keys()];
  const columns = overview().columns.map(overviewColumn).sort((a, b) => b.isMean - a.isMean);
  const names = (test) => own.filter(test).map((b) => b.title).join(", ");
  const [drawn, partial, doubted] = [(b) => b.sample, (b) => isPartial(b) && !b.sample, (b) => b.cautions.length].map(names);
  // How many models beat it, on average. A task that it did not run counts as last place.
  const beatenOn = ({ value, sign }, model) => (value(model) == null ? models.length : models.filter((other) => sign * (value(other) ?? NaN) > sign * value(model)).length);
  const beaten = new Map(models.map((model) => [model, mean((columns[0].isMean ? columns.slice(0, 1) : columns).map((column) => beatenOn(column, model)))]));
  const model = { ...modelColumn, value: (id) => labels.get(id), cell: (id) => labels.get(id) };
  return [
    h(".title", h("h1", "Overview")),
    notices([
      drawn && ["Sample data", `${drawn}. These numbers say nothing about the real benchmarks.`],
      partial && ["Not the whole benchmark", `${partial}.`],
      unlike(own),
      absent.length > 0 && ["Overall", firstOf(absent, "absent")],
      doubted && ["Caution", `a check speaks against some scores on ${doubted}. Each leaderboard says which.`],
    ]),
    card("", table([model, ...columns], models.toSorted((a, b) => beaten.get(a) - beaten.get(b)), "sort"), legend()),
    published && h("p.muted", "Questions, references, replies and images are withheld from this report."),
    h(".cards", own.map((benchmark) => card(link("leaderboard", { b: benchmark.id }, benchmark.title),
      departures(benchmark.tasks.flatMap((task) => sharedDepartures(benchmark, task))), credit(benchmark)))),
  ];
}
