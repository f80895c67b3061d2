"""Which figures a paper shows: a column, or a panel, for each."""

from collections.abc import Sequence
from typing import NamedTuple

from benchtrail.benchmarks import derived
from benchtrail.benchmarks.base import AVERAGE, metric_of
from benchtrail.benchmarks.metrics import Metric
from benchtrail.report.cell import Cell
from benchtrail.report.cells import by_benchmark, check_name
from benchtrail.report.figure import ALL, Figure, FigureId
from benchtrail.report.ranking import Ranking, rank


class Column(NamedTuple):
    ranking: Ranking
    figure_id: FigureId
    task_title: str  # empty where the benchmark has no other column

    @property
    def title(self) -> str:
        return f"{self.ranking.title}: {self.task_title}" if self.task_title else self.ranking.title

    @property
    def metric(self) -> Metric:
        return metric_of(self.ranking.cells[0].kind, self.figure_id.metric)

    @property
    def form(self) -> str:
        """How its numbers are written."""
        return "z.1f" if self.metric.scale == 100 else "z.2f"

    def protocol(self, cell: Cell) -> str:
        source = derived.source_of(self.figure_id.metric, cell.kind.headline)
        return cell.protocol(self.figure_id.task, source)

    @property
    def figures(self) -> dict[str, Figure]:
        """By model, best first."""
        return {c.model: c.figures[self.figure_id] for c in self.ranking.rivals(self.figure_id)}


class Grid:
    def __init__(self, cells: list[Cell], benchmarks: Sequence[str], metric: str | None) -> None:
        """Among several benchmarks, one that has an average shows that alone."""
        known = by_benchmark(cells)
        for name in benchmarks:
            check_name("benchmark", name, known)
        chosen = [known[name] for name in dict.fromkeys(benchmarks or known)]
        self.cells, self.metric = [cell for own in chosen for cell in own], metric
        if metric:
            check_name("metric", metric, {w.metric for cell in self.cells for w in cell.figures})
        self.columns: list[Column] = []
        for ranking in map(rank, chosen):
            tasks = ranking.primary
            if len(chosen) > 1 and all(
                AVERAGE in cell.tasks for cell in ranking.cells if cell.steps
            ):
                tasks = {AVERAGE: tasks[AVERAGE]}
            for task, usual in tasks.items():
                figure_id = FigureId(task, ALL, metric) if metric else usual
                title = ranking.columns[usual] if len(tasks) > 1 else ""
                if ranking.having(figure_id):
                    self.columns.append(
                        Column(ranking, figure_id, task if metric and title else title)
                    )
        self.labels = {cell.model: _label(cell) for cell in self.cells}

    @property
    def models(self) -> list[str]:
        """By `overall` where it is shown, and else by the first column."""
        columns = sorted(self.columns, key=lambda column: bool(column.ranking.cells[0].steps))
        return list(dict.fromkeys(model for column in columns for model in column.figures))

    @property
    def caveats(self) -> list[str]:
        """For a caption."""
        return [f"The metric is {self.metric}.", *self.warnings] if self.metric else self.warnings

    @property
    def warnings(self) -> list[str]:
        """What a reader must know before setting these numbers beside others."""
        shown = {column.ranking.title: column.ranking for column in self.columns}
        drawn = [title for title, ranking in shown.items() if ranking.cells[0].is_sample]
        unlike = [title for title, ranking in shown.items() if ranking.warnings]
        said = [f"Sample data, and not the real benchmark: {', '.join(drawn)}."] if drawn else []
        return said + ([f"The models' protocols differ on {', '.join(unlike)}."] if unlike else [])


def _label(cell: Cell) -> str:
    """The id of a sweep's point, such as ckpt-100-0_7, is no name for print."""
    if not cell.point or cell.shown.label:
        return cell.label
    return f"{cell.point.sweep} ({', '.join(map(' '.join, cell.point.axes.items()))})"
