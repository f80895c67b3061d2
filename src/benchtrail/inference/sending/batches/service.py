"""What a provider's batch service can be asked, and the packs of requests that it takes."""

import os
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path
from typing import IO, Any, NamedTuple, Protocol

from benchtrail.inference.failures import Failure
from benchtrail.inference.sending.batches.tickets import Ticket


class QueueFull(Failure):
    """A batch was refused at once, as too large for the account's queue."""


class Status(NamedTuple):
    words: str
    is_over: bool
    was_cancelled: bool = False
    is_too_large: bool = False  # for the account's queue
    answered: int = 0  # by the provider's own count
    results: tuple[str, ...] = ()  # the names to `download` them by
    files: tuple[str, ...] = ()  # to delete afterwards


class Result(NamedTuple):
    """Without a body or a failure, the request was never run."""

    digest: str
    body: Any = None
    failure: Failure | None = None


class Service(Protocol):
    most_requests: int
    most_bytes: int
    frame: tuple[bytes, bytes, bytes]  # what stands before, between and after the requests

    def entry(self, digest: str, path: str, body: bytes) -> bytes: ...

    async def upload(self, ticket: Ticket, content: IO[bytes]) -> list[str]:
        """Gives the files that it made. Nothing is billed for this."""

    async def is_ready(self, ticket: Ticket) -> bool:
        """Whether a batch can be made of the upload yet."""

    async def create(self, ticket: Ticket, content: IO[bytes]) -> str:
        """Gives the batch's id. It is never retried, since each call may be billed."""

    def candidates(self, ticket: Ticket) -> AsyncIterator[tuple[str, bool]]:
        """Each batch that may be the ticket's, and whether it is for certain."""

    async def status(self, batch: str) -> Status: ...

    async def download(self, name: str, file: IO[bytes]) -> None: ...

    def result(self, line: Any, params: tuple[str, ...]) -> Result: ...

    async def clean_up(self, ticket: Ticket) -> None: ...

    async def aclose(self) -> None: ...


class Pack:
    """One batch's requests, written to the disk and kept within the provider's limits."""

    def __init__(self, service: Service, path: str, folder: Path) -> None:
        self._service, self.path = service, path
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self.digests: list[str] = []
        self.token_limits: dict[str, int] = {}
        self.reserved = 0.0  # of `max_cost`
        self.has_witness = False

    def has_room(self, entry: bytes) -> bool:
        size = self._file.tell() + len(entry) + sum(map(len, self._service.frame))
        return len(self.digests) < self._service.most_requests and size <= self._service.most_bytes

    def add(self, digest: str, entry: bytes, token_limit: int | None) -> None:
        before, between, _ = self._service.frame
        self._file.write(between if self.digests else before)
        self._file.write(entry)
        self.digests.append(digest)
        if token_limit:
            self.token_limits[digest] = token_limit

    def seal(self) -> None:
        self._file.write(self._service.frame[2])
        self._file.flush()

    def content(self) -> IO[bytes]:
        """The pack's bytes, through a new handle that the caller closes."""
        handle = os.fdopen(os.dup(self._file.fileno()), "rb")
        handle.seek(0)
        return handle

    def close(self) -> None:
        self._file.close()
