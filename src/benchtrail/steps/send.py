"""Fills the journal for all the due cells at one endpoint. It writes no result and no receipt.

What it cannot get is no failure of its own: each cell's next job reports that, so the other cells
go on.
"""

from collections.abc import Iterable
from functools import lru_cache

from benchtrail.inference.journal import Journal
from benchtrail.inference.sending import grouping
from benchtrail.project import Project
from benchtrail.provenance import dag
from benchtrail.provenance.jobs import AnyJob, Jobs
from benchtrail.steps import asking, entry


def main() -> None:
    given = entry.parser("send", "step", "endpoint", "shard").parse_args()
    with entry.reported(job_name(given.step, given.endpoint, given.shard), given.log):
        jobs = Jobs(entry.project_of_this_run())
        run(jobs, dag.STEPS[given.step], given.endpoint, int(given.shard))


def run(jobs: Jobs, step: dag.AnyStep, endpoint: str, shard: int = 0) -> None:
    names = endpoints(jobs.project, step)[endpoint]
    calls = [
        call for job in ready(jobs, step) for call in asking.calls_of(job) if call.name in names
    ]
    if calls:
        journal, shards = Journal(jobs.project.workspace), grouping.shards(calls[0].model)
        asking.send(calls, job_name(step.name, endpoint, shard), journal, shard, shards)


def job_name(step: str, endpoint: str, shard: int) -> str:
    return f"send/{step}/{endpoint}.{shard}"


def shares_for(jobs: Iterable[AnyJob]) -> list[tuple[str, int]]:
    """The endpoint and the shard of each `send` job that must come before these jobs."""
    shares = (
        (endpoint, shard)
        for job in jobs
        if job.step.answers
        for call in asking.calls_of(job)
        for endpoint, names in endpoints(job.project, job.step).items()
        if call.name in names
        for shard in range(grouping.shards(call.model))
    )
    return list(dict.fromkeys(shares))


@lru_cache(maxsize=2)
def endpoints(project: Project, step: dag.AnyStep) -> dict[str, list[str]]:
    return grouping.grouped(project.config.models if step is dag.INFER else project.config.judges)


def ready(jobs: Jobs, step: dag.AnyStep) -> list[AnyJob]:
    """The step's jobs in this run, but for those whose inputs could not be made."""
    planned = jobs.project.run.planned()
    cells = [cell for cell in jobs.project.cells if step.job_name(*cell) in planned]
    return [job for cell in cells if (job := jobs.get(step, *cell)).is_ready(planned)]
