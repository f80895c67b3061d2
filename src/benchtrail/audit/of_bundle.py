"""Audits a bundle anywhere: its members, its signature, and then its numbers as in a workspace."""

import json
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from benchtrail.audit.walk import Absent, Audit, Finding, Result
from benchtrail.benchmarks.registry import UnknownType
from benchtrail.config.document import Document
from benchtrail.core import layout
from benchtrail.core.errors import BenchtrailError, first_line, warn
from benchtrail.core.records import NewerFormat
from benchtrail.core.run import Run
from benchtrail.project import Project
from benchtrail.provenance import dag
from benchtrail.provenance.bundle import archive, signature, statement
from benchtrail.provenance.bundle.scratch import Scratch
from benchtrail.provenance.bundle.statement import Predicate
from benchtrail.provenance.jobs import AnyJob
from benchtrail.provenance.receipts import Receipt

# Whatever its config says, a bundle leads to no command, no weights and no download.
NEVER_OBEYED = ("serve", "weights", "api_key_env", "headers", "python", "adapter", "interpreter")


@dataclass
class BundleResult(Result):
    signed: bool = False
    signers: list[str] = field(default_factory=list)
    withheld: bool = False
    tries: dict[str, int] = field(default_factory=dict)
    stand_ins: list[str] = field(default_factory=list)


def audit(path: Path, allowed: Path | None) -> BundleResult:
    scratch = Scratch()
    try:
        unpacked, result = archive.unpack(path, scratch.root), BundleResult()
        result.findings = [
            Finding(name, why, []) for name, why in sorted(unpacked.problems.items())
        ]
        if not (stated := unpacked.statement):
            return result
        about, result.files_hashed = stated.predicate, len(stated.members)
        result.signed, result.withheld, result.tries = about.signed, about.withheld, about.tries
        result.stand_ins = sorted(about.stand_ins)
        if statement.SIGNATURE not in unpacked.problems:
            _check_signature(result, scratch, allowed)
        if not unpacked.problems.keys() - {statement.SIGNATURE}:
            scratch.describe(stated)
            numbers = of_unpacked(scratch, about)
            result.findings += numbers.findings
            result.unchecked, result.other_scorer = numbers.unchecked, numbers.other_scorer
            result.jobs_recomputed = numbers.jobs_recomputed
        return result
    finally:
        scratch.discard()


def of_unpacked(scratch: Scratch, about: Predicate) -> Result:
    try:
        result = _Audit(_project(scratch), about).run()
    except (NewerFormat, UnknownType):  # which the auditor can mend
        raise
    except Exception as error:  # anything may be in a bundle whose hashes are in order
        problem = f"and the receipts cannot be made sense of ({first_line(error)})"
        return Result([Finding(layout.CONFIG, problem, [])])
    if not about.withheld:
        result.findings += [f for f in result.unchecked if isinstance(f, Absent)]
        result.unchecked = [f for f in result.unchecked if not isinstance(f, Absent)]
    return result


class _Audit(Audit):
    def __init__(self, project: Project, about: Predicate) -> None:
        super().__init__(project)
        self._about = about

    def _if_repeatable(self, job: AnyJob) -> Receipt | None:
        """The config has no address or path, so the receipts say who was asked, and from where."""
        if (receipt := self._receipt(job)) and job.step in (dag.DOWNLOAD, dag.INFER, dag.JUDGE):
            job.settings = job.step.settings.of(receipt.settings)
        elif receipt and job.step is dag.RENDER:
            job.settings.embedder_revision = receipt.settings.get("embedder_revision")
        receipt = super()._if_repeatable(job)
        if receipt and job.name in self._about.unrepeatable and job.step is not dag.REPORT:
            problem = "rests on a local path or an address that was taken out"
            self._result.unchecked.append(Finding(job.outputs[0], problem, self._tainted[job.name]))
            return None
        return receipt


def _project(scratch: Scratch) -> Project:
    values = json.loads((scratch / layout.CONFIG).read_bytes())
    for entry in (*values["models"].values(), *values.get("judges", {}).values()):
        if any(key in entry for key in NEVER_OBEYED):
            raise BenchtrailError("it names a command, weights or a key")
    for name, entry in values["benchmarks"].items():
        if entry.get("type", name) in ("mmtr", "armbench") and not entry.get("wording"):
            entry["wording"] = "ours"
        if entry.get("wording") == "authors":
            raise BenchtrailError("it asks for a download")
    return Project(Document(layout.CONFIG, values), scratch, Run(scratch))


def _check_signature(result: BundleResult, scratch: Scratch, allowed: Path | None) -> None:
    signed = (scratch / statement.NAME).read_bytes()
    file = scratch / statement.SIGNATURE
    problem = ""
    if not result.signed:
        problem = "is missing: nobody signed this bundle" if allowed else ""
    elif not allowed and not shutil.which("ssh-keygen"):
        warn("the signature is not checked, since ssh-keygen is not installed.")
    elif not signature.is_intact(signed, file):
        problem = "is no signature of this statement"
    elif allowed:
        result.signers = signature.signers(signed, file, allowed)
        problem = "" if result.signers else f"was made with a key that {allowed} does not allow"
    if problem:
        result.findings.append(Finding(statement.SIGNATURE, problem, []))
