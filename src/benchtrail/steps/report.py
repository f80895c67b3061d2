"""Writes the numbers, and removes the scores of cells that the config no longer has."""

from pathlib import Path

from benchtrail import files, layout
from benchtrail.project import Project
from benchtrail.provenance import receipts
from benchtrail.provenance.jobs import Job
from benchtrail.provenance.snapshot import Snapshot
from benchtrail.report import leaderboard, summary
from benchtrail.report.cells import cells_of
from benchtrail.steps.entry import Done


def run(project: Project, job: Job) -> Done:
    for path, content in compute(job).items():
        files.write(path, content)
    # Their replies stay: they were paid for, and a colleague may have no other copy.
    current = {need.name for need in job.needs}
    for name in receipts.stored():
        if name.startswith("score/") and name not in current:
            Path(layout.scores(*name.split("/")[1:])).unlink(missing_ok=True)
            Path(layout.receipt(name)).unlink()
    return Done()


def compute(job: Job) -> dict[str, bytes]:
    cells = cells_of(Snapshot(), job.settings)
    return {
        layout.SUMMARY: summary.table(cells),
        layout.METRICS: summary.metrics(cells),
        layout.LEADERBOARD: leaderboard.document(job.settings["title"], cells),
        layout.COSTS: summary.costs(cells),
    }
