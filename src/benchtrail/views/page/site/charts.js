// Score against cost, the curves of a sweep, and the history of a number. Chart.js draws them.

const COLOURS = ["#2f7fd6", "#d55e00", "#009e73", "#cc79a7", "#c99700", "#56b4e9", "#8a6fd1", "#7d8796"];
const SHAPES = ["circle", "rect", "triangle", "rectRot"];

/** Each series has `label` and `data`, whose points may have `low`, `high` and `name`. */
async function chart(benchmark, metric, series, x, description) {
  await loadScript("assets/vendor/chart.umd.min.js");
  const canvas = h("canvas", { role: "img", "aria-label": description });
  requestAnimationFrame(() => canvas.isConnected && draw(canvas, metricOf(benchmark, metric), series, x));
  return h(".chart", canvas);
}

function draw(canvas, metric, series, x) {
  const { color, borderTopColor } = getComputedStyle(canvas.parentElement);
  const axis = (text, more) => ({ type: "linear", grid: { color: borderTopColor }, ...more, title: { display: true, text, color }, ticks: { color, ...more.ticks } });
  const values = series.flatMap(({ data }) => data.flatMap((point) => [point.y, point.low ?? point.y, point.high ?? point.y]));
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const y = metric.share && least >= 0
    ? { min: Math.max(0, 10 * Math.floor(least / 10 - 0.2)), max: Math.min(100, 10 * Math.ceil(most / 10 + 0.2)) }
    : { suggestedMin: least, suggestedMax: most };
  const datasets = series.map((one, at) => ({
    backgroundColor: COLOURS[at % COLOURS.length], borderColor: COLOURS[at % COLOURS.length], borderWidth: 2,
    pointStyle: SHAPES[at % SHAPES.length], pointRadius: 4, clip: false, ...one,
  }));
  const label = ({ raw, dataset }) => `${raw.name ?? dataset.label}: ${fixed(raw.y)}`;
  Object.values(Chart.instances).filter((old) => !old.canvas.isConnected).forEach((old) => old.destroy());
  new Chart(canvas, {
    type: "scatter",
    data: { datasets },
    options: {
      animation: false, maintainAspectRatio: false, color, layout: { padding: { top: 8, right: 8 } },
      plugins: { legend: { display: series.length > 1, position: "bottom", labels: { usePointStyle: true, boxHeight: 7 } }, tooltip: { callbacks: { label } } },
      scales: { x: axis(x.text, x), y: axis(metric.title, y) },
    },
    plugins: [{ id: "intervals", beforeDatasetsDraw: drawIntervals }, { id: "names", afterDatasetsDraw: (made) => drawNames(made, color) }],
  });
}

function drawIntervals({ ctx, scales, data }) {
  ctx.save();
  ctx.globalAlpha = 0.35;
  for (const { data: points, borderColor } of data.datasets) {
    ctx.fillStyle = borderColor;
    for (const { x, low, high } of points.filter((point) => point.high)) {
      const top = scales.y.getPixelForValue(high);
      ctx.fillRect(scales.x.getPixelForValue(x) - 1, top, 2, scales.y.getPixelForValue(low) - top);
    }
  }
  ctx.restore();
}

/** Each name takes the first free place beside its point. One that finds none is left to the tooltip. */
function drawNames(made, colour) {
  const { ctx, chartArea: area } = made;
  const points = made.getDatasetMeta(0).data.map(({ x, y }, at) => ({ x, y, name: made.data.datasets[0].data[at].name }));
  const taken = points.map(({ x, y }) => ({ left: x - 5, right: x + 5, top: y - 5, bottom: y + 5 }));
  const isFree = (box) => box.left >= area.left && box.right <= made.width && box.top >= 0 && box.bottom <= area.bottom
    && taken.every((other) => box.right <= other.left || box.left >= other.right || box.bottom <= other.top || box.top >= other.bottom);
  Object.assign(ctx, { fillStyle: colour, textAlign: "left", textBaseline: "top" });
  made.names = [];
  for (const { x, y, name } of points.filter((point) => point.name)) {
    const { width } = ctx.measureText(name);
    const places = [-7, -20, 6].flatMap((down) => [x + 8, x - 8 - width].map((left) => ({ left, right: left + width, top: y + down, bottom: y + down + 14 })));
    const box = places.find(isFree);
    if (!box) continue;
    taken.push(box);
    made.names.push(box);
    ctx.fillText(name, box.left, box.top + 1);
  }
}

function pointOf(cell, task, x) {
  const { value, low, high } = numberOf(cell, task.id, task.metric);
  return { x, y: value, low, high };
}

