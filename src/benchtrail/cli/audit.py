"""benchtrail audit"""

import dataclasses
from argparse import Namespace

from benchtrail import dvc_internals
from benchtrail.audit.walk import Audit, Finding
from benchtrail.cli import output
from benchtrail.errors import counted, listing, some, warn
from benchtrail.history import conflicts
from benchtrail.project import Project

MISSING_SHOWN, TAINTS_SHOWN = 20, 12


def main(given: Namespace) -> int:
    root, merging = given.workspace.root, conflicts.advice(given.workspace)
    if words := merging or dvc_internals.lock_warning(root):
        warn(words)
    result = Audit(Project.load(workspace=given.workspace)).run()
    if given.json:
        output.say_json({"status": result.status, **dataclasses.asdict(result)})
        return result.status
    for finding in result.findings:
        output.say(f"FINDING {finding.file} {finding.problem}", f"  taints: {_taints(finding)}")
    if result.findings and all("weights changed" in found.problem for found in result.findings):
        output.say("Put the earlier weights back, or run the workflow to ask the present ones.")
    elif result.findings and not merging:
        output.say(dvc_internals.remedy(root))
    for scores in result.other_scorer:
        output.say(f"OTHER SCORER {scores.file} {scores.problem}.")
        if scores.changes:
            output.say(listing("  The present scorer gives:", [f"  {c}" for c in scores.changes]))
    if result.unchecked:
        files = [f"{missing.file} (behind {_taints(missing)})" for missing in result.unchecked]
        heading = f"UNCHECKED: {counted(len(files), 'file')} not here. {dvc_internals.remedy(root)}"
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
