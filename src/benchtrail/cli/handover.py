"""benchtrail handover"""

from argparse import Namespace

from benchtrail import dvc_internals
from benchtrail.cli import output
from benchtrail.run import Run


def main(given: Namespace) -> int:
    with Run(given.workspace).hold_workspace():
        dvc_internals.commit_what_exists(given.workspace.root)
    output.say(
        "dvc.lock records the results so far. Now `dvc push`, `git add -A`, commit and push."
    )
    return 0
