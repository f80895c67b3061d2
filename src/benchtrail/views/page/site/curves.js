// A sweep or an ablation along one of its axes, as curves and as a grid.

const MOST_LEVELS = 4;

const valuesAlong = (cells, axis) => distinct(cells.toSorted((a, b) => a.point.position - b.point.position).map((cell) => cell.point.axes[axis]));
const areNumbers = (values) => distinct(values.map(Number).filter(Number.isFinite)).length === values.length;

/** That of the model which the reader came with, or else of the first sweep. Numbers go before words, and more values before fewer. */
function usualAxis(swept, model) {
  const { sweep, axes } = (swept.find((cell) => cell.model === model) ?? swept[0]).point;
  const merit = (axis) => {
    const values = valuesAlong(swept.filter((cell) => cell.point.sweep === sweep), axis);
    return values.length > 1 ? values.length + 1000 * areNumbers(values) : 0;
  };
  return Object.keys(axes).sort((a, b) => merit(b) - merit(a))[0];
}

/** Logarithmic where that spaces the values more evenly, as it does learning rates. */
function scaleAlong(axis, written) {
  const isNumeric = areNumbers(written);
  const values = isNumeric ? written.toSorted((a, b) => a - b) : written;
  const places = values.map((value, at) => (isNumeric ? Number(value) : at));
  const widestGap = (all) => Math.max(...all.slice(1).map((place, at) => place - all[at])) / (all.at(-1) - all[0]);
  const isLog = isNumeric && places[0] > 0 && places.at(-1) / places[0] >= 4 && widestGap(places.map(Math.log)) <= widestGap(places) + 1e-9;
  const [first, last] = [places[0], places.at(-1)];
  const margin = isLog ? (last / first) ** 0.05 : (last - first || 1) * (isNumeric ? 0.04 : 0.5 / values.length);
  return {
    values, placeOf: (value) => places[values.indexOf(value)],
    x: {
      text: isLog ? `${axis}, on a log scale` : axis, type: isLog ? "logarithmic" : "linear",
      min: isLog ? first / margin : first - margin, max: isLog ? last * margin : last + margin,
      afterBuildTicks: (scale) => { scale.ticks = places.map((value) => ({ value })); }, ticks: { callback: (place) => values[places.indexOf(place)] },
    },
  };
}

const axesOf = (cell, but) => Object.entries(cell.point.axes).filter(([axis]) => axis !== but).map((pair) => pair.join(" = "));

async function curvesView(query) {
  const benchmark = benchmarkOf(query);
  const task = taskOf(benchmark, query.task);
  const metric = metricIn(task, query);
  const ranked = cellsOn(benchmark, { ...task, metric });
  const inSweeps = ranked.filter((cell) => cell.point).sort((a, b) => a.point.sweep.localeCompare(b.point.sweep, "en", { numeric: true }) || a.point.position - b.point.position);
  if (!inSweeps.length) return [heading(benchmark, "curves", query), h(".filters", taskChoice(benchmark, task)), h("p.empty", "No model with a matrix ran this task.")];
  const axes = distinct(inSweeps.flatMap((cell) => Object.keys(cell.point.axes)));
  const axis = axes.includes(query.x) ? query.x : usualAxis(inSweeps, query.model);
  const swept = inSweeps.filter((cell) => Object.hasOwn(cell.point.axes, axis));
  const { values, placeOf, x } = scaleAlong(axis, valuesAlong(swept, axis));
  const bestOf = (cell) => ranked.find((other) => other.point?.sweep === cell.point.sweep);
  const curves = [...Map.groupBy(swept, (cell) => [cell.point.sweep, ...axesOf(cell, axis)].join(", "))];
  const point = (cell) => ({ isBest: cell === bestOf(cell),
    ...pointOf(benchmark, cell, task, metric, placeOf(cell.point.axes[axis]), `${cell === bestOf(cell) ? "the best of its sweep, " : ""}${axesOf(cell).join(", ")}`) });
  const series = curves.map(([label, cells]) => ({ label, showLine: true, standsApart: true, data: cells.map(point).sort((a, b) => a.x - b.x) }));
  const levels = ranked.filter((cell) => !swept.includes(cell) && (!cell.point || cell === bestOf(cell))).slice(0, MOST_LEVELS).map((cell) => ({
    label: cell.label, showLine: true, borderDash: [5, 4], borderWidth: 1, pointRadius: 0, pointStyle: "line",
    data: [x.min, x.max].map((place) => ({ x: place, y: numberOf(cell, task.id, metric).value })),
  }));
  const described = series.map(({ label, data }) => `${label}: ${data.map(({ y }) => fixed(y)).join(", ")}`).join("; ");
  return [
    heading(benchmark, "curves", query),
    h(".filters", choice("Along", "x", axes.map((name) => [name, name]), axis, { hide: "" }), taskChoice(benchmark, task), metricChoice(benchmark, task, metric)),
    card("", await chart(benchmark, metric, [...series, ...levels], x, described),
      h("p.muted.small", "Bars are 95% intervals. A ring marks the best point of a sweep, whose score is too high for having been picked.",
        levels.length > 0 && " Dashed lines are the best models off this axis.")),
    card("", await gridOf(benchmark, task, metric, { axis, values, curves, bestOf }),
      h("p.muted.small", "Beside each number are its 95% interval, and its gap to the best of its sweep with the paired test of those two alone.")),
  ];
}

/** A row for each value of the axis, and a column for each curve. */
async function gridOf(benchmark, task, metric, { axis, values, curves, bestOf }) {
  const [tests, digits] = [await testsOf(benchmark, task, "all", metric), digitsOf(benchmark, metric)];
  const entry = (cell) => {
    const [best, number] = [bestOf(cell), numberOf(cell, task.id, metric)];
    const test = testBetween(tests, cell, best);
    const gap = [signed(test?.n ? test.first - test.second : number.value - numberOf(best, task.id, metric).value, digits), test && `, ${pValue(test.p_value)}`];
    return [numberLink(benchmark, cell, task.id, metric), h("span.ends", rangeOf(number, digits)),
      cell === best ? chip("best", "right") : link("compare", { b: benchmark.id, task: task.id, metric, model: cell.model, against: best.model }, { class: "small" }, gap)];
  };
  const column = ([title, cells]) => ({ title, kind: "entry", cell: (value) => {
    const cell = cells.find((each) => each.point.axes[axis] === value);
    return cell ? entry(cell) : h("span.muted", "–");
  } });
  return h(".grid", table([{ title: axis, kind: "name", cell: (value) => value }, ...curves.map(column)], values));
}
