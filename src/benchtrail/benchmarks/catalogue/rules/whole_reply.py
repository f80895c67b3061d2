"""The rules that compare the whole reply with the references."""

from rapidfuzz.distance import Levenshtein

from benchtrail.benchmarks.anls import THRESHOLD
from benchtrail.benchmarks.base import Score
from benchtrail.benchmarks.catalogue.rules.rule import Item, Rule


def _chartqa(item: Item, reply: str) -> Score:
    """ChartQA's relaxed accuracy, on the whole reply."""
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


CHARTQA = Rule(_chartqa)


def _docvqa(item: Item, reply: str) -> Score:
    """DocVQA's and InfographicVQA's ANLS, on the whole reply."""
    best = max(_similarity(reply, reference) for reference in item.references)
    return Score(best if best >= THRESHOLD else 0, reply.strip()[:200] or None)


def _similarity(*texts: str) -> float:
    """The distance is between the tidied texts, but the length is that of the longer original."""
    first, second = (" ".join(text.lower().split()) for text in texts)
    return 1 - Levenshtein.distance(first, second) / max(*map(len, texts), 1)


DOCVQA = Rule(_docvqa)


def _ocrbench(item: Item, reply: str) -> Score:
    """OCRBench: any reference anywhere in the reply."""

    def tidied(text: str) -> str:
        line = text.strip().replace("\n", " ")
        return line.replace(" ", "") if item.fields.get("dataset") == "HME100k" else line.lower()

    is_right = any(tidied(reference) in tidied(reply) for reference in item.references)
    return Score(is_right, reply.strip()[:200] or None)


OCRBENCH = Rule(_ocrbench)
