"""What a metric declares."""

import math
from dataclasses import dataclass
from typing import Literal

JUDGED, TOLERANT = "judge_accuracy", "tolerant_accuracy"
TOOL_CALLS = "tool_calls"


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


def amount(title: str, range: tuple[float, float] | None = None) -> Metric:
    """An error or a cost."""
    return Metric(title, range, higher_is_better=False, aggregation="mean")
