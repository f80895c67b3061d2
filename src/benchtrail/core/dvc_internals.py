"""All that relies on how DVC works inside. pyproject.toml bounds DVC to the tested versions."""

import hashlib
import json
import logging
import os
import shutil
from collections.abc import Iterator, Mapping
from datetime import date
from pathlib import Path
from typing import Any

from benchtrail.core import files, layout
from benchtrail.core.errors import BenchtrailError, first_line

LOCK, STAGE = "dvc.lock", "evaluate"
PULL = "Run `dvc pull`, with `--force` if it objects to unsaved files."
EXPERIMENTS = (".dvc", "tmp", "exps")
BEHIND = (
    "dvc.lock does not record these results, so `dvc push` and `dvc pull` do not carry them. "
    "Whoever made them must run the workflow again, then push and commit."
)


class Unreachable(BenchtrailError):
    """The remote did not say whether it has a file."""


class Objects:
    """Files by their MD5, from the cache or else from the default remote."""

    def __init__(self, root: Path, downloads: Path) -> None:
        from dvc.config import NoRemoteError
        from dvc.repo import Repo

        logging.getLogger("dvc").setLevel(logging.CRITICAL)
        self._downloads = downloads
        self._cache = None
        self._remote = None
        self._failure: Exception | None = None
        try:
            with Repo(str(root)) as repo:
                self._cache = repo.cache.local
                self._remote = repo.cloud.get_remote()
        except Exception as error:  # such as a remote whose plug-in is not installed
            self._failure = None if isinstance(error, NoRemoteError) else error

    def is_cached(self, md5: str) -> bool:
        return self._cache is not None and os.path.isfile(self._cache.oid_to_path(md5))

    def fetch(self, md5: str) -> Path | None:
        """Where the file can be read, or None if it was never pushed."""
        if self._cache is not None and self.is_cached(md5):
            return Path(self._cache.oid_to_path(md5))
        try:
            if self._failure:
                raise self._failure
            return self._remote and self._download(self._remote, md5)
        except Exception as error:  # each type of remote fails in its own way
            raise Unreachable(first_line(error) or type(error).__name__) from None

    def _download(self, remote: Any, md5: str) -> Path | None:
        try:
            with (
                remote.fs.open(remote.odb.oid_to_path(md5), "rb") as source,
                files.replacing(self._downloads / md5) as copy,
            ):
                shutil.copyfileobj(source, copy, 1 << 22)
        except FileNotFoundError:
            # A disk that is not mounted has no files either. A web server lists no folders.
            if remote.fs.protocol in ("http", "https") or remote.fs.exists(remote.odb.path):
                return None
            raise FileNotFoundError(
                f"there is no DVC storage at the remote '{remote.name}'; if nothing was ever "
                "pushed, the results' author must run `dvc push --all-commits`"
            ) from None
        return self._downloads / md5


def recorded(lock: bytes | None) -> dict[str, str]:
    """The MD5 of each folder's listing. Empty where the lock is absent or damaged."""
    import yaml

    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)  # history has hundreds of versions
    try:
        stages = yaml.load(lock or b"", loader)["stages"].values()
        outs = [out for stage in stages for out in stage.get("outs", ())]
        return {out["path"]: out["md5"] for out in outs if out.get("md5", "").endswith(".dir")}
    except (yaml.YAMLError, KeyError, TypeError, AttributeError):
        return {}


def listing(file: Path) -> dict[str, str]:
    """The MD5 of each file in a folder, by name."""
    try:
        return {entry["relpath"]: entry["md5"] for entry in json.loads(file.read_bytes())}
    except (ValueError, KeyError, TypeError):  # an upload that was cut short
        return {}


def has_remote(root: Path) -> bool:
    configs = (root / ".dvc" / name for name in ("config", "config.local"))
    return any(path.is_file() and b"remote" in path.read_bytes() for path in configs)


