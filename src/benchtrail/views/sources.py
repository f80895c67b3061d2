"""The letters that lead from reported numbers to their sources."""

from itertools import count, product
from string import ascii_lowercase

from benchtrail.benchmarks.reported import ReportedNumber

NOT_MEASURED = "Reported numbers were not measured here, and are in no rank or test."


class Sources:
    def __init__(self) -> None:
        self.marks: dict[str, str] = {}  # by a source with its setting, in the order of their use
        self._letters = ("".join(p) for n in count(1) for p in product(ascii_lowercase, repeat=n))

    def mark(self, number: ReportedNumber) -> str:
        if number.origin not in self.marks:
            self.marks[number.origin] = next(self._letters)
        return self.marks[number.origin]
