"""The cells of a report: finding them, and whether the summary still follows from them."""

from collections.abc import Collection, Iterable
from contextlib import suppress

from benchtrail import layout
from benchtrail.errors import BenchtrailError, suggest
from benchtrail.provenance import dag
from benchtrail.provenance.receipts import follow
from benchtrail.provenance.settings import ReportSettings
from benchtrail.provenance.snapshot import Snapshot
from benchtrail.report.cell import Cell
from benchtrail.validity import controls


def report_settings(snapshot: Snapshot) -> ReportSettings:
    if (receipt := snapshot.receipt(dag.REPORT.name)) is None:
        raise no_results(snapshot)
    return ReportSettings.of(receipt.settings)


def no_results(snapshot: Snapshot) -> BenchtrailError:
    remedy = "Run `dvc repro`, and commit what it writes."
    if (snapshot.workspace / layout.ONE_LINE / layout.SUMMARY).exists():
        remedy += f" For those of `benchtrail run`, go to {layout.ONE_LINE}/."
    return BenchtrailError(f"There are no results in {snapshot.name}. {remedy}")


def cells_of(snapshot: Snapshot, report: ReportSettings | None = None) -> list[Cell]:
    """The cells that the report covers."""
    report = report or report_settings(snapshot)
    return joined(Cell(snapshot, name, shown) for name, shown in report.cells.items())


def joined(cells: Iterable[Cell]) -> list[Cell]:
    """Each control goes into the cell that it tests."""
    named = {(*controls.split(cell.benchmark), cell.model): cell for cell in cells}
    for (benchmark, control, model), cell in named.items():
        if control and (base := named.get((benchmark, None, model))) and _tests(cell, base):
            base.controls = dict(sorted((base.controls | {control: cell}).items()))
    return [cell for (_, control, _), cell in named.items() if not control]


def _tests(control: Cell, base: Cell) -> bool:
    """After a failed run, one of them may have older data or settings."""
    with suppress(BenchtrailError):  # a receipt is missing
        asked = [step for step in base.steps if step in (dag.RENDER, dag.INFER, dag.JUDGE)]
        is_alike = all(control.settings(s) == base.settings(s).for_control() for s in asked)
        return is_alike and control.is_whole
    return False


def outdated(cells: list[Cell]) -> str | None:
    """A warning if the summary is not what these cells' receipts lead to."""
    if not (report := (snapshot := cells[0].snapshot).receipt(dag.REPORT.name)):
        return f"In {snapshot.name}, no run has finished yet. Only its finished cells are read."
    unaltered = snapshot.hash_of(layout.SUMMARY) == report.wrote[layout.SUMMARY]
    cells = [each for cell in cells for each in cell.with_controls]
    chain = [cell.receipt(step) for cell in cells for step in cell.steps]
    covered = report.read.keys() >= {c.receipt(dag.SCORE).output[0] for c in cells if c.steps}
    if unaltered and covered and follow([*chain, report]):
        return None
    return (
        f"In {snapshot.name}, {layout.SUMMARY} does not follow from the receipts. "
        "Run the workflow, or see `benchtrail audit`."
    )


def by_benchmark(cells: list[Cell]) -> dict[str, list[Cell]]:
    names = dict.fromkeys(cell.benchmark for cell in cells)
    return {name: [cell for cell in cells if cell.benchmark == name] for name in names}


def find(cells: list[Cell], benchmark: str, model: str) -> Cell:
    known = by_benchmark([each for cell in cells for each in cell.with_controls])
    if model in known and benchmark not in known:
        raise BenchtrailError(f"The benchmark comes first: {model} {benchmark}.")
    check_name("benchmark", benchmark, known)
    models = {cell.model: cell for cell in known[benchmark]}
    check_name("model", model, models)
    return models[model]


def check_name(what: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        raise BenchtrailError(f"These results have no {what} '{name}'. {suggest(name, known)}")
