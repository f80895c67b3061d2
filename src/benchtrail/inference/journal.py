"""Every answer that was ever bought, appended as it arrives.

A key starts with its model's partition, a folder, so a lookup never meets another model's
history. Each writer appends to a file of its own, which is safe on a shared disk.
"""

import json
import os
import re
import tempfile
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO, NamedTuple

from benchtrail import files, records
from benchtrail.errors import BenchtrailError, counted, warn
from benchtrail.records import Record
from benchtrail.workspace import Workspace

KEY = re.compile(r"[0-9a-f]{12}(\.failed)?-[0-9a-f]{64}")
HEAD = re.compile(rb'\{"format":(\d+),"key":"([^"]+)","rank":(\d+),"crc":(\d+),"value":')
VERSION = re.compile(rb'\{"format": ?(\d+),')


class DiskFull(BenchtrailError):
    pass


class Place(NamedTuple):
    segment: Path
    offset: int
    length: int
    rank: int


@dataclass
class _Writer:
    segment: Path
    file: BinaryIO
    size: int = 0


def partition_of(key: str) -> str:
    return key.partition("-")[0]


def failure_key(key: str) -> str:
    """An accepted failure is kept apart, so that it never passes for an answer."""
    return key.replace("-", ".failed-")


class Journal:
    def __init__(self, workspace: Workspace | None = None) -> None:
        self.root = (workspace or Workspace()).journal
        self._partitions: dict[str, dict[str, Place]] = {}
        self._writers: dict[str, _Writer] = {}
        self._reserve: BinaryIO | None = None
        self._open = lru_cache(maxsize=16)(lambda path: open(path, "rb", 0))  # noqa: SIM115
        self._warned: set[Path] = set()

    def __contains__(self, key: str) -> bool:
        return key in self._index(partition_of(key))

    def get(self, key: str) -> Record | None:
        place = self._index(partition_of(key)).get(key)
        if place is None:
            return None
        segment = self._open(place.segment)
        return json.loads(os.pread(segment.fileno(), place.length, place.offset).decode())

    def add(self, key: str, value: Record) -> None:
        """Store an answer. It outranks any that the journal has for the key."""
        if not KEY.fullmatch(key):
            raise BenchtrailError(f"{key[:100]!r} is not a request's key.")
        try:
            self._append(key, value)
        except OSError as error:
            # The reserve is for replies that are paid for and on their way.
            if self._reserve:
                self._reserve.close()
            self._writers.pop(partition_of(key), None)
            try:
                self._append(key, value)
            finally:
                raise self._full(error)

    def adopt(self, sha256: str, entries: Iterable[tuple[str, Record]]) -> None:
        """Take over the answers in a results file, and remember which they were."""
        keys = []
        for key, value in entries:
            if self.get(key) != value:
                self.add(key, value)
            keys.append(key)
        self.remember(sha256, keys)

    def remember(self, sha256: str, keys: Iterable[str]) -> None:
        files.write(self.root / "holds" / sha256, "\n".join(keys).encode())

    def knows(self, sha256: str) -> bool:
        return (self.root / "holds" / sha256).exists()

    def holds(self, sha256: str) -> bool:
        """Whether every answer in the results file with this hash is here."""
        listed = self.root / "holds" / sha256
        return listed.exists() and all(key in self for key in listed.read_text().split())

    def suspect(self, key: str) -> None:
        """Note that a request failed while others succeeded. The next run may send no others."""
        files.write(self.root / "suspects" / key, b"")

    def is_suspect(self, key: str) -> bool:
        return failure_key(key) in self or (self.root / "suspects" / key).exists()

    def lock(self, partition: str) -> BinaryIO:
        """Raises BlockingIOError while another process is sending to that model."""
        held = files.lock(self.root / partition / "buying.lock", wait=False)
        self._partitions.pop(partition, None)  # so that what it has written is seen
        return held

    @contextmanager
    def reserving(self, room: int) -> Iterator[None]:
        try:
            self.root.mkdir(parents=True, exist_ok=True)
            reserve = self._reserve = tempfile.TemporaryFile(dir=self.root, buffering=0)  # noqa: SIM115
            if hasattr(os, "posix_fallocate"):
                os.posix_fallocate(reserve.fileno(), 0, room)
            else:
                reserve.write(bytes(room))
        except OSError as error:
            raise self._full(error) from None
        with reserve:
            try:
                yield
            finally:
                for writer in self._writers.values():
                    os.fsync(writer.file.fileno())

    def _append(self, key: str, value: Record) -> None:
        partition = partition_of(key)
        index = self._index(partition)
        if partition not in self._writers:
            (self.root / partition).mkdir(parents=True, exist_ok=True)
            segment = self.root / partition / f"{time.time_ns():020d}-{os.urandom(4).hex()}.jsonl"
            self._writers[partition] = _Writer(segment, segment.open("xb", 0))
        writer, body = self._writers[partition], records.encode(value)
        rank = index[key].rank + 1 if key in index else 0
        fields = (records.FORMAT, key.encode(), rank, zlib.crc32(key.encode() + body))
        head = b'{"format":%d,"key":"%s","rank":%d,"crc":%d,"value":' % fields
        files.write_all(writer.file.fileno(), line := head + body + b"}\n")
        index[key] = Place(writer.segment, writer.size + len(head), len(body), rank)
        writer.size += len(line)

    def _index(self, partition: str) -> dict[str, Place]:
        if partition not in self._partitions:
            index: dict[str, Place] = {}
            for segment in sorted((self.root / partition).glob("*.jsonl")):
                for key, place in self._scan(segment):
                    if key not in index or place.rank > index[key].rank:
                        index[key] = place
            self._partitions[partition] = index
        return self._partitions[partition]

    def _scan(self, segment: Path) -> Iterator[tuple[str, Place]]:
        offset = torn = 0
        with segment.open("rb") as file:
            for line in file:
                head = HEAD.match(line)
                if (version := head or VERSION.match(line)) and int(version[1]) > records.FORMAT:
                    records.check_format({"format": int(version[1])}, str(segment))
                body = line[head.end() : line.rfind(b"}")] if head else b""
                if head and zlib.crc32(head[2] + body) == int(head[4]):
                    yield (
                        head[2].decode(),
                        Place(segment, offset + head.end(), len(body), int(head[3])),
                    )
                else:
                    torn += 1
                offset += len(line)
        if torn and segment not in self._warned:
            self._warned.add(segment)
            warn(f"{segment}: {counted(torn, 'torn line')} dropped; the other replies are intact.")

    def _full(self, error: OSError) -> DiskFull:
        return DiskFull(
            f"The journal {self.root} cannot be written: {error.strerror}. Free some space and "
            "run again; the replies so far are kept."
        )
