"""Opens the results that a command reads."""

from argparse import Namespace

from benchtrail.api.results import cells_at, edits_not_run, whole
from benchtrail.errors import warn
from benchtrail.paper.grid import Grid
from benchtrail.project import Project
from benchtrail.provenance.snapshot import Bundle, Snapshot
from benchtrail.workspace import Workspace

__all__ = ["cells_at", "edits_not_run", "grid", "whole", "withholds"]


def withholds(read: Snapshot, workspace: Workspace) -> bool:
    """Whether answers must stay out of what is written for others. The present config decides,
    even for an older version."""
    if isinstance(read, Bundle):
        return read.about.withheld
    return Project.load(workspace=workspace).config.report.publish


def grid(given: Namespace) -> Grid:
    found = Grid(whole(cells_at(given.workspace, given.rev)), given.benchmark, given.metric)
    for words in found.warnings:
        warn(words)
    return found
