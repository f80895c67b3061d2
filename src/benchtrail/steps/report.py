"""Writes the numbers, and removes the scores of cells that the config no longer has."""

from benchtrail import files, interrupts, layout
from benchtrail.provenance import dag, receipts
from benchtrail.provenance.jobs import Job
from benchtrail.provenance.settings import ReportSettings
from benchtrail.provenance.snapshot import Snapshot
from benchtrail.report import frames, leaderboard, summary
from benchtrail.report.cells import cells_of
from benchtrail.steps.output import Done


def run(job: Job[ReportSettings]) -> Done:
    made, workspace = compute(job), job.workspace
    interrupts.check(job.project.run)
    for path, content in made.items():
        files.write(workspace / path, content)
    # Their replies stay: they were paid for, and a colleague may have no other copy.
    current = {need.name for need in job.needs}
    for name in receipts.stored(workspace):
        step, *cell = name.split("/")
        if step == dag.SCORE.name and name not in current:
            for path in (*dag.SCORE.files(*cell), layout.receipt(name)):
                (workspace / path).unlink(missing_ok=True)
    return Done()


def compute(job: Job[ReportSettings]) -> dict[str, bytes]:
    cells = cells_of(Snapshot(job.workspace), job.settings)
    figures = frames.summary(cells)
    return {
        layout.SUMMARY: summary.table(figures),
        layout.METRICS: summary.metrics(figures),
        layout.LEADERBOARD: leaderboard.document(job.settings.title, cells),
        layout.COSTS: summary.costs(frames.costs(cells)),
    }
