// Points with intervals. Chart.js draws them, and a link lies over each, for the mouse and the keyboard.

const COLOURS = ["#2f7fd6", "#d55e00", "#009e73", "#cc79a7", "#c99700", "#56b4e9", "#8a6fd1", "#7d8796"];
const SHAPES = { circle: "●", rect: "■", triangle: "▲", rectRot: "◆", rectRounded: "▪" };
const APART = 5; // pixels between the intervals of series that share their places
const drawings = new WeakMap(); // by canvas, which has no size until it is on the screen

/**
 * Each series has `label` and `data`. A point has `x` and `y`, and may have `low` and `high`, `words` that describe it,
 * an `href`, a `name` to write beside it, and `isBest`. The series that the reader hides are in the address.
 */
async function chart(benchmark, metric, all, x, description) {
  await loadFile("assets/vendor/chart.umd.min.js");
  const hidden = (current().query.hide ?? "").split("\n").filter(Boolean);
  const styled = all.map((one, at) => ({
    backgroundColor: COLOURS[at % COLOURS.length], borderColor: COLOURS[at % COLOURS.length], borderWidth: 2,
    pointStyle: Object.keys(SHAPES)[at % Object.keys(SHAPES).length], pointRadius: 4, clip: false, ...one,
  }));
  const series = styled.filter(({ label }) => !hidden.includes(label));
  const canvas = h("canvas", { role: "img", "aria-label": description });
  const dots = new Map(series.flatMap(({ data }) => data).filter((point) => point.words).map((point) =>
    [point, h(point.isBest ? "a.dot.best" : "a.dot", { href: point.href, tabindex: 0, "aria-label": point.words }, h("span.tip", { role: "tooltip" }, point.words))]));
  drawings.set(canvas, () => draw(canvas, metricOf(benchmark, metric), series, x, dots));
  return [h(".chart", canvas, [...dots.values()]), all.length > 1 && h(".legend", styled.map((one, at) => legendKey(one, at, hidden)))];
}

function legendKey({ label, borderColor, pointStyle }, at, hidden) {
  const isShown = !hidden.includes(label);
  const onclick = () => location.replace(amended({ page: current().query.page, hide: (isShown ? [...hidden, label] : hidden.filter((name) => name !== label)).join("\n") }));
  return h("button", { id: `series-${at}`, type: "button", "aria-pressed": String(isShown), onclick },
    h("span", { "aria-hidden": "true", style: { color: borderColor } }, SHAPES[pointStyle] ?? "– –"), " ", label);
}

const coloursOf = ({ canvas }) => getComputedStyle(canvas.parentElement);

function drawCharts() {
  for (const canvas of main.querySelectorAll("canvas")) drawings.get(canvas)();
}

function recolourCharts() {
  for (const made of Object.values(window.Chart?.instances ?? {}).filter(({ canvas }) => canvas.isConnected)) made.update();
}

function draw(canvas, metric, datasets, x, dots) {
  const color = () => coloursOf({ canvas }).color;
  const axis = (text, more) => ({
    type: "linear", grid: { color: () => coloursOf({ canvas }).borderTopColor }, ...more, title: { display: true, text, color }, ticks: { color, ...more.ticks },
  });
  const { ticks } = axisAround(datasets.flatMap(({ data }) => data.flatMap((point) => [point.y, point.low, point.high])), 6);
  const y = ticks.every(Number.isFinite) ? { min: ticks[0], max: ticks.at(-1), ticks: { stepSize: ticks[1] - ticks[0] } } : {};
  Object.values(Chart.instances).filter((old) => !old.canvas.isConnected).forEach((old) => old.destroy());
  new Chart(canvas, {
    type: "scatter",
    data: { datasets },
    options: {
      animation: false, maintainAspectRatio: false, events: [], layout: { padding: { top: 12, right: 12 } },
      plugins: { legend: { display: false } },
      scales: { x: axis(x.text, x), y: axis(metric.title, y) },
    },
    plugins: [{ id: "marks", afterDatasetsUpdate: setApart, beforeDatasetsDraw: drawIntervals, afterDatasetsDraw: drawNames, afterDraw: (made) => placeDots(made, dots) }],
  });
}

