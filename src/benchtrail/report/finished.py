"""Every cell that is finished, whatever became of the others and of the report."""

from contextlib import suppress

from benchtrail import layout
from benchtrail.errors import BenchtrailError
from benchtrail.hashing import sha256
from benchtrail.project import Project
from benchtrail.provenance import dag
from benchtrail.provenance.settings import CellSettings, ReportSettings
from benchtrail.provenance.snapshot import Revision, Snapshot
from benchtrail.report import frames
from benchtrail.report.cells import Cell, joined, no_results
from benchtrail.report.overall import with_overall
from benchtrail.report.scores import Figure, FigureId


def cells(snapshot: Snapshot, report: ReportSettings | None = None) -> list[Cell]:
    """Those of the report, and those scored since. A figure that the summary has is taken from
    there, which needs Git's files alone."""
    report = report or _settings(snapshot)
    named = (Cell(snapshot, name, shown) for name, shown in sorted(report.cells.items()))
    if not (found := with_overall(joined(cell for cell in named if cell.is_scored), report)):
        raise no_results(snapshot)
    receipt, content = snapshot.receipt(dag.REPORT.name), snapshot.tracked(layout.SUMMARY) or b""
    if receipt and sha256(content) == receipt.wrote[layout.SUMMARY]:
        stored = frames.read_summary(content)
        rows = stored.partition_by("benchmark", "model", "receipt", as_dict=True)
        for cell in found:
            if (own := rows.get((cell.benchmark, cell.model, cell.digest))) is not None:
                cell.figures = {
                    FigureId(task, part, metric): Figure(*numbers)
                    for _, task, part, _, metric, *numbers, _, _, _ in own.iter_rows()
                }
    return found


def _settings(snapshot: Snapshot) -> ReportSettings:
    receipt = snapshot.receipt(dag.REPORT.name)
    reported = ReportSettings.of(receipt.settings) if receipt else None
    if isinstance(snapshot, Revision):
        return reported or ReportSettings("", dict.fromkeys(snapshot.scored(), CellSettings()))
    with suppress(BenchtrailError):  # stored results can be read whatever state the config is in
        wanted = ReportSettings.from_config(Project.load(workspace=snapshot.workspace), "", "")
        reported = reported or wanted
        reported.cells = wanted.cells | reported.cells
    return reported or ReportSettings("", {})
