"""One row of a table, with errors that say where it stands."""

import ast
import json
import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import Any

from benchtrail.errors import BenchtrailError, suggest
from benchtrail.records import Record

QUOTED = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""


class Fault(BenchtrailError):
    """Something wrong at one place in the data. Reading goes on, so that all are listed."""


@lru_cache(maxsize=1024)
def column_name(written: str) -> str:
    """Headers match whatever their case and padding."""
    return unicodedata.normalize("NFC", " ".join(str(written).strip("\ufeff").split())).casefold()


@dataclass
class Row:
    place: str
    values: Record

    def fault(self, problem: str) -> Fault:
        return Fault(f"{self.place}: {problem}")

    def get(self, column: str) -> Any:
        value = self.values.get(column_name(column))
        if isinstance(value, Fault):  # a cell that matters only if it is read
            raise value
        return value

    def has(self, column: str) -> bool:
        return _is_filled(self.get(column))

    def text(self, column: str, default: str | None = None) -> str:
        """The cell as text. Without a default, it must not be empty."""
        value = self.get(column)
        if isinstance(value, str) and (default is not None or value.strip()):
            return value
        if not _is_filled(value):
            if default is not None:
                return default
            if column_name(column) in self.values:
                raise self.fault(f"'{column}' is empty. Fill it in.")
            raise self.fault(f"there is no '{column}'. {suggest(column, self.values)}")
        if isinstance(value, list | dict | bytes):
            raise self.fault(f"'{column}' must be text, not {type(value).__name__}.")
        return as_text(value)

    def items(self, column: str) -> list[Any]:
        """The cell as a list: a real one, one written out as text, or a single value."""
        value = self.get(column)
        if not _is_filled(value):
            return []
        if isinstance(value, str) and value.strip().startswith("[") and value.strip().endswith("]"):
            text = value.strip()
            if re.fullmatch(rf"\[(?:{QUOTED}\s+)+{QUOTED}\]", text):  # NumPy prints no commas
                text = f"[{', '.join(re.findall(QUOTED, text))}]"
            for parse in (parse_json, ast.literal_eval):
                try:
                    return list(parse(text))
                except (ValueError, SyntaxError, RecursionError, MemoryError, TypeError):
                    continue
        return value if isinstance(value, list) else [value]

    def texts(self, column: str) -> list[str]:
        items = self.items(column)
        if any(item is None or isinstance(item, list | dict | bytes) for item in items):
            raise self.fault(f"'{column}' must be a list of texts.")
        return [as_text(item) for item in items]


def _is_filled(value: Any) -> bool:
    return bool(value.strip()) if isinstance(value, str) else value not in (None, [])


def as_text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    return format(value, "f") if isinstance(value, Decimal) else str(value)


# Numbers stay as typed: `2.50` is a different reference from `2.5`.
parse_json = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=lambda _: None).decode
