"""Conflict markers that a merge has left in generated files."""

import re
import shlex

from benchtrail.core import files, git, layout
from benchtrail.core.dvc_internals import LOCK
from benchtrail.core.errors import BenchtrailError, listing
from benchtrail.core.workspace import Workspace
from benchtrail.provenance import dag

MARKER = "^(<<<<<<<|>>>>>>>)( |\r?$)"
COMMITS_TRIED = 20


def check(workspace: Workspace) -> None:
    if words := advice(workspace):
        raise BenchtrailError(words)


def advice(workspace: Workspace) -> str | None:
    receipts = (f"{layout.RECEIPTS}/{n}" for n in files.names_under(workspace / layout.RECEIPTS))
    generated = (LOCK, layout.SOURCES_LOCK, *dag.REPORT.files(), layout.MODELS, *receipts)
    marked = [
        name
        for name in generated
        if (path := workspace / name).is_file()
        and re.search(MARKER.encode(), path.read_bytes(), re.MULTILINE)
    ]
    if not marked:
        return None
    side = _without_markers(workspace, marked)
    command = ["git", "checkout", side, "--", *marked] if side else ["rm", *marked]
    return (
        f"{listing('These generated files hold conflict markers from a merge:', marked, 10)}\n"
        "Restore them with Git, taking either side; then `dvc pull && dvc repro` makes them right, "
        f"and buys nothing that was pushed. In the workspace's root:\n  {shlex.join(command)}"
    )


def _without_markers(workspace: Workspace, names: list[str]) -> str | None:
    """The latest version that has the files whole. The markers may have been committed."""
    for back in range(COMMITS_TRIED):
        side = f"HEAD~{back}"
        if not git.answer(workspace.root, "rev-parse", "-q", "--verify", side):
            break
        contents = git.read(workspace.root, (f"{side}:./{name}" for name in names))
        if all(c and not re.search(MARKER.encode(), c, re.MULTILINE) for c in contents):
            return side.removesuffix("~0")
    return None
