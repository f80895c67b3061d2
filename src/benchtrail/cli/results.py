"""Opens the results that a command reads, and warns if they are behind."""

from contextlib import suppress

from benchtrail.errors import BenchtrailError, warn
from benchtrail.project import Project
from benchtrail.provenance import snapshot, staleness
from benchtrail.provenance.jobs import Jobs
from benchtrail.report.cells import Cell, cells_of, outdated


def cells_at(revision: str | None) -> list[Cell]:
    cells = cells_of(snapshot.at(revision))
    if warning := outdated(cells) or (None if revision else edits_not_run()):
        warn(warning)
    return cells


def edits_not_run() -> str | None:
    with suppress(BenchtrailError):  # stored results can be read whatever state the config is in
        if staleness.edited_since(Jobs(Project.load())):
            return "The config or the data has changed since the last run. Run the workflow."
    return None
