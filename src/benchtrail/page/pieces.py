"""Cuts long content into files that are quick to load."""

import json
from collections.abc import Iterator

from benchtrail.records import Record

PIECE_BYTES = 400_000
File = tuple[str, Record]  # its name, and its content


class Pieces:
    def __init__(self, name: str) -> None:
        self._name, self._pieces = name, [Record()]
        self.sizes = [0]

    def add(self, key: str, value: Record) -> int:
        """Gives the number of its piece."""
        size = len(json.dumps(value))
        if self._pieces[-1] and self.sizes[-1] + size > PIECE_BYTES:
            self._pieces.append({})
            self.sizes.append(0)
        self._pieces[-1][key] = value
        self.sizes[-1] += size
        return len(self.sizes) - 1

    def files(self) -> Iterator[File]:
        for number, piece in enumerate(self._pieces):
            yield f"{self._name}.{number}", piece
