// The chain from a number down to its inputs.

async function traceView(query) {
  const benchmark = benchmarkOf(query);
  const [cell, task] = [cellOf(benchmark, query.model), taskOf(benchmark, query.task)];
  const { chains, places, receipt, tries, prompts } = await load(`${benchmark.id}/${cell.model}.trace`);
  const metric = metricIn(task, query);
  const ofPart = (part) => link("trace", { b: part.b, model: cell.model, task: part.id, metric: part.metric }, part.title);
  const command = `benchtrail trace ${benchmark.id} ${cell.model}${metricOf(benchmark, metric).source ? ` --metric ${metric}` : ""}`;
  const fact = ([name, value]) => [titled(benchmark, name), [name === "matched by" ? titled(benchmark, value) : value, promptsIn(value, prompts)]];
  return [
    heading(benchmark, "trace", query),
    await numberCard(benchmark, cell, task, metric, query.slice,
      link("samples", { b: benchmark.id, model: cell.model, task: task.id, metric, slice: query.slice }, isMean(benchmark) ? "See its parts" : "See the samples")),
    h(".filters", choice("Model", "model", modelOptions(benchmark), cell.model), taskChoice(benchmark, task), metricChoice(benchmark, task, metric)),
    tries && h("p.muted", `${tries.words}.${tries.count > 1 ? " The best of many tries is too high." : ""}`),
    chains[places[metric] ?? 0].map((chain, nth) => [nth > 0 && h("h2.further", "And from these replies"), h("ol.chain", chain.map((step, at) =>
      h("li", { "data-relation": step.relation }, card(isMean(benchmark) ? ofPart(benchmark.parts[at]) : capital(step.title),
        facts([["file", h("code", step.path)], ["SHA-256", h("code", step.sha256)], ...Object.entries(step.facts).map(fact)])))))]),
    h("p.muted", "Receipt ", h("code", receipt), ". In the workspace: ", h("code", command)),
  ];
}

/** With each task's title in place of its id. */
const titled = (benchmark, text) => text.replace(/[\w-]+/g, (word) => (benchmark.tasks.some(({ id }) => id === word) ? taskName(benchmark, word) || "the samples" : word));

/** The text of each prompt that a fact names by its mark, as in "main (62781577)". */
const promptsIn = (fact, prompts) => [...fact.matchAll(/(?:([\w-]+) \()?\b([\da-f]{8})\b/g)].filter(([, , mark]) => Object.hasOwn(prompts, mark))
  .map(([, name, mark], _, all) => fold(name ? `The text of ${name}` : "Its text",
    () => (prompts[mark] === null ? h("p.muted", "It is the authors’ text, which is not stored with the results. Each sample shows its prompt as it was sent.") : plain(prompts[mark])),
    { name: mark, isOpen: all.length === 1 }));
