"""The authors' wording: prompts that we may not ship, read out of their authors' repository.

Only the texts and the files' hashes are kept. The files are never run, and never stored.
"""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from benchtrail.benchmarks.authors.strings import SourceFile
from benchtrail.benchmarks.wording import stand_in
from benchtrail.core import files, layout, records
from benchtrail.core.errors import BenchtrailError, first_line
from benchtrail.core.hashing import sha256
from benchtrail.core.records import Record, Stored
from benchtrail.core.workspace import Workspace
from benchtrail.data import hashlist, pins

OURS = "ours"
AUTHORS = "authors"
HOST = "https://raw.githubusercontent.com"
HOST_VARIABLE = "BENCHTRAIL_GITHUB_RAW"
SECONDS = 60


@dataclass(frozen=True)
class Repository:
    name: str
    commit: str
    files: tuple[str, ...]
    read: Callable[[dict[str, SourceFile]], dict[str, str]]  # gives templates by name
    replaces: tuple[str, ...]  # our files of the model's prompts


class Wording(Stored):
    files: dict[str, str]  # their hashes
    texts: dict[str, str]

    def pin(self, commit: str | None) -> Record:
        digests = {"digest": hashlist.digest(self.files), "texts": records.digest(self.texts)}
        return {"commit": commit, **digests, "files": self.files}

    def withheld(self) -> "Wording":
        return Wording(self.files, {name: stand_in(text) for name, text in self.texts.items()})

    def content(self) -> bytes:
        return records.pretty(records.versioned(self))


class Authors:
    """One benchmark's wording, from the pinned commit or from a clone."""

    def __init__(
        self, repository: Repository, chosen: str, name: str, workspace: Workspace
    ) -> None:
        self._repository, self._chosen, self._workspace = repository, chosen, workspace
        self._commit = repository.commit if chosen == AUTHORS else None
        self._pinned_as = f"{repository.name}@{self._commit}" if self._commit else f"wording:{name}"
        self._copy = layout.wording(name)
        self._cache = workspace.state("wording", repository.commit)
        self.is_copy = False  # the clone is absent, and the stored copy serves
        self.wording = self._of_commit() if self._commit else self._of_clone()

    def side_files(self) -> dict[str, bytes]:
        """The files for DVC to carry, so that an auditor needs neither the network nor the
        clone."""
        return {self._copy: self.wording.content()}

    def pin(self) -> None:
        with pins.editing(self._workspace, self._pinned_as) as pin:
            pin.update(self.wording.pin(self._commit))

    def _of_commit(self) -> Wording:
        pinned = pins.read(self._workspace).get(self._pinned_as)
        for kept in self._kept(self._cache, *([self._workspace / self._copy] if pinned else [])):
            if pinned in (None, kept.pin(self._commit)):
                return kept
        wording = self._read(self._fetch)
        if pinned not in (None, wording.pin(self._commit)):
            raise BenchtrailError(
                f"{self._pinned_as} does not match {layout.SOURCES_LOCK}. To accept the new "
                "content, delete the entry from the lock."
            )
        files.write(self._cache, records.line(wording))
        return wording

    def _of_clone(self) -> Wording:
        root = self._workspace.user_path(self._chosen)
        if root.is_dir():
            return self._read(lambda name: _from_clone(root, name, self._repository))
        pinned = pins.read(self._workspace).get(self._pinned_as)
        for kept in self._kept(self._workspace / self._copy):
            if kept.pin(None) == pinned:
                self.is_copy = True
                return kept
        remedy = "Run `dvc pull`, or write" if pinned else "Write"
        raise BenchtrailError(
            f"there is no folder {self._chosen}. {remedy} `ours`, `authors`, or the path of a "
            f"clone of {self._repository.name}."
        )

    def _kept(self, *paths: Path) -> Iterator[Wording]:
        for path in paths:
            with suppress(OSError, ValueError):
                yield Wording.of(json.loads(path.read_bytes()))

    def _read(self, content_of: Callable[[str], bytes]) -> Wording:
        # Git may have changed a clone's line ends, which is no edit.
        held = {name: content_of(name).replace(b"\r\n", b"\n") for name in self._repository.files}
        sources = {name: SourceFile(name, content) for name, content in held.items()}
        try:
            texts = self._repository.read(sources)
        except BenchtrailError as error:
            raise BenchtrailError(
                f"{error} That is not as in {self._repository.name} at {self._repository.commit}. "
                "Give a clone of that commit, or write `wording: ours`."
            ) from None
        return Wording({name: sha256(held[name]) for name in sorted(held)}, texts)

    def _fetch(self, name: str) -> bytes:
        import httpx2

        host = os.environ.get(HOST_VARIABLE, HOST).rstrip("/")
        url = f"{host}/{self._repository.name}/{self._commit}/{name}"
        try:
            return (
                httpx2.get(url, timeout=SECONDS, follow_redirects=True).raise_for_status().content
            )
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise BenchtrailError(
                f"the authors' prompts could not be fetched from {url} ({first_line(error)}). Run "
                "again when it can be reached, set `wording` to the path of a clone of "
                f"{self._repository.name}, or write `wording: ours`. For published results, "
                "`dvc pull` is enough."
            ) from None


def _from_clone(root: Path, name: str, repository: Repository) -> bytes:
    try:
        return (root / name).read_bytes()
    except OSError as error:
        raise BenchtrailError(
            f"{root / name} cannot be read: {error.strerror}. Give the root of a clone of "
            f"{repository.name}, at {repository.commit}."
        ) from None
