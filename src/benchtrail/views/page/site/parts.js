// Pieces that several views share.

const PAGE_SIZE = 50;
const WITHHELD = "Withheld from this report.";

/** `remarks` are notices that only this view has. The reader's choices carry over to the other views. */
function heading(benchmark, view, query = {}, remarks = []) {
  const tabs = [
    ["leaderboard", "Leaderboard", true], ["samples", isMean(benchmark) ? "Parts" : "Samples", true], ["compare", "Compare", true],
    ["curves", "Curves", benchmark.cells.some((cell) => cell.point)],
    ["suspects", "Likely label errors", !isMean(benchmark) && !overview().published],
    ...benchmark.remarked.map((source) => [source, capital(source), true]),
    ["history", "History", benchmark.versions > 1], ["trace", "Provenance", true],
  ];
  const { task, model, against, metric, slice } = query;
  return [
    h(".title", h("h1", benchmark.title), h("nav.tabs", { "aria-label": "Views" }, tabs.filter(([, , isUsed]) => isUsed).map(([name, title]) =>
      link(name, { b: benchmark.id, task, model, against, metric, slice }, { "aria-current": name === view && "page" }, title)))),
    notices([dataNotice(benchmark), ...remarks]),
  ];
}

function dataNotice(benchmark) {
  if (benchmark.sample) return ["Sample data", `${benchmark.sample}. Those numbers say nothing about the real benchmark.`];
  const data = benchmark.tasks.map((task) => [taskName(benchmark, task.id), task.extent || "whole"].filter(Boolean).join(": "));
  return isPartial(benchmark) && ["Not the whole benchmark", `${data.join("; ")}.`];
}

/** Each is a title and a text. A phone shows their titles first, so that the scores stay on its first screen. */
function notices(listed) {
  const all = listed.filter(Boolean);
  const draw = () => all.map(([title, text]) => notice(`${title}:`, text));
  return all.length > 0 && h(".notices", isNarrow() ? fold(all.map(([title]) => title).join(" · "), draw, { name: "notices" }) : draw());
}

/** The first of some sentences, and the rest folded. */
const firstOf = ([first, ...rest], name) => [first, rest.length > 0
  && fold(`${rest.length} more`, () => h("ul", rest.map((words) => h("li", words))), { name, isOpen: rest.length === 1, kind: "more" })];

const isPartial = (benchmark) => benchmark.tasks.some((task) => task.extent);

const notice = (title, text) => h(".notice", { role: "note" }, h("strong", title), " ", text);
const chip = (text, kind = "plain") => h(`span.chip.${kind}`, text);
const card = (title, ...content) => h("section.card", title && h("h2", title), content);
const keyed = (keys) => ({ "aria-keyshortcuts": keys, title: `Key: ${keys[0]}` });
const keysHint = (uses) => h("p.keys", Object.entries(uses).map(([keys, use]) => h("span", keys.split(" ").map((key) => h("kbd", key)), ` ${use}`)));
const facts = (pairs) => h("dl.facts", pairs.filter((pair) => pair && pair[1] !== undefined && pair[1] !== null)
  .map(([name, value]) => [h("dt", name), h("dd", value)]));

/** Columns have `title`, `cell(row)` and, if they sort, `key` and `value(row)`. */
function table(columns, rows, setting) {
  const chosen = current().query[setting] ?? "";
  const rising = chosen.startsWith("+");
  const by = columns.find((column) => column.key && column.key === chosen.replace("+", ""));
  if (by) {
    rows = rows.toSorted((a, b) => {
      const [first, second] = [by.value(a), by.value(b)];
      if (first == null || second == null) return (first == null) - (second == null);
      return (first < second ? -1 : first > second ? 1 : 0) * (rising ? 1 : -1);
    });
  }
  const header = (column) => h("th", {
    scope: "col", class: column.kind, "aria-sort": column === by && (rising ? "ascending" : "descending"),
  }, column.key ? h("a", {
    id: `${setting}-${column.key}`,
    href: amended({ [setting]: (column === by ? !rising : column.key === "model") ? `+${column.key}` : column.key }),
  }, column.title) : column.title);
  return [h("p.hint", { hidden: true }), h(".scroll", { tabindex: 0 }, h("table",
    h("thead", h("tr", columns.map(header))),
    h("tbody", rows.map((row) => h("tr", columns.map((column) => h("td", { class: column.kind }, column.cell(row))))))))];
}

