"""Every cell that is finished, whatever became of the others and of the report."""

from collections import defaultdict
from contextlib import suppress
from typing import Any

from benchtrail import layout
from benchtrail.errors import BenchtrailError
from benchtrail.project import Project
from benchtrail.provenance import dag
from benchtrail.provenance.settings import CellSettings, ReportSettings
from benchtrail.provenance.snapshot import Bundle, Revision, Snapshot
from benchtrail.report import frames
from benchtrail.report.cell import Cell
from benchtrail.report.cells import cells_of, joined, no_results, report_settings
from benchtrail.report.figure import ALL, Figure, FigureId
from benchtrail.report.overall import with_overall


def cells(snapshot: Snapshot, report: ReportSettings | None = None) -> list[Cell]:
    """Those of the report, and those scored since. A figure that the summary has is taken from
    there, which needs Git's files alone."""
    report = report or _settings(snapshot)
    named = (Cell(snapshot, name, shown) for name, shown in sorted(report.cells.items()))
    if not (found := with_overall(joined(cell for cell in named if cell.is_scored), report)):
        raise no_results(snapshot)
    receipt = snapshot.receipt(dag.REPORT.name)
    if receipt and snapshot.hash_of(layout.SUMMARY) == receipt.wrote[layout.SUMMARY]:
        stored = _stored_figures(snapshot)
        for cell in found:
            if own := stored.get((cell.benchmark, cell.model, cell.digest)):
                cell.figures = own
    return found


def published(snapshot: Snapshot) -> list[Cell]:
    """Those in the summary, with its figures for whole tasks, whatever else lies beside it."""
    report, found = report_settings(snapshot), []
    stored = {name[:2]: (name[2], own) for name, own in _stored_figures(snapshot, ALL).items()}
    for cell in with_overall(cells_of(snapshot, report), report):
        if (cell.benchmark, cell.model) in stored:
            cell.digest, cell.figures = stored[cell.benchmark, cell.model]
            found.append(cell)
    return found


def _stored_figures(
    snapshot: Snapshot, part: str | None = None
) -> dict[tuple[str, str, str], dict[FigureId, Figure]]:
    """By benchmark, model and receipt."""
    stored, found = frames.published(snapshot), defaultdict[Any, dict[FigureId, Figure]](dict)
    for row in (stored.filter(slice=part) if part else stored).iter_rows():
        benchmark, task, own, model, metric, *numbers, _, _, receipt = row
        found[benchmark, model, receipt][FigureId(task, own, metric)] = Figure(*numbers)
    return found


def _settings(snapshot: Snapshot) -> ReportSettings:
    if isinstance(snapshot, Bundle):
        return report_settings(snapshot)
    receipt = snapshot.receipt(dag.REPORT.name)
    reported = ReportSettings.of(receipt.settings) if receipt else None
    if isinstance(snapshot, Revision):
        return reported or ReportSettings("", dict.fromkeys(snapshot.scored(), CellSettings()))
    with suppress(BenchtrailError):  # stored results can be read whatever state the config is in
        wanted = ReportSettings.from_config(Project.load(workspace=snapshot.workspace), "", "")
        reported = reported or wanted
        reported.cells = wanted.cells | reported.cells
    return reported or ReportSettings("", {})
