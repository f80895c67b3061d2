"""How many requests an endpoint gets at a time, and how often."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress

BACK_OFF = 0.6
RECOVERY = 0.25  # slots won back by each success


class Slots:
    """An endpoint's slots. A free one goes to the model that holds the fewest."""

    def __init__(self, size: int) -> None:
        self.size, self.free = size, size
        self.shares: list[Share] = []

    def hand_out(self) -> None:
        while self.free and (takers := self._takers()):
            share = min(takers, key=lambda share: share.held)
            self.shares.remove(share)
            self.shares.append(share)  # equals take turns
            share.grant()

    def _takers(self) -> list["Share"]:
        """A model that hangs never gives a slot back, so none may take from another's fair part,
        even while that one is between two requests."""
        if not (asking := [share for share in self.shares if share.is_asking]):
            return []
        wanted = {share: share.wanted for share in self.shares}
        fair = self.size // sum(map(bool, wanted.values()))
        owed = {share: max(0, min(fair, count) - share.held) for share, count in wanted.items()}
        has_spare = self.free > sum(owed.values())
        return [share for share in asking if has_spare or owed[share]]


class Share:
    """One model's part of the slots: `async with share` holds one. Its limit falls while the
    model is busy, and then recovers."""

    def __init__(self, slots: Slots, concurrency: int, demand: Callable[[], int]) -> None:
        self._slots, self._demand = slots, demand
        self.limit = self._most = float(concurrency)
        self.held, self._slowed_at = 0, 0.0
        self._waiting: deque[asyncio.Future[None]] = deque()
        slots.shares.append(self)

    @property
    def is_asking(self) -> bool:
        return bool(self._waiting) and self.held < int(self.limit)

    @property
    def wanted(self) -> int:
        return min(int(self.limit), max(self._demand(), len(self._waiting)))

    def grant(self) -> None:
        turn = self._waiting.popleft()
        if not turn.cancelled():
            self.held = self.held + 1
            self._slots.free = self._slots.free - 1
            turn.set_result(None)

    async def __aenter__(self) -> None:
        turn = asyncio.Future[None]()
        self._waiting.append(turn)
        self._slots.hand_out()
        await turn

    async def __aexit__(self, *error: object) -> None:
        self.held = self.held - 1
        self._slots.free = self._slots.free + 1
        self._slots.hand_out()

    def succeeded(self) -> None:
        self.limit = min(self._most, self.limit + RECOVERY)

    def was_busy(self, started: float) -> None:
        """Requests that were already on their way say nothing new, so a burst counts once."""
        if started > self._slowed_at:
            self.limit = max(1.0, self.limit * BACK_OFF)
            self._slowed_at = time.monotonic()


class RateLimit:
    def __init__(self, per_minute: float | None) -> None:
        self._gap = 60 / per_minute if per_minute else 0
        self.last_start = 0.0
        self._in_turn = asyncio.Lock()

    async def wait(self, stop: asyncio.Event) -> None:
        async with self._in_turn:
            await pause(self.last_start + self._gap - time.time(), stop)
            self.last_start = time.time()


async def pause(seconds: float, unless: asyncio.Event) -> None:
    with suppress(TimeoutError):
        await asyncio.wait_for(unless.wait(), max(0, seconds))
