"""Before any job: every stored reply goes into the journal, and none may be missing."""

from benchtrail import records, run
from benchtrail.errors import BenchtrailError, listing
from benchtrail.hashing import Hashes
from benchtrail.inference.journal import Journal
from benchtrail.inference.requests import entries, identity
from benchtrail.provenance import receipts
from benchtrail.provenance.jobs import Job, Jobs
from benchtrail.records import Record

WHO = ("endpoint", "model", "revision")


def secure_replies(jobs: Jobs, planned: list[Job]) -> None:
    missing = adopt_replies(jobs, planned)
    if missing and not run.switched_on("BENCHTRAIL_REPAY"):
        raise BenchtrailError(
            listing(
                "Receipts record paid replies that are neither here nor in the journal:",
                missing,
                10,
            )
            + "\nRun `dvc pull` to get them. To buy them again instead, set BENCHTRAIL_REPAY=1."
        )


def adopt_replies(jobs: Jobs, planned: list[Job]) -> list[str]:
    """Gives the files whose replies the planned jobs might buy a second time."""
    journal, hashes, missing = Journal(), Hashes(), []
    current = {job.name for job in jobs.all}
    paying = {job.name: job for job in planned if job.step in ("infer", "judge")}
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


def _askers(settings: Record) -> list[Record]:
    found = (settings, settings.get("judge", {}), settings.get("embedder", {}))
    return [{key: entry[key] for key in WHO} for entry in found if "endpoint" in entry]


def _is_paid(who: Record, served: list[Record]) -> bool:
    return who not in served and not who["endpoint"].startswith("command ")
