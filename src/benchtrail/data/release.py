"""A release as a loader sees it, and the samples that a loader makes of it."""

import fnmatch
import glob
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol, Self

from benchtrail.core import layout, records
from benchtrail.core.hashing import hash_file
from benchtrail.core.records import Record
from benchtrail.data.rows import Fault, Row, Unreadable, as_text, loose_name
from benchtrail.data.tables import read_table

REQUIRED = ("sample_id", "answer")  # stored even if 0 or empty
SampleKey = tuple[str, str]  # a task and a sample's id
IsUnwanted = Callable[[SampleKey], bool]  # whether the config leaves that sample out
ID_COLUMNS = ("sample_id", "idx", "question_id", "id")


def key_of(line: Any) -> SampleKey:
    """With the id as text, as a sheet has it, although a plug-in may give numbers."""
    return line.task, str(line.sample_id)


@dataclass
class Sample:
    """One question. A loader gives images as names in the release or as bytes; verification
    turns them into references."""

    task: str
    sample_id: str
    answer: str
    fields: dict[str, str] = field(default_factory=dict)  # what a prompt may use
    images: list[Any] = field(default_factory=list)
    slices: dict[str, Any] = field(default_factory=dict)  # a label, or a list of them
    cluster: str | None = None  # samples of one cluster are averaged, then count as one
    pages: dict[str, Any] = field(default_factory=dict)  # further images, for tools
    files: dict[str, str] = field(default_factory=dict)  # other files for tools, and their hashes
    checksums: dict[str, str] = field(default_factory=dict)  # as the release states them
    place: str = ""
    is_yes_or_no: bool = False  # its reference, such as 1 or false, stands for one of those

    def record(self) -> Record:
        kept = {key: value for key, value in vars(self).items() if value or key in REQUIRED}
        return {key: value for key, value in kept.items() if key not in ("checksums", "place")}

    @classmethod
    def of(cls, record: Record) -> Self:
        return cls(**{key: value for key, value in record.items() if key != "format"})


def slice_names(slices: Record) -> Iterator[str]:
    """Such as `level=3`."""
    for name, labels in slices.items():
        yield from (f"{name}={one}" for one in (labels if isinstance(labels, list) else [labels]))


DoubtKind = Literal["unsent_columns", "absent_images", "faint_images", "some_shards", "like_slices"]


class Source(Protocol):
    def matching(self, pattern: str) -> list[str]:
        """The sorted names that match a glob, in which `*` also matches `/`."""

    def fetch(self, name: str) -> Path | None:
        """Where the file can be read; None if the source has no such file."""

    def fetch_all(self, names: Iterable[str]) -> None:
        """Get ready for `fetch` of many files."""
        return


def matches(names: Sequence[str], pattern: str) -> list[str]:
    wanted = re.compile(fnmatch.translate(pattern)).match
    return sorted(name for name in names if wanted(name))


def search_digest(found: list[str]) -> str:
    return records.digest(found)[:16]


class Doubt(NamedTuple):
    """Data that would give a wrong number, unless it is meant to be that way."""

    kind: DoubtKind
    words: str


