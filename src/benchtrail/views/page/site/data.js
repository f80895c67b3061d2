// Data comes as scripts, loaded when first needed, because a page on disk may not fetch.

const received = new Map();
const loading = new Map();

function receive(name, content) {
  received.set(name, content);
}

class NotLoaded extends Error {}

/** A script or a style sheet. One that fails is tried once more, and again whenever it is next needed. */
function loadFile(path) {
  const attempt = () => new Promise((onload, reject) => {
    const onerror = ({ target }) => {
      target.remove();
      reject(new NotLoaded(`${path} could not be loaded. Check the connection, or copy the whole report folder.`));
    };
    document.head.append(path.endsWith(".css") ? h("link", { rel: "stylesheet", href: path, onload, onerror }) : h("script", { src: path, onload, onerror }));
  });
  const forget = (error) => {
    loading.delete(path);
    throw error;
  };
  if (!loading.has(path)) loading.set(path, attempt().catch(attempt).catch(forget));
  return loading.get(path);
}

async function load(name) {
  await loadFile(`data/${name}.js`);
  return received.get(name);
}

const overview = () => received.get("overview");
const loadSamples = (benchmark) => load(`${benchmark.id}.samples`);
const loadCell = (benchmark, cell) => load(`${benchmark.id}/${cell.model}`);

function named(items, key, wanted, what) {
  const found = wanted === undefined ? items[0] : items.find((item) => item[key] === wanted);
  if (!found) throw new Error(`This report has no ${what} “${wanted ?? ""}”.`);
  return found;
}

const benchmarkOf = (query) => named(overview().benchmarks, "id", query.b, "benchmark");
const isMean = (benchmark) => benchmark.parts.length > 0;
const cellOf = (benchmark, model) => named(benchmark.cells, "model", model, "model");
const taskOf = (benchmark, task) => named(benchmark.tasks, "id", task, "task");

/** What a metric declares: its `title`, whether it is a `share`, and the `sign` that makes larger better. */
const metricOf = (benchmark, name) => benchmark.metrics[name] ?? { title: words(name), share: true, sign: 1 };

const digitsOf = (benchmark, metric) => (metricOf(benchmark, metric).share ? 1 : 2);
/** The metric that the address names, or else the one that ranks the task. */
const metricIn = (task, query) => (task.metrics.includes(query.metric) ? query.metric : task.metric);

/** The metric that says whether a sample is right. An error or a cost does not. */
function judging(benchmark, name) {
  const { share, sign, source } = metricOf(benchmark, name);
  return source || (share && sign > 0) ? name : benchmark.headline;
}

function numberOf(cell, task, metric, slice = "all") {
  const stored = cell.numbers[task]?.[slice]?.[metric];
  if (!stored) return null;
  const [value, low, high, n, unparsed, truncated, failed] = stored;
  return { value, low, high, n, unparsed, truncated, failed };
}

/** A row's value of a metric. It has none unless it is among those behind the metric. */
const valueOf = (benchmark, row, metric) => (metric === benchmark.headline ? row.score : row.metrics[metric]);

/** What a row counts as in a metric: a `name`, a `tone` and, if the metric is derived, `words` that say why. */
function outcomeOf(benchmark, row, metric) {
  const value = valueOf(benchmark, row, judging(benchmark, metric));
  return row.derived?.[metric] ?? (value === undefined ? { name: "not counted", tone: "plain" } : graded(value));
}

function graded(value) {
  const name = value >= 1 ? "right" : value <= 0 ? "wrong" : "partial";
  return { name, tone: name };
}

/** The other readers of a reply that find it right where this metric's finds it wrong, or the reverse. */
function dissenters(benchmark, row, metric) {
  const verdict = (name) => valueOf(benchmark, row, name);
  const readers = [benchmark.headline, "tolerant_accuracy", "judge_accuracy"];
  return readers.includes(metric) ? distinct(readers).filter((name) => Math.abs(verdict(name) - verdict(metric)) === 1) : [];
}

const answerOf = (row, metric) => row.derived?.[metric]?.words ?? row.answer;
/** Of the replies that the row's value came from. */
const faultsOf = (row, metric) => (row.derived?.[metric] ? row.derived[metric].faults ?? [] : [row.status].filter((status) => status !== "ok"));

/** The cells that ran a task, best first. */
function cellsOn(benchmark, task) {
  const merit = (cell) => metricOf(benchmark, task.metric).sign * numberOf(cell, task.id, task.metric).value;
  return benchmark.cells.filter((cell) => numberOf(cell, task.id, task.metric)).sort((a, b) => merit(b) - merit(a));
}

/** The benchmark's own word for a name in its data, if it has one. */
const nameOf = (benchmark, name, otherwise = name) => (Object.hasOwn(benchmark.names, name) ? benchmark.names[name] : otherwise);
const taskName = (benchmark, task) => (benchmark.tasks.length > 1 ? nameOf(benchmark, task, words(task)) : "");
const tryName = (row) => `try ${row.repeat + 1}`;
const slicesOf = (sample) => Object.entries(sample.slices).flatMap(([name, labels]) => [labels].flat().map((label) => `${name}=${label}`));
const labelsOf = (benchmark, sample) => [taskName(benchmark, sample.task), ...slicesOf(sample).map((slice) => sliceName(benchmark, slice))].filter(Boolean);
const sliceName = (benchmark, slice) => sliceParts(benchmark, slice).join(": ");

function sliceParts(benchmark, slice) {
  const [name, label] = slice.split(/=(.*)/s);
  return [nameOf(benchmark, name, words(name.split(".").at(-1))), nameOf(benchmark, label)];
}
