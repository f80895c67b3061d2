"""Builds the offline page."""

from benchtrail.page import folder
from benchtrail.project import Project
from benchtrail.provenance.jobs import Job
from benchtrail.provenance.snapshot import Snapshot
from benchtrail.steps.entry import Done


def run(project: Project, job: Job) -> Done:
    return Done(also_wrote=[folder.build(Snapshot(), job.settings["publish"])])
