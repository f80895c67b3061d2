"""What a stored setting means. It is declared once, in the setting's annotation, and `diff`,
`audit`, the count of tries and withholding all read it there."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple, TypeVar, get_type_hints

from msgspec import Struct, structs

from benchtrail.core.records import Record

T = TypeVar("T")
WITHHELD = "(withheld)"
LONGEST_VALUE = 80


class Edit(NamedTuple):
    """One setting with two values. `owner` is the setting that it lies in, with a space."""

    key: str
    meaning: "Meaning"
    old: Any
    new: Any
    owner: str = ""

    @property
    def title(self) -> str:
        return self.owner + (self.meaning.title or self.key)

    def inner(self, owner: str) -> Iterator[str]:
        """The words for each key that differs within it."""
        for edit in edits(self.meaning.keys, self.old or {}, self.new or {}, owner):
            yield from edit.words()

    def words(self) -> Iterator[str]:
        return self.meaning.words(self)


def by_value(edit: Edit) -> Iterator[str]:
    if isinstance(edit.old, dict | None) and isinstance(edit.new, dict | None):
        yield from edit.inner(f"{edit.title} ")
    else:
        old, new = ("unset" if v is None else as_text(v) for v in (edit.old, edit.new))
        yield f"{edit.title} {old[:LONGEST_VALUE]} → {new[:LONGEST_VALUE]}"


def by_key(edit: Edit) -> Iterator[str]:
    """For parameters, whose own names say enough."""
    return edit.inner(edit.owner)


def by_presence(edit: Edit) -> Iterator[str]:
    """For a text that is too long to quote."""
    verb = "was added" if edit.old is None else "was removed" if edit.new is None else "changed"
    yield f"the {edit.title} {verb}"


def as_changed(edit: Edit) -> Iterator[str]:
    yield f"the {edit.title} changed"


def by_digest(edit: Edit) -> Iterator[str]:
    old, new = (str(value)[:12] if value else "unknown" for value in (edit.old, edit.new))
    verb = "are now known" if not edit.old else "changed" if edit.new else "are not named"
    yield f"the {edit.title} {verb} ({old} → {new})"


def unsaid(edit: Edit) -> Iterator[str]:
    return iter(())


@dataclass(frozen=True, eq=False)
class Meaning:
    cause: str | None = None  # what `diff` blames; none if the benchmark's own metrics stay
    title: str = ""  # by default, the setting's name
    words: Callable[[Edit], Iterator[str]] = by_value
    is_try: bool = True  # another value is another attempt at the benchmark
    is_private: bool = False  # it gives an answer away
    keys: Mapping[str, "Meaning"] = field(default_factory=dict)  # of the settings inside it


BOOKKEEPING = Meaning(words=unsaid, is_try=False)
PRIVATE = Meaning(is_private=True)


@cache
def declared(record_type: type) -> dict[str, Meaning]:
    hints = get_type_hints(record_type, include_extras=True)
    return {
        name: item
        for name, hint in hints.items()
        for item in getattr(hint, "__metadata__", ())
        if isinstance(item, Meaning)
    }


def edits(
    meanings: Mapping[str, Meaning], old: Record, new: Record, owner: str = ""
) -> Iterator[Edit]:
    for key in sorted(old.keys() | new.keys()):
        if old.get(key) != new.get(key):
            yield Edit(key, meanings.get(key, Meaning()), old.get(key), new.get(key), owner)


def without_answers(value: T) -> T:
    """A copy in which each private field that has a value says only that it is withheld."""
    found: Any = value
    if isinstance(value, Struct):
        private = [name for name, meaning in declared(type(value)).items() if meaning.is_private]
        fields = without_answers(structs.asdict(value))
        fields |= {name: WITHHELD for name in private if fields[name] is not None}
        found = structs.replace(value, **fields)
    elif isinstance(value, dict):
        found = {key: without_answers(inner) for key, inner in value.items()}
    elif isinstance(value, list):
        found = list(map(without_answers, value))
    return found


def as_text(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(as_text, value))
    if isinstance(value, dict):
        pairs = (f"{key}={json.dumps(item, ensure_ascii=False)}" for key, item in value.items())
        return ", ".join(pairs)
    return value if isinstance(value, str) else json.dumps(value)
