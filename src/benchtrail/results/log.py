"""Each number through the committed versions, with what moved it. It needs Git alone."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from benchtrail.core.errors import BenchtrailError
from benchtrail.core.workspace import Workspace
from benchtrail.provenance import dag
from benchtrail.provenance.history import commits
from benchtrail.results import diff, outcomes, stats
from benchtrail.results.causes import Versions
from benchtrail.results.entry import Entry
from benchtrail.results.leaderboard import Leaderboard
from benchtrail.results.numbers import ALL, NumberId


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
        self._latest: dict[str, Entry] = {}
        self.unreadable: list[str] = []  # commits
        self.seen: set[tuple[str, str]] = set()

    def committed(self, workspace: Workspace) -> Iterator[Version]:
        for commit in commits.of_results(workspace):
            try:
                entries = [entry for entry in Leaderboard(commit).entries if entry.published]
                yield from list(self.next(entries, *commit.change[:3]))
            except (BenchtrailError, ValueError, KeyError):
                entries = []
            if not entries:
                self.unreadable.append(commit.name)

    def next(self, entries: list[Entry], commit: str, date: str, subject: str) -> Iterator[Version]:
        for entry in entries:
            self.seen.add((entry.benchmark, entry.model))
            if self._benchmark in (None, entry.benchmark) and self._model in (None, entry.model):
                yield from self._of_entry(entry, (commit, date, subject))
                self._latest[entry.name] = entry

    def _of_entry(self, entry: Entry, commit: tuple[str, str, str]) -> Iterator[Version]:
        old, changes = self._latest.get(entry.name), {}
        is_wanted = self._metric.__eq__ if self._metric else entry.leads
        shown = [w for w in entry.numbers if w.slice == ALL and is_wanted(w.metric)]
        if old and (old.digest != entry.digest or old.numbers != entry.numbers):
            found = diff.changes(Versions(old, entry), shown, is_reliable=True)
            changes = {change.number_id: change for change in found}
        for number_id in shown:
            which = entry.benchmark, number_id.task, entry.model, number_id.metric
            value, low, high, size, *_ = entry.numbers[number_id]
            version = Version(*commit, *which, value, low, high, size)
            if old and number_id in old.numbers:
                version.change = round(value - old.numbers[number_id].value, 4)
            if old and (change := changes.get(number_id)):
                version.causes, version.reasons = change.causes, change.reasons
                with suppress(KeyError, ValueError):
                    gains = _gains(old, entry, number_id)
                    version.p_value = stats.paired_p([gain * len(gains) for gain in gains])
                    version.gained = sum(gain > 0 for gain in gains)
                    version.lost = sum(gain < 0 for gain in gains)
            yield version


def _gains(old: Entry, new: Entry, number_id: NumberId) -> list[float]:
    """Each unit's. Raises unless the receipts of both hold the scores of the very same samples."""
    gains, sign = list[float](), new.metric(number_id.metric).sign
    for parts in zip(old.parts(number_id), new.parts(number_id), strict=True):
        cell, (task, _, metric), weight = parts[1]
        facts = [part.cell.trail.facts(dag.SCORE).outcomes for part in parts]
        strata = [
            pair
            for name in cell.trail.tasks_behind(task)
            for pair in zip(*(side[name][metric] for side in facts), strict=True)
        ]
        for before, after in strata:
            if before.ids != after.ids or parts[0].name != parts[1].name:
                raise ValueError("the samples differ")
            units = list(zip(outcomes.unpack(before), outcomes.unpack(after), strict=True))
            gains += (sign * (now - was) * weight / len(strata) / len(units) for was, now in units)
    return gains
