"""The config as written: its values, and the line of each key for error messages."""

from dataclasses import dataclass, field
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from benchtrail.config.schema import UnknownKey
from benchtrail.core.errors import BenchtrailError
from benchtrail.core.records import Record

PLAIN_WORDS = {
    "missing": "this key is required.",
    "too_short": "give at least one.",
    "dict_type": "write keys and values here, such as {name: value}.",
    "model_type": "write keys and values here, such as {name: value}.",
}

Keys = tuple[str, ...]
M = TypeVar("M", bound=BaseModel)


@dataclass
class Document:
    name: str
    values: Record
    lines: dict[Keys, int] = field(default_factory=dict)

    def error(self, keys: Keys, problem: str) -> BenchtrailError:
        known = (keys[:end] for end in range(len(keys), 0, -1))
        line = next((f":{self.lines[part]}" for part in known if part in self.lines), "")
        where = f" {'.'.join(keys)}:" if keys else ""
        return BenchtrailError(f"{self.name}{line}:{where} {problem}")

    def validate(self, schema: type[M], value: Any, at: Keys = ()) -> M:
        try:
            return schema.model_validate(value)
        except ValidationError as failure:
            first = failure.errors()[0]
        keys = (*at, *map(str, first["loc"]))
        cause = first.get("ctx", {}).get("error")
        if isinstance(cause, UnknownKey):
            keys = (*keys, cause.key)
        problem = first["msg"].replace("Input should", "this should") + "."
        raise self.error(keys, str(cause or PLAIN_WORDS.get(first["type"], problem)))
