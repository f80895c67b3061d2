"""Printing results. Text from data and models cannot steer the terminal."""

import json
import re
import sys
from collections.abc import Sequence
from typing import Any

from benchtrail import records
from benchtrail.text import printable


def say(*lines: str) -> None:
    for line in lines:
        emit(records.utf8(printable(line) + "\n"))


def emit(content: bytes) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write(content)
    sys.stdout.buffer.flush()


def say_json(value: Any) -> None:
    say(json.dumps(value, indent=2))


def table(header: Sequence[str], rows: Sequence[Sequence[str]], indent: str = "") -> list[str]:
    columns = list(zip(header, *rows, strict=True))
    widths = [max(map(len, column)) for column in columns]
    numeric = [
        all(re.match(r"[-+–≥~(]* ?\d|–$", cell) for cell in column[1:]) for column in columns
    ]
    return [
        indent
        + "  ".join(
            cell.rjust(width) if right else cell.ljust(width)
            for cell, width, right in zip(row, widths, numeric, strict=True)
        ).rstrip()
        for row in (header, *rows)
    ]
