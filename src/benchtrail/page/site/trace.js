// The chain from a number down to its inputs.

async function traceView(query) {
  const benchmark = benchmarkOf(query);
  const [cell, task] = [cellOf(benchmark, query.model), taskOf(benchmark, query.task)];
  const { chain, receipt, tries } = await load(`${benchmark.id}/${cell.model}.trace`);
  const metric = query.metric ?? task.metric;
  return [
    heading(benchmark, "trace", query),
    h(".filters", choice("Model", "model", modelOptions(benchmark), cell.model),
      taskChoice(benchmark, task)),
    await figureCard(benchmark, cell, task, metric, query.slice,
      link("samples", { b: benchmark.id, model: cell.model, task: task.id, metric, slice: query.slice }, "See the samples")),
    h("p.muted", `${tries}.${tries.startsWith("1 ") ? "" : " The best of many tries is too high."}`),
    h("ol.chain", chain.map((step) => h("li", card(capital(step.title),
      facts([["file", h("code", step.path)], ["SHA-256", h("code", step.sha256)], ...Object.entries(step.facts)]))))),
    h("p.muted", "Receipt ", h("code", receipt), ". In the workspace: ", h("code", `benchtrail trace ${benchmark.id} ${cell.model}`)),
  ];
}
