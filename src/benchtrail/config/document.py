"""The config as written: its values, and the line of each key for error messages."""

import math
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from benchtrail.config.schema import UnknownKey
from benchtrail.errors import BenchtrailError, no_workspace
from benchtrail.records import Record
from benchtrail.text import read_text, unix_lines

MOST_BYTES = 1 << 20
MOST_VALUES = 200_000
MOST_DEPTH = 32
TAG = "tag:yaml.org,2002:"
NUMBER = re.compile(r"[-+]?((0|[1-9][\d_]*)(\.\d*)?|\.\d+)([eE][-+]?\d+)?")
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


def read_document(path: str | Path) -> Document:
    name = str(path)
    if not Path(path).exists():
        raise no_workspace(name)
    text = unix_lines(read_text(Path(path), name, MOST_BYTES))
    try:
        roots = [
            node for node in yaml.compose_all(text, yaml.SafeLoader) if node.tag != TAG + "null"
        ]
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        hint = _hint(str(error.problem), text.split("\n")[max(0, line - 2) : line])
        raise BenchtrailError(f"{name}:{line}: not valid YAML ({error.problem}). {hint}.") from None
    except (yaml.YAMLError, RecursionError):
        raise BenchtrailError(
            f"{name}: not valid YAML. Remove control characters and very deep nesting."
        ) from None
    if len(roots) != 1 or not isinstance(roots[0], yaml.MappingNode):
        raise BenchtrailError(f"{name}: write one document with `benchmarks:` and `models:`.")
    document = Document(name, {})
    document.values = _Reader(document).value(roots[0], ())
    return document


def _hint(problem: str, lines: list[str]) -> str:
    if "escape" in problem:
        return "Write a path with / or in single quotes"
    if "\\t" in problem:
        return "Indent with spaces, not tabs"
    if any("\xa0" in line for line in lines):
        return "Type plain spaces for the no-break spaces on this line or the one before"
    return "Check the indentation, and put quotes around text that holds `: `, `#` or braces"


class _Reader:
    """Keeps scalars as typed, so that `007`, `2.50` and `no` reach the schema unchanged."""

    def __init__(self, document: Document) -> None:
        self.document, self.seen = document, 0

    def value(self, node: yaml.Node, keys: Keys) -> Any:
        self.seen += 1
        if len(keys) > MOST_DEPTH or self.seen > MOST_VALUES:
            raise self.document.error(
                keys[:3],
                f"over the limit of {MOST_DEPTH} levels or {MOST_VALUES:,} values. "
                "Look for an alias that repeats itself.",
            )
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, keys)
        if isinstance(node, yaml.SequenceNode):
            return [self.value(item, (*keys, str(at))) for at, item in enumerate(node.value)]
        if node.tag == TAG + "null":
            return None
        # No schema says what type an API's parameter has, so there YAML's own reading counts.
        if "params" in keys[2:] and isinstance(node, yaml.ScalarNode) and not node.style:
            return _typed(node)
        return node.value

    def _mapping(self, node: yaml.MappingNode, keys: Keys) -> Record:
        merged: Record = {}
        own: Record = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self.document.error(keys, "put quotes around text that starts with a brace.")
            here = (*keys, key.value)
            self.document.lines[here] = key.start_mark.line + 1
            if key.tag == TAG + "merge":
                self.value(value, here)  # refuses a merge that includes itself
                for source in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    if not isinstance(source, yaml.MappingNode):
                        raise self.document.error(here, "only keys and values can be merged.")
                    merged = self._mapping(source, keys) | merged
            elif key.value in own:
                raise self.document.error(here, "this key is there twice. Remove one.")
            else:
                own[key.value] = self.value(value, here)
        return merged | own


def _typed(node: yaml.ScalarNode) -> Any:
    text = node.value
    if node.tag == TAG + "bool":
        return text.lower() in ("true", "yes", "on")
    if NUMBER.fullmatch(text) and math.isfinite(number := float(text.replace("_", ""))):
        return (
            int(text.replace("_", "")) if text.lstrip("+-").replace("_", "").isdigit() else number
        )
    return text
