"""Columns that an entry computes, where a release has no single one for a question's part."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from string import ascii_uppercase
from typing import Annotated, Any

from pydantic import BeforeValidator, model_validator

from benchtrail.benchmarks.custom import cells
from benchtrail.config.schema import Names, Section, Text
from benchtrail.core.errors import suggest
from benchtrail.data.release import Release, Sample
from benchtrail.data.rows import Row, column_name, loose_name

FIELD = re.compile(r"\{(?:(\w+) of )?([\w .-]+)\}")


def _letter(index: str) -> str:
    if index.removesuffix(".0") not in map(str, range(len(ascii_uppercase))):
        raise ValueError("must be an option's index, from 0")
    return ascii_uppercase[int(float(index))]


def _precision(number: str) -> str:
    places = len(number.partition(".")[2])
    return f"a number with {places} decimal place{'s' * (places > 1)}" if places else "an integer"


FUNCTIONS: dict[str, Callable[[str], str]] = {
    "letter": _letter,
    "precision": _precision,
    "stem": lambda path: PurePosixPath(path).stem,
}


class Formula(Section):
    """The first of its templates whose columns the row fills, or the one that a column picks."""

    first: Names | None = None
    by: Text | None = None
    cases: dict[str, Text] | None = None

    @model_validator(mode="after")
    def _is_whole(self) -> "Formula":
        if bool(self.by) != bool(self.cases) or bool(self.by) == bool(self.first):
            raise ValueError("give a list of templates, or else both `by` and `cases`.")
        for template in self.first or (self.cases or {}).values():
            for name, _ in FIELD.findall(template):
                if name and name not in FUNCTIONS:
                    raise ValueError(f"there is no function '{name}'. {suggest(name, FUNCTIONS)}")
        return self

    def value(self, row: Row) -> str | None:
        if not self.by or not self.cases:
            fits = (t for t in self.first or () if all(row.has(c) for _, c in FIELD.findall(t)))
            return next((_filled(template, row) for template in fits), None)
        if (case := cells.text(row, self.by)) not in self.cases:
            raise row.fault(f"'{self.by}' cannot be {case[:40]!r}. {suggest(case, self.cases)}")
        return _filled(self.cases[case], row)


Computed = Annotated[Formula, BeforeValidator(lambda v: v if isinstance(v, dict) else {"first": v})]


def _filled(template: str, row: Row) -> str:
    def part(found: re.Match[str]) -> str:
        text = cells.text(row, found[2])
        try:
            return FUNCTIONS[found[1]](text) if found[1] else text
        except ValueError as error:
            raise row.fault(f"'{found[2]}' {error}, and is {text[:40]!r}. Correct it.") from None

    return FIELD.sub(part, template)


class WithComputed:
    """A release whose rows gain each of these columns that they lack."""

    def __init__(self, release: Release, formulas: Mapping[str, Formula]) -> None:
        self._release, self._formulas = release, formulas

    def __getattr__(self, name: str) -> Any:
        return getattr(self._release, name)

    def samples(
        self, name: str, make: Callable[[Row], Sample], needs: Sequence[str], *more: Any
    ) -> Iterator[Sample]:
        computed = set(map(loose_name, self._formulas))
        stored = [column for column in needs if loose_name(column) not in computed]
        if not stored and name.lower().endswith(".json"):
            stored = list(needs)  # or an object of rows would be taken for one row
        return self._release.samples(name, lambda row: make(self._complete(row)), stored, *more)

    def _complete(self, row: Row) -> Row:
        for column, formula in self._formulas.items():
            if not row.has(column) and (value := formula.value(row)) is not None:
                row.values[column_name(column)] = value
        return row
