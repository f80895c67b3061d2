"""The page's images: large views and thumbnails, each made once."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchtrail.core import files, records
from benchtrail.core.progress import track
from benchtrail.core.records import Record
from benchtrail.core.workspace import Workspace
from benchtrail.data.images import refs
from benchtrail.data.images.convert import encode, picture
from benchtrail.data.images.refs import Ref
from benchtrail.data.images.store import ImageStore

THUMBNAIL_SIDE, LARGE_SIDE = 240, 3000
COPIED_UP_TO = 4 << 20
SAME_PICTURE = {"crop", "size", "format"}  # a recipe of only these shows a part of its source
MOST_THREADS = 4  # each holds a decoded image


class Gallery:
    def __init__(self, workspace: Workspace, folder: Path, kept: set[str]) -> None:
        """`kept` are the files that an earlier build left intact."""
        self._workspace, self._folder, self._kept = workspace, folder, kept
        self._names: dict[str, None] = {}
        self._waiting: list[tuple[str, ImageStore, Ref, int | None]] = []

    def add(self, benchmark: str, ref: Ref, thumbnail: bool = False) -> Record:
        name = records.digest(refs.identity(ref))[:24]
        store = ImageStore(self._workspace, benchmark)
        as_is = ref.get("plain") and ref["bytes"] <= COPIED_UP_TO
        large = f"images/{name}.{ref['format'] if as_is else 'jpeg'}"
        self._want(large, store, ref, None if as_is else LARGE_SIDE)
        found = {"large": large, "width": ref["width"], "height": ref["height"]}
        if thumbnail:
            found["small"] = small = f"images/{name}.small.jpeg"
            self._want(small, store, ref, THUMBNAIL_SIDE)
        return found

    def add_part(self, benchmark: str, ref: Ref) -> Record:
        """A crop, even of a crop, is a `box` on the whole image, and needs no file of its own."""
        if len(ref.get("sources", ())) != 1 or not ref["recipe"].keys() <= SAME_PICTURE:
            return self.add(benchmark, ref)
        (source,) = ref["sources"]
        whole, size = self.add_part(benchmark, source), refs.size(source)
        if "crop" not in ref["recipe"]:
            return whole
        outer = whole.get("box", [0, 0, 1, 1])
        box = [
            outer[side % 2] + edge / size[side % 2] * (outer[side % 2 + 2] - outer[side % 2])
            for side, edge in enumerate(ref["recipe"]["crop"])
        ]
        return whole | {"box": box}

    def write(self) -> list[str]:
        with ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS)) as pool:
            made = pool.map(lambda wanted: self._make(*wanted), self._waiting)
            for _ in track(made, "thumbnails", len(self._waiting)):
                pass
        return list(self._names)

    def _want(self, name: str, store: ImageStore, ref: Ref, side: int | None) -> None:
        if name not in self._names and name not in self._kept:
            if "data" in ref:  # at once, or every figure's bytes would stay in memory
                self._make(name, store, ref, side)
            else:
                self._waiting.append((name, store, ref, side))
        self._names[name] = None

    def _make(self, name: str, store: ImageStore, ref: Ref, side: int | None) -> None:
        if side is not None:
            image = picture(refs.derive(ref, to=refs.within(refs.size(ref), side)), store.file)
            files.write(self._folder / name, encode(image, "jpeg", 85))
        elif isinstance(source := store.file(ref), Path):
            files.copy(source, self._folder / name)
        else:
            files.write(self._folder / name, source.getvalue())
