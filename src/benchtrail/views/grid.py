"""The chosen numbers of several boards side by side, as a table, a figure or the page has them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from typing import NamedTuple

from benchtrail.benchmarks.base import AVERAGE
from benchtrail.benchmarks.reported import ReportedNumber
from benchtrail.core.errors import BenchtrailError, some, suggest
from benchtrail.core.text import natural
from benchtrail.provenance import dag
from benchtrail.results.board import Board
from benchtrail.results.entry import Entry
from benchtrail.results.leaderboard import Leaderboard, check_name
from benchtrail.results.numbers import ALL, NumberId
from benchtrail.results.ranking import Ranking, any_differ
from benchtrail.results.reported import Replication

NAMED = 8  # cells in a caption
SWEEP = ("model", "sweep")  # either stands for an entry of the config, where an axis is asked for


class Selection(NamedTuple):
    """What is left empty chooses all the benchmarks and models, and the numbers that rank."""

    benchmarks: Sequence[str] = ()
    models: Sequence[str] = ()  # ids, sweeps' names or patterns
    metrics: Sequence[str] = ()
    slice: str | None = None  # its labels become columns
    axes: Sequence[str] = ()  # only the models that have these
    reported: bool = True
    baseline: str | None = None  # which need not be among the models


EVERYTHING = Selection()


class Column(NamedTuple):
    board: Board
    ranking: Ranking  # among the chosen models
    task_title: str  # empty where the benchmark has no other column

    @property
    def title(self) -> str:
        return f"{self.board.title}: {self.task_title}" if self.task_title else self.board.title

    @property
    def form(self) -> str:
        """How its numbers are written."""
        return "z.1f" if self.ranking.metric.scale == 100 else "z.2f"


class ReportedRow(NamedTuple):
    model: str
    numbers: dict[Column, ReportedNumber]


class Grid:
    def __init__(self, leaderboard: Leaderboard, chosen: Selection = EVERYTHING) -> None:
        self.leaderboard, self.snapshot, self.chosen = leaderboard, leaderboard.snapshot, chosen
        names = dict.fromkeys(chosen.benchmarks or leaderboard.boards)
        self._boards = list(map(leaderboard.board, names))
        every = [entry for board in self._boards for entry in board.entries]
        self._order = self._chosen_models(_with_axes(every, chosen.axes), every)
        self.entries = [entry for entry in every if entry.model in self._order]
        known = {number_id for entry in self.entries for number_id in entry.numbers}
        for metric in chosen.metrics:
            self._check_metric(metric, {w.metric for w in known})
        if chosen.slice:
            check_name("slice", chosen.slice, {_slice_name(w) for w in known} - {ALL})
        self.columns = [column for board in self._boards for column in self._columns(board)]
        if not self.columns:
            raise BenchtrailError("No chosen model has such a number. Choose fewer things at once.")
        self.labels = _told_apart({entry.model: _label(entry) for entry in leaderboard.entries})

    def compared(self, column: Column) -> list[Entry]:
        """Its entries, and the baseline's."""
        number_id, own = column.ranking.number_id, column.ranking.entries
        bases = (e for e in column.board.entries if e.model == self.chosen.baseline)
        return [*own, *(e for e in bases if e not in own and number_id in e.numbers)]

    @property
    def models(self) -> list[str]:
        """As they were chosen, or by the overall mean where it is shown, or by the first score."""
        columns = sorted(
            self.columns, key=lambda c: (not c.board.parts, c.ranking.number_id.slice != ALL)
        )
        ranked = dict.fromkeys(model for column in columns for model in column.ranking.numbers)
        is_ordered = self.chosen.models or self.chosen.axes
        return [model for model in self._order if model in ranked] if is_ordered else list(ranked)

    @cached_property
    def sweep_labels(self) -> dict[str, str]:
        """What its points' labels have before the axes in brackets, if that tells it apart."""
        stems = defaultdict(set)
        for entry in self.entries:
            if entry.point:
                stems[entry.point.sweep].add(self.labels[entry.model].rpartition(" (")[0])
        found = {sweep: (len(own) == 1 and min(own)) or sweep for sweep, own in stems.items()}
        return found if len({*found.values()}) == len(found) else {name: name for name in found}

    @cached_property
    def reported(self) -> list[ReportedRow]:
        """A model has one row over all the benchmarks, unless it is reported twice for one."""
        rows: list[ReportedRow] = []
        for board, columns in self._by_board().items() if self.chosen.reported else ():
            ranks_first = sorted(columns, key=lambda number_id: number_id.slice != ALL)
            for line in board.reported.lines(ranks_first):
                numbers = {columns[number_id]: number for number_id, number in line.numbers.items()}
                own = (row for row in rows if row.model == line.model)
                if row := next((r for r in own if r.numbers.keys().isdisjoint(numbers)), None):
                    row.numbers.update(numbers)
                else:
                    rows.append(ReportedRow(line.model, numbers))
        named = (
            at
            for pattern in self.chosen.models or ["*"]
            for at, row in enumerate(rows)
            if _matches(row.model, pattern)
        )
        return [rows[at] for at in dict.fromkeys(named)]

    @cached_property
    def replications(self) -> list[tuple[Column, Replication]]:
        """Where both numbers are shown."""
        return [
            (column, each)
            for board, columns in self._by_board().items()
            for each in board.reported.replications
            if (column := columns.get(each.number_id))
            and each.cell in column.ranking.entries
            and any(row.numbers.get(column) == each.reported for row in self.reported)
        ]

    @property
    def caveats(self) -> list[str]:
        """For a caption."""
        metrics = self.chosen.metrics
        said = [f"The metric is {metrics[0]}."] if len(metrics) == 1 else []
        said += (f"{b.title} is the {b.formula}." for b in self._by_board() if b.parts)
        return said + self.warnings + list(filter(None, [self.leaderboard.mixture]))

    @property
    def warnings(self) -> list[str]:
        """What a reader must know before setting these numbers beside others."""
        shown = [(column.board, e) for column in self.columns for e in self.compared(column)]
        cells = (cell for _, entry in shown for cell in entry.cells)
        titles = {name: board.title for name, board in self.leaderboard.boards.items()}
        drawn = (titles[cell.benchmark] for cell in cells if cell.trail.is_sample)
        stale = [f"{self.labels[e.model]} on {board.title}" for board, e in shown if e.is_stale]
        if self.reported and self.leaderboard.has_stale_reported:
            stale.append("the reported numbers")
        tasks = {column: column.ranking.number_id.task for column in self.columns}
        unlike = (c.board.title for c, task in tasks.items() if any_differ(self.compared(c), task))
        parts = [
            part
            for column in self.columns
            for entry in column.ranking.entries
            for part in entry.parts(column.ranking.number_id)
        ]
        partial = (
            f"{titles[cell.benchmark]} ({extent})"
            for cell, number_id, _ in parts
            if not cell.trail.is_sample and (extent := cell.trail.extent(number_id.task))
        )
        rescored = (
            f"{titles[cell.benchmark]} ({', '.join(words)})"
            for cell, _, _ in parts
            if (words := cell.trail.facts(dag.SCORE).departures)
        )
        lists = {
            "Sample data, and not the real benchmark: {}.": drawn,
            "Not the whole benchmark: {}.": partial,
            "Not scored as by its authors: {}.": rescored,
            "The models' protocols differ on {}.": unlike,
            "Stale, as the config or the data has changed since: {}.": stale,
        }
        named = {words: list(dict.fromkeys(names)) for words, names in lists.items()}
        return [words.format(some(names, NAMED)) for words, names in named.items() if names]

    @property
    def omissions(self) -> Iterator[str]:
        """Which reported numbers are not shown, and why."""
        for board, columns in self._by_board().items() if self.chosen.reported else ():
            yield from (f"{board.title}: {words}" for words in board.reported.left_out)
            if not board.reported.lines(list(columns)) and board.reported.numbers:
                metrics = sorted({number.metric for number in board.reported.numbers})
                yield (
                    f"{board.title}: no reported number belongs in these columns. They are of "
                    f"{some(metrics, NAMED)}, and leaderboard.md has them all."
                )

    def _by_board(self) -> dict[Board, dict[NumberId, Column]]:
        found: dict[Board, dict[NumberId, Column]] = {}
        for column in self.columns:
            found.setdefault(column.board, {})[column.ranking.number_id] = column
        return found

    def _check_metric(self, metric: str, ours: set[str]) -> None:
        theirs = {number.metric for board in self._boards for number in board.reported.numbers}
        if metric in theirs - ours:
            raise BenchtrailError(
                f"{metric} is only reported, and a column needs a model that was run here. "
                "leaderboard.md has it."
            )
        check_name("metric", metric, ours)

    def _chosen_models(self, entries: list[Entry], every: list[Entry]) -> list[str]:
        ours = {entry.model: entry for entry in sorted(entries, key=lambda entry: entry.place)}
        sweeps = {model: entry.point.sweep for model, entry in ours.items() if entry.point}
        boards = self._boards if self.chosen.reported else []
        theirs = {number.model for board in boards for number in board.reported.numbers}
        found = []
        for pattern in self.chosen.models or ["*"]:
            own = [m for m in ours if _matches(m, pattern) or sweeps.get(m) == pattern]
            if not own and any(entry.model == pattern for entry in every):
                axes = " and ".join(axis for axis in self.chosen.axes if axis not in SWEEP)
                raise BenchtrailError(f"{pattern} has no place on {axes}. Leave it out.")
            if not own and not any(_matches(model, pattern) for model in theirs):
                remedy = suggest(pattern, {*ours, *sweeps.values(), *theirs})
                raise BenchtrailError(f"These results have no model '{pattern}'. {remedy}")
            found += own
        if not found:
            raise BenchtrailError("Those models are only reported. Add one that was run here.")
        return list(dict.fromkeys(found))

    def _columns(self, board: Board) -> Iterator[Column]:
        entries = [entry for entry in self.entries if entry.benchmark == board.benchmark]
        known = {number_id for entry in entries for number_id in entry.numbers}
        tasks, metrics = self._tasks(board, entries), dict.fromkeys(self.chosen.metrics)
        names = board.cells[0].kind.names if board.cells else {}
        for ranking, title in tasks.items():
            for metric in metrics or [ranking.number_id.metric]:
                whole = ranking.number_id._replace(metric=metric)
                for number_id in self._sliced(board, whole, known):
                    among = board.ranking(number_id).among(entries)
                    name, _, label = number_id.slice.partition("=")
                    label = f"{name} {label}" if label.isdecimal() else names.get(label, label)
                    parts = [
                        title and (names.get(whole.task, whole.task) if metrics else title),
                        len(metrics) > 1 and among.metric.title,
                        self.chosen.slice and (label or "All"),
                    ]
                    yield Column(board, among, ", ".join(part for part in parts if part))

    def _tasks(self, board: Board, entries: list[Entry]) -> dict[Ranking, str]:
        """Beside an overall mean stand the very numbers that it averages. Among several
        benchmarks, any other that has an average shows that alone, unless it is to be sliced."""
        means = [] if self.chosen.metrics or self.chosen.slice else self._boards
        parts = [p.number_id for m in means for p in m.parts if p.benchmark == board.benchmark]
        shown = list(map(board.ranking, parts)) or list(board.primary.values())
        cells = (entry for entry in board.cells if entry in entries)
        has_average = AVERAGE in board.primary and all(AVERAGE in c.trail.tasks for c in cells)
        if not parts and len(self._boards) > 1 and has_average and not self.chosen.slice:
            shown = [board.primary[AVERAGE]]
        is_alone = shown == [board.main] and (len(board.primary) == 1 or has_average)
        # Its title then says how its score differs from the authors'.
        is_alone &= not any(cell.trail.facts(dag.SCORE).departures for cell in board.cells)
        return {own: "" if is_alone else own.title.removesuffix(" accuracy") for own in shown}

    def _sliced(self, board: Board, whole: NumberId, known: set[NumberId]) -> list[NumberId]:
        """Each label in the authors' order, and then the whole task."""
        if not self.chosen.slice:
            return [whole] if whole in known else []
        own = (w for w in known if w._replace(slice=ALL) == whole)
        labelled = [w for w in own if _slice_name(w) == self.chosen.slice]
        labelled.sort(key=lambda number_id: natural(number_id.slice.partition("=")[2]))
        # Given no slices, a type lays out only those that its authors' table has.
        theirs = board.cells[0].kind.columns(whole.task, ()) if board.cells else []
        first = [w for column in theirs for w in labelled if w.slice == column.slice]
        return list(dict.fromkeys([*first, *labelled, whole])) if labelled else []


