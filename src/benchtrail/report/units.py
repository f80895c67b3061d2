"""Means over independent units."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean


def unit_means(values: Iterable[tuple[str, float]]) -> list[float]:
    """Samples of one cluster are not independent, so their mean counts once."""
    clusters = defaultdict(list)
    for unit, value in values:
        clusters[unit].append(value)
    return [found[0] if len(found) == 1 else fmean(found) for found in clusters.values()]
