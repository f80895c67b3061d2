// Lists of samples. Each is a function of its address, so that a sample's view can step through it.

/** The list behind a view, if it has one. A derivation that remarks on samples has a view of its name. */
function listOf(benchmark, view) {
  if (benchmark.remarked.includes(view)) return (_, query) => remarked(benchmark, view, query);
  return Object.hasOwn(LISTS, view) ? LISTS[view] : undefined;
}

/** Each gives its `items`, which have the sample's place and the settings that its view needs. */
const LISTS = {
  async samples(benchmark, query) {
    const [cell, task] = [cellOf(benchmark, query.model), taskOf(benchmark, query.task)];
    const [{ samples }, { rows }, search] = await Promise.all([loadSamples(benchmark), loadCell(benchmark, cell), searchOf(benchmark, [cell], query)]);
    const metric = metricIn(task, query);
    const asked = rows.filter((row) => inList(samples[row.at], task, query));
    const behind = asked.filter((row) => valueOf(benchmark, row, metric) !== undefined);
    const found = (query.status ? withStatus(benchmark, asked, metric, query.status) : behind)
      .map((row) => ({ at: row.at, row, hits: search.hits(row.at, [[row]]), settings: { model: cell.model, metric, repeat: row.repeat || "" } }))
      .filter(({ hits }) => hits);
    const hasOutcome = ({ name, tone }) => !query.outcome || [name, tone].includes(query.outcome);
    const items = found.filter(({ row }) => hasOutcome(outcomeOf(benchmark, row, metric)) && (!query.disputed || dissenters(benchmark, row, metric).length));
    return { items, found, behind, unsearched: search.unsearched };
  },

  async compare(benchmark, query) {
    const [task, pair] = [taskOf(benchmark, query.task), pairOf(benchmark, query)];
    const [{ samples }, search, ...cells] = await Promise.all([loadSamples(benchmark), searchOf(benchmark, pair, query), ...pair.map((cell) => loadCell(benchmark, cell))]);
    const metric = metricIn(task, query);
    const counts = (row) => valueOf(benchmark, row, metric) !== undefined;
    const [mine, theirs] = cells.map(({ rows }) => Map.groupBy(rows.filter(counts), (row) => row.at));
    const value = (rows) => mean(rows.map((row) => valueOf(benchmark, row, metric)));
    const shared = [...mine.keys()].filter((at) => theirs.has(at) && inList(samples[at], task, query)).map((at) => ({
      at, sides: [mine.get(at), theirs.get(at)], settings: { model: pair[0].model, against: pair[1].model, metric },
      gap: metricOf(benchmark, metric).sign * (value(mine.get(at)) - value(theirs.get(at))),
    }));
    const filters = { first: ({ gap }) => gap > 1e-12, second: ({ gap }) => gap < -1e-12, all: () => true };
    const items = shared.filter(Object.hasOwn(filters, query.show) ? filters[query.show] : ({ gap }) => Math.abs(gap) > 1e-12)
      .map((item) => ({ ...item, hits: search.hits(item.at, item.sides) })).filter(({ hits }) => hits);
    const [wins, losses] = [filters.first, filters.second].map((filter) => shared.filter(filter).length);
    return { items, wins, losses, shared: shared.length, unsearched: search.unsearched };
  },

  async suspects(benchmark) {
    const { suspects } = await loadSamples(benchmark);
    return { items: suspects.map((suspect) => ({ ...suspect, settings: { model: suspect.models[0] } })) };
  },
};

/** A reply may lack a value for being faulty. A number's counts of faults include it, and so does this. */
function withStatus(benchmark, rows, metric, status) {
  const isValued = (row) => valueOf(benchmark, row, metric) !== undefined;
  if (status === "ok") return rows.filter((row) => isValued(row) && !faultsOf(row, metric).length);
  return [...Map.groupBy(rows, (row) => row.at).values()].flatMap((tries) => {
    const faulty = tries.filter((row) => faultsOf(row, metric).includes(status));
    if (!metricOf(benchmark, metric).source) return faulty;
    return faulty.some(isValued) ? faulty.filter(isValued) : faulty.filter(() => tries.some(isValued));
  });
}

async function remarked(benchmark, source, query) {
  const { samples } = await loadSamples(benchmark);
  const metric = Object.keys(benchmark.metrics).find((name) => benchmark.metrics[name].source === source);
  const settings = { model: cellOf(benchmark, query.model).model, metric };
  return { items: samples.flatMap((sample, at) => (sample.remarks?.[source] ? [{ at, settings }] : [])) };
}

function inList(sample, task, query) {
  return task.behind.includes(sample.task) && (!query.slice || slicesOf(sample).includes(query.slice));
}

function pairOf(benchmark, query) {
  const first = cellOf(benchmark, query.model);
  const against = query.against === first.model ? undefined : query.against;
  return [first, cellOf(benchmark, against ?? (benchmark.cells.find((cell) => cell !== first) ?? first).model)];
}

/** The address of an item's sample. It remembers the list that it came from. */
function sampleAddress(benchmark, samples, item, from, chosen = {}) {
  return address("sample", { b: benchmark.id, task: samples[item.at].task, id: samples[item.at].id, ...item.settings, ...chosen, from });
}

function referenceOf(sample, { row, settings }) {
  const other = row?.derived?.[settings.metric]?.reference;
  return ["Reference: ", other !== undefined && [inline(other), ", in place of "], inline(sample.reference)];
}

async function listOfSamples(benchmark, items, results, empty) {
  const { view, query } = current();
  const [{ samples }] = await Promise.all([loadSamples(benchmark), loadTypesetting()]);
  const from = address(view, { ...query, page: undefined }).slice(2);
  const hasTasks = distinct(items.map(({ at }) => samples[at].task)).length > 1;
  const line = (item) => {
    const sample = samples[item.at];
    const isRead = memory.read[listName(view, query)] === itemName(item);
    return h("li", h("a.line", { href: sampleAddress(benchmark, samples, item, from), "aria-current": isRead && "true" },
      sample.thumbnail && h("img.thumbnail", { src: sample.thumbnail, alt: "", loading: "lazy" }),
      h("span.about",
        h("span.chips", h("span.id", sample.id), hasTasks && chip(taskName(benchmark, sample.task)), isRead && chip("last read", "partial")),
        h("span.clamp", sample.question ? inline(sample.question) : slicesOf(sample).map((slice) => sliceName(benchmark, slice)).join(" · ")),
        sample.reference !== undefined && h("span.clamp.muted", referenceOf(sample, item)), snippets(item.hits ?? [])),
      results(item)));
  };
  return [paged(items, query, (page) => h("ul.lines", page.map(line)), empty),
    items.length > 0 && keysHint({ "j k": "move", Enter: "opens", ...view === "samples" && { w: "the wrong ones" }, ...["samples", "compare"].includes(view) && { "/": "search" } })];
}

/** From the line in focus, or else to the first one on the screen. */
function moveInList(by) {
  const lines = [...main.querySelectorAll("a.line")];
  const at = lines.indexOf(document.activeElement);
  const next = at < 0 ? lines.find((line) => line.getBoundingClientRect().top >= 0) : lines[at + by];
  (next ?? main.querySelector(`.pager [rel=${by > 0 ? "next" : "prev"}]`))?.focus();
}
