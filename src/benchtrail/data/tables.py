"""Reads CSV, TSV, JSON Lines, JSON, Parquet and xlsx, however they were saved."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from benchtrail.core.errors import BenchtrailError
from benchtrail.core.text_files import LFS_CAUSE, LFS_POINTER, read_lines
from benchtrail.data import json_tables
from benchtrail.data.rows import Fault, Row, Rows, Unreadable, column_name, has_columns, loose_name

MOST_BYTES = 1 << 30  # of an unpacked workbook
MOST_LINE = 1 << 30
HEADER_WITHIN = 50
SEPARATORS = ",\t;|"

Grid = Iterable[tuple[str, Sequence[Any]]]


def read_table(path: Path, shown: str, needs: Sequence[str] = (), encoding: str = "") -> Rows:
    """Each row, or the fault in its place. `needs` names columns that mark the header."""
    try:
        with path.open("rb") as file:
            start = file.read(64)
        if start.startswith(LFS_POINTER):
            raise Fault(f"{shown} {LFS_CAUSE}")
        if start.startswith(b"PAR1") or path.suffix.lower() == ".parquet":
            from benchtrail.data import parquet

            yield from parquet.read(path, shown)
        elif start.startswith(b"PK\x03\x04"):
            yield from _workbook(path, shown, needs)
        elif start.startswith((b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):
            raise Fault(f"{shown} is compressed, locked or an old .xls. Save it as xlsx or CSV.")
        else:
            size = path.stat().st_size
            if size > MOST_LINE:
                _check_lines(path, shown)
            lines = read_lines(path, shown, MOST_LINE, encoding or None)
            yield from _text(lines, size, shown, needs)
    except BenchtrailError as error:
        yield Unreadable(str(error))
    except OSError as error:
        yield Unreadable(f"{shown} cannot be read: {error.strerror}.")


def _check_lines(path: Path, shown: str) -> None:
    """Finds a line that is over the limit, without holding it."""
    number, length = 1, 0
    with path.open(encoding="latin-1") as file:  # a character for each byte, and any line end
        while block := file.read(1 << 20):
            ends = block.count("\n")
            if length + (block.index("\n") if ends else len(block)) > MOST_LINE:
                limit = f"the limit of {MOST_LINE >> 20:,} MB"
                raise Fault(f"{shown}:{number}: the line is over {limit}. Split it.")
            number += ends
            length = len(block) - block.rindex("\n") - 1 if ends else length + len(block)


def _text(lines: Iterator[str], size: int, shown: str, needs: Sequence[str]) -> Rows:
    top = list[str]()
    filled = 0
    while filled < 2 and (line := next(lines, None)) is not None:
        top.append(line)
        filled += not line.isspace()
    is_json = shown.lower().endswith((".json", ".jsonl", ".ndjson"))
    is_json = is_json or bool(re.match(r'\s*(\[\s*)?\{\s*"', "".join(top)))
    lines = itertools.chain(top, lines)
    return (
        json_tables.read(lines, size, shown, needs) if is_json else _separated(lines, shown, needs)
    )


def _separated(lines: Iterator[str], shown: str, needs: Sequence[str]) -> Rows:
    csv.field_size_limit(MOST_LINE)
    filled = ((skipped, line) for skipped, line in enumerate(lines) if line.strip("\x1a \t\n"))
    first = ""
    for skipped, line in itertools.islice(filled, HEADER_WITHIN):
        first = first or line[:10_000].rstrip("\n")
        for separator in SEPARATORS if needs else [max(SEPARATORS, key=line.count)]:
            cells = next(csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True))
            if _is_header(cells, needs):
                grid = _cells(itertools.chain([line], lines), separator, shown, skipped)
                return _under_header(grid, needs)
    raise _no_header(shown, needs, first)


def _cells(lines: Iterator[str], separator: str, shown: str, skipped: int) -> Grid:
    unmarked = (line.rstrip("\x1a") for line in lines)  # with which DOS ends a file
    reader = csv.reader(unmarked, delimiter=separator, skipinitialspace=True, strict=True)
    line = skipped + 1
    try:
        for cells in reader:
            yield f"{shown}:{line}", cells
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise Fault(
            f"{shown}:{line}: {error}. Close the quote that opens a cell, and double each quote "
            "inside it."
        ) from None


def _workbook(path: Path, shown: str, needs: Sequence[str]) -> Rows:
    from benchtrail.data.workbook import sheets

    found = {}
    first = ""
    for title, grid in sheets(path, shown, MOST_BYTES).items():
        filled = [row for row in grid if any(row[1])][:HEADER_WITHIN]
        first = first or (", ".join(map(str, filled[0][1])) if filled else "")
        if any(_is_header(cells, needs) for _, cells in filled):
            found[title] = grid
    if len(found) > 1:
        raise Fault(f"{shown}: the sheets {', '.join(found)} all hold such a table. Keep one.")
    if not found:
        raise _no_header(shown, needs, first)
    return _under_header(found.popitem()[1], needs, separated=False)


def _is_header(cells: Sequence[Any], needs: Sequence[str]) -> bool:
    short = [cell for cell in cells if len(str(cell)) < 200]
    return has_columns(short, needs) if needs else any(map(column_name, short))


def _no_header(shown: str, needs: Sequence[str], first: str) -> Fault:
    if not first:
        return Fault(f"{shown} is empty, with no header row. Add the columns {', '.join(needs)}.")
    present = {loose_name(cell).strip('"') for cell in re.split(f"[{SEPARATORS}]", first)}
    lacking = [name for name in needs if loose_name(name) not in present] or needs
    return Fault(
        f"{shown}: no header row has the columns {', '.join(needs)}; the first row is "
        f"{first[:120]!r}. Add {', '.join(lacking)}, or rename a column; a custom benchmark can "
        "map its own names under `columns`."
    )


def _under_header(grid: Grid, needs: Sequence[str], separated: bool = True) -> Rows:
    rows = itertools.dropwhile(lambda row: not _is_header(row[1], needs), grid)
    place, header = next(rows)
    names = [column_name(cell) for cell in header]
    while not names[-1]:  # spreadsheets pad every row
        names.pop()
    if twice := [name for name, count in Counter(names).items() if name and count > 1]:
        raise Fault(f"{place}: the column '{twice[0]}' is there twice. Rename one.")
    for place, cells in rows:
        is_blank = all(cell == "" or str(cell).isspace() for cell in cells)
        if is_blank or _is_header(cells, [name for name in names if name]):
            continue
        if separated and any(cell.strip() for cell in cells[len(names) :]):
            yield Fault(
                f"{place}: {len(cells)} cells under {len(names)} headers. Put quotes around a "
                "cell that holds the separator."
            )
        else:
            padded = itertools.chain(cells, itertools.repeat(""))
            yield Row(
                place, {name: cell for name, cell in zip(names, padded, strict=False) if name}
            )
