"""A published number, the name that it goes by, and the paired difference of two."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import NamedTuple, Self

from benchtrail.benchmarks.metrics import Metric
from benchtrail.results import stats

ALL = "all"  # the slice that is a whole task
FAULTS = ("unparsed", "truncated", "failed")
Strata = Sequence[Sequence[float]]  # the units' values, in groups that weigh the same


class NumberId(NamedTuple):
    task: str
    slice: str
    metric: str


class Number(NamedTuple):
    """In the units that are published: a share is a percentage."""

    value: float
    low: float
    high: float
    n: int
    unparsed: int
    truncated: int
    failed: int

    @classmethod
    def of(cls, estimate: stats.Estimate, n: int, statuses: Iterable[str]) -> Self:
        """`statuses` are those of the replies behind it."""
        return cls(*estimate, n, *map(list(statuses).count, FAULTS))

    @property
    def estimate(self) -> stats.Estimate:
        return stats.Estimate(self.value, self.low, self.high)

    def interval(self, form: str = "z.1f") -> str:
        return f"{self.low:{form}}{' to ' if self.low < 0 else '–'}{self.high:{form}}"


class Paired(NamedTuple):
    """How one entry differs from another on the `n` samples that both have."""

    first: float
    second: float
    difference: stats.Estimate
    gaps: list[float]  # of the independent units, weighted so that they sum to n differences
    n: int
    wins: int
    losses: int

    @property
    def p_value(self) -> float:
        return stats.paired_p(self.gaps)

    def power(self, scale: int) -> tuple[float | None, int | None]:
        """The smallest gap that these samples could detect, and how many the observed one would
        need. Neither can be told where no sample differs from the rest."""
        units = len(self.gaps)
        gaps = [gap * units / self.n * scale for gap in self.gaps]
        mean = fmean(gaps)
        variance = fmean([(gap - mean) ** 2 for gap in gaps])
        if variance < 1e-12:
            return None, None
        # Gaps of one size go to McNemar's test, which needs a few wins however they vary.
        are_alike = len({round(abs(gap), 9) for gap in set(gaps)} - {0}) == 1
        least = stats.FEWEST_WINS * max(map(abs, gaps)) / units if are_alike else 0
        detectable = max(stats.detectable_gap(variance, units), least)
        if abs(mean) < 1e-9:
            return detectable, None
        needed = stats.units_needed(variance * self.n / units, mean)
        return detectable, max(needed, math.ceil(least * self.n / abs(mean)))


def unit_means(values: Iterable[tuple[str, float]]) -> dict[str, float]:
    """Samples of one cluster are not independent, so their mean counts once."""
    clusters = defaultdict(list)
    for unit, value in values:
        clusters[unit].append(value)
    return {unit: own[0] if len(own) == 1 else fmean(own) for unit, own in clusters.items()}


def estimate(metric: Metric, strata: Strata) -> stats.Estimate:
    """The unweighted mean of the strata's means, in the published unit."""
    method = stats.share if _are_shares(metric, strata) else stats.amount
    value, low, high = stats.average([method(units) for units in strata])
    least, most = metric.range or (0 if min(map(min, strata)) >= 0 else -math.inf, math.inf)
    return stats.Estimate(value, max(least, low), min(most, high)).times(metric.scale)


def difference(metric: Metric, firsts: Strata, seconds: Strata) -> stats.Estimate:
    shares = _are_shares(metric, [*firsts, *seconds])
    gaps = [stats.difference(*pair, shares) for pair in zip(firsts, seconds, strict=True)]
    return stats.average(gaps).times(metric.scale)


def _are_shares(metric: Metric, strata: Strata) -> bool:
    within = min(map(min, strata)) >= 0 and max(map(max, strata)) <= 1
    return metric.aggregation == "share" and within
