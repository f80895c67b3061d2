"""Every answer that was ever bought, appended as it arrives.

A key starts with its model's partition, a folder, so a lookup never meets another model's
history. Each writer appends to a file of its own, which is safe on a shared disk.
"""

import json
import os
import re
import shlex
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

from benchtrail.core import files, records
from benchtrail.core.errors import BenchtrailError, counted, warn
from benchtrail.core.records import Record, Stored
from benchtrail.core.workspace import Workspace
from benchtrail.inference import segments
from benchtrail.inference.segments import Place

KEY = re.compile(r"[0-9a-f]{12}(\.failed|\.aside)?-[0-9a-f]{64}")


class DiskFull(BenchtrailError):
    pass


@dataclass
class _Writer:
    segment: Path
    file: BinaryIO
    size: int = 0


class _Aside(Stored):
    reply: Record
    may_return: bool  # it is sound, and only another model's than the config asks for


def partition_of(key: str) -> str:
    return key.partition("-")[0]


def failure_key(key: str) -> str:
    """An accepted failure is kept apart, so that it never passes for an answer."""
    return key.replace("-", ".failed-")


def _aside_key(key: str) -> str:
    return key.replace("-", ".aside-")


def _sync_folder(folder: Path) -> None:
    """A rename is on the disk only once its folder is."""
    descriptor = os.open(folder, os.O_RDONLY)
    with suppress(OSError):  # some shared disks cannot
        os.fsync(descriptor)
    os.close(descriptor)


