"""Whether dvc.lock records the present results. Snakemake alone does not update it."""

import hashlib
from pathlib import Path

from benchtrail import layout

BEHIND = (
    f"{layout.DVC_LOCK} does not record these results, so `dvc push` and `dvc pull` do not carry "
    "them. Whoever made them must run `dvc repro` before pushing and committing."
)


def is_behind() -> bool:
    """The summary stands for all results, since each row has a digest of what it came from."""
    lock, summary, settings = Path(layout.DVC_LOCK), Path(layout.SUMMARY), Path(".dvc/config")
    if not summary.is_file():
        return False
    if not lock.is_file():  # which matters only to those who have somewhere to push to
        return settings.is_file() and b"remote" in settings.read_bytes()
    md5 = hashlib.md5(summary.read_bytes(), usedforsecurity=False).hexdigest()
    return md5.encode() not in lock.read_bytes()
