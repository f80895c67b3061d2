"""Showing untrusted text safely: in a terminal, in Markdown and in a spreadsheet."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from pathlib import PureWindowsPath

UNWRAPPED = 100_000  # a console this wide keeps a row on one line, for grep
CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def natural(text: str) -> tuple[float, list[tuple[int, str]]]:
    """A key that sorts numbers by their value, and step-9 before step-10."""
    value = float(text) if re.fullmatch(r"-?\d*\.?\d+(e-?\d+)?", text) else math.inf
    parts = re.findall(r"(\d{0,18})(\D*)", text)
    return value, [(int(digits or -1), words) for digits, words in parts]


def printable(text: str) -> str:
    """Text that cannot steer a terminal."""
    return CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def tail(text: str, most: int) -> str:
    """The end of a long text, which is where a reply has its answer."""
    return text if len(text) <= most else f"…{text[1 - most :]}"


def formatted(value: float | None, form: str = ".2f") -> str:
    return "–" if value is None else format(value, form)


def markdown(text: str) -> str:
    """Text that stays text in a Markdown table cell."""
    flat = printable(" ".join(text.split()))
    escaped = re.sub(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", flat)
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def spreadsheet(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    risky = text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r"))
    return f"'{text}" if risky else text


def csv_text(header: Iterable[str], rows: Iterable[Iterable[object]], decimals: int = 4) -> str:
    """With Python's own quoting and rounding, which the released files have."""

    def shown(value: object) -> object:
        if isinstance(value, float):
            return f"{value:z.{decimals}f}"
        return spreadsheet(value) if isinstance(value, str) else value

    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(header)
    writer.writerows(map(shown, row) for row in rows)
    return text.getvalue()


def without_folders(text: str) -> str:
    """An absolute path's last part. Any other text stays as it is."""
    is_absolute = re.match(r"~?/|[A-Za-z]:[\\/]", text)  # a server may run on Windows
    return PureWindowsPath(text).name if is_absolute else text


def is_local_path(text: str) -> bool:
    """A name on the Hub, such as Qwen/Qwen3, is none."""
    is_relative = re.fullmatch(r"[^\s:{}]+(/[^\s/{}]+){2,}/?", text)
    return "\n" not in text and bool(is_relative or re.match(r"(~|\.{0,2})/[^/]", text))


def columns(header: Sequence[str], rows: Sequence[Sequence[str]], indent: str = "") -> list[str]:
    """A table for a terminal, with its numbers to the right."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=None, pad_edge=False)
    for title, *cells in zip(header, *rows, strict=True):
        is_numeric = all(re.match(r"[-+–≥~(]* ?\d|–?$", cell) for cell in cells)
        grid.add_column(Text(title), justify="right" if is_numeric else "left")
    for row in rows:
        grid.add_row(*(Text(printable(cell)) for cell in row))
    console = Console(width=UNWRAPPED, color_system=None)
    with console.capture() as printed:
        console.print(grid)
    return [indent + line.rstrip() for line in printed.get().rstrip("\n").split("\n")]
