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
MOST_THREADS = 4  # each holds a decoded image


class Gallery:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._wanted: dict[str, tuple[ImageStore, Ref, int | None]] = {}

    def add(self, benchmark: str, ref: Ref, thumbnail: bool = False) -> Record:
        name = records.digest(refs.identity(ref))[:24]
        store = ImageStore(self._workspace, benchmark)
        as_is = ref.get("plain") and ref["bytes"] <= COPIED_UP_TO
        large = f"images/{name}.{ref['format'] if as_is else 'jpeg'}"
        self._wanted[large] = store, ref, None if as_is else LARGE_SIDE
        found = {"large": large, "width": ref["width"], "height": ref["height"]}
        if thumbnail:
            found["small"] = small = f"images/{name}.small.jpeg"
            self._wanted[small] = store, ref, THUMBNAIL_SIDE
        return found

    def write(self, folder: Path, kept: set[str]) -> list[str]:
        def make(name: str) -> None:
            store, ref, side = self._wanted[name]
            if side is None:
                files.copy(store.locate(ref), folder / name)
            else:
                size = refs.within(refs.size(ref), side)
                image = picture(refs.derive(ref, to=size), store.locate)
                files.write(folder / name, encode(image, "jpeg", 85))

        new = [name for name in self._wanted if name not in kept]
        with ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS)) as pool:
            for _ in track(pool.map(make, new), "thumbnails", len(new)):
                pass
        return list(self._wanted)
