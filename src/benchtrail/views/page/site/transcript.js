// What a model said, and the turns that led up to it: its thinking, its tools' results, or an agent's calls.

const CUT_OFF = "Text after the call, which was cut off unread";
const UNFOLDED_TURNS = 10; // a longer episode opens as an outline

const plain = (text) => h("pre", text);
const foldedText = (title, text, draw = prose, name = title) => text && fold(title, () => draw(text), { name, isFound: isSearched(text) });

/** With its thinking folded, and the span marked that the scorer read. `place` tells its folds from those of other turns. */
function modelText({ response = "", reasoning, spoken, span, cut, calls = [] }, kind, place = "") {
  const points = Array.from(response);
  const [start, end] = spoken ?? [0, points.length];
  const part = (...ends) => points.slice(...ends).join("");
  const folded = (title, text, draw) => foldedText(title, text, draw, place + title);
  const said = part(start, end);
  return [
    folded("Reasoning", reasoning), folded("Thinking", part(0, start).trim()),
    said.trim() ? prose(said, span && span[0] >= start && span[1] <= end && span.map((at) => at - start), kind) : !place && !calls.length && h("p.muted", "The reply is empty."),
    calls.map(plain), folded("Thinking that never ended", part(end).trim()), folded(CUT_OFF, cut, plain),
  ];
}

/** A message to a model, as an agent or a worked example has it. */
const message = ({ role, text, images, calls = [] }) => h(".message", h("span.sub", role), madeImages(images, "An image that was sent"), text && prose(text), calls.map(plain));

const argumentsOf = (given = {}) => Object.entries(typeof given === "object" ? given : { arguments: given })
  .map(([name, value]) => [name, typeof value === "string" ? value : JSON.stringify(value)]);

function argumentList(given) {
  const { block = [], line = [] } = Object.groupBy(argumentsOf(given), ([name, text]) => (name === "code" || text.includes("\n") ? "block" : "line"));
  return [line.length > 0 && h("p.arguments", line.map(([name, text]) => h("span", h("span.muted", `${name} `), h("code", text)))),
    block.map(([name, text]) => [h("span.sub", name), h("pre.code", h("code", text))])];
}

/** For each kind of turn: its `title`, a `gist` to show while it is folded, its content, and the `texts` that a search looks through. */
const TURNS = {
  model: {
    title: (turn) => ["Model ", turn.unanswered && chip("its call was not carried out", "caution")],
    gist: ({ response = "", spoken = [], calls = [] }) => Array.from(response).slice(...spoken).join("").trim() || calls[0],
    draw: (turn, place) => modelText(turn, "other", place),
    texts: (turn) => [["transcript", turn.response], ["reasoning", turn.reasoning], ["text that was cut off", turn.cut], ["tool call", turn.calls?.join("\n")]],
  },
  tool: {
    title: ({ tool, faults = [] }) => ["Tool: ", h("code", tool), " ", faults.map((name) => chip(name, "caution"))],
    gist: (turn) => turn.text,
    draw: (turn) => [argumentList(turn.arguments), madeImages(turn.images, `An image from ${turn.tool}`), turn.text && [h("span.sub", "result"), plain(turn.text)]],
    texts: (turn) => [["tool’s result", turn.text], ["tool call", [turn.tool, ...argumentsOf(turn.arguments).map(([, text]) => text)].join(" ")]],
  },
  request: {
    title: (turn) => (turn.continues ? "The agent goes on" : "The agent asks"),
    gist: (turn) => turn.sent?.at(-1).text,
    draw: (turn) => [argumentList(turn.params), turn.sent?.map(message)],
    // It may pass on the whole prompt, whose shared words would match every sample.
    texts: ({ sent = [] }) => sent.filter((each) => !each.isGiven).map(({ text }) => ["agent’s request", text]),
  },
  limit: { title: () => "Round limit", gist: (turn) => turn.text, draw: (turn) => plain(turn.text), texts: () => [] },
};

const textsOfTurn = (turn) => TURNS[turn.kind].texts(turn);

function transcript(sample, reply) {
  if (!reply.turns) return modelText(reply, "reply");
  const item = (turn, at) => {
    const [{ title, gist, draw }, place] = [TURNS[turn.kind], `${sample.task}/${sample.id}/${at}/`];
    const isOpen = reply.turns.length <= UNFOLDED_TURNS && !turn.sent?.every((each) => each.isGiven);
    const isFound = isSearched(...textsOfTurn(turn).map(([, text]) => text));
    return h(`li.${turn.kind}`, fold([h("strong", title(turn)), " ", h("span.gist", gist(turn)?.slice(0, 200))], () => draw(turn, place), { name: place, isOpen, isFound, kind: "turn" }));
  };
  const episode = h("ol.episode", reply.turns.map(item));
  const onclick = () => {
    const turns = [...episode.querySelectorAll("details.turn")];
    const isOpen = turns.every((turn) => turn.open);
    for (const turn of turns.filter((each) => each.open === isOpen)) turn.firstChild.click();
  };
  return [h("button.small.corner", { type: "button", onclick, ...keyed("o") }, "Fold or unfold all"), episode,
    h("h3", reply.agent ? "The agent’s answer" : "Last reply"), modelText(reply, "reply")];
}
