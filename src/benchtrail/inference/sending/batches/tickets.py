"""What this journal has handed to a provider. A ticket is on the disk before each step is taken,
so that a run which is killed at any moment leaves enough to find the batch again."""

import asyncio
import json
import os
from collections import deque
from pathlib import Path

from msgspec import field

from benchtrail.core import records
from benchtrail.core.errors import BenchtrailError
from benchtrail.core.records import Stored
from benchtrail.inference.journal import Journal, partition_of
from benchtrail.inference.sending.workload import Item

TOPIC = "batches"


class Ticket(Stored):
    name: str  # ours, and unique
    path: str  # of the API that its requests are for
    digests: list[str]  # the requests' keys, less their partition
    files: tuple[str, ...] = ()  # at the provider, to be deleted; the first is the input
    submitted: float | None = None  # when we began to ask for the batch
    batch: str | None = None  # its id, once we have heard it
    is_collected: bool = False
    signed: str | None = None  # a few digits of a hash, which tell the API key from another
    token_limits: dict[str, int] = field(default_factory=dict)  # by digest, to tell truncation

    @property
    def partition(self) -> str:
        return partition_of(self.name)


class Tickets:
    """The tickets of one model. Entries of the config that are the same model share them."""

    def __init__(self, journal: Journal, partition: str) -> None:
        self._journal, self.partition = journal, partition
        self.turn = asyncio.Lock()  # to collect and submit
        self.watched: set[str] = set()  # by the entry that submitted them, which is still waiting
        self.queues: dict[str, deque[Item]] = {}  # of the entries that are submitting, by name

    def new(self, path: str, digests: list[str]) -> Ticket:
        return self.save(Ticket(f"{self.partition}-{os.urandom(8).hex()}", path, digests))

    def save(self, ticket: Ticket) -> Ticket:
        self._journal.note(TOPIC, f"{ticket.name}.json", records.line(ticket), durable=True)
        return ticket

    def drop(self, ticket: Ticket) -> None:
        self.file(ticket).unlink()

    def file(self, ticket: Ticket) -> Path:
        return self._journal.root / TOPIC / f"{ticket.name}.json"

    def stored(self) -> list[Ticket]:
        return list(map(_read, self._files()))

    def exist(self) -> bool:
        return bool(self._files())

    def _files(self) -> list[Path]:
        return sorted(self._journal.root.glob(f"{TOPIC}/{self.partition}-*.json"))


def on_their_way(journal: Journal) -> list[Ticket]:
    """The tickets of all batches that are yet to be collected, even for models not in the
    config."""
    return [t for t in Tickets(journal, "*").stored() if t.submitted and not t.is_collected]


def _read(path: Path) -> Ticket:
    try:
        return Ticket.of(records.check_format(json.loads(path.read_bytes()), str(path)))
    except (ValueError, KeyError, TypeError):
        raise BenchtrailError(
            f"{path} is damaged, and stood for a batch that may have been paid for. Look for it in "
            "the provider's console. Deleting the file has its requests sent again."
        ) from None
