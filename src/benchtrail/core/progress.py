"""Counts and time left for long steps. A job tells its run, whose console shows them all. Any other
process draws a bar on a terminal, and prints an occasional line elsewhere."""

import json
import sys
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from typing import ClassVar, TypeVar

from benchtrail.core import records
from benchtrail.core.records import Stored
from benchtrail.core.run import Run

T = TypeVar("T")
QUIET_SECONDS, FRAME_SECONDS, LINE_SECONDS = 1.0, 0.25, 10


class Activity(Stored):
    label: str
    total: int
    done: int = 0
    seconds: float = 0
    unit: str = ""
    model: str | None = None  # the id of the model or judge, where it counts samples asked
    cost: float | None = None
    trouble: str | None = None
    ended: bool = False
    replies: int = 0  # a sample may need several, or share one

    @property
    def seconds_left(self) -> float | None:
        if self.ended or not self.done:
            return None
        return self.seconds / self.done * (self.total - self.done)

    @property
    def counts(self) -> str:
        return f"{self.done:,} of {self.total:,} {self.unit}".rstrip()


class Progress:
    watcher: ClassVar[Run | None] = None  # the run of this job, if that has a console

    def __init__(self, label: str, total: int, unit: str = "", per: int = 1) -> None:
        self.activity = Activity(label, total // per, unit=unit)
        self._done, self._total, self._per = 0, total, per
        self._live = sys.stderr.isatty()
        self._start, self._shown = time.monotonic(), False
        self._due = self._start + (QUIET_SECONDS if self._live or self.watcher else LINE_SECONDS)

    def advance(self, count: int = 1) -> None:
        self._done += count
        if count and self._done == self._total:
            self.end()
        elif time.monotonic() >= self._due:
            self._show()

    def end(self) -> None:
        was_ended, self.activity.ended = self.activity.ended, True
        # A model's last counts go into the run's totals, however quick it was.
        if (self.watcher and self.activity.model) or (self._shown and not was_ended):
            self._show()

    def _show(self) -> None:
        activity, now = self.activity, time.monotonic()
        activity.done, activity.seconds = self._done // self._per, now - self._start
        self._due = now + (FRAME_SECONDS if self._live or self.watcher else LINE_SECONDS)
        self._shown = True
        if self.watcher:
            with suppress(OSError):  # a full disk has a better message coming
                text = records.encode(activity.record()).decode()
                self.watcher.note("activities", f"{activity.label} {self._start}", text)
        else:
            end = "\r" if self._live and not activity.ended else "\n"
            print(self._line(), end=end, file=sys.stderr, flush=True)

    def _line(self) -> str:
        from rich.console import Console
        from rich.progress_bar import ProgressBar

        left = self.activity.seconds_left
        words = f"{self.activity.label}: {self.activity.counts}"
        words += "" if left is None else f", {clock(left)} left"
        if not self._live:
            return words
        with (console := Console(stderr=True, markup=False, highlight=False)).capture() as line:
            console.print(ProgressBar(self._total, self._done, width=20), end="")
            console.print(
                f" {words:{len(words) + 14}}", end="", width=console.width - 21, no_wrap=True
            )
        return line.get()


def track(items: Iterable[T], label: str, total: int | None = None) -> Iterator[T]:
    if total is None:
        items = items if isinstance(items, Collection) else list(items)
        total = len(items)
    progress = Progress(label, total)
    try:
        for item in items:
            yield item
            progress.advance()
    finally:
        progress.end()


def activities(run: Run) -> list[Activity]:
    found = (Activity.of(json.loads(note)) for note in run.notes("activities"))
    return sorted(found, key=lambda activity: activity.label)


def clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return (
        f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"
    )
