"""The last words of a failed run: what is missing, and what to do."""

from pathlib import Path

from benchtrail import layout, run
from benchtrail.provenance.jobs import Job, Jobs

LINES_EACH = 24


def of_failed_run(jobs: Jobs, planned: list[Job]) -> str:
    lines = ["", "The run did not finish. Every reply so far is kept, and is not bought again."]
    failed = {job: why for job in planned if (why := _failure(jobs, job))}
    if keys := run.noted("failures", "check_keys"):
        lines.append(keys)
    elif not failed:
        lines.append("A job was killed or could not start. Snakemake's messages above say which.")
    for job, why in failed.items():
        first, *rest = why.rstrip().split("\n")
        if len(rest) > LINES_EACH:
            rest = [*rest[:LINES_EACH], f"... see logs/{job.name}.log"]
        lines += [f"- {job.name}: {first}", *(f"  {line}" for line in rest)]
    if any(job.step == "report" for job in planned) and _unfinished(failed):
        exists = Path(layout.SUMMARY).exists()
        lines.append(f"{layout.SUMMARY} {'is out of date' if exists else 'was not written'}.")
    models = sorted({job.model for job in failed if job.step == "infer"})
    if models and len(models) < len(jobs.project.config.models):
        lines.append(
            f"To publish without {', '.join(models)}, remove that from `models` in {layout.CONFIG} "
            "and run again. Putting it back later costs nothing for the replies that it has."
        )
    return "\n".join(lines)


def _failure(jobs: Jobs, job: Job) -> str:
    shards = jobs.project.config.models[job.model].shards if job.step == "infer" else 0
    names = [job.name, *(f"{job.name}.{shard}" for shard in range(shards))]
    return "\n".join(filter(None, (run.noted("failures", name) for name in names)))


def _unfinished(failed: dict[Job, str]) -> bool:
    return not failed or any(job.step != "page" for job in failed)
