"""What benchtrail asks of Git. It changes no branch, index or work tree."""

import io
import os
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple

from benchtrail.core.errors import BenchtrailError

FETCH_SECONDS = 30
FRESH_SECONDS = 3600  # for which the user's own fetch stands in for ours
Reader = Callable[[str], bytes]


class Version(NamedTuple):
    commit: str  # the newest that holds it
    content: bytes


class Change(NamedTuple):
    commit: str
    date: str
    subject: str
    blobs: dict[str, str]  # the new hash of each path, or nothing where it was deleted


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
    """What Git prints, or nothing where it fails, as it does outside a repository."""
    with suppress(BenchtrailError):
        return text(folder, *arguments)
    return ""


def check_repository(folder: Path) -> None:
    if not is_in_repository(folder):
        raise BenchtrailError(
            f"Git keeps no versions of {folder.absolute()}. Run `benchtrail init .` and "
            "`dvc repro` there, and commit."
        )


def is_in_repository(folder: Path) -> bool:
    """Whether Git keeps the folder. It ignores some, such as that of `benchtrail run`."""
    is_inside = answer(folder, "rev-parse", "--show-toplevel")
    return bool(is_inside and not answer(folder, "check-ignore", "dvc.yaml"))


def repository_around(folder: Path) -> Path | None:
    """The root of the repository that holds the folder, or None if the folder is that root."""
    top = Path(text(folder, "rev-parse", "--show-toplevel"))
    return None if top.samefile(folder) else top


def versions(folder: Path, *paths: str) -> Iterator[Version]:
    """Every distinct file that any branch, tag or reflog ever had under the paths, newest first."""
    walk = ("--all", "--reflog", "--full-history", "--objects", "--in-commit-order")
    commit = ""
    blobs = {}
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
    return (_next_file(output) for _ in range(asked.count("\n")))


@contextmanager
def reader(folder: Path) -> Iterator[Reader]:
    """Gives files by their hash, one at a time, from one process."""
    command = ["git", "cat-file", "--batch"]
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, cwd=folder, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
    ) as git:

        def read_one(blob: str) -> bytes:
            assert git.stdin and git.stdout
            git.stdin.write(f"{blob}\n".encode())
            git.stdin.flush()
            return _next_file(git.stdout) or b""

        yield read_one


def changes(folder: Path, *paths: str) -> Iterator[Change]:
    """The commits on HEAD's own line that changed the paths, oldest first."""
    options = (
        "--first-parent",
        "-m",
        "--reverse",
        "--root",
        "--raw",
        "--no-abbrev",
        "--no-renames",
    )
    form = ("--relative", "--no-show-signature", "--format=%x00%H %cI %s")
    for entry in answer(folder, "log", *options, *form, "--", *paths).split("\0")[1:]:
        head, *lines = entry.split("\n")
        commit, date, subject = head.split(" ", 2)
        changed = (line.split(maxsplit=5) for line in lines if line.startswith(":"))
        blobs = {path: blob if blob.strip("0") else "" for _, _, _, blob, _, path in changed}
        yield Change(commit, date, subject, blobs)


def _next_file(output: IO[bytes]) -> bytes | None:
    head = output.readline().split()
    content = output.read(int(head[-1]) + 1)[:-1] if head[-1].isdigit() else None
    return content if head[1] == b"blob" else None


def prefetch(folder: Path) -> bool:
    """Fetch colleagues' commits into refs/prefetch/, as `git maintenance` does, and without asking
    for a password. Gives whether every remote answered."""
    answered = [_prefetch(folder, remote) for remote in answer(folder, "remote").splitlines()]
    return all(answered)


def was_just_fetched(folder: Path) -> bool:
    """By the user, who can give a password. A fetch that fails leaves FETCH_HEAD empty."""
    head = folder / text(folder, "rev-parse", "--git-path", "FETCH_HEAD")
    with suppress(OSError):
        return head.stat().st_size > 0 and time.time() - head.stat().st_mtime < FRESH_SECONDS
    return False


def _prefetch(folder: Path, remote: str) -> bool:
    """Every branch, even in a clone that follows only one."""
    options = ("--refmap=", "--prune", "--no-tags", "--no-write-fetch-head", "--no-auto-gc")
    branches = f"+refs/heads/*:refs/prefetch/remotes/{remote}/*"
    try:
        return not subprocess.call(
            ["git", "fetch", *options, "--no-recurse-submodules", "--", remote, branches],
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
