"""benchtrail bundle"""

from argparse import Namespace

from benchtrail.audit.bundling import Bundling
from benchtrail.cli import output
from benchtrail.errors import counted, some, warn
from benchtrail.history import conflicts
from benchtrail.project import Project


def main(given: Namespace) -> int:
    conflicts.check(given.workspace)
    project = Project.load(workspace=given.workspace)
    with project.run.hold_workspace():
        withhold = given.withhold or project.config.report.publish
        about = Bundling(project, withhold).write(given.output, given.sign)
    size = given.output.stat().st_size / 1e6
    output.say(
        f"Wrote {given.output} ({size:,.1f} MB, {'signed' if about.signed else 'unsigned'})."
    )
    if withhold:
        why = "" if given.withhold else ", as `report.publish` asks"
        output.say(f"Questions, references, replies and images are withheld{why}.")
    elif about.stand_ins:
        output.say(f"Paths or addresses were taken out of {counted(len(about.stand_ins), 'file')}.")
    if about.unrepeatable:
        warn(f"{some(about.unrepeatable, 4)} rest on a path or an address, so an audit skips them.")
    return 0
