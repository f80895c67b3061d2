"""Asks a judge for a verdict. Having none is a failure, never a score."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from benchtrail.config import templates
from benchtrail.core import records, run
from benchtrail.inference.answers import Answers, SampleFailed
from benchtrail.inference.messages import Message
from benchtrail.inference.replies import Completion, Turn
from benchtrail.inference.requests import RequestFactory

T = TypeVar("T")
ATTEMPTS = 3


@dataclass
class Question(Generic[T]):
    text: str
    read: Callable[[str], T | None]  # a reply's verdict; None if it has none
    warmer: Sequence[float] = (0, 0, 0)  # added to the temperature, by attempt
    noun: str = "verdict"
    system: str | None = None


def fenced(template: str, texts: Mapping[str, str], **plain: str) -> str:
    """A judge's prompt. Each text stands between tags that carry a hash of all the texts, which
    none of them can contain, so none can close its own delimiter."""
    mark = records.digest(dict(texts))[:24]
    fields = {name: f"<{name}-{mark}>\n{text}\n</{name}-{mark}>" for name, text in texts.items()}
    return templates.fill(template, fields | plain, "the judge's prompt")


def verdict(question: Question[T], judge: RequestFactory, answers: Answers) -> tuple[T, list[Turn]]:
    """The verdict, and every reply that it took."""
    turns: list[Turn] = []
    opening = [Message("system", question.system)] if question.system else []
    temperature = judge.target.params.get("temperature")
    for attempt in itertools.count():
        warmer = question.warmer[min(attempt, len(question.warmer) - 1)]
        params = None
        if warmer and isinstance(temperature, int | float):
            params = {"temperature": round(temperature + warmer, 6)}
        request = judge.chat([*opening, Message("user", question.text)], attempt, params)
        if attempt >= ATTEMPTS and answers.store.get(request.key) is None:
            tried_now = sum(turn.key in answers.fresh for turn in turns)
            if not run.retrying_failed() or tried_now >= ATTEMPTS:
                break
        reply = answers.need(request, Completion)
        turns.append(Turn(request.key, reply))
        # A reply that was cut off counts only if it opens with a verdict. A text may be a part.
        said = reply.response.strip().split("\n")[0] if reply.truncated else reply.response
        found = question.read(said)
        if found is not None and not (reply.truncated and isinstance(found, str)):
            return found, turns
    cut = ", cut off by its token limit" if reply.truncated else ""
    last = f"the last was {reply.response[:80]!r}{cut}"
    raise SampleFailed(f"no readable {question.noun} in {len(turns)} replies; {last}")
