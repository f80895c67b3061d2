"""Writes requests into batches on the disk, each within a provider's limits."""

import os
import tempfile
from pathlib import Path
from typing import IO

from benchtrail.sending.batches.service import Service


class Pack:
    def __init__(self, service: Service, path: str, folder: Path) -> None:
        self._service, self.path = service, path
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self.digests: list[str] = []
        self.reserved = 0.0  # of `max_cost`

    def has_room(self, entry: bytes) -> bool:
        size = self._file.tell() + len(entry) + sum(map(len, self._service.frame))
        return len(self.digests) < self._service.most_requests and size <= self._service.most_bytes

    def add(self, digest: str, entry: bytes) -> None:
        before, between, _ = self._service.frame
        self._file.write(between if self.digests else before)
        self._file.write(entry)
        self.digests.append(digest)

    def seal(self) -> None:
        self._file.write(self._service.frame[2])
        self._file.flush()

    def content(self) -> IO[bytes]:
        """A handle of its own, since whoever sends it closes it."""
        handle = os.fdopen(os.dup(self._file.fileno()), "rb")
        handle.seek(0)
        return handle

    def close(self) -> None:
        self._file.close()
