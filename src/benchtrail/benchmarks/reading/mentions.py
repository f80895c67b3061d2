"""The numerals in a text, each with what the words around it make of it."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from benchtrail.benchmarks.reading.numerals import NUMERAL, value_of
from benchtrail.benchmarks.reading.question import Asked

REACH = 40  # characters on each side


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
    re.compile(r"(?i)(?:st|nd|rd|th|d)\b|-[a-z]|_|[些样樣般定共起直]"),
)
BOUND = Context(
    re.compile(
        r"(?i)(?:\b(?:than|least|most|over|under|above|below|up to|out of|between"
        r"|(?:^|a |at )m\w+imum(?: of)?|exceeds|upwards of"
        r"|(?:between|from) \S+ (?:and|to)|\d\S{0,3} to)|[<>≤≥⩽⩾]=?|\\(?:[lgn]eq?|[lg]t)"
        r"|超[过過]|[至最][少多]|起[码碼]|未[满滿]|[大小多少高低][于於])有? ?$"
    ),
    re.compile(
        r"(?i)\S{0,3} (?:to (?:\d|[a-z]+\W*$)|or (?:more|less|fewer)|and up|at (?:least|most)\W*$)"
        r"|\+(?! ?\d)|.{0,2}[以之][上下内]|.?[多余餘]"
    ),
)
# The numeral is only a part of a formula, or of a larger number.
TERM = Context(
    re.compile(
        r"(?:[-+*/^×·÷√∛±—至到点]|\d[:~]|\\(?:sqrt|log|ln|times|cdot|div|pm|frac)|\}\{|分之"
        r"|\b(?:sqrt|sin|cos|tan|log|(?:root|half|third) of|twice|times|plus|by|hundred and))"
        r"[ ({]{0,3}$"
    ),
    re.compile(
        r"°? ?(?:[-+*/×·÷] ?[\d(\\a-z√]|[\^√π万萬亿億千百成兆倍‰]|:\d|分之|[至到点]\w|.?半"
        r"|\\(?:sqrt|pi|times|cdot|div|pm|frac))|\(\d"
        r"|(?i: (?:(?:hundred|thousand|[mb]illion|trillion|lakh|crore|dozen)s?|bn|half|and a half"
        r"|pi|(?:quarter|third|fourth|fifth|tenth)s?(?! \w)"
        r"|root|(?-i:[KM]$)|squared|cubed|over \d+|point (?!\w\b)\w+)\b)"
    ),
)
# What may touch a numeral. Any other letter is a variable or a magnitude, as in 3x or 3M.
UNIT = re.compile(
    r"(?![A-Za-z])|(?:[kcmn]?m|[km]?g|m?[lLs]|h|min|px|lbs?|oz|ft|in|mph|mol"
    r"|[kmMG]?(?:[AVNJW]|Hz|Pa|eV))\b"
)
COPULA = re.compile(
    r"(?i)(?:\b(?:is|are|be|was|were|equals?|equal to|total of|contains?|has|have|get|see|count"
    r"|leaves|measures|^only)|[是为為有共]):? ?"
    r"(?:(?:about|approximately|around|roughly|only|exactly|just) )?\(?$"
)


class Mention(NamedTuple):
    value: Decimal | None  # None for a part of a formula
    is_counted: bool  # the noun that the question counts comes next
    is_stated: bool  # as in "is 5"
    is_word: bool


def mentions(text: str, asked: Asked) -> Iterator[Mention]:
    """Names and bounds are left out, and so are words such as the "one" in "one of them"."""
    text = text.replace("**", "")
    for found in NUMERAL.finditer(text):
        before = text[max(0, found.start() - REACH) : found.start()]
        after = text[found.end() : found.end() + REACH]
        value = value_of(found)
        is_word = bool(found["english"] or found["chinese"])
        is_counted = asked.is_counted_in(after)
        is_stated = bool(COPULA.search(before))
        is_stated |= is_word and before.endswith(" and ") and value != 1
        is_article = value == 1 and (after.startswith(" of ") or _is_chinese_article(found, before))
        is_stated |= is_word and before.endswith("_ ")  # after words of the question
        opens = not re.search(r"\w", before) and (value != 1 or is_counted or after[:1] != " ")
        if is_word and (is_article or not (is_stated or opens or (is_counted and value != 1))):
            continue
        if NAME.holds(before, after) or BOUND.holds(before, after):
            continue
        is_term = TERM.holds(before, after) or not UNIT.match(after)
        is_difference = found["minus"] == "-" and re.search(r"[\d)%°]$", before)
        is_pair = found["comma"] and before.endswith(("(", "[", "{"))
        is_whole = not (is_term or is_difference or is_pair)
        yield Mention(value if is_whole else None, is_counted, is_stated, is_word)


def _is_chinese_article(numeral: re.Match[str], before: str) -> bool:
    return bool(numeral["chinese"]) and before.endswith(("这是", "這是", "那是", "中是"))
