"""The last words of a failed run: what is missing, and what to do."""

import os
import shlex

from benchtrail.core import dvc_internals, layout
from benchtrail.project import Project
from benchtrail.provenance import dag
from benchtrail.provenance.history import unfinished
from benchtrail.provenance.jobs import AnyJob
from benchtrail.workflow.lifetime import LAUNCHER

LINES_EACH = 24
SAID_BETTER = ("Exiting because a job execution failed", "At least one job did not complete")


def of_failed_run(project: Project, planned: list[AnyJob]) -> str:
    lines = ["", "The run did not finish. Every reply so far is kept, and is not bought again."]
    failed = project.run.failures()
    if not failed:
        lines.append("A job failed, was killed or could not start. Snakemake says which, above.")
    for name, why in sorted(failed.items()):
        first, *rest = why.rstrip().split("\n")
        if len(rest) > LINES_EACH:
            rest = [*rest[:LINES_EACH], f"... see logs/{name}.log"]
        lines += [f"- {name}: {first}", *(f"  {line}" for line in rest)]
    if any(job.step is dag.REPORT and not project.run.is_done(job.name) for job in planned):
        exists = (project.workspace / layout.SUMMARY).exists()
        lines.append(f"{layout.SUMMARY} {'is out of date' if exists else 'was not written'}.")
    models = sorted({job.model for job in planned if job.step is dag.INFER and job.name in failed})
    if models and len(models) < len(project.config.models) and LAUNCHER not in os.environ:
        is_swept = any(project.config.models[model].matrix for model in models)
        how = "list the other values of its `matrix`" if is_swept else "remove that from `models`"
        lines.append(
            f"To publish without {', '.join(models)}, {how} in {layout.CONFIG} and run again. "
            "Putting it back later costs nothing for the replies that it has."
        )
    if LAUNCHER in os.environ and any(job.name in failed and not job.model for job in planned):
        folder = shlex.quote(str(project.workspace.root.absolute()))
        lines.append(
            f"If the remedy is a key of the config, run `benchtrail init {folder}`, and set it in "
            f"{layout.CONFIG} there. Otherwise, mend the cause and run the same line again."
        )
    has_finished_any = any(job.step.answers and project.run.is_done(job.name) for job in planned)
    has_replies = has_finished_any or unfinished.replies(project.workspace)
    if has_replies and dvc_internals.has_remote(project.workspace.root):
        lines.append("For a colleague to go on, run `benchtrail handover`, then push and commit.")
    return "\n".join(lines)
