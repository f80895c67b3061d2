"""Tables as JSON Lines, and as one JSON document in any of its usual shapes."""

import itertools
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from benchtrail.data.rows import Fault, Row, Rows, column_name, has_columns, parse_json

MOST_DOCUMENT = 1 << 30
MOST_DEPTH = 64


def read(lines: Iterator[str], size: int, shown: str, needs: Sequence[str]) -> Rows:
    """Lines are read one at a time, but a document is held whole. `size` is in bytes."""
    numbered = ((number, line.strip("\ufeff\x1a \t\n")) for number, line in enumerate(lines, 1))
    filled = ((number, line) for number, line in numbered if line)
    if (first := next(filled, None)) is None:
        return
    number, line = first
    if line.startswith("[") or line == "{" or (shown.lower().endswith(".json") and _is_open(line)):
        if size > MOST_DOCUMENT:
            raise Fault(
                f"{shown} is over the limit of {MOST_DOCUMENT >> 20:,} MB for one JSON document. "
                "Save it as JSON Lines, which has no limit."
            )
        yield from _document("".join(["\n" * (number - 1), line, "\n", *lines]), shown, needs)
        return
    second = next(filled, None)
    for number, line in itertools.chain([first], [second] if second else [], filled):
        place = f"{shown}:{number}"
        try:
            item = parse_json(line)
        except json.JSONDecodeError as error:
            yield Fault(
                f"{place}: not valid JSON ({error.msg}, column {error.colno}). "
                "Write one whole object on each line."
            )
        except RecursionError:
            yield _too_deep(place)
        else:
            inner = None if second else _within(item, line, shown, needs)
            yield from inner or [_row(item, place)]


def _is_open(line: str) -> bool:
    """Whether the line ends before its value does."""
    try:
        parse_json(line)
    except json.JSONDecodeError as error:
        return error.pos >= len(line)
    except RecursionError:
        pass
    return False


def _document(text: str, shown: str, needs: Sequence[str]) -> Rows:
    is_list = text.lstrip().startswith("[")
    try:
        items = parse_json(text if is_list else _as_list(text))
    except json.JSONDecodeError as error:
        raise Fault(f"{shown}:{error.lineno}: not valid JSON ({error.msg}).") from None
    except RecursionError:
        raise _too_deep(shown) from None
    inner = _within(items[0], text, shown, needs) if len(items) == 1 and not is_list else None
    yield from inner or _listed(items, shown)


def _as_list(objects: str) -> str:
    """Indented objects one after another, as `jq` prints them."""
    return "[" + re.sub(r"^\}(?=\s*^\{)", "},", objects, flags=re.MULTILINE) + "]"


def _within(whole: Any, text: str, shown: str, needs: Sequence[str]) -> list[Row | Fault] | None:
    """The rows that a file's only object holds: by id, by column, or in one list."""
    if not needs or not isinstance(whole, dict) or not whole:
        return None
    is_row = has_columns(whole, needs)
    first = next(iter(whole.values()))
    if all(isinstance(value, dict) for value in whole.values()):
        keys = Counter(key for key, _ in json.loads(text, object_pairs_hook=list, parse_int=str))
        for key in (key for key, count in keys.items() if count > 1):
            raise Fault(f"{shown}: the key '{key}' is there twice. Give each sample its own.")
        if is_row:  # as pandas writes a frame, if every column has the same keys
            if any(column.keys() != first.keys() for column in whole.values()):
                return None
            whole = {key: {name: cells[key] for name, cells in whole.items()} for key in first}
        return [_row(item, f"{shown}, key '{key}'", key) for key, item in whole.items()]
    lists = [v for v in whole.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
    tables = [items for items in lists if has_columns(items[0], needs)] or lists
    return list(_listed(tables[0], shown)) if len(tables) == 1 and not is_row else None


def _listed(items: list[Any], shown: str) -> Rows:
    return (_row(item, f"{shown}, item {number}") for number, item in enumerate(items, 1))


def _row(item: Any, place: str, key: str | None = None) -> Row | Fault:
    if not isinstance(item, dict):
        return Fault(f'{place}: expected an object such as {{"name": "value"}}.')
    level: list[Any] = [item]
    for _ in range(MOST_DEPTH):
        inner = (v for held in level for v in (held.values() if isinstance(held, dict) else held))
        if not (level := [value for value in inner if isinstance(value, dict | list)]):
            values = {column_name(name): value for name, value in item.items()}
            if len(values) < len(item):
                return Fault(f"{place}: two keys differ only in case or padding. Remove one.")
            return Row(place, values, key)
    return _too_deep(place)


def _too_deep(place: str) -> Fault:
    return Fault(f"{place}: nested deeper than the limit of {MOST_DEPTH} levels.")
