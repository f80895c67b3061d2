"""How many requests an endpoint gets at a time, and how often."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

BACK_OFF = 0.6
RECOVERY = 0.25  # slots won back by each success


class Throttle:
    def __init__(self, concurrency: int, per_minute: float | None, last_start: float = 0) -> None:
        self.limit = self._most = float(concurrency)
        self.last_start = last_start
        self._gap = 60 / per_minute if per_minute else 0
        self._active = 0
        self._slowed_at = 0.0
        self._freed = asyncio.Condition()
        self._in_turn = asyncio.Lock()

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[None]:
        async with self._freed:
            await self._freed.wait_for(lambda: self._active < int(self.limit))
            self._active += 1
        try:
            yield
        finally:
            self._active -= 1
            async with self._freed:
                self._freed.notify(max(0, int(self.limit) - self._active))

    async def pace(self, stop: asyncio.Event) -> float:
        """Wait for the next start that the rate allows, and give its time."""
        if self._gap:
            async with self._in_turn:
                await pause(self.last_start + self._gap - time.time(), stop)
                self.last_start = time.time()
        return time.monotonic()

    def succeeded(self) -> None:
        self.limit = min(self._most, self.limit + RECOVERY)

    def was_busy(self, started: float) -> None:
        """Requests that were already on their way say nothing new, so a burst counts once."""
        if started > self._slowed_at:
            self.limit, self._slowed_at = max(1.0, self.limit * BACK_OFF), time.monotonic()


async def pause(seconds: float, stop: asyncio.Event) -> None:
    try:
        await asyncio.wait_for(stop.wait(), max(0, seconds))
    except TimeoutError:
        return
