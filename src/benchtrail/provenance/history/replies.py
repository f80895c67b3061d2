"""Stored replies, wherever they are: gets them into the journal before anything is bought."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from benchtrail.core import git, layout, records
from benchtrail.core.hashing import Hashes
from benchtrail.core.records import Record
from benchtrail.core.workspace import Workspace
from benchtrail.inference import segments
from benchtrail.inference.journal import Journal
from benchtrail.inference.replies import Entry
from benchtrail.inference.requests import Target
from benchtrail.provenance import dag, receipts
from benchtrail.provenance.history import unfinished
from benchtrail.provenance.history.archive import Archive, Wanted
from benchtrail.provenance.jobs import AnyJob, Jobs

STEPS = [step for step in dag.STEPS.values() if step.answers]


class ReplyFile(NamedTuple):
    """A file of replies, as its receipt or its note describes it."""

    job: str
    wanted: Wanted
    targets: list[Target]
    image_limits: Record
    is_of_an_agent: bool  # whose calls have parameters of their own

    @property
    def label(self) -> str:
        """What the journal remembers it by."""
        return self.wanted.sha256 or records.digest(self.wanted.path)

    def may_answer(self, asked: Iterable[Target]) -> bool:
        """Only requests to the same model, with the same parameters, can have the same keys."""
        return any(
            own.identity == target.identity and (self.is_of_an_agent or own.params == target.params)
            for target in asked
            for own in self.targets
        )


def adopt_checked_out(jobs: Jobs, planned: list[AnyJob], journal: Journal) -> list[ReplyFile]:
    """Gives those that the receipts here describe, but that are absent."""
    workspace, absent = jobs.project.workspace, []
    hashes, asked = Hashes(workspace), asked_by(planned)
    current, due = {job.name for job in jobs.all}, {job.name for job in planned}
    # The last file to be adopted wins a request that two people bought.
    for name in sorted(receipts.stored(workspace), key=lambda name: (name in current, name in due)):
        step = dag.STEPS.get(name.partition("/")[0])
        if step not in STEPS or not (receipt := receipts.read(workspace, name)):
            continue
        if not (stored := _described(receipt.record() | {"job": name})):
            continue
        is_needed = name in due or stored.may_answer(asked)
        if hashes(stored.wanted.path) != stored.wanted.sha256:
            absent.append(stored)
        elif is_needed or not journal.knows(stored.label):
            _adopt(stored, workspace / stored.wanted.path, journal, wins=True)
    hashes.save()
    for path in unfinished.replies(workspace):
        journal.fill(segments.entries(path))
    return [stored for stored in absent if _is_lacking(stored, asked, journal)]


def adopt_history(
    archive: Archive, known: Iterable[ReplyFile], asked: list[Target], journal: Journal
) -> list[ReplyFile]:
    """Of those that might answer a request, gives the ones that cannot be had."""
    distinct: dict[str, ReplyFile] = {}
    for stored in known:
        if stored.may_answer(asked):
            journal.remember_limits(stored.image_limits)
            distinct.setdefault(stored.label, stored)
    lacking = {s.wanted: s for s in distinct.values() if _is_lacking(s, asked, journal)}
    for wanted, file in archive.find(lacking):
        if file:
            _adopt(lacking.pop(wanted), file, journal, wins=False)
    return list(lacking.values())


def in_history(workspace: Workspace) -> Iterator[ReplyFile]:
    folders = (f"{layout.RECEIPTS}/{step.name}" for step in STEPS)
    for commit, content in git.versions(workspace.origin, *folders):
        with suppress(ValueError):  # committed with conflict markers
            if stored := _described(json.loads(content), commit):
                yield stored


def asked_by(jobs: Iterable[AnyJob]) -> list[Target]:
    targets = (target for job in jobs for target in job.settings.targets.values())
    return list({records.digest(target.record()): target for target in targets}.values())


def entries(job: str, file: Path) -> Iterator[Entry]:
    line_type = dag.STEPS[job.partition("/")[0]].answers
    assert line_type
    for line in records.read(file, line_type):
        yield from line.entries()


def _described(record: Record, commit: str = "") -> ReplyFile | None:
    """From a receipt or a note. None where it asked nobody, or is neither."""
    try:
        settings = dag.STEPS[record["job"].partition("/")[0]].settings.of(record["settings"])
        path, sha = (
            next(iter(record["wrote"].items()))
            if "wrote" in record
            else (record["unfinished"], None)
        )
    except (KeyError, TypeError, ValueError, AttributeError, StopIteration):
        return None
    targets, limits = list(settings.targets.values()), record["settings"].get("image_limits", {})
    wanted, is_of_an_agent = Wanted(path, sha, commit), bool(record["settings"].get("program"))
    return (
        ReplyFile(record["job"], wanted, targets, limits, is_of_an_agent)
        if settings.roles
        else None
    )


def _is_lacking(stored: ReplyFile, asked: list[Target], journal: Journal) -> bool:
    return stored.may_answer(asked) and not journal.holds(stored.label)


def _adopt(stored: ReplyFile, file: Path, journal: Journal, wins: bool) -> None:
    found = entries(stored.job, file) if stored.wanted.sha256 else segments.entries(file)
    journal.remember(stored.label, journal.fill(found, wins))
    journal.remember_limits(stored.image_limits)
