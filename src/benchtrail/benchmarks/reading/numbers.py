"""The one number that a passage gives. In doubt there is none."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from benchtrail.benchmarks.base import Reading, Reply
from benchtrail.benchmarks.reading import rules
from benchtrail.benchmarks.reading.answers import Answer
from benchtrail.benchmarks.reading.numerals import DECIMAL_COMMA, NUMERAL, as_number, value_of
from benchtrail.benchmarks.reading.prose import BOLD
from benchtrail.benchmarks.reading.question import Asked
from benchtrail.benchmarks.reading.rules import Unclear
from benchtrail.benchmarks.reading.speech import SENTENCE_END, Passage, Speech
from benchtrail.benchmarks.reading.words import DENIAL, HEDGE, REFUSAL, clauses, main_clause
from benchtrail.benchmarks.reading.wrappers import plain_signs, unwrap

__all__ = ["DECIMAL_COMMA", "as_number", "number_in", "read_number", "stated_number"]


class Context(NamedTuple):
    """Patterns for the text just before a numeral, and for that just after it."""

    before: re.Pattern[str]
    after: re.Pattern[str]

    def holds(self, before: str, after: str) -> bool:
        return bool(self.before.search(before) or self.after.match(after))


# The numeral names something, as in "figure 2" or "3rd", or is the exponent of a unit.
NAME = Context(
    re.compile(
        r"(?i)(?:[a-z_∠#第]|[a-z]\^\{?|[a-z]-|\b(?:figure|image|table|step|question|bar) )$"
    ),
    re.compile(r"(?i)(?:st|nd|rd|th|d)\b|-[a-z]|_"),
)
BOUND = Context(
    re.compile(
        r"(?i)(?:\b(?:than|least|most|over|under|above|below|up to|out of|between"
        r"|(?:between|from) \S+ (?:and|to)|\d\S{0,3} to)|[<>≤≥]=?|\\[lg]eq?"
        r"|超[过過]|[至最][少多]|[大小多少高低][于於])有? ?$"
    ),
    re.compile(
        r"(?i)\S{0,3} (?:to (?:\d|[a-z]+\W*$)|or (?:more|less|fewer))|\+(?! ?\d)"
        r"|.?(?:以[上下内]|多)"
    ),
)
# The numeral is only a part of a formula, or of a larger number.
TERM = Context(
    re.compile(
        r"(?:[-+*/^×·÷√±至到点]|\d[:~]|\\(?:sqrt|log|ln|times|cdot|div|pm|frac)|\}\{|分之"
        r"|\b(?:sqrt|sin|cos|tan|log|root of|times|plus|by))[ ({]{0,3}$"
    ),
    re.compile(
        r"°? ?(?:[-+*/×·÷] ?[\d(\\a-z√]|[\^√π万萬亿億千百]|:\d|分之|[至到点]\w"
        r"|\\(?:sqrt|pi|times|cdot|div|pm|frac))|\(\d"
        r"|(?i: (?:hundred|thousand|[mb]illion|trillion|lakh|crore|dozen|half|and a half|pi"
        r"|(?:quarter|third|fourth|fifth)s?(?! \w)|squared|cubed)\b)"
    ),
)
UNIT = re.compile(r"(?![A-Za-z])|(?:[kcm]?m|[km]?g|m?[lLs]|h|min|px|lbs?|oz|ft|in|[VNJW]|Hz)\b")
COPULA = re.compile(
    r"(?i)(?:\b(?:is|are|be|was|were|equals?|equal to|total of|contains?|has|have|get|see|count)"
    r"|[是为為有共]):? ?(?:(?:about|approximately|around|roughly|only|exactly|just) )?$"
)
NOTHING = re.compile(r"(?i)^none\b|\bthere (?:are|is) (?:no|none)\b")
ASIDE = re.compile(r"(?<=\S) \([^()]*\)(?! ?[-+*/=])| [-—] (?=[a-z]{3}).*|(?<=\d) with .*")
TWO_VALUES = re.compile(r"\d\S?(?:,| and|, and) \S{1,4} ?=")
CONTEXT = 40


class Mention(NamedTuple):
    value: Decimal | None  # None for a part of a formula
    is_stated: bool  # as in "is 5"
    is_word: bool


def read_number(reply: Reply, question: str = "", braces: bool = False) -> Reading[Decimal] | None:
    speech = Speech(reply, question, braces)
    return rules.read(speech, lambda passage: _interpret(passage, speech.asked), rules.FOR_VALUES)


def number_in(answer: Answer) -> Decimal | None:
    """As in `17 apples`, `There are seven.` or `3 + 4 = 7`."""
    found = read_number(answer.as_reply())
    return found.value if found else None


def _interpret(passage: Passage, asked: Asked) -> Decimal | None:
    value = stated_number(passage, asked)
    if value is None and passage.marked and re.search(r"\d", passage.text):
        raise Unclear
    return value


def stated_number(passage: Passage, asked: Asked) -> Decimal | None:
    if (whole := as_number(passage.text)) is not None:
        return whole
    text = plain_signs(_without_latex(passage.text))
    if passage.marked and _is_hedged(text):
        return None
    sentence = next((s for s in SENTENCE_END.split(text) if any(_mentions(s))), text)
    clause = next((c for c in clauses(sentence) if any(_mentions(c))), main_clause(sentence))
    clause = ASIDE.sub("", clause)
    if asked.is_a_count and NOTHING.search(clause) and not REFUSAL.search(clause):
        return Decimal(0) if asked.is_restated_in(clause) or passage.marked else None
    clause = asked.without_echoes(clause)
    if _is_hedged(clause) or DENIAL.search(clause) or TWO_VALUES.search(clause):
        return None
    result = re.split(r"(?<![<>!])[=≈]|\\approx", clause)[-1]
    bold = [part for part in BOLD.findall(result) if any(_mentions(part))]
    is_bounded = len(bold) == 1 and BOUND.before.search(result.partition("**")[0][-CONTEXT:])
    return _only([*_mentions(bold[0] if len(bold) == 1 and not is_bounded else result)])


def _is_hedged(text: str) -> bool:
    """An "or" between two words, as in "squares or rectangles", leaves the number alone."""
    sides = HEDGE.split(text)
    return sum(any(_mentions(side)) for side in sides) > 1 or (
        len(sides) > 1 and not re.search(r"(?i)[a-z] or [a-z]", text)
    )


def _only(mentions: list[Mention]) -> Decimal | None:
    """The value of all of them, or else of those that the sentence states."""
    stated = [mention for mention in mentions if mention.is_stated]
    in_digits = [mention for mention in mentions if not mention.is_word]
    for some in (mentions, stated or in_digits):
        if len(values := {mention.value for mention in some}) == 1:
            return values.pop()
    return None


def _mentions(text: str) -> Iterator[Mention]:
    text = text.replace("**", "")
    for found in NUMERAL.finditer(text):
        before = text[max(0, found.start() - CONTEXT) : found.start()]
        after = text[found.end() : found.end() + CONTEXT]
        is_word, is_stated = bool(found["english"] or found["chinese"]), bool(COPULA.search(before))
        is_stated |= is_word and before.endswith(" and ") and value_of(found) != 1
        is_first = not re.search(r"\w", before)
        if is_word and (after.startswith(" of ") or not (is_stated or is_first)):
            continue
        if NAME.holds(before, after) or BOUND.holds(before, after):
            continue
        is_term = TERM.holds(before, after) or not UNIT.match(after)
        is_difference = found["minus"] == "-" and re.search(r"[\d)%°]$", before)
        yield Mention(None if is_term or is_difference else value_of(found), is_stated, is_word)


def _without_latex(text: str) -> str:
    return re.sub(r"\\[()\[\]]|\$(?!\d)|(?<=[-=(])\$", "", unwrap(text))
