"""All that relies on how DVC works inside. pyproject.toml bounds DVC to the tested versions."""

import hashlib
import logging
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from benchtrail import layout

EXPERIMENTS = (".dvc", "tmp", "exps")
BEHIND = (
    "dvc.lock does not record these results, so `dvc push` and `dvc pull` do not carry them. "
    "Whoever made them must run `dvc repro` before pushing and committing."
)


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
    """Empty if dvc.lock records the summary, whose rows have digests of all the other results."""
    summary, lock, settings = root / layout.SUMMARY, root / "dvc.lock", root / ".dvc/config"
    if not summary.is_file():
        return ""
    if not lock.is_file():  # which matters only to those who have somewhere to push to
        return BEHIND if settings.is_file() and b"remote" in settings.read_bytes() else ""
    md5 = hashlib.md5(summary.read_bytes(), usedforsecurity=False).hexdigest()
    return "" if md5.encode() in lock.read_bytes() else BEHIND


def file_system(repository: str, commit: str, in_subfolder: bool) -> Any:
    """The files that Git and DVC keep for a commit."""
    from dvc.api import DVCFileSystem

    logging.getLogger("dvc").setLevel(logging.CRITICAL)
    return DVCFileSystem(repository, rev=commit, subrepos=in_subfolder, uninitialized=True)
