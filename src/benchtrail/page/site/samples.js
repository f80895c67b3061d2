// The samples behind a number, those whose references are in doubt, and those that were corrected.

async function figureCard(benchmark, cell, task, metric, slice, ...rest) {
  const figure = figureOf(slice ? await loadCell(benchmark, cell) : cell, task.id, metric, slice || "all");
  const { title, source } = metricOf(benchmark, metric);
  const where = [taskName(benchmark, task.id) || benchmark.title, slice && sliceName(benchmark, slice)].filter(Boolean).join(", ");
  return figure && card("", h(".headline",
    h("strong.big", fixed(figure.value, 2)),
    h("span", `${capital(title)} of ${cell.label} on ${where}`,
      h("span.sub", `95% interval ${fixed(figure.low)} to ${fixed(figure.high)} · n = ${figure.n} · ${figure.unparsed} unparsed, ${figure.truncated} truncated, ${figure.failed} failed`)),
    rest), departures([...cell.departures[task.id], ...cell.added[task.id][source] ?? []]));
}

async function samplesView(query) {
  const benchmark = benchmarkOf(query);
  const [cell, task] = [cellOf(benchmark, query.model), taskOf(benchmark, query.task)];
  const [{ samples }, { rows }, { items, unsearched }] = await Promise.all([
    loadSamples(benchmark), loadCell(benchmark, cell), LISTS.samples(benchmark, query)]);
  const metric = query.metric ?? task.metric;
  const repeated = rows.some((row) => row.repeat);
  let pause;
  const search = ({ target }) => {
    clearTimeout(pause);
    target.dataset.typing = "yes";
    pause = setTimeout(() => {
      delete target.dataset.typing;
      if (target.isConnected) location.replace(amended({ q: target.value }));
    }, 250);
  };
  const result = ({ row }) => h("span.result",
    h("span.chips", judging(benchmark, metric) !== metric && metric in row.metrics
      ? chip(`${metricOf(benchmark, metric).title} ${short(row.metrics[metric])}`) : outcomeChip(valueOf(row, metric)),
    statusChip(row), repeated && chip(tryName(row))),
    h("span.clamp", answerOf(benchmark, row, metric)));
  return [
    heading(benchmark, "samples", query),
    await figureCard(benchmark, cell, task, metric, query.slice,
      link("trace", { b: benchmark.id, model: cell.model, task: task.id, metric, slice: query.slice }, "Trace this number")),
    h(".filters",
      choice("Model", "model", modelOptions(benchmark), cell.model),
      taskChoice(benchmark, task), sliceChoice(benchmark, task, query),
      choice("Status", "status", anyOf(["ok", "unparsed", "truncated", "failed"]), query.status),
      choice("Outcome", "outcome", anyOf(["right", "partial", "wrong"]), query.outcome),
      h("label.grow", "Search", h("input", { id: "search", type: "search", value: query.q, oninput: search }))),
    h("p.muted", { role: "status" }, plural(items.length, repeated ? "attempt" : "sample")),
    unsearched > 0 && notice("Only a part was searched.", h("a", { href: amended({ all: 1 }) }, `Search the other ${fixed(unsearched / 1e6)} MB too.`)),
    listOfSamples(benchmark, samples, items, result),
  ];
}

async function suspectsView(query) {
  const benchmark = benchmarkOf(query);
  if (overview().published) return [heading(benchmark, "suspects", query), h("p.empty", WITHHELD)];
  const [{ samples }, { items }] = await Promise.all([loadSamples(benchmark), LISTS.suspects(benchmark)]);
  const result = ({ at, answer, models, of }) => h("span.result",
    h("span.chips", chip(`${models.length} of ${of} models`, "caution"), samples[at].erratum && chip("has an erratum")),
    h("span.clamp", answer), h("span.clamp.sub", models.map((model) => cellOf(benchmark, model).label).join(", ")));
  return [
    heading(benchmark, "suspects", query),
    h("p.muted", "Most models give the same answer here, and it is not the reference. Either the question misleads them all, or the reference is wrong. ",
      h("code", `benchtrail export ${benchmark.id} --errata FILE`), " writes these as a draft of errata."),
    listOfSamples(benchmark, samples, items, result, "The models agree on no wrong answer."),
  ];
}

async function errataView(query) {
  const benchmark = benchmarkOf(query);
  if (overview().published) return [heading(benchmark, "errata", query), h("p.empty", WITHHELD)];
  const [{ samples }, { items }] = await Promise.all([loadSamples(benchmark), LISTS.errata(benchmark, query)]);
  return [
    heading(benchmark, "errata", query),
    h("p.muted", "These change the corrected figures alone. The official ones keep the references as released."),
    listOfSamples(benchmark, samples, items, ({ at }) => h("span.result", capital(samples[at].erratum)), "No erratum is about these samples."),
  ];
}
