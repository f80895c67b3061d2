"""Ends a run with the process that the user started, however that dies. Its jobs then stop."""

import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import psutil

from benchtrail.core import dvc_internals
from benchtrail.core.run import Run

POLL_SECONDS = 0.2
LAUNCHER = "BENCHTRAIL_LAUNCHER"  # the id of the process that `evaluate` runs in


def tie(run: Run, launchers: list[psutil.Process], clean_up: Callable[[], None]) -> None:
    signalled = set[int]()

    def leave() -> None:
        """At once, so that the workspace is free for the next run."""
        try:
            clean_up()
        finally:
            os._exit(1)

    def end(handler: Callable[..., Any], number: int, frame: object) -> None:
        if number == signal.SIGINT and number in signalled:
            leave()
        signalled.add(number)
        run.end()
        handler(number, frame)

    def watch() -> None:
        with suppress(psutil.Error):
            while all(p.is_running() and p.status() != psutil.STATUS_ZOMBIE for p in launchers):
                time.sleep(POLL_SECONDS)
        leave()

    for number in (signal.SIGINT, signal.SIGTERM):  # Snakemake outlives these, to wait for its jobs
        handler = signal.getsignal(number)
        if callable(handler):
            signal.signal(number, partial(end, handler))
    if launchers:
        threading.Thread(target=watch, daemon=True).start()


def launchers() -> list[psutil.Process]:
    """`dvc`, `uv run` and `benchtrail run`, where they started Snakemake, and any shell between."""
    found = []
    with suppress(psutil.Error):
        child = psutil.Process()
        for parent in child.parents():
            is_ours = parent.name() == "uv" or str(parent.pid) == os.environ.get(LAUNCHER)
            if not is_ours and not dvc_internals.is_stage(child.environ()):
                break
            child = parent
            found.append(child)
    return found
