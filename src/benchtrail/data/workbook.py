"""An xlsx workbook's cells as the text that the spreadsheet shows."""

import datetime
import re
import warnings
import zipfile
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path
from typing import Any

import openpyxl

from benchtrail.data.rows import Fault

MOST_COLUMNS = 1024
FIXED_DIGITS = re.compile(r"(#,##)?(0+)(?:\.(0+))?(%?)")

Sheet = list[tuple[str, list[str | Fault]]]


def sheets(path: Path, shown: str, most_bytes: int) -> dict[str, Sheet]:
    """The visible sheets' rows, each with its place."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > most_bytes:
                raise Fault(f"{shown} unpacks to over the limit of {most_bytes >> 20:,} MB.")
        with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
            values = openpyxl.load_workbook(file, read_only=True, data_only=True)
            formulas = openpyxl.load_workbook(file, read_only=True)
            return {
                sheet.title: _rows(sheet, formulas[sheet.title], shown)
                for sheet in values.worksheets
                if sheet.sheet_state == "visible"
            }
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError, OSError):
        raise Fault(f"{shown} is not a readable xlsx workbook. Save it as xlsx or CSV.") from None


def _rows(values: Any, formulas: Any, shown: str) -> Sheet:
    for sheet in (values, formulas):
        sheet.reset_dimensions()  # some programs write a wrong size
    rows = []
    for number, (cells, written) in enumerate(zip(values.rows, formulas.rows, strict=True), 1):
        place = f"{shown}, sheet '{values.title}', row {number}"
        pairs = zip(cells[:MOST_COLUMNS], written, strict=False)
        rows.append((place, [_shown(cell, formula, place) for cell, formula in pairs]))
    return rows


def _shown(cell: Any, formula: Any, place: str) -> str | Fault:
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
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value).replace("_x000D_", "")
    number = Decimal(f"{value:.15g}" if isinstance(value, float) else value)
    if fixed := FIXED_DIGITS.fullmatch(cell.number_format or ""):
        grouped, whole, decimals, percent = fixed.groups("")
        number = number * (100 if percent else 1)
        if abs(number) < 10**15 and len(decimals) < 12:
            number = number.quantize(Decimal(1).scaleb(-len(decimals)), ROUND_HALF_UP)
        width = len(whole) + len(decimals) + bool(decimals)
        return format(number, ",f" if grouped else f"0{width}f") + percent
    return format(number, "f")
