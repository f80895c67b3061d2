"""Before any job: every stored reply goes into the journal, and none may be missing."""

import os
from contextlib import suppress
from pathlib import Path

from benchtrail import layout, records, run
from benchtrail.errors import BenchtrailError, listing
from benchtrail.hashing import Hashes
from benchtrail.inference.journal import Journal
from benchtrail.inference.requests import WHO, entries, identity
from benchtrail.provenance import dvclock, receipts
from benchtrail.provenance.jobs import Job, Jobs
from benchtrail.records import Record


def secure_replies(jobs: Jobs, planned: list[Job]) -> None:
    missing = adopt_replies(jobs, planned)
    if run.switched_on("BENCHTRAIL_REPAY"):
        return
    if unvouched := [layout.receipt(job.name) for job in planned if _lacks_receipt(job)]:
        problem = "These receipts are damaged or missing, so paid replies cannot be used:"
        raise _refusal(problem, unvouched, "Restore them with Git.")
    if missing:
        problem = "Receipts record paid replies that are neither here nor in the journal:"
        behind = f" {dvclock.BEHIND}" if dvclock.is_behind() else ""
        raise _refusal(problem, missing, f"Run `dvc pull` to get them.{behind}")


def adopt_replies(jobs: Jobs, planned: list[Job]) -> list[str]:
    """Gives the files whose replies the planned jobs might buy a second time."""
    journal, hashes, missing = Journal(), Hashes(), []
    current = {job.name for job in jobs.all}
    paying = {job.name: job for job in planned if _may_pay(job)}
    askers = [who for job in paying.values() for who in _askers(job.settings)]
    config = jobs.project.config
    served = [identity(m) for m in (*config.models.values(), *config.judges.values()) if m.serve]
    names = [name for name in receipts.stored() if name.startswith(("infer/", "judge/"))]
    # The last file to be adopted wins a request that two people bought.
    for name in sorted(names, key=lambda name: (name in current, name in paying)):
        if not (receipt := receipts.read(name)) or "predictions" in receipt["settings"]:
            continue
        path, sha = next(iter(receipt["wrote"].items()))
        own = _askers(receipt["settings"])
        needed = name in paying or any(who in askers for who in own)
        if hashes(path) == sha:
            if needed or not journal.knows(sha):
                journal.adopt(sha, entries(records.read(path)))
        elif needed and any(_is_paid(who, served) for who in own) and not journal.holds(sha):
            missing.append(path)
    hashes.save()
    return missing


def set_aside(planned: list[Job]) -> None:
    """Snakemake deletes a job's output before the job. If it then fails, the replies that were
    published must not drop out of DVC."""
    for job in filter(_may_pay, planned):
        with suppress(OSError):
            os.link(job.outputs[0], _aside(job))


def put_back(planned: list[Job]) -> None:
    for job in filter(_may_pay, planned):
        if _aside(job).exists() and not Path(job.outputs[0]).exists():
            Path(job.outputs[0]).parent.mkdir(parents=True, exist_ok=True)
            _aside(job).replace(job.outputs[0])


def _refusal(problem: str, paths: list[str], remedy: str) -> BenchtrailError:
    override = "To buy the replies again instead, set BENCHTRAIL_REPAY=1."
    return BenchtrailError(f"{listing(problem, paths, 10)}\n{remedy} {override}")


def _aside(job: Job) -> Path:
    return run.folder() / f"aside-{records.digest(job.name)[:16]}"


def _may_pay(job: Job) -> bool:
    return job.step in ("infer", "judge")


def _lacks_receipt(job: Job) -> bool:
    paid = _may_pay(job) and any(_is_paid(who, []) for who in _askers(job.settings))
    if not paid or receipts.read(job.name):
        return False
    if not Path(job.outputs[0]).exists():
        return Path(layout.receipt(job.name)).exists()
    journal = Journal()
    return not all(key in journal for key, _ in entries(records.read(job.outputs[0])))


def _askers(settings: Record) -> list[Record]:
    found = (settings, settings.get("judge", {}), settings.get("embedder", {}))
    return [{key: entry[key] for key in WHO} for entry in found if "endpoint" in entry]


def _is_paid(who: Record, served: list[Record]) -> bool:
    return who not in served and not who["endpoint"].startswith("command ")
