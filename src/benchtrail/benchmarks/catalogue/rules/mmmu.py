"""MMMU: the rightmost option named in the plainest way, or a number or text after a cue."""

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


def score(item: Item, reply: str) -> Score:
    if not item.options:
        return _open(item, reply)
    text = padded(reply)
    for mark in ("({})", " {} "):
        if letter := rightmost(
            (letter, text.rfind(mark.format(letter))) for letter in item.lettered
        ):
            return item.scored(letter)
    return item.scored(by_text(item, text))


def padded(reply: str) -> str:
    for mark in ",.!?;:'":
        reply = reply.strip(mark)
    return f" {reply} "


def by_text(item: Item, text: str) -> str | None:
    if len(text.split()) <= SHORT_REPLY:
        return None
    return rightmost((key, text.lower().rfind(own.lower())) for key, own in item.lettered.items())


def rightmost(places: Iterable[tuple[str, int]]) -> str | None:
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
    """From each line, the least that follows a cue."""
    text = reply.strip().strip(".").lower()
    lines, tails = text.split("\n"), []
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


RULE = Rule(score, guesses=True)
