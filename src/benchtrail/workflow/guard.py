"""Before any job: every stored reply goes into the journal, and none may be missing."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from benchtrail import dvc_internals, layout, records, run
from benchtrail.errors import BenchtrailError, listing
from benchtrail.hashing import Hashes
from benchtrail.inference.journal import Journal
from benchtrail.inference.replies import Entry, Judged, Response
from benchtrail.inference.requests import Target
from benchtrail.provenance import dag, receipts
from benchtrail.provenance.jobs import AnyJob, Jobs
from benchtrail.records import Record


def secure_replies(jobs: Jobs, planned: list[AnyJob]) -> None:
    missing = adopt_replies(jobs, planned)
    if run.switched_on("BENCHTRAIL_REPAY"):
        return
    if unvouched := [layout.receipt(job.name) for job in planned if _lacks_receipt(job)]:
        problem = "These receipts are damaged or missing, so paid replies cannot be used:"
        raise _refusal(problem, unvouched, "Restore them with Git.")
    if missing:
        problem = "Receipts record paid replies that are neither here nor in the journal:"
        behind = dvc_internals.lock_warning(jobs.project.workspace.root)
        raise _refusal(problem, missing, f"Run `dvc pull` to get them. {behind}".strip())


def adopt_replies(jobs: Jobs, planned: list[AnyJob]) -> list[str]:
    """Gives the files whose replies the planned jobs might buy a second time."""
    workspace, config = jobs.project.workspace, jobs.project.config
    journal, hashes, missing = Journal(workspace), Hashes(workspace), []
    current, due = {job.name for job in jobs.all}, {job.name for job in planned}
    asked = [target.identity for job in planned for target in job.settings.targets.values()]
    entries = (*config.models.values(), *config.judges.values())
    served = [Target.from_config(model).identity for model in entries if model.serve]
    # The last file to be adopted wins a request that two people bought.
    for name in sorted(receipts.stored(workspace), key=lambda name: (name in current, name in due)):
        step = dag.STEPS.get(name.partition("/")[0])
        if not step or not step.answers or not (receipt := receipts.read(workspace, name)):
            continue
        settings, (path, sha) = step.settings.of(receipt.settings), receipt.output
        own = [target.identity for target in settings.targets.values()]
        needed = name in due or any(who in asked for who in own)
        if hashes(path) == sha:
            if settings.roles and (needed or not journal.knows(sha)):
                journal.adopt(sha, _entries(workspace / path, step.answers))
        elif needed and any(_is_paid(who, served) for who in own) and not journal.holds(sha):
            missing.append(path)
    hashes.save()
    return missing


def set_aside(planned: list[AnyJob]) -> None:
    """Snakemake deletes a job's output before the job. If it then fails, the replies that were
    published must not drop out of DVC."""
    for job in (job for job in planned if job.step.answers):
        with suppress(OSError):
            os.link(job.output, _aside(job))


def put_back(planned: list[AnyJob]) -> None:
    for job in planned:
        if _aside(job).exists() and not job.output.exists():
            job.output.parent.mkdir(parents=True, exist_ok=True)
            _aside(job).replace(job.output)


def _refusal(problem: str, paths: list[str], remedy: str) -> BenchtrailError:
    override = "To buy the replies again instead, set BENCHTRAIL_REPAY=1."
    return BenchtrailError(f"{listing(problem, paths, 10)}\n{remedy} {override}")


def _aside(job: AnyJob) -> Path:
    return job.project.run.folder / f"aside-{records.digest(job.name)[:16]}"


def _lacks_receipt(job: AnyJob) -> bool:
    paid = any(_is_paid(target.identity, []) for target in job.settings.targets.values())
    if not job.step.answers or not paid or job.receipt():
        return False
    if not job.output.exists():
        return (job.workspace / layout.receipt(job.name)).exists()
    journal = Journal(job.workspace)
    return not all(key in journal for key, _ in _entries(job.output, job.step.answers))


def _entries(path: Path, kind: type[Response | Judged]) -> Iterator[Entry]:
    for line in records.read(path, kind):
        yield from line.entries()


def _is_paid(who: Record, served: list[Record]) -> bool:
    return who not in served and not who["endpoint"].startswith("command ")
