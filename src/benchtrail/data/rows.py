"""One row of a table, with errors that say where it stands."""

import ast
import json
import re
import unicodedata
import warnings
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import Any, Self

from benchtrail.core.errors import BenchtrailError, suggest
from benchtrail.core.records import Record

QUOTED = r"""(?:'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+")"""

# A backslash that was not doubled, and would turn a LaTeX command into a control character.
LATEX_ESCAPE = re.compile(
    r"(?<!\\)\\(?=(?:frac|text|begin|bar|vec)\{|(?:alpha|beta|theta|times|rho|right|neq|tan|angle|approx)(?![a-z]))"
)

NOTHING = ("nan", "na", "n/a", "none", "null")  # how pandas, R and SQL write an empty cell


class Fault(BenchtrailError):
    """Something wrong at one place in the data. Reading goes on, so that all are listed."""


class Unreadable(Fault):
    """Something wrong with a whole file, at which reading ends."""


@lru_cache(maxsize=1024)
def column_name(written: str) -> str:
    """Headers match whatever their case and padding."""
    return unicodedata.normalize("NFC", " ".join(str(written).strip("\ufeff").split())).casefold()


@lru_cache(maxsize=1024)
def loose_name(written: str) -> str:
    """Where no header has a name exactly, its spaces, hyphens and underscores do not count."""
    return re.sub(r"[ _-]", "", column_name(written))


@lru_cache(maxsize=64)
def _by_loose_name(headers: tuple[str, ...]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for header in headers:
        found[loose_name(header)].append(header)
    return dict(found)


def is_nested(name: str) -> bool:
    """As `meta.task` is, but not `3.5` or `...`."""
    return "." in name and all(part.isidentifier() for part in name.split("."))


def has_columns(headers: Iterable[str], needs: Iterable[str]) -> bool:
    """For a name such as `meta.task`, the column `meta` will do."""
    present = set(map(loose_name, headers))
    return all(present & {name, name.partition(".")[0]} for name in map(loose_name, needs))


class Numeral(str):
    """A number in JSON. It stays as typed, since `2.50` is a different reference from `2.5`."""


class ClassLabel(int):
    """A class in a Parquet file: its number, and the name that the file gives it, if any."""

    name: str

    def __new__(cls, number: int, name: str) -> Self:
        label = super().__new__(cls, number)
        label.name = name
        return label


@dataclass
class Row:
    place: str
    values: Record
    key: str | None = None  # under which it stands, in JSON that is keyed by id

    def fault(self, problem: str) -> Fault:
        return Fault(f"{self.place}: {problem}")

    def header(self, column: str) -> str | None:
        """The row's own spelling of a column's name, if it has that column."""
        if (name := column_name(column)) in self.values:
            return name
        alike = _by_loose_name(tuple(self.values)).get(loose_name(column), [])
        if len(alike) > 1:
            raise self.fault(f"'{alike[0]}' and '{alike[1]}' could both be '{column}'. Rename one.")
        return alike[0] if alike else None

    def get(self, column: str) -> Any:
        """A dot reaches into a nested column, unless it is part of a header."""
        name = self.header(column) or column_name(column)
        value = self.values.get(name)
        if name not in self.values and "." in name:
            outer, _, inner = name.rpartition(".")
            held = structured(self.get(outer))
            is_list = isinstance(held, list)
            value = [_inside(one, inner) for one in held] if is_list else _inside(held, inner)
        if isinstance(value, Fault):  # a cell that matters only if it is read
            raise value
        return value

    def has(self, column: str) -> bool:
        return _is_filled(self.get(column))

    def text(self, column: str, default: str | None = None) -> str:
        """The cell as text. Without a default, it must not be empty."""
        value = self.get(column)
        if isinstance(value, str) and (default is not None or value.strip()):
            return str(value)
        if not _is_filled(value):
            if default is not None:
                return default
            if self.header(column):
                raise self.fault(f"'{column}' is empty. Fill it in.")
            raise self.fault(f"there is no '{column}'. {suggest(column, self.values)}")
        if isinstance(value, list | dict | bytes):
            raise self.fault(f"'{column}' must be text, not {type(value).__name__}.")
        return as_text(value)

    def count(self, column: str) -> int | None:
        """A whole number however it is written, or None for an empty cell."""
        written = self.text(column, "").strip()
        if not written or written.lower() in NOTHING:
            return None
        with suppress(ValueError):
            if (number := float(written)).is_integer() and 0 <= number < 1e9:
                return int(number)
        raise self.fault(f"'{column}' is {written[:20]!r}. Write a whole number from 0.")

    def items(self, column: str) -> list[Any]:
        """The cell as a list: a real one, one written out as text, or a single value."""
        value = self.get(column)
        if not _is_filled(value):
            return []
        held = structured(value)
        return held if isinstance(held, list) else [value]

    def texts(self, column: str) -> list[str]:
        items = self.items(column)
        if any(item is None or isinstance(item, list | dict | bytes) for item in items):
            raise self.fault(f"'{column}' must be a list of texts.")
        return [as_text(item) for item in items]


Rows = Iterator[Row | Fault]


def matching_id(row: Row, written: str, known: Collection[str]) -> str | None:
    """The sample's id that a spreadsheet or pandas saved in this way."""
    # pandas writes the id 7 as 7.0 once its column has held a blank.
    for sample_id in (written, written.strip(), re.sub(r"^(\d+)\.0$", r"\1", written.strip())):
        if sample_id in known:
            return sample_id
    if padded := next((name for name in known if name.lstrip("0") == written.strip()), None):
        raise row.fault(f"'{written}' should be '{padded}'. Save the ids as text, to keep zeros.")
    return None


def structured(value: Any) -> Any:
    """A list or an object that a cell holds as text, in JSON's or Python's way; else the cell."""
    text = value.strip() if isinstance(value, str) else ""
    if text[:1] + text[-1:] not in ("[]", "{}"):
        return value
    if re.fullmatch(rf"\[(?:{QUOTED}\s+)+{QUOTED}\]", text):  # NumPy prints no commas
        text = f"[{', '.join(re.findall(QUOTED, text))}]"
    text = LATEX_ESCAPE.sub(r"\\\\", text)
    for parse in (parse_json, _parse_python):
        try:
            return parse(text)
        except (ValueError, SyntaxError, RecursionError, MemoryError, TypeError):
            continue
    return value


def _inside(held: Any, name: str) -> Any:
    items = held.items() if isinstance(held, dict) else ()
    return next((value for key, value in items if column_name(key) == name), None)


def _parse_python(text: str) -> Any:
    with warnings.catch_warnings(action="ignore"):  # about LaTeX's backslashes
        return ast.literal_eval(text)


def _is_filled(value: Any) -> bool:
    return bool(value.strip()) if isinstance(value, str) else value not in (None, [])


def as_text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    return format(value, "f") if isinstance(value, Decimal) else str(value)


parse_json = json.JSONDecoder(
    parse_float=Numeral, parse_int=Numeral, parse_constant=lambda _: None
).decode
