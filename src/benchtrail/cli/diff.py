"""benchtrail diff"""

from argparse import Namespace
from pathlib import Path

from benchtrail.cli import output, results
from benchtrail.core import files
from benchtrail.core.errors import BenchtrailError
from benchtrail.provenance import snapshot
from benchtrail.provenance.history import conflicts
from benchtrail.results.diff import between
from benchtrail.results.leaderboard import Leaderboard
from benchtrail.views import changes


def diff(given: Namespace) -> int:
    if isinstance(given.html, Path) and snapshot.is_revision(given.workspace, given.html.name):
        raise BenchtrailError(
            f"--html would write to '{given.html.name}'. Put it after the revisions."
        )
    if not given.new:  # first, since the older side may hold the same markers
        conflicts.check(given.workspace)
    sides = [snapshot.at(given.workspace, revision) for revision in (given.old, given.new)]
    withholds = bool(given.html or given.markdown) and results.withholds(sides[1])
    found = between(*(Leaderboard.open(side, withholds) for side in sides))
    if given.json:
        output.say_json(changes.as_json(found))
    elif given.html:
        from benchtrail.views.page import changes as page

        if given.html == "-":
            output.emit(page.document(found))
        else:
            files.write(given.html, page.document(found))
            output.say(f"Wrote {given.html}")
    else:
        write = changes.as_markdown if given.markdown else changes.for_terminal
        output.say(*write(found, given.all))
    if not given.fail_on_regression:
        return 0
    if not found.is_reliable:
        raise results.cannot_gate()
    return int(any(change.is_regression(given.alpha) for change in found.changes))
