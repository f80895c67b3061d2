"""MMMU-Pro: the one capital after the last "Answer:", or else much as for MMMU."""

from benchtrail.benchmarks.base import Score
from benchtrail.benchmarks.catalogue.rules.mmmu import by_text, padded, rightmost
from benchtrail.benchmarks.catalogue.rules.rule import Item, Rule


def score(item: Item, reply: str) -> Score:
    _, label, after = reply.rpartition("Answer:")
    if label and len(stated := [letter for letter in item.lettered if letter in after]) == 1:
        return item.scored(stated[0])
    text = padded(reply)
    if letter := rightmost((letter, text.rfind(f"({letter})")) for letter in item.lettered):
        return item.scored(letter)
    for mark in ("{} ", "{}."):
        if hits := [letter for letter in item.lettered if mark.format(letter) in text]:
            return item.scored(rightmost((h, text.rfind(f" {h} ")) for h in hits) or hits[0])
    return item.scored(by_text(item, text))


RULE = Rule(score, guesses=True)
