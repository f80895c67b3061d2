// Lists of samples. Each is a function of its address, so that a sample's view can step through it.

const SEARCHED_AT_ONCE = 2_500_000; // bytes of replies, and a fifth as many of prompts

/** The list behind a view, if it has one. A derivation that remarks on samples has a view of its name. */
function listOf(benchmark, view) {
  if (benchmark.remarked.includes(view)) return (_, query) => remarked(benchmark, view, query);
  return Object.hasOwn(LISTS, view) ? LISTS[view] : undefined;
}

/** Each gives its `items`, which have the sample's place and the settings that its view needs. */
const LISTS = {
  async samples(benchmark, query) {
    const [cell, task] = [cellOf(benchmark, query.model), taskOf(benchmark, query.task)];
    const [{ samples }, { rows }] = await Promise.all([loadSamples(benchmark), loadCell(benchmark, cell)]);
    const metric = query.metric ?? task.metric;
    const search = await searching(benchmark, cell, query);
    const behind = rows.filter((row) => inList(samples[row.at], task, query) && valueOf(benchmark, row, metric) !== undefined);
    const hasStatus = (faults) => !query.status || (query.status === "ok" ? !faults.length : faults.includes(query.status));
    const hasOutcome = ({ name, tone }) => !query.outcome || [name, tone].includes(query.outcome);
    const items = behind
      .filter((row) => hasStatus(faultsOf(row, metric)) && hasOutcome(outcomeOf(benchmark, row, metric)) && search.finds(samples[row.at], row))
      .map((row) => ({ at: row.at, row, settings: { model: cell.model, metric, repeat: row.repeat || "" } }));
    return { items, behind, unsearched: search.unsearched };
  },

  async compare(benchmark, query) {
    const [task, [first, second]] = [taskOf(benchmark, query.task), pairOf(benchmark, query)];
    const [{ samples }, ...cells] = await Promise.all([loadSamples(benchmark), loadCell(benchmark, first), loadCell(benchmark, second)]);
    const counts = (row) => valueOf(benchmark, row, task.metric) !== undefined;
    const [mine, theirs] = cells.map(({ rows }) => Map.groupBy(rows.filter(counts), (row) => row.at));
    const value = (rows) => mean(rows.map((row) => valueOf(benchmark, row, task.metric)));
    const shared = [...mine.keys()].filter((at) => theirs.has(at) && inList(samples[at], task, query)).map((at) => ({
      at, sides: [mine.get(at), theirs.get(at)], settings: { model: first.model, against: second.model, metric: task.metric },
      gap: metricOf(benchmark, task.metric).sign * (value(mine.get(at)) - value(theirs.get(at))),
    }));
    const filters = { first: ({ gap }) => gap > 1e-12, second: ({ gap }) => gap < -1e-12, all: () => true };
    const items = shared.filter(Object.hasOwn(filters, query.show) ? filters[query.show] : ({ gap }) => Math.abs(gap) > 1e-12);
    return { items, wins: shared.filter(filters.first).length, losses: shared.filter(filters.second).length, shared: shared.length };
  },

  async suspects(benchmark) {
    const { suspects } = await loadSamples(benchmark);
    return { items: suspects.map((suspect) => ({ ...suspect, settings: { model: suspect.models[0] } })) };
  },
};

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
  return [first, cellOf(benchmark, query.against ?? (benchmark.cells.find((cell) => cell !== first) ?? first).model)];
}

/** Long replies are searched in part, until the reader asks for the rest. */
async function searching(benchmark, cell, query) {
  const needle = (query.q ?? "").toLowerCase();
  const has = (...texts) => texts.some((text) => String(text ?? "").toLowerCase().includes(needle));
  if (!needle || overview().published) return { finds: (sample) => has(sample.id), unsearched: 0 };
  let unsearched = 0;
  const pieces = async (name, most) => {
    let bytes = 0;
    const wanted = (await load(name)).sizes.map((size, number) => {
      if ((bytes += size) <= most || !number || query.all) return load(`${name}.${number}`);
      unsearched += size;
      return {};
    });
    return Object.assign({}, ...await Promise.all(wanted));
  };
  const [asked, said] = await Promise.all([
    pieces(`${benchmark.id}.samples`, SEARCHED_AT_ONCE / 5), pieces(`${benchmark.id}/${cell.model}`, SEARCHED_AT_ONCE)]);
  const finds = (sample, row) => {
    const [whole, reply] = [asked[row.at] ?? sample, said[`${row.at}/${row.repeat}`] ?? {}];
    const turns = (reply.turns ?? []).flatMap((turn) => [turn.response, turn.reasoning]);
    return has(sample.id, whole.question, whole.prompt, whole.reference, row.answer, reply.response, reply.reasoning, ...turns);
  };
  return { finds, unsearched };
}

/** The address of an item's sample. It remembers the list that it came from. */
function sampleAddress(benchmark, samples, item, from) {
  return address("sample", { b: benchmark.id, task: samples[item.at].task, id: samples[item.at].id, ...item.settings, from });
}

function referenceOf(sample, { row, settings }) {
  const other = row?.derived?.[settings.metric]?.reference;
  return other === undefined ? `Reference: ${sample.reference}` : `Reference: ${other}, in place of ${sample.reference}`;
}

function listOfSamples(benchmark, samples, items, results, empty) {
  const { view, query } = current();
  const from = address(view, { ...query, page: undefined }).slice(2);
  const line = (item) => {
    const sample = samples[item.at];
    return h("li", h("a.line", { href: sampleAddress(benchmark, samples, item, from) },
      sample.thumbnail && h("img.thumbnail", { src: sample.thumbnail, alt: "", loading: "lazy" }),
      h("span.about", h("span.id", sample.id),
        h("span.clamp", sample.question || slicesOf(sample).map((slice) => sliceName(benchmark, slice)).join(" · ")),
        sample.reference !== undefined && h("span.clamp.muted", referenceOf(sample, item))),
      results(item)));
  };
  return paged(items, query, (page) => h("ul.lines", page.map(line)), empty);
}
