"""Decides which jobs must run, from receipts and file contents. Times play no part."""

from collections.abc import Callable, Container

from benchtrail.core import run
from benchtrail.core.hashing import Hashes
from benchtrail.provenance import code, dag, receipts, retired, sources
from benchtrail.provenance.jobs import AnyJob, Jobs
from benchtrail.provenance.receipts import Receipt


def stale_jobs(jobs: Jobs, doubted: Container[AnyJob] = ()) -> list[AnyJob]:
    """In an order that can be run. The `doubted` are stale whatever their receipts say."""
    workspace = jobs.project.workspace
    hashes, kept = Hashes(workspace), {job: job.receipt() for job in jobs.all}
    stale: dict[AnyJob, None] = {}
    for job, receipt in kept.items():
        sources.check_present(job, receipt)
        if (
            receipt is None
            or job in doubted
            or any(need in stale for need in job.needs)
            or receipt.settings != job.settings.record()
            or receipt.code.digest != code.digest(job)
            or receipt.read != {path: hashes(path) for path in job.reads}
            or any(hashes(path) != sha for path, sha in receipt.files(workspace, hashes))
            or receipt.basis != basis(job, kept.get)
            or sources.changed(job, receipt, hashes)
            or sources.changed_code(job, receipt)
            or (run.retrying_failed() and _has_failures(job, receipt))
            or (job.step is dag.REPORT and retired.leftovers(jobs, hashes))
        ):
            stale[job] = None
    hashes.save()
    return list(stale)


def basis(job: AnyJob, receipt_of: Callable[[AnyJob], Receipt | None]) -> str | None:
    return receipts.basis(map(receipt_of, job.upstream)) if job.step.cites else None


def has_same_settings(job: AnyJob, receipt: Receipt) -> bool:
    """In any of the forms in which a release has stored them."""
    forms = [job.settings, job.settings.earlier_form()]
    forms += [form.spelled_out(job.kind) for form in forms] if job.benchmark else []
    return any(receipt.settings == form.record() for form in forms)


def edited(jobs: Jobs) -> set[AnyJob]:
    """Those whose config or source differs from what their results were made with."""
    hashes = Hashes(jobs.project.workspace)

    def is_edited(job: AnyJob) -> bool:
        receipt = job.receipt()
        if not receipt or not has_same_settings(job, receipt):
            return True
        return bool(sources.changed(job, receipt, hashes))

    return {job for job in jobs.all if job.step is not dag.PAGE and is_edited(job)}


def _has_failures(job: AnyJob, receipt: Receipt) -> bool:
    return job.step is dag.INFER and bool(dag.INFER.facts.of(receipt.facts).failed)
