"""Opens the results that a command reads."""

from argparse import Namespace
from collections.abc import Callable, Sequence

from benchtrail.core.errors import BenchtrailError, warn
from benchtrail.project import Project
from benchtrail.provenance import snapshot
from benchtrail.provenance.snapshot import Bundle, Snapshot
from benchtrail.results.leaderboard import Leaderboard
from benchtrail.views.grid import Grid, Selection


def opened(given: Namespace, withhold: Callable[[Snapshot], bool] = lambda _: False) -> Leaderboard:
    source = snapshot.at(given.workspace, getattr(given, "rev", None))
    leaderboard = Leaderboard.open(source, withhold(source))
    for words in leaderboard.warnings:
        warn(words)
    return leaderboard


def withholds(source: Snapshot) -> bool:
    """Whether answers must stay out of what is written for others. The present config decides,
    even for an older version."""
    if isinstance(source, Bundle):
        return source.about.withheld
    return Project.load(workspace=source.workspace).config.report.publish


def cannot_gate() -> BenchtrailError:
    return BenchtrailError("A regression cannot be ruled out, since the numbers are out of date.")


def grid(given: Namespace, axes: Sequence[str] = ()) -> Grid:
    """A paper needs no answer, and should name no local folder."""
    reported = not (given.no_reported or axes or getattr(given, "x", None))
    chosen = Selection(given.benchmark, given.model, given.metric, given.slice, axes, reported)
    chosen = chosen._replace(baseline=getattr(given, "baseline", None))
    found = Grid(opened(given, withhold=lambda _: True), chosen)
    for words in (*found.warnings, *found.omissions):
        warn(words)
    return found
