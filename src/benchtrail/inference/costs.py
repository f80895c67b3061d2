"""What replies cost."""

from collections.abc import Mapping

from benchtrail.config.schema import Prices


def cost(usage: Mapping[str, float], prices: Prices) -> float:
    cached = usage.get("cached_tokens", 0) if prices.cached_input is not None else 0
    return (
        (usage.get("prompt_tokens", 0) - cached) * prices.input
        + cached * (prices.cached_input or 0)
        + usage.get("completion_tokens", 0) * prices.output
    ) / 1e6
