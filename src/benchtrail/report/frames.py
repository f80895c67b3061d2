"""The results as Polars frames: what the report writes, and what the diff and the page read."""

import io

import polars as pl

from benchtrail import layout, records
from benchtrail.benchmarks import derived
from benchtrail.errors import BenchtrailError
from benchtrail.provenance.snapshot import Snapshot
from benchtrail.report.cell import Cell
from benchtrail.report.figure import FAULTS
from benchtrail.text import natural

KEY = ["benchmark", "task", "slice", "model", "metric"]
MODELS = ["model", "label", "sweep"]  # and then the axes
ESTIMATE = ["value", "ci_low", "ci_high"]
TOKENS = ["requests", "prompt_tokens", "completion_tokens", "reasoning_tokens"]
SUMMARY = pl.Schema(
    dict.fromkeys(KEY, pl.String)
    | dict.fromkeys(ESTIMATE, pl.Float64)
    | dict.fromkeys(["n", *FAULTS], pl.Int64)
    | dict.fromkeys(["data", "protocol", "receipt"], pl.String)
)
COSTS = pl.Schema(
    dict.fromkeys(["benchmark", "model", "role"], pl.String)
    | dict.fromkeys(TOKENS, pl.Int64)
    | {"cost": pl.Float64}
)


def summary(cells: list[Cell]) -> pl.DataFrame:
    """A row for each figure, cell by cell, and not rounded."""
    rows = []
    for cell in cells:
        sources = {w: derived.source_of(w.metric, cell.kind.headline) for w in cell.figures}
        origin = {
            (task, source): (cell.data(task), records.encodable(cell.protocol(task, source)))
            for task, source in {(w.task, source) for w, source in sources.items()}
        }
        rows += [
            (
                cell.benchmark,
                *w[:2],
                cell.model,
                w.metric,
                *figure,
                *origin[w.task, sources[w]],
                cell.digest,
            )
            for w, figure in cell.figures.items()
        ]
    return pl.DataFrame(rows, SUMMARY, orient="row")


def rounded_summary(cells: list[Cell]) -> pl.DataFrame:
    """To the decimals that summary.csv has."""
    return summary(cells).with_columns(pl.col(ESTIMATE).round(4))


def costs(cells: list[Cell]) -> pl.DataFrame:
    rows = [
        (cell.benchmark, cell.model, role, *(usage.get(name, 0) for name in TOKENS), cost)
        for cell in (each for base in cells for each in base.with_controls)
        for role, (usage, cost) in cell.spending().items()
    ]
    return pl.DataFrame(rows, COSTS, orient="row")


def models(cells: list[Cell]) -> pl.DataFrame:
    """A row for each model, sweeps in their order, with each axis as the text that was written."""
    first = {cell.model: cell for cell in cells}.values()
    ordered = sorted(
        first,
        key=lambda c: (
            (natural(c.point.sweep), c.point.position) if c.point else (natural(c.model), -1)
        ),
    )
    axes = dict.fromkeys(axis for cell in ordered if cell.point for axis in cell.point.axes)
    rows = [
        {"model": cell.model, "label": records.encodable(cell.label)}
        | ({"sweep": cell.point.sweep, **cell.point.axes} if cell.point else {})
        for cell in ordered
    ]
    return pl.DataFrame(rows, dict.fromkeys([*MODELS, *axes], pl.String))


def with_typed_axes(models: pl.DataFrame) -> pl.DataFrame:
    """Numbers where every value is a different number, and else words that keep their order."""
    for axis in models.drop(MODELS):
        values = axis.drop_nulls().unique(maintain_order=True)
        numeric = (
            kind
            for kind in (pl.Int64, pl.Float64)
            if values.cast(kind, strict=False).drop_nulls().n_unique() == len(values)
        )
        models = models.with_columns(axis.cast(next(numeric, pl.Enum(values))))
    return models


def published(snapshot: Snapshot) -> pl.DataFrame:
    return read_summary(snapshot.tracked(layout.SUMMARY) or b"")


def read_summary(content: bytes) -> pl.DataFrame:
    """Without the `'` that keeps a spreadsheet from running a text."""
    if not content:
        return SUMMARY.to_frame()
    try:
        texts = pl.read_csv(io.BytesIO(content), infer_schema=False, encoding="utf8-lossy")
        frame = texts.select(pl.col(SUMMARY.names()).fill_null("").str.strip_prefix("'"))
        if (frame := frame.cast(SUMMARY))["value"].is_finite().all():
            return frame
    except pl.exceptions.PolarsError:
        pass
    raise BenchtrailError(f"{layout.SUMMARY} is damaged. Run the workflow, which writes it again.")
