// One sample: what was asked, what the models said, and how it was scored.

const CUT_OFF = "Text after the call, which was cut off unread";

async function sampleView(query) {
  const benchmark = benchmarkOf(query);
  const { samples } = await loadSamples(benchmark);
  const at = samples.findIndex((sample) => sample.task === query.task && String(sample.id) === query.id);
  if (at < 0) throw new Error(`This report has no sample “${query.id}”.`);
  const [pieces] = await Promise.all([load(`${benchmark.id}.samples.${samples[at].piece}`), loadTypesetting()]);
  const sample = { ...samples[at], ...pieces[at] };
  const metric = judging(benchmark, query.metric ?? taskOf(benchmark, sample.task).metric);
  const cells = [query.model ?? benchmark.cells[0].model, query.against].filter(Boolean).map((model) => cellOf(benchmark, model));
  const answers = await Promise.all(cells.map(async (cell) => {
    const tries = Object.hasOwn(sample.answers, cell.model) ? sample.answers[cell.model] : [];
    const row = tries[query.repeat] ?? tries.find((one) => valueOf(benchmark, one, metric) !== undefined) ?? tries[0];
    const reply = row?.piece === undefined ? {} : (await load(`${benchmark.id}/${cell.model}.${row.piece}`))[`${at}/${row.repeat}`];
    return { cell, tries, row, reply };
  }));
  const replies = answers.map((answer) => replyCard(benchmark, sample, metric, answer));
  const question = questionCard(sample, answers[0].reply);
  const origin = parsed(`#/${query.from ?? ""}`);
  const view = listOf(benchmark, origin.view) ? origin.view : query.against ? "compare" : "samples";
  const list = view === origin.view ? origin.query
    : { b: benchmark.id, task: sample.task, model: cells[0].model, against: query.against, metric: query.metric, show: query.against && "all" };
  return [
    heading(benchmark, view, query),
    h(".headline", h("h2", "Sample ", h("code", sample.id)),
      h("span.chips", [taskName(benchmark, sample.task), ...slicesOf(sample).map((slice) => sliceName(benchmark, slice))].filter(Boolean).map((name) => chip(name))),
      await stepper(benchmark, samples, view, list, at, answers[0].row?.repeat)),
    cells.length > 1 ? [question, h(".pair", replies)] : h(".pair", question, replies),
    benchmark.cells.length > 1 && everyAnswer(benchmark, sample, metric, cells),
  ];
}

/** Steps through the list that the reader came from. */
async function stepper(benchmark, samples, view, list, at, repeat) {
  const { items } = await listOf(benchmark, view)(benchmark, list);
  const exact = items.findIndex((item) => item.at === at && item.row?.repeat === repeat);
  const place = exact < 0 ? items.findIndex((item) => item.at === at) : exact;
  const from = address(view, list).slice(2);
  const step = (by, text, keys) => (place >= 0 && items[place + by]
    ? h("a", { id: `step${by}`, href: sampleAddress(benchmark, samples, items[place + by], from), "aria-keyshortcuts": keys, title: `Key: ${keys[0]}` }, text)
    : h("span.muted.off", text));
  const page = Math.floor(place / PAGE_SIZE) + 1;
  return h("nav.pager", { "aria-label": "Samples" },
    link(view, { ...list, page: page > 1 ? page : undefined }, { "aria-keyshortcuts": "u", title: "Key: u" }, "Back to the list"),
    step(-1, "← Previous", "k ArrowLeft"), place >= 0 && h("span", { role: "status" }, `${place + 1} of ${items.length}`), step(1, "Next →", "j ArrowRight"));
}

const folded = (title, text, show = (whole) => h("pre", whole)) => text && h("details", {
  ontoggle: ({ target }) => target.children.length === 1 && target.append(show(text)), // long texts are typeset only if read
}, h("summary", title));

function questionCard(sample, reply) {
  if (overview().published) return card("Question", h("p.muted", WITHHELD));
  return card("Question",
    h(".pictures", sample.images.map((image, at) => zoomable(image, `Image ${at + 1} of sample ${sample.id}`))),
    reply.image_rules && h("p.chips", reply.image_rules.map((rule) => chip(rule, "caution"))),
    reply.imported && h("p.muted.small", "This reply was made elsewhere, and the prompt that was sent for it is unknown. Here is the question as we would ask it."),
    folded("System prompt", reply.system), prose(reply.prompt ?? sample.prompt, null, "prompt"),
    h("h3", "Reference"), h("pre.reference", sample.reference),
    Object.entries(sample.remarks ?? {}).map(([source, words]) => notice(`${capital(source)}:`, `this sample is ${words}`)));
}

/** The reply with its inline thinking folded, and the span marked that the scorer read. */
function replyText({ response = "", spoken, span, cut }) {
  const points = Array.from(response);
  const [start, end] = spoken ?? [0, points.length];
  const part = (...ends) => points.slice(...ends).join("");
  const said = part(start, end);
  return [
    folded("Thinking", part(0, start).trim(), prose),
    said.trim() ? prose(said, span && span[0] >= start && span[1] <= end && span.map((place) => place - start)) : h("p.muted", "The reply is empty."),
    folded("Thinking that never ended", part(end).trim(), prose),
    folded(CUT_OFF, cut),
  ];
}

