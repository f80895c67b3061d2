"""Intervals and paired tests over independent units. docs/statistics.md gives the methods."""

import itertools
import math
import operator
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from statistics import NormalDist, fmean, pvariance
from typing import Any, NamedTuple, TypeVar

K = TypeVar("K")
Z = NormalDist().inv_cdf(0.975)
Z_POWER = NormalDist().inv_cdf(0.8)
SIGNIFICANCE = 0.05
FEW_DISAGREEMENTS = 10
FEWEST_WINS = 7.9  # to be expected, for an 80% chance of the six that McNemar's test needs
PERMUTATIONS = 4999
EXACT_UP_TO = 12  # 2**12 sign patterns are fewer than PERMUTATIONS


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    def times(self, scale: int) -> "Estimate":
        return Estimate(*(float(scale * end) for end in self))


class Test(NamedTuple):
    """The p-value of one pair among many."""

    alone: float
    corrected: float  # by Holm's method

    @property
    def is_apart(self) -> bool:
        return self.corrected < SIGNIFICANCE


def share(values: Sequence[float]) -> Estimate:
    """The mean of values from 0 to 1, with Wilson's 95% interval.

    Values between 0 and 1 vary less than coin flips do, so they count as the number of flips
    with the same standard error (Korn and Graubard's effective sample size).
    """
    mean, count = fmean(values), float(len(values))
    if not _binary(values) and (variance := _variance(values, mean)) > 1e-18:
        count *= mean * (1 - mean) / variance * (Z / _t(len(values) - 1)) ** 2
    centre = (mean + Z**2 / (2 * count)) / (1 + Z**2 / count)
    reach = Z * math.sqrt(mean * (1 - mean) / count + Z**2 / (4 * count**2)) / (1 + Z**2 / count)
    return Estimate(mean, max(0.0, min(mean, centre - reach)), min(1.0, max(mean, centre + reach)))


def amount(values: Sequence[float]) -> Estimate:
    """The mean of unbounded values, with Student's 95% interval; one value bounds nothing."""
    mean = fmean(values)
    if len(values) < 2:
        return Estimate(mean, -math.inf, math.inf)
    reach = _t(len(values) - 1) * math.sqrt(_variance(values, mean) / len(values))
    return Estimate(mean, mean - reach, mean + reach)


def average(parts: Sequence[Estimate]) -> Estimate:
    """The unweighted mean of independent estimates (Zou and Donner's MOVER interval)."""
    if len(parts) == 1:
        return parts[0]
    mean = fmean(part.value for part in parts)
    below = math.hypot(*(part.value - part.low for part in parts)) / len(parts)
    above = math.hypot(*(part.high - part.value for part in parts)) / len(parts)
    return Estimate(mean, mean - below, mean + above)


def difference(first: Sequence[float], second: Sequence[float], shares: bool) -> Estimate:
    """The mean of `first - second` over paired units, with a 95% interval."""
    gaps = [a - b for a, b in zip(first, second, strict=True)]
    if not shares:
        return amount(gaps)
    if (_binary(first) and _binary(second)) or len(set(gaps)) == 1:
        # Bonett and Price: one imagined win and one loss keep small samples honest.
        padded = [*gaps, 1.0, -1.0]
        centre = fmean(padded)
        reach = Z * math.sqrt((fmean(gap**2 for gap in padded) - centre**2) / len(padded))
        value, low, high = fmean(gaps), centre - reach, centre + reach
    else:
        value, low, high = amount(gaps)
    return Estimate(value, max(-1.0, min(low, value)), min(1.0, max(high, value)))


def paired_p(gaps: Sequence[float]) -> float:
    """The two-sided p-value that paired differences are as likely to have either sign.

    Where all differences have one size, as with right and wrong, this is McNemar's exact test.
    """
    moved = [gap for gap in gaps if abs(gap) > 1e-12]
    if len({round(abs(gap), 12) for gap in moved}) <= 1:
        wins = sum(gap > 0 for gap in moved)
        return mcnemar(wins, len(moved) - wins)
    return _permutation_p(moved)


def counts(p_value: float | None, alpha: float | None) -> bool:
    """Whether a gate takes a loss seriously. One that cannot be tested is not excused."""
    return alpha is None or p_value is None or p_value < alpha


def mcnemar(wins: int, losses: int) -> float:
    if wins == losses:
        return 1.0
    from scipy.special import bdtr

    return min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5)))


def holm(p_values: Sequence[float]) -> list[float]:
    adjusted, floor = [0.0] * len(p_values), 0.0
    for rank, at in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        floor = adjusted[at] = min(1.0, max(floor, p_values[at] * (len(p_values) - rank)))
    return adjusted


def pairwise(units: Sequence[Sequence[float]]) -> dict[tuple[int, int], Test]:
    """Tests every pair of models, which are given best first with their values for the same units.
    Larger is better. A pair leaves out the units for which either has NaN, and is not apart if
    the rest favour the worse model.

    A model that cannot be told from the best is not told from any model between them either, so
    its range of ranks starts at 1.
    """
    import numpy as np

    table = np.array(units)
    pairs = list(itertools.combinations(range(len(units)), 2))
    alone = [p_among_many(table[a] - table[b]) for a, b in pairs]
    agrees = [np.nansum(table[a] - table[b]) >= 0 for a, b in pairs]
    corrected = dict(zip(pairs, holm(np.where(agrees, alone, 1.0).tolist()), strict=True))
    tests = {}
    for (better, worse), p in zip(pairs, alone, strict=True):
        floor = corrected[0, worse] if corrected[0, worse] >= SIGNIFICANCE else 0
        tests[better, worse] = Test(p, max(corrected[better, worse], floor))
    return tests


