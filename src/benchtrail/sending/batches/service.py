"""What a provider's batch service can be asked."""

from collections.abc import AsyncIterator
from typing import IO, Any, NamedTuple, Protocol

from benchtrail.inference.failures import Failure
from benchtrail.sending.batches.tickets import Ticket


class Status(NamedTuple):
    words: str
    is_over: bool
    was_cancelled: bool = False
    is_too_large: bool = False  # for the account's queue
    answered: int = 0  # by the provider's own count
    results: tuple[str, ...] = ()  # the paths to fetch them from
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

    async def create(self, ticket: Ticket, content: IO[bytes]) -> str:
        """Gives the batch's id. It is never retried, since each call may be billed."""

    def candidates(self, ticket: Ticket) -> AsyncIterator[tuple[str, bool]]:
        """Each batch that may be the ticket's, and whether it is for certain."""

    async def status(self, batch: str) -> Status: ...

    def result(self, line: Any, params: tuple[str, ...]) -> Result: ...

    async def clean_up(self, ticket: Ticket) -> None: ...
