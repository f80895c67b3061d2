"""One episode's Python, in its sandbox."""

import asyncio
import os
import time
from contextlib import suppress
from typing import Self

import psutil
import pybase64

from benchtrail.config.schema import Sandbox
from benchtrail.core.errors import BenchtrailError
from benchtrail.core.records import Record
from benchtrail.data.images.probe import BadImage
from benchtrail.data.images.refs import Ref
from benchtrail.data.images.store import made
from benchtrail.inference.programs import sandbox
from benchtrail.inference.programs.process import Died, Process, end_of
from benchtrail.inference.programs.program import Launcher
from benchtrail.inference.work import Host, Postponed

TICK = 0.1
UNDONE = "The variables are as they were before this call."


class Kernel:
    def __init__(self, process: Process, settings: Sandbox) -> None:
        self._process, self._settings = process, settings
        self._outer = psutil.Process(process.pid)
        # Under another command, the code may run in a container that is no child of ours.
        self._inner = [] if settings.command else self._outer.children(recursive=True)

    @classmethod
    async def start(cls, launcher: Launcher, images: list[Ref], host: Host) -> Self:
        settings, log = launcher.config.sandbox, launcher.workspace / "logs/python/sandbox.log"
        command = sandbox.command(settings, launcher.workspace)
        environment = sandbox.environment(settings)
        async with _cores(host):
            encoded = await asyncio.to_thread(host.images.in_base64, images)
            process = await host.processes.start(command, launcher.workspace.root, environment, log)
            try:
                await process.answer(sandbox.opening(settings, encoded), sandbox.START_SECONDS)
            except (Died, TimeoutError):
                raise BenchtrailError(f"the sandbox did not start. {end_of(log)}") from None
        return cls(process, settings)

    @property
    def is_alive(self) -> bool:
        return not self._process.is_killed

    def close(self) -> None:
        self._process.kill()

    async def run(self, code: str, host: Host) -> Record:
        """The tool's output. It says whether the code was `stopped`, and so must not run again."""
        async with _cores(host):
            self._pause(False)
            _, answer = self._process.ask({"code": code})
            excess = await self._watch(answer, host)
            self._pause(True)  # or its threads would work on, unwatched
        try:
            if excess:
                raise Died(excess)
            return self._output(answer.result())
        except (Died, KeyError, TypeError, ValueError, BadImage):
            self.close()
            return {"text": f"Error: {excess or 'Python crashed'}. {UNDONE}", "stopped": True}

    def _output(self, said: Record) -> Record:
        text, is_late = str(said["text"])[: 2 * sandbox.MOST_OUTPUT], bool(said["is_late"])
        images = [made(pybase64.b64decode(data)) for data in said["images"]]
        if is_late:
            text = f"{text}\nError: {self._too_long}.".lstrip()
        return {"text": text, "images": images, "stopped": is_late}

    @property
    def _too_long(self) -> str:
        return f"the code timed out after {self._settings.timeout:g} s"

    async def _watch(self, answer: "asyncio.Future[Record]", host: Host) -> str | None:
        """Gives the limit that it broke, if any. The system's own limits hold for each process
        alone, and that on their number does not hold for root."""
        began, seconds = time.monotonic(), self._settings.timeout
        while not (await asyncio.wait([answer], timeout=TICK))[0]:
            if host.closing.is_set():
                raise Postponed
            if time.monotonic() - began > seconds + 2 * sandbox.GRACE:
                return self._too_long
            with suppress(psutil.Error):
                family = self._outer.children(recursive=True)
                if len(family) > sandbox.MOST_PROCESSES:
                    return f"the code started over {sandbox.MOST_PROCESSES} processes"
                own = (each.memory_info() for each in family)
                if (
                    sum(m.rss - getattr(m, "shared", 0) for m in own) >> 20
                    > self._settings.memory_mb
                ):
                    return f"the code took over {self._settings.memory_mb} MB of memory"
        return self._too_long if answer.exception() and time.monotonic() - began > seconds else None

    def _pause(self, is_wanted: bool) -> None:
        with suppress(psutil.Error):
            for process in self._inner[-1:]:
                process.suspend() if is_wanted else process.resume()


def _cores(host: Host) -> asyncio.Semaphore:
    """Code that had to share a core would time out through no fault of its own."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return host.processes.shared("cores", lambda: asyncio.Semaphore(max(2, count or 2)))
