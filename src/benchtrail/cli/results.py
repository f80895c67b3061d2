"""Opens the results that a command reads, and warns if they are behind."""

from contextlib import suppress

from benchtrail.errors import BenchtrailError, warn
from benchtrail.history import conflicts
from benchtrail.project import Project
from benchtrail.provenance import snapshot, staleness
from benchtrail.provenance.jobs import Jobs
from benchtrail.report.cells import Cell, cells_of, outdated
from benchtrail.workspace import Workspace


def cells_at(workspace: Workspace, revision: str | None) -> list[Cell]:
    if not revision:
        conflicts.check(workspace)
    cells = cells_of(snapshot.at(workspace, revision))
    if warning := outdated(cells) or (None if revision else edits_not_run(workspace)):
        warn(warning)
    return cells


def edits_not_run(workspace: Workspace) -> str | None:
    with suppress(BenchtrailError):  # stored results can be read whatever state the config is in
        if staleness.edited_since(Jobs(Project.load(workspace=workspace))):
            return "The config or the data has changed since the last run. Run the workflow."
    return None