class Journal:
    def __init__(self, workspace: Workspace | None = None) -> None:
        self.root = (workspace or Workspace()).journal
        if self.root.is_symlink() and not self.root.exists():
            raise BenchtrailError(
                f"The journal {self.root} is a link to {self.root.readlink()}, which is gone. Link "
                "it to where that folder is now, or delete the link to start an empty journal."
            )
        self._partitions: dict[str, dict[str, Place]] = {}
        self._writers: dict[str, _Writer] = {}
        self._reserve: BinaryIO | None = None
        self._open = lru_cache(maxsize=16)(lambda path: open(path, "rb", 0))  # noqa: SIM115
        self._warned: set[Path] = set()

    def __contains__(self, key: str) -> bool:
        return self._place(key) is not None

    def get(self, key: str) -> Record | None:
        place = self._place(key)
        return place.read(self._open(place.segment)) if place else None

    def order(self, key: str) -> tuple[str, int] | None:
        """Sorts answers by when their writer began, and then by arrival."""
        place = self._place(key)
        return (place.segment.name, place.offset) if place else None

    def keys(self, partition: str) -> list[str]:
        return [key for key in self._index(partition) if key in self]

    def has_answers(self, partition: str) -> bool:
        return bool(self._index(partition))

    def add(self, key: str, value: Record | None) -> None:
        """Store an answer. It outranks any that the journal has for the key, as does None."""
        if not KEY.fullmatch(key):
            raise BenchtrailError(f"{key[:100]!r} is not a request's key.")
        try:
            self._append(key, value)
        except PermissionError as error:
            raise self._error(error) from None
        except OSError as error:
            # The reserve is for replies that are paid for and on their way.
            if self._reserve:
                self._reserve.close()
            self._writers.pop(partition_of(key), None)
            try:
                self._append(key, value)
            finally:
                raise self._error(error)

    def set_aside(self, key: str, may_return: bool) -> None:
        """Keeps a reply where nothing scores it, so that its request is unanswered again."""
        if (reply := self.get(key)) is None:
            return
        kept = [one for one in self._aside(key) if one.reply != reply]
        kept.append(_Aside(reply, may_return))
        self.add(_aside_key(key), {"replies": [one.record() for one in kept]})
        self.add(key, None)

    def restore(self, key: str, is_wanted: Callable[[Record], bool]) -> None:
        """Takes back a reply that was set aside, if one is wanted after all."""
        for one in self._aside(key):
            if one.may_return and is_wanted(one.reply):
                self.add(key, one.reply)
                return

    def fill(self, entries: Iterable[tuple[str, Record]], wins: bool = False) -> list[str]:
        """Take over stored answers, and give their keys. Unless they win, ours stay."""
        keys = []
        for key, value in entries:
            is_new = key not in self or (wins and self.get(key) != value)
            if is_new and all(one.reply != value for one in self._aside(key)):
                self.add(key, value)
            keys.append(key)
        return keys

    def remember(self, sha256: str, keys: Iterable[str]) -> None:
        """Note which answers the results file with this hash holds."""
        self.note("holds", sha256, "\n".join(keys).encode())

    def remember_limits(self, limits: Record) -> None:
        name = records.digest(limits)[:16]
        if not (self.root / "limits" / name).exists():
            self.note("limits", name, records.encode(limits))

    def known_limits(self) -> list[Record]:
        """The image limits that stored requests were made under."""
        return [json.loads(path.read_bytes()) for path in sorted(self.root.glob("limits/[!.]*"))]

    def note(self, topic: str, name: str, content: bytes, durable: bool = False) -> None:
        """If `durable`, it outlasts a power cut."""
        with self._explaining():
            path = self._folder(topic) / name
            with files.replacing(path) as file:
                file.write(content)
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
            if durable:
                _sync_folder(path.parent)
            self._share(path)

    def knows(self, sha256: str) -> bool:
        return (self.root / "holds" / sha256).exists()

    def holds(self, sha256: str) -> bool:
        """Whether every answer in the results file with this hash is here, or set aside."""
        listed = self.root / "holds" / sha256
        if not listed.exists():
            return False
        return all(key in self._index(partition_of(key)) for key in listed.read_text().split())

    def suspect(self, key: str) -> None:
        """Note that a request failed while others succeeded. The next run may send no others."""
        self.note("suspects", key, b"")

    def is_suspect(self, key: str) -> bool:
        return failure_key(key) in self or (self.root / "suspects" / key).exists()

    def lock(self, partition: str) -> BinaryIO:
        """Raises BlockingIOError while another process is sending to that model."""
        with self._explaining():
            path = self._folder(partition) / "buying.lock"
            held = files.lock(path, wait=False)
            self._share(path)
        for name in (partition, f"{partition}.aside"):  # so that what it has written is seen
            self._partitions.pop(name, None)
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
            raise self._error(error) from None
        with reserve:
            try:
                yield
            finally:
                self.sync()

    def sync(self) -> None:
        for writer in self._writers.values():
            os.fsync(writer.file.fileno())

    def _place(self, key: str) -> Place | None:
        place = self._index(partition_of(key)).get(key)
        return place if place and not place.is_void else None

    def _aside(self, key: str) -> list[_Aside]:
        stored = self.get(_aside_key(key))
        return list(map(_Aside.of, stored["replies"])) if stored else []

    def _append(self, key: str, value: Record | None) -> None:
        partition = partition_of(key)
        index = self._index(partition)
        if partition not in self._writers:
            segment = self._folder(partition) / f"{time.time_ns():020d}-{os.urandom(4).hex()}.jsonl"
            self._writers[partition] = _Writer(segment, segment.open("xb", 0))
            self._share(segment)
        writer = self._writers[partition]
        body = records.encode(value)
        rank = index[key].rank + 1 if key in index else 0
        line = segments.line(key, body, rank)
        files.write_all(writer.file.fileno(), line)
        writer.size += len(line)
        offset = writer.size - len(body) - len(segments.TAIL)
        index[key] = Place(writer.segment, offset, len(body), rank)

    def _index(self, partition: str) -> dict[str, Place]:
        if partition not in self._partitions:
            index: dict[str, Place] = {}
            with self._explaining():
                # Not `glob`, for which a folder that may not be read is empty.
                folder = self.root / partition
                names = os.listdir(folder) if folder.exists() else []
                for name in sorted(name for name in names if name.endswith(".jsonl")):
                    for key, place in self._scan(folder / name):
                        if key not in index or place.rank > index[key].rank:
                            index[key] = place
            self._partitions[partition] = index
        return self._partitions[partition]

    def _scan(self, segment: Path) -> Iterator[tuple[str, Place]]:
        lines = list(segments.scan(segment))
        if (torn := lines.count(None)) and segment not in self._warned:
            self._warned.add(segment)
            warn(f"{segment}: {counted(torn, 'torn line')} dropped; the other replies are intact.")
        return filter(None, lines)

    def _folder(self, name: str) -> Path:
        folder = self.root / name
        if not folder.is_dir():
            folder.mkdir(parents=True, exist_ok=True)
            self._share(folder)
        return folder

    def _share(self, path: Path) -> None:
        """Whoever may write to the journal's folder may use all in it, whatever the umask."""
        home = self.root.stat()
        rights = sum(who for who in (0o070, 0o007) if home.st_mode & who & 0o022)
        with suppress(PermissionError):  # it is somebody else's, who has done this
            if rights:
                path.chmod(path.stat().st_mode | rights & (0o777 if path.is_dir() else 0o666))
                os.chown(path, -1, home.st_gid)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except PermissionError as error:
            raise self._error(error) from None

    def _error(self, error: OSError) -> BenchtrailError:
        if isinstance(error, PermissionError):
            root = shlex.quote(str(self.root))
            return BenchtrailError(
                f"You may not use {error.filename or self.root}. To share the journal, each owner "
                f"of files in it runs `chgrp -R GROUP {root} && chmod -R g+rwX {root}`, with a "
                "group that you are all in. Or set BENCHTRAIL_JOURNAL to a folder of your own."
            )
        return DiskFull(
            f"The journal {self.root} cannot be written: {error.strerror}. Free some space and "
            "run again; the replies so far are kept."
        )
