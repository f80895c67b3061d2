// The chain from a number down to its inputs.

async function traceView(query) {
  const benchmark = benchmarkOf(query);
  const [cell, task] = [cellOf(benchmark, query.model), taskOf(benchmark, query.task)];
  const { chains, places, receipt, tries } = await load(`${benchmark.id}/${cell.model}.trace`);
  const metric = query.metric ?? task.metric;
  const ofPart = (part) => link("trace", { b: part.b, model: cell.model, task: part.id, metric: part.metric }, part.title);
  const command = `benchtrail trace ${benchmark.id} ${cell.model}${metricOf(benchmark, metric).source ? ` --metric ${metric}` : ""}`;
  return [
    heading(benchmark, "trace", query),
    h(".filters", choice("Model", "model", modelOptions(benchmark), cell.model),
      taskChoice(benchmark, task)),
    await numberCard(benchmark, cell, task, metric, query.slice,
      link("samples", { b: benchmark.id, model: cell.model, task: task.id, metric, slice: query.slice }, isMean(benchmark) ? "See its parts" : "See the samples")),
    tries && h("p.muted", `${tries.words}.${tries.count > 1 ? " The best of many tries is too high." : ""}`),
    chains[places[metric] ?? 0].map((chain, nth) => [nth > 0 && h("h2.further", "And from these replies"), h("ol.chain", chain.map((step, at) =>
      h("li", { "data-relation": step.relation }, card(isMean(benchmark) ? ofPart(benchmark.parts[at]) : capital(step.title),
        facts([["file", h("code", step.path)], ["SHA-256", h("code", step.sha256)], ...Object.entries(step.facts)])))))]),
    h("p.muted", "Receipt ", h("code", receipt), ". In the workspace: ", h("code", command)),
  ];
}
