"""A child process that takes one JSON request a line, and answers each under its id."""

import asyncio
import itertools
import json
import os
import signal
from collections.abc import Callable, Mapping, Sequence
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import Any, TypeVar

from benchtrail.core.records import Record

T = TypeVar("T")
LONGEST_LINE = 256 << 20
LOG_LINES = 15


class Died(Exception):
    """The process ended before it answered."""


class Process:
    def __init__(self, child: asyncio.subprocess.Process, hear: Callable[[Record], None]) -> None:
        self._child, self._hear, self._ids = child, hear, itertools.count()
        self._waiting: dict[int, asyncio.Future[Record]] = {}
        self.pid, self.is_killed = child.pid, False
        self.ended = asyncio.create_task(self._listen())

    def ask(self, request: Record) -> tuple[int, "asyncio.Future[Record]"]:
        """The request's id, and its answer, which may raise Died."""
        id_, answer = next(self._ids), asyncio.Future[Record]()
        answer.add_done_callback(asyncio.Future.exception)  # nobody may wait for it any more
        self._waiting[id_] = answer
        if self.ended.done():
            answer.set_exception(Died(self._status()))
        elif self._child.stdin and not self._child.stdin.is_closing():
            self._child.stdin.write(json.dumps(request | {"id": id_}).encode() + b"\n")
        return id_, answer

    async def answer(self, request: Record, seconds: float) -> Record:
        return await asyncio.wait_for(asyncio.shield(self.ask(request)[1]), seconds)

    def check(self) -> None:
        """A child that it forked would keep its pipes open after a crash."""
        if self._child.returncode is not None:
            self.kill()

    def kill(self) -> None:
        """With its children."""
        if not self.is_killed:
            self.is_killed = True
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.pid, signal.SIGKILL)

    async def _listen(self) -> None:
        assert self._child.stdout and self._child.stdin
        with suppress(ValueError, LookupError, TypeError):  # a model's code can write anything
            async for line in self._child.stdout:
                answer = json.loads(line)
                self._hear(answer)
                self._waiting.pop(answer["id"]).set_result(answer)
        self.kill()
        self._child.stdin.close()
        await self._child.stdout.read()
        await self._child.wait()
        for waiting in self._waiting.values():
            waiting.set_exception(Died(self._status()))

    def _status(self) -> str:
        code = self._child.returncode or 0
        return f"exit status {code}" if code >= 0 else str(signal.strsignal(-code)).lower()


class Processes:
    """Those of one job, which end with it."""

    def __init__(self) -> None:
        self._running: set[Process] = set()
        self._shared: dict[str, Any] = {}
        self.held = AsyncExitStack()

    def shared(self, name: str, make: Callable[[], T]) -> T:
        """One for all the cells that ask for it."""
        if name not in self._shared:
            self._shared[name] = make()
        return self._shared[name]

    async def start(
        self,
        command: Sequence[str],
        folder: Path,
        environment: Mapping[str, str],
        log: Path,
        hear: Callable[[Record], None] = lambda answer: None,
    ) -> Process:
        """In a session of its own, which Ctrl-C does not reach."""
        log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("ab") as file:
            child = await asyncio.create_subprocess_exec(
                *command,
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=file,
                cwd=folder,
                env=environment,
                start_new_session=True,
                limit=LONGEST_LINE,
            )
        self._running.add(process := Process(child, hear))
        process.ended.add_done_callback(lambda _: self._running.discard(process))
        return process

    async def aclose(self) -> None:
        for process in self._running:
            process.kill()
        await asyncio.gather(*(process.ended for process in self._running))
        await self.held.aclose()


def end_of(log: Path) -> str:
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - 4096))
        lines = file.read().decode(errors="replace").strip().splitlines()[-LOG_LINES:]
    return "\n    ".join([f"The end of {log}:", *lines]) if lines else ""
