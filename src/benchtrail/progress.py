"""Counts and time left for long steps: a bar on a terminal, an occasional line elsewhere."""

import sys
import time
from collections.abc import Collection, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")
QUIET_SECONDS = 1.0


class Progress:
    """It draws one line, and holds no screen, because parallel jobs share the terminal."""

    def __init__(self, label: str, total: int, unit: str = "", per: int = 1) -> None:
        self.label, self.total, self.done = label, total, 0
        self._unit, self._per = f" {unit}".rstrip(), per
        self._live = sys.stderr.isatty()
        self._start = time.monotonic()
        self._due = self._start + (QUIET_SECONDS if self._live else 10)
        self._shown = False

    def advance(self, count: int = 1) -> None:
        self.done += count
        now, finished = time.monotonic(), self.done == self.total
        if now >= self._due or (finished and self._shown):
            end = "\r" if self._live and not finished else "\n"
            print(self._line(now - self._start), end=end, file=sys.stderr, flush=True)
            self._due, self._shown = now + (0.2 if self._live else 10), True

    def _line(self, seconds: float) -> str:
        from rich.console import Console
        from rich.progress_bar import ProgressBar

        minutes, rest = divmod(round(seconds / self.done * (self.total - self.done)), 60)
        counts = f"{self.done // self._per:,} of {self.total // self._per:,}{self._unit}"
        words = f"{self.label}: {counts}, {minutes}:{rest:02} left"
        if not self._live:
            return words
        with (console := Console(stderr=True, markup=False, highlight=False)).capture() as line:
            console.print(ProgressBar(self.total, self.done, width=20), end="")
            console.print(f" {words}  ", end="", width=console.width - 21, no_wrap=True)
        return line.get()


def track(items: Iterable[T], label: str, total: int | None = None) -> Iterator[T]:
    if total is None:
        items = items if isinstance(items, Collection) else list(items)
        total = len(items)
    progress = Progress(label, total)
    for item in items:
        yield item
        progress.advance()
