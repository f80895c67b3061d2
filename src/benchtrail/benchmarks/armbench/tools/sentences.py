"""Splits sentences with NLTK's English Punkt if its data is installed, else without training."""

from collections.abc import Callable
from functools import cache

# Trained Punkt splits after e.g., i.e., etc., fig. and no., so they are not here.
ABBREVIATIONS = (
    "mr mrs ms dr prof sr jr st mt gen col lt sen rep inc co corp ltd bros vs ft ave "
    "a.m p.m u.s u.k u.n u.s.a ph.d d.c jan feb aug sep sept oct nov dec"
)


@cache
def splitter() -> tuple[str, Callable[[str], list[str]]]:
    """The splitter's name, which the results record, and its function."""
    from nltk.tokenize.punkt import PunktTokenizer

    try:
        return "punkt", PunktTokenizer("english").tokenize
    except LookupError:
        return "fallback", untrained()


def untrained() -> Callable[[str], list[str]]:
    from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer

    parameters = PunktParameters()
    parameters.abbrev_types = set(ABBREVIATIONS.split())
    return PunktSentenceTokenizer(parameters).tokenize