async function costCard(benchmark) {
  const [task] = benchmark.tasks;
  const data = cellsOn(benchmark, task).filter((cell) => cell.cost !== null).map((cell) => ({ ...pointOf(cell, task, cell.cost), name: cell.label }));
  const described = data.map((point) => `${point.name}: ${fixed(point.y)} for ${point.x}`).join("; ");
  return data.length > 0 && card(["Score against cost", h("span.sub", taskName(benchmark, task.id))],
    await chart(benchmark, task.metric, [{ data }], { text: `cost of ${isMean(benchmark) ? "all its benchmarks" : "the whole benchmark"}`, beginAtZero: true, grace: "5%" }, described));
}

async function curvesView(query) {
  const [benchmark, { axes, points }] = [benchmarkOf(query), overview().sweeps];
  const task = taskOf(benchmark, query.task);
  const axis = Object.hasOwn(axes, query.x) ? query.x : Object.keys(axes)[0];
  if (!axis) return [heading(benchmark, "curves", query), h("p.empty", "No model has a matrix.")];
  const values = axes[axis];
  const place = (value) => (typeof value === "number" ? value : values.indexOf(value));
  const { swept = [], others = [] } = Object.groupBy(cellsOn(benchmark, task), (cell) => (points[cell.model]?.[axis] == null ? "others" : "swept"));
  const name = ({ sweep, ...at }) => [sweep, ...Object.entries(at).filter(([key, value]) => key !== axis && value !== null).map((pair) => pair.join(" = "))].join(", ");
  const curves = [...Map.groupBy(swept, (cell) => name(points[cell.model]))].sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true })).map(([label, cells]) => ({
    label, showLine: true, data: cells.map((cell) => pointOf(cell, task, place(points[cell.model][axis]))).sort((a, b) => a.x - b.x),
  }));
  const levels = others.slice(0, 4).map((cell) => ({
    label: cell.label, showLine: true, borderDash: [5, 4], borderWidth: 1, pointRadius: 0, pointStyle: "line",
    data: [values[0], values.at(-1)].map((value) => ({ x: place(value), y: numberOf(cell, task.id, task.metric).value })),
  }));
  const ticks = typeof values[0] === "number" ? {} : { stepSize: 1, callback: (at) => values[at] };
  const described = curves.map(({ label, data }) => `${label}: ${data.map((point) => fixed(point.y)).join(", ")}`).join("; ");
  return [
    heading(benchmark, "curves", query),
    h(".filters", choice("Along", "x", Object.keys(axes).map((key) => [key, key]), axis), taskChoice(benchmark, task)),
    card("", await chart(benchmark, task.metric, [...curves, ...levels], { text: axis, ticks }, described),
      h("p.muted.small", "Bars are 95% intervals. Dashed lines are the best models outside the sweep.")),
  ];
}

async function historyView(query) {
  const benchmark = benchmarkOf(query);
  const task = taskOf(benchmark, query.task);
  const { commits, numbers, last } = await load(`${benchmark.id}.history`);
  const key = (cell) => `${task.id}/${task.metric}/${cell.model}`;
  const known = cellsOn(benchmark, task).filter((cell) => numbers[key(cell)]);
  const cells = query.only ? known.filter((cell) => cell.model === query.only) : known;
  const series = cells.slice(0, COLOURS.length).map((cell) => {
    const data = numbers[key(cell)].map(({ at, value }) => ({ x: at, y: value }));
    return { label: cell.label, showLine: true, stepped: "before", data: [...data, { x: last[key(cell)], y: data.at(-1).y }] };
  });
  const steps = cells.flatMap((cell) => numbers[key(cell)].map((step) => ({ ...step, ...commits[step.at], cell }))).sort((a, b) => b.at - a.at);
  const { sign } = metricOf(benchmark, task.metric);
  const columns = [
    { title: "Model", kind: "name", cell: (step) => step.cell.label },
    { title: "Commit", kind: "why", cell: (step) => [step.subject, h("span.sub", step.commit ? [h("code", step.commit), ` · ${step.date}`] : "not yet committed when the page was built")] },
    { title: "Value", kind: "number", cell: (step) => fixed(step.value) },
    { title: "Change", kind: "number", cell: ({ change, p }) => change !== null && [h(sign * change > 0 ? "span.gain" : "span.loss", signed(change)), p !== null && h("span.sub", pValue(p))] },
    { title: "Why", kind: "why", cell: (step) => (step.change === null ? "first result" : (step.reasons.length ? step.reasons : step.causes).join("; ")) },
  ];
  const x = { text: "version", ticks: { precision: 0, callback: (at) => commits[at] && (commits[at].commit || "present") } };
  return [
    heading(benchmark, "history", query),
    h(".filters", choice("Model", "only", [["", "all"], ...known.map((cell) => [cell.model, cell.label])], query.only), taskChoice(benchmark, task)),
    steps.length ? card("", await chart(benchmark, task.metric, series, x, "The values of the table below, by commit"),
      paged(steps, query, (page) => table(columns, page)),
      h("p.muted.small", h("code", "benchtrail log"), " also has the commits since the page was built."))
      : h("p.empty", "No commit has these results yet."),
  ];
}
