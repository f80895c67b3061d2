"""A release in a folder."""

import os
import re
import unicodedata
from pathlib import Path

from benchtrail import layout, records
from benchtrail.data.release import Source, matches
from benchtrail.workspace import Workspace


class Folder(Source):
    def __init__(self, root: Path) -> None:
        self.root = root
        real = root.resolve()
        # A snapshot in the Hub's cache is made of links to the blobs beside it.
        self._bound = f"{real.parents[1] if real.parent.name == 'snapshots' else real}/"
        self._folders: dict[str, bool] = {}

    def matching(self, pattern: str) -> list[str]:
        fixed = re.split(r"[*?\[]", pattern)[0]
        if fixed == pattern:
            return [pattern] if self.fetch(pattern) else []
        cut, names = len(str(self.root)) + 1, []
        for parent, folders, found in os.walk(f"{self.root}/{os.path.dirname(fixed)}"):
            folders[:] = [folder for folder in folders if not folder.startswith(".")]
            names += [os.path.join(parent, name)[cut:] for name in found if name[0] != "."]
        return matches(names, pattern)

    def fetch(self, name: str) -> Path | None:
        # macOS stores accents decomposed, whereas a table usually has them composed.
        for form in (name, *(unicodedata.normalize(form, name) for form in ("NFC", "NFD"))):
            path = f"{self.root}/{form}"
            if os.path.isfile(path):
                return Path(path) if self._stays_inside(path) else None
        return None

    def _stays_inside(self, path: str) -> bool:
        if os.path.islink(path):
            return os.path.realpath(path).startswith(self._bound)
        folder = os.path.dirname(path)
        if folder not in self._folders:
            self._folders[folder] = f"{os.path.realpath(folder)}/".startswith(self._bound)
        return self._folders[folder]


class Uncopied(records.Stored):
    file: str


def uncopied(workspace: Workspace, benchmark: str) -> list[str]:
    """What the loader's searches found in the release, but nothing needed."""
    return [line.file for line in records.read(workspace / layout.uncopied(benchmark), Uncopied)]


class Copy(Folder):
    """Our copy of a release. It holds only what was needed, yet a search finds what it found in
    the whole release, so a loader behaves the same on both."""

    def __init__(self, workspace: Workspace, benchmark: str) -> None:
        super().__init__(workspace / layout.data(benchmark))
        self._uncopied = uncopied(workspace, benchmark)

    def matching(self, pattern: str) -> list[str]:
        return matches([*super().matching(pattern), *self._uncopied], pattern)
