"""A published number with its interval, and the name that it goes by."""

from typing import NamedTuple

ALL = "all"  # the slice that is a whole task
FAULTS = ("unparsed", "truncated", "failed")


class FigureId(NamedTuple):
    task: str
    slice: str
    metric: str


class Figure(NamedTuple):
    """In the units that are published: a share is a percentage."""

    value: float
    low: float
    high: float
    n: int
    unparsed: int
    truncated: int
    failed: int

    def interval(self, form: str = "z.1f") -> str:
        return f"{self.low:{form}}{' to ' if self.low < 0 else '–'}{self.high:{form}}"
