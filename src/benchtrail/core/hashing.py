"""SHA-256 of files, remembered between runs."""

import hashlib
import io
import json
import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from benchtrail.core import files, layout, records
from benchtrail.core.workspace import Workspace

# A file can change twice within one tick of its file system's clock, so a hash taken that soon
# after a change is not remembered. Whole-second stamps mean a coarse clock.
FINE_TICK_NS = 20_000_000
COARSE_TICK_NS = 2_000_000_000
READ_WHOLE = 32 << 20

Advance = Callable[[int], None]  # is told of each number of bytes that has been read


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


class _Watched(io.FileIO):
    """Tells of its progress, since a file of weights can take minutes."""

    def __init__(self, path: str | Path, advance: Advance) -> None:
        super().__init__(path)
        self._advance = advance

    def readinto(self, buffer: Any) -> int:
        count = super().readinto(buffer)
        self._advance(count)
        return count


def hash_file(path: str | Path, advance: Advance | None = None) -> str | None:
    """The file's hash, read afresh; None if there is no such file."""
    try:
        with _Watched(path, advance) if advance else io.FileIO(path) as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
        return None


class Hashes:
    """Hashes files, and skips those whose size, times and inode are as last seen.

    Unlike the modification time, the change time cannot be set back. The memo is one file per
    folder, so that parallel jobs seldom write the same one; a lost update only costs a read.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._folders: dict[str, dict[str, list[Any]]] = {}
        self._changed: set[str] = set()

    def __call__(self, path: str | Path, advance: Advance | None = None) -> str | None:
        """A relative path starts at the workspace's root."""
        path = self._joined(path)
        try:
            status = os.stat(path)
        except (FileNotFoundError, NotADirectoryError):
            return None
        if known := self._recall(path, status):
            return known
        settled = _is_settled(status)
        if (found := hash_file(path, advance)) and settled:
            self._remember(path, found, status)
        return found

    def remembered(self, path: Path) -> str | None:
        return self._recall(self._joined(path), os.stat(self._joined(path)))

    def copy(self, source: Path, target: str) -> str:
        """Make `target` the same as `source`, and give their hash. A small file is read once."""
        status, target = os.stat(source), self._joined(target)
        if os.path.exists(target) or status.st_size > READ_WHOLE:
            if (found := str(self(source))) != self(target):
                files.copy(source, target)
            return found
        content = source.read_bytes()
        found = sha256(content)
        files.write_in_place(target, content)  # a copy that was cut short fails the check above
        if _is_settled(status):
            self._remember(source, found, status)
        self._remember(target, found, os.stat(target))  # nobody else writes there during a run
        return found

    def _joined(self, path: str | Path) -> str:
        return os.path.join(self._workspace.root_of(path), path).removeprefix("./")

    def _recall(self, path: str, status: os.stat_result) -> str | None:
        folder, name = os.path.split(path)
        known = self._folder(folder).get(name)
        return known[0] if known and known[1:] == _stamp(status) else None

    def _remember(self, path: str | Path, found: str, status: os.stat_result) -> None:
        folder, name = os.path.split(path)
        self._folder(folder)[name] = [found, *_stamp(status)]
        self._changed.add(folder)

    def save(self) -> None:
        while self._changed:
            folder = self._changed.pop()
            with suppress(OSError):  # the memo only saves time
                files.write(self._memo_path(folder), records.encode(self._folders[folder]))

    def _folder(self, folder: str) -> dict[str, list[Any]]:
        if folder not in self._folders:
            try:
                self._folders[folder] = json.loads(self._memo_path(folder).read_bytes())
            except (OSError, ValueError):
                self._folders[folder] = {}
        return self._folders[folder]

    def _memo_path(self, folder: str) -> Path:
        roots = self._workspace.root_of(layout.RESULTS), self._workspace.root
        name = folder.removeprefix(f"{roots[0]}/").removeprefix(f"{roots[1]}/")
        return self._workspace.state("hashes", f"{records.digest(name)[:24]}.json")


def _is_settled(status: os.stat_result) -> bool:
    tick = FINE_TICK_NS if status.st_ctime_ns % 10**9 else COARSE_TICK_NS
    return time.time_ns() - status.st_ctime_ns > tick


def _stamp(status: os.stat_result) -> list[int]:
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]
