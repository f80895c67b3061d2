"""Keeps file and image work off the event loop, in one thread."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

BATCH_SECONDS = 0.01
Result = asyncio.Future[bytes]


class Reader:
    """Handing a call to a thread and back costs more than reading a small image, so the calls
    that are waiting go together."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1)  # a decoded image can be very large
        self._waiting: deque[tuple[Callable[[], bytes], Result]] = deque()
        self._draining: asyncio.Task[None] | None = None

    def run(self, call: Callable[[], bytes]) -> Result:
        self._waiting.append((call, result := Result()))
        if not self._draining or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        return result

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)

    async def _drain(self) -> None:
        while self._waiting:
            for result, outcome in await asyncio.wrap_future(self._thread.submit(self._batch)):
                if result.cancelled():
                    continue
                if isinstance(outcome, Exception):
                    result.set_exception(outcome)
                else:
                    result.set_result(outcome)

    def _batch(self) -> list[tuple[Result, bytes | Exception]]:
        done: list[tuple[Result, bytes | Exception]] = []
        end = time.monotonic() + BATCH_SECONDS
        while self._waiting and time.monotonic() < end:
            call, result = self._waiting.popleft()
            try:
                done.append((result, call()))
            except Exception as error:
                done.append((result, error))
        return done
