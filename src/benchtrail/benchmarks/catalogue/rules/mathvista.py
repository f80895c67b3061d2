"""MathVista: an LLM extracts the answer, which then becomes the nearest option or a number."""

import re
from contextlib import suppress

from rapidfuzz.distance import Levenshtein

from benchtrail.benchmarks.base import Score
from benchtrail.benchmarks.catalogue.rules.rule import Item, Rule


def needs_llm(item: Item, reply: str) -> bool:
    """Not for an option's very text, or a bare number of the right type. The published verdicts
    show that an empty reply did go to the LLM."""
    if reply in item.options:
        return False
    number = {"integer": int, "float": float}.get(item.fields.get("answer_type", ""))
    if number:
        with suppress(ValueError):
            number(reply)
            return False
    return True


def score(item: Item, extraction: str) -> Score:
    if item.options:
        return item.scored(_option(item, extraction.strip()))
    given = _normalised(item, extraction)
    return Score(given in item.references, given or None)


def _option(item: Item, said: str) -> str:
    """The letter of the nearest option. Even an empty text picks one."""
    if cited := re.search(r"\(([a-zA-Z])\)", said):
        said = cited[1].upper()
    options = item.lettered
    if said in options:
        return said
    return min(options, key=lambda letter: Levenshtein.distance(said, options[letter]))


def _normalised(item: Item, said: str) -> str | None:
    try:
        match item.fields.get("answer_type"):
            case "integer":
                return str(int(float(said)))
            case "float":
                return str(round(float(said), int(float(item.fields.get("precision") or 0))))
    except (ValueError, OverflowError):
        return None
    return said


MATHVISTA = Rule(score, needs_llm=needs_llm, score_extraction=score)
