"""Each number through the committed versions, with what moved it. It needs Git alone."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from benchtrail import stats
from benchtrail.benchmarks.base import metric_of
from benchtrail.errors import BenchtrailError
from benchtrail.explain import diff
from benchtrail.explain.causes import Versions
from benchtrail.history import commits
from benchtrail.provenance import dag
from benchtrail.provenance.snapshot import Snapshot
from benchtrail.report import finished, outcomes
from benchtrail.report.cell import Cell
from benchtrail.report.figure import ALL, FigureId
from benchtrail.workspace import Workspace

Named = tuple[str, str, str]  # a commit's hash, date and subject


@dataclass
class Version:
    commit: str
    date: str
    subject: str
    benchmark: str
    task: str
    model: str
    metric: str
    value: float
    ci_low: float
    ci_high: float
    n: int
    change: float | None = None  # since the version before, where there is one
    causes: list[str] = field(default_factory=list)
    reasons: list[str] = field(default_factory=list)
    p_value: float | None = None
    gained: int | None = None
    lost: int | None = None


class Log:
    def __init__(
        self, benchmark: str | None = None, model: str | None = None, metric: str | None = None
    ) -> None:
        self._benchmark, self._model, self._metric = benchmark, model, metric
        self._latest: dict[tuple[str, str], Cell] = {}
        self.unreadable: list[str] = []  # commits
        self.seen: set[tuple[str, str]] = set()

    def committed(self, workspace: Workspace) -> Iterator[Version]:
        for commit in commits.of_results(workspace):
            try:
                yield from list(self.next(commit, commit.change[:3]))
            except (BenchtrailError, ValueError, KeyError):
                self.unreadable.append(commit.name)

    def next(self, snapshot: Snapshot, commit: Named) -> Iterator[Version]:
        for cell in finished.published(snapshot):
            self.seen.add(name := (cell.benchmark, cell.model))
            if self._benchmark in (None, cell.benchmark) and self._model in (None, cell.model):
                yield from self._of_cell(cell, self._latest.get(name), commit)
                self._latest[name] = cell

    def _of_cell(self, cell: Cell, old: Cell | None, commit: Named) -> Iterator[Version]:
        whole = (figure_id for figure_id in cell.figures if figure_id.slice == ALL)
        shown = [
            w for w in whole if (w.metric == self._metric if self._metric else cell.leads(w.metric))
        ]
        before = {w: old.figures[w].value for w in shown if w in old.figures} if old else {}
        changes = {}
        if old and (old.digest != cell.digest or old.figures != cell.figures):
            values = [(w, before.get(w), cell.figures[w].value) for w in shown]
            found = diff.changes(Versions(old, cell), values, reliable=True)
            changes = {FigureId(c.task, c.slice, c.metric): c for c in found}
        for figure_id in shown:
            which = cell.benchmark, figure_id.task, cell.model, figure_id.metric
            value, low, high, size, *_ = figure = cell.figures[figure_id]
            version = Version(commit[0], commit[1], commit[2], *which, value, low, high, size)
            if figure_id in before:
                version.change = round(figure.value - before[figure_id], 4)
            if old and (change := changes.get(figure_id)):
                version.causes, version.reasons = change.causes, change.reasons
                _test(version, old, cell, figure_id)
            yield version


def _test(version: Version, old: Cell, new: Cell, figure_id: FigureId) -> None:
    """Only where both receipts hold the scores of the very same samples."""
    with suppress(KeyError, ValueError, BenchtrailError):
        gaps, sign = list[float](), metric_of(new.kind, figure_id.metric).sign
        for task in new.tasks_behind(figure_id.task):
            sides = (cell.facts(dag.SCORE).outcomes[task][figure_id.metric] for cell in (old, new))
            for before, after in zip(*sides, strict=True):
                if before.ids != after.ids:
                    return
                pairs = list(zip(outcomes.unpack(before), outcomes.unpack(after), strict=True))
                gaps += [sign * (now - then) / len(pairs) for then, now in pairs]
        version.p_value = stats.paired_p([gap * len(gaps) for gap in gaps])
        version.gained, version.lost = sum(g > 0 for g in gaps), sum(g < 0 for g in gaps)
