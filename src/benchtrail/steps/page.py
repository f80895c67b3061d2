"""Builds the offline page."""

from benchtrail.page import folder
from benchtrail.provenance.jobs import Job
from benchtrail.provenance.settings import PageSettings
from benchtrail.provenance.snapshot import Snapshot
from benchtrail.steps.output import Done


def run(job: Job[PageSettings]) -> Done:
    return Done(side_files=[folder.build(Snapshot(job.workspace), job.settings.publish)])
