"""What the models at one address, or behind one `serve` command, share while they are asked."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, aclosing, asynccontextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from benchtrail.config.schema import Model
from benchtrail.core import interrupts
from benchtrail.core.errors import BenchtrailError, warn
from benchtrail.data.images.store import ImageStore
from benchtrail.inference import keys
from benchtrail.inference.journal import Journal
from benchtrail.inference.programs.process import Processes
from benchtrail.inference.requests import Request
from benchtrail.inference.sending.batches.tickets import Tickets
from benchtrail.inference.sending.limits import RateLimit, Slots
from benchtrail.inference.sending.server import Server

if TYPE_CHECKING:
    from benchtrail.inference.sending.client import Client

ROOM_PER_REPLY = 256 << 10


class Endpoint:
    """It needs no key and starts no server until a request is about to be sent. Its limits are
    the largest among its models, each of which also keeps to its own."""

    def __init__(
        self, models: Sequence[Model], journal: Journal, folder: Path, server_log: Path
    ) -> None:
        self.journal = journal
        self.slots = Slots(max(model.concurrency for model in models))
        self.rate = RateLimit(max(model.requests_per_minute or 0 for model in models))
        self._reader = ThreadPoolExecutor(1)  # one, as a decoded image can be very large
        self.in_flight: dict[str, asyncio.Event] = {}  # so that equal requests wait for one
        self.computing, self.processes = asyncio.Lock(), Processes()
        self._server = Server(models[0], folder, server_log) if models[0].serve else None
        self._opening: asyncio.Task[None] | None = None
        self._held = ExitStack()
        self._locks: dict[str, BinaryIO] = {}
        self._lockers: Counter[str] = Counter()  # two entries of the config may be one model

    @asynccontextmanager
    async def client(self, model: Model, partition: str) -> AsyncIterator["Client"]:
        if problem := keys.key_problem(model):
            raise BenchtrailError(problem)
        self._opening = self._opening or asyncio.create_task(self._open())
        await self._opening
        from benchtrail.inference.sending.client import (
            Client,  # late, since aiohttp is slow to import
        )

        url = self._server.base_url if self._server else str(model.base_url)
        # Shards run together.
        turn = nullcontext() if self._server else self._sole_sender(model, partition)
        async with turn, aclosing(Client(model, url)) as client:
            yield client

    async def body(self, client: "Client", request: Request, images: ImageStore) -> bytes:
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._reader, client.body, request, images)

    def check(self) -> None:
        """Raises if its server has died."""
        if self._server:
            self._server.check()

    def close(self) -> None:
        self._reader.shutdown(cancel_futures=True)
        self._held.close()

    async def _open(self) -> None:
        self._held.enter_context(self.journal.reserving(min(self.slots.size, 256) * ROOM_PER_REPLY))
        if self._server:
            self._server.start()
            self._held.callback(self._server.stop)
            await self._server.wait_until_ready()

    @asynccontextmanager
    async def _sole_sender(self, model: Model, partition: str) -> AsyncIterator[None]:
        """Waits until no other process is asking the model. A workspace that shares the journal, or
        a killed run's job, may be buying the same replies."""
        tickets = Tickets(self.journal, partition)
        collects = model.batch or tickets.exist()
        has_waited = False
        while partition not in self._locks and not interrupts.requested.is_set():
            try:
                self._locks[partition] = self.journal.lock(partition)
            except BlockingIOError:
                if not has_waited:
                    warn(f"waiting for another process that is asking {model.model}.")
                has_waited = True
                await asyncio.sleep(0.1)
        self._lockers[partition] += 1
        try:
            if has_waited and not collects and tickets.exist():
                raise BenchtrailError(
                    "another process has just left a batch. Run again to collect it."
                )
            yield
        finally:
            self._lockers[partition] -= 1
            if not self._lockers[partition] and partition in self._locks:
                self._locks.pop(partition).close()
