"""The chief numbers of several boards side by side, as a table, a figure or the page has them."""

from collections.abc import Sequence
from typing import NamedTuple

from benchtrail.benchmarks.base import AVERAGE
from benchtrail.core.errors import some
from benchtrail.results.board import Board
from benchtrail.results.entry import Entry
from benchtrail.results.leaderboard import Leaderboard, check_name
from benchtrail.results.ranking import Ranking

NAMED = 8  # cells in a caption


class Column(NamedTuple):
    board: Board
    ranking: Ranking
    task_title: str  # empty where the benchmark has no other column

    @property
    def title(self) -> str:
        return f"{self.board.title}: {self.task_title}" if self.task_title else self.board.title

    @property
    def form(self) -> str:
        """How its numbers are written."""
        return "z.1f" if self.ranking.metric.scale == 100 else "z.2f"


class Grid:
    def __init__(
        self, leaderboard: Leaderboard, benchmarks: Sequence[str] = (), metric: str | None = None
    ) -> None:
        self._boards = list(map(leaderboard.board, dict.fromkeys(benchmarks or leaderboard.boards)))
        self._metric, self.snapshot = metric, leaderboard.snapshot
        self._mixture = leaderboard.mixture
        self.entries = [entry for board in self._boards for entry in board.entries]
        if metric:
            check_name("metric", metric, {w.metric for e in self.entries for w in e.numbers})
        self.columns = [column for board in self._boards for column in self._columns(board)]
        self.labels = {entry.model: _label(entry) for entry in self.entries}

    @property
    def models(self) -> list[str]:
        """By the overall mean where it is shown, and else by the first column."""
        columns = sorted(self.columns, key=lambda column: not column.board.parts)
        return list(dict.fromkeys(model for column in columns for model in column.ranking.numbers))

    @property
    def caveats(self) -> list[str]:
        """For a caption."""
        said = [f"The metric is {self._metric}."] if self._metric else []
        for board in (column.board for column in self.columns if column.board.parts):
            said.append(f"{board.title} is the {board.formula}.")
        return said + self.warnings + ([self._mixture] if self._mixture else [])

    @property
    def warnings(self) -> list[str]:
        """What a reader must know before setting these numbers beside others."""
        shown = dict.fromkeys(column.board for column in self.columns)
        cells = (cell for board in shown for entry in board.entries for cell in entry.cells)
        titles = {board.benchmark: board.title for board in shown}
        drawn = (titles.get(c.benchmark, c.benchmark) for c in cells if c.trail.is_sample)
        stale = (
            f"{self.labels[entry.model]} on {board.title}"
            for board in shown
            for entry in board.entries
            if entry.is_stale
        )
        lists = {
            "Sample data, and not the real benchmark: {}.": drawn,
            "The models' protocols differ on {}.": (b.title for b in shown if b.warnings),
            "Stale, as the config or the data has changed since: {}.": stale,
        }
        named = {words: list(dict.fromkeys(names)) for words, names in lists.items()}
        return [words.format(some(names, NAMED)) for words, names in named.items() if names]

    def _columns(self, board: Board) -> list[Column]:
        """Beside an overall mean stand the very numbers that it averages. Among several
        benchmarks, any other that has an average shows that alone."""
        means = [] if self._metric else self._boards
        parts = [p.number_id for m in means for p in m.parts if p.benchmark == board.benchmark]
        shown = list(map(board.ranking, parts)) or list(board.primary.values())
        has_average = all(AVERAGE in cell.trail.tasks for cell in board.cells)
        if not parts and len(self._boards) > 1 and has_average:
            shown = [board.primary[AVERAGE]]
        is_alone = shown == [board.main] and (len(board.primary) == 1 or has_average)
        if not self._metric:
            return [Column(board, own, "" if is_alone else own.title) for own in shown]
        ids = (own.number_id._replace(metric=self._metric) for own in shown)
        known = (number_id for number_id in ids if number_id in board.number_ids)
        return [Column(board, board.ranking(w), "" if is_alone else w.task) for w in known]


def _label(entry: Entry) -> str:
    """The id of a sweep's point, such as ckpt-100-0_7, is no name for print."""
    if not entry.point or entry.settings.label:
        return entry.label
    return f"{entry.point.sweep} ({', '.join(map(' '.join, entry.point.axes.items()))})"
