"""MATH-Vision: the last box or the like, cleaned, against the letter or the option's text."""

import re

from benchtrail.benchmarks.base import Score
from benchtrail.benchmarks.catalogue.rules import latex
from benchtrail.benchmarks.catalogue.rules.rule import Item, Rule

PHRASES = ("final answer is", "answer is", "correct answer is", "answer should be")
DROPPED = re.compile(r"\s|\\!|\\left|\\right|\^\{?\\circ\}?|\\?\$|\\%|\\text|(?<=\\)[dt](?=frac)")


def score(item: Item, reply: str) -> Score:
    given = _cleaned(_answer(reply.strip()))
    wanted = [*item.references, *(item.lettered.get(letter, "") for letter in item.references)]
    return Score(any(_is_equal(given, one.lower()) for one in wanted), given[:200] or None)


def _answer(reply: str) -> str:
    if letter := re.search(
        r"(?: ([A-E])| \(([A-E])\))\.\Z|\A(?:([A-E])|\(([A-E])\)(?: \4)?)\n", reply
    ):
        return letter[letter.lastindex or 0]
    last = reply.rpartition("is ")[2].rstrip(".")
    if _is_number(last):
        return last
    if "oxed{" in reply:
        return _in_box(reply.rpartition("oxed{")[2])
    for phrase in (the + rest for rest in PHRASES for the in ("the ", "The ")):
        if phrase in reply:
            reply = reply.rpartition(phrase)[2].strip().split("\n")[0].split(". ")[0]
    return reply


def _in_box(rest: str) -> str:
    """A box with braces in it runs on to the reply's last closing brace."""
    if plain := re.match(r"[^{}]*(?=\})", rest):
        return plain[0]
    return rest.rpartition("}")[0] if "}" in rest else rest


def _cleaned(answer: str) -> str:
    text = answer.lower().rpartition("=")[2].rpartition("\\approx")[2]
    text = DROPPED.sub("", text)
    text = re.sub(r"\{([a-e])\}", r"\1", re.sub(r"\(([a-e])\)", r"\1", text))
    return text.rstrip(".").lstrip(":")


def _is_equal(given: str, wanted: str) -> bool:
    if not given or not wanted:
        return False
    first, second = latex.value(given), latex.value(wanted)
    are_numbers = first is not None and second is not None
    return given == wanted or (are_numbers and round(first or 0, 2) == round(second or 0, 2))


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True


MATH_VISION = Rule(score)
