"""The rules that look for an option's letter in a fixed place."""

import re

from benchtrail.benchmarks.base import Score
from benchtrail.benchmarks.catalogue.rules.rule import Item, Rule

MMSTAR_OPENINGS = ("the answer is ", "option ", "(", "")


def _blink(item: Item, reply: str) -> Score:
    """BLINK: a bare letter, or the only `(X)` that stands as a word. Otherwise an LLM picks."""
    return item.scored(_blink_letter(item, reply))


def _blink_extraction(item: Item, said: str) -> Score:
    """What the LLM picks must be the letter and no more."""
    found = re.fullmatch(r"\(([A-Y])\)|([A-Y])", said)
    return item.scored(found[1] or found[2] if found else None)


def _blink_letter(item: Item, reply: str) -> str | None:
    letters = {f"({letter})": letter for letter in item.lettered}
    if bare := letters.get(reply) or letters.get(f"({reply})"):
        return bare
    for part in (reply.split("\n\n")[-1], reply):
        cited = letters.keys() & part.split()
        if len(cited) == 1:
            return letters[cited.pop()]
    return None


BLINK = Rule(
    _blink, needs_llm=lambda *both: not _blink_letter(*both), score_extraction=_blink_extraction
)


def _mmstar(item: Item, reply: str) -> Score:
    """MMStar: the reply's first character, or the one after a few fixed openings."""
    text = reply.strip().lower()
    first = next(
        text[len(opening) :][:1] for opening in MMSTAR_OPENINGS if text.startswith(opening)
    )
    return item.scored(first.upper() if first and first in "abcdef" else None)


MMSTAR = Rule(_mmstar)
