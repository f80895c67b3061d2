"""What the jobs of one run share: a folder with its config, its spending and its failures."""

import atexit
import os
import shutil
from functools import cache
from pathlib import Path

from benchtrail import files, layout, records

VARIABLE = "BENCHTRAIL_RUN"
RUNS = Path(layout.STATE, "runs")
LOCK = Path(layout.STATE, "locks", "run")


def folder() -> Path:
    """A script that is started alone is a run of its own."""
    return RUNS / os.environ.setdefault(VARIABLE, os.urandom(8).hex())


def config_path() -> Path:
    return folder() / "config.json"


@cache
def scratch() -> Path:
    """A folder of this process's own, removed when it ends."""
    path = (folder() / f"scratch-{os.urandom(4).hex()}").resolve()
    path.mkdir(parents=True)
    atexit.register(shutil.rmtree, path, ignore_errors=True)
    return path


def note(topic: str, name: str, text: str) -> None:
    files.write(_path(topic, name), records.utf8(text))


def noted(topic: str, name: str) -> str | None:
    path = _path(topic, name)
    return path.read_text("utf-8") if path.exists() else None


def switched_on(variable: str) -> bool:
    return os.environ.get(variable, "").lower() not in ("", "0", "false", "no")


def retrying_failed() -> bool:
    return switched_on("BENCHTRAIL_RETRY_FAILED")


def _path(topic: str, name: str) -> Path:
    return folder() / topic / records.digest(name)[:16]
