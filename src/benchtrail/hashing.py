"""SHA-256 of files, remembered between runs."""

import hashlib
import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from benchtrail import files, layout, records

# A file can change twice within one tick of its file system's clock, so a hash taken that soon
# after a change is not remembered. Whole-second stamps mean a coarse clock.
FINE_TICK_NS = 20_000_000
COARSE_TICK_NS = 2_000_000_000


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def hash_file(path: str | Path) -> str | None:
    """The file's hash, read afresh; None if there is no such file."""
    try:
        with open(path, "rb", buffering=0) as file:
            hasher = hashlib.sha256()
            while block := file.read(1 << 20):
                hasher.update(block)
            return hasher.hexdigest()
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
        return None


class Hashes:
    """Hashes files, and skips those whose size, times and inode are as last seen.

    Unlike the modification time, the change time cannot be set back. The memo is one file per
    folder, so that parallel jobs seldom write the same one; a lost update only costs a read.
    """

    def __init__(self) -> None:
        self._folders: dict[str, dict[str, list[Any]]] = {}
        self._changed: set[str] = set()

    def __call__(self, path: str | Path) -> str | None:
        try:
            status = os.stat(path)
        except (FileNotFoundError, NotADirectoryError):
            return None
        folder, name = os.path.split(path)
        known = self._folder(folder).get(name)
        if known and known[1:] == _stamp(status):
            return known[0]
        tick = FINE_TICK_NS if status.st_ctime_ns % 10**9 else COARSE_TICK_NS
        settled = time.time_ns() - status.st_ctime_ns > tick
        found = hash_file(path)
        if found and settled:
            self._folders[folder][name] = [found, *_stamp(status)]
            self._changed.add(folder)
        return found

    def save(self) -> None:
        while self._changed:
            folder = self._changed.pop()
            with suppress(OSError):  # the memo only saves time
                files.write(_memo_path(folder), records.encode(self._folders[folder]))

    def _folder(self, folder: str) -> dict[str, list[Any]]:
        if folder not in self._folders:
            try:
                self._folders[folder] = json.loads(_memo_path(folder).read_bytes())
            except (OSError, ValueError):
                self._folders[folder] = {}
        return self._folders[folder]


def _stamp(status: os.stat_result) -> list[int]:
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]


def _memo_path(folder: str) -> Path:
    return Path(layout.STATE, "hashes", f"{records.digest(folder)[:24]}.json")
