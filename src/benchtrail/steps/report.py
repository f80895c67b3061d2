"""Writes the numbers, and clears away what cells outside the config have left."""

import sys

from benchtrail import files, interrupts, layout
from benchtrail.errors import some
from benchtrail.hashing import Hashes
from benchtrail.history import unfinished
from benchtrail.provenance import retired
from benchtrail.provenance.jobs import Job, Jobs
from benchtrail.provenance.settings import ReportSettings
from benchtrail.provenance.snapshot import Snapshot
from benchtrail.report import frames, leaderboard, summary
from benchtrail.report.cells import cells_of
from benchtrail.report.overall import with_overall
from benchtrail.steps.output import Done


def run(job: Job[ReportSettings]) -> Done:
    made, workspace = compute(job), job.workspace
    interrupts.check(job.project.run)
    for path, content in made.items():
        files.write(workspace / path, content)
    if names := retired.leftovers(Jobs(job.project), Hashes(workspace)):
        retired.remove(workspace, names)
        print(
            f"report: removed {some(names, 6)}, which the config no longer has. Replies that were "
            "bought here or pushed are kept, so putting a cell back is free.",
            file=sys.stderr,
        )
    if not job.project.is_overridden:
        unfinished.discard_all(workspace)
    return Done(side_files=[layout.MODELS])  # the rules of 0.1.0 do not know it


def compute(job: Job[ReportSettings]) -> dict[str, bytes]:
    cells = with_overall(cells_of(Snapshot(job.workspace), job.settings), job.settings)
    figures = frames.summary(cells)
    return {
        layout.SUMMARY: summary.table(figures),
        layout.METRICS: summary.metrics(figures),
        layout.LEADERBOARD: leaderboard.document(job.settings.title, cells),
        layout.COSTS: summary.costs(frames.costs(cells)),
        layout.MODELS: summary.models(frames.models(cells)),
    }
