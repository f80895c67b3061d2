"""Whether a reply gives the reference, be that a number, a yes or no, or any other text."""

import re
from typing import NamedTuple

from benchtrail.benchmarks.base import LAST_LINE, Reading, Reply
from benchtrail.benchmarks.reading import rules
from benchtrail.benchmarks.reading.choices import read_choice
from benchtrail.benchmarks.reading.numbers import read_number
from benchtrail.benchmarks.reading.numerals import DECIMAL_COMMA, as_number
from benchtrail.benchmarks.reading.prose import BOLD
from benchtrail.benchmarks.reading.speech import Passage, Speech
from benchtrail.benchmarks.reading.words import DENIAL, HEDGE, REFUSAL, main_clause
from benchtrail.benchmarks.reading.wrappers import formula, normalised, unwrap

SIGNS = set("$€£¥%")
# A full stop after a short word such as "St" may be an abbreviation's.
REMARK = re.compile(
    r"(?:(?<=[^\W\d]{4}[.!])|(?<=[\d*)][.!]))\s+(?=[^\W\d])| \(|,? (?:because|since) | [-—–] "
    r"|[，,]因[为為]|。"
)
NO_NAME = re.compile(  # a phrase that describes the answer, or a sentence
    r"^(?:of|in|on|at|as|to|like|shown|clearly|hard|unclear) |(?i:^(?:I|it|we|sorry)\b)|\bone\b."
    r"| (?:shown|pictured|depicted|here)$"
)
COPULA = re.compile(r"\b(?:is|are|was|were|says|reads):? |[是为為]")
BETWEEN_PARTS = re.compile(r",(?!\d{3}\b)|[;，；、&和]|\band\b")  # not the comma of 1,234
SHORT = 3  # words, of a text that is an answer by itself
YES_NO = {"A": "yes", "B": "no"}


class Match(NamedTuple):
    is_right: bool
    reading: Reading[str] | None  # None where no rule could read the reply


def match(reply: Reply, reference: str, question: str = "", braces: bool = False) -> Match:
    """Normalised equality, where a remark may follow. A number matches by its value."""
    wanted = normalised(reference)
    text = read_text(reply, question, braces, has_parts(reference))
    others = () if is_marked(text) else (last_line(reply), _first_line(reply))
    for said in filter(None, (text, *others)):
        if _is_same(said.value, reference):
            return Match(True, said)
    if wanted in YES_NO.values():
        chosen = read_choice(reply, [*YES_NO.values()], question)
        if chosen and not re.search(r"\b[AB]\b", reply.text[slice(*chosen.span)]):
            return Match(YES_NO[chosen.value] == wanted, chosen.shown_as(YES_NO[chosen.value]))
    if (number := as_number(reference)) is None:
        return Match(False, text)
    if (given := read_number(reply, question, braces)) is None:
        return Match(False, text if is_marked(text) else None)
    passage = text.value if text and is_marked(text) else reply.text[slice(*given.span)]
    is_right = given.value == number and not _is_code(wanted, normalised(passage))
    return Match(is_right, given.shown_as(passage if is_marked(text) else f"{given.value:f}"))


def read_text(
    reply: Reply, question: str = "", braces: bool = False, several: bool = False
) -> Reading[str] | None:
    return rules.read(Speech(reply, question, braces, several), _short_answer, rules.FOR_TEXTS)


def has_parts(reference: str) -> bool:
    return bool(BETWEEN_PARTS.search(reference))


def last_line(reply: Reply) -> Reading[str] | None:
    """What stands in for an answer where no rule finds one."""
    for line in [] if reply.truncated else Speech(reply).lines[-1:]:
        return Reading(unwrap(line.text), LAST_LINE, (line.start, line.end))
    return None


def _first_line(reply: Reply) -> Reading[str] | None:
    """It may be only a heading, so it counts only where it is the reference."""
    first = rules.ALONE[1].find(Speech(reply))
    return first and Reading(unwrap(first.text), rules.ALONE[1].name, (first.start, first.end))


def is_marked(reading: Reading[str] | None) -> bool:
    return reading is not None and reading.rule in {rule.name for rule in rules.MARKED}


def _short_answer(passage: Passage) -> str | None:
    """All of a marked or a short passage. Of a sentence, what is bold or what follows "is"."""
    if passage.marked:
        return passage.text
    clause = main_clause(passage.text)
    if any(words.search(clause) for words in (DENIAL, HEDGE, REFUSAL)) or clause.endswith(":"):
        return None
    bold = BOLD.findall(clause)
    if len(bold) == 1 and not passage.alone:
        return unwrap(bold[0])
    said = unwrap(clause if passage.alone else COPULA.split(clause)[-1])
    if passage.alone and re.match(
        r"(?i)(?:the|this|that) .*\b(?:is|are)\b|(?:it|this|that)'s|.*[是为為]", said
    ):
        return None
    is_short = 0 < len(said.split()) <= SHORT and len(said) <= 12 * SHORT
    return said if is_short and not NO_NAME.search(said) else None


def _is_same(said: str, reference: str) -> bool:
    forms = [said]
    if not HEDGE.search(said):
        bold = BOLD.findall(said)
        forms += [REMARK.split(said)[0], *(bold * (len(bold) == 1 and not DENIAL.search(said)))]
    if ", " in reference:  # a list, and not a number with a comma
        forms.append(re.sub(",? and ", ", ", said))
    wanted = _unspaced(reference)
    is_formula = bool(re.search(r"[\\^√π]", reference))
    return any(
        _unspaced(form) == wanted or (is_formula and formula(form) == formula(reference))
        for form in forms
    )


def _unspaced(text: str) -> str:
    return re.sub(r"(?<=\d) (?=[a-z%])", "", normalised(text))


def _is_code(wanted: str, said: str) -> bool:
    """Whether two texts of the same value still differ, as 007 and 7 do, or €5 and $5."""
    signs = [SIGNS & set(text) for text in (wanted, said)]
    is_written_so = re.match(r"0\d", wanted) or DECIMAL_COMMA.fullmatch(wanted)
    return bool(
        is_written_so or "/" in {*wanted} & {*said} or (all(signs) and not signs[0] & signs[1])
    )
