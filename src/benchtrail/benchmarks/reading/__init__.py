"""Reads a reply as a careful person would. No headline metric of a published benchmark does."""

from benchtrail.benchmarks.reading.answers import TAG, Answer, final_answer, visible
from benchtrail.benchmarks.reading.matching import choice, matches
from benchtrail.benchmarks.reading.numbers import as_number, number_in
from benchtrail.benchmarks.reading.wrappers import normalised, unwrap

__all__ = [
    "TAG",
    "Answer",
    "as_number",
    "choice",
    "final_answer",
    "matches",
    "normalised",
    "number_in",
    "unwrap",
    "visible",
]
