"""`report.overall`: one more benchmark, whose figure is the mean of others' headlines."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from statistics import fmean
from typing import ClassVar, NamedTuple

from benchtrail import records, stats
from benchtrail.benchmarks.base import (
    AVERAGE,
    Benchmark,
    Column,
    Judgement,
    Reply,
    Score,
    ranking_metrics,
)
from benchtrail.config.schema import OVERALL
from benchtrail.data.release import Release, Sample
from benchtrail.errors import BenchtrailError
from benchtrail.provenance.dag import AnyStep
from benchtrail.provenance.receipts import Receipt
from benchtrail.provenance.settings import ReportSettings
from benchtrail.report.cell import Cell, Spending
from benchtrail.report.figure import ALL, FAULTS, Figure, FigureId
from benchtrail.report.paired import Paired

MEAN = FigureId(AVERAGE, ALL, "score")


class Overall(Benchmark):
    """It has no samples of its own, and only says how its figure is shown."""

    title, headline = "Overall", MEAN.metric
    tasks: ClassVar = {AVERAGE: None}
    judged = (MEAN.metric,)

    def load(self, release: Release, task: str) -> Iterable[Sample]:
        raise TypeError("`overall` has no samples")

    def score(self, sample: Sample, reply: Reply, judgement: Judgement) -> Score:
        raise TypeError("`overall` has no samples")

    @classmethod
    def columns(cls, task: str, slices: Sequence[str]) -> list[Column]:
        return [Column("Mean", AVERAGE, MEAN.metric, ranks=True)]


class Part(NamedTuple):
    cell: Cell
    figure_id: FigureId

    @property
    def name(self) -> str:
        return f"{self.cell.benchmark}/{self.figure_id.task}"

    @property
    def figure(self) -> Figure:
        return self.cell.figures[self.figure_id]

    @property
    def ranking_metric(self) -> str:
        """The one that its own leaderboard shows, such as a judged score beside an exact one."""
        task, figures = self.figure_id.task, self.cell.figures
        ranking = ranking_metrics(self.cell.kind, task)
        shown = (metric for metric in ranking if FigureId(task, ALL, metric) in figures)
        return next(shown, self.figure_id.metric)


class OverallCell(Cell):
    """Its groups weigh the same, and so do the parts of a group."""

    def __init__(self, groups: list[list[Part]]) -> None:
        self.groups, self.parts = groups, [part for group in groups for part in group]
        first = self.parts[0].cell
        super().__init__(first.snapshot, f"{OVERALL}/{first.model}", first.shown)
        self.kind, self.steps = Overall, []

    def receipt(self, step: AnyStep) -> Receipt:
        raise BenchtrailError(f"`{OVERALL}` has no samples of its own. Name one of its benchmarks.")

    @cached_property
    def figures(self) -> dict[FigureId, Figure]:
        estimate = _mean([[stats.Estimate(*p.figure[:3]) for p in group] for group in self.groups])
        counts = (sum(getattr(p.figure, name) for p in self.parts) for name in ("n", *FAULTS))
        return {MEAN: Figure(*estimate, *counts)}

    def against(self, other: Cell, figure_id: FigureId) -> Paired | None:
        if not isinstance(other, OverallCell) or self._names != other._names:
            return None
        theirs = {part.name: part.cell for part in other.parts}
        tests = {
            part.name: paired
            for part in self.parts
            if (paired := part.cell.against(theirs[part.name], part.figure_id))
        }
        if len(tests) < len(theirs):
            return None
        groups = [[tests[name] for name in names] for names in self._names]
        count = sum(test.n for test in tests.values())
        gaps = [
            gap * count / (test.n * len(group) * len(groups))
            for group in groups
            for test in group
            for gap in test.gaps
        ]
        return Paired(
            fmean(fmean(test.first for test in group) for group in groups),
            fmean(fmean(test.second for test in group) for group in groups),
            _mean([[test.difference for test in group] for group in groups]),
            gaps,
            count,
            [f"{name}/{id_}" for name, test in tests.items() for id_ in test.gained],
            [f"{name}/{id_}" for name, test in tests.items() for id_ in test.lost],
        )

    def units(self, figure_id: FigureId) -> dict[str, float]:
        return {
            f"{part.name}{unit}": value / len(group) / len(self.groups)
            for group in self.groups
            for part in group
            for unit, value in part.cell.units(part.figure_id).items()
        }

    @property
    def is_sample(self) -> bool:
        return any(part.cell.is_sample for part in self.parts)

    @property
    def is_whole(self) -> bool:
        return all(part.cell.is_whole for part in self.parts)

    @cached_property
    def digest(self) -> str:
        return records.digest([self._names, [part.cell.digest for part in self.parts]])[:16]

    def data(self, task: str) -> str:
        return "; ".join(f"{p.name}: {p.cell.data(p.figure_id.task)}" for p in self.parts)

    def departures(self, task: str) -> list[str]:
        means = (names[0] if len(names) == 1 else f"({', '.join(names)})" for names in self._names)
        notes = (note for p in self.parts for note in p.cell.departures(p.figure_id.task))
        unranked = (
            f"{p.name} counts by {p.figure_id.metric}, not by {ranking}"
            for p in self.parts
            if (ranking := p.ranking_metric) != p.figure_id.metric
        )
        return [f"mean of {', '.join(means)}", *unranked, *dict.fromkeys(notes)]

    def spending(self) -> dict[str, Spending]:
        return {}

    def asked_with(self) -> set[str]:
        return set().union(*(part.cell.asked_with() for part in self.parts))

    @property
    def _names(self) -> list[list[str]]:
        return [[part.name for part in group] for group in self.groups]


def with_overall(cells: list[Cell], report: ReportSettings) -> list[Cell]:
    """Adds a cell for each model that ran all of it."""
    named, added = {(cell.benchmark, cell.model): cell for cell in cells}, []
    for model in sorted({cell.model for cell in cells}) if report.overall else ():
        wanted = [[name.split("/") for name in group] for group in report.overall]
        groups = [
            [
                Part(cell, FigureId(task, ALL, cell.kind.headline))
                for benchmark, task in group
                if (cell := named.get((benchmark, model))) and task in cell.tasks
            ]
            for group in wanted
        ]
        if list(map(len, groups)) == list(map(len, wanted)):
            added.append(OverallCell(groups))
    return [*cells, *added]


def _mean(groups: list[list[stats.Estimate]]) -> stats.Estimate:
    return stats.average([stats.average(group) for group in groups])