/** Each with the `element` that Chart.js drew for it. */
const pointsOf = (made) => made.data.datasets.flatMap((series, nth) => made.getDatasetMeta(nth).data.map((element, at) => ({ element, series, point: series.data[at] })));

function setApart(made) {
  const crowded = made.data.datasets.filter((series) => series.standsApart);
  for (const { element, series, point } of pointsOf(made).filter((each) => each.series.standsApart)) {
    element.x = made.scales.x.getPixelForValue(point.x) + Math.min(APART, 30 / crowded.length) * (crowded.indexOf(series) - (crowded.length - 1) / 2);
  }
}

function drawIntervals(made) {
  const { ctx, scales: { y } } = made;
  ctx.save();
  ctx.globalAlpha = 0.55;
  for (const { element, series, point } of pointsOf(made).filter((each) => each.point.high !== undefined)) {
    const [top, bottom] = [point.high ?? y.max, point.low ?? y.min].map((value) => y.getPixelForValue(value));
    ctx.fillStyle = series.borderColor;
    ctx.fillRect(element.x - 1, top, 2, bottom - top);
  }
  ctx.restore();
}

function placeDots(made, dots) {
  for (const { element: { x, y }, point } of pointsOf(made).filter((each) => dots.has(each.point))) {
    setAttributes(dots.get(point), { style: { left: `${x}px`, top: `${y}px`, "--across": x / made.width } });
  }
}

/** Each name takes the nearest free place that is by no other point, and a line ties it to its point. One that finds none is left to the tooltip. */
function drawNames(made) {
  const { ctx, chartArea: area } = made;
  const points = pointsOf(made).map(({ element: { x, y }, point: { name } }) => ({ x, y, name }));
  const taken = points.map(({ x, y }) => ({ left: x - 9, right: x + 9, top: y - 7, bottom: y + 7 }));
  const isFree = (box) => box.left >= area.left && box.right <= made.width && box.top >= 0 && box.bottom <= area.bottom
    && taken.every((other) => box.right <= other.left || box.left >= other.right || box.bottom <= other.top || box.top >= other.bottom);
  const isByAnother = (box) => points.some(({ x, y }) => box.top - 30 < y && y < box.bottom + 30
    && (box.end === box.left ? box.left - 4 < x && x < box.right + 24 : box.left - 24 < x && x < box.right + 4));
  ctx.save();
  Object.assign(ctx, { fillStyle: coloursOf(made).color, strokeStyle: coloursOf(made).color, lineWidth: 0.7, textBaseline: "middle", textAlign: "left" });
  made.names = [];
  for (const { x, y, name } of points.filter((point) => point.name)) {
    const width = ctx.measureText(name).width + 6;
    const beside = (down, side) => {
      const end = x + side * (16 + Math.abs(down) / 2);
      return { end, left: Math.min(end, end + side * width), right: Math.max(end, end + side * width), top: y + down - 7, bottom: y + down + 7 };
    };
    const box = [0, -15, 15, -30, 30, -45, 45, -60, 60, -75, 75].flatMap((down) => [beside(down, 1), beside(down, -1)]).find((each) => isFree(each) && !isByAnother(each));
    if (!box) continue;
    taken.push(box);
    made.names.push({ name, ...box });
    ctx.fillText(name, box.left + 3, box.top + 7);
    ctx.stroke(new Path2D(`M${x} ${y}L${box.end} ${box.top + 7}`));
  }
  ctx.restore();
}

/** A model's number as a point, which leads to its samples. */
function pointOf(benchmark, cell, task, metric, x, about) {
  const [number, digits] = [numberOf(cell, task.id, metric), digitsOf(benchmark, metric)];
  return {
    x, y: number.value, low: number.low, high: number.high, href: address("samples", { b: benchmark.id, model: cell.model, task: task.id, metric }),
    words: `${cell.label}, ${about}: ${fixed(number.value, digits)} (95% interval ${rangeOf(number, digits)})`,
  };
}
