"""`report.overall`: a model's mean of several benchmarks' headlines, and the board of those."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Self

from benchtrail.benchmarks.base import AVERAGE
from benchtrail.benchmarks.metrics import Metric
from benchtrail.config.schema import OVERALL
from benchtrail.core import records
from benchtrail.provenance.facts import Departure
from benchtrail.provenance.settings import ReportSettings
from benchtrail.results import stats
from benchtrail.results.board import BenchmarkBoard, Board
from benchtrail.results.cell import Cell
from benchtrail.results.entry import Entry, Part
from benchtrail.results.numbers import ALL, FAULTS, Number, NumberId, Paired
from benchtrail.results.ranking import Ranking

MEAN = NumberId(AVERAGE, ALL, "score")
Groups = list[list[str]]  # of benchmark/task. Groups weigh the same, and so do the parts of one.


class Overall(Entry):
    def __init__(self, report: ReportSettings, cells: Mapping[str, Cell]) -> None:
        """`cells` are the model's, by benchmark."""
        groups = self.groups = report.overall
        self._metrics = report.overall_metrics
        self._parts: list[Part] = []
        for group in groups:
            for name in group:
                benchmark, task = name.split("/")
                metric = self._metrics.get(name, cells[benchmark].kind.headline)
                headline = NumberId(task, ALL, metric)
                self._parts.append(Part(cells[benchmark], headline, 1 / len(group) / len(groups)))
        first = self._parts[0].cell
        super().__init__(OVERALL, first.model, first.settings)
        self.is_stale = any(cell.is_stale for cell in self.cells)

    @property
    def cells(self) -> list[Cell]:
        return list(dict.fromkeys(part.cell for part in self._parts))

    @cached_property
    def digest(self) -> str:
        made_from = [self.groups, [part.cell.digest for part in self._parts]]
        return records.digest([*made_from, self._metrics] if self._metrics else made_from)[:16]

    @property
    def headlines(self) -> list[NumberId]:
        return [MEAN]

    @property
    def formula(self) -> str:
        return _formula(self.groups)

    def recompute(self) -> dict[NumberId, Number]:
        numbers = [part.number for part in self._parts]
        counts = (sum(getattr(number, name) for number in numbers) for name in ("n", *FAULTS))
        return {MEAN: Number(*self._mean(number.estimate for number in numbers), *counts)}

    def parts(self, number_id: NumberId) -> list[Part]:
        return self._parts

    def metric(self, name: str) -> Metric:
        return Metric(name)

    def leads(self, metric: str) -> bool:
        return metric == MEAN.metric

    def data(self, task: str) -> str:
        return "; ".join(f"{p.name}: {p.cell.data(p.number_id.task)}" for p in self._parts)

    def departures(self, task: str) -> list[Departure]:
        found = [Departure(self.formula)]
        for part in self._parts:
            own, _, headline = part.number_id
            shown = part.cell.ranks_by(own) or headline
            if shown != headline:
                found.append(Departure(f"{part.name} counts by {headline}, not by {shown}"))
        for part in self._parts:
            found += part.cell.departures(part.number_id.task)
        return list(dict.fromkeys(found))

    def against(self, other: Self, number_id: NumberId) -> Paired | None:
        if (self.groups, self._metrics) != (other.groups, other._metrics):
            return None
        pairs = zip(self._parts, other._parts, strict=True)
        tests = [(a.weight, t) for a, b in pairs if (t := a.cell.against(b.cell, a.number_id))]
        if len(tests) < len(self._parts):
            return None
        count = sum(test.n for _, test in tests)
        return Paired(
            sum(weight * test.first for weight, test in tests),
            sum(weight * test.second for weight, test in tests),
            self._mean(test.difference for _, test in tests),
            [gap * weight * count / test.n for weight, test in tests for gap in test.gaps],
            count,
            wins=sum(test.wins for _, test in tests),
            losses=sum(test.losses for _, test in tests),
        )

    def _mean(self, of_parts: Iterable[stats.Estimate]) -> stats.Estimate:
        each = iter(of_parts)
        return stats.average([stats.average([next(each) for _ in group]) for group in self.groups])


class OverallBoard(Board):
    """Its first columns are the very numbers that it averages."""

    def __init__(
        self, entries: list[Overall], boards: Mapping[str, BenchmarkBoard], left_out: list[str]
    ) -> None:
        super().__init__("Overall", entries)
        self.heading, self.left_out = f"Overall ({OVERALL})", left_out
        for cell, number_id, _ in entries[0].parts(MEAN):
            board = boards[cell.benchmark]
            column = board.ranking(number_id)
            title = board.title if len(board.primary) == 1 else f"{board.title}: {column.title}"
            self.parts.append(Ranking(title, column.entries, number_id))
        titles = iter(part.title for part in self.parts)
        self.formula = _formula([[next(titles) for _ in group] for group in entries[0].groups])
        self.primary = {AVERAGE: self.ranking(MEAN, "Mean")}
        self.columns = [*self.parts, self.main]
        self._drawn = [boards[c.benchmark].title for c in entries[0].cells if c.trail.is_sample]

    @property
    def sample_data(self) -> str | None:
        drawn = " and ".join(self._drawn)
        return f"benchtrail drew the questions of {drawn}" if drawn else None


def _formula(groups: Groups) -> str:
    means = (group[0] if len(group) == 1 else f"({', '.join(group)})" for group in groups)
    return f"mean of {', '.join(means)}"


def lacking(groups: Groups, cells: Mapping[str, Cell]) -> list[str]:
    """The parts that a model has not run."""
    ran = {f"{benchmark}/{task}" for benchmark, cell in cells.items() for task in cell.trail.tasks}
    return [name for group in groups for name in group if name not in ran]
