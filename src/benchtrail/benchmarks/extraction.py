"""Asks a model what a reply answered, where no rule can tell. It never sees the reference."""

import re
from collections.abc import Callable
from functools import partial

from benchtrail.benchmarks import reading
from benchtrail.benchmarks.base import Benchmark, Judgement, Reply, Score
from benchtrail.data.release import Sample
from benchtrail.inference.judging import Question, fenced

RULE, TOLERANT = "extractor", "tolerant_accuracy"
NO_ANSWER = re.compile(r"(?i:no answer)|NONE")
LONGEST_UNMARKED = 80


def question(kind: Benchmark, sample: Sample, reply: Reply, template: str) -> Question[str] | None:
    """None where a rule reads the reply, or where it is empty or cut off. The answer to this
    question is an empty text if the reply gives none."""
    said = reading.visible(reply.text)
    if not said or reply.truncated or kind.score(sample, reply, Judgement()).is_read:
        return None
    asked, options = kind.asks(sample)
    texts = {"question": asked, "options": options, "response": said}
    return Question(
        fenced(template, texts), partial(_read, partial(_score, kind, sample)), noun="answer"
    )


def rescored(kind: Benchmark, sample: Sample, result: Score, answer: str) -> Score:
    """Where the benchmark has a tolerant metric, its headline stays as the authors give it."""
    again = _score(kind, sample, answer) if answer else Score(0, None, {TOLERANT: 0})
    if TOLERANT in result.metrics:
        result.metrics[TOLERANT] = again.metrics[TOLERANT]
    else:
        result.score, result.extracted = again.score, again.extracted
    result.rule, result.span = RULE, None
    return result


def _score(kind: Benchmark, sample: Sample, answer: str) -> Score:
    return kind.score(sample, Reply(f"Answer: {answer}"), Judgement())


def _read(score: Callable[[str], Score], text: str) -> str | None:
    """An answer that is not marked as one counts only if it stands alone, and can be scored."""
    if (found := reading.final_answer(Reply(text))) is None:
        return None
    if NO_ANSWER.fullmatch(found.text):
        return ""
    is_alone = len(found.lines) == 1 and len(found.text) <= LONGEST_UNMARKED
    is_plain = is_alone and reading.read_text(Reply(found.text)) and score(found.text).is_read
    return found.text if found.marked or is_plain else None
