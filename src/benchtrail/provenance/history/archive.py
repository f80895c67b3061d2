"""Any file that DVC has recorded, in any commit."""

import posixpath
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from benchtrail.core import dvc_internals, files, git
from benchtrail.core.dvc_internals import LOCK, Unreachable
from benchtrail.core.hashing import Hashes, hash_file
from benchtrail.core.progress import track
from benchtrail.core.workspace import Workspace
from benchtrail.data import hashlist

DOWNLOADS = 8


class Wanted(NamedTuple):
    path: str
    sha256: str | None  # None where the name alone is unique
    commit: str = ""  # one whose dvc.lock is likely to record it


class Archive:
    """It reads DVC's cache, then its remote, and changes neither."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._root = workspace, workspace.origin
        self.unreachable: Unreachable | None = None
        self._object = cache(self._fetch)
        self._listing = cache(self._list)

    def find(self, wanted: Iterable[Wanted]) -> Iterator[tuple[Wanted, Path | None]]:
        """Each file, where it can be read, or None if it cannot be had."""
        if not (wanted := list(wanted)) or not self._locks:
            yield from ((one, None) for one in wanted)
            return
        commits = list({one.commit for one in wanted} - {""})
        locks = git.read(self._root, (f"{commit}:./{LOCK}" for commit in commits))
        likely = dict(zip(commits, map(dvc_internals.recorded, locks), strict=True))
        self._objects  # noqa: B018 (opened before the threads start)

        def find(one: Wanted) -> tuple[Wanted, Path | None]:
            return one, self._find(one, [likely.get(one.commit, {}), *self._locks])

        with ThreadPoolExecutor(DOWNLOADS) as pool:
            yield from track(pool.map(find, wanted), "look through history", len(wanted))

    def restore(self, wrote: dict[str, str]) -> bool:
        """Put back all the files that a receipt vouches for, or none. After a merge, dvc.lock may
        be one side's, and the receipt the other's."""
        hashes, found = Hashes(self._workspace), dict[str, Path]()

        def fetch(listing: dict[str, str]) -> bool:
            differing = [Wanted(path, sha) for path, sha in listing.items() if hashes(path) != sha]
            found.update((one.path, file) for one, file in self.find(differing) if file)
            return all(one.path in found for one in differing)

        def listed(path: str) -> dict[str, str]:
            names = hashlist.read(found.get(path, self._workspace / path)).items()
            return {f"{posixpath.dirname(path)}/{name}": sha for name, sha in names}

        lists = [path for path in wrote if path.endswith(".sha256")]
        if is_whole := fetch(wrote) and all(fetch(listed(path)) for path in lists):
            for path, file in found.items():
                files.copy(file, self._workspace / path)
        return is_whole

    def _find(self, wanted: Wanted, locks: list[dict[str, str]]) -> Path | None:
        top, folder, name = [*wanted.path.split("/", 2), "", ""][:3]
        if top != "results" or ".." in wanted.path.split("/"):
            return None
        versions = filter(None, (lock.get(f"{top}/{folder}") for lock in locks))
        listed = (self._listing(version).get(name) for version in _distinct(versions))
        stored = filter(None, map(self._object, _distinct(filter(None, listed))))
        return next((file for file in stored if wanted.sha256 in (None, hash_file(file))), None)

    def _list(self, md5: str) -> dict[str, str]:
        return dvc_internals.listing(file) if (file := self._object(md5)) else {}

    def _fetch(self, md5: str) -> Path | None:
        try:
            if self.unreachable is None or self._objects.is_cached(md5):
                return self._objects.fetch(md5)
        except Unreachable as error:  # each failure is slow, so one is enough
            self.unreachable = error
        return None

    @cached_property
    def _objects(self) -> dvc_internals.Objects:
        return dvc_internals.Objects(self._root, self._workspace.scratch())

    @cached_property
    def _locks(self) -> list[dict[str, str]]:
        earlier = (version.content for version in git.versions(self._root, LOCK))
        return list(filter(None, map(dvc_internals.recorded, [self._present_lock, *earlier])))

    @property
    def _present_lock(self) -> bytes | None:
        path = self._workspace / LOCK
        return path.read_bytes() if path.is_file() else None


def _distinct(names: Iterable[str]) -> Iterator[str]:
    """Lazily, since each name may cost a download."""
    seen = set[str]()
    for name in names:
        if name not in seen:
            seen.add(name)
            yield name
