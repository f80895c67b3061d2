// Markdown and mathematics, built as elements. No text of a reply is ever parsed as HTML.

// A reply caught in a loop can pass these, and would freeze or crash the tab.
const [LONGEST_TYPESET, DEEPEST_MARKDOWN] = [200_000, 30];
const PIECES = /(\uE002\d+\uE003|[\uE000\uE001])/;

const isRaw = () => preference("raw") === "yes";
const withoutOurs = (text) => text.replace(OURS, "\uFFFD");

async function loadTypesetting() {
  const vendor = (name) => loadFile(`assets/vendor/${name}`);
  await Promise.all([vendor("katex.min.css"), vendor("markdown-it.umd.min.js"), vendor("katex.min.js").then(() => vendor("katex-auto-render.min.js"))]);
}

/** A model's or a question's text. `span` is the part to mark, counted in code points. */
function prose(text, span, kind = "other") {
  const points = Array.from(text);
  const [before, marked, after] = span ? [[0, span[0]], span, [span[1]]].map((part) => points.slice(...part).join("")) : [text];
  const source = span ? withoutOurs(before) + MARK_ON + withoutOurs(marked) + MARK_OFF + withoutOurs(after) : withoutOurs(text);
  const content = !isRaw() && text.length <= LONGEST_TYPESET && typeset(source);
  return content ? h(`.${kind}.prose`, content) : h(`pre.${kind}`, before, marked && h("mark", marked), after);
}

/** An answer, a reference or the start of a question, with its formulas and without Markdown. */
function inline(text = "") {
  if (isRaw() || !/[\\$^]/.test(text)) return text;
  const formulas = new Formulas();
  const pieces = formulas.takeFrom(withoutOurs(text)).split(PIECES);
  return h("span.inline", pieces.map((piece) => (piece[0] === HELD_ON ? heldContent(formulas.held[piece.slice(1, -1)]) : piece)));
}

const heldContent = ({ element, shown, source }) => element || (shown ?? source).replace(OURS, "");
const withChildren = (tokens) => tokens.flatMap((token) => token.children ?? token);

function markdownTokens(source) {
  const parser = markdownit({ breaks: true }).disable(["link", "image", "autolink", "reference", "code", "lheading", "entity"]);
  const tokens = parser.parse(source, {});
  if (!tokens.some((token) => token.type === "table_open")) return tokens;
  const withoutTables = parser.disable("table").parse(source, {});
  const letters = (parsed) => withChildren(parsed).map((token) => token.content).join("").replace(/[^\p{L}\p{N}]/gu, "").length;
  return letters(tokens) < letters(withoutTables) ? withoutTables : tokens; // a table drops cells that have no header
}

/** Null for what is too much to typeset. */
function typeset(source) {
  const formulas = new Formulas();
  const parsed = markdownTokens(formulas.takeFrom(source));
  if (formulas.count > MOST_FORMULAS || withChildren(parsed).some((token) => token.level > DEEPEST_MARKDOWN)) return null;
  let isMarked = false;

  const held = (item) => {
    const isWithin = isMarked || item.source.includes(MARK_ON);
    isMarked = isWithin && !item.source.includes(MARK_OFF);
    return isWithin ? h(item.element ? "mark.formula" : "mark", heldContent(item)) : heldContent(item);
  };
  const text = (content) => content.split(PIECES).map((piece) => {
    if (piece[0] === HELD_ON) return held(formulas.held[piece.slice(1, -1)]);
    if (piece !== MARK_ON && piece !== MARK_OFF) return piece && isMarked ? h("mark", piece) : piece;
    isMarked = piece === MARK_ON;
    return null;
  });
  const leaves = {
    inline: (token) => build(token.children),
    softbreak: () => h("br"), hardbreak: () => h("br"), hr: () => h("hr"),
    code_inline: (token) => h("code", text(token.content)),
    fence: (token) => h("pre", token.info && h("span.sub", text(token.info)), text(token.content)),
  };
  const build = (tokens) => {
    const open = [[]];
    const tags = [];
    for (const token of tokens.filter((each) => !each.hidden)) {
      if (token.nesting > 0) {
        open.push([]);
        tags.push(token);
      } else if (token.nesting < 0) {
        const [content, opening] = [open.pop(), tags.pop()];
        open.at(-1).push(h(opening.tag.replace(/^h\d$/, "h4"), { value: opening.tag === "li" && opening.info }, content));
      } else open.at(-1).push(leaves[token.type]?.(token) ?? text(token.content));
    }
    return open[0];
  };
  return build(parsed);
}
