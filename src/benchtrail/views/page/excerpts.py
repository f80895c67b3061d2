"""The short texts that stand for a sample or a reply in a list."""

import re

from benchtrail.benchmarks import extraction
from benchtrail.benchmarks.reading import visible
from benchtrail.results.rows import Scored, Texts

IN_A_LINE = 140  # characters
FORMULA = re.compile(
    r"\$\$.+?\$\$|\$.+?\$|\\\(.+?\\\)|\\\[.+?\\\]|\\begin\{(.+?)\}.+?\\end\{\1\}|\\\S+", re.DOTALL
)
WORD = re.compile(r"[^\W\d]{2,}")
SENTENCE_END = re.compile(r"\n\n|(?<=[.!?$])\s+(?=[A-Z][a-z])")


def start(text: str) -> str:
    """It does not end inside a formula, half of which could not be typeset."""
    if len(text) <= IN_A_LINE:
        return text
    end = IN_A_LINE
    for formula in FORMULA.finditer(text[: 3 * IN_A_LINE]):
        if formula.start() < IN_A_LINE < formula.end():
            end = formula.end()
    return text[:end] + "…" * (end < len(text))


def answer(scored: Scored, texts: Texts, has_authors_rule: bool) -> str:
    """In the reply's own words, where the authors' rule squashes them as in "apandr"."""
    reply, read = texts.response.reply.response, str(scored.extracted or "")
    written = reply[slice(*scored.span)] if scored.span else ""
    if written.startswith("{") and written.endswith("}"):  # those of a box
        written = written[1:-1]
    if has_authors_rule and scored.rule != extraction.RULE:
        if read.casefold() == written.strip("().").casefold():
            read = written
        elif not all(map(reply.casefold().__contains__, WORD.findall(read.casefold()))):
            read = ""
    if read or written:
        return start(read or written)
    said = visible(reply)
    last = SENTENCE_END.split(said)[-1]  # where a reply has its answer
    return start(said) if len(said) <= IN_A_LINE or last == said else f"… {start(last)}"


def question(texts: Texts) -> str:
    """What the prompt has of this sample, without the words that all prompts share."""
    found = ""
    for name, value in texts.prompt.fields.items():
        if name in texts.sample.fields and str(value) not in found:
            found += f"{value}\n"
    return found.strip()
