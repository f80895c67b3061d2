"""An xlsx workbook's cells as the text that the spreadsheet shows."""

import datetime
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from decimal import ROUND_HALF_UP, Decimal
from itertools import accumulate, chain
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.utils import range_boundaries

from benchtrail.data.rows import Fault

MOST_ROWS = 1_048_576
MOST_COLUMNS = 1024
DAMAGED = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, SyntaxError, OSError)
SHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
ROW = re.compile(rb"<(?:\w+:)?row[\s/>]")
MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
LITERAL = r'(?:"[^"]*"|\\.|\[[^\]]*\]|[_*].|[^0#?.,%"\\\[_*Ee/])*'
DIGITS = re.compile(rf"({LITERAL})([#,]*)(0*)(?:\.(0*)(#*))?({LITERAL}%?{LITERAL})")

Cell = str | Fault
Sheet = list[tuple[str, list[Cell]]]


def sheets(path: Path, shown: str, most_bytes: int) -> dict[str, Sheet]:
    """The visible sheets' filled rows, each with its place."""
    try:
        with (
            zipfile.ZipFile(path) as archive,
            path.open("rb") as file,
            warnings.catch_warnings(action="ignore"),
        ):
            if sum(entry.file_size for entry in archive.infolist()) > most_bytes:
                raise Fault(f"{shown} unpacks to over the limit of {most_bytes >> 20:,} MB.")
            for name in (name for name in archive.namelist() if SHEET.fullmatch(name)):
                if any(
                    rows > MOST_ROWS for rows in accumulate(map(len, _find(ROW, archive, name)))
                ):
                    raise Fault(f"{shown} has a sheet over the limit of {MOST_ROWS:,} rows.")
            values = openpyxl.load_workbook(file, read_only=True, data_only=True)
            formulas = openpyxl.load_workbook(file, read_only=True)
            return {
                sheet.title: _rows(sheet, formulas[sheet.title], _merged(archive, sheet), shown)
                for sheet in values.worksheets
                if sheet.sheet_state == "visible"
            }
    except DAMAGED:
        raise Fault(f"{shown} is not a readable xlsx workbook. Save it as xlsx or CSV.") from None


def _merged(archive: zipfile.ZipFile, sheet: Any) -> list[tuple[int, int, int, int]]:
    """openpyxl's streaming reader leaves merged ranges out."""
    ranges = chain.from_iterable(_find(MERGED, archive, sheet._worksheet_path))
    return [range_boundaries(found.decode()) for found in ranges]


def _find(tag: re.Pattern[bytes], archive: zipfile.ZipFile, name: str) -> Iterator[list[bytes]]:
    """The matches in each block of a member, which is not held whole."""
    with archive.open(name) as member:
        rest = b""
        while block := member.read(1 << 20):
            whole, _, rest = (rest[-1000:] + block).rpartition(b">")
            yield tag.findall(whole + b">")


def _rows(values: Any, formulas: Any, merged: list[tuple[int, int, int, int]], shown: str) -> Sheet:
    for sheet in (values, formulas):
        sheet.reset_dimensions()  # some programs write a wrong size
    rows: dict[int, list[Cell]] = {}
    where = f"{shown}, sheet '{values.title}', row"
    for number, (cells, written) in enumerate(zip(values.rows, formulas.rows, strict=True), 1):
        if number > MOST_ROWS:
            raise Fault(f"{where} {number}: over the limit of {MOST_ROWS:,} rows.")
        pairs = zip(cells[:MOST_COLUMNS], written, strict=False)
        row = [_shown(*pair, f"{where} {number}") for pair in pairs]
        if any(row):
            rows[number] = row
    for column, top, _, bottom in merged:  # a cell that spans rows belongs to each
        if len(rows.get(top, ())) < column:
            continue
        for row in filter(None, map(rows.get, range(top + 1, min(bottom, MOST_ROWS) + 1))):
            row += [""] * (column - len(row))
            row[column - 1] = rows[top][column - 1]
    return [(f"{where} {number}", row) for number, row in rows.items()]


def _shown(cell: Any, formula: Any, place: str) -> Cell:
    value = cell.value
    if value is None:
        if formula.data_type == "f" and cell.data_type not in ("s", "str"):
            return Fault(
                f"{place}: {formula.coordinate} is a formula with no saved result. Open and save "
                "the file in a spreadsheet program, or format the cell as text."
            )
        return ""
    if cell.data_type == "e":
        return Fault(f"{place}: {cell.coordinate} holds the error {value}. Correct it.")
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    if isinstance(value, datetime.time) and re.fullmatch(r"h?h:mm(:ss)?", cell.number_format):
        hours, *rest = value.isoformat("seconds").split(":")[: 1 + cell.number_format.count(":")]
        return ":".join([hours if "hh" in cell.number_format else str(value.hour), *rest])
    if isinstance(value, str | bool | datetime.datetime):
        return str(value).replace("_x000D_", "")
    text = _number(value, cell.number_format) if isinstance(value, int | float) else None
    return text or Fault(
        f"{place}: what {cell.coordinate} shows under the format {cell.number_format} cannot be "
        "told for sure. Format the cell as text, and type it again."
    )


def _number(value: float, number_format: str | None) -> str | None:
    number = Decimal(f"{value:.15g}" if isinstance(value, float) else value)
    if (number_format or "General").lower() in ("general", "@"):
        return format(number, "f")
    found = DIGITS.fullmatch(str(number_format).split(";")[0])
    if not found or not any(found.groups()[1:4]) or abs(number) >= 10**13:
        return None
    before, grouping, whole, decimals, optional, after = found.groups("")
    number *= 100 if "%" in after else 1
    places = Decimal(1).scaleb(-min(12, len(decimals + optional)))
    digits = format(abs(number).quantize(places, ROUND_HALF_UP), ",f" if "," in grouping else "f")
    left, _, right = digits.partition(".")
    right = right.rstrip("0").ljust(len(decimals), "0")
    digits = left.zfill(len(whole)) + (f".{right}" if right else "")
    shown = f"{_literal(before)}{digits}{_literal(after)}".strip()
    return f"-{shown}" if number < 0 else shown


def _literal(text: str) -> str:
    """What a format's quoted, escaped and currency parts show."""
    return re.sub(r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].', r"\1\2\3", text)
