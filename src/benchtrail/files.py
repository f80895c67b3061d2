"""Writing and locking files so that a crash or a second process loses nothing."""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: str | Path) -> Iterator[BinaryIO]:
    """A file that appears at `path` whole or not at all."""
    folder = os.path.dirname(path) or "."
    if not os.path.isdir(folder):
        os.makedirs(folder, exist_ok=True)
    partial = f"{folder}/.{os.urandom(8).hex()}.partial"
    try:
        with open(partial, "wb") as file:
            yield file
        os.replace(partial, path)
    except BaseException:
        Path(partial).unlink(missing_ok=True)
        raise


def write(path: str | Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)


def copy(source: str | Path, target: str | Path) -> None:
    with replacing(target) as file:
        shutil.copyfile(source, file.name)


def lock(path: Path, wait: bool = True) -> BinaryIO:
    """Hold `path` until the returned file is closed or the process dies.

    Without `wait`, raises BlockingIOError if another process holds it.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    file = path.open("a+b")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
    except OSError:
        file.close()
        raise
    return file


def names_under(folder: str | Path) -> list[str]:
    """Every finished file below `folder`, sorted, as relative paths."""
    cut = len(str(folder)) + 1
    return sorted(
        f"{parent}/{name}"[cut:]
        for parent, _, names in os.walk(folder)
        for name in names
        if not (name.startswith(".") and name.endswith(".partial"))
    )
