"""Reads a YAML file so that `007`, `2.50` and `no` reach the schema as they were typed."""

import io
import math
import re
import warnings
from collections.abc import Iterator, Mapping
from functools import reduce
from itertools import count
from operator import getitem
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.comments import CommentedMap, TaggedScalar
from ruamel.yaml.constructor import DuplicateKeyError, RoundTripConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from benchtrail.config.document import Document, Keys
from benchtrail.core import files
from benchtrail.core.errors import BenchtrailError, no_workspace
from benchtrail.core.text_files import read_text

MOST_BYTES, MOST_VALUES, MOST_DEPTH = 1 << 20, 200_000, 32
TAG = "tag:yaml.org,2002:"
NUMBER = re.compile(r"[-+]?((0|[1-9][\d_]*)(\.\d*)?|\.\d+)([eE][-+]?\d+)?")
BOOLEANS = {
    spelt: word in ("true", "yes", "on")
    for word in ("true", "yes", "on", "false", "no", "off")
    for spelt in (word, word.title(), word.upper())
}


class Unquoted(str):
    """A scalar that YAML could take for a number or a boolean."""


class _AsTyped(RoundTripConstructor):
    def scalar(self, node: ScalarNode) -> str:
        if node.style == ">":
            return node.value.replace("\a", "")  # ruamel's marks of where the lines were folded
        is_tagged_text = node.ctag.handle and node.tag == TAG + "str" and node.value in BOOLEANS
        return node.value if node.style or is_tagged_text else Unquoted(node.value)

    def flatten_mapping(self, node: MappingNode) -> Any:
        """People write `<<` twice for what YAML writes as a list."""
        merges = [pair for pair in node.value if pair[0].tag == TAG + "merge"]
        if len(merges) > 1:
            sources = [source for _, value in merges for source in _listed(value)]
            node.value = [pair for pair in node.value if pair not in merges]
            both = SequenceNode(TAG + "seq", sources, node.start_mark, node.end_mark)
            node.value.append((merges[0][0], both))
        for key, _ in node.value:
            if key.tag == TAG + "null":
                key.tag = TAG + "str"
        return super().flatten_mapping(node)


for _kind in ("str", "int", "float", "bool", "timestamp", "binary"):
    _AsTyped.add_constructor(TAG + _kind, _AsTyped.scalar)


def read(path: Path, shown: str) -> Document:
    if not path.exists():
        raise no_workspace(shown)
    return _parsed(read_text(path, shown, MOST_BYTES), shown)


def _parsed(text: str, shown: str) -> Document:
    yaml = YAML()
    yaml.Constructor = _AsTyped
    try:
        with warnings.catch_warnings(action="ignore"):  # of an anchor that is named again
            roots = [root for root in yaml.load_all(text) if root is not None]
    except MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise BenchtrailError(f"{shown}:{line}: {_explained(error, text, line)}.") from None
    except (YAMLError, RecursionError, TypeError):
        raise BenchtrailError(
            f"{shown}: not valid YAML. Remove control characters and very deep nesting."
        ) from None
    if len(roots) != 1 or not isinstance(roots[0], CommentedMap):
        raise BenchtrailError(f"{shown}: write one document with `benchmarks:` and `models:`.")
    document = Document(shown, {})
    document.values = _plain(roots[0], (), document, count())
    return document


def value_of(text: str, keys: Keys) -> Any:
    """One value, as it would be read under these keys of a model or a benchmark."""
    name = "params" if is_untyped(keys) else "value"
    document = _parsed(f"section:\n entry:\n  {name}: {text}", f"the option {'.'.join(keys)}")
    return document.values["section"]["entry"][name]


def encode(value: Any) -> bytes:
    yaml = YAML()
    yaml.width = 4096  # a long text stays on one line
    content = io.BytesIO()
    yaml.dump(value, content)
    return content.getvalue()


def set_values(path: Path, values: Mapping[Keys, Any]) -> bool:
    """Comments and the order of keys stay. It writes nothing, and gives false, if any other value
    would change too, as through an anchor."""
    text, yaml, content = read_text(path, str(path), MOST_BYTES), YAML(), io.StringIO()
    yaml.preserve_quotes, yaml.width = True, 4096
    try:
        root = yaml.load(text)
        for (*place, key), value in values.items():
            reduce(getitem, place, root)[key] = value
        yaml.dump(root, content)
    except (YAMLError, ValueError, TypeError):
        return False
    before, after = (_parsed(each, str(path)).values for each in (text, content.getvalue()))
    for *place, key in values:
        for side in (before, after):
            reduce(getitem, place, side).pop(key, None)
    if before == after:
        files.write(path, content.getvalue().encode())
    return before == after


def _explained(error: MarkedYAMLError, text: str, line: int) -> str:
    problem, lines = str(error.problem), text.split("\n")[max(0, line - 2) : line]
    if isinstance(error, DuplicateKeyError):  # its own words quote the values, a key among them
        return f"the key {problem.split(' with ')[0].split(' key ')[1]} is there twice. Remove one"
    if "escape" in problem:
        hint = "Write a path with / or in single quotes"
    elif "\\t" in problem:
        hint = "Indent with spaces, not tabs"
    elif any("\xa0" in line for line in lines):
        hint = "Type plain spaces for the no-break spaces on this line or the one before"
    else:
        hint = "Check the indentation, and put quotes around text that holds `: `, `#` or braces"
    return f"not valid YAML ({problem}). {hint}"


def _plain(value: Any, keys: Keys, document: Document, seen: Iterator[int]) -> Any:
    """The value as JSON. The line of each key is noted in the document."""
    if len(keys) > MOST_DEPTH or next(seen) > MOST_VALUES:
        limit = f"over the limit of {MOST_DEPTH} levels or {MOST_VALUES:,} values."
        raise document.error(keys[:3], f"{limit} Look for an alias that repeats itself.")
    if isinstance(value, CommentedMap):
        if not all(isinstance(key, str) for key in value):
            raise document.error(keys, "put quotes around text that starts with a brace.")
        document.lines |= {(*keys, k): place[0] + 1 for k, place in (value.lc.data or {}).items()}
        return {str(k): _plain(v, (*keys, str(k)), document, seen) for k, v in value.items()}
    if isinstance(value, list):
        return [_plain(v, (*keys, str(at)), document, seen) for at, v in enumerate(value)]
    if isinstance(value, Unquoted) and is_untyped(keys[2:]):
        return typed(str(value))
    return value and str(value.value if isinstance(value, TaggedScalar) else value)


def is_untyped(keys: Keys) -> bool:
    """No schema says what type an API's parameter or a function's argument has."""
    return "params" in keys or "args" in keys


def typed(text: str) -> Any:
    """A parameter as a number or a boolean, where YAML reads it so."""
    digits = text.replace("_", "")
    if NUMBER.fullmatch(text) and math.isfinite(float(digits)):
        return int(digits) if digits.lstrip("+-").isdigit() else float(digits)
    return BOOLEANS.get(text, text)


def _listed(node: Node) -> list[Node]:
    return node.value if isinstance(node, SequenceNode) else [node]
