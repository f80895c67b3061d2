"""Runs jobs one after another in this process, for a command that needs a few of them itself."""

from benchtrail.provenance import dag
from benchtrail.provenance.jobs import AnyJob, Jobs
from benchtrail.steps import entry, send


def execute(jobs: Jobs, planned: list[AnyJob]) -> None:
    """The same `send` jobs come before each job as in the rules. The first failure is raised."""
    jobs.project.run.plan(job.name for job in planned)
    for step in dag.STEPS.values():
        due = [job for job in planned if job.step is step]
        for endpoint, shard in send.shares_for(due):
            send.run(jobs, step, endpoint, shard)
        for job in due:
            entry.execute(job)
