"""Looks answers up.

A task is a plain function that calls `Answers.need`, which raises `Unanswered` for anything not
yet known. So the same function tells what to send, replays it, plans it and audits it.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from benchtrail.inference.journal import failure_key
from benchtrail.inference.requests import Computation, Request
from benchtrail.records import Record, S

Task = Callable[[], object]
Work = Request | Computation


class Unanswered(Exception):
    def __init__(self, work: Work) -> None:
        self.work = work


class SampleFailed(Exception):
    """One sample has no result. The message says why."""


class Store(Protocol):
    def get(self, key: str, /) -> Record | None: ...


@dataclass
class Answers:
    store: Store
    accept_failures: bool = False
    fresh: set[str] = field(default_factory=set)  # answered since this job began
    recover: Callable[[Work], bool] | None = None  # a last try at getting an answer into the store

    def need(self, work: Work, kind: type[S]) -> S:
        value = self.store.get(work.key)
        if value is None and self.recover and self.recover(work):
            value = self.store.get(work.key)
        if value is None:
            raise Unanswered(work)
        return kind.of(value)

    def failure(self, request: Request) -> str | None:
        """The error that stands in place of a reply, if one does."""
        stored = self.store.get(failure_key(request.key)) if self.accept_failures else None
        return stored["error"] if stored else None


def next_need(task: Task) -> Work | None:
    try:
        task()
    except Unanswered as unanswered:
        return unanswered.work
    return None
