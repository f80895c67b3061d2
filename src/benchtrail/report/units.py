"""Means over independent units."""

import math
from collections import defaultdict
from collections.abc import Iterable


def unit_means(values: Iterable[tuple[str, float]]) -> list[float]:
    """Samples of one cluster are not independent, so their mean counts once."""
    clusters = defaultdict(list)
    for unit, value in values:
        clusters[unit].append(value)
    return [found[0] if len(found) == 1 else mean_of(found) for found in clusters.values()]


def mean_of(values: list[float]) -> float:
    return math.fsum(values) / len(values)
