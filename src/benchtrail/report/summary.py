"""summary.csv, metrics.json, costs.csv and models.csv."""

import csv
import io

import polars as pl

from benchtrail import records
from benchtrail.records import Record
from benchtrail.report.frames import KEY
from benchtrail.report.scores import ALL
from benchtrail.text import spreadsheet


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
    """Python's own quoting and rounding, which the released files have."""

    def shown(value: object) -> object:
        if isinstance(value, float):
            return f"{value:z.{decimals}f}"
        return spreadsheet(value) if isinstance(value, str) else value

    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow(frame.columns)
    writer.writerows(map(shown, row) for row in frame.iter_rows())
    return records.utf8(text.getvalue())
