"""The page's HTML documents, and the data files that its scripts load."""

import json
from collections.abc import Iterator
from pathlib import Path

import jinja2

from benchtrail import __version__
from benchtrail.core import records
from benchtrail.core.records import Record

SITE = Path(__file__).parent / "site"
PIECE_BYTES = 400_000
File = tuple[str, Record | str]  # its name, and its content, which may be JSON already
_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class Pieces:
    """Cuts long content into files that are quick to load."""

    def __init__(self, name: str) -> None:
        self._name, self._pieces = name, [list[str]()]
        self.sizes = [0]

    def add(self, key: str, value: object) -> int:
        """Gives the number of its piece."""
        member = f"{_json(key)}:{_json(value)}"
        if self._pieces[-1] and self.sizes[-1] + len(member) > PIECE_BYTES:
            self._pieces.append([])
            self.sizes.append(0)
        self._pieces[-1].append(member)
        self.sizes[-1] += len(member)
        return len(self.sizes) - 1

    def files(self) -> Iterator[File]:
        for number, piece in enumerate(self._pieces):
            yield f"{self._name}.{number}", f"{{{','.join(piece)}}}"


def script(name: str, content: Record | str) -> bytes:
    """A page opened from disk may load scripts, but may not fetch JSON."""
    text = content if isinstance(content, str) else _json(content)
    return f"receive({_json(name)},{text});\n".encode()


def render(name: str, **values: object) -> bytes:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(SITE),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return records.utf8(templates.get_template(name).render(version=__version__, **values))
