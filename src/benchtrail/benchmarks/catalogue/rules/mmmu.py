"""The rules of MMMU and of MMMU-Pro, which grew out of it."""

import re
from collections.abc import Iterable

from benchtrail.benchmarks.base import Score
from benchtrail.benchmarks.catalogue.rules.rule import Item, Rule

CUES = ("could be ", "so ", "is ", "thus ", "therefore ", "final ", "answer ", "result ")
NUMBERS = (
    re.compile(r"-?\b\d{1,3}(?:,\d{3})+\b"),
    re.compile(r"-?(?<!\d)\d++(?:\.\d++)?[eE][+-]?\d+"),
    re.compile(r"-?(?:\d{1,400}\.\d+|\.\d+|\d{1,400}\b)(?![eE][+-]?\d)(?![,\d])"),
)
SHORT_REPLY = 5  # words, in which no option's text is looked for


def _mmmu(item: Item, reply: str) -> Score:
    """MMMU: the rightmost option named in the plainest way, or a number or text after a cue."""
    if not item.options:
        return _open(item, reply)
    text = _padded(reply)
    for mark in ("({})", " {} "):
        if letter := _rightmost(
            (letter, text.rfind(mark.format(letter))) for letter in item.lettered
        ):
            return item.scored(letter)
    return item.scored(_by_text(item, text))


def _padded(reply: str) -> str:
    for mark in ",.!?;:'":
        reply = reply.strip(mark)
    return f" {reply} "


def _by_text(item: Item, text: str) -> str | None:
    if len(text.split()) <= SHORT_REPLY:
        return None
    return _rightmost((key, text.lower().rfind(own.lower())) for key, own in item.lettered.items())


def _rightmost(places: Iterable[tuple[str, int]]) -> str | None:
    found = [(letter, place) for letter, place in places if place >= 0]
    return max(found, key=lambda hit: hit[1])[0] if found else None


def _open(item: Item, reply: str) -> Score:
    tails = _tails(reply)
    numbers = [number for tail in tails for form in NUMBERS for number in form.findall(tail)]
    given = list(dict.fromkeys(form for text in (*tails, *numbers) for form in _forms(text)))
    wanted = [form for reference in item.references for form in _forms(reference)]
    is_right = any(
        one in other if isinstance(one, str) and isinstance(other, str) else one == other
        for one in wanted
        for other in given
    )
    return Score(is_right, "; ".join(map(str, given))[:200].strip() or None)


def _tails(reply: str) -> list[str]:
    """The shortest text that follows a cue, from each line that has one."""
    text = reply.strip().strip(".").lower()
    lines = text.split("\n")
    tails = []
    for number, line in enumerate(lines, 1):
        cues = (*CUES, "=") if number == len(lines) else CUES
        after = (line.rpartition(cue)[2].strip() for cue in cues if cue in line)
        tail = min(filter(None, after), key=len, default="")
        if tail and tail not in ":,.!?;'":
            tails.append(tail)
    return tails or [text]


def _forms(text: str) -> list[str | float]:
    """A single letter counts only with a space on one side."""
    try:
        return [round(float(text.replace(",", "")), 2)]
    except ValueError:
        text = text.strip().lower()
    return [f" {text}", f"{text} "] if len(text) == 1 else [text]


MMMU = Rule(_mmmu, guesses=True)


def _mmmu_pro(item: Item, reply: str) -> Score:
    """MMMU-Pro: the one capital after the last "Answer:", or else much as for MMMU."""
    _, label, after = reply.rpartition("Answer:")
    stated = [letter for letter in item.lettered if letter in after]
    if label and len(stated) == 1:
        return item.scored(stated[0])
    text = _padded(reply)
    if letter := _rightmost((letter, text.rfind(f"({letter})")) for letter in item.lettered):
        return item.scored(letter)
    for mark in ("{} ", "{}."):
        if hits := [letter for letter in item.lettered if mark.format(letter) in text]:
            return item.scored(_rightmost((h, text.rfind(f" {h} ")) for h in hits) or hits[0])
    return item.scored(_by_text(item, text))


MMMU_PRO = Rule(_mmmu_pro, guesses=True)
