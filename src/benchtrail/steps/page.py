"""Builds the offline page."""

from benchtrail.provenance.jobs import Job
from benchtrail.provenance.settings import PageSettings
from benchtrail.provenance.snapshot import Snapshot
from benchtrail.results.leaderboard import Leaderboard
from benchtrail.steps.output import Done
from benchtrail.views.page import folder


def run(job: Job[PageSettings]) -> Done:
    source = Snapshot(job.workspace)
    leaderboard = Leaderboard(source, stale=(), withholds=job.settings.publish)
    return Done(side_files=[folder.build(leaderboard)])