def _with_axes(entries: list[Entry], axes: Sequence[str]) -> list[Entry]:
    known = {axis for entry in entries if entry.point for axis in entry.point.axes}
    named = [axis for axis in axes if axis not in SWEEP]
    for axis in (axis for axis in named if axis not in known):
        remedy = suggest(axis, [*known, SWEEP[0]]) if known else "Give a model a `matrix`."
        raise BenchtrailError(f"These results have no axis '{axis}'. {remedy}")
    having = [e for e in entries if not named or (e.point and e.point.axes.keys() >= {*named})]
    if not having:
        raise BenchtrailError(
            f"No model has both {' and '.join(named)}. Name axes of one `matrix`."
        )
    return having


def _matches(name: str, pattern: str) -> bool:
    return name == pattern or fnmatchcase(name, pattern)


def _slice_name(number_id: NumberId) -> str:
    return number_id.slice.partition("=")[0]


def _told_apart(labels: dict[str, str]) -> dict[str, str]:
    uses = Counter(labels.values())
    return {id_: f"{label} ({id_})" if uses[label] > 1 else label for id_, label in labels.items()}


def _label(entry: Entry) -> str:
    """The id of a sweep's point, such as ckpt-100-0_7, is no name for print."""
    if not entry.point or entry.settings.label:
        return entry.label
    return f"{entry.point.sweep} ({', '.join(map(' '.join, entry.point.axes.items()))})"
