// The samples behind a number, those whose references are in doubt, and those that a derivation remarks on.

const TONES = ["right", "partial", "wrong"];

async function numberCard(benchmark, cell, task, metric, slice, ...rest) {
  const number = numberOf(slice ? await loadCell(benchmark, cell) : cell, task.id, metric, slice || "all");
  const { title } = metricOf(benchmark, metric);
  const where = [taskName(benchmark, task.id) || benchmark.title, slice && sliceName(benchmark, slice)].filter(Boolean).join(", ");
  return number && card("", h(".headline",
    h("strong.big", fixed(number.value, 2)),
    h("span", `${capital(title)} of ${cell.label} on ${where}`,
      h("span.sub", `95% interval ${fixed(number.low)} to ${fixed(number.high)} · n = ${number.n} · ${number.unparsed} unparsed, ${number.truncated} truncated, ${number.failed} failed`)),
    rest), departures([...cell.departures[task.id], ...cell.added[task.id][metric] ?? []]));
}

async function samplesView(query) {
  const benchmark = benchmarkOf(query);
  const [cell, task] = [cellOf(benchmark, query.model), taskOf(benchmark, query.task)];
  if (isMean(benchmark)) return partsView(benchmark, cell, task, query);
  const [{ samples }, { items, behind, unsearched }] = await Promise.all([loadSamples(benchmark), LISTS.samples(benchmark, query)]);
  const metric = query.metric ?? task.metric;
  const repeated = new Set(behind.map((row) => row.at)).size < behind.length;
  const outcomes = [...Map.groupBy(behind, (row) => outcomeOf(benchmark, row, metric).name)]
    .map(([name, rows]) => ({ name, count: rows.length, tone: outcomeOf(benchmark, rows[0], metric).tone }))
    .sort((a, b) => TONES.indexOf(a.tone) - TONES.indexOf(b.tone));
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
    h("span.chips", judging(benchmark, metric) === metric
      ? rowChip(benchmark, row, metric) : chip(`${metricOf(benchmark, metric).title} ${short(row.metrics[metric])}`),
    faultChips(row, metric), repeated && chip(tryName(row))),
    h("span.clamp", answerOf(row, metric)));
  return [
    heading(benchmark, "samples", query),
    await numberCard(benchmark, cell, task, metric, query.slice,
      link("trace", { b: benchmark.id, model: cell.model, task: task.id, metric, slice: query.slice }, "Trace this number")),
    h(".filters",
      choice("Model", "model", modelOptions(benchmark), cell.model),
      taskChoice(benchmark, task), sliceChoice(benchmark, task, query),
      choice("Status", "status", anyOf(["ok", "unparsed", "truncated", "failed"]), query.status),
      choice("Outcome", "outcome", anyOf([...new Set([...outcomes.map(({ name }) => name), query.outcome])].filter(Boolean)), query.outcome),
      h("label.grow", "Search", h("input", { id: "search", type: "search", value: query.q, oninput: search }))),
    h("p.chips.outcomes", h("span.muted", { role: "status" }, plural(items.length, repeated ? "attempt" : "sample")),
      outcomes.map(({ name, tone, count }) => h(`a.chip.${tone}`, {
        href: amended({ outcome: name === query.outcome ? "" : name }), "aria-current": name === query.outcome && "true",
      }, `${count.toLocaleString("en")} ${name}`))),
    unsearched > 0 && notice("Only a part was searched.", h("a", { href: amended({ all: 1 }) }, `Search the other ${fixed(unsearched / 1e6)} MB too.`)),
    listOfSamples(benchmark, samples, items, result),
  ];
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
    h("span.clamp", answer), h("span.clamp.sub", models.map((model) => cellOf(benchmark, model).label).join(", ")));
  return [
    heading(benchmark, "suspects", query),
    h("p.muted", "Most models give the same answer here, and it is not the reference. Either the question misleads them all, or the reference is wrong. ",
      h("code", `benchtrail export ${benchmark.id} --errata FILE`), " writes these as a draft of errata."),
    listOfSamples(benchmark, samples, items, result, "The models agree on no wrong answer."),
  ];
}

async function remarksView(query, source) {
  const benchmark = benchmarkOf(query);
  if (overview().published) return [heading(benchmark, source, query), h("p.empty", WITHHELD)];
  const [{ samples }, { items }] = await Promise.all([loadSamples(benchmark), remarked(benchmark, source, query)]);
  return [
    heading(benchmark, source, query),
    h("p.muted", `These change only the numbers under “${benchmark.derivations[source].title}”. The others keep the samples as released.`),
    listOfSamples(benchmark, samples, items, ({ at }) => h("span.result", capital(samples[at].remarks[source])), "None is about these samples."),
  ];
}
