"""benchtrail upgrade"""

from argparse import Namespace

from benchtrail import __version__, layout
from benchtrail.cli import output
from benchtrail.workflow.upgrade import Upgrade, upgrade


def main(given: Namespace) -> int:
    done = upgrade(given.workspace)
    if done == Upgrade():
        output.say(f"The workspace is up to date with benchtrail {__version__}.")
        return 0
    output.say(*(f"Wrote {name}" for name in done.written))
    output.say(*(f"Removed {name}" for name in done.removed))
    for name, diff in done.kept.items():
        output.say("", f"Kept {name}, which you have edited. Merge what you need from:", diff)
    for name, place in done.moved.items():
        output.say("", f"Moved {name}, which you have edited, to {place}.", _advice(name))
    for name in done.own_rules:
        output.say("", f'{name} is your own. To use it, add `include: "{name}"` to the Snakefile.')
    output.say(
        "",
        "Commit these changes. The next run repeats every step from the stored replies.",
        f"What else has changed: {layout.starter() / 'CHANGELOG.md'}",
    )
    return 0


def _advice(name: str) -> str:
    if name.startswith("scripts/"):
        return (
            "It no longer runs, so numbers that your edit changed will change back. A benchmark "
            "of your own can score in any way: see docs/own-benchmarks.md in the manual."
        )
    if name.startswith("rules/"):
        return (
            "It no longer applies. Copy any rules of your own to the end of the Snakefile, and set "
            "threads or resources in a profile."
        )
    return (
        "Copy your own rules, includes and hooks to the end of the new one. Leave out "
        "`flow.start()`, `flow.finish()` and `flow.fail()`, which now run by themselves."
    )
