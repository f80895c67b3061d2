"""What benchtrail asks of Git. It changes no branch, index or work tree."""

import io
import os
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from benchtrail.errors import BenchtrailError

FETCH_SECONDS = 30


class Version(NamedTuple):
    commit: str  # the newest that holds it
    content: bytes


def call(folder: Path, *arguments: str, given: str = "") -> bytes:
    try:
        done = subprocess.run(
            ["git", *arguments], cwd=folder, input=given.encode(), capture_output=True
        )
    except FileNotFoundError:
        raise BenchtrailError("git is not installed. Install it, and run again.") from None
    if done.returncode:
        raise BenchtrailError(f"git {arguments[0]}: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


def text(folder: Path, *arguments: str) -> str:
    return os.fsdecode(call(folder, *arguments)).rstrip("\n")


def answer(folder: Path, *arguments: str) -> str:
    """Empty where Git fails, as it does outside a repository."""
    with suppress(BenchtrailError):
        return text(folder, *arguments)
    return ""


def versions(folder: Path, *paths: str) -> Iterator[Version]:
    """Every distinct file that any branch, tag or reflog ever had under the paths, newest first."""
    walk = ("--all", "--reflog", "--full-history", "--objects", "--in-commit-order")
    commit, blobs = "", {}
    for line in answer(folder, "rev-list", *walk, "--", *paths).splitlines():
        name, is_named, _ = line.partition(" ")
        if is_named:
            blobs[name] = commit
        else:
            commit = name
    for commit, content in zip(blobs.values(), read(folder, blobs), strict=True):
        if content is not None:
            yield Version(commit, content)


def read(folder: Path, names: Iterable[str]) -> Iterator[bytes | None]:
    """Files by hash or as `commit:./path`, from one process. None for what is no file."""
    asked = "".join(f"{name}\n" for name in names)
    output = io.BytesIO(call(folder, "cat-file", "--batch", given=asked) if asked else b"")
    while head := output.readline().split():
        content = output.read(int(head[-1]) + 1)[:-1] if head[-1].isdigit() else None
        yield content if head[1] == b"blob" else None


def prefetch(folder: Path) -> bool:
    """Fetch colleagues' commits into refs/prefetch/, as `git maintenance` does, and without asking
    for a password. Gives whether every remote answered."""
    options = ("--all", "--prefetch", "--prune", "--no-tags", "--no-write-fetch-head")
    try:
        return not subprocess.call(
            ["git", "fetch", *options, "--no-auto-gc", "--no-recurse-submodules"],
            cwd=folder,
            env=os.environ | {"GIT_TERMINAL_PROMPT": "0", "GIT_ASKPASS": "true"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # or ssh would ask at the terminal
            timeout=FETCH_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return False
