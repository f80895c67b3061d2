"""A source folder beside our copy of it.

A clone may have only part of the folder, as where Git keeps the table and DVC the images. The copy
then serves for the rest. A file that this workspace has once seen in the folder must stay there.
"""

from collections.abc import Iterable
from pathlib import Path

from benchtrail.core import files
from benchtrail.data.folder import Completed, Copy, Folder
from benchtrail.data.hashlist import Listing
from benchtrail.provenance.jobs import Job
from benchtrail.provenance.receipts import HashOf
from benchtrail.provenance.settings import DownloadSettings

Download = Job[DownloadSettings]


class Comparison:
    def __init__(self, job: Download, listing: Listing, hash_of: HashOf) -> None:
        folder, copy = Folder(root_of(job)), Copy(job.workspace, job.benchmark)
        self.changed, self.lacking, same = list[str](), list[str](), list[str]()
        differing = [n for n, sha in listing.items() if hash_of(f"{folder.root}/{n}") != sha]
        seen = _seen(job, listing) if differing else set()
        for name in differing:
            if (path := folder.fetch(name)) is None:
                (self.changed if name in seen else self.lacking).append(name)
            elif hash_of(str(path)) != listing[name]:
                is_same = files.differ_in_line_ends_alone(path, copy.root / name)
                (same if is_same else self.changed).append(name)
        self.source = Completed(folder, copy, self.lacking, same)


def root_of(job: Download) -> Path:
    return job.workspace.user_path(job.kind.settings.source)


def note_seen(job: Download, names: Iterable[str]) -> None:
    # The first line tells it from the empty note of 0.1.0, which stands for every file.
    files.write(_note(job), "\n".join(["", *sorted(names), ""]).encode())


def _seen(job: Download, listing: Listing) -> set[str]:
    if not _note(job).exists():
        return set()
    noted = _note(job).read_text("utf-8")
    return set(noted.split("\n") if (noted) else listing)


def _note(job: Download) -> Path:
    return job.workspace.state("folders", str(job.settings.path))
