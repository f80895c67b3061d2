// Markdown and mathematics, built as elements. No text of a reply is ever parsed as HTML.

const [MARK_ON, MARK_OFF, FORMULA_ON, FORMULA_OFF] = "\uE000\uE001\uE002\uE003";
const OURS = /[\uE000-\uE003]/g;
// A reply caught in a loop can pass these, and would freeze or crash the tab.
const [LONGEST_TYPESET, MOST_FORMULAS, DEEPEST_MARKDOWN, DEEPEST_FORMULA] = [200_000, 1500, 30, 150];
const DEFINES_A_MACRO = /\\(?:[gex]?def|let|futurelet|(?:new|renew|provide)command)(?![a-z])/i;
const BRACED = String.raw`\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}`;
const MATHEMATICS = new RegExp([
  "(```[^]*?(?:```|$)|`[^`\\n]+`)", // code, in which nothing is mathematics
  String.raw`\$\$([^]{1,4000}?)\$\$`, String.raw`\\\[([^]{1,4000}?)\\\]`, String.raw`\\\(([^]{1,2000}?)\\\)`,
  String.raw`(?<!\\)\$(?=\S)([^$\n]{1,1000})(?<=[^\s\\])\$(?!\d)`, // not "$5 and $6"
  String.raw`(\\(?:boxed|[dt]?frac|sqrt)(?!\{\})(?:${MARK_ON}?${BRACED})+)`,
  String.raw`(?<=[A-Za-z\d)])\*{1,2}(?=[A-Za-z\d(])`, // 2*3*4 is no emphasis
].join("|"), "g");

const isRaw = () => preference("raw") === "yes";

async function loadTypesetting() {
  if (!document.getElementById("katex")) {
    document.head.append(h("link", { id: "katex", rel: "stylesheet", href: "assets/vendor/katex.min.css" }));
  }
  await Promise.all(["katex.min.js", "markdown-it.umd.min.js"].map((name) => loadScript(`assets/vendor/${name}`)));
}

/** A model's or a question's text. `span` is the part to mark, counted in code points. */
function prose(text, span, kind = "reply") {
  const points = Array.from(text);
  const [before, marked, after] = span ? [[0, span[0]], span, [span[1]]].map((part) => points.slice(...part).join("")) : [text];
  const clean = (part) => part.replace(OURS, "\uFFFD");
  const source = span ? clean(before) + MARK_ON + clean(marked) + MARK_OFF + clean(after) : clean(text);
  return (!isRaw() && text.length <= LONGEST_TYPESET && typeset(source, kind)) || h(`pre.${kind}`, before, marked && h("mark", marked), after);
}

const depthOf = (element) => 1 + [...element.children].reduce((most, child) => Math.max(most, depthOf(child)), 0);
const withChildren = (tokens) => tokens.flatMap((token) => token.children ?? token);

function markdownTokens(source) {
  const parser = markdownit({ breaks: true }).disable(["link", "image", "autolink", "reference", "code", "lheading", "entity"]);
  const tokens = parser.parse(source, {});
  const withoutTables = parser.disable("table").parse(source, {});
  const letters = (parsed) => withChildren(parsed).map((token) => token.content).join("").replace(/[^\p{L}\p{N}]/gu, "").length;
  return letters(tokens) < letters(withoutTables) ? withoutTables : tokens; // a table drops cells that have no header
}

/** Null for what is too much to typeset. */
function typeset(source, kind) {
  const formulas = [];
  const withoutFormulas = source.replace(MATHEMATICS, (whole, code, ...found) => {
    if (code) return whole;
    const form = found.slice(0, -2).findIndex((tex) => tex !== undefined);
    return FORMULA_ON + (formulas.push({ whole, tex: found[form], displayMode: form < 2 }) - 1) + FORMULA_OFF;
  });
  const parsed = markdownTokens(withoutFormulas);
  if (formulas.length > MOST_FORMULAS || withChildren(parsed).some((token) => token.level > DEEPEST_MARKDOWN)) return null;
  let isMarked = false;

  const formula = ({ whole, tex, displayMode }) => {
    const element = h(isMarked || whole.includes(MARK_ON) ? "mark.formula" : "span");
    isMarked = (isMarked || whole.includes(MARK_ON)) && !whole.includes(MARK_OFF);
    if (tex === undefined || !rendered(tex.replace(OURS, ""), element, displayMode)) element.textContent = whole.replace(OURS, "");
    return element;
  };
  const text = (content) => content.split(/(\uE002\d+\uE003|[\uE000\uE001])/).map((piece) => {
    if (piece[0] === FORMULA_ON) return formula(formulas[piece.slice(1, -1)]);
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
  return h(`.${kind}.prose`, build(parsed));
}

function rendered(tex, element, displayMode) {
  if (DEFINES_A_MACRO.test(tex)) return false;
  try {
    // To TeX, the % of "25%" would start a comment.
    katex.render(tex.replace(/(?<!\\)%/g, "\\%"), element, { displayMode, strict: "ignore", trust: false, maxSize: 20 });
  } catch {
    return false;
  }
  return depthOf(element) <= DEEPEST_FORMULA;
}
