"""benchtrail clean"""

from argparse import Namespace

from benchtrail.cli import output
from benchtrail.errors import listing
from benchtrail.history import replies
from benchtrail.inference.journal import Journal
from benchtrail.project import Project
from benchtrail.provenance import retired
from benchtrail.provenance.jobs import Jobs


def main(given: Namespace) -> int:
    project = Project.load(workspace=given.workspace)
    with project.run.hold_workspace():
        if not (names := retired.names(jobs := Jobs(project))):
            output.say("Everything under results/ belongs to the config.")
            return 0
        if given.dry_run:
            output.say(listing("This would remove the files and receipts of:", names))
            return 0
        replies.adopt_checked_out(jobs, [], Journal(project.workspace))
        retired.remove(project.workspace, names)
    output.say(
        listing("Removed the files and receipts of:", names),
        "Their replies stay in the journal and in history. Run `dvc repro`, and commit.",
    )
    return 0
