"""Makes a bundle, and audits it before it is written."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from benchtrail import __version__
from benchtrail.audit import bundled_config, of_bundle
from benchtrail.audit.privacy import Redactor
from benchtrail.benchmarks import controls, wording
from benchtrail.config.meaning import without_answers
from benchtrail.core import files, layout, records
from benchtrail.core.errors import BenchtrailError, listing
from benchtrail.core.hashing import hash_file, sha256
from benchtrail.core.progress import track
from benchtrail.project import Project
from benchtrail.provenance import dag, receipts, staleness
from benchtrail.provenance.bundle import archive, signature, statement
from benchtrail.provenance.bundle.scratch import Scratch
from benchtrail.provenance.bundle.statement import Predicate, Statement
from benchtrail.provenance.history import tries
from benchtrail.provenance.jobs import AnyJob, Jobs
from benchtrail.provenance.receipts import Receipt
from benchtrail.provenance.settings import ScoreSettings
from benchtrail.results.rows import Scored

NOT_READY = "Run the workflow, or `dvc pull`; `benchtrail audit` tells more. No bundle was written."


class Bundling:
    def __init__(self, project: Project, withhold: bool) -> None:
        self._project, self._withhold, self._redact = project, withhold, Redactor(project)
        self._jobs = [job for job in Jobs(project).all if job.step is not dag.PAGE]
        self._members: dict[str, str] = {}
        self._stand_ins: dict[str, str] = {}
        self._redacted: set[AnyJob] = set()
        self._choices: dict[tuple[object, ...], list[str]] = defaultdict(list)

    def write(self, path: Path, key: Path | None) -> Predicate:
        if staleness.edited(Jobs(self._project)):
            raise BenchtrailError(f"The results are not those of the present config. {NOT_READY}")
        for name, kind in self._project.benchmarks.items():
            if self._withhold and kind.slices_show_answers:
                problem = "its slices would show the answers. Take that column out."
                raise self._project.error(("benchmarks", name), problem)
        self._scratch = Scratch()
        try:
            self._gather()
            stated = self._audited(is_signed=key is not None)
            content = stated.encode()
            files.write(self._scratch / statement.NAME, content)
            if key:
                files.write(self._scratch / statement.SIGNATURE, signature.sign(content, key))
            own = [statement.NAME, *([statement.SIGNATURE] if key else [])]
            archive.write(path, self._scratch.root, [*own, *self._members])
            return stated.predicate
        finally:
            self._scratch.discard()

    def _gather(self) -> None:
        workspace, kept = self._project.workspace, dict[AnyJob, Receipt]()
        for job in track(self._jobs, "bundle"):
            if not (receipt := job.receipt()):
                raise BenchtrailError(f"{layout.receipt(job.name)} is missing. {NOT_READY}")
            for path, sha in receipt.files(workspace, lambda path: hash_file(workspace / path)):
                if self._is_wanted(job, path) and path not in self._members:
                    self._add_file(job, path, sha)
            kept[job] = shown = self._shown(job, receipt)
            if shown != receipt:
                self._redacted.add(job)
            shown.basis = receipt.basis and staleness.basis(job, kept.get)
            self._add(layout.receipt(job.name), receipts.encode(shown.record()))
        scoring = {
            (job.benchmark, job.model): ScoreSettings.of(receipt.settings)
            for job, receipt in kept.items()
            if job.step is dag.SCORE
        }
        for name, content in bundled_config.files(self._project, scoring, self._withhold).items():
            self._add(name, self._redact(content))

    def _is_wanted(self, job: AnyJob, path: str) -> bool:
        is_harmless = job.step is dag.REPORT or path == layout.wording(job.benchmark)
        return not self._withhold or is_harmless or (job.step is dag.SCORE and path in job.outputs)

    def _add_file(self, job: AnyJob, path: str, sha: str) -> None:
        source = self._project.workspace / path
        if hash_file(source) != sha:
            raise BenchtrailError(f"{path} is missing, or is not its receipt's. {NOT_READY}")
        if archive.PACKED_ALREADY.search(path):
            files.copy(source, self._scratch / path)
            self._members[path] = sha
            return
        content = shown = source.read_bytes()
        if self._withhold and job.step is dag.SCORE:
            lines = records.parse_lines(content.splitlines(), path, Scored)
            shown = b"".join(records.line(self._bare(job, line)) for line in lines)
        elif self._withhold and job.step is dag.RENDER and job.kind.authors:
            shown = job.kind.authors.wording.withheld().content()
        if (shown := self._redact(shown)) != content:
            self._stand_ins[path] = sha
            self._redacted.add(job)
        self._add(path, shown)

    def _bare(self, job: AnyJob, line: Scored) -> Scored:
        """Of the options that were chosen, it keeps only which are the same."""
        if line.chosen is not None:
            own = job.control.released_id(line.sample_id)
            seen = self._choices[job.base, job.model, line.task, own, line.repeat]
            seen += [line.chosen] if line.chosen not in seen else []
            line.chosen = str(seen.index(line.chosen))
        line.withhold()
        return line

    def _shown(self, job: AnyJob, receipt: Receipt) -> Receipt:
        record = json.loads(self._redact(records.encode(receipt.record())))
        if self._withhold and job.benchmark:
            record["settings"] = _with_stand_ins(record["settings"], job.kind.authors_texts)
        for name in ("settings", "facts") if self._withhold else ():
            stored = getattr(job.step, name).of(record[name])
            if (bare := without_answers(stored)) != stored:
                record[name] = bare.record()
        return Receipt.of(record)

    def _audited(self, is_signed: bool) -> Statement:
        """A job that fails only because something was taken out is declared, and any other
        finding is the workspace's own."""
        cells, known = map("/".join, self._project.cells), tries.counts(self._project.workspace)
        about = Predicate(
            benchtrail=__version__,
            signed=is_signed,
            withheld=self._withhold,
            tries={
                cell: known.get(cell, 1)
                for cell in cells
                if not controls.split(cell.split("/")[0])[1]
            },
            stand_ins=dict(sorted(self._stand_ins.items())),
        )
        stated = Statement(self._members, about)
        self._scratch.describe(stated)
        touched = [job for job in self._jobs if self._redacted & {job, *job.upstream}]
        excused = {
            name: job.name
            for job in touched
            if job.step is not dag.REPORT
            for name in (job.outputs[0], layout.receipt(job.name))
        }
        findings = of_bundle.of_unpacked(self._scratch, about).findings
        if unrepeatable := {excused[found.file] for found in findings if found.file in excused}:
            about.unrepeatable = sorted(unrepeatable)
            findings = of_bundle.of_unpacked(self._scratch, about).findings
        if findings:
            problems = [f"{finding.file} {finding.problem}" for finding in findings]
            raise BenchtrailError(
                f"{listing('The results fail an audit:', problems, 10)}\n{NOT_READY}"
            )
        return stated

    def _add(self, name: str, content: bytes) -> None:
        files.write(self._scratch / name, content)
        self._members[name] = sha256(content)


def _with_stand_ins(stored: Any, texts: dict[str, str]) -> Any:
    """The receipts of 0.2.0 have the authors' texts themselves."""
    if isinstance(stored, dict):
        return {name: _with_stand_ins(value, texts) for name, value in stored.items()}
    return wording.stand_in(stored) if stored in texts.values() else stored
