"""benchtrail audit"""

import dataclasses
from argparse import Namespace

from benchtrail import dvc_internals
from benchtrail.audit.walk import Audit, Finding
from benchtrail.cli import output
from benchtrail.errors import counted, listing, some, warn
from benchtrail.project import Project

MISSING_SHOWN, TAINTS_SHOWN = 20, 12
REMEDY = "After a Git checkout, `dvc pull` gets that version's files. After an edit, `dvc repro`."


def main(given: Namespace) -> int:
    result = Audit(Project.load(workspace=given.workspace)).run()
    if behind := dvc_internals.lock_warning(given.workspace.root):
        warn(behind)
    if given.json:
        output.say_json({"status": result.status, **dataclasses.asdict(result)})
        return result.status
    for finding in result.findings:
        output.say(f"FINDING {finding.file} {finding.problem}", f"  taints: {_taints(finding)}")
    if result.findings:
        output.say(REMEDY)
    if result.unchecked:
        files = [f"{missing.file} (behind {_taints(missing)})" for missing in result.unchecked]
        heading = (
            f"UNCHECKED: {counted(len(files), 'file')} not here. Run `dvc pull`, or the workflow."
        )
        output.say(listing(heading, files, MISSING_SHOWN))
    verdict = [
        "Every number follows from its inputs.",
        f"{counted(len(result.findings), 'finding')}.",
        "No finding, but the audit is incomplete.",
    ][result.status]
    hashed, repeated = counted(result.files_hashed, "file"), counted(result.jobs_recomputed, "job")
    output.say(f"Hashed {hashed} and recomputed {repeated}. {verdict}")
    return result.status


def _taints(finding: Finding) -> str:
    return some(finding.taints, TAINTS_SHOWN) or "no number"
