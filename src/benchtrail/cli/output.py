"""Printing results. Text from data and models cannot steer the terminal."""

import json
import re
import sys
from collections.abc import Sequence
from typing import Any

from benchtrail import records
from benchtrail.text import UNWRAPPED, printable, tail


def say(*lines: str) -> None:
    for line in lines:
        emit(records.utf8(printable(line) + "\n"))


def emit(content: bytes) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write(content)
    sys.stdout.buffer.flush()


def say_json(value: Any) -> None:
    say(json.dumps(value, indent=2))


def excerpt(text: str, most: int) -> str:
    return tail(" ".join(text.split()), most)


def table(header: Sequence[str], rows: Sequence[Sequence[str]], indent: str = "") -> list[str]:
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
