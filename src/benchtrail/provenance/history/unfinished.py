"""The replies of a cell that is not finished, kept beside its output so that DVC carries them.

They are written as they arrive, since a run that is killed has no last step. A note of the same
name lies among the receipts, so that Git's history can tell who was asked.
"""

import os
from contextlib import suppress
from pathlib import Path

from benchtrail.core import files, layout, records
from benchtrail.core.records import Record, Stored
from benchtrail.core.workspace import Workspace
from benchtrail.inference import segments
from benchtrail.inference.journal import Journal, doubt_key
from benchtrail.provenance import dag
from benchtrail.provenance.history import tries
from benchtrail.provenance.jobs import AnyJob

SUFFIX = ".unfinished"


class Note(Stored):
    job: str
    settings: Record
    unfinished: str  # the file's path


class Recording:
    """Stands in for the journal. Once an answer is lacking, it copies each one that the job has."""

    def __init__(self, job: AnyJob, journal: Journal) -> None:
        self._job, self._journal = job, journal
        self._seen, self._unwritten = set[str](), list[str]()
        self._earlier: set[str] | None = None
        self._file: Path | None = None

    def get(self, key: str) -> Record | None:
        if (value := self._journal.get(key)) is None:
            if self._earlier is None:
                lines = (line for path in replies_of(self._job) for line in segments.scan(path))
                self._earlier = {line[0] for line in lines if line}
        elif key not in self._seen:
            if not self._seen and self._job.step is dag.INFER:
                with suppress(OSError):
                    tries.note(self._job, self._journal)
            self._seen.add(key)
            self._unwritten.append(key)
        if self._earlier is not None and self._unwritten:
            keys, self._unwritten = [k for k in self._unwritten if k not in self._earlier], []
            with suppress(OSError):  # the journal has them, whatever becomes of this copy
                self._append(keys)
        return value

    def _append(self, keys: list[str]) -> None:
        if not keys or not (file := self._file or self._create()):
            return
        descriptor = os.open(file, os.O_WRONLY | os.O_APPEND)  # a later run may have removed it
        try:
            for key in keys:
                files.write_all(
                    descriptor, segments.line(key, records.encode(self._journal.get(key)))
                )
        finally:
            os.close(descriptor)

    def _create(self) -> Path | None:
        job, ending = self._job, f".{os.urandom(8).hex()}{SUFFIX}"
        if not job.project.run.is_over():
            note = Note(
                job.name, job.settings.record(), job.outputs[0].removesuffix(".jsonl") + ending
            )
            files.write(job.workspace / f"{layout.RECEIPTS}/{job.name}{ending}", records.line(note))
            file = job.workspace / note.unfinished
            files.write(file, b"")
            self._file = file
        return self._file


def replies_of(job: AnyJob) -> list[Path]:
    return sorted(job.output.parent.glob(f"{job.model}.*{SUFFIX}"))


def replies(workspace: Workspace) -> list[Path]:
    """Those of every cell."""
    folders = (Path(step.files("*", "*")[0]).parent for step in dag.STEPS.values() if step.answers)
    return sorted(path for folder in folders for path in workspace.root.glob(f"{folder}/*{SUFFIX}"))


def notes(workspace: Workspace, job: str = "*/*/*") -> list[Path]:
    return sorted((workspace / layout.RECEIPTS).glob(f"{job}.*{SUFFIX}"))


def review(job: AnyJob, journal: Journal) -> None:
    """Takes out the replies that were set aside since, and marks those that are in doubt, so that
    a colleague scores neither."""
    for path in replies_of(job):
        with suppress(OSError):  # as in `Recording`
            held = [line[0] for line in segments.scan(path) if line]
            due = dict.fromkeys(k for key in held for k in (key, doubt_key(key)) if k in journal)
            if list(due) != held:
                lines = (segments.line(key, records.encode(journal.get(key))) for key in due)
                files.write(path, b"".join(lines))


def discard(job: AnyJob) -> None:
    for path in (*replies_of(job), *notes(job.workspace, job.name)):
        path.unlink()


def discard_all(workspace: Workspace) -> None:
    for path in (*replies(workspace), *notes(workspace)):
        path.unlink()
