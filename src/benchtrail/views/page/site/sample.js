// One sample on one screen: what was asked, the reference, each verdict, and what the models said.

async function sampleView(query) {
  const benchmark = benchmarkOf(query);
  const { samples } = await loadSamples(benchmark);
  const at = samples.findIndex((sample) => sample.task === query.task && String(sample.id) === query.id);
  if (at < 0) throw new Error(`This report has no sample “${query.id}”.`);
  const [pieces] = await Promise.all([load(`${benchmark.id}.samples.${samples[at].piece}`), loadTypesetting()]);
  const sample = { ...samples[at], ...pieces[at] };
  const metric = judging(benchmark, query.metric ?? taskOf(benchmark, sample.task).metric);
  const cells = distinct([query.model ?? benchmark.cells[0].model, query.against]).filter(Boolean).map((model) => cellOf(benchmark, model));
  const answers = await Promise.all(cells.map(async (cell) => {
    const tries = Object.hasOwn(sample.answers, cell.model) ? sample.answers[cell.model] : [];
    const row = tries[query.repeat] ?? tries.find((one) => valueOf(benchmark, one, metric) !== undefined) ?? tries[0];
    const reply = row?.piece === undefined ? {} : (await load(`${benchmark.id}/${cell.model}.${row.piece}`))[`${at}/${row.repeat}`];
    return { cell, tries, row, reply, shots: reply.shots && (await loadCell(benchmark, cell)).shots };
  }));
  const origin = parsed(`#/${query.from ?? ""}`);
  const view = listOf(benchmark, origin.view) ? origin.view : query.against ? "compare" : "samples";
  const list = view === origin.view ? origin.query
    : { b: benchmark.id, task: sample.task, model: cells[0].model, against: query.against, metric: query.metric, show: query.against && "all" };
  const found = (element) => highlighted(element, searchedTerms());
  return [
    heading(benchmark, view, { ...list, model: cells[0].model, against: query.against }),
    h(".headline.toolbar", h("h2", "Sample ", h("code", sample.id)), found(h("span.chips.labels", labelsOf(benchmark, sample).map((name) => chip(name)))),
      !overview().published && rawButton(), await stepper(benchmark, samples, view, list, { at, row: answers[0].row, repeats: answers[0].tries.length }, query)),
    found(h(cells.length > 1 ? ".sample.two" : ".sample",
      h("section.card.verdicts", referencePart(sample), h(".sides", answers.map((answer) => verdictPart(benchmark, metric, answer)))),
      questionCard(sample, answers),
      h(".sides.replies", answers.map((answer) => answer.row && replyCard(benchmark, sample, metric, answer, cells.length > 1))))),
    benchmark.cells.length > 1 && everyAnswer(benchmark, sample, metric, cells),
    keysHint({ "j k": "next and previous", u: "back to the list", m: "next model", i: "enlarge the image", r: "raw text" }),
  ];
}

/** Steps through the list that the reader came from, with the models that the reader chose since. */
async function stepper(benchmark, samples, view, list, here, query) {
  const { items } = await listOf(benchmark, view)(benchmark, list);
  const tries = items.filter((item) => item.at === here.at);
  const place = items.indexOf(tries.find((item) => item.row?.repeat === here.row?.repeat) ?? tries[0]);
  if (place >= 0) memory.read[listName(view, list)] = itemName(items[place]);
  const chosen = query.chosen ? { model: query.model, against: query.against, chosen: 1 } : {};
  const from = address(view, list).slice(2);
  // A model that was chosen since may have fewer repeats than the list's.
  const next = (by) => (by > 0 ? items.slice(place + 1) : items.slice(0, place).reverse())
    .find((item) => item.at !== here.at || (item.row?.repeat < here.repeats && item.row.repeat !== here.row?.repeat));
  const step = (by, text, keys) => (place >= 0 && next(by)
    ? h("a.button", { id: `step${by}`, href: sampleAddress(benchmark, samples, next(by), from, chosen), ...keyed(keys) }, text)
    : h("span.button.off", text));
  const page = Math.floor(place / PAGE_SIZE) + 1;
  return h("nav.pager.stepper", { "aria-label": "Samples" },
    link(view, { ...list, page: page > 1 ? page : undefined }, { class: "button", "aria-label": "Back to the list", ...keyed("u") }, isNarrow() ? "List" : "Back to the list"),
    step(-1, "← Previous", "k ArrowLeft"), place >= 0 && h("span", { role: "status" }, `${place + 1} of ${items.length}`), step(1, "Next →", "j ArrowRight"));
}

