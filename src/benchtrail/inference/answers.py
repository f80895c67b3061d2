"""Looks answers up.

An inquiry is a plain function that calls `Answers.need`, which raises `Unanswered` for anything
not yet known. So the same function tells what to send, replays it, plans it and audits it.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

from benchtrail.config.providers import CEILINGS
from benchtrail.config.schema import ImageLimits
from benchtrail.core.records import Record, S
from benchtrail.data.images.limits import OverLimit
from benchtrail.data.images.refs import Ref
from benchtrail.data.images.store import ImageStore
from benchtrail.inference.journal import Journal, failure_key
from benchtrail.inference.messages import images_in
from benchtrail.inference.requests import ChatRequest
from benchtrail.inference.work import Work

Inquiry = Callable[[], object]


class Unanswered(Exception):
    def __init__(self, work: Work) -> None:
        self.work = work


class SampleFailed(Exception):
    """One sample has no result. The message says why."""


class ProgramFailed(SampleFailed):
    """An agent raised, crashed or hung."""

    def __init__(self, error: str, traceback: str) -> None:
        super().__init__("\n    ".join([error, *traceback.splitlines()]))
        self.error = error.partition("\n")[0]


class Store(Protocol):
    def get(self, key: str, /) -> Record | None: ...


@dataclass
class Answers:
    store: Store
    accept_failures: bool = False
    fresh: set[str] = field(default_factory=set)  # answered since this job began
    recover: Callable[[Work], bool] | None = None  # a last try at getting an answer into the store
    # Whose ceilings on images apply. A replay knows no provider, and takes the reply that is there.
    providers: Collection[str | None] = tuple(CEILINGS)

    def forms(self, request: ChatRequest) -> list[ChatRequest]:
        """A reply to any of these will do, and the first is best. Only the last is sent."""
        return [request, *(form for name, form in request.shrunk.items() if name in self.providers)]

    def need(self, work: Work, form: type[S]) -> S:
        value = self.store.get(work.key)
        if value is None and self.recover and self.recover(work):
            value = self.store.get(work.key)
        if value is None:
            raise Unanswered(work)
        return form.of(value)

    def failure(self, key: str) -> str | None:
        """The error that stands in place of a reply, if one does."""
        stored = self.store.get(failure_key(key)) if self.accept_failures else None
        return stored["error"] if stored else None


def next_need(inquiry: Inquiry) -> Work | None:
    try:
        inquiry()
    except Unanswered as unanswered:
        return unanswered.work
    return None


class Refitting:
    """Finds a reply that was bought under other image limits, for the very same bytes.

    A converted image's key holds its byte limit, since its length is known only once it is made.
    So a new limit makes a new key, even where it changes nothing that is sent.
    """

    def __init__(self, journal: Journal, images: ImageStore) -> None:
        self._journal, self._images = journal, images

    def recover(self, work: Work) -> bool:
        """Gives whether the journal has an answer for it now."""
        if not isinstance(work, ChatRequest) or not work.under:
            return False
        for limits in self._earlier:
            try:
                other = work.under(limits)
            except OverLimit:
                continue
            if (reply := self._journal.get(other.key)) and all(
                map(self._are_same, images_in(work.messages), images_in(other.messages))
            ):
                self._journal.add(work.key, reply)
                return True
        return False

    @cached_property
    def _earlier(self) -> list[ImageLimits]:
        return [ImageLimits.model_construct(**limits) for limits in self._journal.known_limits()]

    def _are_same(self, first: Ref, second: Ref) -> bool:
        from benchtrail.data.images.probe import BadImage

        try:
            return first == second or self._images.read(first) == self._images.read(second)
        except BadImage:
            return False
