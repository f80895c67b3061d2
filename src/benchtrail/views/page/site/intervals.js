// Intervals as bars. Those of one column share an axis, which is no wider than they need.

/** Round ends and ticks around some values. `at` gives a value's place, from 0 to 1. */
function axisAround(values, most = 5) {
  const known = values.filter(Number.isFinite);
  const [least, greatest] = [Math.min(...known), Math.max(...known)];
  const rough = (greatest - least || Math.abs(greatest) || 1) / most;
  const step = [1, 2, 2.5, 5, 10].map((times) => times * 10 ** Math.floor(Math.log10(rough))).find((size) => size >= rough);
  const first = Math.floor(least / step + 1e-9);
  const steps = Math.max(1, Math.ceil(greatest / step - 1e-9) - first);
  const ticks = Array.from({ length: steps + 1 }, (_, at) => Number(((first + at) * step).toPrecision(10)));
  return { ticks, at: (value) => (value - ticks[0]) / (steps * step) };
}

const axisFor = (numbers, most) => axisAround(numbers.flatMap(({ value, low, high }) => [value, low, high]), most);
const rangeOf = ({ low, high }, digits) => `${low === null ? "−" : ""}${fixed(low, digits)} to ${fixed(high, digits)}`;

const ruler = (axis, ticks = axis.ticks) => h("span.ruler", { "aria-hidden": "true" },
  ticks.map((tick) => h("span", { style: { left: percent(axis.at(tick)) } }, String(tick).replace("-", "−"))));

/** `guide` is a value to draw a line at, such as the leader's. */
function interval(number, axis, { mark = "plain", guide, digits } = {}) {
  const [low, high] = [number.low === null ? 0 : axis.at(number.low), number.high === null ? 1 : axis.at(number.high)];
  const words = `95% interval ${rangeOf(number, digits)}`;
  const line = (kind, value) => h(`span.${kind}`, { style: { left: percent(axis.at(value)) } });
  return h(`span.interval.${mark}`, { role: "img", "aria-label": words, title: words },
    axis.ticks.map((tick) => line("tick", tick)), guide !== undefined && line("guide", guide),
    h("span.range", { style: { left: percent(low), width: percent(high - low) } }), line("point", number.value));
}
