"""Walks the receipts from the summary down."""

import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from benchtrail.audit import older_scorer, recompute
from benchtrail.core import files, layout
from benchtrail.core.errors import some
from benchtrail.core.hashing import hash_file
from benchtrail.core.progress import track
from benchtrail.core.records import Record
from benchtrail.project import Project
from benchtrail.provenance import dag, receipts, sources, staleness
from benchtrail.provenance.jobs import AnyJob, Jobs
from benchtrail.provenance.receipts import Receipt
from benchtrail.provenance.snapshot import Snapshot


@dataclass
class Finding:
    file: str
    problem: str
    taints: list[str]  # cells as benchmark/model, or single numbers


class Absent(Finding):
    """A file that is not here."""


class OtherWeights(Finding):
    """A job whose model has other weights now."""


@dataclass
class Rescored(Finding):
    changes: list[str]  # what the present scorer gives otherwise


@dataclass
class Result:
    findings: list[Finding] = field(default_factory=list)
    unchecked: list[Finding] = field(default_factory=list)
    other_scorer: list[Rescored] = field(default_factory=list)
    files_hashed: int = 0
    jobs_recomputed: int = 0

    @property
    def status(self) -> int:
        return 1 if self.findings else 2 if self.unchecked or self.other_scorer else 0


class Audit:
    def __init__(self, project: Project) -> None:
        jobs, self._workspace, self._result = Jobs(project), project.workspace, Result()
        self._all, self._snapshot = jobs, Snapshot(project.workspace)
        self._jobs = [job for job in jobs.all if job.step is not dag.PAGE]
        self._hash = cache(self._hash_afresh)
        self._receipts: dict[str, Receipt | None] = {}
        self._whole: set[str] = set()  # jobs whose files are all here and unaltered
        self._tainted: dict[str, list[str]] = {}
        for score in jobs.of(dag.SCORE):
            for job in (jobs.get(dag.REPORT), *score.upstream, score):
                self._tainted.setdefault(job.name, []).append(f"{score.benchmark}/{score.model}")

    def run(self) -> Result:
        for name in track(receipts.stored(self._workspace), "hash"):
            self._check_files(name)
        self._check_images()
        repeatable = {job: receipt for job in self._jobs if (receipt := self._if_repeatable(job))}
        for job, problems in recompute.each(repeatable).items():
            self._result.jobs_recomputed += 1
            for problem in problems:
                self._note(job, problem)
        self._result.files_hashed = self._hash.cache_info().currsize - len(self._result.unchecked)
        return self._result

    def _hash_afresh(self, path: str) -> str | None:
        sha = hash_file(self._workspace / path)
        return sha and self._workspace.original(path, sha)

    def _note(self, job: AnyJob, problem: recompute.Problem) -> None:
        file, words, numbers, changes = problem
        cells = (score for score in self._all.of(dag.SCORE) if job in score.upstream)
        scoring = next(cells, None) if older_scorer.covers(job) else None
        scored = scoring and self._receipt(scoring)
        if scoring and scored and older_scorer.is_other(scoring, scored):
            words, changes = older_scorer.reproduced_by(scoring, scored), [f"{file} {words}"]
        if changes is None:
            self._find(job.name, file, words, numbers)
        else:
            self._result.other_scorer.append(
                Rescored(file, words, self._tainted[job.name], changes)
            )

    def _find(self, job: str, path: str, problem: str, numbers: list[str] | None = None) -> None:
        self._result.findings.append(Finding(path, problem, numbers or self._tainted.get(job, [])))

    def _miss(self, job: str, path: str) -> None:
        if job in self._tainted:
            self._result.unchecked.append(Absent(path, "is not here", self._tainted[job]))

    def _check_files(self, name: str) -> None:
        path = layout.receipt(name)
        self._receipts[name] = None
        try:
            receipt = self._snapshot.receipt(name)
        except receipts.DamagedReceipt:
            receipt = None
        if receipt is None:
            return self._find(name, path, "was altered: it does not match its seal")
        if receipt.job != name:
            return self._find(name, path, f"is the receipt of another job, {receipt.job}")
        self._receipts[name], written = receipt, receipt.files(self._workspace, self._hash)
        differing = [file for file, sha in written if self._hash(file) != sha]
        for file in differing:
            if self._hash(file) is None:
                self._miss(name, file)
            else:
                dropped = (
                    "" if name in self._tainted else ". No cell uses it, so the next run removes it"
                )
                self._find(name, file, f"differs from the hash that {path} vouches for{dropped}")
        if not differing:
            self._whole.add(name)

    def _check_images(self) -> None:
        """These are named by their own hash, converted ones included."""
        found = {finding.file for finding in self._result.findings}
        for name in files.names_under(self._workspace / layout.IMAGES):
            path = f"{layout.IMAGES}/{name}"
            if (
                re.fullmatch(r"[0-9a-f]{64}", Path(name).stem)
                and path not in found
                and self._hash(path) != Path(name).stem
            ):
                self._find("", path, "differs from the hash in its name")

    def _if_repeatable(self, job: AnyJob) -> Receipt | None:
        """Notes what is stale about the job, and gives its receipt if it can be repeated."""
        if (receipt := self._receipt(job)) is None:
            if job.name not in self._receipts and (self._workspace / layout.SUMMARY).exists():
                problem = "is missing: it was deleted, or the workflow has not run this job"
                self._find(job.name, layout.receipt(job.name), problem)
            elif job.name not in self._receipts:
                self._miss(job.name, layout.receipt(job.name))
            return None
        earlier = [*map(self._receipt, job.upstream if job.step.cites else job.needs)]
        stale = self._why_stale(job, receipt, earlier)
        finding = OtherWeights if _has_other_weights(job, receipt) else Finding
        for reason in stale:
            problem = f"is out of date: {reason}"
            self._result.findings.append(
                finding(job.outputs[0], problem, self._tainted.get(job.name, []))
            )
        if job.step is dag.SCORE and older_scorer.is_impossible(job, receipt):
            problem = f"was altered: its code had no scorer of version {receipt.code.scorer}"
            self._find(job.name, layout.receipt(job.name), problem)
        if stale or not job.step.follows_from:
            return None
        if receipt.settings != job.settings.record():
            job.settings = job.settings.earlier_form()
        if job.step is dag.VERIFY:
            has_inputs = job.needs[0].name in self._whole
        else:
            unaltered = (self._hash(path) == sha for path, sha in receipt.read.items())
            has_inputs = all(earlier) and all(unaltered)
        # An altered summary is still repeated, to name the very numbers.
        has_outputs = job.name in self._whole or job.step is dag.REPORT
        return receipt if has_inputs and has_outputs else None

    def _why_stale(self, job: AnyJob, receipt: Receipt, earlier: list[Receipt | None]) -> list[str]:
        reasons = []
        if not staleness.has_same_settings(job, receipt):
            reasons.append(f"the config has changed since ({_edits(job, receipt.settings)})")
        latest = {path: sha for r in earlier if r for path, sha in r.wrote.items()}
        if outdated := [p for p, sha in receipt.read.items() if latest.get(p, sha) != sha]:
            reasons.append(f"it was made from another version of {some(outdated, 5)}")
        if reasons:
            return reasons
        if set(receipt.read) != set(job.reads):
            return ["it was made from other files than the config asks for"]
        if all(earlier) and receipt.basis != staleness.basis(job, self._receipt):
            return ["receipts that it rests on have changed since"]
        if self._hash(job.outputs[0]) != receipt.wrote.get(job.outputs[0]):
            return []
        changed = sources.changed(job, receipt, self._hash)
        return [f"{path} has changed since" for path in changed[:20]]

    def _receipt(self, job: AnyJob) -> Receipt | None:
        return self._receipts.get(job.name)


def _edits(job: AnyJob, before: Record) -> str:
    if job.step is dag.REPORT and (cells := before["cells"].keys() ^ job.settings.cells.keys()):
        return f"added or removed: {', '.join(sorted(cells))}"
    edits = job.step.settings.edits(before, job.settings.record())
    return "; ".join([words for edit in edits for words in edit.words()][:5])


def _has_other_weights(job: AnyJob, receipt: Receipt) -> bool:
    before, now = job.step.settings.of(receipt.settings).targets, job.settings.targets
    return any(
        role in now and to.weights not in (None, now[role].weights) for role, to in before.items()
    )
