"""One run of the workflow: what its jobs share, and whether it still goes on."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO, Self

from benchtrail.core import files, records
from benchtrail.core.errors import BenchtrailError
from benchtrail.core.workspace import Workspace

VARIABLE = "BENCHTRAIL_RUN"  # tells a job which run it belongs to
THREADS = re.compile(r"(OMP|GOTO|OPENBLAS|MKL|NUMEXPR)_NUM_THREADS|VECLIB_MAXIMUM_THREADS")


class Run:
    def __init__(self, workspace: Workspace, name: str | None = None) -> None:
        """With a name, it is a run that another process began."""
        self._workspace, self.is_joined = workspace, bool(name)
        self.name = name or os.urandom(8).hex()
        self.folder = workspace.state("runs", self.name)
        self.config_path = self.folder / "config.json"
        self._alive_path = self.folder / "alive"
        self._alive: BinaryIO | None = None
        self._relayed: dict[Path, int] = {}  # the bytes of each job's messages that were given out

    @classmethod
    def latest(cls, workspace: Workspace) -> Self | None:
        """The one at work in the workspace, or else the last one."""
        begun = workspace.state("runs").glob("*/alive")
        return next((cls(workspace, path.parent.name) for path in begun), None)

    def lock_workspace(self) -> BinaryIO | None:
        """None if another run has it. Unlike Snakemake's lock, it ends even with `kill -9`."""
        try:
            return files.lock(self._workspace.state("locks", "run"), wait=False)
        except BlockingIOError:
            return None

    def hold_workspace(self) -> BinaryIO:
        """The same lock, for a command that must not work beside a run."""
        if not (lock := self.lock_workspace()):
            raise BenchtrailError("A run is at work in this workspace. Try again when it ends.")
        return lock

    def begin(self) -> None:
        shutil.rmtree(self.folder.parent, ignore_errors=True)
        self._alive = files.lock(self._alive_path)

    def end(self) -> None:
        """The death of the process that began the run has the same effect."""
        if self._alive:
            self._alive.close()

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def is_alive(self) -> bool:
        return files.is_locked(self._alive_path)

    def is_over(self) -> bool:
        return self.is_joined and not self.is_alive()

    def open_console(self) -> None:
        (self.folder / "messages").mkdir(exist_ok=True)

    def has_console(self) -> bool:
        return (self.folder / "messages").is_dir() and self.is_alive()

    def tell(self, job: str, text: str) -> None:
        """A file for each job, since appending to one is not safe on a shared disk."""
        with self._note_path("messages", job).open("ab") as file:
            file.write(records.utf8(text))

    def new_messages(self) -> Iterator[str]:
        for path in self.folder.glob("messages/*"):
            with path.open("rb") as file:
                start = self._relayed.get(path, 0)
                file.seek(start)
                lines, end, _ = file.read().rpartition(b"\n")
            self._relayed[path] = start + len(lines + end)
            yield from [lines.decode(errors="replace")] if end else []

    def plan(self, jobs: Iterable[str]) -> None:
        self.note("run", "jobs", "\n".join(jobs))

    def planned(self) -> set[str]:
        """The names of the jobs that it is to do. A target may ask for fewer than are stale."""
        return set((self.noted("run", "jobs") or "").split())

    def is_done(self, job: str) -> bool:
        return self.noted("done", job) is not None

    def done(self) -> set[str]:
        return set(self.notes("done"))

    def note_failure(self, job: str, why: str) -> None:
        self.note("failures", job, f"{job}\n{why}")

    def failures(self) -> dict[str, str]:
        notes = (note.partition("\n") for note in self.notes("failures"))
        return {job: why for job, _, why in notes}

    def note(self, topic: str, name: str, text: str = "") -> None:
        files.write(self._note_path(topic, name), records.utf8(text))

    def noted(self, topic: str, name: str) -> str | None:
        path = self._note_path(topic, name)
        return path.read_text("utf-8") if path.exists() else None

    def notes(self, topic: str) -> list[str]:
        return [path.read_text("utf-8") for path in self.folder.glob(f"{topic}/[!.]*")]

    def _note_path(self, topic: str, name: str) -> Path:
        return self.folder / topic / records.digest(name)[:16]


def child_environment() -> dict[str, str]:
    """Snakemake holds a job to one thread. That is not meant for a model that it starts."""
    return {name: value for name, value in os.environ.items() if not THREADS.match(name)}


def switched_on(variable: str) -> bool:
    return os.environ.get(variable, "").lower() not in ("", "0", "false", "no")


def retrying_failed() -> bool:
    return switched_on("BENCHTRAIL_RETRY_FAILED")


def accepting_failed() -> bool:
    """Whether the user vouches that the failures of this run are the samples' own."""
    return switched_on("BENCHTRAIL_ACCEPT_FAILED")
