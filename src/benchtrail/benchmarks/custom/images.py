"""A row's images: paths, bytes, base64, or the index of a row that has them."""

import base64
import glob
import itertools
import posixpath
import re
from collections.abc import Collection, Iterator
from functools import cache
from typing import Any

from benchtrail.benchmarks.custom import references
from benchtrail.benchmarks.custom.settings import CustomSettings
from benchtrail.data.release import Release, inside
from benchtrail.data.rows import Row, column_name
from benchtrail.inference.messages import IMAGE_MENTION

BETWEEN_PATHS = re.compile(r"(\.(?:png|jpe?g|webp|gif|bmp|tiff?|avif))\s*[;,|\n]\s*", re.IGNORECASE)
# How JPEG, PNG, WebP, GIF, BMP, TIFF and AVIF begin. A path has a dot, which base64 never has.
BASE64 = re.compile(
    r"data:image/|/9j/|iVBORw0KGgo"
    r"|(?:UklGR|R0lGOD|Qk|SUkqA|TU0AK|AAAA..Z0eXBhdmlm)[A-Za-z0-9+/=\s]{30}(?![^.]{0,255}\.)"
)
NUMBERED = re.compile(r"image[ _]?(\d+)")
FIELD = re.compile(r"\{([^{}]+)\}")
USUAL = ("image", "images")
DECODED = "decoded_image"  # stands on the Hub beside a path whose file is not there


def columns(headers: Collection[str], settings: CustomSettings) -> list[str]:
    if named := settings.columns.image or settings.columns.images:
        return named
    if settings.text_only or any(name in headers for name in USUAL):
        return list(USUAL)
    return numbered(headers) or [DECODED if DECODED in headers else "image_path"]


def numbered(headers: Collection[str]) -> list[str]:
    found = filter(None, map(NUMBERED.fullmatch, headers))
    return [name[0] for name in sorted(found, key=lambda name: int(name[1][:9]))]


def is_embedded(cell: Any) -> bool:
    return isinstance(cell, str) and bool(BASE64.match(cell[:400].lstrip("[\"' ")))


class Images:
    """The images of one table. A path starts at the table's folder, or else at the source's
    root."""

    def __init__(self, release: Release, table: str, settings: CustomSettings) -> None:
        self._release = release
        self._folder = posixpath.dirname(table)
        self._settings = settings
        self._files_in = cache(lambda folder: {*release.source.matching(_within(folder))})
        self._watch = cache(lambda folder: release.find(_within(folder)))

    def of(self, row: Row) -> list[str | bytes]:
        names = columns(row.values, self._settings)
        found = self._in_columns(row, names)
        if names == list(USUAL) and DECODED in row.values and not all(map(self._exists, found)):
            return self._in_columns(row, [DECODED]) or found
        return found

    def renumbered(self, row: Row, text: str) -> str:
        """Where `image_1` is empty, the image that is called <image 2> is the first."""
        names = columns(row.values, self._settings)
        if numbered(names) != names:
            return text
        filled = [int(name.strip("image_ ")) for name in names if self._in_columns(row, [name])]
        places = {str(own): at for at, own in enumerate(filled, 1) if own != at}
        return IMAGE_MENTION.sub(
            lambda m: f"<image {places[m[1]]}>" if m[1] in places else m[0], text
        )

    def _in_columns(self, row: Row, names: list[str]) -> list[str | bytes]:
        items = (item for column in names for item in _items(row, column))
        written = (image for item in items for image in _images(row, item))
        return [image if isinstance(image, bytes) else self._path(image) for image in written]

    def _path(self, written: str) -> str:
        beside = inside(posixpath.join(self._folder, written))
        is_plain = self._folder and not written.startswith("..")
        if is_plain and not self._exists(beside) and self._exists(inside(written)):
            self._watch(posixpath.dirname(beside))  # a file that appears there would win
            return inside(written)
        return beside

    def _exists(self, image: str | bytes) -> bool:
        return isinstance(image, bytes) or image in self._files_in(posixpath.dirname(image))


def columns_in(name: str) -> list[str]:
    """Those that a path such as `images/{figure_id}.jpg` is made from, or else itself."""
    return FIELD.findall(name) or [name]


def _items(row: Row, name: str) -> list[Any]:
    """A template gives a path for each item of a list, and none where a cell is empty."""
    if not FIELD.search(name) or column_name(name) in row.values:
        return row.items(name)
    pieces = FIELD.split(name)  # every second one is a column
    choices = [
        references.listed(row, piece) if at % 2 else [piece] for at, piece in enumerate(pieces)
    ]
    return ["".join(parts) for parts in itertools.product(*choices)]


def _within(folder: str) -> str:
    return posixpath.join(glob.escape(folder), "*")


def _images(row: Row, item: Any) -> Iterator[str | bytes]:
    if isinstance(item, dict):  # as the datasets library stores an image
        item = item.get("bytes") or item.get("path") or None
    if isinstance(item, bytes):
        yield item
    elif isinstance(item, str) and BASE64.match(item):
        try:
            for one in re.split(r"[,;|]", re.sub(r"data:image/[^,]*,", "", item)):
                yield from filter(None, [base64.b64decode(one + "==")])
        except ValueError:
            raise row.fault("an image is not valid base64.") from None
    elif isinstance(item, str | int):
        paths = BETWEEN_PATHS.sub("\\1\0", str(item)).split("\0")
        yield from filter(None, map(str.strip, paths))
    elif item is not None:
        raise row.fault("an image must be a path, base64, or bytes in a Parquet file.")