function rawButton() {
  const onclick = () => {
    prefer("raw", isRaw() ? "no" : "yes");
    show();
  };
  return h("button.small", { id: "raw", type: "button", "aria-pressed": String(isRaw()), ...keyed("r"), onclick }, "Raw text");
}

function questionCard(sample, [first, second]) {
  if (overview().published) return h("section.card.question", h("h2", "Question"), h("p.muted", WITHHELD));
  const { reply } = first;
  const sent = ({ reply: own, shots }, kind) => [foldedText("System prompt", own.system, plain),
    shots && fold(plural(own.shots, "worked example"), () => shots.map(message), { name: "shots" }), prose(own.prompt ?? sample.prompt, null, kind)];
  const asked = ({ reply: own, shots }) => JSON.stringify([own.system, own.prompt, shots]);
  return h("section.card.question", h("h2", "Question"),
    h(".pictures", { style: { "--count": sample.images.length } }, sample.images.map((image, at) =>
      zoomable(image, `Image ${at + 1} of sample ${sample.id}`, null, at === 0 && keyed("i")))),
    reply.image_rules && h("p.chips", reply.image_rules.map((rule) => chip(rule, "caution"))),
    sent(first, "prompt"),
    second?.row && asked(first) !== asked(second) && fold(`${second.cell.label} was asked otherwise`, () => sent(second, "other"), { name: "other prompt" }),
    reply.imported && h("p.muted.small", "This reply was made elsewhere, and the prompt that was sent for it is unknown. Here is the question as we would ask it."));
}

const referencePart = (sample) => !overview().published && [
  h(".expected", h("h2", "Reference"), h(".reference", inline(sample.reference))),
  Object.entries(sample.remarks ?? {}).map(([source, words]) => notice(`${capital(source)}:`, `this sample is ${words}`)),
];

function verdictPart(benchmark, metric, { cell, tries, row, reply }) {
  if (!row) return h(".verdict", h("h2", cell.label), h("p.muted", "This model did not run this task."));
  // A value of all the tries together is listed under one of them.
  const valued = tries.filter((one) => valueOf(benchmark, one, metric) !== undefined);
  const isOfAll = valued.length === 1 && valued[0].derived?.[metric]?.tries > 1;
  const counted = isOfAll ? valued[0] : row;
  return h(".verdict",
    h(".headline", h("h2", cell.label), h("span.chips", rowChip(benchmark, counted, metric, metricOf(benchmark, metric).title), faultChips(row))),
    counted.derived?.[metric] && h("p.because", inline(counted.derived[metric].words)),
    tries.length > 1 && triesPart(benchmark, isOfAll ? benchmark.headline : metric, tries, row),
    reply.error && notice("The request failed.", reply.error),
    reply.readings && h("ul.readings", reply.readings.map((sentence) => h("li", inline(sentence)))),
    foldedText("The judge’s reply", reply.judge), foldedText("The extractor’s reply", reply.extractor));
}

/** Where the tries voted, those that gave one answer stand together, and the most votes come first. */
function triesPart(benchmark, metric, tries, shown) {
  const links = (rows) => h("span.chips", rows.map((row) => h(`a.chip.${outcomeOf(benchmark, row, metric).tone}`,
    { href: amended({ repeat: row.repeat }), "aria-current": row === shown && "page" }, tryName(row))));
  const { voted = [], silent } = Object.groupBy(tries, (row) => (row.vote === undefined ? "silent" : "voted"));
  const tally = [...Map.groupBy(voted, (row) => row.vote).values()].sort((a, b) => b.length - a.length);
  return h("nav", { "aria-label": "Tries" }, !voted.length ? links(tries) : h("ul.votes",
    tally.map((rows) => h("li", h("strong", plural(rows.length, "vote")), h("span", inline(rows[0].answer)), links(rows))),
    silent && h("li", h("span.muted", "no vote"), h("span.muted", "no answer"), links(silent))));
}

