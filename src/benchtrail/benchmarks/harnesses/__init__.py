"""Reads the files that other harnesses save. `join` ties their rows to our samples."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchtrail.benchmarks.harnesses import inspect_ai
from benchtrail.benchmarks.harnesses.base import Harness, Imported
from benchtrail.benchmarks.harnesses.tables import HARNESSES, VLMEVALKIT
from benchtrail.data.rows import Fault, Row, has_columns
from benchtrail.data.tables import read_table

OWN_COLUMNS = ("sample_id", "response")


class Saved(NamedTuple):
    harness: Harness
    rows: Iterator[Imported | Fault]


def recognised(path: Path) -> Saved | None:
    """Tells the harness by the content, since our copy has no suffix. None for any other file."""
    if inspect_ai.is_log(path):
        return _saved(inspect_ai.HARNESS, inspect_ai.samples(path))
    for needs in (OWN_COLUMNS, VLMEVALKIT.columns):
        rows = read_table(path, str(path), needs)
        first = next(rows, None)
        if isinstance(first, Row):
            is_ours = has_columns(first.values, OWN_COLUMNS)
            found = (h for h in HARNESSES if has_columns(first.values, h.columns) and not is_ours)
            harness = next(found, None)
            return harness and _saved(harness, itertools.chain([first], rows))
    return None


def _saved(harness: Harness, rows: Iterator[Row | Fault]) -> Saved:
    def read(row: Row | Fault) -> Imported | Fault:
        if isinstance(row, Fault):
            return row
        try:
            return harness.read(row)
        except Fault as fault:
            return fault
        except (LookupError, TypeError, ValueError, AttributeError):
            return row.fault(f"this is not as {harness.name} saves it. Give its file unchanged.")

    return Saved(harness, map(read, rows))
