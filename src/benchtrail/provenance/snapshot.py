"""The results as they stand in a workspace's folder, or as they stood at a Git revision."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any
from zipfile import is_zipfile

from benchtrail.core import dvc_internals, git, layout, records
from benchtrail.core.errors import BenchtrailError
from benchtrail.core.hashing import sha256
from benchtrail.core.records import S
from benchtrail.core.workspace import Workspace
from benchtrail.provenance import receipts
from benchtrail.provenance.bundle import archive, statement
from benchtrail.provenance.bundle.scratch import Scratch
from benchtrail.provenance.receipts import Receipt


class Unavailable(BenchtrailError):
    """A file that DVC keeps is not here, or is not the one that its receipt names."""


class Snapshot:
    name = "the work tree"

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._receipts: dict[str, Receipt | None] = {}

    @property
    def version(self) -> str:
        """In words, for a table or a figure to cite."""
        root, log = self.workspace.root, ("log", "-1", "--format=%H")
        if not git.answer(root, *log, "--", layout.SUMMARY):
            return "results that are not committed"
        is_edited = git.answer(root, "status", "--porcelain", "--", layout.RECEIPTS, layout.SUMMARY)
        return f"{'uncommitted changes to ' if is_edited else ''}commit {git.answer(root, *log)}"

    def tracked(self, path: str) -> bytes | None:
        """A file that Git keeps."""
        file = self.workspace / path
        return file.read_bytes() if file.is_file() else None

    def hash_of(self, path: str) -> str:
        """Of a file that Git keeps."""
        return self.workspace.original(path, sha256(self.tracked(path) or b""))

    def receipt(self, job: str) -> Receipt | None:
        if job not in self._receipts:
            path = layout.receipt(job)
            content = self.tracked(path)
            self._receipts[job] = None if content is None else receipts.decode(content, path)
        return self._receipts[job]

    def scored(self) -> list[str]:
        """The cells that have a receipt of their scores."""
        jobs = (name.partition("/") for name in receipts.stored(self.workspace))
        return [cell for step, _, cell in jobs if step == "score"]

    def lines(self, path: str, sha: str, line_type: type[S]) -> list[S]:
        lines = self.content(path, sha).split(b"\n")[:-1]
        return list(records.parse_lines(lines, path, line_type))

    def content(self, path: str, sha: str) -> bytes:
        """A file that DVC keeps, which must have this hash."""
        file = self.workspace / path
        if not file.is_file():
            raise Unavailable(f"{path} is not here. {dvc_internals.remedy(self.workspace.root)}")
        content = file.read_bytes()
        if self.workspace.original(path, sha256(content)) != sha:
            raise Unavailable(
                f"{path} is not the file that these numbers came from. "
                f"{dvc_internals.remedy(self.workspace.root)} `benchtrail audit` tells more."
            )
        return content


class Revision(Snapshot):
    """Reads through Git and DVC, and leaves the work tree alone."""

    def __init__(self, workspace: Workspace, revision: str) -> None:
        super().__init__(workspace)
        self.name, self.commit = revision, _commit_of(workspace, revision)
        self._prefix = git.text(workspace.root, "rev-parse", "--show-prefix")  # in its repository
        self._remote_failed = False

    @property
    def version(self) -> str:
        return f"commit {self.commit}"

    def tracked(self, path: str) -> bytes | None:
        with suppress(FileNotFoundError):
            return self._files.read_bytes(f"/{self._prefix}{path}")
        return None

    def content(self, path: str, sha: str) -> bytes:
        with suppress(Unavailable):
            return super().content(path, sha)  # the same hash is the same file
        try:
            content = None if self._remote_failed else self.tracked(path)
        except Exception:  # each kind of remote fails in its own way, and slowly
            content, self._remote_failed = None, True
        if content is None or sha256(content) != sha:
            raise Unavailable(
                f"{path} of {self.name} is neither in DVC's cache nor on its remote. "
                "Whoever made that version must `dvc push --all-commits`."
            )
        return content

    def scored(self) -> list[str]:
        folder = f"{layout.RECEIPTS}/score/"
        listed = git.text(self.workspace.root, "ls-tree", "-r", "--name-only", self.commit, folder)
        return [name.removeprefix(folder).removesuffix(".json") for name in listed.splitlines()]

    @cached_property
    def _files(self) -> Any:
        top = git.text(self.workspace.root, "rev-parse", "--show-toplevel")
        return dvc_internals.file_system(top, self.commit, in_subfolder=bool(self._prefix))


class Bundle(Snapshot):
    """Its data and images stay packed, since only an audit needs them."""

    def __init__(self, path: Path) -> None:
        scratch = Scratch()
        super().__init__(scratch)
        unpacked = archive.unpack(path, scratch.root, ("results/data/", f"{layout.IMAGES}/"))
        if unpacked.problems or not unpacked.statement:
            member, problem = min(unpacked.problems.items())
            raise BenchtrailError(f"In {path}, {member} {problem}. See `benchtrail audit {path}`.")
        scratch.describe(unpacked.statement)
        self.name, self.about = path.name, unpacked.statement.predicate

    @property
    def version(self) -> str:
        return f"the bundle whose statement has SHA-256 {self.hash_of(statement.NAME)}"

    def content(self, path: str, sha: str) -> bytes:
        if self.about.withheld and not (self.workspace / path).exists():
            raise Unavailable(f"{self.name} withholds questions, references and replies.")
        return super().content(path, sha)


def is_bundle(name: str | None) -> bool:
    return bool(name and (name.lower().endswith(".zip") or is_zipfile(name)))


def at(workspace: Workspace, revision: str | None) -> Snapshot:
    if is_bundle(revision):
        return Bundle(Path(str(revision)))
    is_folder = revision in (None, "workspace")
    return Snapshot(workspace) if is_folder else Revision(workspace, str(revision))


def is_revision(workspace: Workspace, name: str) -> bool:
    try:
        return bool(_commit_of(workspace, name))
    except BenchtrailError:
        return False


def _commit_of(workspace: Workspace, revision: str) -> str:
    git.check_repository(workspace.root)
    with suppress(BenchtrailError):
        commit = f"{revision}^{{commit}}"
        return git.text(workspace.root, "rev-parse", "-q", "--verify", "--end-of-options", commit)
    experiments = git.text(
        workspace.root, "for-each-ref", "--format=%(objectname) %(refname)", "refs/exps"
    )
    for line in experiments.splitlines():
        if line.endswith(f"/{revision}"):
            return line.split()[0]
    raise BenchtrailError(
        f"There is no revision '{revision}'. Give a Git commit, tag or branch, or the name of a "
        "DVC experiment. For two models, use `benchtrail compare`."
    )
