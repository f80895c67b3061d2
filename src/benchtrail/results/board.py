"""A board ranks the entries of one benchmark, and knows its columns and its notes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from benchtrail.benchmarks.base import AVERAGE, Column
from benchtrail.benchmarks.reported import ReportedNumber
from benchtrail.core.errors import counted, some
from benchtrail.core.text import natural
from benchtrail.provenance import dag
from benchtrail.provenance.facts import Baseline
from benchtrail.results.cell import Cell
from benchtrail.results.derivations import DERIVATIONS
from benchtrail.results.entry import Entry
from benchtrail.results.numbers import ALL, NumberId
from benchtrail.results.ranking import Ranking, not_alike
from benchtrail.results.reported import Reported

MODELS_NAMED = 6
WORTH_A_LOOK = 0.1  # of a cell's replies
FAULTS_IN_WORDS = {  # the gravest first
    "failed": "failed, and scored as wrong",
    "truncated": "cut off by the token limit",
    "unparsed": "unparsed",
}


class Faults(NamedTuple):
    cell: Cell
    fault: str
    number: int
    replies: int

    @property
    def words(self) -> str:
        replies = counted(self.replies, "reply", "replies")
        return f"{self.number:,} of {replies} {FAULTS_IN_WORDS[self.fault]}."


class Doubt(NamedTuple):
    about: str  # the check or the derivation that raised it
    words: str


class Board:
    def __init__(self, title: str, entries: Sequence[Entry]) -> None:
        self.benchmark, self._entries = entries[0].benchmark, entries
        self.title = self.heading = title
        self.columns: list[Ranking] = []
        self.primary: dict[str, Ranking] = {}  # those that rank the models, by task
        self.parts: list[Ranking] = []  # other boards' numbers, of which its own is the mean
        self.formula = ""  # of that mean, in words
        self.cells: list[Cell] = []  # its entries, where those are cells
        self.left_out: list[str] = []  # why a model is not on it
        self.reported = Reported()  # what others have published
        self._rankings: dict[NumberId, Ranking] = {}

    @property
    def main(self) -> Ranking:
        return self.primary.get(AVERAGE) or next(iter(self.primary.values()))

    @property
    def entries(self) -> list[Entry]:
        """Best first."""
        rest = (entry for entry in self._entries if entry.model not in self.main.numbers)
        return [*self.main.entries, *sorted(rest, key=lambda entry: natural(entry.model))]

    @property
    def number_ids(self) -> list[NumberId]:
        return sorted({number_id for entry in self._entries for number_id in entry.numbers})

    def ranking(self, number_id: NumberId, title: str = "") -> Ranking:
        """Of any of its numbers."""
        if number_id not in self._rankings:
            title = title or f"{number_id.task} {number_id.metric}"
            self._rankings[number_id] = Ranking(title, self._entries, number_id)
        return self._rankings[number_id]

    @property
    def sample_data(self) -> str | None:
        """Which of its questions say nothing about a real benchmark."""
        return "benchtrail drew these questions" if self.cells[0].trail.is_sample else None

    @property
    def warnings(self) -> dict[str, str]:
        """By task."""
        return {task: not_alike(own.unlike) for task, own in self.primary.items() if own.unlike}

    @property
    def baselines(self) -> dict[str, Baseline]:
        """By task. They follow from the data, so every model has the same."""
        facts = (cell.trail.facts(dag.SCORE) for cell in self.cells)
        return {task: baseline for each in facts for task, baseline in each.baselines.items()}

    @property
    def unbeaten(self) -> dict[str, list[Cell]]:
        """By task, the cells that are not shown to beat its baseline."""
        found = defaultdict(list)
        for cell in self.cells:
            for task, baseline in cell.trail.facts(dag.SCORE).baselines.items():
                if not baseline.is_beaten:
                    found[task].append(cell)
        return {task: found[task] for task in self.baselines if task in found}

    def doubts(self, titled: bool = False) -> Iterator[Doubt]:
        """What a check or a control has against single models."""
        for cell in self.cells:
            for about, words in _against(cell, self._task_names(titled)):
                yield Doubt(about, f"{cell.label if titled else cell.model} {words}")

    def cautions(self, titled: bool = False) -> list[str]:
        """What speaks against its numbers. `titled` names models and tasks as the page does."""
        found = [doubt.words for doubt in self.doubts(titled)]
        for task, cells in self.unbeaten.items():
            weak = [cell.label if titled else cell.model for cell in cells]
            who = f"{some(weak, MODELS_NAMED)} {'is' if len(weak) == 1 else 'are'}"
            where = self._task_names(titled)[task]
            found.append(
                f"{who} not shown to beat the baseline on {where}: {self.baselines[task]}."
            )
        return found

    def faults(self, fault: str) -> Iterator[Faults]:
        """Where so many replies have it that it deserves a look."""
        for cell in self.cells:
            sizes, ran = cell.trail.facts(dag.VERIFY).tasks, cell.trail.tasks
            replies = cell.trail.repeats * sum(sizes[task].samples for task in sizes if task in ran)
            if (count := cell.count(fault)) >= (1 if fault == "failed" else WORTH_A_LOOK * replies):
                yield Faults(cell, fault, count, replies)

    def _task_names(self, titled: bool) -> dict[str, str]:
        return {
            task: cell.kind.names.get(task, task.replace("_", " ")) if titled else task
            for cell in self.cells
            for task in cell.trail.tasks
        }


class BenchmarkBoard(Board):
    """It is laid out as the benchmark's authors lay theirs out. Derived metrics follow theirs."""

    def __init__(self, cells: list[Cell], reported: Sequence[ReportedNumber] = ()) -> None:
        first, kind = cells[0], cells[0].kind
        # The type's title, unless the config gives the benchmark an id of its own.
        is_usual = first.benchmark == first.trail.settings(dag.SCORE).type
        super().__init__(kind.title if is_usual and kind.title else first.benchmark, cells)
        self.heading = f"{kind.title} ({self.benchmark})" if kind.title else self.benchmark
        known, laid_out = self.number_ids, set[str]()
        for task in dict.fromkeys([*kind.tasks, AVERAGE]):
            slices = dict.fromkeys(w.slice for w in known if w.task == task and w.slice != ALL)
            ran = (cell for cell in cells if task in cell.trail.tasks)
            departures = {each.words for cell in ran for each in cell.departures(task)}
            for column in kind.columns(task, list(slices)):
                title = kind.title_of(column, departures)
                for number_id in (number_id for number_id in known if _shows(column, number_id)):
                    ranking = self._add(number_id, title or number_id.metric)
                    laid_out.add(number_id.metric)
                    if column.ranks:
                        self.primary.setdefault(task, ranking)
            derivations = (each for cell in cells for each in cell.derivations)
            for derivation in sorted(derivations, key=lambda each: DERIVATIONS.index(type(each))):
                for name, metric in derivation.metrics().items():
                    if NumberId(task, ALL, name) in known and name not in laid_out:
                        title = f"{task} {metric.title}" if len(kind.tasks) > 1 else metric.title
                        self._add(NumberId(task, ALL, name), title)
        self.cells = [cell for entry in self.entries for cell in entry.cells]
        self.reported = Reported(self.cells, (n for n in reported if n.benchmark == self.benchmark))

    def _add(self, number_id: NumberId, title: str) -> Ranking:
        if (ranking := self.ranking(number_id, title)) not in self.columns:
            self.columns.append(ranking)
        return ranking


def _shows(column: Column, number_id: NumberId) -> bool:
    """A column without a title stands for every metric that starts with its name."""
    metric = number_id.metric
    is_named = metric == column.metric or (not column.title and metric.startswith(column.metric))
    return is_named and (number_id.task, number_id.slice) == (column.task, column.slice)


def _against(cell: Cell, tasks: dict[str, str]) -> Iterator[Doubt]:
    if pile := cell.trail.facts(dag.SCORE).pile:
        yield Doubt(
            "pile",
            f"piles its choices on one position: it chose {pile.label} in {pile.chosen:,} of "
            f"{pile.total:,} replies, and {pile.label} is right in {pile.right:,}.",
        )
    for derivation in cell.derivations:
        for task in cell.trail.tasks:
            for words in derivation.cautions(task, tasks[task], cell.numbers):
                yield Doubt(derivation.name, words)
