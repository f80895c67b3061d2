// One sample: what was asked, what one or two models said, and how it was scored.

async function sampleView(query) {
  const benchmark = benchmarkOf(query);
  const { samples, chunk } = await load(`${benchmark.id}.samples`);
  const at = samples.findIndex((sample) => sample.task === query.task && sample.id === query.id);
  if (at < 0) throw new Error(`This report has no sample “${query.id}”.`);
  const sample = samples[at];
  const cells = [query.model, query.against].filter(Boolean).map((model) => cellOf(benchmark, model));
  const answers = await Promise.all(cells.map(async (cell) => {
    const name = `${benchmark.id}/${cell.model}`;
    const tries = (await load(name)).rows.filter((row) => row.at === at);
    const row = tries[Number(query.repeat ?? 0)] ?? tries[0];
    const more = row && !overview().published ? (await load(`${name}.${Math.floor(at / chunk)}`))[`${at}/${row.repeat}`] : {};
    return { cell, tries, row, more };
  }));
  const step = (by, text) => samples[at + by]?.task === sample.task
    && h("a", { id: `step${by}`, href: amended({ id: samples[at + by].id }) }, text);
  const replies = answers.map((answer) => replyCard(benchmark, sample, answer));
  return [
    heading(benchmark, query.against ? "compare" : "samples", query),
    h(".headline", h("h2", "Sample ", h("code", sample.id)),
      h("span.chips", chip(words(sample.task)), slicesOf(sample).map((slice) => chip(slice))),
      h("nav.pager", { "aria-label": "Samples" }, step(-1, "← Previous"), step(1, "Next →"))),
    cells.length > 1
      ? [questionCard(sample, answers[0]?.more ?? {}), h(".pair", replies)]
      : h(".pair", questionCard(sample, answers[0]?.more ?? {}), replies),
  ];
}

const folded = (title, text) => text && h("details", h("summary", title), h("pre", text));

function questionCard(sample, more) {
  if (overview().published) return card("Question", h("p.muted", "Withheld from this report."));
  return card("Question",
    h(".pictures", sample.images.map((image, at) => zoomable(image, `Image ${at + 1} of sample ${sample.id}`))),
    more.image_rules && h("p.chips", more.image_rules.map((rule) => chip(rule, "caution"))),
    folded("System prompt", more.system), h("pre", more.prompt ?? sample.prompt),
    h("h3", "Reference"), h("pre.reference", sample.reference),
    sample.erratum && notice("Erratum:", `this sample is ${sample.erratum}`));
}

/** The reply, with the last place marked where the extracted answer stands. */
function marked(text, extracted) {
  if (!text) return h("p.muted", "The reply is empty.");
  if (!extracted || extracted.length > 2000) return h("pre.reply", text);
  const pattern = extracted.trim().replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/,?\s+/g, ",?\\s*");
  const places = (before, after) => [...text.matchAll(new RegExp(`${before}${pattern}${after}`, "gi"))];
  const found = [places("(?<=\\{\\s*)", "(?=\\s*\\})"), places("(?<!\\w)", "(?!\\w)"), places("", "")].find((list) => list.length)?.at(-1);
  if (!found) return h("pre.reply", text);
  return h("pre.reply", text.slice(0, found.index), h("mark", found[0]), text.slice(found.index + found[0].length));
}

function replyCard(benchmark, sample, { cell, tries, row, more }) {
  if (!row) return card(cell.label, h("p.muted", "This model did not run this task."));
  const number = (value) => Number(value.toFixed(4));
  const metric = judging(benchmark, taskOf(benchmark, sample.task).metric);
  return card([cell.label, " ", outcomeChip(valueOf(row, metric)), statusChip(row)],
    tries.length > 1 && h("nav.chips", { "aria-label": "Repeats" }, tries.map((one) =>
      h(`a.chip.${outcomeOf(valueOf(one, metric))}`, { href: amended({ repeat: one.repeat }), "aria-current": one === row && "page" }, `repeat ${one.repeat}`))),
    more.turns && h("ol.episode", more.turns.map((turn) => turnItem(sample, turn))),
    more.error && notice("The request failed.", more.error),
    folded("Reasoning", more.reasoning),
    !overview().published && [more.turns && h("h3", "Last reply"), marked(row.response, row.extracted)],
    folded("The judge’s reply", more.judge),
    folded("The extractor’s reply", more.extractor),
    facts([
      !overview().published && ["extracted", row.extracted ?? "nothing"],
      row.rule && ["read by", row.rule],
      "verdict" in more && ["judge’s verdict", more.verdict ? "accepted" : "rejected"],
      "label" in row && ["a person’s label", row.label ? "right" : "wrong"],
      [words(benchmark.headline), number(row.score)],
      ...Object.entries({ ...row.metrics, ...row.parts }).map(([name, value]) => [words(name), typeof value === "number" ? number(value) : String(value)]),
      ["episode ended by", more.ended],
      ["served model", more.served_model],
      more.usage && ["tokens", `${more.usage.prompt_tokens ?? "?"} in, ${more.usage.completion_tokens ?? "?"} out`],
      more.latency && ["latency", `${more.latency} s`],
    ]),
    h("p", link("trace", { b: benchmark.id, model: cell.model, task: sample.task }, "Trace this score")));
}

function turnItem(sample, turn) {
  if (!("tool" in turn)) return h("li", h("h3", "Model"), folded("Reasoning", turn.reasoning), turn.response && h("pre", turn.response));
  return h("li.tool", h("h3", "Tool: ", h("code", turn.tool)), h("p.small", h("code", JSON.stringify(turn.arguments))),
    turn.box && zoomStep(sample.images[0], turn.box),
    turn.pages && h(".pictures.pages", turn.pages.map((page) => h("figure", zoomable(page, `Page ${page.page}`), h("figcaption", `Page ${page.page}`)))),
    h("pre", turn.text));
}

function zoomStep(image, [left, top, right, bottom]) {
  const [width, height] = [right - left, bottom - top];
  const box = h("span.box", { style: { left: percent(left), top: percent(top), width: percent(width), height: percent(height) } });
  const crop = h(".crop", { style: { "--ratio": (width * image.width) / (height * image.height) } },
    h("img", { src: image.large, alt: "The close-up that the model got", style: {
      width: percent(1 / width), height: percent(1 / height), left: percent(-left / width), top: percent(-top / height) } }));
  return h(".pictures.halves", zoomable(image, "Where the model zoomed in", box), crop);
}
