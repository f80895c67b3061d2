"""Printing results. Text from data and models cannot steer the terminal."""

import json
import sys
from typing import Any

from benchtrail.core import records
from benchtrail.core.text import printable, tail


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
