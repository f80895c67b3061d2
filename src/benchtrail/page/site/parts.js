// Pieces that several views share.

const PAGE_SIZE = 50;

function heading(benchmark, view, query = {}) {
  const tabs = [["leaderboard", "Leaderboard"], ["samples", "Samples"], ["compare", "Compare"],
    !overview().published && ["suspects", "Likely label errors"], ["trace", "Provenance"]];
  const kept = { b: benchmark.id, task: query.task, model: query.model };
  return [
    h("h1", benchmark.title),
    dataNotice(benchmark),
    h("nav.tabs", { "aria-label": "Views" }, tabs.filter(Boolean).map(([name, title]) =>
      link(name, kept, { "aria-current": name === view && "page" }, title))),
  ];
}

function dataNotice(benchmark) {
  if (benchmark.sample) {
    return notice("Sample data.", "benchtrail drew these questions. The numbers say nothing about the real benchmark.");
  }
  const data = benchmark.tasks.map((task) => `${words(task.id)}: ${task.data.match(/\((.*)\)/)?.[1] ?? "whole"}`);
  return benchmark.partial && notice("Not the whole benchmark.", `${data.join("; ")}.`);
}

const notice = (title, text) => h("p.notice", { role: "note" }, h("strong", title), " ", text);
const chip = (text, kind = "plain") => h(`span.chip.${kind}`, text);
const card = (title, ...content) => h("section.card", title && h("h2", title), content);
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
  return h(".scroll", { tabindex: 0 }, h("table",
    h("thead", h("tr", columns.map(header))),
    h("tbody", rows.map((row) => h("tr", columns.map((column) => h("td", { class: column.kind }, column.cell(row))))))));
}

/** A labelled choice that lives in the address. Options are [value, text] pairs. */
function choice(title, setting, options, chosen, resets = {}) {
  const onchange = (event) => { location.hash = amended({ ...resets, [setting]: event.target.value }); };
  return h("label", title, h("select", { id: `choose-${setting}`, onchange },
    options.map(([value, text]) => h("option", { value, selected: value === (chosen ?? "") }, text))));
}

const slicesOf = (sample) => Object.entries(sample.slices).flatMap(([name, labels]) => [labels].flat().map((label) => `${name}=${label}`));
const modelOptions = (benchmark) => benchmark.cells.map((cell) => [cell.model, cell.label]);
const taskOptions = (benchmark) => benchmark.tasks.map((task) => [task.id, words(task.id)]);

function paged(items, query, show, empty = "No sample matches.") {
  const pages = Math.max(1, Math.ceil(items.length / PAGE_SIZE));
  const page = Math.min(pages, Math.max(1, Math.floor(Number(query.page)) || 1));
  const turn = (to, text) => to >= 1 && to <= pages && h("a", { href: amended({ page: to }) }, text);
  return [
    items.length ? show(items.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE)) : h("p.empty", empty),
    pages > 1 && h("nav.pager", { "aria-label": "Pages" },
      turn(page - 1, "← Previous"), h("span.muted", `Page ${page} of ${pages}`), turn(page + 1, "Next →")),
  ];
}

function interval(figure, mark) {
  const share = (value) => percent(value / 100);
  return h(`span.interval.${mark ?? "plain"}`, {
    role: "img", "aria-label": `95% interval ${fixed(figure.low)} to ${fixed(figure.high)}`,
    title: `95% interval: ${fixed(figure.low)} to ${fixed(figure.high)}`,
  }, h("span.range", { style: { left: share(figure.low), width: share(figure.high - figure.low) } }),
  h("span.point", { style: { left: share(figure.value) } }));
}

function outcomeChip(value) {
  const outcome = outcomeOf(value);
  return chip({ right: "✓ right", wrong: "✗ wrong", partial: fixed(value, 2) }[outcome], outcome);
}

const statusChip = (row) => row.status !== "ok" && chip(row.status, "caution");

function thumbnail(sample) {
  return sample.images?.length ? h("img.thumbnail", { src: sample.images[0].small, alt: "", loading: "lazy" }) : null;
}

/** A sample's line in a list, which leads to the sample. */
function sampleLine(sample, query, ...rest) {
  return h("li", link("sample", { ...query, task: sample.task, id: sample.id },
    { class: "line" }, thumbnail(sample),
    h("span.about", h("span.id", sample.id), h("span.clamp", sample.question || Object.values(sample.slices).join(" · ")),
      sample.reference !== undefined && h("span.clamp.muted", `Reference: ${sample.reference}`)),
    rest));
}

function zoomable(image, alt, ...overlay) {
  const open = () => {
    const large = h("img", { src: image.large, alt });
    let scale = 1;
    const zoom = (factor) => {
      scale = Math.min(16, Math.max(1, scale * factor));
      large.style.setProperty("--zoom", scale);
    };
    large.addEventListener("click", () => zoom(scale < 4 ? 2 : 0));
    const dialog = h("dialog", { "aria-label": alt, onclose: () => dialog.remove() },
      h(".toolbar", h("span.muted", `${image.width} × ${image.height}`),
        h("button", { onclick: () => zoom(1.5) }, "Zoom in"), h("button", { onclick: () => zoom(1 / 1.5) }, "Zoom out"),
        h("button", { onclick: () => dialog.close() }, "Close")),
      h(".stage", { tabindex: 0, style: { "--ratio": image.width / image.height } }, large));
    document.querySelector("main").append(dialog);
    dialog.showModal();
  };
  return h("button.picture", { type: "button", onclick: open, "aria-label": `Enlarge: ${alt}` },
    h("img", { src: image.large, alt, width: image.width, height: image.height }), overlay);
}
