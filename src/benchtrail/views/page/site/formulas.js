// Mathematics in a text. KaTeX's auto-render finds what stands between delimiters, and KaTeX typesets it.

// Characters of private use, which stand for what Markdown or a search for delimiters must not see.
const [MARK_ON, MARK_OFF, HELD_ON, HELD_OFF] = "\uE000\uE001\uE002\uE003";
const OURS = /[\uE000-\uE003]/g;
const HELD = /\uE002(\d+)\uE003/g;
// A reply caught in a loop can pass these, and would freeze or crash the tab.
const [MOST_FORMULAS, LONGEST_FORMULA, DEEPEST_FORMULA] = [1500, 8000, 150];
const MOST_STRAYS = 10; // in a paragraph, which is searched again after each
const DEFINES_A_MACRO = /\\(?:[gex]?def|let|futurelet|(?:new|renew|provide)command)(?![a-z])/i;

const CODE = /```[^]*?(?:```|$)|`[^`\n]+`|\b[A-Z]:\\[^\s$]*\\\S*/g; // or a path on Windows
const ESCAPED = /\\[\\$]/g;
// "$5" is a price unless the paragraph's next dollar sign can close a formula. "$ 5" is one if only words and another follow.
const PRICE = /(?<!\$|\$\\[A-Za-z]+ ?)\$(?=\uE000?[-(]?\d(?:(?!\n\n)[^$]){0,1000}(?:\n\n|$|\$\uE000?[-(]?\d|[\s(]\$[^\s.,;:?)])| \d[\d,.]*(?:[ ,.\n]+[A-Za-z]+){1,40}[ :]+\$ ?\d)/g;
const BRACED = String.raw`\{(?:[^{}]|\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\})*\}`;
const SCRIPT = String.raw`[_^](?:${BRACED}|\\[A-Za-z]+|\w)`;
// Models also write commands with no delimiters at all, as in "2\sqrt{3}" or "\boxed{A}".
const BARE = new RegExp(String.raw`\\left\b.{1,300}?\\right\b\\?.(?:${SCRIPT})*|\^?\\[A-Za-z]{2,}(?:\[\w+\])?(?: ?${MARK_ON}?${BRACED}|${SCRIPT})*|\^${BRACED}`, "g");
const IS_AN_INSTRUCTION = /^\\boxed(?:\{(?:\.\.\.)?\})?$/; // as in "put your answer in \boxed{}"
const NO_MARKDOWN = /(?<=[A-Za-z\d)])\*{1,2}(?=[A-Za-z\d(])|\\[[\](){}]/g; // 2*3*4 is no emphasis, and \{ is no escape
const SENTENCE = /^(?=[^\\^_=]*$).*?[a-z]{2} [a-z]{2,} [a-z]{2}/s; // which stray dollar signs happen to enclose
const MACROS = { "\\mbox": "\\text", "\\textdollar": "\\$", "\\overarc": "\\overgroup", "\\overparen": "\\overgroup" }; // of LaTeX, which KaTeX lacks

/** Takes formulas out of a text, and leaves a number in the place of each. */
class Formulas {
  held = []; // each has its `source`, and may have an `element` or a text to be `shown` in its place
  count = 0;

  takeFrom(source) {
    let text = source.replace(CODE, (code) => this.hold(code, { isCode: true }));
    text = text.replace(ESCAPED, (pair) => this.hold(pair, { shown: pair === "\\$" ? "$" : pair }));
    text = text.replace(PRICE, (sign) => this.hold(sign, { isPrice: true }));
    // One kind at a time, and dollars by paragraph, since auto-render stops at a delimiter that is never closed.
    text = this.between(text, "$$", "$$", true);
    text = this.between(text, "\\[", "\\]", true);
    text = this.between(text, "\\(", "\\)", false);
    text = text.split("\n\n").map((paragraph) => this.between(paragraph, "$", "$", false)).join("\n\n");
    const names = new Set(Array.from(text.matchAll(/\\begin\{([A-Za-z]+\*?)\}/g), (found) => found[1]));
    for (const name of names) text = this.between(text, `\\begin{${name}}`, `\\end{${name}}`, true);
    text = text.replace(BARE, (tex) => (IS_AN_INSTRUCTION.test(tex) ? this.hold(tex, { element: h("code", tex) }) : this.formula(tex, tex, false) ?? tex));
    text = text.replace(NO_MARKDOWN, (signs) => this.hold(signs));
    return text.replace(HELD, (whole, at) => (this.held[at].isCode ? this.held[at].source : whole));
  }

  hold(source, more = {}) {
    return HELD_ON + (this.held.push({ source: this.restored(source), ...more }) - 1) + HELD_OFF;
  }

  restored(text, price = "$") {
    return text.replace(HELD, (_, at) => (this.held[at].isPrice ? price : this.held[at].source));
  }

  /** Null where KaTeX cannot read it, though it may read parts of it. */
  formula(source, tex, isDisplay) {
    const whole = this.restored(tex, "\\$").replace(OURS, "");
    if (++this.count > MOST_FORMULAS || whole.length > LONGEST_FORMULA || DEFINES_A_MACRO.test(whole)) return this.hold(source);
    const element = whole.trim() ? rendered(whole, isDisplay) : null;
    return element && this.hold(source, depthOf(element) <= DEEPEST_FORMULA ? { element } : {});
  }

  between(text, left, right, display, strays = 0) {
    if (!text.includes(left)) return text;
    const [scratch, found] = [h("", text), []];
    // It only finds them here, because Markdown comes before they are put in place.
    renderMathInElement(scratch, { delimiters: [{ left, right, display }], preProcess: (tex) => found.push(tex) && "" });
    let [done, at] = ["", 0];
    for (const node of scratch.childNodes) {
      const tex = node instanceof Text ? null : found.shift();
      const source = tex === null ? node.data : left.startsWith("\\begin") ? tex : left + tex + right;
      if (tex && left === "$" && SENTENCE.test(tex) && strays < MOST_STRAYS) {
        return done + left + this.between(text.slice(at + 1), left, right, display, strays + 1);
      }
      done += (tex && this.formula(source, tex, display)) || source;
      at += source.length;
    }
    return done;
  }
}

const depthOf = (element) => 1 + [...element.children].reduce((most, child) => Math.max(most, depthOf(child)), 0);

/** What TeX would lose: a % would start a comment, and the spaces between words would go. */
function asWritten(tex) {
  return tex.replace(/(?<!\\)%/g, "\\%").replaceAll("\\\\\\ ", "\\\\ ")
    .replace(/\\boxed\{(?=[^}]*[A-Za-z]{2})([\p{L}\d,.'’():-]+(?: +[\p{L}\d,.'’():-]+)+)\}/gu, "\\boxed{\\text{$1}}")
    .replace(/(?<=(?<![\\A-Za-z])[A-Za-z]{2,30}) (?=[A-Za-z\d])|(?<=\d|(?<![\\A-Za-z])[A-Za-z]) (?=[a-z]{3})/g, "\\ ");
}

function rendered(tex, isDisplay) {
  const displayMode = isDisplay || /\\begin\{(?:align|equation|gather)(?:at)?\*?\}|\\tag\b/.test(tex); // these exist in no other mode
  for (const form of new Set([asWritten(tex), tex])) {
    try {
      const element = h("span");
      katex.render(form, element, { displayMode, macros: { ...MACROS }, strict: "ignore", trust: false, maxSize: 20 });
      return element;
    } catch { /* it stays text */ }
  }
  return null;
}
