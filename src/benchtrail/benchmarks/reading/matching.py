"""Whether an answer is the reference, and which option it names."""

import re
import string
from collections.abc import Sequence

from benchtrail.benchmarks.reading.answers import Answer
from benchtrail.benchmarks.reading.numbers import DECIMAL_COMMA, HEDGE, as_number, number_in
from benchtrail.benchmarks.reading.wrappers import normalised, plain_signs

SIGNS = set("$€£¥%")
# A full stop after a short word such as "St" may be an abbreviation's.
REMARK = re.compile(
    r"(?:(?<=[^\W\d]{4}[.!])|(?<=[\d*)][.!]))\s+(?=[^\W\d])| \(|,? (?:because|since) | [-—–] "
)
DENIAL = re.compile(r"(?i)\b(not|but|except|rules? out|wrong|incorrect)\b|n't")
LIST_ITEM = re.compile(r"\W{0,4}[A-Z]\W{0,2}([.):]|$)")


def matches(answer: Answer | None, reference: str) -> bool:
    """Normalised equality, where a remark may follow. A number matches by its value."""
    if answer is None:
        return False
    wanted, said = normalised(reference), normalised(answer.text)
    if wanted == said:
        return True
    if not HEDGE.search(answer.text):
        pieces = REMARK.split(answer.text)
        if normalised(pieces[0 if answer.marked else -1]) == wanted:
            return True
        bold = re.findall(r"\*\*(.+?)\*\*", answer.text)
        if [*map(normalised, bold)] == [wanted] and not DENIAL.search(answer.text):
            return True
        if re.sub(r"(?<=\d) (?=[a-z])", "", wanted) == re.sub(r"(?<=\d) (?=[a-z])", "", said):
            return True
        if wanted in ("yes", "no") and re.match(rf"{wanted}[,.!] ?[a-z]", said):
            return True
    is_code = (
        re.match(r"0\d", wanted)
        or DECIMAL_COMMA.fullmatch(wanted)
        or "/" in set(wanted) & set(said)
    )
    signs = [SIGNS & set(text) for text in (wanted, said)]
    if is_code or (all(signs) and signs[0] != signs[1]):
        return False
    number = as_number(reference)
    return number is not None and number_in(answer) == number


def choice(answer: Answer | None, options: Sequence[str]) -> str | None:
    """The one option's letter that an answer gives, by letter or by the option's text."""
    if answer is None:
        return None
    is_item = [bool(LIST_ITEM.match(line)) for line in answer.lines]
    if sum(is_item) > 1 and is_item[-1]:
        return None  # it goes through the options
    if sum(is_item) == 1 and is_item[0]:
        return _in_line(answer.lines[0], options, marked=True)
    return _in_line(answer.text, options, answer.marked)


def _in_line(text: str, options: Sequence[str], marked: bool) -> str | None:
    letters = string.ascii_uppercase[: len(options) or 26]
    text = re.sub(r"(?i)^(option |choice |选项?)", "", plain_signs(text).replace("*", "").strip())
    if alone := re.fullmatch(rf"(?i)[(\[]?([{letters}])[)\].]?", text):
        return alone[1].upper()
    texts = dict(zip(letters, map(normalised, options), strict=False))
    for said in (normalised(text), re.sub(r"^(it is )?(an?|the) ", "", normalised(text))):
        if len(named := [letter for letter in texts if texts[letter] == said]) == 1:
            return named[0]
    labelled = re.match(rf"(?i)\(?([{letters}])(?:[.):]| -)\s*(.*)", text)
    if labelled and normalised(labelled[2]) in texts.values():
        letter = labelled[1].upper()
        return letter if texts[letter] == normalised(labelled[2]) else None
    # "A" and "I" before a word are English, unless that word is about the option.
    not_english = r"""(?![AI] (?!is\b|because\b|since\b|or\b|and\b)[\w"])"""
    mention = re.compile(rf"(?a)(?<![\w'/°&.-]){not_english}([{letters}])(?![\w'/&-]|\.\w)")
    if HEDGE.search(text) and len(set(mention.findall(text))) > 1:
        return None
    if marked and re.match(rf"\(?[{letters}]\b", text):  # what follows is about the others
        text = re.split(r"(?<=[.!])\s+(?=[A-Z]\b(?![.)]))| \(|,? (?:because|since) ", text)[0]
    mentioned = set(mention.findall(text))
    return (
        mentioned.pop() if len(mentioned) == 1 and (labelled or not DENIAL.search(text)) else None
    )
