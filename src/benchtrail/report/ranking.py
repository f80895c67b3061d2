"""Orders a benchmark's models, and finds those that cannot be told from the leader."""

from dataclasses import dataclass, field

from benchtrail import stats
from benchtrail.benchmarks.base import Column
from benchtrail.report.cells import Cell
from benchtrail.report.sheet import ALL, AVERAGE, Which

SIGNIFICANCE = 0.05
LEADER, TIED = "leader", "tied"


@dataclass
class Ranking:
    cells: list[Cell]  # best first
    columns: dict[Which, str]  # with their titles
    primary: dict[str, Which]  # by task
    marks: dict[tuple[Which, str], str] = field(default_factory=dict)  # by column and model
    warnings: list[str] = field(default_factory=list)

    @property
    def overall(self) -> Which:
        return self.primary.get(AVERAGE) or next(iter(self.primary.values()))

    def having(self, which: Which) -> list[Cell]:
        return [cell for cell in self.cells if which in cell.figures]


def rank(cells: list[Cell]) -> Ranking:
    known = sorted({which for cell in cells for which in cell.figures})
    ranking, kind = Ranking(cells, {}, {}), cells[0].kind
    for task in dict.fromkeys([*kind.tasks, AVERAGE]):
        slices = [w.slice for w in known if w.task == task and w.slice != ALL]
        for column in kind.columns(task, list(dict.fromkeys(slices))):
            for which in filter(lambda which: _shows(column, which), known):
                ranking.columns[which] = column.title or which.metric
                if column.ranks:
                    ranking.primary.setdefault(task, which)
    for task, which in ranking.primary.items():
        rivals = _best_first(ranking.having(which), which)
        ranking.marks |= _marks(rivals, which)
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


def _shows(column: Column, which: Which) -> bool:
    """A column without a title stands for every metric that starts with its name."""
    metric = which.metric == column.metric or (
        not column.title and which.metric.startswith(column.metric)
    )
    return metric and (which.task, which.slice) == (column.task, column.slice)


def _best_first(cells: list[Cell], which: Which) -> list[Cell]:
    return sorted(
        cells, key=lambda c: (-c.figures[which].value if which in c.figures else 1, c.model)
    )


def _marks(cells: list[Cell], which: Which) -> dict[tuple[Which, str], str]:
    leader, *others = cells
    tests = [leader.sheet.against(other.sheet, which) for other in others]
    adjusted = stats.holm([test.p_value if test else 0 for test in tests])
    tied = [cell for cell, p in zip(others, adjusted, strict=True) if p >= SIGNIFICANCE]
    marks = {(which, cell.model): TIED for cell in tied}
    if others:
        level = leader.figures[which].value == others[0].figures[which].value
        marks[which, leader.model] = TIED if level else LEADER
    return marks
