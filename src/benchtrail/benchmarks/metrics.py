"""What a metric declares, and how its values become a number."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from benchtrail import stats

JUDGED, TOLERANT = "judge_accuracy", "tolerant_accuracy"


@dataclass(frozen=True)
class Metric:
    """A `share` is published as a percentage, and a `mean` in its own unit. The range cuts the
    interval off. Without one, the metric counts as unsigned until a value is negative."""

    title: str
    range: tuple[float, float] | None = None
    higher_is_better: bool = True
    aggregation: Literal["share", "mean"] = "share"

    @property
    def scale(self) -> int:
        return 100 if self.aggregation == "share" else 1

    @property
    def sign(self) -> int:
        """Makes a larger value a better one."""
        return 1 if self.higher_is_better else -1

    def allows(self, value: float) -> bool:
        low, high = self.range or (-math.inf, math.inf)
        return math.isfinite(value) and low <= value <= high

    def estimate(self, strata: Sequence[Sequence[float]]) -> stats.Estimate:
        """The unweighted mean of the strata's means, in the published unit."""
        method = stats.share if self._are_shares(strata) else stats.amount
        value, low, high = stats.average([method(units) for units in strata])
        least, most = self.range or (0 if min(map(min, strata)) >= 0 else -math.inf, math.inf)
        return self._scaled(value, max(least, low), min(most, high))

    def difference(
        self, firsts: Sequence[Sequence[float]], seconds: Sequence[Sequence[float]]
    ) -> stats.Estimate:
        shares, pairs = self._are_shares([*firsts, *seconds]), zip(firsts, seconds, strict=True)
        return self._scaled(*stats.average([stats.difference(*pair, shares) for pair in pairs]))

    def _are_shares(self, strata: Sequence[Sequence[float]]) -> bool:
        within = min(map(min, strata)) >= 0 and max(map(max, strata)) <= 1
        return self.aggregation == "share" and within

    def _scaled(self, *numbers: float) -> stats.Estimate:
        return stats.Estimate(*(float(self.scale * number) for number in numbers))


def amount(title: str, range: tuple[float, float] | None = None) -> Metric:
    """An error or a cost."""
    return Metric(title, range, higher_is_better=False, aggregation="mean")
