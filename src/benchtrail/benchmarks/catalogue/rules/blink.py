"""BLINK: a bare letter, or the only `(X)` that stands as a word. Otherwise an LLM picks."""

import re

from benchtrail.benchmarks.base import Score
from benchtrail.benchmarks.catalogue.rules.rule import Item, Rule


def score(item: Item, reply: str) -> Score:
    return item.scored(_letter(item, reply))


def score_extraction(item: Item, said: str) -> Score:
    """It must be the letter and no more."""
    found = re.fullmatch(r"\(([A-Y])\)|([A-Y])", said)
    return item.scored(found[1] or found[2] if found else None)


def _letter(item: Item, reply: str) -> str | None:
    letters = {f"({letter})": letter for letter in item.lettered}
    if bare := letters.get(reply) or letters.get(f"({reply})"):
        return bare
    for part in (reply.split("\n\n")[-1], reply):
        if len(cited := letters.keys() & part.split()) == 1:
            return letters[cited.pop()]
    return None


RULE = Rule(score, needs_llm=lambda *both: not _letter(*both), score_extraction=score_extraction)
