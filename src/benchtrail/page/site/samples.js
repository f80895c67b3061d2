// The samples behind a number.

function matchingRows(benchmark, samples, rows, query) {
  const needle = (query.q ?? "").toLowerCase();
  const metric = query.metric ?? benchmark.headline;
  const always = metric === benchmark.headline || metric.startsWith("pass") || metric === "calibrated_accuracy";
  const ofLabels = metric === "judge_agreement" || metric === "judge_kappa";
  const judgedBy = judging(benchmark, metric);
  return rows.filter((row) => {
    const sample = samples[row.at];
    const texts = () => [sample.id, sample.prompt, sample.reference, row.response];
    return inTask(sample, query.task)
      && (always || metric in row.metrics || (ofLabels && "label" in row))
      && (!query.slice || slicesOf(sample).includes(query.slice))
      && (!query.status || row.status === query.status)
      && (!query.outcome || outcomeOf(valueOf(row, judgedBy)) === query.outcome)
      && (!needle || texts().some((text) => text?.toLowerCase().includes(needle)));
  });
}

function figureCard(benchmark, cell, task, metric, slice, ...rest) {
  const figure = figureOf(cell, task.id, metric, slice || "all");
  return figure && card("", h(".headline",
    h("strong.big", fixed(figure.value, 2)),
    h("span", `${words(metric)} of ${cell.label} on ${words(task.id)}${slice ? `, ${slice}` : ""}`,
      h("span.sub", `95% interval ${fixed(figure.low)} to ${fixed(figure.high)} · n = ${figure.n} · ${figure.unparsed} unparsed, ${figure.truncated} truncated, ${figure.failed} failed`)),
    rest), departures(cell.protocols[task.id][metric]?.split("; ") ?? cell.departures[task.id]));
}

async function samplesView(query) {
  const benchmark = benchmarkOf(query);
  const [cell, task] = [cellOf(benchmark, query.model), taskOf(benchmark, query.task)];
  const [{ samples }, { rows }] = await Promise.all([load(`${benchmark.id}.samples`), load(`${benchmark.id}/${cell.model}`)]);
  const metric = query.metric ?? task.metric;
  const found = matchingRows(benchmark, samples, rows, { ...query, task: task.id, metric });
  const any = (values) => [["", "any"], ...values.map((value) => [value, value])];
  const repeated = rows.some((row) => row.repeat);
  let pause;
  const search = (event) => {
    clearTimeout(pause);
    pause = setTimeout(() => event.target.isConnected && location.replace(amended({ q: event.target.value })), 250);
  };
  const here = { b: benchmark.id, model: cell.model };
  const line = (row) => sampleLine(samples[row.at], { ...here, repeat: row.repeat || "" },
    h("span.result",
      h("span.chips", judging(benchmark, metric) !== metric
        ? chip(`${words(metric)} ${row.metrics[metric]}`) : outcomeChip(valueOf(row, metric)),
      statusChip(row), repeated && chip(`repeat ${row.repeat}`)),
      h("span.clamp", row.extracted ?? row.response?.slice(0, 300))));
  return [
    heading(benchmark, "samples", query),
    figureCard(benchmark, cell, task, metric, query.slice,
      link("trace", { ...here, task: task.id, metric, slice: query.slice }, "Trace this number")),
    h(".filters",
      choice("Model", "model", modelOptions(benchmark), cell.model),
      benchmark.tasks.length > 1 && choice("Task", "task", taskOptions(benchmark), task.id, { slice: "", metric: "" }),
      task.slices.length > 0 && choice("Slice", "slice", any(task.slices), query.slice),
      choice("Status", "status", any(["ok", "unparsed", "truncated", "failed"]), query.status),
      choice("Outcome", "outcome", any(["right", "partial", "wrong"]), query.outcome),
      h("label.grow", "Search", h("input", { id: "search", type: "search", value: query.q, oninput: search }))),
    h("p.muted", { role: "status" }, plural(found.length, repeated ? "attempt" : "sample")),
    paged(found, query, (page) => h("ul.lines", page.map(line))),
  ];
}

async function suspectsView(query) {
  const benchmark = benchmarkOf(query);
  const { samples, suspects } = await load(`${benchmark.id}.samples`);
  const line = ({ at, answer, models, of }) => sampleLine(samples[at], { b: benchmark.id, model: models[0] },
    h("span.result", h("span.chips", chip(`${models.length} of ${of} models`, "caution")), h("span.clamp", answer)));
  return [
    heading(benchmark, "suspects", query),
    h("p.muted", "Most models give the same answer here, and it is not the reference. Either the question misleads them all, or the reference is wrong."),
    paged(suspects, query, (page) => h("ul.lines", page.map(line)), "There is no such sample."),
  ];
}
