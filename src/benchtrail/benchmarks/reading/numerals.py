"""The ways of writing one number: digits, fractions, and English or Chinese words."""

import re
from decimal import Decimal

from benchtrail.benchmarks.reading.wrappers import normalised

DECIMAL_COMMA = re.compile(r"-?\d{1,40},(\d{1,2}|\d{4,40})|-?0,\d{3}")
GROUPED_BY_POINTS = r"\d{1,3}(?:\.\d{3}){1,9},\d{1,40}|\d{1,3}(?:\.\d{3}){2,9}"
MIXED = r"\d{1,20} \d{1,3}/\d{1,3}"
PLAIN = (
    r"(?:\d{1,3}(?:,\d{3}){1,12}(?!\d)|\d{1,40}|(?<![A-Za-z])(?=\.\d))(?:\.\d{1,40})?"
    r"(?:[eE][-+]?\d{1,3})?(?:/\d{1,20})?"
)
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
CHINESE_DIGITS = {digit: at for at, digit in enumerate("零一二三四五六七八九")} | {"两": 2, "兩": 2}
CHINESE_POWERS = {"十": 10, "百": 100, "千": 1000}
CHINESE = "[零一二两兩三四五六七八九十][零一二两兩三四五六七八九十百千]{0,7}"
ENGLISH = rf"(?:{'|'.join(TENS)})(?:[- ](?:{'|'.join(SMALL[1:10])}))?|{'|'.join(SMALL[::-1])}"
MINUS = "-|minus |negative |负|負|零下"
NUMERAL = re.compile(
    rf"(?i)(?P<minus>{MINUS})?\+?[$€£¥]?(?:(?P<grouped>{GROUPED_BY_POINTS})|(?P<mixed>{MIXED})"
    rf"|(?P<comma>{DECIMAL_COMMA.pattern})(?![\d,])|(?P<plain>{PLAIN})"
    rf"|(?<![a-z])(?P<english>{ENGLISH})(?![a-z])|(?P<chinese>{CHINESE}))"
)


def as_number(text: str) -> Decimal | None:
    """The value of a text that is one number, with at most a currency or a percent sign."""
    text = re.sub(r"^- ", "-", normalised(text))
    found = NUMERAL.fullmatch(re.sub(r" ?(?:[%€]|per ?cent)$", "", text))
    return value_of(found) if found else None


def value_of(numeral: re.Match[str]) -> Decimal | None:
    value: Decimal | None
    if text := numeral["grouped"] or numeral["comma"]:
        value = Decimal(text.replace(".", "").replace(",", "."))
    elif text := numeral["mixed"]:
        whole, part = map(_quotient, text.split())
        value = whole + part if whole is not None and part and part < 1 else None
    elif text := numeral["english"]:
        known = WORDS.get(text.casefold().replace(" ", "-"))
        value = None if known is None else Decimal(known)
    elif text := numeral["chinese"]:
        value = _chinese(text)
    else:
        value = _quotient(numeral["plain"])
    return -value if value and numeral["minus"] else value


def _quotient(text: str) -> Decimal | None:
    top, _, bottom = text.replace(",", "").partition("/")
    if not bottom:
        return Decimal(top)
    return Decimal(top) / Decimal(bottom) if int(bottom) else None


def _chinese(text: str) -> Decimal | None:
    """None for 三四, "three or four", and for 一百二, which may be 102 or 120."""
    if re.search(r"[^十百千零]{2}|[百千][^零]$", text):
        return None
    parts = re.findall(r"([^十百千零]?)([十百千]?)", text)
    return Decimal(
        sum(CHINESE_DIGITS.get(n, 1) * CHINESE_POWERS.get(p, 1) for n, p in parts if n or p)
    )
