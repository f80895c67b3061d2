"""Scores that others have published, beside a board's own. They have no samples, so they are in
no summary, rank or test."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from benchtrail.benchmarks.reported import ReportedNumber
from benchtrail.core.errors import counted, suggest
from benchtrail.core.text import natural, without_folders
from benchtrail.provenance import dag
from benchtrail.results.cell import Cell
from benchtrail.results.numbers import ALL, Number, NumberId

MEAN_OF_REPEATS = "pass@1"  # which is what a headline of right and wrong is


@dataclass
class ReportedLine:
    """What one source says of one model, by the columns that it stands in."""

    model: str
    source: str
    numbers: dict[NumberId, ReportedNumber] = field(default_factory=dict)


class Replication(NamedTuple):
    """A reported number of a model that was also run here."""

    reported: ReportedNumber
    cell: Cell
    number_id: NumberId

    @property
    def ours(self) -> Number:
        return self.cell.numbers[self.number_id]

    @property
    def is_within(self) -> bool:
        """Whether it lies in our 95% interval, by the decimals that summary.csv keeps."""
        return round(self.ours.low, 4) <= self.reported.value <= round(self.ours.high, 4)

    def words(self, label: str = "") -> str:
        task, part, metric = self.number_id
        where = task if part == ALL else f"{task}, {part}"
        return (
            f"{label or self.cell.label} on {where}: the {metric} of {self.reported.value:g} that "
            f"{self.reported.source} reports lies {'within' if self.is_within else 'outside'} our "
            f"95% interval, {self.ours.interval()}."
        )


class Reported:
    """Of one board. `numbers` may stand beside its own, and `left_out` says why others may not."""

    def __init__(self, cells: Sequence[Cell] = (), given: Iterable[ReportedNumber] = ()) -> None:
        self._cells = cells
        self._ours = {number_id for cell in cells for number_id in cell.numbers}
        self.numbers: list[ReportedNumber] = []
        reasons = defaultdict[str, int](int)
        for number in given:
            cell = next((cell for cell in cells if number.task in cell.trail.tasks), None)
            if cell and (reason := self._unlike(number, cell)):
                reasons[reason] += 1
            elif cell:
                self.numbers.append(number)
        self.left_out = [
            f"{counted(count, 'reported number')} {'is' if count == 1 else 'are'} not shown: {why}"
            for why, count in reasons.items()
        ]

    def columns(self, shown: Sequence[NumberId]) -> list[NumberId]:
        """Those that it needs beyond the ones shown, such as a pass@k that no model here has."""
        return sorted({self._column(number, shown) for number in self.numbers} - {*shown})

    def lines(self, shown: Sequence[NumberId]) -> list[ReportedLine]:
        """Those with a number in any of the columns, by their values from the first column on. A
        source that has two values for one column, under two settings, gets two lines."""
        found = defaultdict[tuple[str, str], list[ReportedLine]](list)
        for number in self.numbers:
            if (column := self._column(number, shown)) in shown:
                own = found[number.model, number.source]
                if all(column in line.numbers for line in own):
                    own.append(ReportedLine(number.model, number.source))
                next(line for line in own if column not in line.numbers).numbers[column] = number

        def place(line: ReportedLine) -> tuple[object, ...]:
            at, column = next((at, w) for at, w in enumerate(shown) if w in line.numbers)
            merit = self._cells[0].metric(column.metric).sign * line.numbers[column].value
            return at, -merit, natural(line.model)

        return sorted((line for own in found.values() for line in own), key=place)

    @property
    def replications(self) -> list[Replication]:
        """A model is the same if it is reported under its id, its label or its `model`."""
        return [
            Replication(number, cell, column)
            for number in self.numbers
            for cell in self._cells
            if number.model.casefold() in _names(cell)
            and (column := self._column(number, cell.numbers)) in cell.numbers
        ]

    def _column(self, number: ReportedNumber, shown: Iterable[NumberId]) -> NumberId:
        own = NumberId(number.task, number.slice, number.metric)
        headline = own._replace(metric=self._cells[0].kind.headline)
        stands_in = own.metric == MEAN_OF_REPEATS and headline.metric == "accuracy"
        return headline if stands_in and own not in shown and headline in shown else own

    def _unlike(self, number: ReportedNumber, cell: Cell) -> str | None:
        if cell.trail.is_sample:
            return "this run used sample data."
        if extent := cell.trail.extent(number.task):
            return f"this run did not use the whole of {number.task} ({extent})."
        slices = {w.slice for w in self._ours if w.task == number.task}
        if number.slice not in slices:
            return f"{number.task} has no slice '{number.slice}'. {suggest(number.slice, slices)}"
        return None


def _names(cell: Cell) -> Iterator[str]:
    """Without folders, which a bundle takes out."""
    target = cell.trail.settings(dag.INFER).target
    names = (cell.model, cell.settings.label, target and target.model)
    return (without_folders(name).casefold() for name in names if name)
