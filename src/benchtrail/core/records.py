"""JSON as benchtrail stores it: versioned, stable in its bytes, and safe for any text."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, ClassVar, Protocol, Self, TypeVar

import msgspec

from benchtrail.core import files
from benchtrail.core.errors import BenchtrailError

Record = dict[str, Any]  # JSON whose shape is another's to choose, such as an API's parameters
SampleId = Any  # text, though a plug-in may have stored numbers
FORMAT = 1

_compact = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode
_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":"), check_circular=False).encode


class NewerFormat(BenchtrailError):
    """A file that only a later benchtrail can read."""


class Storable(Protocol):
    @classmethod
    def of(cls, record: Record) -> Self: ...

    def record(self) -> Record: ...


S = TypeVar("S", bound=Storable)


class Stored(msgspec.Struct, omit_defaults=True):
    """A typed record. It is stored with its fields in order, less those at their defaults, so
    moving a field or changing a default changes the stored bytes."""

    inline: ClassVar[str] = ""  # a field whose own keys are stored in its place

    @classmethod
    def of(cls, record: Record) -> Self:
        if cls.inline:
            own = set(cls.__struct_fields__) - {cls.inline} | {"format"}
            if rest := {key: value for key, value in record.items() if key not in own}:
                record = record | {cls.inline: rest}
        return msgspec.convert(record, cls, dec_hook=lambda field_type, value: field_type.of(value))

    def record(self) -> Record:
        fields = msgspec.to_builtins(self, enc_hook=lambda value: value.record())
        if self.inline not in fields:
            return fields
        flat: Record = {}
        for key, value in fields.items():
            flat |= value if key == self.inline else {key: value}
        return flat


def utf8(text: str) -> bytes:
    """UTF-8, with a lone surrogate written as the escape that JSON reads back."""
    return text.encode("utf-8", "backslashreplace")


def encodable(text: str) -> str:
    return utf8(text).decode()


def encode(value: Any) -> bytes:
    return utf8(_compact(value))


def pretty(value: Any) -> bytes:
    return utf8(json.dumps(value, ensure_ascii=False, indent=2) + "\n")


def finite(number: float) -> float | None:
    """JSON has no infinity, which is what bounds an interval from one sample."""
    return round(number, 4) if abs(number) != float("inf") else None


def digest(value: Any) -> str:
    """The SHA-256 of a JSON value, whatever the order of its keys."""
    return hashlib.sha256(_canonical(value).encode()).hexdigest()


class TaskDigests:
    """A digest for each task, whatever the order of its samples. With these in the receipts, Git
    alone can tell which step changed a task."""

    def __init__(self, entries: Iterable[tuple[str, SampleId, Any]] = ()) -> None:
        self._sums: Counter[str] = Counter()
        for entry in entries:
            self.add(*entry)

    def add(self, task: str, sample_id: SampleId, content: Any) -> None:
        self._sums[task] += int(digest([sample_id, content])[:16], 16)

    def by_task(self) -> dict[str, str]:
        return {task: f"{total % 2**64:016x}" for task, total in self._sums.items()}


def check_format(record: Record, place: str) -> Record:
    version = record["format"]
    if version > FORMAT:
        raise NewerFormat(
            f"{place} has format {version}, and this benchtrail reads up to {FORMAT}. "
            "Upgrade benchtrail."
        )
    return record


def versioned(value: Storable) -> Record:
    return {"format": FORMAT, **value.record()}


def line(value: Storable) -> bytes:
    return encode(versioned(value)) + b"\n"


def parse_lines(lines: Iterable[bytes], name: str, line_type: type[S]) -> Iterator[S]:
    for number, text in enumerate(lines, 1):
        try:
            record = json.loads(text.decode())
            if record["format"] != FORMAT:
                check_format(record, f"{name}:{number}")
            parsed = line_type.of(record)
        except (ValueError, KeyError, TypeError):
            raise BenchtrailError(
                f"{name}:{number} is damaged. Run the workflow, which makes it again."
            ) from None
        yield parsed


def read(path: Path, line_type: type[S]) -> Iterator[S]:
    with path.open("rb") as file:
        yield from parse_lines(file, str(path), line_type)


def write(path: Path, lines: Iterable[Storable]) -> None:
    with files.replacing(path) as file:
        file.writelines(map(line, lines))


def path_digest(path: str) -> str:
    """Tells one path from another without recording either."""
    return digest(path.rstrip("/"))[:12]
