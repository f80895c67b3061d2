"""What the models at one address, or behind one `serve` command, share while they are asked."""

import asyncio
import gc
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from benchtrail import interrupts
from benchtrail.config.schema import Model
from benchtrail.errors import BenchtrailError
from benchtrail.inference import keys, requests
from benchtrail.inference.journal import Journal
from benchtrail.sending.limits import RateLimit, Slots
from benchtrail.sending.reader import Reader
from benchtrail.sending.server import Server

if TYPE_CHECKING:
    from benchtrail.sending.client import Client

ROOM_PER_REPLY = 256 << 10


class Endpoint:
    """It needs no key and starts no server until a request is about to be sent. Its limits are
    the largest among its models, each of which also keeps to its own."""

    def __init__(
        self, models: Sequence[Model], journal: Journal, folder: Path, server_log: Path
    ) -> None:
        self._models, self.journal = models, journal
        self.slots = Slots(max(model.concurrency for model in models))
        rates = [model.requests_per_minute or 0 for model in models]
        self.rate = RateLimit(max(rates) if all(rates) else None)
        self.reader = Reader()
        self.in_flight: dict[str, asyncio.Event] = {}  # so that equal requests wait for one
        self.computing = asyncio.Lock()
        self._server = Server(models[0], folder, server_log) if models[0].serve else None
        self._opening: asyncio.Task[None] | None = None
        self._held = ExitStack()

    async def connect(self, model: Model) -> "Client":
        if problem := keys.key_problem(model):
            raise BenchtrailError(problem)
        self._opening = self._opening or asyncio.create_task(self._open())
        await self._opening
        gc.disable()  # openai defines a thousand classes, and none is garbage
        from benchtrail.sending.client import Client

        gc.freeze()
        gc.enable()
        return Client(model, self._server.base_url if self._server else str(model.base_url))

    def check(self) -> None:
        """Raises if its server has died."""
        if self._server:
            self._server.check()

    def close(self) -> None:
        self.reader.close()
        self._held.close()

    async def _open(self) -> None:
        if self._server:
            self._server.start()
            self._held.callback(self._server.stop)
            await self._server.wait_until_ready()
        else:
            await self._wait_for_other_senders()
        room = min(self.slots.size, 256) * ROOM_PER_REPLY
        self._held.enter_context(self.journal.reserving(room))

    async def _wait_for_other_senders(self) -> None:
        """A workspace that shares the journal, or a killed run's job, may have these in flight."""
        targets = map(requests.Target.from_config, self._models)
        names = {requests.partition(target.identity): target.model for target in targets}
        for partition in sorted(names):  # one order for all, so that no two wait for each other
            if self._locks(partition):
                continue
            model = names[partition]
            print(f"waiting for another process that is asking {model}", file=sys.stderr)
            while not interrupts.requested.is_set() and not self._locks(partition):
                await asyncio.sleep(0.1)
        self.journal.forget_index()

    def _locks(self, partition: str) -> bool:
        with suppress(BlockingIOError):
            return bool(self._held.enter_context(self.journal.lock(partition)))
        return False
