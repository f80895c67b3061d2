"""Keeps a user's program loaded in a process of its own, and starts it again after a crash."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import NamedTuple

from benchtrail.core.errors import BenchtrailError
from benchtrail.core.records import Record
from benchtrail.inference import weights
from benchtrail.inference.programs import code, guests
from benchtrail.inference.programs.code import Code
from benchtrail.inference.programs.process import Died, Process, end_of
from benchtrail.inference.programs.program import OURS, Launcher, Program
from benchtrail.inference.work import Host, Postponed

TICK, STACK_SECONDS = 0.1, 2
HEADING = "Traceback (most recent call last):"


class Outcome(NamedTuple):
    """`code` is the version that gave it."""

    answer: Record
    code: Code
    error: str | None = None  # in a line
    details: str = ""

    @property
    def explained(self) -> str:
        return "\n    ".join([str(self.error), *self.details.splitlines()])


class Interrupted(Exception):
    """The process ended under a request that may not be to blame."""


class Worker:
    def __init__(self, program: Program, launcher: Launcher, host: Host) -> None:
        self._program, self._launcher = program, launcher
        self._processes, self._journal = host.processes, host.journal
        self._loading: asyncio.Task[Process] | None = None
        self._uses: Record = {}  # as the process last reported them
        self._code: Code | None = None
        self._schema: Record | None = None
        self._lanes, self._width = asyncio.Semaphore(0), 0  # known once it is loaded
        self._gathering = asyncio.Lock()

    @classmethod
    def of(cls, program: Program, launcher: Launcher, host: Host) -> "Worker":
        name = f"worker {launcher.name} {program.partition}"
        return host.processes.shared(name, lambda: cls(program, launcher, host))

    async def loaded(self, host: Host) -> Code:
        await self._process(host)
        return self._version()

    @asynccontextmanager
    async def lane(self, host: Host, is_alone: bool) -> AsyncIterator[None]:
        """Room for one request among the others, or in place of them all."""
        await self._process(host)
        async with AsyncExitStack() as held:
            async with self._gathering:
                for _ in range(self._width if is_alone else 1):
                    await held.enter_async_context(self._lanes)
            yield

    async def run(
        self,
        host: Host,
        request: Record,
        is_alone: bool,
        is_waiting: Callable[[], bool] = lambda: False,
    ) -> Outcome:
        """Its clock stands while it `is_waiting`. A crash may be the fault of any request that was
        running, so it counts against one that ran alone, and otherwise raises Interrupted."""
        process, left = await self._process(host), self._launcher.model.timeout
        is_alone = is_alone or self._width == 1
        id_, answer = process.ask(request)
        while left > 0 and not answer.done():
            began = time.monotonic()
            await _briefly(answer, host)
            process.check()
            left -= 0 if is_waiting() else time.monotonic() - began
        if not answer.done():
            return await self._timed_out(process, id_, is_alone)
        try:
            said = answer.result()
        except Died as death:
            if not is_alone:
                raise Interrupted from None
            return Outcome({}, self._version(), f"its Python crashed ({death})", self._log())
        return Outcome(said, self._version(), *_error_in(said))

    async def _timed_out(self, process: Process, id_: int, is_alone: bool) -> Outcome:
        """A thread cannot be stopped, so the process is."""
        stack = None
        with suppress(Died, TimeoutError):  # another request may keep it from answering
            stack = (await process.answer({"stack_of": id_}, STACK_SECONDS))["stack"]
        version = self._version()
        process.kill()
        if stack is None and not is_alone:
            raise Interrupted
        error = f"it timed out after {self._launcher.model.timeout:g} s of its own work (`timeout`)"
        return Outcome({}, version, error, f"{HEADING}\n{stack}" if stack else "")

    async def _process(self, host: Host) -> Process:
        """Raises, once and for all, if the program cannot be loaded."""
        if not self._loading or (self._loading.done() and self._loading.result().is_killed):
            self._loading = asyncio.create_task(self._load())
            self._loading.add_done_callback(lambda task: task.cancelled() or task.exception())
        loading = self._loading
        while not loading.done():
            await _briefly(loading, host)
        if host.closing.is_set():
            raise Postponed
        return loading.result()

    async def _load(self) -> Process:
        program, launcher, is_first = self._program, self._launcher, not self._width
        if problem := launcher.problem(program):
            raise BenchtrailError(problem)
        command = [str(launcher.interpreter), str(guests.WORKER)]
        process = await self._processes.start(
            command, launcher.folder, launcher.environment(), launcher.log, self._hear
        )
        seconds, failed = launcher.model.start_timeout, f"{program.entry} cannot be loaded:"
        try:
            if is_first:
                await asyncio.to_thread(self._check_weights)
            said = await process.answer(self._loading_request(), seconds)
        except Died as death:
            raise BenchtrailError(f"{failed} its Python ended ({death}). {self._log()}") from None
        except TimeoutError:
            raise BenchtrailError(
                f"{failed} it took over {seconds:g} s (`start_timeout`)."
            ) from None
        if "error" in said:
            explained = Outcome({}, Code({}), *_error_in(said)).explained
            raise BenchtrailError(f"{failed} {explained}")
        self._schema = said.get("schema")
        if is_first:
            self._width = said.get("lanes", 1)
            self._lanes = asyncio.Semaphore(self._width)
        return process

    def _loading_request(self) -> Record:
        program, launcher, model = self._program, self._launcher, self._launcher.model
        place, _, name = launcher.written(program).rpartition(":")
        file, root = launcher.file(program), launcher.workspace.root.absolute()
        ignored = [*launcher.weights_in_args().values(), *(root / name for name in OURS)]
        watched = [launcher.folder, *launcher.paths_in_args().values()]
        # An object, or a model in the program's own memory, is seldom made for threads.
        asked_for = model.concurrency if "concurrency" in model.model_fields_set else 1
        return {
            "kind": program.kind,
            "place": str(file or place),
            "is_file": bool(file),
            "name": name,
            "args": model.args,
            "watched": [*map(str, watched), *([str(file.parent)] if file else [])],
            "ignored": [*map(str, ignored), *map(str, weights.paths(model, launcher.workspace))],
            "lanes": model.concurrency if model.model else asked_for,
            "lanes_of_a_class": asked_for,
        }

    def _check_weights(self) -> None:
        """New answers must come from the weights that their keys name."""
        here = self._launcher.weights_in_args()
        for name, digest in self._program.weights.items():
            if name not in here or weights.of_path(here[name], self._launcher.workspace) != digest:
                raise BenchtrailError(
                    f"the weights in `args.{name}` ({digest[:12]}) are not on this machine, or "
                    "changed during the run. Put them in place, and run again."
                )

    def _hear(self, answer: Record) -> None:
        if "uses" in answer:
            self._uses, self._code = answer["uses"], None

    def _version(self) -> Code:
        if self._code is None:
            self._code = code.from_report(self._uses, self._program, self._launcher, self._journal)
            self._code.schema = self._schema
            self._journal.fill([(self._code.key(self._program), self._code.record())])
        return self._code

    def _log(self) -> str:
        return end_of(self._launcher.log)


def _error_in(answer: Record) -> tuple[str | None, str]:
    stack = answer.get("stack")
    return answer.get("error"), f"{HEADING}\n{stack}" if stack else ""


async def _briefly(future: "asyncio.Future[Process] | asyncio.Future[Record]", host: Host) -> None:
    """Nothing that is paid for is lost if a job ends without waiting for a program."""
    await asyncio.wait([future], timeout=TICK)
    if host.closing.is_set() and not future.done():
        raise Postponed