function replyCard(benchmark, sample, metric, { cell, row, reply }, isOneOfTwo) {
  const tokens = (at) => reply.tokens[at]?.toLocaleString("en") ?? "?";
  const inAll = reply.requests > 1 ? `, over ${reply.requests} requests` : "";
  return card(`${reply.turns ? "Transcript" : "Reply"}${isOneOfTwo ? ` of ${cell.label}` : ""}`,
    reply.controls && controlReplies(reply.controls, metricOf(benchmark, metric).source),
    overview().published ? h("p.muted", WITHHELD) : transcript(sample, reply),
    facts([
      ["marked by the rule", reply.span && reply.rule],
      ...Object.entries({ [benchmark.headline]: row.score, ...row.metrics, ...reply.parts })
        .map(([name, value]) => [metricOf(benchmark, name).title, typeof value === "number" ? short(value) : String(value)]),
      ["episode ended by", reply.ended],
      ["served model", reply.served_model],
      reply.tokens && ["tokens", `${tokens(0)} in, ${tokens(1)} out${inAll}`],
      reply.latency && ["latency", `${reply.latency} s${inAll}`],
    ]),
    h("p", link("trace", { b: benchmark.id, model: cell.model, task: sample.task, metric }, "Trace this score")));
}

/** Open where the number that the reader came from rests on them. */
function controlReplies(replies, source) {
  const texts = (own) => own.map((reply) => [h("p.chips", outcomeChip(graded(reply.score), reply.score)), modelText(reply, "other")]);
  return [[...Map.groupBy(replies, (reply) => reply.way)].map(([way, own]) => fold(way, () => texts(own),
    { name: `${way}/${source}`, kind: "control", isOpen: own[0].source === source, isFound: isSearched(...own.map((reply) => reply.response)) })),
  replies.some((reply) => reply.source === source) && h("h3", "The reply to the question as released")];
}

/** Choosing the model that is on the other side swaps the two. */
function everyAnswer(benchmark, sample, metric, [first, second]) {
  const asked = benchmark.cells.filter((cell) => Object.hasOwn(sample.answers, cell.model));
  const choose = (one, other) => ({ href: amended({ model: one.model, against: other?.model, chosen: 1 }) });
  const others = asked.filter((cell) => cell !== second);
  const next = others[(others.indexOf(first) + 1) % others.length];
  const line = (cell) => h("li",
    h("a", choose(cell, cell === second ? first : second), { "aria-current": [first, second].includes(cell) && "true" }, cell === next && keyed("m"), cell.label),
    tried(benchmark, sample.answers[cell.model], metric),
    cell !== first && h("a.small", choose(first, cell === second ? undefined : cell), cell === second ? "close" : "side by side"));
  return card("Every model’s answer", h("ul.answers", asked.map(line)));
}

/** Long texts scroll in boxes that end with the screen, so that the question, the verdict and the answer are seen together. */
function fitTexts() {
  for (const box of main.querySelectorAll(".prompt, .reply")) {
    const room = innerHeight - (box.getBoundingClientRect().top + scrollY) - 16;
    box.style.setProperty("--room", room > 0 ? `${room}px` : "70vh");
  }
}

/** Scrolls each box, and never the page, to what was searched for or else to the answer. */
function showMarks() {
  for (const box of main.querySelectorAll(".sample :is(.prose, pre)")) {
    const mark = box.querySelector("mark.hit") ?? box.querySelector("mark");
    if (mark) box.scrollTop += mark.getBoundingClientRect().top - box.getBoundingClientRect().top - box.clientHeight / 2;
  }
}
