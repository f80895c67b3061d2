"""Stops a job when it gets a signal, or when its run is over."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from benchtrail.core.run import Run

POLL_SECONDS = 0.1
RUN_IS_OVER = signal.SIGUSR1
SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, RUN_IS_OVER)


class _Flag:
    """No `threading.Event`, whose lock deadlocks when one signal interrupts another's handler."""

    _is_set = False

    def set(self) -> None:
        self._is_set = True

    def clear(self) -> None:
        self._is_set = False

    def is_set(self) -> bool:
        return self._is_set


requested, _deferred, _ctrl_c = _Flag(), _Flag(), _Flag()


def watch(run: Run) -> None:
    """From now on, either raises KeyboardInterrupt in the main thread."""
    for number in SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, _interrupt)
    if run.is_joined:
        threading.Thread(target=_wait_for_end, args=(run,), daemon=True).start()


@contextmanager
def watched(run: Run) -> Iterator[None]:
    """`watch`, for a command that gives the signals back."""
    earlier = {number: signal.getsignal(number) for number in SIGNALS}
    watch(run)
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


@contextmanager
def deferred() -> Iterator[None]:
    """Inside, an interrupt only sets `requested`, so that paid replies can land. A second Ctrl-C
    does not wait."""
    _deferred.set()
    try:
        yield
    finally:
        _deferred.clear()
    if requested.is_set():
        raise KeyboardInterrupt


def ignore() -> None:
    """The job is ending anyway, and its error message should not be cut short."""
    _deferred.set()


def check(run: Run) -> None:
    """Called just before a result is written, since a newer run may be at work by now."""
    if requested.is_set() or run.is_over():
        raise KeyboardInterrupt


def _interrupt(number: int, frame: object) -> None:
    is_first = not requested.is_set()
    is_second_ctrl_c = number == signal.SIGINT and _ctrl_c.is_set()
    requested.set()
    if number == signal.SIGINT:
        _ctrl_c.set()
    if is_second_ctrl_c or (is_first and not _deferred.is_set()):
        raise KeyboardInterrupt


def _wait_for_end(run: Run) -> None:
    while not run.is_over():
        time.sleep(POLL_SECONDS)
    signal.pthread_kill(threading.main_thread().ident or 0, RUN_IS_OVER)
