"""Counts and time left for long steps: a bar on a terminal, an occasional line elsewhere."""

import sys
import time
from collections.abc import Collection, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")
QUIET_SECONDS = 1.0


class Progress:
    def __init__(self, label: str, total: int) -> None:
        self.label, self.total, self.done = label, total, 0
        self._live = sys.stderr.isatty()
        self._start = time.monotonic()
        self._due = self._start + QUIET_SECONDS
        self._shown = False

    def advance(self) -> None:
        self.done += 1
        now = time.monotonic()
        finished = self.done == self.total
        if now >= self._due or (finished and self._shown):
            from tqdm import tqdm

            meter = tqdm.format_meter(
                self.done, self.total, now - self._start, prefix=self.label, ascii=not self._live
            )
            end = "\r" if self._live and not finished else "\n"
            print(meter, end=end, file=sys.stderr, flush=True)
            self._due, self._shown = now + (0.2 if self._live else 10), True


def track(items: Iterable[T], label: str, total: int | None = None) -> Iterator[T]:
    if total is None:
        items = items if isinstance(items, Collection) else list(items)
        total = len(items)
    progress = Progress(label, total)
    for item in items:
        yield item
        progress.advance()
