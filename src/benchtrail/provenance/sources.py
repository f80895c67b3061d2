"""What jobs take in from outside results/: folders, the Hub and predictions files."""

import os
from functools import cache, partial

from benchtrail.core import layout
from benchtrail.core.errors import warn
from benchtrail.data import hashlist, pins
from benchtrail.data.hashlist import Listing
from benchtrail.data.release import IsUnwanted, Release, SampleKey, Source, search_digest
from benchtrail.provenance import dag, folders, predictions_files, programs, receipts
from benchtrail.provenance.facts import DownloadFacts, InferFacts, VerifyFacts
from benchtrail.provenance.folders import Download
from benchtrail.provenance.jobs import AnyJob
from benchtrail.provenance.receipts import HashOf, Receipt


def changed(job: AnyJob, receipt: Receipt, hash_of: HashOf) -> list[str]:
    """The files that differ from what the job took in. A predictions file or a whole folder that
    is absent is no change, since its copy serves."""
    if job.step is dag.INFER:
        by_task = predictions_files.changed(job, receipt, hash_of)
        return [*map(os.path.commonpath, by_task.values()), *changed_code(job, receipt, hash_of)]
    if job.step is dag.VERIFY:
        are_wanted = not all(map(unwanted(job), VerifyFacts.of(receipt.facts).bad_rows))
        return [job.kind.settings.common("errata") or layout.CONFIG] if are_wanted else []
    if job.step is not dag.DOWNLOAD or job.settings.source == "sample" or not job.output.exists():
        return []
    listing, facts = hashlist.read(job.output), DownloadFacts.of(receipt.facts)
    if job.settings.source == "hub":
        return [] if matches_pin(job, facts, listing) else [layout.SOURCES_LOCK]
    root = folders.root_of(job)
    if not root.is_dir():
        return []
    comparison = folders.Comparison(job, listing, hash_of)
    if comparison.lacking:
        warn(f"{root} lacks files, so the copy under results/data/ serves for them.")
    patterns = [
        pattern
        for pattern, found in (facts.searches or {}).items()
        if search_digest(comparison.source.matching(pattern)) != found
    ]
    return [f"{root}/{name}" for name in (*comparison.changed, *patterns)]


def changed_code(job: AnyJob, receipt: Receipt, hash_of: HashOf | None = None) -> list[str]:
    """Of a user's programs. Without `hash_of`, it also asks their Python what is installed."""
    own = job.settings.programs if job.step is dag.INFER else []
    made = InferFacts.of(receipt.facts).code if own else {}
    changes = partial(programs.changes, job.project, job.model, made=made, hash_of=hash_of)
    return [name for program in own for name in changes(program)]


def check_present(job: AnyJob, receipt: Receipt | None) -> None:
    """Where a folder or a file is absent, a copy of that very one may serve."""
    earlier = job.step.settings.of(receipt.settings) if receipt else None
    absent = []
    is_folder = job.step is dag.DOWNLOAD and job.settings.source == "folder"
    if is_folder and not folders.root_of(job).is_dir():
        written, known = job.kind.settings.source, earlier and earlier.path == job.settings.path
        problem = f"there is no folder {written}. Write `sample`, `hub` or a folder's path."
        absent.append((written, known, ("benchmarks", job.benchmark, "source"), problem))
    for task, named in (predictions_files.named(job) if job.step is dag.INFER else {}).items():
        before = (earlier and earlier.predictions) or {}
        # The copies are one whole, and cannot stand in for some of the files.
        known = before.get(task) == job.settings.predictions[task] and not any(named.values())
        for name in (name for name, paths in named.items() if not paths):
            keys = ("models", job.model, "predictions")
            problem = f"there is no file {name}. Name a file, a folder of tables or a pattern."
            absent.append((name, known, keys, problem))
    for path, known, keys, problem in absent:
        if not known:
            raise job.project.error(keys, problem)
        warn(f"{path} is absent, so the copy under results/data/ serves for it.")


def release(job: AnyJob, source: Source) -> Release:
    return Release(source, origin(job), unwanted(job))


def unwanted(job: AnyJob) -> IsUnwanted:
    """Whether `samples` or an erratum excludes a sample, so that its faults need stop nothing."""
    named = set(job.kind.settings.samples or ())

    @cache
    def excluded() -> set[SampleKey]:
        errata = job.project.errata(job.base)
        rows = [erratum for _, erratum in errata.rows if erratum.answer is None] if errata else []
        # pandas writes the id 7 as 7.0.
        return {
            (e.task, id_) for e in rows for id_ in (e.sample_id, e.sample_id.removesuffix(".0"))
        }

    return lambda key: bool(named and key[1] not in named) or key in excluded()


def bad_rows(job: AnyJob) -> list[SampleKey]:
    """The faulty samples that `verify` passed over. Errata and predictions may still name them."""
    receipt = receipts.read(job.workspace, dag.VERIFY.job_name(job.base, ""))
    return VerifyFacts.of(receipt.facts).bad_rows if receipt else []


def origin(job: AnyJob) -> str:
    """Errors name the file that the user can mend, not our copy of it."""
    given = job.kind.settings
    special = {"sample": layout.data(job.benchmark), "hub": given.repo or job.kind.repo}
    return str(special.get(given.source, given.source)).rstrip("/")


def matches_pin(job: Download, facts: DownloadFacts, listing: Listing) -> bool:
    pin = pins.read(job.workspace).get(f"{job.settings.repo}@{job.settings.revision}", {})
    pinned = pin.get("files", {})
    return (
        pin.get("commit") == facts.commit
        and pin.get("digest") == hashlist.digest(pinned)
        and listing.items() <= pinned.items()
    )
