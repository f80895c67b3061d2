"""Which numbers moved between two versions, on which samples, and why."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache

from benchtrail.benchmarks import derived
from benchtrail.benchmarks.base import metric_of
from benchtrail.config.schema import DATA, JUDGE, SCORER
from benchtrail.explain.causes import ORDER, Cause, Versions
from benchtrail.provenance.snapshot import Snapshot, Unavailable
from benchtrail.records import Record
from benchtrail.report import cautions, frames
from benchtrail.report.cell import Cell
from benchtrail.report.cells import cells_of, outdated, report_settings
from benchtrail.report.figure import ALL, FigureId
from benchtrail.report.overall import with_overall

Values = tuple[FigureId, float | None, float | None]  # the old and the new


@dataclass
class Change:
    benchmark: str
    task: str
    slice: str
    model: str
    metric: str
    old: float | None
    new: float | None
    causes: list[str]
    reasons: list[str]
    leading: bool  # a number that models are ranked by
    higher_is_better: bool
    gained: list[str] = field(default_factory=list)
    lost: list[str] = field(default_factory=list)
    p_value: float | None = None

    @property
    def gap(self) -> float | None:
        return None if self.old is None or self.new is None else self.new - self.old

    def is_regression(self, alpha: float | None) -> bool:
        if not self.leading or self.old is None or self.new is None:
            return False
        fell = self.new < self.old if self.higher_is_better else self.new > self.old
        return fell and (alpha is None or self.p_value is None or self.p_value < alpha)


@dataclass
class Diff:
    old: str
    new: str
    changes: list[Change] = field(default_factory=list)
    unchanged: list[Change] = field(default_factory=list)  # although their inputs changed
    added: list[Record] = field(default_factory=list)
    removed: list[Record] = field(default_factory=list)
    baselines: list[str] = field(default_factory=list)  # those that moved, in words
    warnings: list[str] = field(default_factory=list)
    reliable: bool = True  # both summaries are up to date


def between(old: Snapshot, new: Snapshot, publish: bool = False) -> Diff:
    diff = Diff(old.name, new.name)
    before, after = _cells(old, diff), _cells(new, diff)
    for listed, here, there in ((diff.added, after, before), (diff.removed, before, after)):
        listed += [{"benchmark": b, "model": m} for b, m in here if (b, m) not in there]
    olds, news = (frames.published(side)[*frames.KEY, "value"] for side in (old, new))
    values = olds.join(news, on=frames.KEY, how="full", coalesce=True).sort(frames.KEY)
    by_cell, absent = values.partition_by("benchmark", "model", as_dict=True), []
    for name in [name for name in after if name in before]:
        # Popped, so that their scores are freed.
        versions = Versions(before.pop(name), after.pop(name), publish)
        rows = by_cell.get(name, values.clear()).drop("benchmark", "model").iter_rows()
        own = list(changes(versions, ((FigureId(*r[:3]), r[3], r[4]) for r in rows), diff.reliable))
        for change in own:
            (diff.unchanged if change.old == change.new else diff.changes).append(change)
        diff.baselines += [words for words in _baselines(versions) if words not in diff.baselines]
        try:
            _add_samples(own, versions)
        except Unavailable as error:
            absent.append(str(error))
    if absent:
        diff.warnings.append(
            f"Samples and p-values are left out where scores are absent: {absent[0]}"
        )
    return diff


def _cells(snapshot: Snapshot, diff: Diff) -> dict[tuple[str, str], Cell]:
    if warning := outdated(cells := cells_of(snapshot)):
        diff.warnings.append(warning)
        diff.reliable = False
    cells = with_overall(cells, report_settings(snapshot))
    return {(cell.benchmark, cell.model): cell for cell in cells}


def changes(versions: Versions, values: Iterable[Values], reliable: bool) -> Iterator[Change]:
    cell, of_task, of_source = versions.new, cache(versions.causes), cache(versions.of_source)
    benchmark, model = cell.benchmark, cell.model
    for (task, part, metric), old, new in values:
        causes, source = of_task(task), derived.source_of(metric, cell.kind.headline)
        if source:
            causes = list(dict.fromkeys([*causes, *of_source(source, task)]))
        follows = cell.kind.headline if source else metric
        judged = follows in cell.kind.judged or source == "labels" or derived.JUDGED in metric
        causes = [cause for cause in causes if cause.kind != JUDGE or judged]
        leading = part == ALL and cell.leads(metric)
        if old == new and not (leading and causes and reliable):
            continue
        if old != new:
            causes = [cause for cause in causes if cause.mattered]
        if not causes and reliable:  # the inputs are the same
            causes = [Cause(SCORER, "the scorer changed")]
        kinds = [kind for kind in ORDER if any(cause.kind == kind for cause in causes)]
        reasons, upward = [c.words for c in causes], metric_of(cell.kind, metric).higher_is_better
        yield Change(
            benchmark, task, part, model, metric, old, new, kinds, reasons, leading, upward
        )


def _baselines(versions: Versions) -> Iterator[str]:
    before, after = (cautions.baselines([cell]) for cell in (versions.old, versions.new))
    for task in (task for task in after if task in before):
        if (old := before[task].value) != (new := after[task].value):
            why = "; ".join(cause.words for cause in versions.causes(task) if cause.kind == DATA)
            moved = f"{versions.new.benchmark}/{task} {old:.2f} → {new:.2f}"
            yield f"{moved}: {why or 'the code changed'}"


def _add_samples(changes: list[Change], versions: Versions) -> None:
    for change in changes:
        if change.old is None or change.new is None:
            continue
        figure_id = FigureId(change.task, change.slice, change.metric)
        if paired := versions.new.against(versions.old, figure_id):
            change.gained, change.lost, change.p_value = paired.gained, paired.lost, paired.p_value
