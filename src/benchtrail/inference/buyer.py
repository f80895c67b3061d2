"""Drives a job's tasks until each has every answer that it needs."""

import asyncio
import gc
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import AsyncExitStack, ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from benchtrail import files, run
from benchtrail.config.schema import Config, Model
from benchtrail.errors import BenchtrailError
from benchtrail.images.store import ImageStore
from benchtrail.inference import keys
from benchtrail.inference.budget import Budget
from benchtrail.inference.failures import Failure, Kind
from benchtrail.inference.journal import Journal, shard_of
from benchtrail.inference.requests import Answers, Computation, Request, SampleFailed, Unanswered
from benchtrail.progress import Progress

if TYPE_CHECKING:
    from benchtrail.inference.sender import Sender

Task = Callable[[], object]
ROOM_PER_REPLY = 256 << 10


@dataclass
class Outcome:
    failed: dict[str, str] = field(default_factory=dict)  # task: why
    failed_keys: dict[str, str] = field(default_factory=dict)  # request: why
    doubtful: bool = False  # some error does not say whose fault it is
    outage: bool = False  # and it looks like the endpoint's
    missing: int = 0
    stopped: str | None = None


@dataclass
class Buyer:
    """Makes no client, needs no key and starts no server unless a request is unanswered."""

    name: str
    model: Model
    config: Config
    journal: Journal
    answers: Answers
    images: ImageStore
    server_log: Path

    def complete(self, tasks: Mapping[str, Task], label: str) -> Outcome:
        self._outcome = Outcome()
        self._progress = Progress(label, len(tasks))
        self._sender: Sender | None = None
        self._crash: Exception | None = None
        self._under_way: dict[str, asyncio.Task[None]] = {}
        # Not asyncio.run, which defers Ctrl-C until a server has started or a lock is free.
        with ExitStack() as self._held, asyncio.Runner() as runner:
            runner.get_loop().run_until_complete(self._run(iter(tasks.items())))
        if self._crash:
            raise self._crash
        if self._outcome.stopped:
            self._outcome.missing = sum(not _is_complete(task) for task in tasks.values())
        else:
            self._outcome.missing = len(self._outcome.failed)
            self._outcome.outage = bool(self._sender and self._sender.blame.settle())
        return self._outcome

    async def _run(self, queue: Iterator[tuple[str, Task]]) -> None:
        self._computing = asyncio.Lock()
        async with AsyncExitStack() as self._closing:
            await asyncio.gather(*(self._work(queue) for _ in range(self.model.concurrency)))

    async def _work(self, queue: Iterator[tuple[str, Task]]) -> None:
        for name, task in queue:
            try:
                while not self._outcome.stopped and (work := _next_need(task)):
                    await self._shared(work)
            except (Failure, SampleFailed) as failure:
                self._outcome.failed[name] = str(failure)
            except Exception as error:
                self._crash = self._crash or error
                self._stop(repr(error))
            if self._outcome.stopped:
                return
            self._progress.advance()

    async def _shared(self, work: Request | Computation) -> None:
        """Samples that need the same answer wait for one request."""
        if work.key not in self._under_way:
            self._under_way[work.key] = asyncio.create_task(self._obtain(work))
        await self._under_way[work.key]
        self._under_way.pop(work.key, None)  # a failed one stays, and fails its twins too

    async def _obtain(self, work: Request | Computation) -> None:
        try:
            if self._outcome.stopped:
                return
            if isinstance(work, Computation):
                async with self._computing:
                    if not self._outcome.stopped:
                        self.journal.add(work.key, await asyncio.to_thread(work.run))
                return
            sender = self._sender or self._connect(work)
            if work.key not in self.journal:
                await sender.answer(work)
                self.answers.fresh.add(work.key)
        except Failure as failure:
            self._outcome.failed_keys[work.key] = str(failure)
            self._outcome.doubtful |= failure.kind is not Kind.SAMPLE
            raise
        except BenchtrailError as error:
            self._stop(str(error))

    def _stop(self, why: str) -> None:
        """Requests on their way are paid for, so they are left to finish."""
        self._outcome.stopped = self._outcome.stopped or why
        if self._sender:
            self._sender.stop.set()

    def _connect(self, first: Request) -> "Sender":
        scopes = first.scopes(self.model)
        refusals = (run.noted("stopped", scope) for scope in scopes)
        if problem := keys.key_problem(self.model) or next(filter(None, refusals), None):
            raise BenchtrailError(problem)
        if self.model.serve:
            base_url, check_server = self._start_server(scopes[0])
        else:
            self._take_turn(shard_of(first.key))
            base_url, check_server = str(self.model.base_url), lambda: None
        room = min(self.model.concurrency, 256) * ROOM_PER_REPLY
        self._held.enter_context(self.journal.reserving(room))

        gc.disable()  # openai defines a thousand classes, and none is garbage
        from benchtrail.inference.client import Client
        from benchtrail.inference.sender import Sender

        gc.freeze()
        gc.enable()
        client = Client(self.model, base_url, self.images)
        budget = Budget(self.name, self.model, self.config)
        self._sender = Sender(self.model, client, self.journal, budget, check_server)
        self._closing.push_async_callback(self._sender.close)
        return self._sender

    def _start_server(self, scope: str) -> tuple[str, Callable[[], None]]:
        from benchtrail.inference.server import Server

        try:
            server = self._held.enter_context(Server(self.model, self.server_log))
        except BenchtrailError as error:
            run.note("stopped", scope, str(error))
            raise
        return server.base_url, server.check

    def _take_turn(self, shard: str) -> None:
        """Another workspace may share the journal, and be buying the very same replies."""
        path = self.journal.root / shard / "buying.lock"
        try:
            self._held.enter_context(files.lock(path, wait=False))
        except BlockingIOError:
            print(f"waiting for another process that is asking {self.name}", file=sys.stderr)
            self._held.enter_context(files.lock(path))
        self.journal.forget_index()


def _next_need(task: Task) -> Request | Computation | None:
    try:
        task()
    except Unanswered as unanswered:
        return unanswered.work
    return None


def _is_complete(task: Task) -> bool:
    try:
        return _next_need(task) is None
    except SampleFailed:
        return False
