"""Whether dvc.lock records the present results. Snakemake alone does not update it."""

from benchtrail import dvc_internals, layout
from benchtrail.workspace import Workspace

BEHIND = (
    "dvc.lock does not record these results, so `dvc push` and `dvc pull` do not carry them. "
    "Whoever made them must run `dvc repro` before pushing and committing."
)


def is_behind(workspace: Workspace) -> bool:
    """The summary stands for all results, since each row has a digest of what it came from."""
    summary = workspace / layout.SUMMARY
    return summary.is_file() and dvc_internals.lock_is_behind(workspace.root, summary)
