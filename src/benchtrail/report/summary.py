"""summary.csv, metrics.json, costs.csv and models.csv."""

import polars as pl

from benchtrail import records
from benchtrail.records import Record
from benchtrail.report.figure import ALL
from benchtrail.report.frames import KEY
from benchtrail.text import csv_text


def table(figures: pl.DataFrame) -> bytes:
    return _csv(figures.sort(KEY), decimals=4)


def metrics(figures: pl.DataFrame) -> bytes:
    """Whole tasks only, which keeps `dvc metrics diff` readable."""
    found: Record = {}
    for benchmark, task, _, model, metric, value in figures.filter(slice=ALL)[*KEY, "value"].rows():
        models = found.setdefault(benchmark, {}).setdefault(task, {})
        models.setdefault(model, {})[metric] = round(value, 4)
    return records.pretty(found)


def costs(spending: pl.DataFrame) -> bytes:
    return _csv(spending, decimals=6)


def models(entries: pl.DataFrame) -> bytes:
    return _csv(entries, decimals=0)


def _csv(frame: pl.DataFrame, decimals: int) -> bytes:
    return records.utf8(csv_text(frame.columns, frame.iter_rows(), decimals))
