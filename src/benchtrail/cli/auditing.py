"""The commands that make and check a proof: bundle and audit."""

import dataclasses
from argparse import Namespace

from benchtrail.audit import of_bundle
from benchtrail.audit.bundling import Bundling
from benchtrail.audit.walk import Audit, Finding, OtherWeights, Result
from benchtrail.cli import output
from benchtrail.core import dvc_internals
from benchtrail.core.errors import BenchtrailError, counted, listing, some, warn
from benchtrail.project import Project
from benchtrail.provenance.history import conflicts

MISSING_SHOWN, TAINTS_SHOWN = 20, 12


def bundle(given: Namespace) -> int:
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


def audit(given: Namespace) -> int:
    if given.bundle:
        return _of_bundle(given)
    if given.signers:
        raise BenchtrailError("--signers is for a bundle. Give its FILE too.")
    root, merging = given.workspace.root, conflicts.advice(given.workspace)
    if words := merging or dvc_internals.lock_warning(root):
        warn(words)
    result = Audit(Project.load(workspace=given.workspace)).run()
    if given.json:
        return _as_json(result)
    for finding in result.findings:
        output.say(f"FINDING {finding.file} {finding.problem}", f"  taints: {_taints(finding)}")
    if result.findings and all(isinstance(found, OtherWeights) for found in result.findings):
        output.say("Put the earlier weights back, or run the workflow to ask the present ones.")
    elif result.findings and not merging:
        output.say(dvc_internals.remedy(root))
    return _conclude(result, f"not here. {dvc_internals.remedy(root)}")


def _of_bundle(given: Namespace) -> int:
    result = of_bundle.audit(given.bundle, given.signers)
    if given.json:
        return _as_json(result)
    for finding in result.findings:
        output.say(f"FINDING {finding.file} {finding.problem}")
        output.say(*([f"  taints: {_taints(finding)}"] if finding.taints else []))
    if result.signers:
        output.say(f"Signed by {', '.join(result.signers)}.")
    elif not given.signers and not result.findings:
        unknown = "It is signed; --signers tells by whom." if result.signed else "It is not signed."
        output.say(f"{unknown} Anyone can make a bundle that is consistent.")
    if several := [f"{cell} ({count})" for cell, count in result.tries.items() if count > 1]:
        output.say(f"Its maker knew of several settings that were tried for {some(several, 10)}.")
    if result.stand_ins and not result.withheld:
        output.say(f"Paths or addresses were taken out of {some(result.stand_ins, 3)}.")
    withheld = "withheld. The numbers were recomputed from the scores of single samples."
    return _conclude(
        result, withheld if result.withheld else "made with a path that was taken out."
    )


def _as_json(result: Result) -> int:
    output.say_json({"status": result.status, **dataclasses.asdict(result)})
    return result.status


def _conclude(result: Result, why_unchecked: str) -> int:
    for scores in result.other_scorer:
        output.say(f"OTHER SCORER {scores.file} {scores.problem}.")
        if scores.changes:
            output.say(listing("  The present scorer gives:", [f"  {c}" for c in scores.changes]))
    if result.unchecked:
        files = [f"{missing.file} (behind {_taints(missing)})" for missing in result.unchecked]
        heading = f"UNCHECKED: {counted(len(files), 'file')} {why_unchecked}"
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
