// The samples behind a number, those whose references are in doubt, and those that a derivation remarks on.

const TONES = ["right", "partial", "wrong"];

async function numberCard(benchmark, cell, task, metric, slice, ...rest) {
  const number = numberOf(slice && !isMean(benchmark) ? await loadCell(benchmark, cell) : cell, task.id, metric, slice || "all");
  const { title } = metricOf(benchmark, metric);
  const where = [taskName(benchmark, task.id) || benchmark.title, slice && sliceName(benchmark, slice)].filter(Boolean).join(", ");
  if (!number) return notice("No number:", `${cell.label} has no ${title} on ${where}.`);
  const fault = (status, at) => [at > 0 && ", ", number[status] && !isMean(benchmark)
    ? link("samples", { b: benchmark.id, model: cell.model, task: task.id, metric, slice, status }, `${number[status]} ${status}`) : `${number[status]} ${status}`];
  return card("", h(".headline",
    h("strong.big", fixed(number.value, 2)),
    h("span", `${capital(title)} of ${cell.label} on ${where}`,
      h("span.sub", `95% interval ${rangeOf(number, digitsOf(benchmark, metric))} · n = ${number.n} · `, FAULTS.map(fault))),
    rest), departures([...cell.departures[task.id], ...cell.added[task.id][metric] ?? []]));
}

async function samplesView(query) {
  const benchmark = benchmarkOf(query);
  const [cell, task] = [cellOf(benchmark, query.model), taskOf(benchmark, query.task)];
  if (isMean(benchmark)) return partsView(benchmark, cell, task, query);
  const { items, found, behind, unsearched } = await LISTS.samples(benchmark, query);
  const metric = metricIn(task, query);
  const repeated = [behind, found].some((rows) => distinct(rows.map(({ at }) => at)).length < rows.length);
  const outcomes = [...Map.groupBy(found, ({ row }) => outcomeOf(benchmark, row, metric).name)]
    .map(([name, own]) => ({ name, count: own.length, tone: outcomeOf(benchmark, own[0].row, metric).tone }))
    .sort((a, b) => TONES.indexOf(a.tone) - TONES.indexOf(b.tone));
  const disputed = found.filter(({ row }) => dissenters(benchmark, row, metric).length).length;
  const filter = (setting, value, tone, text) => h(`a.chip.${tone}`, tone === "wrong" && keyed("w"),
    { href: amended({ [setting]: query[setting] === value ? "" : value }), "aria-current": query[setting] === value && "true" }, text);
  return [
    heading(benchmark, "samples", query),
    await numberCard(benchmark, cell, task, metric, query.slice,
      link("trace", { b: benchmark.id, model: cell.model, task: task.id, metric, slice: query.slice }, "Trace this number")),
    h(".filters",
      choice("Model", "model", modelOptions(benchmark), cell.model),
      taskChoice(benchmark, task), metricChoice(benchmark, task, metric), sliceChoice(benchmark, task, query),
      choice("Status", "status", anyOf(["ok", ...FAULTS]), query.status),
      choice("Outcome", "outcome", anyOf(distinct([...outcomes.map(({ name }) => name), query.outcome]).filter(Boolean)), query.outcome),
      searchField(query)),
    h(".chips.counts", h("span.muted", { role: "status" }, plural(items.length, repeated ? "attempt" : "sample")),
      h("span.chips.outcomes", outcomes.map(({ name, tone, count }) => filter("outcome", name, tone, `${count.toLocaleString("en")} ${name}`))),
      (disputed > 0 || query.disputed) && filter("disputed", "1", "caution", `${disputed.toLocaleString("en")} where the readers disagree`)),
    unsearchedNotice(unsearched),
    await listOfSamples(benchmark, items, ({ row }) => resultOf(benchmark, row, metric, repeated)),
  ];
}

function resultOf(benchmark, row, metric, repeated) {
  const { title } = metricOf(benchmark, metric);
  const isAmount = judging(benchmark, metric) !== metric && metric in row.metrics;
  return h("span.result",
    h("span.chips", rowChip(benchmark, row, metric), isAmount && chip(`${title} ${short(row.metrics[metric])}`), faultChips(row, metric), repeated && chip(tryName(row))),
    h("span.answer", inline(answerOf(row, metric))),
    dissenters(benchmark, row, metric).map((other) => h("span.sub", `but ${outcomeOf(benchmark, row, other).name} by ${metricOf(benchmark, other).title}`)));
}

/** A mean has no samples of its own, so it leads to the numbers that it averages. */
async function partsView(benchmark, cell, task, query) {
  const own = (part) => [benchmarkOf(part), cellOf(benchmarkOf(part), cell.model), part.id, part.metric];
  const place = (part) => ({ b: part.b, model: cell.model, task: part.id, metric: part.metric });
  const columns = [
    { title: "Part", kind: "name", cell: (part) => [part.title, " ", benchmarkOf(part).sample && chip("sample data", "caution")] },
    { title: "metric", cell: (part) => metricOf(benchmarkOf(part), part.metric).title },
    { title: "value", kind: "number", cell: (part) => numberLink(...own(part)) },
    { title: "weight", kind: "number", cell: (part) => short(part.weight) },
    { title: "source", kind: "number", cell: (part) => link("trace", place(part), "trace") },
  ];
  return [
    heading(benchmark, "samples", query),
    await numberCard(benchmark, cell, task, task.metric, "", link("trace", { b: benchmark.id, model: cell.model }, "Trace this number")),
    h(".filters", choice("Model", "model", modelOptions(benchmark), cell.model)),
    card("", table(columns, benchmark.parts)),
  ];
}

async function suspectsView(query) {
  const benchmark = benchmarkOf(query);
  if (overview().published || isMean(benchmark)) return [heading(benchmark, "suspects", query), h("p.empty", WITHHELD)];
  const [{ samples }, { items }] = await Promise.all([loadSamples(benchmark), LISTS.suspects(benchmark)]);
  const result = ({ at, answer, models, of }) => h("span.result",
    h("span.chips", chip(`${models.length} of ${of} models`, "caution"), Object.keys(samples[at].remarks ?? {}).map((source) => chip(`in the ${source}`))),
    h("span.answer", inline(answer)), h("span.clamp.sub", models.map((model) => cellOf(benchmark, model).label).join(", ")));
  return [
    heading(benchmark, "suspects", query),
    h("p.muted", "Most models give the same answer here, and it is not the reference. Either the question misleads them all, or the reference is wrong. ",
      h("code", `benchtrail export ${benchmark.id} --errata FILE`), " writes these as a draft of errata."),
    await listOfSamples(benchmark, items, result, "The models agree on no wrong answer."),
  ];
}

async function remarksView(query, source) {
  const benchmark = benchmarkOf(query);
  if (overview().published) return [heading(benchmark, source, query), h("p.empty", WITHHELD)];
  const [{ samples }, { items }] = await Promise.all([loadSamples(benchmark), remarked(benchmark, source, query)]);
  return [
    heading(benchmark, source, query),
    h("p.muted", `These change only the numbers under “${benchmark.derivations[source].title}”. The others keep the samples as released.`),
    await listOfSamples(benchmark, items, ({ at }) => h("span.result", capital(samples[at].remarks[source])), "None is about these samples."),
  ];
}
