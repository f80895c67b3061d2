"""Asks a model what a reply answered, where no rule can tell. It never sees the reference."""

import re
from collections.abc import Callable
from functools import partial

from benchtrail.benchmarks import grading, reading
from benchtrail.benchmarks.base import Benchmark, Judgement, Reply, Score
from benchtrail.benchmarks.metrics import TOLERANT
from benchtrail.data.release import Sample
from benchtrail.inference.judging import Question, fenced

RULE = "extractor"


def question(kind: Benchmark, sample: Sample, reply: Reply, template: str) -> Question[str] | None:
    """None where the reply needs no extractor. Its answer is empty where the reply gives none."""
    read: Callable[[str], str | None]
    if kind.needs_extraction(sample, reply):
        read = _as_written
    elif is_unread(reply, kind.score(sample, reply, Judgement())):
        read = partial(_read, kind, sample, reply)
    else:
        return None
    asked, options = kind.asks(sample)
    texts = {"question": asked, "options": options, "response": reading.visible(reply.text)}
    return Question(fenced(template, texts), read, noun="answer")


def is_unread(reply: Reply, result: Score) -> bool:
    """A reply that is empty or was cut off gives no answer, whoever reads it."""
    return not (result.is_read or reply.truncated) and bool(reading.visible(reply.text))


def rescored(kind: Benchmark, sample: Sample, result: Score, answer: str) -> Score:
    """A headline that follows the authors' rule stays as it is."""
    again = _score(kind, sample, answer) if answer else Score(0, None, {TOLERANT: 0})
    if TOLERANT in result.metrics:
        result.metrics[TOLERANT] = again.metrics[TOLERANT]
    if not kind.has_authors_rule:
        result.score, result.extracted = again.score, again.extracted
    result.rule, result.span = RULE, None
    return result


def _score(kind: Benchmark, sample: Sample, answer: str) -> Score:
    return kind.score(sample, Reply(f"Answer: {answer}"), Judgement())


def _read(kind: Benchmark, sample: Sample, reply: Reply, text: str) -> str | None:
    """An answer that is not marked as one counts only if it stands alone, and can be scored."""
    if (found := reading.final_answer(Reply(text))) is None:
        return None
    is_word = "none" in f"{kind.asks(sample)[1]} {reply.text}".lower()  # else it means no answer
    if found.text.lower() == "no answer" or (found.text.lower() == "none" and not is_word):
        return ""
    is_alone = len(found.lines) == 1 and not re.search(r"(?i)error|unavailable|timed? ?out", text)
    is_plain = (
        is_alone
        and reading.read_text(Reply(found.text))
        and _score(kind, sample, found.text).is_read
    )
    return found.text if found.marked or is_plain else None


def _as_written(text: str) -> str:
    """For an authors' rule, which takes whatever its LLM says."""
    said = grading.plain(text)
    labelled = re.findall(r"(?im)^\W{0,4}answer\W{0,2}:[* ]*(.*?)[* ]*$", said)
    answer = labelled[-1] if labelled else reading.visible(text)
    return "" if answer == "NO ANSWER" else answer
