// Score against cost.

/** Costs differ by factors, so the axis is logarithmic. */
function costAxis(costs, text) {
  const [min, max] = [Math.min(...costs) / 1.6, Math.max(...costs) * 1.6];
  const steps = max / min > 1000 ? [1] : max / min > 8 ? [1, 2, 5] : [1, 1.5, 2, 3, 5, 7];
  const values = [];
  for (let power = Math.floor(Math.log10(min)); 10 ** power < max; power++) values.push(...steps.map((step) => step * 10 ** power));
  const afterBuildTicks = (scale) => { scale.ticks = values.filter((value) => min <= value && value <= max).map((value) => ({ value })); };
  return { text, type: "logarithmic", min, max, afterBuildTicks, ticks: { callback: money, maxRotation: 0 } };
}

async function costCard(benchmark) {
  const [task] = benchmark.tasks;
  const { priced = [], free, unknown } = Object.groupBy(cellsOn(benchmark, task), ({ cost }) => (cost === null ? "unknown" : cost > 0 ? "priced" : "free"));
  if (!priced.length && !free) return null;
  const data = priced.map((cell) => ({ ...pointOf(benchmark, cell, task, task.metric, cell.cost, `for ${money(cell.cost)}`), name: cell.label }));
  const described = data.map((point) => `${point.name}: ${fixed(point.y)} for ${money(point.x)}`).join("; ");
  const whole = `cost of ${isMean(benchmark) ? "all its benchmarks" : "the whole benchmark"}`;
  const absent = (cells, why) => cells && h("p.muted.small", `Not drawn, ${why}: ${cells.map((cell) => cell.label).join(", ")}.`);
  const value = (cell) => fixed(numberOf(cell, task.id, task.metric).value, digitsOf(benchmark, task.metric));
  return card(["Score against cost", h("span.sub", taskName(benchmark, task.id))],
    h(".costs",
      h("", data.length > 0 && await chart(benchmark, task.metric, [{ data }], costAxis(data.map(({ x }) => x), `${whole}, on a log scale`), described),
        absent(unknown, "for lack of prices or token counts"), absent(free, "since a log scale has no zero")),
      h("", table([
        { title: "Model", kind: "name", cell: (cell) => cell.label },
        { title: metricOf(benchmark, task.metric).title, kind: "number", cell: value },
        { title: "cost", kind: "number", cell: (cell) => money(cell.cost) },
      ], [...free ?? [], ...priced].sort((a, b) => a.cost - b.cost)))));
}
