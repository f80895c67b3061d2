"""One cell's scores, and the figures that follow from them."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from benchtrail import stats
from benchtrail.benchmarks.base import Benchmark
from benchtrail.records import Record

ALL, AVERAGE = "all", "average"
FAULTS = ("unparsed", "truncated", "failed")


class Which(NamedTuple):
    task: str
    slice: str
    metric: str


class Figure(NamedTuple):
    """In the units that are published: a share is a percentage."""

    value: float
    low: float
    high: float
    n: int
    unparsed: int
    truncated: int
    failed: int


@dataclass(slots=True)
class Scored:
    """A sample, with each metric's mean over its repeats."""

    sample_id: str
    unit: str
    values: dict[str, float]
    faults: list[str]


class Paired(NamedTuple):
    """How one sheet differs from another on the samples that both have."""

    first: float
    second: float
    difference: stats.Estimate
    p_value: float
    n: int
    gained: list[str]
    lost: list[str]


class Sheet:
    def __init__(self, kind: type[Benchmark], lines: Iterable[Record]) -> None:
        self.kind = kind
        repeats = defaultdict(list)
        for line in lines:
            repeats[line["task"], line["sample_id"]].append(line)
        self._groups: dict[tuple[str, str], list[Scored]] = defaultdict(list)
        for (task, sample_id), tries in repeats.items():
            faults = [line["status"] for line in tries if line["status"] != "ok"]
            sample = Scored(
                sample_id, tries[0].get("cluster") or sample_id, self._means(tries), faults
            )
            self._groups[task, ALL].append(sample)
            for name, value in tries[0].get("slices", {}).items():
                self._groups[task, f"{name}={value}"].append(sample)
        self.tasks = [task for task in kind.tasks if (task, ALL) in self._groups]
        self.averaged = kind.averaged and len(self.tasks) == len(kind.tasks)

    def figures(self) -> dict[Which, Figure]:
        groups = [*self._groups, (AVERAGE, ALL)] if self.averaged else list(self._groups)
        found = {}
        for task, part in groups:
            strata = self._strata(task, part)
            for metric in set.intersection(*(_metrics(samples) for samples in strata.values())):
                found[Which(task, part, metric)] = self._figure(strata.values(), metric)
        return dict(sorted(found.items()))

    def against(self, other: "Sheet", which: Which) -> Paired | None:
        """None where some task has no sample in common."""
        metric, scale = which.metric, self._scale(which.metric)
        better = 1 if scale > 1 else -1  # the amounts are errors and costs
        mine, theirs = self._strata(which.task, which.slice), other._strata(which.task, which.slice)
        firsts, seconds, count = [], [], 0
        gained, lost = list[str](), list[str]()
        for task, samples in mine.items():
            known = {s.sample_id: s.values[metric] for s in theirs[task] if metric in s.values}
            shared = [s for s in samples if metric in s.values and s.sample_id in known]
            if not shared:
                return None
            firsts.append(_units((s.unit, s.values[metric]) for s in shared))
            seconds.append(_units((s.unit, known[s.sample_id]) for s in shared))
            count += len(shared)
            prefix = f"{task}/" if len(mine) > 1 else ""
            for sample in shared:
                if abs(gap := better * (sample.values[metric] - known[sample.sample_id])) > 1e-12:
                    (gained if gap > 0 else lost).append(prefix + sample.sample_id)
        pairs = list(zip(firsts, seconds, strict=True))
        gaps = [(a - b) * count / len(xs) for xs, ys in pairs for a, b in zip(xs, ys, strict=True)]
        difference = stats.average([stats.difference(xs, ys, scale > 1) for xs, ys in pairs])
        first, second = (scale * _mean([*map(_mean, side)]) for side in (firsts, seconds))
        scaled = stats.Estimate(*(scale * number for number in difference))
        return Paired(first, second, scaled, stats.paired_p(gaps), count, gained, lost)

    def _strata(self, task: str, part: str) -> dict[str, list[Scored]]:
        tasks = self.kind.tasks if task == AVERAGE and self.kind.averaged else [task]
        return {name: self._groups.get((name, part), []) for name in tasks}

    def _figure(self, strata: Iterable[list[Scored]], metric: str) -> Figure:
        estimate = stats.amount if metric in self.kind.amounts else stats.share
        parts, count, faults = [], 0, Counter[str]()
        for samples in strata:
            values = [(s.unit, s.values[metric]) for s in samples if metric in s.values]
            parts.append(estimate(_units(values)))
            count += len(values)
            faults.update(fault for sample in samples for fault in sample.faults)
        value, low, high = (self._scale(metric) * number for number in stats.average(parts))
        return Figure(value, max(0.0, low), high, count, *(faults[name] for name in FAULTS))

    def _scale(self, metric: str) -> int:
        return 1 if metric in self.kind.amounts else 100

    def _means(self, tries: list[Record]) -> dict[str, float]:
        if len(tries) == 1:
            return {**tries[0]["metrics"], self.kind.headline: tries[0]["score"]}
        found = defaultdict(list)
        for line in tries:
            for metric, value in (line["metrics"] | {self.kind.headline: line["score"]}).items():
                found[metric].append(value)
        means = {metric: _mean(values) for metric, values in found.items()}
        if self.kind.passes:
            means |= _passes(found[self.kind.headline].count(1), len(tries))
        return means


def _passes(right: int, tries: int) -> Iterator[tuple[str, float]]:
    yield "pass@1", stats.pass_at(1, right, tries)
    yield f"pass@{tries}", stats.pass_at(tries, right, tries)
    yield f"pass^{tries}", stats.pass_all(tries, right, tries)


def _metrics(samples: list[Scored]) -> set[str]:
    return set().union(*(sample.values for sample in samples))


def _units(values: Iterable[tuple[str, float]]) -> list[float]:
    """Samples of one cluster are not independent, so their mean counts once."""
    clusters = defaultdict(list)
    for unit, value in values:
        clusters[unit].append(value)
    return [found[0] if len(found) == 1 else _mean(found) for found in clusters.values()]


def _mean(values: list[float]) -> float:
    return math.fsum(values) / len(values)
