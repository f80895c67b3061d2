"""Orders a benchmark's models, and finds those that cannot be told from the leader."""

import math
from dataclasses import dataclass, field

from benchtrail import stats
from benchtrail.benchmarks.base import Column, metric_of
from benchtrail.report.cells import Cell
from benchtrail.report.scores import ALL, AVERAGE, FigureId

SIGNIFICANCE = 0.05
LEADER, TIED = "leader", "tied"


@dataclass
class Ranking:
    cells: list[Cell]  # best first
    columns: dict[FigureId, str]  # with their titles
    primary: dict[str, FigureId]  # by task
    marks: dict[tuple[FigureId, str], str] = field(default_factory=dict)  # by column and model
    warnings: list[str] = field(default_factory=list)

    @property
    def overall(self) -> FigureId:
        return self.primary.get(AVERAGE) or next(iter(self.primary.values()))

    def having(self, figure_id: FigureId) -> list[Cell]:
        return [cell for cell in self.cells if figure_id in cell.figures]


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
    for task, figure_id in ranking.primary.items():
        rivals = _best_first(ranking.having(figure_id), figure_id)
        ranking.marks |= _marks(rivals, figure_id)
        ranking.warnings += unlike(rivals, task)
    ranking.cells = _best_first(cells, ranking.overall)
    return ranking


def unlike(cells: list[Cell], task: str) -> list[str]:
    """Warnings for cells that are set side by side although their data or protocols differ."""
    noted = {cell.model: [cell.data(task), *cell.departures(task)] for cell in cells}
    shared = set.intersection(*map(set, noted.values()))
    own = {model: [n for n in notes if n not in shared] for model, notes in noted.items()}
    differences = [f"{model} ({'; '.join(notes)})" for model, notes in own.items() if notes]
    if not differences:
        return []
    return [f"{task}: not like for like, as protocols differ: {', '.join(differences)}."]


def _shows(column: Column, figure_id: FigureId) -> bool:
    """A column without a title stands for every metric that starts with its name."""
    metric = figure_id.metric == column.metric or (
        not column.title and figure_id.metric.startswith(column.metric)
    )
    return metric and (figure_id.task, figure_id.slice) == (column.task, column.slice)


def _best_first(cells: list[Cell], figure_id: FigureId) -> list[Cell]:
    return sorted(cells, key=lambda cell: (-_merit(cell, figure_id), cell.model))


def _merit(cell: Cell, figure_id: FigureId) -> float:
    """Larger is better. It is rounded, so that the order of a sum makes no leader."""
    if figure_id not in cell.figures:
        return -math.inf
    return metric_of(cell.kind, figure_id.metric).sign * round(cell.figures[figure_id].value, 9)


def _marks(cells: list[Cell], figure_id: FigureId) -> dict[tuple[FigureId, str], str]:
    leader, *others = cells
    tests = [leader.scores.against(other.scores, figure_id) for other in others]
    adjusted = stats.holm([test.p_value if test else 0 for test in tests])
    tied = [cell for cell, p in zip(others, adjusted, strict=True) if p >= SIGNIFICANCE]
    marks = {(figure_id, cell.model): TIED for cell in tied}
    if others:
        level = _merit(leader, figure_id) == _merit(others[0], figure_id)
        marks[figure_id, leader.model] = TIED if level else LEADER
    return marks
