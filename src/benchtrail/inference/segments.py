"""A segment is a file of answers that one writer appends to. Each line has its own checksum, so a
crash costs one line at most."""

import json
import os
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from benchtrail.core import records
from benchtrail.core.records import Record

HEAD = re.compile(rb'\{"format":(\d+),"key":"([^"]+)","rank":(\d+),"crc":(\d+),"value":')
VERSION = re.compile(rb'\{"format": ?(\d+),')
TAIL = b"}\n"
VOID = b"null"  # the value of a key whose answer was taken back


class Place(NamedTuple):
    segment: Path
    offset: int
    length: int
    rank: int

    @property
    def is_void(self) -> bool:
        return self.length == len(VOID)  # no record is of this length

    def read(self, file: BinaryIO) -> Record:
        return json.loads(os.pread(file.fileno(), self.length, self.offset).decode())


def line(key: str, body: bytes, rank: int = 0) -> bytes:
    fields = (records.FORMAT, key.encode(), rank, zlib.crc32(key.encode() + body))
    return b'{"format":%d,"key":"%s","rank":%d,"crc":%d,"value":' % fields + body + TAIL


def scan(segment: Path) -> Iterator[tuple[str, Place] | None]:
    """Each line's key and where its value lies; None for a torn line."""
    offset = 0
    with segment.open("rb") as file:
        for text in file:
            head = HEAD.match(text)
            if (version := head or VERSION.match(text)) and int(version[1]) > records.FORMAT:
                records.check_format({"format": int(version[1])}, str(segment))
            body = text[head.end() : text.rfind(b"}")] if head else b""
            if head and zlib.crc32(head[2] + body) == int(head[4]):
                yield head[2].decode(), Place(segment, offset + head.end(), len(body), int(head[3]))
            else:
                yield None
            offset += len(text)


def entries(segment: Path) -> Iterator[tuple[str, Record]]:
    with segment.open("rb") as file:
        yield from ((key, place.read(file)) for key, place in filter(None, scan(segment)))
