"""DocVQA's and InfographicVQA's ANLS, on the whole reply."""

from rapidfuzz.distance import Levenshtein

from benchtrail.benchmarks.anls import THRESHOLD
from benchtrail.benchmarks.base import Score
from benchtrail.benchmarks.catalogue.rules.rule import Item, Rule


def score(item: Item, reply: str) -> Score:
    best = max(_similarity(reply, reference) for reference in item.references)
    return Score(best if best >= THRESHOLD else 0, reply.strip()[:200] or None)


def _similarity(*texts: str) -> float:
    """The distance is between the tidied texts, but the length is that of the longer original."""
    first, second = (" ".join(text.lower().split()) for text in texts)
    return 1 - Levenshtein.distance(first, second) / max(*map(len, texts), 1)


RULE = Rule(score)
