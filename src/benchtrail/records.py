"""JSON as benchtrail stores it: versioned, stable in its bytes, and safe for any text."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from benchtrail import files
from benchtrail.errors import BenchtrailError

Record = dict[str, Any]
FORMAT = 1

_compact = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode
_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":"), check_circular=False).encode


class NewerFormat(BenchtrailError):
    """A file that only a later benchtrail can read."""


def utf8(text: str) -> bytes:
    """UTF-8, with a lone surrogate written as the escape that JSON reads back."""
    return text.encode("utf-8", "backslashreplace")


def encode(value: Any) -> bytes:
    return utf8(_compact(value))


def pretty(value: Any) -> bytes:
    return utf8(json.dumps(value, ensure_ascii=False, indent=2) + "\n")


def digest(value: Any) -> str:
    """The SHA-256 of a JSON value, whatever the order of its keys."""
    return hashlib.sha256(_canonical(value).encode()).hexdigest()


def by_task(lines: Iterable[Record], essence: Callable[[Record], Any]) -> dict[str, str]:
    """A digest for each task, whatever the order of its lines. With these in the receipts, Git
    alone can tell which step changed a task."""
    sums: Counter[str] = Counter()
    for record in lines:
        sums[record["task"]] += int(digest([record["sample_id"], essence(record)])[:16], 16)
    return {task: f"{total % 2**64:016x}" for task, total in sums.items()}


def check_format(record: Record, place: str) -> Record:
    version = record["format"]
    if version > FORMAT:
        raise NewerFormat(
            f"{place} has format {version}, and this benchtrail reads up to {FORMAT}. "
            "Upgrade benchtrail."
        )
    return record


def line(record: Record) -> bytes:
    return encode({"format": FORMAT, **record}) + b"\n"


def parse_lines(lines: Iterable[bytes], name: str) -> Iterator[Record]:
    for number, text in enumerate(lines, 1):
        try:
            record = json.loads(text.decode())
            if record["format"] != FORMAT:
                check_format(record, f"{name}:{number}")
        except (ValueError, KeyError, TypeError):
            raise BenchtrailError(
                f"{name}:{number} is damaged. Restore the file with `dvc checkout --force`, "
                "or run the workflow again."
            ) from None
        yield record


def read(path: str | Path) -> Iterator[Record]:
    with open(path, "rb") as file:
        yield from parse_lines(file, str(path))


def write(path: str | Path, records: Iterable[Record]) -> None:
    with files.replacing(path) as file:
        file.writelines(map(line, records))
