"""OCRBench: any reference anywhere in the reply."""

from benchtrail.benchmarks.base import Score
from benchtrail.benchmarks.catalogue.rules.rule import Item, Rule


def score(item: Item, reply: str) -> Score:
    def tidied(text: str) -> str:
        line = text.strip().replace("\n", " ")
        return line.replace(" ", "") if item.fields.get("dataset") == "HME100k" else line.lower()

    is_right = any(tidied(reference) in tidied(reply) for reference in item.references)
    return Score(is_right, reply.strip()[:200] or None)


RULE = Rule(score)
