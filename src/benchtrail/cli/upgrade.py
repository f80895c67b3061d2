"""benchtrail upgrade"""

from argparse import Namespace

from benchtrail import __version__
from benchtrail.cli import output
from benchtrail.errors import counted
from benchtrail.workflow.upgrade import upgrade


def main(given: Namespace) -> int:
    done = upgrade(given.workspace)
    output.say(*(f"Wrote {name}" for name in done.written))
    output.say(*(f"Removed {name}" for name in done.removed))
    for name, diff in done.edited.items():
        output.say("", f"Kept {name}, which you have edited. It differs from the new one:", diff)
    if done.edited:
        output.say(
            "",
            f"{counted(len(done.edited), 'edited file')} kept, and the workflow still runs. Merge "
            "the changes by hand, or move a file aside and upgrade again to get the new one.",
        )
    elif done.written or done.removed:
        output.say("Commit these files. The next run repeats every step, and buys nothing.")
    else:
        output.say(f"The workflow files are up to date with benchtrail {__version__}.")
    return 0
