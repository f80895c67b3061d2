"""The committed versions of the results, read through Git alone."""

import json
from collections.abc import Iterator
from functools import lru_cache

from benchtrail.core import git, layout
from benchtrail.core.workspace import Workspace
from benchtrail.provenance.receipts import DamagedReceipt, Receipt
from benchtrail.provenance.snapshot import Snapshot, Unavailable


class Commit(Snapshot):
    """Far quicker than a `Revision`, as it opens nothing of DVC's and checks no seal."""

    def __init__(
        self, workspace: Workspace, change: git.Change, blobs: dict[str, str], read: git.Reader
    ) -> None:
        super().__init__(workspace)
        self.name, self.change, self._blobs, self._read = change.commit[:8], change, blobs, read

    def tracked(self, path: str) -> bytes | None:
        return self._read(self._blobs[path]) if path in self._blobs else None

    def receipt(self, job: str) -> Receipt | None:
        blob = self._blobs.get(layout.receipt(job))
        return _decoded(self._read, blob) if blob else None

    def scored(self) -> list[str]:
        return []  # only what a report published counts as a version

    def content(self, path: str, sha: str) -> bytes:
        raise Unavailable(f"{path} is kept by DVC.")


def of_results(workspace: Workspace) -> Iterator[Commit]:
    """Those on the way to HEAD that changed the results, oldest first. A merge counts as one."""
    blobs: dict[str, str] = {}
    with git.reader(workspace.origin) as read:
        for change in git.changes(workspace.origin, layout.SUMMARY, layout.RECEIPTS):
            blobs = {path: blob for path, blob in (blobs | change.blobs).items() if blob}
            if layout.SUMMARY in change.blobs and layout.SUMMARY in blobs:
                yield Commit(workspace, change, blobs, read)


@lru_cache(maxsize=4096)
def _decoded(read: git.Reader, blob: str) -> Receipt:
    try:
        return Receipt.of(json.loads(read(blob)))
    except (ValueError, TypeError):
        raise DamagedReceipt("a receipt was committed damaged.") from None
