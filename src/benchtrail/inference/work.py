"""What an inquiry can need besides a request: work on this machine. It is journalled too, so that a
replay needs no tool, no embedder and no agent."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from benchtrail.core.records import Stored
from benchtrail.data.images.store import ImageStore
from benchtrail.inference.journal import Journal
from benchtrail.inference.requests import Request

if TYPE_CHECKING:
    import asyncio

    from benchtrail.inference.programs.process import Processes


class Postponed(Exception):
    """The work was not done, because the model is down or the job is ending."""


class Host(NamedTuple):
    """What a sending job offers to an execution."""

    journal: Journal
    images: ImageStore
    processes: "Processes"
    closing: "asyncio.Event"
    obtain: Callable[[Request], Awaitable[None]]  # gets its answer into the journal, or raises


@dataclass(slots=True)
class Computation:
    """It runs in the job's own process, one at a time."""

    key: str
    run: Callable[[], Stored]


@dataclass(slots=True)
class Execution:
    """It runs in another process, and journals its own answer, whose key may depend on the code
    that gave it."""

    key: str
    run: Callable[[Host], Awaitable[None]]


Work = Request | Computation | Execution