function replyCard(benchmark, sample, metric, { cell, tries, row, reply }) {
  if (!row) return card(cell.label, h("p.muted", "This model did not run this task."));
  const isShown = !overview().published;
  // A value of all the tries together is listed under one of them.
  const valued = tries.filter((one) => valueOf(benchmark, one, metric) !== undefined);
  const isOfAll = valued.length === 1 && valued[0].derived?.[metric]?.tries > 1;
  const counted = isOfAll ? valued[0] : row;
  const toggle = () => {
    prefer("raw", isRaw() ? "no" : "yes");
    show();
  };
  const tokens = (name) => reply.usage[`${name}_tokens`]?.toLocaleString("en") ?? "?";
  const inAll = reply.requests > 1 ? `, over ${reply.requests} requests` : "";
  return card("",
    h(".headline", h("h2", cell.label), h("span.chips", rowChip(benchmark, counted, metric, metricOf(benchmark, metric).title), faultChips(row)),
      isShown && h("button.small", { id: `raw-${cell.model}`, type: "button", "aria-pressed": String(isRaw()), "aria-keyshortcuts": "r", title: "Key: r", onclick: toggle }, "Raw text")),
    counted.derived?.[metric] && h("p.because", counted.derived[metric].words),
    tries.length > 1 && h("nav.chips", { "aria-label": "Tries" }, tries.map((one) =>
      h(`a.chip.${outcomeOf(benchmark, one, isOfAll ? benchmark.headline : metric).tone}`, { href: amended({ repeat: one.repeat }), "aria-current": one === row && "page" }, tryName(one)))),
    reply.controls && controlReplies(reply.controls, metricOf(benchmark, metric).source),
    reply.turns && h("ol.episode", reply.turns.map((turn) => turnItem(sample, turn))),
    reply.error && notice("The request failed.", reply.error),
    folded("Reasoning", reply.reasoning, prose),
    isShown ? [reply.turns && h("h3", "Last reply"), replyText(reply)] : h("p.muted", WITHHELD),
    reply.readings && h("ul.readings", reply.readings.map((sentence) => h("li", sentence))),
    folded("The judge’s reply", reply.judge, prose),
    folded("The extractor’s reply", reply.extractor, prose),
    facts([
      ["marked by the rule", reply.span && reply.rule],
      ...Object.entries({ [benchmark.headline]: row.score, ...row.metrics, ...reply.parts })
        .map(([name, value]) => [metricOf(benchmark, name).title, typeof value === "number" ? short(value) : String(value)]),
      ["episode ended by", reply.ended],
      ["served model", reply.served_model],
      reply.usage && ["tokens", `${tokens("prompt")} in, ${tokens("completion")} out${inAll}`],
      reply.latency && ["latency", `${reply.latency} s${inAll}`],
    ]),
    h("p", link("trace", { b: benchmark.id, model: cell.model, task: sample.task, metric }, "Trace this score")));
}

/** Open where the number that the reader came from rests on them. */
function controlReplies(replies, source) {
  return [[...Map.groupBy(replies, (reply) => reply.way)].map(([way, own]) =>
    h("details.control", { open: own[0].source === source }, h("summary", way),
      own.map((reply) => [h("p.chips", outcomeChip(graded(reply.score), reply.score)), prose(reply.response, null, "other")]))),
  replies.some((reply) => reply.source === source) && h("h3", "The reply to the question as released")];
}

function everyAnswer(benchmark, sample, metric, shown) {
  const asked = benchmark.cells.filter((cell) => Object.hasOwn(sample.answers, cell.model));
  const name = (cell) => h("a", { href: amended({ model: cell.model }), "aria-current": shown.includes(cell) && "true" }, cell.label);
  return card("Every model’s answer", h("ul.answers", asked.map((cell) => h("li", name(cell), tried(benchmark, sample.answers[cell.model], metric)))));
}

function turnItem(sample, turn) {
  if ("notice" in turn) return h("li.limit", h("h3", "Round limit: that call was not carried out"), h("pre", turn.notice));
  if (!("tool" in turn)) {
    return h("li", h("h3", "Model"), folded("Reasoning", turn.reasoning, prose), turn.response && h("pre", turn.response), folded(CUT_OFF, turn.cut));
  }
  return h("li.tool", h("h3", "Tool: ", h("code", turn.tool)), h("p.small", h("code", JSON.stringify(turn.arguments))),
    turn.box && zoomStep(sample.images[0], turn.box),
    turn.pages && h(".pictures.pages", turn.pages.map((page) => h("figure", zoomable(page, `Page ${page.page}`), h("figcaption", `Page ${page.page}`)))),
    h("pre", turn.text));
}
