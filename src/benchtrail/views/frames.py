"""`benchtrail.load`: the results as Polars frames."""

import warnings
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO, get_type_hints

import polars as pl

from benchtrail.core import layout, records
from benchtrail.core.errors import BenchtrailError, counted
from benchtrail.core.records import Record
from benchtrail.core.text import spreadsheet
from benchtrail.core.workspace import Workspace
from benchtrail.provenance import snapshot
from benchtrail.results import summary
from benchtrail.results.cell import Cell
from benchtrail.results.entry import Entry
from benchtrail.results.leaderboard import Leaderboard
from benchtrail.results.rows import Texts
from benchtrail.views import files

SAMPLES = pl.Schema(
    dict.fromkeys(["benchmark", "task", "model", "sample_id"], pl.String)
    | {"repeat": pl.Int64}
    | dict.fromkeys(["question", "reference", "response", "extracted", "status"], pl.String)
    | {"score": pl.Float64}
)
OF_A_REPLY = pl.Schema(
    {"reasoning": pl.String, "prompt_tokens": pl.Int64, "completion_tokens": pl.Int64}
    | {"latency": pl.Float64, "tool_calls": pl.Int64, "images": pl.List(pl.String)}
)


class Results:
    """Polars frames, in which ids are text and each axis of a sweep is a column.

    `summary` has a row for each number, `models` for each model, and `costs` for each cell and
    role. They need only the files that Git keeps. `stale` names the cells, as benchmark/model,
    that ran before the config or the data last changed.
    """

    def __init__(self, entries: Sequence[Entry]) -> None:
        self.stale = [entry.name for entry in entries if entry.is_stale]
        entries = [entry for entry in entries if entry.is_whole]
        self._cells = [entry for entry in entries if isinstance(entry, Cell)]
        self.models = models(entries)
        self._axes = self.models.drop("label", "sweep")
        lines = _frame(summary.Line, map(summary.Line.rounded, summary.lines(entries)))
        self.summary = self._with_axes(lines, "task", "slice", "metric")
        self.costs = self._with_axes(_frame(files.Cost, files.costs(self._cells)))

    @cached_property
    def samples(self) -> pl.DataFrame:
        """A row for each benchmark, task, model, sample and repeat. It needs DVC's files."""
        return self._with_axes(_samples(self._cells, taken=self._axes.columns))

    def __repr__(self) -> str:
        benchmarks = ", ".join(self.summary["benchmark"].unique().sort())
        return f"<Results of {counted(len(self.models), 'model')} on {benchmarks}>"

    def _with_axes(self, frame: pl.DataFrame, *order: str) -> pl.DataFrame:
        joined = frame.join(self._axes, on="model", how="left", maintain_order="left")
        model = pl.col("model").cast(pl.Enum(self.models["model"]))
        return joined.sort("benchmark", *order[:2], model, *order[2:], maintain_order=True)


def load(path: str | Path = ".", rev: str | None = None) -> Results:
    """The results of the workspace that `path` lies in, as they stand or at the Git revision or
    DVC experiment `rev`. `path` may also be a bundle. It raises `BenchtrailError`."""
    folder = Path(path).expanduser().absolute()
    if not folder.exists():
        raise BenchtrailError(f"There is no folder or bundle {path}.")
    workspace = Workspace.nearest(folder)
    if folder.is_file() and snapshot.is_bundle(str(folder)):
        rev = str(folder)
    elif not (workspace / layout.CONFIG).exists():
        raise BenchtrailError(f"{folder} lies in no workspace. Give a folder with {layout.CONFIG}.")
    leaderboard = Leaderboard.open(snapshot.at(workspace, rev))
    results = Results(leaderboard.entries)
    if leaderboard.warnings:
        warnings.warn(" ".join(leaderboard.warnings), stacklevel=2)
    return results


def models(entries: Sequence[Entry]) -> pl.DataFrame:
    """An axis has numbers where each value is a different one, and else words in their order."""
    columns = files.models(entries)
    frame = pl.DataFrame(columns, dict.fromkeys(columns, pl.String))
    for axis in frame.drop(files.MODEL_COLUMNS):
        values = axis.drop_nulls().unique(maintain_order=True)
        numeric = (
            dtype
            for dtype in (pl.Int64, pl.Float64)
            if values.cast(dtype, strict=False).drop_nulls().n_unique() == len(values)
        )
        frame = frame.with_columns(axis.cast(next(numeric, pl.Enum(values))))
    return frame


def write_csv(table: pl.DataFrame, file: BinaryIO) -> None:
    """Every text is quoted, and none is a formula. The byte-order mark is for Excel."""
    lists = pl.col(pl.List(pl.String)).list.join("; ")
    flat = table.with_columns(lists, pl.selectors.enum().cast(pl.String))
    safe = flat.with_columns(pl.col(pl.String).map_elements(spreadsheet, pl.String))
    safe.rename(spreadsheet).write_csv(file, include_bom=True, quote_style="non_numeric")


def _frame(row_type: type, rows: Iterable[tuple[Any, ...]]) -> pl.DataFrame:
    return pl.DataFrame(list(map(tuple, rows)), get_type_hints(row_type), orient="row")


def _samples(cells: list[Cell], taken: list[str]) -> pl.DataFrame:
    """A column whose name is taken gets `reply_`, `metric_` or `slice_` before it."""
    rows, replies, metrics, slices = [], [], list[Record](), list[Record]()
    for cell in cells:
        for row, derived in cell.derived().items():
            line, texts = row.scored, row.texts
            assert texts
            reply = None if line.status == "failed" else texts.response.reply.response
            ids = map(_text, (cell.benchmark, line.task, cell.model, line.sample_id))
            said = map(_text, (texts.question, texts.reference, reply, line.extracted))
            rows.append((*ids, line.repeat, *said, line.status, line.score))
            replies.append(_of_reply(cell, texts))
            metrics.append(line.metrics | {d.metric: d.observation.value for d in derived})
            slices.append(line.slices)
        cell.trail.release()
    table = pl.DataFrame(rows, SAMPLES, orient="row")
    more = [("reply", column) for column in pl.DataFrame(replies, OF_A_REPLY, orient="row")]
    more += [("metric", _numbers(metrics, name)) for name in sorted(set().union(*metrics))]
    more += [("slice", _labels(slices, name)) for name in sorted(set().union(*slices))]
    for prefix, column in more:
        while column.name in (*table.columns, *taken):
            column = column.rename(f"{prefix}_{column.name}")
        table = table.with_columns(column)
    return table


def _of_reply(cell: Cell, texts: Texts) -> tuple[object, ...]:
    response, effort = texts.response, texts.effort
    # Another harness's file may be silent about calls that were made.
    calls = response.calls if cell.trail.is_imported else response.calls or 0
    images = list(map(_text, cell.trail.image_paths(texts.sample)))
    return _text(response.reply.reasoning or None), *effort, calls, images


def _numbers(rows: list[Record], name: str) -> pl.Series:
    return pl.Series(name, [row.get(name) for row in rows], pl.Float64)


def _labels(rows: list[Record], name: str) -> pl.Series:
    """Text or, where some sample has several labels, lists of it."""
    values, title = [row.get(name) for row in rows], records.encodable(name)
    if not any(isinstance(value, list) for value in values):
        return pl.Series(title, map(_text, values), pl.String)
    lists = (value if isinstance(value, list | None) else [value] for value in values)
    return pl.Series(title, [own and [*map(_text, own)] for own in lists], pl.List(pl.String))


def _text(value: object) -> str | None:
    return None if value is None else records.encodable(str(value))
