"""From one cell's rows to its numbers."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean
from typing import NamedTuple

from benchtrail.benchmarks.base import AVERAGE, Benchmark, has_average, metric_of, tasks_behind
from benchtrail.benchmarks.metrics import Metric
from benchtrail.core import records
from benchtrail.data.release import SampleKey, slice_names
from benchtrail.results.numbers import (
    ALL,
    Number,
    NumberId,
    Paired,
    difference,
    estimate,
    unit_means,
)
from benchtrail.results.rows import Row

Group = tuple[str, str]  # a task and a slice
Values = dict[SampleKey, float]
TINY = 1e-12  # a gap that only rounding made


class Observation(NamedTuple):
    """One value of a metric. A sample's value is the mean of its observations."""

    row: Row  # the cell's own reply that it is listed under
    value: float
    rows: tuple[Row, ...]  # the replies that it came from


class Scores:
    """A number is a mean over strata, of each one's mean over units, of each one's samples."""

    def __init__(self, kind: type[Benchmark], rows: Iterable[Row]) -> None:
        self.kind = kind
        self.rows: dict[SampleKey, list[Row]] = defaultdict(list)
        for row in rows:
            self.rows[row.scored.key].append(row)
        self._units = {key: first.scored.unit for key, (first, *_) in self.rows.items()}
        self._groups: dict[Group, list[SampleKey]] = defaultdict(list)
        for key, (first, *_) in self.rows.items():
            for part in (ALL, *slice_names(first.scored.slices)):
                self._groups[key[0], records.encodable(part)].append(key)
        self.tasks = [task for task in kind.tasks if (task, ALL) in self._groups]
        self._derived: dict[str, Metric] = {}
        self._observations: dict[str, dict[SampleKey, list[Observation]]] = {}
        self._strata: dict[NumberId, list[Values]] = {}
        self._values: dict[str, Values] = {}

    def derive(self, name: str, metric: Metric, observations: Iterable[Observation]) -> None:
        self._derived[name] = metric
        self._observations[name] = _by_sample(observations)

    def metric(self, name: str) -> Metric:
        return self._derived.get(name) or metric_of(self.kind, name)

    def own_metrics(self) -> set[str]:
        """Those that the benchmark's scorer gave."""
        named = set().union(*(row.scored.metrics for own in self.rows.values() for row in own))
        return (named | {self.kind.headline}) - self._derived.keys()

    def observed(self, metric: str) -> dict[SampleKey, list[Observation]]:
        if metric not in self._observations:
            self._observations[metric] = _by_sample(
                Observation(row, value, (row,))
                for own in self.rows.values()
                for row in own
                if (value := self._own_value(row, metric)) is not None
            )
        return self._observations[metric]

    def observations(self, number_id: NumberId) -> dict[SampleKey, list[Observation]]:
        """Those that the number is made of."""
        observed = self.observed(number_id.metric)
        return {key: observed[key] for stratum in self.strata(number_id) for key in stratum}

    def values(self, metric: str) -> Values:
        if metric not in self._values:
            self._values[metric] = {
                key: own[0].value if len(own) == 1 else fmean(each.value for each in own)
                for key, own in self.observed(metric).items()
            }
        return self._values[metric]

    def groups(self, task: str, part: str) -> list[Group]:
        """Those whose means weigh the same in the numbers of a task and a slice."""
        tasks = tasks_behind(self.kind, task)
        if part != ALL or not self.kind.mean_over:
            return [(name, part) for name in tasks]
        prefix = f"{self.kind.mean_over}="
        return [g for g in self._groups if g[0] in tasks and g[1].startswith(prefix)]

    def strata(self, number_id: NumberId) -> list[Values]:
        """The samples' values in each of the number's groups."""
        if number_id not in self._strata:
            values = self.values(number_id.metric)
            self._strata[number_id] = [
                {key: values[key] for key in self._groups.get(group, ()) if key in values}
                for group in self.groups(number_id.task, number_id.slice)
            ]
        return self._strata[number_id]

    def units(self, values: Values) -> dict[str, float]:
        return unit_means((self._units[key], value) for key, value in values.items())

    def numbers(self, metric: str) -> dict[NumberId, Number]:
        """For each task and slice that has it."""
        averages = [(AVERAGE, ALL)] if has_average(self.kind, self.tasks) else []
        ids = (NumberId(task, part, metric) for task, part in (*self._groups, *averages))
        return {each: self.number(each) for each in ids if self._counts(metric, self.strata(each))}

    def number(self, number_id: NumberId) -> Number:
        strata = list(filter(None, self.strata(number_id)))
        units = [list(self.units(stratum).values()) for stratum in strata]
        statuses = (row.scored.status for row in self._replies_behind(number_id))
        mean = estimate(self.metric(number_id.metric), units)
        return Number.of(mean, sum(map(len, strata)), statuses)

    def shares(self, number_id: NumberId) -> dict[str, float]:
        """What each independent unit adds to the number."""
        groups = self.groups(number_id.task, number_id.slice)
        strata = {g: self.units(own) for g, own in zip(groups, self.strata(number_id), strict=True)}
        return {
            f"{group}{unit}": mean / len(units) / len(strata)
            for group, units in strata.items()
            for unit, mean in units.items()
        }

    def against(self, other: "Scores", number_id: NumberId) -> Paired | None:
        """None where some group has no sample in common."""
        metric = self.metric(number_id.metric)
        known = {
            key: value for stratum in other.strata(number_id) for key, value in stratum.items()
        }
        shared = [{k: v for k, v in own.items() if k in known} for own in self.strata(number_id)]
        if not self._counts(number_id.metric, shared):
            return None
        shared = list(filter(None, shared))
        firsts = [list(self.units(own).values()) for own in shared]
        seconds = [list(self.units({key: known[key] for key in own}).values()) for own in shared]
        gains = [metric.sign * (value - known[key]) for own in shared for key, value in own.items()]
        size = len(gains) / len(shared)
        return Paired(
            metric.scale * fmean(map(fmean, firsts)),
            metric.scale * fmean(map(fmean, seconds)),
            difference(metric, firsts, seconds),
            [
                (a - b) * size / len(mine)
                for mine, theirs in zip(firsts, seconds, strict=True)
                for a, b in zip(mine, theirs, strict=True)
            ],
            n=len(gains),
            wins=sum(gain > TINY for gain in gains),
            losses=sum(gain < -TINY for gain in gains),
        )

    def _own_value(self, row: Row, metric: str) -> float | None:
        return row.scored.score if metric == self.kind.headline else row.scored.metrics.get(metric)

    def _counts(self, metric: str, strata: list[Values]) -> bool:
        """A derived metric leaves out a group in which it applies to no sample."""
        return any(strata) and (metric in self._derived or all(strata))

    def _replies_behind(self, number_id: NumberId) -> Iterable[Row]:
        """A reply that has no value may lack it for being faulty, so it is among them."""
        is_derived, observed = number_id.metric in self._derived, self.observed(number_id.metric)
        for group in self.groups(number_id.task, number_id.slice):
            for key in self._groups.get(group, ()):
                if not is_derived:
                    yield from self.rows[key]
                elif own := observed.get(key):
                    unobserved = set(self.rows[key]).difference(each.row for each in own)
                    yield from unobserved.union(*(each.rows for each in own))


def _by_sample(observations: Iterable[Observation]) -> dict[SampleKey, list[Observation]]:
    found: dict[SampleKey, list[Observation]] = {}
    for observation in observations:
        found.setdefault(observation.row.scored.key, []).append(observation)
    return found
