"""Opens stored results, and warns if they are behind."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import polars as pl

from benchtrail import errors, layout
from benchtrail.errors import BenchtrailError, counted, some
from benchtrail.history import conflicts
from benchtrail.project import Project
from benchtrail.provenance import snapshot, staleness
from benchtrail.provenance.jobs import Jobs
from benchtrail.report import finished, frames, samples
from benchtrail.report.cell import Cell
from benchtrail.report.cells import outdated
from benchtrail.report.overall import OverallCell
from benchtrail.workspace import Workspace

Warn = Callable[[str], None]


class Results:
    """Polars frames, in which ids are text and each axis of a sweep is a column.

    `summary` has a row for each figure, `models` for each model, and `costs` for each cell and
    role. They need only the files that Git keeps.
    """

    def __init__(self, cells: list[Cell]) -> None:
        self._cells = cells
        self.models = frames.with_typed_axes(frames.models(cells))
        self._axes = self.models.drop("label", "sweep")
        self.summary = self._with_axes(frames.rounded_summary(cells), "task", "slice", "metric")
        self.costs = self._with_axes(frames.costs(cells))

    @cached_property
    def samples(self) -> pl.DataFrame:
        """A row for each benchmark, task, model, sample and repeat. It needs DVC's files."""
        return self._with_axes(samples.frame(self._cells, taken=self._axes.columns))

    def __repr__(self) -> str:
        models, benchmarks = counted(len(self.models), "model"), self.summary["benchmark"].unique()
        return f"<Results of {models} on {', '.join(benchmarks.sort())}>"

    def _with_axes(self, frame: pl.DataFrame, *order: str) -> pl.DataFrame:
        joined = frame.join(self._axes, on="model", how="left", maintain_order="left")
        model = pl.col("model").cast(pl.Enum(self.models["model"]))
        return joined.sort("benchmark", *order[:2], model, *order[2:], maintain_order=True)


def load(path: str | Path = ".", rev: str | None = None) -> Results:
    """The results of the workspace that `path` lies in, as they stand or at the Git revision or
    DVC experiment `rev`. `path` may also be a bundle. It raises `BenchtrailError`."""
    if not (folder := Path(path).expanduser().absolute()).exists():
        raise BenchtrailError(f"There is no folder or bundle {path}.")
    workspace = Workspace.nearest(folder)
    if folder.is_file() and snapshot.is_bundle(str(folder)):
        rev = str(folder)
    elif not (workspace / layout.CONFIG).exists():
        raise BenchtrailError(f"{folder} lies in no workspace. Give a folder with {layout.CONFIG}.")
    said = list[str]()
    results = Results(whole(cells_at(workspace, rev, said.append), said.append))
    for words in said:
        warnings.warn(words, stacklevel=2)
    return results


def cells_at(workspace: Workspace, revision: str | None, warn: Warn = errors.warn) -> list[Cell]:
    if not revision:
        conflicts.check(workspace)
    cells = finished.cells(snapshot.at(workspace, revision))
    if warning := outdated(cells) or (None if revision else edits_not_run(workspace)):
        warn(warning)
    return cells


def whole(cells: list[Cell], warn: Warn = errors.warn) -> list[Cell]:
    """Without those that a run began to make again, whose scores are of other data or replies."""
    torn = [cell for cell in cells if not cell.is_whole]
    names = some([f"{c.benchmark}/{c.model}" for c in torn if not isinstance(c, OverallCell)], 5)
    if len(torn) == len(cells):
        raise BenchtrailError(f"No cell is finished: {names} must be run again. Run the workflow.")
    if torn:
        warn(f"Left out, since a run has yet to finish them: {names}.")
    return [cell for cell in cells if cell not in torn]


def edits_not_run(workspace: Workspace) -> str | None:
    with suppress(BenchtrailError):  # stored results can be read whatever state the config is in
        if staleness.edited_since(Jobs(Project.load(workspace=workspace))):
            return "The config or the data has changed since the last run. Run the workflow."
    return None
