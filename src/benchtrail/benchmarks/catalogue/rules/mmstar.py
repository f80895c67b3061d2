"""MMStar: the reply's first character, or the one after a few fixed openings."""

from benchtrail.benchmarks.base import Score
from benchtrail.benchmarks.catalogue.rules.rule import Item, Rule

OPENINGS = ("the answer is ", "option ", "(", "")


def score(item: Item, reply: str) -> Score:
    text = reply.strip().lower()
    first = next(text[len(opening) :][:1] for opening in OPENINGS if text.startswith(opening))
    return item.scored(first.upper() if first and first in "abcdef" else None)


RULE = Rule(score)
