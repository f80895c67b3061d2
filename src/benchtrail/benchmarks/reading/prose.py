"""Finds the sentences in which a reply that marks nothing is likely to give its answer."""

import re

from benchtrail.benchmarks.reading.speech import LETTERED, Passage, Speech
from benchtrail.benchmarks.reading.words import CONCLUSION, PLAN, PLEASANTRY, REFUSAL, RETRACTION

BOLD = re.compile(r"\*\*([^*\n]{1,200})\*\*(?!:)(?<!:\*\*)")
ENDORSES = re.compile(
    r"(?i)\b(?:is|be) the (?:correct|right|best|closest) (?:answer|choice|option)\b|是正[确確]的"
)
ITEM = re.compile(rf"{LETTERED.pattern}|[-*•] |\d{{1,2}}[.)](?: |$)")
# After "5 in total", these show that the total was only where the work began.
TOTAL = re.compile(r"\btotal\b")
WORKING = re.compile(r"(?i)\b(?:remov|subtract|remain|leav|of the[sm])")
REFERS_BACK = re.compile(
    r"(?i)\W*(?:it|this|that|there|we|i|after|then)\b|.*(?:=|\b(?-i:[B-Z])\b)|.{0,20}$"
)
LAST_FEW = 2


def last_alone(speech: Speech) -> Passage | None:
    """The last line, unless it is the end of a list."""
    lines = (
        [] if speech.truncated else [p for p in speech.lines[-3:] if not PLEASANTRY.match(p.text)]
    )
    lines = lines or ([] if speech.truncated else speech.lines[-1:])
    is_list = _are_items(lines[-2:])
    return lines[-1]._replace(alone=True) if lines and not is_list else None


def first_alone(speech: Speech) -> Passage | None:
    """The first sentence, unless it is the start of a list."""
    first = speech.sentences[:1]
    is_list = _are_items(speech.lines[:2])
    return (
        first[0]._replace(alone=True)
        if first and not is_list and _stands(speech, first[0])
        else None
    )


def lettered(speech: Speech) -> Passage | None:
    """As in "(B) Green, since it is a leaf": the one line that opens with an option's letter."""
    items = [s for s in speech.sentences if LETTERED.match(s.text) and _opens_line(speech, s)]
    if len({LETTERED.findall(item.text)[0] for item in items}) != 1:
        return None
    at = speech.sentences.index(items[0])
    is_led_to = at == 0 or speech.sentences[at - 1].text.rstrip("*").endswith(":")
    return items[0]._replace(marked=True) if is_led_to and _stands(speech, items[0]) else None


def endorsement(speech: Speech) -> Passage | None:
    """The one sentence such as "Option B is the correct choice"."""
    found = [sentence for sentence in speech.sentences if ENDORSES.search(sentence.text)]
    return found[0] if len(found) == 1 and _stands(speech, found[0]) else None


def conclusion(speech: Speech) -> Passage | None:
    """The last "therefore", unless it is only a step on the way."""
    claims = _claims(speech)
    for sentence in reversed(claims):
        if CONCLUSION.search(sentence.text) and _stands(speech, sentence):
            is_answer = speech.asked.is_restated_in(sentence.text) or BOLD.search(sentence.text)
            is_late = sentence in claims[-LAST_FEW:] and "=" not in speech.text[sentence.end :]
            return _completed(speech, sentence) if is_answer or is_late else None
    return None


def opening(speech: Speech) -> Passage | None:
    """A first sentence that plainly answers: it restates the question, or stresses something."""
    first = _first(speech)
    if first and (speech.asked.is_restated_in(first.text) or BOLD.search(first.text)):
        return first
    return None


def restatement(speech: Speech) -> Passage | None:
    """The last sentence that restates the question."""
    restating = (
        s
        for s in reversed(_claims(speech))
        if speech.asked.is_restated_in(s.text) and _stands(speech, s)
    )
    return next((_completed(speech, sentence) for sentence in restating), None)


def first_sentence(speech: Speech) -> Passage | None:
    """Of a reply that goes on to explain, and not to calculate."""
    first = _first(speech)
    is_explained = first and first in _claims(speech) and "=" not in speech.text[first.end :]
    return first if is_explained else None


def last_sentence(speech: Speech) -> Passage | None:
    last = speech.sentences[-1:]
    if not last or last[0] not in _claims(speech):
        return None
    is_apt = speech.asked.bears_on(last[0].text) or REFERS_BACK.match(last[0].text)
    is_item = len(last[0].text.split()) <= LAST_FEW and _are_items(speech.lines[-2:])
    return last[0] if is_apt and not is_item else None


def afterthought(speech: Speech, passage: Passage) -> Passage | None:
    """The last sentence, where the reply goes back on itself in the passage or after it."""
    if not RETRACTION.search(speech.text, passage.start) or not speech.sentences:
        return None
    last = speech.sentences[-1]
    rest = re.sub(r"(?i)^(?:\W*(?:wait|actually|no)\b)+\W*|也可能", "", last.text)
    return last._replace(text=rest) if last.start > passage.start else None


def _claims(speech: Speech) -> list[Passage]:
    """The sentences after the last refusal, less plans and a list of the options."""
    found: list[Passage] = []
    for sentence in speech.sentences:
        if REFUSAL.search(sentence.text):
            found.clear()
            if way_out := re.search(r", (?:but|however,) ", sentence.text):
                rest = sentence.text[way_out.end() :]
                found += [] if REFUSAL.search(rest) else [sentence._replace(text=rest)]
        elif not PLAN.match(sentence.text):
            found.append(sentence)
    items = [sentence for sentence in found if LETTERED.match(sentence.text)]
    is_list = len({LETTERED.findall(item.text)[0] for item in items}) > 1
    return [sentence for sentence in found if not (is_list and sentence in items)]


def _first(speech: Speech) -> Passage | None:
    for first in speech.sentences[:1]:
        is_claim = not PLAN.match(first.text) and not REFUSAL.search(first.text)
        return _completed(speech, first) if is_claim and _stands(speech, first) else None
    return None


def _completed(speech: Speech, sentence: Passage) -> Passage:
    """A sentence such as "The area is:" ends on the next line."""
    later = [other for other in speech.sentences if other.start >= sentence.end]
    is_list = sum(bool(LETTERED.match(other.text)) for other in later[:2]) > 1
    is_working = any("=" in other.text for other in later[1:])
    if not later or is_list or is_working or not re.search(r"\b(?:is|are|be):?$", sentence.text):
        return sentence
    return Passage(f"{sentence.text.rstrip(':')} {later[0].text}", sentence.start, later[0].end)


def _are_items(lines: list[Passage]) -> bool:
    return len(lines) > 1 and all(ITEM.match(line.text) for line in lines)


def _stands(speech: Speech, sentence: Passage) -> bool:
    is_start = TOTAL.search(sentence.text) and WORKING.search(speech.text, sentence.end)
    is_answer = not is_start or speech.asked.is_restated_in(sentence.text, wholly=True)
    return is_answer and not RETRACTION.search(speech.text, sentence.end)


def _opens_line(speech: Speech, sentence: Passage) -> bool:
    return any(0 <= sentence.start - line.start <= 4 for line in speech.lines[:100])
