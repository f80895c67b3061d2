"""benchtrail handover"""

from argparse import Namespace

from benchtrail import dvc_internals
from benchtrail.cli import output
from benchtrail.errors import BenchtrailError
from benchtrail.run import Run


def main(given: Namespace) -> int:
    if not (lock := Run(given.workspace).lock_workspace()):
        raise BenchtrailError("A run is at work in this workspace. Stop it, or wait for it.")
    with lock:
        dvc_internals.commit_what_exists(given.workspace.root)
    output.say(
        "dvc.lock records the results so far. Now `dvc push`, `git add -A`, commit and push."
    )
    return 0
