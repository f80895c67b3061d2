"""The one number that a passage gives. In doubt there is none."""

import re
from decimal import Decimal

from benchtrail.benchmarks.base import Reading, Reply
from benchtrail.benchmarks.reading import rules
from benchtrail.benchmarks.reading.mentions import BOUND, REACH, Mention, mentions
from benchtrail.benchmarks.reading.numerals import as_number
from benchtrail.benchmarks.reading.prose import BOLD
from benchtrail.benchmarks.reading.question import Asked
from benchtrail.benchmarks.reading.rules import Unclear
from benchtrail.benchmarks.reading.speech import SENTENCE_END, Passage, Speech
from benchtrail.benchmarks.reading.words import DENIAL, HEDGE, clauses, without_contrast
from benchtrail.benchmarks.reading.wrappers import plain_signs, unwrap

NOTHING = re.compile(r"(?i)(?:^\W*|\b(?:there are|there is|contains|has|shows|and) )no(?:ne)?\b")
ASIDE = re.compile(r"(?<=\S) \([^()]*\)(?! ?[-+*/=])| [-—] (?=[a-z]{3}).*|(?<=\d) with .*")
TWO_VALUES = re.compile(r"\d\S?(?:,| and|, and) \S{1,4} ?=")


def read_number(reply: Reply, question: str = "", braces: bool = False) -> Reading[Decimal] | None:
    speech = Speech(reply, question, braces)
    return rules.read(speech, lambda passage: _interpret(passage, speech.asked), rules.FOR_VALUES)


def _interpret(passage: Passage, asked: Asked) -> Decimal | None:
    value = stated_number(passage, asked)
    if value is None and passage.marked and re.search(r"\d", passage.text):
        raise Unclear
    return value


def stated_number(passage: Passage, asked: Asked) -> Decimal | None:
    def has_one(text: str) -> bool:
        return any(mentions(text, asked))

    if (whole := as_number(passage.text)) is not None or passage.alone:
        return whole
    text = plain_signs(_without_latex(passage.text))
    if passage.marked and _is_hedged(text, asked):
        return None
    sentence = next(filter(has_one, SENTENCE_END.split(text)), text)
    clause = without_contrast(next(filter(has_one, clauses(sentence)), clauses(sentence)[0]))
    shorter = ASIDE.sub("", clause)
    clause = shorter if has_one(shorter) else clause
    if asked.is_a_count and (nothing := NOTHING.search(clause)):
        is_bare = nothing[0].lower().endswith("none") and not re.search(
            r"\w", clause[nothing.end() :]
        )
        is_counted = asked.is_counted_in(clause[nothing.end() :]) and asked.is_restated_in(clause)
        if is_bare or is_counted:
            return Decimal(0)
    clause = asked.without_echoes(clause)
    if _is_hedged(clause, asked) or DENIAL.search(clause) or TWO_VALUES.search(clause):
        return None
    result = re.split(r"(?<![<>!])[=≈]|\\approx", clause)[-1]
    bold = list(filter(has_one, BOLD.findall(result)))
    is_stressed = len(bold) == 1 and not BOUND.before.search(result.partition("**")[0][-REACH:])
    return _only([*mentions(bold[0] if is_stressed else result, asked)])


def _is_hedged(text: str, asked: Asked) -> bool:
    """An "or" between two words, as in "squares or rectangles", leaves the number alone."""
    sides = HEDGE.split(text)
    return sum(any(mentions(side, asked)) for side in sides) > 1 or (
        len(sides) > 1 and not re.search(r"(?i)[a-z] or [a-z]", text)
    )


def _only(found: list[Mention]) -> Decimal | None:
    """The value of all of them, or else of those that stand out."""
    counted = [mention for mention in found if mention.is_counted]
    stated = [mention for mention in found if mention.is_stated]
    in_digits = [mention for mention in found if not mention.is_word]
    for some in (found, counted or stated or in_digits):
        values = {mention.value for mention in some}
        if len(values) == 1:
            return values.pop()
    return None


def _without_latex(text: str) -> str:
    return re.sub(r"\\[()\[\]]|\$(?!\d)|(?<=[-=(])\$", "", unwrap(text))
