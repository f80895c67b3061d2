"""ChartQA's relaxed accuracy, on the whole reply."""

from benchtrail.benchmarks.base import Score
from benchtrail.benchmarks.catalogue.rules.rule import Item, Rule


def score(item: Item, reply: str) -> Score:
    said = reply.strip()
    return Score(
        any(_is_near(said, reference) for reference in item.references), said[:200] or None
    )


def _is_near(said: str, reference: str) -> bool:
    given, wanted = _number(said), _number(reference)
    if given is None or not wanted:
        return said.lower() == reference.lower()
    return abs(given - wanted) / abs(wanted) <= 0.05


def _number(text: str) -> float | None:
    try:
        return float(text.rstrip("%")) / 100 if text.endswith("%") else float(text)
    except ValueError:
        return None


RULE = Rule(score)
