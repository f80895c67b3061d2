"""Writes and unpacks a bundle's ZIP file. Nothing in one is trusted."""

import hashlib
import re
import shutil
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from benchtrail.core import files, layout
from benchtrail.core.errors import BenchtrailError
from benchtrail.provenance.bundle import statement
from benchtrail.provenance.bundle.statement import Statement

MOST_MEMBERS, MOST_GROWTH, LEEWAY = 200_000, 100, 16 << 20
MOST_STATEMENT_BYTES = 64 << 20
# These are parsed whole, into many times their size.
READ_WHOLE = re.compile(r"config/.*|results/(receipts/.*|[^/]*)")
MOST_WHOLE_BYTES = 256 << 20
# And these a line at a time, though all their rows may be held. A release has limits of its own.
READ_BY_LINE = re.compile(rf"{re.escape(layout.SUMMARY)}|results/(?!data/).*\.(jsonl|left-out)")
MOST_ROWS, MOST_LINE_BYTES = 1_000_000, 64 << 20
PACKED_ALREADY = re.compile(r"\.(png|jpe?g|webp|gif|parquet|xlsx|zip)$", re.IGNORECASE)
PLAIN_NAME = re.compile(r"(results|config)(/(?!\.\.?(/|$))[^/\\\0]{1,250}){1,32}")
METHODS = (zipfile.ZIP_DEFLATED, zipfile.ZIP_STORED)
UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, OSError)


@dataclass
class Unpacked:
    statement: Statement | None = None
    problems: dict[str, str] = field(default_factory=dict)  # by member


def write(path: Path, folder: Path, names: Iterable[str]) -> None:
    """The same members give the same bytes."""
    members = sorted(names)
    if len(members) > MOST_MEMBERS:
        raise BenchtrailError(f"A bundle holds at most {MOST_MEMBERS:,} files. Add --withhold.")
    size = sum((folder / name).stat().st_size for name in members)
    for name in filter(_is_limited, members):
        with (folder / name).open("rb") as member:
            if excess := _excess(name, (folder / name).stat().st_size, member):
                raise BenchtrailError(f"No bundle was written: {excess}. Bundle fewer results.")
    for method in METHODS:  # if it would pass for a bomb
        with files.replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
            for name in members:
                entry = zipfile.ZipInfo(name)
                entry.external_attr, entry.file_size = 0o644 << 16, (folder / name).stat().st_size
                entry.compress_type = zipfile.ZIP_STORED if PACKED_ALREADY.search(name) else method
                with (folder / name).open("rb") as source, archive.open(entry, "w") as target:
                    shutil.copyfileobj(source, target, 1 << 20)
        if size <= MOST_GROWTH * path.stat().st_size + LEEWAY:
            return


def unpack(path: Path, folder: Path, skipping: tuple[str, ...] = ()) -> Unpacked:
    """Only what the statement lists is written, as plain files inside `folder`."""
    try:
        archive = zipfile.ZipFile(path)
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise BenchtrailError(f"{path} is no ZIP file, or is cut short. Fetch it again.") from None
    with archive:
        entries = archive.infolist()
        _check_limits(path, entries, folder)
        _check_members(path, archive)
        found, counts = Unpacked(), Counter(e.filename for e in entries if not e.is_dir())
        _extract(archive, statement.NAME, folder, MOST_STATEMENT_BYTES)
        own = folder / statement.NAME
        if not own.exists() or not (stated := statement.decode(own.read_bytes())):
            found.problems[statement.NAME] = "was altered" if own.exists() else "is missing"
            return found
        found.statement, expected = stated, {statement.NAME, *stated.members}
        expected |= {statement.SIGNATURE} if stated.predicate.signed else set()
        found.problems |= {name: "is there twice" for name, count in counts.items() if count > 1}
        found.problems |= dict.fromkeys(counts.keys() - expected, "is not in the statement")
        found.problems |= dict.fromkeys(expected - counts.keys(), "is missing")
        for name in sorted(stated.members.keys() - found.problems.keys()):
            if not PLAIN_NAME.fullmatch(name):
                found.problems[name] = "has a name that leads out of the results"
            elif (
                not name.startswith(skipping)
                and _extract(archive, name, folder) != stated.members[name]
            ):
                found.problems[name] = "differs from its hash in the statement"
        if stated.predicate.signed and not _extract(archive, statement.SIGNATURE, folder, 1 << 16):
            found.problems.setdefault(statement.SIGNATURE, "cannot be read")
        return found


def _check_limits(path: Path, entries: list[zipfile.ZipInfo], folder: Path) -> None:
    size = sum(entry.file_size for entry in entries)
    if len(entries) > MOST_MEMBERS:
        raise BenchtrailError(f"{path} is refused: it is over the limit of {MOST_MEMBERS:,} files.")
    if size > MOST_GROWTH * path.stat().st_size + LEEWAY:
        raise BenchtrailError(
            f"{path} is refused: it unpacks to {size >> 20:,} MB, which is over the limit of "
            f"{MOST_GROWTH} times its size. `benchtrail bundle` writes no such file."
        )
    if size > shutil.disk_usage(folder).free:
        raise BenchtrailError(f"{path} unpacks to {size >> 20:,} MB. Set TMPDIR to a larger disk.")


def _check_members(path: Path, archive: zipfile.ZipFile) -> None:
    for entry in (entry for entry in archive.infolist() if _is_limited(entry.filename)):
        excess = None
        if entry.compress_type in METHODS:
            with suppress(*UNREADABLE), archive.open(entry) as member:  # `_extract` reports that
                excess = _excess(entry.filename, entry.file_size, member)
        if excess:
            raise BenchtrailError(
                f"{path} is refused: {excess}. `benchtrail bundle` writes no such file."
            )


def _is_limited(name: str) -> bool:
    return bool(READ_WHOLE.fullmatch(name) or READ_BY_LINE.fullmatch(name))


def _excess(name: str, size: int, member: IO[bytes]) -> str | None:
    """The limit that a member is over, if any."""
    if READ_WHOLE.fullmatch(name) and size > MOST_WHOLE_BYTES:
        return f"{name} is over the limit of {MOST_WHOLE_BYTES >> 20:,} MB"
    rows = length = 0
    while READ_BY_LINE.fullmatch(name) and (block := member.read(1 << 20)):
        first, *others = block.split(b"\n")
        if length + len(first) > MOST_LINE_BYTES:
            return f"{name} has a line over the limit of {MOST_LINE_BYTES >> 20:,} MB"
        length = len(others[-1]) if others else length + len(first)
        if (rows := rows + len(others)) > MOST_ROWS:
            return f"{name} is over the limit of {MOST_ROWS:,} rows"
    return None


def _extract(
    archive: zipfile.ZipFile, name: str, folder: Path, most: float = float("inf")
) -> str | None:
    """Gives its hash, or None if it cannot be read. zipfile stops at the size that is stated."""
    hasher = hashlib.sha256()
    try:
        entry = archive.getinfo(name)
        if entry.file_size > most or entry.compress_type not in METHODS:
            return None
        with archive.open(entry) as source, files.replacing(folder / name) as target:
            while block := source.read(1 << 20):
                hasher.update(block)
                target.write(block)
    except (KeyError, *UNREADABLE):
        return None
    return hasher.hexdigest()
