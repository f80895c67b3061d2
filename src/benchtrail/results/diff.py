"""Which numbers moved between two versions, on which samples, and why."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from benchtrail.config.schema import DATA, SCORER
from benchtrail.provenance import dag
from benchtrail.provenance.snapshot import Unavailable
from benchtrail.results import stats
from benchtrail.results.causes import ORDER, Cause, Versions
from benchtrail.results.cell import Cell
from benchtrail.results.entry import Entry, Move
from benchtrail.results.leaderboard import Leaderboard
from benchtrail.results.numbers import ALL, NumberId
from benchtrail.results.summary import DECIMALS


@dataclass
class Change:
    """A number that both versions have."""

    benchmark: str
    task: str
    slice: str
    model: str
    metric: str
    old: float
    new: float
    causes: list[str]
    reasons: list[str]
    leading: bool  # a number that models are ranked by
    higher_is_better: bool
    moves: list[Move] | None = None  # none where the scores cannot be had
    p_value: float | None = None

    @property
    def number_id(self) -> NumberId:
        return NumberId(self.task, self.slice, self.metric)

    @property
    def is_gain(self) -> bool:
        return (self.new > self.old) == self.higher_is_better

    def samples(self, way: str) -> list[str]:
        return [move.name for move in self.moves or () if move.way == way]

    def is_regression(self, alpha: float | None) -> bool:
        return self.leading and not self.is_gain and stats.counts(self.p_value, alpha)


class Unpaired(NamedTuple):
    """Numbers of an entry that only one version has."""

    entry: Entry
    number_ids: list[NumberId]
    reasons: list[str]

    @property
    def is_whole(self) -> bool:
        return len(self.number_ids) == len(self.entry.numbers)


@dataclass
class Diff:
    old: Leaderboard
    new: Leaderboard
    changes: list[Change] = field(default_factory=list)
    unchanged: list[Change] = field(default_factory=list)  # although their inputs changed
    added: list[Unpaired] = field(default_factory=list)
    removed: list[Unpaired] = field(default_factory=list)
    baselines: list[str] = field(default_factory=list)  # those that moved, in words
    warnings: list[str] = field(default_factory=list)

    @property
    def is_reliable(self) -> bool:
        """Whether both versions are finished and up to date."""
        return not (self.old.warnings or self.new.warnings)


def between(old: Leaderboard, new: Leaderboard) -> Diff:
    diff = Diff(old, new, warnings=[*old.warnings, *new.warnings])
    before, after = ({entry.name: entry for entry in side.entries} for side in (old, new))
    absent = []
    unfinished = {entry.name for entry in (*old.entries, *new.entries) if not entry.is_whole}
    for name in (name for name in after | before if name not in unfinished):
        try:
            _compare(diff, before.get(name), after.get(name))
        except Unavailable as error:
            absent.append(str(error))
    if absent:
        diff.warnings.append(
            f"Samples and p-values are left out where scores are absent: {absent[0]}"
        )
    diff.baselines = list(dict.fromkeys(diff.baselines))
    return diff


def _compare(diff: Diff, old: Entry | None, new: Entry | None) -> None:
    versions = Versions(old, new) if old and new else None
    sides = (diff.added, new, old, diff.old), (diff.removed, old, new, diff.new)
    for listed, here, there, lacking in sides:
        if here and (own := [w for w in here.numbers if not there or w not in there.numbers]):
            reasons = [words for w in own for words in versions.why_unpaired(w)] if versions else []
            if lacking.warnings and not reasons:
                reasons = [f"or only unfinished in {lacking.snapshot.name}"]
            listed.append(Unpaired(here, own, list(dict.fromkeys(reasons))))
    if not versions or not old or not new:
        return
    found = list(changes(versions, new.numbers, diff.is_reliable))
    for change in found:
        (diff.unchanged if change.old == change.new else diff.changes).append(change)
    diff.baselines += _baselines(versions)
    for change in found:
        change.moves = list(new.moves(old, change.number_id))
        if paired := new.against(old, change.number_id):
            change.p_value = paired.p_value


def changes(
    versions: Versions, number_ids: Iterable[NumberId], is_reliable: bool
) -> Iterator[Change]:
    """With the ranking numbers that stayed the same although their inputs changed."""
    entry = versions.new
    for number_id in (w for w in number_ids if w in versions.old.numbers):
        task, part, metric = number_id
        old, new = (round(e.numbers[number_id].value, DECIMALS) for e in (versions.old, entry))
        leading = part == ALL and entry.leads(metric)
        if old != new:
            causes = [cause for cause in versions.causes(number_id) if cause.mattered]
            if not causes and is_reliable:  # the inputs are the same
                causes = [Cause(SCORER, "the scorer changed")]
        elif not (leading and is_reliable and (causes := versions.causes(number_id))):
            continue
        yield Change(
            *(entry.benchmark, task, part, entry.model, metric, old, new),
            causes=[name for name in ORDER if any(cause.blames == name for cause in causes)],
            reasons=[cause.words for cause in causes],
            leading=leading,
            higher_is_better=entry.metric(metric).higher_is_better,
        )


def _baselines(versions: Versions) -> Iterator[str]:
    old, new = versions.old, versions.new
    if not isinstance(old, Cell) or not isinstance(new, Cell):
        return
    before, after = (cell.trail.facts(dag.SCORE).baselines for cell in (old, new))
    for task in (task for task in after if task in before):
        if before[task].value != after[task].value:
            causes = versions.causes(NumberId(task, ALL, new.kind.headline))
            why = "; ".join(cause.words for cause in causes if cause.blames == DATA)
            moved = f"{new.benchmark}/{task} {before[task].value:.2f} → {after[task].value:.2f}"
            yield f"{moved}: {why or 'the code changed'}"
