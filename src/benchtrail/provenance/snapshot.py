"""The results as they stand in the work tree, or as they stood at a Git revision."""

import subprocess
from functools import cached_property
from pathlib import Path
from typing import Any

from benchtrail import layout, records
from benchtrail.errors import BenchtrailError
from benchtrail.hashing import sha256
from benchtrail.provenance import receipts
from benchtrail.records import Record


class Unavailable(BenchtrailError):
    """A file that DVC keeps is not here, or is not the one that its receipt names."""


class Snapshot:
    name = "the work tree"

    def __init__(self) -> None:
        self._receipts: dict[str, Record | None] = {}

    def tracked(self, path: str) -> bytes | None:
        """A file that Git keeps."""
        return Path(path).read_bytes() if Path(path).is_file() else None

    def receipt(self, job: str) -> Record | None:
        if job not in self._receipts:
            content = self.tracked(path := layout.receipt(job))
            self._receipts[job] = None if content is None else receipts.decode(content, path)
        return self._receipts[job]

    def lines(self, path: str, sha: str) -> list[Record]:
        return list(records.parse_lines(self.content(path, sha).split(b"\n")[:-1], path))

    def content(self, path: str, sha: str) -> bytes:
        """A file that DVC keeps, which must have this hash."""
        if not Path(path).is_file():
            raise Unavailable(f"{path} is not here. Run `dvc pull`.")
        if sha256(content := Path(path).read_bytes()) != sha:
            raise Unavailable(
                f"{path} is not the file that these numbers came from. Run `dvc checkout` or the "
                "workflow; `benchtrail audit` tells more."
            )
        return content


class Revision(Snapshot):
    """Reads through Git and DVC, and leaves the work tree alone."""

    def __init__(self, revision: str) -> None:
        super().__init__()
        self.name, self.commit = revision, _commit_of(revision)
        self._dvc_failed = False

    def tracked(self, path: str) -> bytes | None:
        return self._git_files.get(path)

    def content(self, path: str, sha: str) -> bytes:
        try:
            return super().content(path, sha)  # the same hash is the same file
        except Unavailable:
            content = self._through_dvc(path)
        if content is None or sha256(content) != sha:
            raise Unavailable(
                f"{path} of {self.name} is neither in DVC's cache nor on its remote. "
                "Was that version made with `dvc repro` and pushed?"
            )
        return content

    def _through_dvc(self, path: str) -> bytes | None:
        if self._dvc_failed:
            return None
        try:
            return self._dvc.read_bytes(f"/{self._prefix}{path}")
        except FileNotFoundError:
            return None
        except Exception:  # each kind of remote fails in its own way, and slowly
            self._dvc_failed = True
            return None

    @cached_property
    def _dvc(self) -> Any:
        import logging

        from dvc.api import DVCFileSystem

        logging.getLogger("dvc").setLevel(logging.CRITICAL)
        top = _git("rev-parse", "--show-toplevel").decode().rstrip("\n")
        return DVCFileSystem(top, rev=self.commit, subrepos=bool(self._prefix), uninitialized=True)

    @cached_property
    def _prefix(self) -> str:
        """Where the workspace lies in its Git repository."""
        return _git("rev-parse", "--show-prefix").decode().rstrip("\n")

    @cached_property
    def _git_files(self) -> dict[str, bytes]:
        paths = (layout.RECEIPTS, layout.SUMMARY, layout.COSTS)
        listed = _git("ls-tree", "-r", "-z", self.commit, "--", *paths).decode().split("\0")[:-1]
        blobs = {entry.partition("\t")[2]: entry.split()[2] for entry in listed}
        stream = _git("cat-file", "--batch", stdin="".join(f"{blob}\n" for blob in blobs.values()))
        found, at = {}, 0
        for path in blobs:
            start = stream.index(b"\n", at) + 1
            end = start + int(stream[at:start].split()[2])
            found[path], at = stream[start:end], end + 1
        return found


def at(revision: str | None) -> Snapshot:
    return Snapshot() if revision in (None, "workspace") else Revision(str(revision))


def is_revision(name: str) -> bool:
    try:
        return bool(_commit_of(name))
    except BenchtrailError:
        return False


def _commit_of(revision: str) -> str:
    try:
        found = _git("rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{commit}}")
        return found.decode().strip()
    except BenchtrailError:
        experiments = _git("for-each-ref", "--format=%(objectname) %(refname)", "refs/exps")
    for line in experiments.decode().splitlines():
        if line.endswith(f"/{revision}"):
            return line.split()[0]
    raise BenchtrailError(
        f"There is no revision '{revision}'. Give a Git commit, tag or branch, or the name of a "
        "DVC experiment. For two models, use `benchtrail compare`."
    )


def _git(*arguments: str, stdin: str = "") -> bytes:
    done = subprocess.run(["git", *arguments], input=stdin.encode(), capture_output=True)
    if done.returncode:
        raise BenchtrailError(f"git {arguments[0]}: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout
