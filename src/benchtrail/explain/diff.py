"""Which numbers moved between two versions, on which samples, and why."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from benchtrail import layout
from benchtrail.config.schema import JUDGE, SCORER
from benchtrail.explain.causes import ORDER, Cause, Versions
from benchtrail.provenance.snapshot import Snapshot, Unavailable
from benchtrail.records import Record
from benchtrail.report import summary
from benchtrail.report.cells import Cell, cells_of, outdated
from benchtrail.report.sheet import ALL, Which

Rows = dict[Which, Record]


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
    gained: list[str] = field(default_factory=list)
    lost: list[str] = field(default_factory=list)
    p_value: float | None = None

    def is_regression(self, alpha: float | None) -> bool:
        fell = (
            self.leading and self.old is not None and self.new is not None and self.new < self.old
        )
        return fell and (alpha is None or self.p_value is None or self.p_value < alpha)


@dataclass
class Diff:
    old: str
    new: str
    changes: list[Change] = field(default_factory=list)
    unchanged: list[Change] = field(default_factory=list)  # although their inputs changed
    added: list[Record] = field(default_factory=list)
    removed: list[Record] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    reliable: bool = True  # both summaries are up to date


def between(old: Snapshot, new: Snapshot) -> Diff:
    diff = Diff(old.name, new.name)
    before, after = _published(old, diff), _published(new, diff)
    for listed, here, there in ((diff.added, after, before), (diff.removed, before, after)):
        listed += [{"benchmark": b, "model": m} for b, m in here if (b, m) not in there]
    absent = []
    for name in [name for name in after if name in before]:
        (old_cell, old_rows), (new_cell, new_rows) = before.pop(name), after.pop(name)
        versions = Versions(old_cell, new_cell)
        changes = list(_changes(versions, old_rows, new_rows, diff.reliable))
        for change in changes:
            (diff.unchanged if change.old == change.new else diff.changes).append(change)
        try:
            _add_samples(changes, versions)
        except Unavailable as error:
            absent.append(str(error))
    if absent:
        diff.warnings.append(
            f"Samples and p-values are left out where scores are absent: {absent[0]}"
        )
    return diff


def _published(snapshot: Snapshot, diff: Diff) -> dict[tuple[str, str], tuple[Cell, Rows]]:
    found: dict[tuple[str, str], tuple[Cell, Rows]] = {}
    for cell in cells_of(snapshot):
        found[cell.benchmark, cell.model] = cell, {}
    for row in summary.read_table(snapshot.tracked(layout.SUMMARY) or b""):
        if entry := found.get((row["benchmark"], row["model"])):
            entry[1][Which(row["task"], row["slice"], row["metric"])] = row
    if warning := outdated([cell for cell, _ in found.values()]):
        diff.warnings.append(warning)
        diff.reliable = False
    return found


def _changes(
    versions: Versions, old_rows: Rows, new_rows: Rows, reliable: bool
) -> Iterator[Change]:
    cell, by_task = versions.new, {}
    for which in sorted(old_rows.keys() | new_rows.keys()):
        if which.task not in by_task:
            by_task[which.task] = versions.causes(which.task)
        judged = which.metric in cell.kind.judged
        causes = [cause for cause in by_task[which.task] if cause.kind != JUDGE or judged]
        old, new = (
            float(rows[which]["value"]) if which in rows else None for rows in (old_rows, new_rows)
        )
        leading = which.slice == ALL and cell.leads(which.metric)
        if old == new and not (leading and causes and reliable):
            continue
        if old != new:
            causes = [cause for cause in causes if cause.mattered]
        if not causes and reliable:  # the inputs are the same
            causes = [Cause(SCORER, "the scorer changed")]
        kinds = [kind for kind in ORDER if any(cause.kind == kind for cause in causes)]
        names = cell.benchmark, which.task, which.slice, cell.model, which.metric
        yield Change(*names, old, new, kinds, [cause.words for cause in causes], leading)


def _add_samples(changes: list[Change], versions: Versions) -> None:
    for change in changes:
        if change.old is None or change.new is None:
            continue
        which = Which(change.task, change.slice, change.metric)
        if paired := versions.new.sheet.against(versions.old.sheet, which):
            change.gained, change.lost, change.p_value = paired.gained, paired.lost, paired.p_value