def rank_ranges(tests: Mapping[tuple[K, K], Test], models: Sequence[K]) -> dict[K, tuple[int, int]]:
    """The best and the worst rank that each model may have."""
    apart = [pair for pair, test in tests.items() if test.is_apart]
    wins, losses = (Counter(pair[side] for pair in apart) for side in (0, 1))
    return {model: (1 + losses[model], len(models) - wins[model]) for model in models}


def detectable_gap(variance: float, units: int) -> float:
    """The smallest true gap that a paired test at 5% finds 80% of the time (Miller, 2024)."""
    return (Z + Z_POWER) * math.sqrt(variance / units)


def units_needed(variance: float, gap: float) -> int:
    return math.ceil((Z + Z_POWER) ** 2 * variance / gap**2)


def kappa(first: Sequence[float], second: Sequence[float]) -> Estimate | None:
    """Cohen's, with Wilson's interval of the agreement on its scale. None if neither varies."""
    one, other = fmean(first), fmean(second)
    if (chance := one * other + (1 - one) * (1 - other)) == 1:
        return None
    agreement = share([float(a == b) for a, b in zip(first, second, strict=True)])
    return Estimate(*(max(-1.0, (part - chance) / (1 - chance)) for part in agreement))


def prediction_powered(
    labels: Sequence[float],
    verdicts: Sequence[float],
    other_verdicts: Sequence[float],
    weight: float | None = None,
) -> Estimate:
    """The share that people would accept, from their labels of a random few, the judge's verdicts
    on those, and its verdicts on the rest (PPI++, Angelopoulos et al.). By default the verdicts
    get the weight that makes the interval narrowest."""
    n, rest = len(labels), len(other_verdicts)
    if not rest or n < 2 or len({*verdicts, *other_verdicts}) == 1:
        return share(labels)
    if weight is None:
        covariance = fmean(map(operator.mul, labels, verdicts)) - fmean(labels) * fmean(verdicts)
        every = [*verdicts, *other_verdicts]
        spread = _variance(every, fmean(every))
        weight = min(1.0, max(0.0, covariance / ((1 + n / rest) * spread)))
    if not weight:
        return share(labels)
    errors = [label - weight * verdict for label, verdict in zip(labels, verdicts, strict=True)]
    variance = weight**2 * pvariance(other_verdicts) / rest + pvariance(errors) / n
    if sum(map(operator.ne, labels, verdicts)) < FEW_DISAGREEMENTS:
        variance += 2 / n**2  # two imagined disagreements, since a few say little about their rate
    value, reach = weight * fmean(other_verdicts) + fmean(errors), Z * math.sqrt(variance)
    return Estimate(*(min(1.0, max(0.0, part)) for part in (value, value - reach, value + reach)))


def p_among_many(gaps: Any) -> float:
    """`paired_p`, but its draws give no p-value small enough for thousands of pairs. So the normal
    approximation stands in for them wherever the result is far from the threshold."""
    moved = gaps[abs(gaps) > 1e-12]
    if len(moved) <= EXACT_UP_TO:
        return paired_p(moved.tolist())
    if abs(moved).max() - abs(moved).min() < 1e-12:
        return mcnemar(int((moved > 0).sum()), int((moved < 0).sum()))
    p = math.erfc(abs(moved.sum()) / math.sqrt(2 * (moved**2).sum()))
    return paired_p(moved.tolist()) if 0.002 < p < 0.2 else p


def _permutation_p(gaps: Sequence[float]) -> float:
    import numpy as np

    exact = len(gaps) <= EXACT_UP_TO
    groups = -(-len(gaps) // 8)
    # One random byte signs eight differences: look up the sum instead of multiplying.
    signs = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little")
    padded = np.zeros(groups * 8)
    padded[: len(gaps)] = gaps
    sums = (padded.reshape(groups, 1, 8) * (1.0 - 2.0 * signs)).sum(axis=2)
    if exact:
        draws = np.arange(2 ** len(gaps), dtype="<u2").view(np.uint8).reshape(-1, 2).T[:groups]
    else:
        draws = _random_bytes(-(-groups // 64) * 64)[:groups]
    totals = sum(sums[group][draws[group]] for group in range(groups))
    as_large = int((np.abs(totals) >= abs(math.fsum(gaps)) - 1e-9).sum())
    return as_large / 2 ** len(gaps) if exact else (as_large + 1) / (PERMUTATIONS + 1)


@cache
def _random_bytes(rows: int) -> Any:
    """Seeded by a hash function, whose stream no library upgrade can change."""
    import hashlib

    import numpy as np

    stream = hashlib.shake_128(b"benchtrail").digest(rows * PERMUTATIONS)
    return np.frombuffer(stream, dtype=np.uint8).reshape(rows, PERMUTATIONS)


def _binary(values: Sequence[float]) -> bool:
    return set(values) <= {0, 1}


def _variance(values: Sequence[float], mean: float) -> float:
    return math.fsum((value - mean) ** 2 for value in values) / max(len(values) - 1, 1)


@cache
def _t(freedom: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 0.975))
