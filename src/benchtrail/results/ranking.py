"""One number of every entry on a board. Its marks, its ranks and its verdict on each pair all
come from the same tests."""

import math
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from benchtrail.core.text import natural
from benchtrail.provenance.facts import Origin
from benchtrail.results import stats
from benchtrail.results.entry import Entry
from benchtrail.results.numbers import NumberId

LEADER, TIED = "leader", "tied"


class Ranking:
    def __init__(self, title: str, entries: Iterable[Entry], number_id: NumberId) -> None:
        """At least one of the entries has the number."""
        self.title, self.number_id = title, number_id
        having = [entry for entry in entries if number_id in entry.numbers]
        self.metric = having[0].metric(number_id.metric)
        self.derivation = having[0].derivation_of(number_id.metric)
        self.entries = sorted(having, key=lambda e: (-self._merit(e), natural(e.model)))
        self.numbers = {entry.model: entry.numbers[number_id] for entry in self.entries}

    @property
    def benchmark(self) -> str:
        return self.entries[0].benchmark

    @property
    def size(self) -> int:
        return self.numbers[self.entries[0].model].n

    def entry(self, model: str) -> Entry:
        return self.entries[list(self.numbers).index(model)]

    def among(self, entries: Iterable[Entry]) -> "Ranking":
        """As if the board had only these, so its marks and ranks are among them alone."""
        kept = [entry for entry in entries if entry in self.entries]
        return self if len(kept) == len(self.entries) else Ranking(self.title, kept, self.number_id)

    @cached_property
    def tests(self) -> dict[tuple[str, str], stats.Test]:
        """By the better model and the worse. Only these need the scores of single samples."""
        if len(self.entries) < 2 or (self.derivation and not self.derivation.is_paired):
            return {}
        shares = list(map(self._shares, self.entries))
        units = dict.fromkeys(unit for own in shares for unit in own)
        table = [[len(own) * own.get(unit, math.nan) for unit in units] for own in shares]
        models = list(self.numbers)
        return {(models[a], models[b]): test for (a, b), test in stats.pairwise(table).items()}

    @cached_property
    def marks(self) -> dict[str, str]:
        """The leader, and the models that cannot be told from it."""
        if not self.tests:
            return {}
        leader, *others = self.numbers
        marks = {other: TIED for other in others if not self.tests[leader, other].is_apart}
        is_level = self._merit(self.entries[0]) == self._merit(self.entries[1])
        return marks | {leader: TIED if is_level else LEADER}

    @cached_property
    def ranks(self) -> dict[str, str]:
        """From the best to the worst that the data allows each model."""
        ranges = stats.rank_ranges(self.tests, list(self.numbers))
        return {model: "–".join(map(str, dict.fromkeys(ends))) for model, ends in ranges.items()}

    @cached_property
    def unlike(self) -> dict[str, list[str]]:
        return differences(self.entries, self.number_id.task)

    def _merit(self, entry: Entry) -> float:
        """Larger is better. It is rounded, so that the order of a sum makes no leader."""
        return self.metric.sign * round(entry.numbers[self.number_id].value, 9)

    def _shares(self, entry: Entry) -> dict[str, float]:
        """What each unit adds to the entry's merit."""
        return {
            f"{part.name}{unit}": self.metric.sign * share * part.weight
            for part in entry.parts(self.number_id)
            for unit, share in part.cell.scores.shares(part.number_id).items()
        }


def differences(entries: list[Entry], task: str) -> dict[str, list[str]]:
    """By model, how its data or its protocol differs from the others'."""
    departures = {entry: entry.departures(task) for entry in entries}
    noted = {e: [e.data(task), *(d.words for d in departures[e])] for e in entries}
    shared = set.intersection(*map(set, noted.values()))
    # The points of a sweep come from one entry of the config, so what sets their settings apart
    # is the experiment.
    sweeps, along_axes = defaultdict(list), defaultdict[Entry, set[str]](set)
    for entry in entries:
        if entry.point:
            sweeps[entry.point.sweep].append(entry)
    for points in sweeps.values():
        settings = {
            e: {d.words for d in departures[e] if d.origin is Origin.SETTING} for e in points
        }
        common = set.intersection(*settings.values())
        along_axes |= {entry: own - common for entry, own in settings.items()}
    own = {e.model: [n for n in noted[e] if n not in shared | along_axes[e]] for e in entries}
    return {model: notes for model, notes in own.items() if notes}


def any_differ(entries: list[Entry], task: str) -> bool:
    """What a sweep varies on purpose still sets its points apart from a model without its axes."""
    axes = {entry: entry.point.axes.keys() if entry.point else None for entry in entries}
    first, *_ = entries
    others = [entry for entry in entries if axes[entry] != axes[first]]
    pairs = ([entry, first if entry in others else others[0]] for entry in entries if others)
    return any(differences(some, task) for some in (entries, *pairs))


def not_alike(differing: dict[str, list[str]]) -> str:
    said = (f"{model} ({'; '.join(notes)})" for model, notes in differing.items())
    return f"not like for like, as protocols differ: {', '.join(said)}."
