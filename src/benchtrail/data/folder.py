"""A release in a folder."""

import os
import re
import unicodedata
from collections.abc import Collection
from functools import cached_property
from pathlib import Path

from benchtrail.core import files, layout, records
from benchtrail.core.workspace import Workspace
from benchtrail.data.release import Source, matches


class Folder(Source):
    """A link to a folder is part of it, wherever that leads. A link to a file must not leave."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def matching(self, pattern: str) -> list[str]:
        fixed = re.split(r"[*?\[]", pattern)[0]
        if fixed == pattern:
            return [pattern] if self.fetch(pattern) else []
        start = os.path.dirname(fixed)
        found = files.visible_under(self.root / start)
        return matches([os.path.join(start, name) for name in found], pattern)

    def fetch(self, name: str) -> Path | None:
        # macOS stores accents decomposed, whereas a table usually has them composed.
        for form in (name, *(unicodedata.normalize(form, name) for form in ("NFC", "NFD"))):
            path = f"{self.root}/{form}"
            if os.path.isfile(path):
                return Path(path) if not os.path.islink(path) or self._stays_inside(form) else None
        return None

    def _stays_inside(self, link: str) -> bool:
        homes = [(self.root / folder).resolve() for folder in Path(link).parents]
        # A snapshot in the Hub's cache is made of links to the blobs beside it.
        homes += [up.with_name("blobs") for up in homes[0].parents if up.name == "snapshots"]
        return any(map((self.root / link).resolve().is_relative_to, homes))


class Uncopied(records.Stored):
    file: str


def uncopied(workspace: Workspace, benchmark: str) -> list[str]:
    """What the loader's searches found in the release, but nothing needed."""
    path = workspace / layout.uncopied(benchmark)
    return [line.file for line in records.read(path, Uncopied)] if path.exists() else []


class Copy(Folder):
    """Our copy of a release. It holds only what was needed, yet a search finds what it found in
    the whole release, so a loader behaves the same on both."""

    def __init__(self, workspace: Workspace, benchmark: str) -> None:
        super().__init__(workspace / layout.data(benchmark))
        self._workspace, self._benchmark = workspace, benchmark

    @cached_property
    def uncopied(self) -> list[str]:
        return uncopied(self._workspace, self._benchmark)

    def matching(self, pattern: str) -> list[str]:
        return matches([*super().matching(pattern), *self.uncopied], pattern)


class Completed(Source):
    """A folder, with some of its files taken from our copy."""

    def __init__(
        self, folder: Folder, copy: Copy, lacking: Collection[str], same: Collection[str]
    ) -> None:
        self._folder, self._copy = folder, copy
        self._from_copy = {*lacking, *same}
        self._elsewhere = [*lacking, *copy.uncopied] if lacking else []

    def matching(self, pattern: str) -> list[str]:
        return matches([*{*self._folder.matching(pattern), *self._elsewhere}], pattern)

    def fetch(self, name: str) -> Path | None:
        return (self._copy if name in self._from_copy else self._folder).fetch(name)