class Release:
    """Reads a source for a loader, noting every file that was needed and every fault."""

    def __init__(
        self, source: Source, shown: str, is_unwanted: IsUnwanted = lambda key: False
    ) -> None:
        self.source, self._shown, self.is_unwanted = source, shown, is_unwanted
        self.used: dict[str, Path] = {}
        self.seen: set[str] = set()
        self.searches: dict[str, str] = {}  # a new match for one of these changes the data
        self.faults: list[str] = []
        self.warnings: list[str] = []
        self.doubts: list[Doubt] = []
        self.unread: list[tuple[str, str]] = []  # the id and the fault of rows that gave no sample
        self.blamed: dict[SampleKey, None] = {}  # the samples that some of the faults belong to
        self.bad_rows: dict[SampleKey, str] = {}  # unwanted samples, whose faults stop nothing

    def blame(self, key: SampleKey, fault: str) -> None:
        """Notes a fault of one sample alone."""
        if self.is_unwanted(key):
            self.bad_rows.setdefault(key, fault)
        else:
            self.faults.append(fault)
            self.blamed[key] = None

    def shown(self, name: str) -> str:
        return f"{self._shown}/{name}"

    def find(self, pattern: str) -> list[str]:
        found = self.source.matching(pattern)
        self.seen.update(found)
        self.searches[pattern] = search_digest(found)
        return found

    def first(self, *names: str) -> str:
        """The first of several layouts' files that is there."""
        for name in names:
            if self.find(glob.escape(name)):
                return name
        raise self._missing(names[0])

    def path(self, name: str) -> Path:
        name = inside(name)
        if name not in self.used:
            if (path := self.source.fetch(name)) is None:
                self.find(glob.escape(name))
                raise self._missing(name)
            self.used[name] = path
        return self.used[name]

    def check(self, name: str, stated: str, by: str) -> None:
        """Compare a file with the SHA-256 that `by` states for it."""
        if hash_file(self.path(name)) != stated.strip().lower():
            self.faults.append(checksum_fault(self.shown(name), by))

    def rows(self, name: str, needs: Sequence[str] = (), encoding: str = "") -> Iterator[Row]:
        for row in read_table(self.path(name), self.shown(name), needs, encoding):
            if isinstance(row, Fault):
                self.faults.append(str(row))
            else:
                yield row

    def samples(
        self,
        name: str,
        make: Callable[[Row], Sample],
        needs: Sequence[str] = (),
        encoding: str = "",
        ids: Sequence[str] = ID_COLUMNS,
    ) -> Iterator[Sample]:
        """A sample for each row of a table. A faulty row is noted, and reading goes on. It is
        known by the first of the columns `ids` that it has, or else by its number."""
        rows = read_table(self.path(name), self.shown(name), needs, encoding)
        for number, row in enumerate(rows, 1):
            try:
                if isinstance(row, Fault):
                    raise row
                sample = make(row)
            except Fault as fault:
                place = row.place if isinstance(row, Row) else ""
                said = str(fault) if str(fault).startswith(place) else f"{place}: {fault}"
                self.faults.append(said)
                if not isinstance(fault, Unreadable):
                    self.unread.append((_written_id(row, ids) or f"{name}#{number}", said))
            else:
                sample.place = row.place
                yield sample

    def _missing(self, name: str) -> Fault:
        return Fault(
            f"{self.shown(name)} is missing, or is a link that leaves the release. "
            "Put the file there, or correct its path, which is not taken from the workspace's root."
        )


def _written_id(row: Row | Fault, columns: Sequence[str]) -> str | None:
    if isinstance(row, Fault):
        return None
    by_name = {loose_name(name): cell for name, cell in row.values.items()}
    cells = map(by_name.get, map(loose_name, columns))
    written = (as_text(cell).strip() for cell in cells if isinstance(cell, str | int | float))
    return row.key or next(written, None)


@lru_cache(maxsize=1 << 16)
def inside(name: str, folder: str = "") -> str:
    """`name`, taken from `folder`, as a path in the release. It must not leave `folder`."""
    clean = posixpath.normpath(name.strip().replace("\\", "/"))
    if re.match(r"[a-zA-Z][a-zA-Z0-9+.-]*://", name.strip()):
        raise Fault(f"{name!r} is a web address. Save the file in the release, and give its path.")
    if re.match(r"/|[A-Za-z]:/|\.\.(/|$)|\.$", clean):
        raise Fault(
            f"the path {name[:200]!r} leaves its folder. Give a relative path inside the release."
        )
    too_long = any(len(records.utf8(part)) > 255 for part in clean.split("/")) or len(clean) > 2048
    if re.search("[\x00-\x1f\ud800-\udfff]", clean) or too_long or clean == layout.HASH_LIST:
        raise Fault(f"{name[:80]!r} cannot be the name of a file. Rename it.")
    return posixpath.join(folder, clean)


def checksum_fault(shown: str, by: str) -> str:
    return f"{shown} does not match its SHA-256 checksum in {by}. Fetch the release again."
