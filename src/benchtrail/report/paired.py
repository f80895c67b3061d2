"""A paired comparison, and what its samples can show."""

import math
from statistics import fmean
from typing import NamedTuple

from benchtrail import stats


class Paired(NamedTuple):
    """How one cell differs from another on the samples that both have."""

    first: float
    second: float
    difference: stats.Estimate
    gaps: list[float]  # of the independent units, weighted so that they sum to n differences
    n: int
    gained: list[str]
    lost: list[str]

    @property
    def p_value(self) -> float:
        return stats.paired_p(self.gaps)

    def power(self, scale: int) -> tuple[float | None, int | None]:
        """The smallest gap that these samples could detect, and how many the observed one would
        need. Neither can be told where no sample differs from the rest."""
        units = len(self.gaps)
        gaps = [gap * units / self.n * scale for gap in self.gaps]
        mean = fmean(gaps)
        if (variance := fmean([(gap - mean) ** 2 for gap in gaps])) < 1e-12:
            return None, None
        least = stats.FEWEST_WINS * max(map(abs, gaps)) / units  # below which no test can succeed
        detectable = max(stats.detectable_gap(variance, units), least if _are_alike(gaps) else 0)
        if abs(mean) < 1e-9:
            return detectable, None
        needed = stats.units_needed(variance * self.n / units, mean)
        return detectable, max(needed, math.ceil(least * self.n / abs(mean)) * _are_alike(gaps))


def _are_alike(gaps: list[float]) -> bool:
    """As those of right and wrong are."""
    return len({round(abs(gap), 9) for gap in gaps} - {0}) == 1
