// A number through the commits.

// Where a report withholds the settings themselves.
const CAUSES = { data: "the data", prompt: "the prompt", model: "the model, its settings or its replies", judge: "the judge", scorer: "the scorer" };

async function historyView(query) {
  const benchmark = benchmarkOf(query);
  const task = taskOf(benchmark, query.task);
  const { commits, numbers, last } = await load(`${benchmark.id}.history`);
  const key = (cell) => `${task.id}/${task.metric}/${cell.model}`;
  const known = cellsOn(benchmark, task).filter((cell) => numbers[key(cell)]);
  const cells = query.only ? known.filter((cell) => cell.model === query.only) : known;
  const stepsOf = (cell) => numbers[key(cell)].map((step, nth, all) => ({ ...step, ...commits[step.at], cell, isLast: nth === all.length - 1 }));
  const digits = digitsOf(benchmark, task.metric);
  const why = (step) => (step.change === null ? "first result" : (step.reasons.length ? step.reasons : step.causes.map((cause) => `${CAUSES[cause] ?? cause} changed`)).join("; "));
  const point = (step) => ({ x: step.at, y: step.value, ...cells.length === 1 && { low: step.low, high: step.high },
    words: `${step.cell.label}, ${step.subject}: ${fixed(step.value, digits)} (95% interval ${rangeOf(step, digits)}); ${why(step)}` });
  const series = cells.slice(0, COLOURS.length).map((cell) => {
    const data = stepsOf(cell).map(point);
    return { label: cell.label, showLine: true, stepped: "before", pointRadius: [...data.map(() => 4), 0], data: [...data, { x: last[key(cell)], y: data.at(-1).y }] };
  });
  const steps = cells.flatMap(stepsOf).sort((a, b) => b.at - a.at);
  const { sign } = metricOf(benchmark, task.metric);
  const columns = [
    { title: "Model", kind: "name", cell: (step) => step.cell.label },
    { title: "Value", kind: "number", cell: (step) => (step.isLast ? numberLink(benchmark, step.cell, task.id, task.metric) : fixed(step.value, digits)) },
    { title: "Change", kind: "number", cell: ({ change, p }) => change !== null && [h(sign * change > 0 ? "span.gain" : "span.loss", signed(change, digits)), p !== null && h("span.sub", pValue(p))] },
    { title: "Why", kind: "why", cell: why },
    { title: "Commit", kind: "why", cell: (step) => [step.subject, h("span.sub", step.commit ? [h("code", step.commit), ` · ${step.date}`] : "not yet committed when the page was built")] },
  ];
  const x = { text: "version", min: 0, max: Math.max(1, commits.length - 1), ticks: { precision: 0, callback: (at) => commits[at] && (commits[at].commit || "present") } };
  return [
    heading(benchmark, "history", query),
    h(".filters", choice("Model", "only", [["", "all"], ...known.map((cell) => [cell.model, cell.label])], query.only, { hide: "" }), taskChoice(benchmark, task)),
    steps.length ? card("", await chart(benchmark, task.metric, series, x, "The values of the table below, by commit"),
      cells.length > series.length && h("p.muted.small", `The chart has the best ${series.length} of ${cells.length} models. Choose a model to see another.`),
      paged(steps, query, (page) => table(columns, page)),
      h("p.muted.small", h("code", "benchtrail log"), " also has the commits since the page was built."))
      : h("p.empty", "No commit has these results yet."),
  ];
}
