"""The one number that an answer gives. In doubt there is none."""

import re
from decimal import Decimal

from benchtrail.benchmarks.reading.answers import Answer
from benchtrail.benchmarks.reading.wrappers import normalised, plain_signs

NUMBER = (
    r"[-+]?[$€£¥]?(?:\d{1,3}(?:,\d{3})+|\d{1,40}|(?=\.\d))(?:\.\d{1,40})?"
    r"(?:[eE][-+]?\d{1,3})?(?:/\d{1,20})?"
)
UNITS = r"(?:%|°[CF]?|[€£]|[kcm]?m(?:\^[23])?|[km]?g|m?[lLs]|h|min|px|lbs?|oz|ft)?"
WITH_UNIT = re.compile(rf"~?({NUMBER}){UNITS}")
DECIMAL_COMMA = re.compile(r"-?\d{1,40},(\d{1,2}|\d{4,40})|-?0,\d{3}")
SMALL = [
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"),
    *("eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen"),
    *("eighteen", "nineteen"),
]
TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
WORDS = {word: value for value, word in enumerate(SMALL)} | {
    f"{ten}-{SMALL[unit]}".removesuffix("-zero"): 20 + 10 * at + unit
    for at, ten in enumerate(TENS)
    for unit in range(10)
}
HEDGE = re.compile(r"(?i)\b(or|maybe|perhaps|possibly|either|alternatively|actually|wait)\b|或")
SIGN_OFF = re.compile(r"(?i)let me know|(i )?hope th|feel free")
NOT_THAT_NUMBER = re.compile(
    r"(?i)\b(not|cannot|unable|than|least|most|over|under|up to|\d to|between|minus|"
    r"negative|squared|"
    r"(hundred|thousand|[mb]illion|trillion|lakh|crore|dozen|quarter|third)s?|half|pi)\b|n't|不|"
    r"[<>≤≥±√π×万亿千百]|\\(sqrt|log|ln|pi|times|cdot|[lg]eq?|pm)"
)


def as_number(text: str) -> Decimal | None:
    """The value of a text that is one number, with at most a currency or a percent sign."""
    text = re.sub(r"^(minus |negative |- )", "-", normalised(text)).rstrip("%€ ")
    if (word := text.lstrip("-")) in WORDS:
        return Decimal(WORDS[word]) * (-1 if text[0] == "-" else 1)
    if DECIMAL_COMMA.fullmatch(text):
        return Decimal(text.replace(",", "."))
    return _value(text) if re.fullmatch(NUMBER, text) else None


def number_in(answer: Answer) -> Decimal | None:
    """As in `17 apples`, `There are seven.` or `3 + 4 = 7`."""
    if (whole := as_number(answer.text)) is not None:
        return whole
    text = plain_signs(answer.text)
    if not _tokens(text) and answer.lines[1:] and SIGN_OFF.match(text):
        text = plain_signs(answer.lines[-2])
    sentences = [s for s in re.split(r"(?<=[.!])\s+|,? (?:because|since) ", text) if _tokens(s)]
    if not sentences or HEDGE.search(text if answer.marked else sentences[-1]):
        return None
    sentence = re.sub(r"(?<=\S) \([^()]*\)", "", sentences[0 if answer.marked else -1])
    result = re.split(r"(?<![<>!])[=≈]|\\approx", sentence)[-1]
    if NOT_THAT_NUMBER.search(result) or re.search(r"(?i)\bnot\b|n't|!=|≠|\d, \w ?=", sentence):
        return None
    bold = [part for part in re.findall(r"\*\*([^*]+)\*\*", result) if _tokens(part)]
    tokens = _tokens(bold[0] if len(bold) == 1 else result)
    return _read(tokens[0]) if len(tokens) == 1 else None


def _tokens(text: str) -> list[str]:
    """The words that hold a digit or, failing those, the number words that count something."""
    words = re.split(r"[\s*\u3000-\u9fff]|\\[()\[\]]", text)
    words = [word.strip("()[]\"'`:;!?,").rstrip(".$") for word in words]
    if digits := [w for w in words if re.search(r"\d", re.sub(r"^[a-z/]+\^\{?\d\}?$", "", w))]:
        return digits
    counting = r"(?i)(?:^\W*|\b(?:is|are|see|count|has|have|of|only|exactly) \**)([a-z-]+)"
    return [word for word in map(str.lower, re.findall(counting, text)) if word in WORDS]


def _read(token: str) -> Decimal | None:
    found = WITH_UNIT.fullmatch(token)
    return _value(found[1]) if found else as_number(token)


def _value(text: str) -> Decimal | None:
    top, _, bottom = re.sub(r"[$€£¥,]", "", text).partition("/")
    if not bottom:
        return Decimal(top)
    return Decimal(top) / Decimal(bottom) if int(bottom) else None
