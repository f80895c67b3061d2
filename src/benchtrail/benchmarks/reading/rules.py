"""The rules that read a reply, in the order in which they are tried.

A rule finds a passage. What that passage says is for an interpreter to tell: a letter, a number or
a text. To add a rule, write a function that finds its passage, and name it in one of these lists.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from benchtrail.benchmarks.base import Reading
from benchtrail.benchmarks.reading import answers, prose
from benchtrail.benchmarks.reading.speech import Passage, Speech

T = TypeVar("T")


class Rule(NamedTuple):
    name: str
    find: Callable[[Speech], Passage | None]
    is_final: bool = False  # what it finds is the answer, even if that cannot be read


class Unclear(Exception):
    """The passage gives several answers, or contradicts itself. No other rule is tried."""


MARKED = [
    Rule("json", answers.in_json, is_final=True),
    Rule("label", answers.labelled, is_final=True),
    Rule("box", answers.boxed),
    Rule("phrase", answers.phrased),
]
ALONE = [Rule("last line alone", prose.last_alone), Rule("opening alone", prose.first_alone)]
LETTERED = Rule("lettered", prose.lettered)
ENDORSEMENT = Rule("endorsement", prose.endorsement)
CONCLUSION = Rule("conclusion", prose.conclusion)
OPENING = Rule("opening", prose.opening)
RESTATEMENT = Rule("restatement", prose.restatement)
FIRST = Rule("first sentence", prose.first_sentence)
LAST = Rule("last sentence", prose.last_sentence)

# A reply that chooses tends to do so at once, and one that counts or calculates at its end.
FOR_CHOICES = [*ALONE, CONCLUSION, ENDORSEMENT, LETTERED, OPENING, FIRST, RESTATEMENT, LAST]
FOR_VALUES = [*ALONE, CONCLUSION, OPENING, RESTATEMENT, LAST, FIRST]
FOR_TEXTS = [ALONE[0], CONCLUSION, OPENING, RESTATEMENT, LAST, FIRST]
FOR_SELECTIONS = [*ALONE, CONCLUSION, LAST]


def read(
    speech: Speech, interpret: Callable[[Passage], T | None], in_prose: Sequence[Rule]
) -> Reading[T] | None:
    """The first rule's reading that has one. Once a reply has marked an answer, only a later
    conclusion can stand in for it."""
    marked_until = -1
    for rule in (*MARKED, *in_prose):
        is_mark = rule in MARKED
        if marked_until >= 0 and not (is_mark or rule is CONCLUSION):
            break
        passage = rule.find(speech)
        if passage is None or (not is_mark and passage.start < marked_until):
            continue
        try:
            value = interpret(passage)
            later = prose.afterthought(speech, passage) if is_mark else None
            if later and value is not None and interpret(later) not in (None, value):
                return None
        except Unclear:
            return None
        if value is not None:
            return Reading(value, rule.name, (passage.start, passage.end))
        if rule.is_final and not prose.conclusion(speech):
            return None
        if is_mark:
            marked_until = max(marked_until, passage.end)
    return None
