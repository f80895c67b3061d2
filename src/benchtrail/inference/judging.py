"""Asks a judge for a verdict. Having none is a failure, never a score."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from benchtrail import records, run, templates
from benchtrail.inference.requests import Answers, Asker, SampleFailed
from benchtrail.records import Record

ATTEMPTS = 3


@dataclass
class Question:
    text: str
    read: Callable[[str], bool | None]  # a reply's verdict; None if it has none
    warmer: Sequence[float] = (0, 0, 0)  # added to the temperature, by attempt


def fenced(template: str, texts: Mapping[str, str], **plain: str) -> str:
    """A judge's prompt. Each text stands between tags that carry a hash of all the texts, which
    none of them can contain, so none can close its own delimiter."""
    mark = records.digest(dict(texts))[:24]
    fields = {name: f"<{name}-{mark}>\n{text}\n</{name}-{mark}>" for name, text in texts.items()}
    return templates.fill(template, fields | plain, "the judge's prompt")


def verdict(question: Question, asker: Asker, answers: Answers) -> tuple[bool, list[Record]]:
    """The verdict, and every reply that it took."""
    turns: list[Record] = []
    for attempt in itertools.count():
        warmer = question.warmer[min(attempt, len(question.warmer) - 1)]
        params = None
        if warmer and isinstance(asker.params.get("temperature"), int | float):
            params = {"temperature": round(asker.params["temperature"] + warmer, 6)}
        request = asker.chat([{"role": "user", "content": question.text}], attempt, params)
        if attempt >= ATTEMPTS and answers.store.get(request.key) is None:
            tried_now = sum(turn["key"] in answers.fresh for turn in turns)
            if not run.retrying_failed() or tried_now >= ATTEMPTS:
                break
        turns.append({"key": request.key, **answers.need(request)})
        said = turns[-1]["response"]
        # A reply that was cut off counts only if it opens with its verdict.
        said = said.strip().split("\n")[0] if turns[-1]["finish_reason"] == "length" else said
        if (found := question.read(said)) is not None:
            return found, turns
    cut = ", cut off by its token limit" if turns[-1]["finish_reason"] == "length" else ""
    raise SampleFailed(
        f"no readable verdict in {len(turns)} replies; the last was "
        f"{turns[-1]['response'][:80]!r}{cut}"
    )
