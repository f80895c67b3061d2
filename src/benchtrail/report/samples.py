"""The flat table: a row for each benchmark, task, model, sample and repeat."""

from collections.abc import Iterable
from typing import BinaryIO

import polars as pl

from benchtrail import records
from benchtrail.data.release import Sample
from benchtrail.inference.messages import RenderedPrompt
from benchtrail.inference.replies import Response
from benchtrail.provenance import dag
from benchtrail.records import Record
from benchtrail.report.cell import Cell
from benchtrail.report.cells import by_benchmark
from benchtrail.text import spreadsheet

SAMPLES = pl.Schema(
    dict.fromkeys(["benchmark", "task", "model", "sample_id"], pl.String)
    | {"repeat": pl.Int64}
    | dict.fromkeys(["question", "reference", "response", "extracted", "status"], pl.String)
    | {"score": pl.Float64}
)


def frame(cells: list[Cell], taken: Iterable[str] = ()) -> pl.DataFrame:
    """A metric or a slice whose name is taken gets `metric_` or `slice_` before it."""
    rows, metrics, slices = [], list[Record](), list[Record]()
    for own in by_benchmark([cell for cell in cells if cell.steps]).values():
        texts = _questions_and_references(own[0])
        for cell in own:
            lines = cell.scored(), cell.lines(dag.INFER, Response)
            for line, said in zip(*lines, strict=True):
                reply = None if said.error is not None else said.reply.response
                rows.append(
                    (
                        *map(_text, (cell.benchmark, line.task, cell.model, line.sample_id)),
                        line.repeat,
                        *map(_text, (*texts[line.task, line.sample_id], reply, line.extracted)),
                        *(line.status, line.score),
                    )
                )
                metrics.append(line.metrics)
                slices.append(line.slices)
    table = pl.DataFrame(rows, SAMPLES, orient="row")
    more = [("metric", _numbers(metrics, name)) for name in _names(metrics)]
    more += [("slice", _labels(slices, name)) for name in _names(slices)]
    for kind, column in more:
        while column.name in (*table.columns, *taken):
            column = column.rename(f"{kind}_{column.name}")
        table = table.with_columns(column)
    return table


def write_csv(table: pl.DataFrame, file: BinaryIO) -> None:
    """Every text is quoted, and none is a formula. The byte-order mark is for Excel."""
    lists = pl.col(pl.List(pl.String)).list.join("; ")
    flat = table.with_columns(lists, pl.selectors.enum().cast(pl.String))
    safe = flat.with_columns(pl.col(pl.String).map_elements(spreadsheet, pl.String))
    safe.rename(spreadsheet).write_csv(file, include_bom=True, quote_style="non_numeric")


def _questions_and_references(cell: Cell) -> dict[tuple[str, str], tuple[str, str]]:
    """Where the data has no question of its own, the prompt is the question."""
    pairs = zip(cell.lines(dag.VERIFY, Sample), cell.lines(dag.RENDER, RenderedPrompt), strict=True)
    return {
        (sample.task, sample.sample_id): (
            sample.fields.get("question") or prompt.messages[-1].text,
            sample.answer,
        )
        for sample, prompt in pairs
    }


def _names(rows: list[Record]) -> list[str]:
    return sorted(set().union(*rows))


def _numbers(rows: list[Record], name: str) -> pl.Series:
    return pl.Series(name, [row.get(name) for row in rows], pl.Float64)


def _labels(rows: list[Record], name: str) -> pl.Series:
    """Text or, where some sample has several labels, lists of it."""
    values, name = [row.get(name) for row in rows], records.encodable(name)
    if not any(isinstance(value, list) for value in values):
        return pl.Series(name, map(_text, values), pl.String)
    lists = (value if isinstance(value, list | None) else [value] for value in values)
    return pl.Series(name, [own and [*map(_text, own)] for own in lists], pl.List(pl.String))


def _text(value: object) -> str | None:
    return None if value is None else records.encodable(str(value))
