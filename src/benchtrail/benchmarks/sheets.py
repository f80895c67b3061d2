"""What errata and labels share: a table about samples, which people fill in with a spreadsheet."""

from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

from benchtrail.core import files, records
from benchtrail.core.errors import BenchtrailError, counted, listing, suggest
from benchtrail.core.text import csv_text, spreadsheet, tail
from benchtrail.data.rows import Fault, Row, matching_id
from benchtrail.data.tables import read_table

T = TypeVar("T")
R = TypeVar("R")
LONGEST_CELL = 30_000  # Excel holds 32,767 characters
TRUTHS = {
    **dict.fromkeys(("yes", "y", "true", "t", "1", "1.0", "right", "correct", "✓", "✔"), True),
    **dict.fromkeys(("no", "n", "false", "f", "0", "0.0", "wrong", "incorrect", "✗", "✘"), False),
}


def read(path: Path, shown: str, needs: Sequence[str], parse: Callable[[Row], T]) -> list[T]:
    def checked(row: Row | Fault) -> T:
        if isinstance(row, Fault):
            raise row
        return parse(row)

    return each(read_table(path, shown, needs), checked, shown)


def each(items: Iterable[R], check: Callable[[R], T], shown: str) -> list[T]:
    """Raises with all the faults at once."""
    found, faults = [], []
    for item in items:
        try:
            found.append(check(item))
        except Fault as fault:
            faults.append(str(fault))
    if faults:
        raise BenchtrailError(listing(f"{shown} has {counted(len(faults), 'fault')}:", faults, 20))
    return found


def text(row: Row, column: str, default: str | None = None) -> str:
    """Without the `'` that keeps a spreadsheet from running it."""
    written = row.text(column, default).strip()
    return written[1:] if spreadsheet(written[1:]) == written else written


def truth(row: Row, column: str, more: dict[str, bool] | None = None) -> bool | None:
    known, written = TRUTHS | (more or {}), row.text(column, "").strip()
    if written and written.lower() not in known:
        raise row.fault(f"'{column}' is {written[:40]!r}. Write yes or no, or leave it empty.")
    return known.get(written.lower())


def task(row: Row, tasks: Collection[str]) -> str:
    """It may be left out where there is only one."""
    written = text(row, "task", "" if len(tasks) == 1 else None) or next(iter(tasks))
    if written not in tasks:
        raise row.fault(f"there is no task '{written}'. {suggest(written, tasks)}")
    return written


def sample_id(place: str, task: str, written: str, known: Collection[str]) -> str:
    if (found := matching_id(Row(place, {}), written, known)) is None:
        raise Fault(f"{place}: {task} has no sample '{written}'. {suggest(written, known)}")
    return found


def write(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Never over a file, which may hold somebody's work."""
    if path.suffix.lower() != ".csv":
        raise BenchtrailError(f"Give {path.name} the ending .csv. It may be saved as .xlsx later.")
    if path.exists():
        raise BenchtrailError(f"{path} exists, and was left alone. Choose another name.")
    cells = ([tail(str(cell).replace("\0", ""), LONGEST_CELL) for cell in row] for row in rows)
    content = csv_text(header, cells)
    files.write(path, records.utf8(f"\ufeff{content}"))  # the mark is for Excel
