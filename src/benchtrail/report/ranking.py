"""Orders a benchmark's models, and finds those that cannot be told from the leader."""

import itertools
import math
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

from benchtrail import stats
from benchtrail.benchmarks import derived
from benchtrail.benchmarks.base import AVERAGE, Column, metric_of
from benchtrail.provenance import dag
from benchtrail.report.cell import Cell
from benchtrail.report.cells import by_benchmark
from benchtrail.report.figure import ALL, FigureId
from benchtrail.text import natural

LEADER, TIED = "leader", "tied"


@dataclass
class Ranking:
    cells: list[Cell]  # best first
    columns: dict[FigureId, str]  # with their titles
    primary: dict[str, FigureId]  # by task
    warnings: list[str] = field(default_factory=list)
    _tests: dict[FigureId, dict[tuple[str, str], stats.Test]] = field(default_factory=dict)

    @property
    def overall(self) -> FigureId:
        return self.primary.get(AVERAGE) or next(iter(self.primary.values()))

    @property
    def title(self) -> str:
        """The type's, unless the config gives the benchmark an id of its own."""
        first = self.cells[0]
        is_usual = not first.steps or first.benchmark == first.settings(dag.SCORE).type
        return first.kind.title if is_usual and first.kind.title else first.benchmark

    @cached_property
    def marks(self) -> dict[tuple[FigureId, str], str]:
        """By column and model. Only these need the scores of single samples."""
        columns = self.primary.values()
        return {(w, model): mark for w in columns for model, mark in self.marks_of(w).items()}

    def marks_of(self, figure_id: FigureId) -> dict[str, str]:
        """The leader, and the models that cannot be told from it."""
        leader, *others = self.rivals(figure_id)
        tests = [leader.against(other, figure_id) for other in others]
        if None in tests:  # as for a calibrated score, which is no mean over samples
            return {}
        adjusted = stats.holm([test.p_value for test in tests if test])
        marks = {
            c.model: TIED for c, p in zip(others, adjusted, strict=True) if p >= stats.SIGNIFICANCE
        }
        if others:
            level = _merit(leader, figure_id) == _merit(others[0], figure_id)
            marks[leader.model] = TIED if level else LEADER
        return marks

    @cached_property
    def ranks(self) -> dict[FigureId, dict[str, tuple[int, int]]]:
        """The best and the worst rank that the data allows each model, by column."""
        return {
            w: stats.rank_ranges(self.pairwise(w), [cell.model for cell in self.having(w)])
            for w in self.primary.values()
        }

    def pairwise(self, figure_id: FigureId) -> dict[tuple[str, str], stats.Test]:
        """By the better model and the worse."""
        cells, sign = self.having(figure_id), metric_of(self.cells[0].kind, figure_id.metric).sign
        if figure_id not in self._tests and len(cells) > 1:
            units = [cell.units(figure_id) for cell in cells]
            shared = [unit for unit in units[0] if all(unit in own for own in units)]
            tests = stats.pairwise([[sign * len(own) * own[u] for u in shared] for own in units])
            self._tests[figure_id] = {
                (cells[a].model, cells[b].model): t for (a, b), t in tests.items()
            }
        return self._tests.get(figure_id, {})

    def having(self, figure_id: FigureId) -> list[Cell]:
        return [cell for cell in self.cells if figure_id in cell.figures]

    def rivals(self, figure_id: FigureId) -> list[Cell]:
        """Best first, by this figure."""
        return _best_first(self.having(figure_id), figure_id)


def rankings(cells: list[Cell]) -> list[Ranking]:
    return [rank(own) for own in by_benchmark(cells).values()]


def rank(cells: list[Cell]) -> Ranking:
    known = sorted({figure_id for cell in cells for figure_id in cell.figures})
    ranking, kind = Ranking(cells, {}, {}), cells[0].kind
    for task in dict.fromkeys([*kind.tasks, AVERAGE]):
        slices = [w.slice for w in known if w.task == task and w.slice != ALL]
        for column in kind.columns(task, list(dict.fromkeys(slices))):
            for figure_id in filter(lambda figure_id: _shows(column, figure_id), known):
                ranking.columns[figure_id] = column.title or figure_id.metric
                if column.ranks:
                    ranking.primary.setdefault(task, figure_id)
        for metric in itertools.chain(*derived.by_source(kind.headline).values()):
            if (figure_id := FigureId(task, ALL, metric)) in known:
                name = f"{task} " if len(kind.tasks) > 1 else ""
                ranking.columns.setdefault(figure_id, name + metric_of(kind, metric).title)
    for task, figure_id in ranking.primary.items():
        ranking.warnings += unlike(ranking.rivals(figure_id), task)
    ranking.cells = _best_first(cells, ranking.overall)
    return ranking


def unlike(cells: list[Cell], task: str) -> list[str]:
    """Warnings for cells that are set side by side although their data or protocols differ."""
    said = [f"{model} ({'; '.join(notes)})" for model, notes in differences(cells, task).items()]
    return [f"{task}: not like for like, as protocols differ: {', '.join(said)}."] if said else []


def differences(cells: list[Cell], task: str) -> dict[str, list[str]]:
    """By model. What differs along the axes of a sweep is the experiment, and is left out."""
    noted = {cell.model: [cell.data(task), *cell.departures(task)] for cell in cells}
    shared, excused = set.intersection(*map(set, noted.values())), _along_axes(cells)
    own = {m: [n for n in notes if n not in shared | excused[m]] for m, notes in noted.items()}
    return {model: notes for model, notes in own.items() if notes}


def _along_axes(cells: list[Cell]) -> dict[str, set[str]]:
    """The points of a sweep come from one entry, so only an axis can set them apart."""
    sweeps, found = defaultdict(list), defaultdict[str, set[str]](set)
    for cell in cells:
        if cell.point:
            sweeps[cell.point.sweep].append(cell)
    for points in sweeps.values():
        settings = {cell.model: cell.asked_with() for cell in points}
        common = set.intersection(*settings.values())
        found |= {model: own - common for model, own in settings.items()}
    return found


def spelt(ranks: tuple[int, int]) -> str:
    return "–".join(map(str, dict.fromkeys(ranks)))


def _shows(column: Column, figure_id: FigureId) -> bool:
    """A column without a title stands for every metric that starts with its name."""
    metric = figure_id.metric == column.metric or (
        not column.title and figure_id.metric.startswith(column.metric)
    )
    return metric and (figure_id.task, figure_id.slice) == (column.task, column.slice)


def _best_first(cells: list[Cell], figure_id: FigureId) -> list[Cell]:
    return sorted(cells, key=lambda cell: (-_merit(cell, figure_id), natural(cell.model)))


def _merit(cell: Cell, figure_id: FigureId) -> float:
    """Larger is better. It is rounded, so that the order of a sum makes no leader."""
    if figure_id not in cell.figures:
        return -math.inf
    return metric_of(cell.kind, figure_id.metric).sign * round(cell.figures[figure_id].value, 9)
