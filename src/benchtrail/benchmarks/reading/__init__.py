"""Reads a reply as a careful person would. No headline metric of a published benchmark does.

`thinking` drops what a model only thought. `rules` then tries, in order, the passages that
`answers` and `prose` find, and `choices`, `numbers` or `matching` say what such a passage means.
"""

from benchtrail.benchmarks.reading.answers import TAG, Answer, final_answer
from benchtrail.benchmarks.reading.choices import read_choice, read_choices
from benchtrail.benchmarks.reading.matching import match, read_text
from benchtrail.benchmarks.reading.numbers import read_number
from benchtrail.benchmarks.reading.numerals import as_number
from benchtrail.benchmarks.reading.speech import ends_in_braces
from benchtrail.benchmarks.reading.thinking import spoken, visible
from benchtrail.benchmarks.reading.wrappers import folded, normalised, unwrap

__all__ = [
    "TAG",
    "Answer",
    "as_number",
    "ends_in_braces",
    "final_answer",
    "folded",
    "match",
    "normalised",
    "read_choice",
    "read_choices",
    "read_number",
    "read_text",
    "spoken",
    "unwrap",
    "visible",
]
