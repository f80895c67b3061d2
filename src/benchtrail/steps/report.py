"""Writes the numbers, and clears away what cells outside the config have left."""

import sys

from benchtrail import __version__
from benchtrail.core import files, interrupts, layout
from benchtrail.core.errors import some
from benchtrail.core.hashing import Hashes
from benchtrail.core.text import natural
from benchtrail.provenance import retired
from benchtrail.provenance.history import unfinished
from benchtrail.provenance.jobs import Job, Jobs
from benchtrail.provenance.settings import ReportSettings
from benchtrail.provenance.snapshot import Snapshot
from benchtrail.results.derivations import DERIVATIONS
from benchtrail.results.leaderboard import Leaderboard
from benchtrail.steps.output import Done
from benchtrail.views.files import of_report


def run(job: Job[ReportSettings]) -> Done:
    made, workspace = compute(job), job.workspace
    interrupts.check(job.project.run)
    for path, content in made.items():
        files.write(workspace / path, content)
    if names := retired.leftovers(Jobs(job.project), Hashes(workspace)):
        retired.remove(workspace, names)
        print(
            f"report: removed {some(names, 6)}, which the config no longer has. Replies that were "
            "bought here or pushed are kept, so putting a cell back is free.",
            file=sys.stderr,
        )
    if not job.project.is_overridden:
        unfinished.discard_all(workspace)
    return Done(side_files=[layout.MODELS])


def compute(job: Job[ReportSettings], release: str = __version__) -> dict[str, bytes]:
    """With the derivations that `release` had."""
    known = [each for each in DERIVATIONS if natural(each.since)[1] <= natural(release)[1]]
    source = Snapshot(job.workspace)
    return of_report(
        Leaderboard(source, job.settings, stale=(), recomputes=True, derivations=known)
    )
