"""Formulas are typeset however a model delimits them, and prices and code are left alone."""

import json

import pytest

from support import REAL, needs_real_data, read_lines
from support.browsing import visit

# The text that remains, with □ for each formula.
REMAINING = """(text) => {
  const element = prose(text);
  for (const formula of element.querySelectorAll(".katex")) formula.replaceWith("□");
  return element;
}"""
# A command, or a formula between dollar signs, that is shown as text although KaTeX can read it.
SHOWS_RAW = r"""(element) => {
  for (const code of element.querySelectorAll("code, .prose pre")) code.remove();
  const commands = /\\begin\{([a-z*]+)\}[^]*?\\end\{\1\}|\\[a-zA-Z]{2,}(\{[^{}]*\})*/g;
  const dollars = /(?<=\$)(?! ?\d)(?:[^$\n]*[□^_=][^$\n]*| ?[A-Za-z]{1,3} ?)(?=\$)/g;
  const text = element.textContent;
  return [...text.matchAll(commands), ...text.matchAll(dollars)].some(([tex]) => {
    try {
      return katex.renderToString(tex.replaceAll("□", "x"), { displayMode: true, strict: false });
    } catch {
      return false;
    }
  });
}"""
CASES = {
    "So \\begin{align*} a &= 1 \\\\[2pt]\n\n b &= 2 \\end{align*} holds": "So □ holds",
    "$\\begin{align*} a &= 1 \\end{align*}$": "□",
    "Let $ x $ be \\( y \\), or \\[ z \\] or $$ w $$": "Let □ be □, or □ or □",
    "$\\begin{array}{cc}\n1 & 2\n\\end{array}$": "□",
    "It is 2\\sqrt{3} or 30^\\circ, so \\boxed{\\frac{1}{2}}": "It is 2□ or 30□, so □",
    "From $5 to $6, so $2x$ more": "From $5 to $6, so □ more",
    "It costs $ 5 now and $ 6 later": "It costs $ 5 now and $ 6 later",
    "\\$5 and $\\$6$ and \\[ $7 + $8 \\]": "$5 and □ and □",
    "A stray $ sign\n\nand $x$": "A stray $ signand □",
    "A lone $ and then some words, $x$": "A lone $ and then some words, □",
    "Less $(85) for tax and $(12) for rent": "Less $(85) for tax and $(12) for rent",
    "An open \\[ and \\(x\\)": "An open \\[ and □",
    "`$x$` in C:\\to\\pi": "$x$ in C:\\to\\pi",
    "Put it in \\boxed{}.": "Put it in \\boxed{}.",
    "$a_1 * b_2$ and $c_1 * d_2$, in $8 \\mbox{ cm}$": "□ and □, in □",
    "$\\nosuch{x}$": "$\\nosuch{x}$",
}


@pytest.fixture
def typesetter(page, shown):
    visit(page, shown, "sample?b=quiz&task=test&id=q0")
    return page


def test_what_is_a_formula(typesetter):
    script = f"(texts) => texts.map({REMAINING}).map((element) => element.textContent)"
    assert dict(zip(CASES, typesetter.evaluate(script, list(CASES)), strict=True)) == CASES


def test_a_formula_looks_as_it_was_written(typesetter):
    text = "$\\vec{a}$ \\boxed{None of these} $5 red balls + x$"
    typesetter.evaluate("(text) => main.replaceChildren(prose(text))", text)
    arrow = typesetter.locator(".katex svg").bounding_box()
    assert 5 < arrow["width"] < 15
    texts = typesetter.locator(".katex-html").all_text_contents()
    shown = [" ".join(text.replace("\u200b", "").split()) for text in texts]
    assert shown[1:] == ["None of these", "5 red balls+x"]


@needs_real_data
@pytest.mark.slow
@pytest.mark.parametrize(
    ("files", "field"), [("*/replies/*.jsonl", "response"), ("*/questions.jsonl", "question")]
)
def test_under_one_real_text_in_a_thousand_shows_raw_latex(typesetter, files, field):
    rows = (row for path in (REAL / "published").glob(files) for row in read_lines(path))
    texts = [row[field] for row in rows if field in row]
    script = f"(all) => JSON.parse(all).filter((text) => ({SHOWS_RAW})(({REMAINING})(text)))"
    raw = typesetter.evaluate(script, json.dumps(texts))
    print(f"{len(raw)} of {len(texts)} show raw LaTeX")
    assert len(raw) < len(texts) / 1000
