"""Reads CSV, TSV, JSON Lines, JSON, Parquet and xlsx, however they were saved."""

import csv
import io
import itertools
import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from benchtrail.data.rows import Fault, Row, column_name, parse_json
from benchtrail.errors import BenchtrailError, first_line
from benchtrail.text import LFS_CAUSE, LFS_POINTER, read_text, unix_lines

MOST_BYTES = 1 << 30
MOST_LINE = 64 << 20
MOST_DEPTH = 64
HEADER_WITHIN = 50
BATCH_BYTES = 4 << 20
SEPARATORS = ",\t;|"

Rows = Iterator[Row | Fault]
Grid = Iterable[tuple[str, Sequence[Any]]]


def read_table(path: Path, shown: str, needs: Sequence[str] = (), encoding: str = "") -> Rows:
    """Each row, or the fault in its place. `needs` names columns that mark the header."""
    try:
        with path.open("rb") as file:
            start = file.read(64)
        if start.startswith(LFS_POINTER):
            raise Fault(f"{shown} {LFS_CAUSE}")
        if start.startswith(b"PAR1") or path.suffix.lower() == ".parquet":
            yield from _parquet(path, shown)
        elif start.startswith(b"PK\x03\x04"):
            yield from _workbook(path, shown, needs)
        elif start.startswith((b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):
            raise Fault(f"{shown} is compressed, locked or an old .xls. Save it as xlsx or CSV.")
        else:
            text = unix_lines(read_text(path, shown, MOST_BYTES, encoding or None))
            named_json = path.suffix.lower() in (".json", ".jsonl", ".ndjson")
            if named_json or re.match(r'\s*(\[\s*)?\{\s*"', text):
                yield from _json(text, shown)
            else:
                yield from _separated(text, shown, needs)
    except BenchtrailError as error:
        yield Fault(str(error))
    except OSError as error:
        yield Fault(f"{shown} cannot be read: {error.strerror}.")


def _json(text: str, shown: str) -> Rows:
    lines = text.split("\n")  # not splitlines: JSON strings may hold U+2028
    first = next((line.strip() for line in lines if line.strip()), "")
    if first.startswith("[") or first == "{":
        yield from _json_document(text, shown)
        return
    for number, line in enumerate(lines, 1):
        place = f"{shown}:{number}"
        if len(line) > MOST_LINE:
            yield Fault(f"{place}: the line is over the limit of {MOST_LINE >> 20} MB.")
        elif line := line.strip("\ufeff\x1a \t"):
            try:
                yield _json_row(parse_json(line), place)
            except json.JSONDecodeError as error:
                yield Fault(
                    f"{place}: not valid JSON ({error.msg}, column {error.colno}). "
                    "Write one whole object on each line."
                )
            except RecursionError:
                yield _too_deep(place)


def _json_document(text: str, shown: str) -> Rows:
    try:
        items = parse_json(text if text.lstrip().startswith("[") else _as_list(text))
    except json.JSONDecodeError as error:
        raise Fault(f"{shown}:{error.lineno}: not valid JSON ({error.msg}).") from None
    except RecursionError:
        raise _too_deep(shown) from None
    for number, item in enumerate(items, 1):
        yield _json_row(item, f"{shown}, item {number}")


def _as_list(objects: str) -> str:
    """Indented objects one after another, as `jq` prints them."""
    return "[" + re.sub(r"^\}(?=\s*^\{)", "},", objects, flags=re.MULTILINE) + "]"


def _json_row(item: Any, place: str) -> Row | Fault:
    if not isinstance(item, dict):
        return Fault(f'{place}: expected an object such as {{"name": "value"}}.')
    level: list[Any] = [item]
    for _ in range(MOST_DEPTH):
        inner = (v for held in level for v in (held.values() if isinstance(held, dict) else held))
        if not (level := [value for value in inner if isinstance(value, dict | list)]):
            values = {column_name(key): value for key, value in item.items()}
            if len(values) < len(item):
                return Fault(f"{place}: two keys differ only in case or padding. Remove one.")
            return Row(place, values)
    return _too_deep(place)


def _too_deep(place: str) -> Fault:
    return Fault(f"{place}: nested deeper than the limit of {MOST_DEPTH} levels.")


def _separated(text: str, shown: str, needs: Sequence[str]) -> Rows:
    csv.field_size_limit(MOST_LINE)
    top = [line[:10_000] for line in text[:1_000_000].split("\n") if line.strip()][:HEADER_WITHIN]
    for (at, line), separator in itertools.product(enumerate(top), SEPARATORS):
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        if _is_header(cells, needs):
            start = re.search(f"^{re.escape(top[at])}", text, re.MULTILINE)
            assert start
            skipped = text.count("\n", 0, start.start())
            return _under_header(_cells(text[start.start() :], separator, shown, skipped), needs)
    raise _no_header(shown, needs, top[0] if top else "")


def _cells(text: str, separator: str, shown: str, skipped: int) -> Grid:
    lines = io.StringIO(text.rstrip("\x1a"), newline="\n")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = skipped + 1
    try:
        for cells in reader:
            yield f"{shown}:{line}", cells
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            raise Fault(
                f"{shown}:{line}: a cell is over the limit of {MOST_LINE >> 20} MB."
            ) from None
        raise Fault(
            f"{shown}:{line}: {error}. Close the quote that opens a cell, and double each quote "
            "inside it."
        ) from None


def _workbook(path: Path, shown: str, needs: Sequence[str]) -> Rows:
    from benchtrail.data.workbook import sheets

    found, first = {}, ""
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
    short = {column_name(cell) for cell in cells if len(str(cell)) < 200}
    return all(column_name(name) in short for name in needs)


def _no_header(shown: str, needs: Sequence[str], first: str) -> Fault:
    if not first:
        return Fault(f"{shown} is empty, with no header row. Add the columns {', '.join(needs)}.")
    present = {column_name(cell).strip('"') for cell in re.split(f"[{SEPARATORS}]", first)}
    lacking = [name for name in needs if column_name(name) not in present] or needs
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
        is_blank = not any(str(cell).strip() for cell in cells)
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


def _parquet(path: Path, shown: str) -> Rows:
    """With pyarrow, which reads a page at a time where Polars loads a whole row group."""
    import pyarrow as pa
    from pyarrow import parquet

    def cells(column: Any) -> list[Any]:
        if column.type == pa.float32():  # else 0.1 becomes 0.10000000149
            column = column.cast(pa.string()).cast(pa.float64())
        return [None if isinstance(v, float) and math.isnan(v) else v for v in column.to_pylist()]

    try:
        with path.open("rb") as file:
            table = parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
            names = [column_name(name) for name in table.schema_arrow.names]
            size = max(1, table.metadata.num_rows * BATCH_BYTES // path.stat().st_size)
            batches = table.iter_batches(batch_size=size, use_threads=False)
            rows = (
                row for batch in batches for row in zip(*map(cells, batch.columns), strict=True)
            )
            for number, row in enumerate(rows, 1):
                yield Row(f"{shown}, row {number}", dict(zip(names, row, strict=True)))
    except (pa.ArrowException, OSError) as error:
        cause = first_line(error)
        raise Fault(f"{shown} is not a whole Parquet file ({cause}). Fetch it again.") from None
    finally:
        pa.default_memory_pool().release_unused()
