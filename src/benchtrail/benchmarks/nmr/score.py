"""The authors' scorers, quirks included, each with a tolerant reading beside it."""

import re
from dataclasses import replace
from typing import Any

from benchtrail.benchmarks import reading
from benchtrail.benchmarks.base import Reading, Reply, Score
from benchtrail.benchmarks.metrics import TOLERANT
from benchtrail.benchmarks.nmr import boxes
from benchtrail.benchmarks.reading import matching

END_OF_THINKING = "<｜end▁of▁thinking｜>"
LARGEST_ERROR = 10**15  # keeps a reply of endless digits within a float
COUNT_IN_REASONING = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?:total|overall|altogether|final\s+(?:count|answer)|sum\s+(?:is|=))\D*+(\d+)",
        r"(?:there\s+(?:are|is)|that'?s?)\s+(\d+)\s+(?:in\s+total|altogether|overall|total)",
        r"(?:I\s+count(?:ed)?|we\s+(?:have|get))\s+(\d+)",
        r"answer\s+(?:is|=|:)\s*(\d+)",
    )
]


def counting(form: str, reference: str, reply: Reply, question: str = "") -> Score:
    wanted = boxes.count_in(boxes.last_box(reference), form)
    given = _official_count(form, reply.text, reply.reasoning)
    tolerant, found = _tolerant_count(wanted, reply, question)
    metrics = {TOLERANT: float(tolerant)}
    if isinstance(wanted, int) and isinstance(given, int):
        metrics["mae"] = min(abs(given - wanted), LARGEST_ERROR)
    extracted = ", ".join(map(str, given)) if isinstance(given, tuple) else str(given)
    return Score(given == wanted, None if given is None else extracted, metrics).read_by(found)


def path(reference: str, reply: Reply) -> Score:
    wanted = boxes.pairs_in(boxes.last_plain_box(reference))
    box = boxes.last_plain_box(reply.text)
    given = boxes.pairs_in(box)
    valid = bool(given) and set().union(*given) <= set().union(*wanted)
    pairs, marked = _tolerant_pairs(reply), _answer(reply)
    metrics = {
        "cra": len(given & wanted) / len(wanted) if valid else 0.0,
        TOLERANT: float(pairs == _loosely(wanted)),
    }
    result = Score(valid and given == wanted, box if valid else None, metrics)
    return result.read_by(_of_pairs(marked) if marked and pairs else None)


def _official_count(form: str, response: str, reasoning: str) -> boxes.Count | None:
    if not reasoning and END_OF_THINKING in response:
        reasoning, _, response = response.partition(" response")
    for text in (response, reasoning):
        if (box := boxes.last_box(text)) is not None:
            return boxes.count_in(box, form)
    lines = reasoning.strip().split("\n")
    tail = "\n".join(lines[-30:])
    if last := re.search(r"\d", tail[::-1]):
        # Without the long way to no digit, on which the first pattern takes quadratic time.
        texts = [tail[: len(tail) - last.start()], *[tail] * (len(COUNT_IN_REASONING) - 1)]
        for pattern, text in zip(COUNT_IN_REASONING, texts, strict=True):
            if found := pattern.findall(text):
                return boxes.count_in(found[-1], "T1a")
    found = re.findall(r"\b\d+\b", "\n".join(lines[-5:]))
    return boxes.count_in(found[-1], "T1a") if found else None


def _tolerant_count(
    wanted: boxes.Count | None, reply: Reply, question: str
) -> tuple[bool, Reading[Any] | None]:
    if not isinstance(wanted, tuple):
        number = reading.read_number(reply, question)
        return number is not None and number.value == wanted, number
    if (answer := _answer(reply)) is None:
        return False, None
    label, count = wanted
    words = re.findall(r"[^\W\d_]+", answer.value.casefold())
    said, expected = (" ".join(map(_singular, w)) for w in (words, re.findall(r"[^\W\d_]+", label)))
    counts = [int(n[:40]) for n in re.findall(r"-?\d+", answer.value)]
    is_right = said == expected and counts == [count]
    return is_right, answer if is_right or matching.is_marked(answer) else None


def _answer(reply: Reply) -> Reading[str] | None:
    """The marked answer, or else the last line."""
    found = reading.read_text(reply, several=True)
    return found if matching.is_marked(found) else matching.last_line(reply)


def _of_pairs(answer: Reading[str]) -> Reading[str]:
    return answer if matching.is_marked(answer) else replace(answer, rule="pairs")


def _singular(word: str) -> str:
    return re.sub(r"e?s?$", "", re.sub(r"ies$", "y", word))


def _tolerant_pairs(reply: Reply) -> boxes.Pairs:
    answer = reading.final_answer(reply)
    if answer is None:
        return set()
    given = _loosely(boxes.pairs_in(answer.text))
    if answer.marked and len(given) > 1:
        return given
    # A list without a box, or with a box around each pair: the last unbroken run of pairs.
    text = reading.unwrap(reading.visible(reply.text))
    run, end = "", 0
    for pair in re.finditer(r"\([^,()]+,[^,()]+\)", text):
        broken = re.search(r"[^\W\d]", text[end : pair.start()].replace("and", ""))
        run = pair[0] if broken else run + pair[0]
        end = pair.end()
    if answer.marked and not boxes.pairs_in(answer.text) <= boxes.pairs_in(run):
        run = answer.text
    return _loosely(boxes.pairs_in(run))


def _loosely(pairs: boxes.Pairs) -> boxes.Pairs:
    return {
        frozenset(re.sub(r"[\s_]+", " ", reading.normalised(str(label))) for label in pair)
        for pair in pairs
    }
