// What a model said, and the turns that led up to it: its thinking, its calls, and what the tools gave back.

const CUT_OFF = "Text after the call, which was cut off unread";
const UNFOLDED_TURNS = 10; // a longer episode opens as an outline

const plain = (text) => h("pre", text);
const foldedText = (title, text, draw = prose, name = title) => text && fold(title, () => draw(text), { name, isFound: isSearched(text) });

/** With its thinking folded, and the span marked that the scorer read. `place` tells its folds from those of other turns. */
function modelText({ response = "", reasoning, spoken, span, cut }, kind, place = "") {
  const points = Array.from(response);
  const [start, end] = spoken ?? [0, points.length];
  const part = (...ends) => points.slice(...ends).join("");
  const folded = (title, text, draw) => foldedText(title, text, draw, place + title);
  const said = part(start, end);
  return [
    folded("Reasoning", reasoning), folded("Thinking", part(0, start).trim()),
    said.trim() ? prose(said, span && span[0] >= start && span[1] <= end && span.map((at) => at - start), kind) : !place && h("p.muted", "The reply is empty."),
    folded("Thinking that never ended", part(end).trim()), folded(CUT_OFF, cut, plain),
  ];
}

function transcript(sample, reply) {
  if (!reply.turns) return modelText(reply, "reply");
  const item = (turn, at) => {
    const place = `${sample.task}/${sample.id}/${at}/`;
    const { kind, title, gist, draw } = turnOf(sample, turn, place);
    const isFound = isSearched(...textsOfTurn(turn).map(([, text]) => text));
    return h(`li.${kind}`, fold([h("strong", title), " ", h("span.gist", gist)], draw, { name: place, isOpen: reply.turns.length <= UNFOLDED_TURNS, isFound, kind: "turn" }));
  };
  const episode = h("ol.episode", reply.turns.map(item));
  const onclick = () => {
    const turns = [...episode.querySelectorAll("details.turn")];
    const isOpen = turns.every((turn) => turn.open);
    for (const turn of turns.filter((each) => each.open === isOpen)) turn.firstChild.click();
  };
  return [h("button.small.corner", { type: "button", onclick, ...keyed("o") }, "Fold or unfold all"), episode, h("h3", "Last reply"), modelText(reply, "reply")];
}

function turnOf(sample, turn, place) {
  if ("notice" in turn) return { kind: "limit", title: "Round limit: that call was not carried out", draw: () => plain(turn.notice) };
  if ("tool" in turn) return { kind: "tool", title: ["Tool: ", h("code", turn.tool)], gist: turn.text?.slice(0, 200), draw: () => toolResult(sample, turn) };
  return { kind: "model", title: "Model", gist: Array.from(turn.response ?? "").slice(...turn.spoken ?? []).slice(0, 200).join(""), draw: () => modelText(turn, "other", place) };
}

const argumentsOf = ({ arguments: given }) => (given && typeof given === "object" ? Object.entries(given) : [["arguments", given ?? ""]])
  .map(([name, value]) => [name, typeof value === "string" ? value : JSON.stringify(value)]);

function toolResult(sample, turn) {
  return [
    h("p.arguments", argumentsOf(turn).map(([name, text]) => h("span", h("span.muted", `${name} `), h("code", text)))),
    turn.box && zoomStep(sample.images[0], turn.box),
    turn.pages && h(".pictures.pages", turn.pages.map((page) => h("figure", zoomable(page, `Page ${page.page}`), h("figcaption", `Page ${page.page}`)))),
    turn.text && plain(turn.text),
  ];
}

/** What a search looks through, each with the name of its place. */
const textsOfTurn = (turn) => ("tool" in turn
  ? [["tool’s result", turn.text], ["tool call", [turn.tool, ...argumentsOf(turn).map(([, text]) => text)].join(" ")]]
  : [["transcript", turn.response], ["reasoning", turn.reasoning], ["text that was cut off", turn.cut], ["transcript", turn.notice]]);