def commit_what_exists(root: Path) -> None:
    """`dvc commit -f` of our stage, but that fails while any output has never been written."""
    from dvc.exceptions import DvcException
    from dvc.repo import Repo
    from dvc.stage import PipelineStage

    logging.getLogger("dvc").setLevel(logging.CRITICAL)
    # No lock holds a stage's own hash, and DVC cannot make it of a config with a date.
    PipelineStage.compute_md5 = lambda _: None
    try:
        with Repo(str(root)) as repo:
            # Linking would replace every file, and the next run would hash them all again.
            repo.commit(
                f"{root / 'dvc.yaml'}:{STAGE}", force=True, allow_missing=True, relink=False
            )
    except (DvcException, OSError) as error:
        raise BenchtrailError(f"DVC could not record the results: {error}") from None


def is_recorded(root: Path) -> bool:
    """Whether dvc.lock has the present receipts, which vouch for all else. DVC is slow to load, so
    this hashes their folder as it would."""
    folder, lock = root / layout.RECEIPTS, root / LOCK
    entries = [
        {"md5": _md5((folder / name).read_bytes()), "relpath": name}
        for name in sorted(files.names_under(folder))
    ]
    listed = f"{_md5(json.dumps(entries).encode())}.dir"
    return lock.is_file() and listed.encode() in lock.read_bytes()


def _md5(content: bytes) -> str:
    return hashlib.md5(content, usedforsecurity=False).hexdigest()


def check_outputs(root: Path) -> None:
    """DVC would refuse a link only after the whole run."""
    for name in ("results", layout.RECEIPTS, *layout.DVC_FOLDERS):
        if is_stage() and (root / name).is_symlink():
            raise BenchtrailError(
                f"{name} is a link, and DVC cannot keep files behind one. Nothing was run. Make it "
                "a folder or a bind mount, or move the whole workspace to that disk."
            )


def unhashable_param(root: Path) -> tuple[str, ...] | None:
    """The keys of a date in the config, or of a number among other keys. `dvc repro` would fail
    on it, but only after the whole run."""
    from ruamel.yaml import YAML

    def find(value: Any, keys: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
        if isinstance(value, date):
            yield keys
        elif isinstance(value, dict | list):
            items = dict(value if isinstance(value, dict) else enumerate(value))
            has_names = any(isinstance(key, str) for key in items)
            for key, inner in items.items():
                if isinstance(key, date) or (has_names and not isinstance(key, str)):
                    yield (*keys, str(key))
                yield from find(inner, (*keys, str(key)))

    return next(find(YAML(typ="safe").load(root / layout.CONFIG), ()), None)


def is_stage(environment: Mapping[str, str] = os.environ) -> bool:
    """Whether DVC started the process with this environment, or an ancestor of it."""
    return "DVC_STAGE" in environment


def copied_from(root: Path) -> Path | None:
    """The workspace that `dvc exp run --temp` copied to `root`, if it did."""
    parts = root.absolute().parts
    copies = (at for at in range(len(parts)) if parts[at : at + 3] == EXPERIMENTS)
    return next((Path(*parts[:at]) for at in copies), None)


def init(folder: Path, inside_repository: bool) -> None:
    from dvc.repo import Repo

    with Repo.init(str(folder), subdir=inside_repository) as repo, repo.config.edit() as config:
        config["core"].update(analytics=False, check_update=False)


def lock_warning(root: Path) -> str:
    """A warning, unless dvc.lock records the summary, whose rows have digests of all other
    results."""
    summary = root / layout.SUMMARY
    lock = root / LOCK
    if not summary.is_file():
        return ""
    if not lock.is_file():  # which matters only to those who have somewhere to push to
        return BEHIND if has_remote(root) else ""
    return "" if _md5(summary.read_bytes()).encode() in lock.read_bytes() else BEHIND


def remedy(root: Path) -> str:
    """What to do about a file of DVC's that is absent, or is another version's."""
    if not (root / LOCK).is_file() or lock_warning(root):
        return "DVC has no record of these results, so run the workflow to make them again."
    fetch = PULL if has_remote(root) else "Run `dvc checkout --force`."
    return f"{fetch} After a merge or an edit, `dvc repro` must follow."


def file_system(repository: str, commit: str, in_subfolder: bool) -> Any:
    """The files that Git and DVC keep for a commit."""
    from dvc.api import DVCFileSystem

    logging.getLogger("dvc").setLevel(logging.CRITICAL)
    return DVCFileSystem(repository, rev=commit, subrepos=in_subfolder, uninitialized=True)
