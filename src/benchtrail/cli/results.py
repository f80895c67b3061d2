"""Opens the results that a command reads."""

from argparse import Namespace

from benchtrail.api.results import cells_at, edits_not_run, whole
from benchtrail.errors import warn
from benchtrail.paper.grid import Grid

__all__ = ["cells_at", "edits_not_run", "grid", "whole"]


def grid(given: Namespace) -> Grid:
    found = Grid(whole(cells_at(given.workspace, given.rev)), given.benchmark, given.metric)
    for caveat in found.caveats[bool(given.metric) :]:
        warn(caveat)
    return found