function hintAtHiddenColumns() {
  for (const scroll of document.querySelectorAll(".scroll")) {
    const edge = scroll.getBoundingClientRect().right - scroll.scrollLeft + 1;
    const hidden = [...scroll.querySelectorAll("th")].filter((head) => head.getBoundingClientRect().right > edge).length;
    Object.assign(scroll.previousSibling, { hidden: !hidden, textContent: `Scroll sideways for ${plural(hidden, "more column")} →` });
  }
}

/** A labelled choice that lives in the address. Options are [value, text] pairs. `resets` may depend on the value. */
function choice(title, setting, options, chosen, resets = {}) {
  const onchange = ({ target: { value } }) => { location.hash = amended({ ...typeof resets === "function" ? resets(value) : resets, [setting]: value }); };
  return h("label", title, h("select", { id: `choose-${setting}`, onchange },
    options.map(([value, text]) => h("option", { value, selected: value === (chosen ?? "") }, text))));
}

const anyOf = (values, name = (value) => value) => [["", "any"], ...values.map((value) => [value, name(value)])];
const modelOptions = (benchmark) => benchmark.cells.map((cell) => [cell.model, cell.label]);
const taskChoice = (benchmark, task) => benchmark.tasks.length > 1
  && choice("Task", "task", benchmark.tasks.map(({ id }) => [id, taskName(benchmark, id)]), task.id, { slice: "", metric: "" });
const metricChoice = (benchmark, task, metric) => task.metrics.length > 1
  && choice("Metric", "metric", task.metrics.map((name) => [name, metricOf(benchmark, name).title]), metric, { outcome: "", disputed: "" });
const sliceChoice = (benchmark, task, query) => task.slices.length > 0
  && choice("Slice", "slice", anyOf(task.slices, (slice) => sliceName(benchmark, slice)), query.slice);

function paged(items, query, show, empty = "No sample matches.") {
  const pages = Math.max(1, Math.ceil(items.length / PAGE_SIZE));
  const page = Math.min(pages, Math.max(1, Math.floor(Number(query.page)) || 1));
  const turn = (to, text) => to >= 1 && to <= pages && h("a.button", { href: amended({ page: to }), rel: to > page ? "next" : "prev" }, text);
  return [
    items.length ? show(items.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE)) : h("p.empty", empty),
    pages > 1 && h("nav.pager", { "aria-label": "Pages" },
      turn(page - 1, "← Previous"), h("span.muted", `Page ${page} of ${pages}`), turn(page + 1, "Next →")),
  ];
}

/** `by` names the metric, where the outcome does not speak for itself. */
function outcomeChip({ name, tone }, value, by = "") {
  if (name === "partial") return chip(`${by} ${fixed(value, 2)}`.trim(), tone);
  const mark = { right: "✓ ", wrong: "✗ " }[tone] ?? "";
  return chip(`${mark}${name}${by && (name === tone ? ` by ${by}` : tone === "plain" ? ` in ${by}` : "")}`, tone);
}

const rowChip = (benchmark, row, metric, by) => outcomeChip(outcomeOf(benchmark, row, metric), valueOf(benchmark, row, metric), by);
const faultChips = (row, metric) => faultsOf(row, metric).map((status) => chip(status, "caution"));

/** The tries of one model on a sample that count in a metric, or else all of them. */
function tried(benchmark, rows, metric) {
  const counted = rows.filter((row) => valueOf(benchmark, row, metric) !== undefined);
  return h("span.tries", (counted.length ? counted : rows).map((row) =>
    h("span", rowChip(benchmark, row, metric), faultChips(row, metric), h("span.answer", inline(answerOf(row, metric))))));
}
