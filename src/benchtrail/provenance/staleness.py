"""Decides which jobs must run, from receipts and file contents. Times play no part."""

from pathlib import Path

from benchtrail import layout, run
from benchtrail.data import hashlist, pins
from benchtrail.data.folder import Folder, uncopied
from benchtrail.data.release import search_digest
from benchtrail.errors import warn
from benchtrail.hashing import Hashes
from benchtrail.project import Project
from benchtrail.provenance import code, receipts
from benchtrail.provenance.jobs import Job, Jobs
from benchtrail.provenance.receipts import HashOf
from benchtrail.records import Record


def stale_jobs(jobs: Jobs) -> set[str]:
    project, hashes = jobs.project, Hashes()
    kept = {job.name: receipts.read(job.name) for job in jobs.all}
    stale: set[str] = set()
    for job in jobs.all:
        receipt = kept[job.name]
        _check_sources_exist(project, job, receipt)
        if (
            receipt is None
            or any(need.name in stale for need in job.needs)
            or receipt["settings"] != job.settings
            or receipt["code"]["digest"] != code_digest(project, job)
            or receipt["read"] != {path: hashes(path) for path in (*job.inputs, *job.also_reads)}
            or not receipts.intact(receipt, hashes)
            or receipt.get("basis") != basis(job, kept)
            or changed_sources(project, job, receipt, hashes)
            or (run.retrying_failed() and receipt["facts"].get("failed"))
        ):
            stale.add(job.name)
    hashes.save()
    return stale


def code_digest(project: Project, job: Job) -> str:
    return code.digest(job.step, type(project.benchmarks[job.benchmark]) if job.benchmark else None)


def basis(job: Job, kept: dict[str, Record | None]) -> str | None:
    chain = [receipt for cited in job.cites if (receipt := kept.get(cited.name))]
    return receipts.basis(chain) if chain else None


def changed_sources(project: Project, job: Job, receipt: Record, hash_of: HashOf) -> list[str]:
    """The files outside results/ that differ from what the job took in. A predictions file or a
    whole folder that is absent is no change, since its copy serves."""
    if job.step == "infer":
        return [
            str(source)
            for task, source in predictions_files(project, job).items()
            if source.exists()
            and hash_of(str(source))
            != receipt["wrote"].get(layout.predictions(job.benchmark, job.model, task))
        ]
    if job.step != "download" or not Path(job.outputs[0]).exists():
        return []
    listing = hashlist.read(job.benchmark)
    if job.settings["source"] == "hub":
        return [] if matches_pin(job, receipt["facts"], listing) else [layout.SOURCES_LOCK]
    root = layout.user_path(project.benchmarks[job.benchmark].settings.source)
    if job.settings["source"] == "sample" or not root.is_dir():
        return []
    folder = Folder(root)
    if is_only_partly_here(job, folder, listing, receipt["facts"], hash_of):
        warn(f"{root} lacks files, so the copy under results/data/ serves for it.")
        return []
    changed = [
        name
        for name, sha in listing.items()
        if (hash_of(f"{root}/{name}") or hash_of(str(folder.fetch(name)))) != sha
    ]
    changed += [
        pattern
        for pattern, found in receipt["facts"].get("searches", {}).items()
        if search_digest(folder.matching(pattern)) != found
    ]
    return [f"{root}/{name}" for name in changed]


def is_only_partly_here(
    job: Job, folder: Folder, listing: dict[str, str], facts: Record, hash_of: HashOf
) -> bool:
    """As in a clone, where Git keeps a folder's table but not its images. In a workspace that has
    seen the folder whole, a missing file is a change."""
    if seen_whole(job).exists() or not Path(layout.uncopied(job.benchmark)).exists():
        return False
    here = {name: hash_of(str(path)) for name in listing if (path := folder.fetch(name))}
    known = {*listing, *uncopied(job.benchmark)}
    nothing_new = all(known.issuperset(folder.matching(p)) for p in facts.get("searches", ()))
    return here.items() < listing.items() and nothing_new


def seen_whole(job: Job) -> Path:
    return Path(layout.STATE, "folders", job.settings["path"])


def edited_since(jobs: Jobs) -> bool:
    """Whether the config or a source differs from what the results were made with."""
    hashes = Hashes()
    for job in (job for job in jobs.all if job.step != "page"):
        receipt = receipts.read(job.name)
        if not receipt or receipt["settings"] != job.settings:
            return True
        if changed_sources(jobs.project, job, receipt, hashes):
            return True
    return False


def matches_pin(job: Job, facts: Record, listing: dict[str, str]) -> bool:
    pin = pins.read().get(f"{job.settings['repo']}@{job.settings['revision']}", {})
    pinned = pin.get("files", {})
    return (
        pin.get("commit") == facts.get("commit")
        and pin.get("digest") == hashlist.digest(pinned)
        and listing.items() <= pinned.items()
    )


def predictions_files(project: Project, job: Job) -> dict[str, Path]:
    named = project.config.models[job.model].predictions or {}
    tasks = job.settings.get("predictions", ())
    return {task: layout.user_path(named[f"{job.benchmark}/{task}"]) for task in tasks}


def _check_sources_exist(project: Project, job: Job, receipt: Record | None) -> None:
    """Where a folder or a file is absent, a copy of that very one may serve."""
    earlier = receipt["settings"] if receipt else {}
    absent = []
    if job.step == "download" and job.settings["source"] == "folder":
        written = project.benchmarks[job.benchmark].settings.source
        if not layout.user_path(written).is_dir():
            known = earlier.get("path") == job.settings["path"]
            problem = f"there is no folder {written}. Write `sample`, `hub` or a folder's path."
            absent.append((written, known, ("benchmarks", job.benchmark, "source"), problem))
    for task, source in (predictions_files(project, job) if job.step == "infer" else {}).items():
        if not source.is_file():
            known = earlier.get("predictions", {}).get(task) == job.settings["predictions"][task]
            keys = ("models", job.model, "predictions")
            absent.append((str(source), known, keys, f"there is no file {source}."))
    for path, known, keys, problem in absent:
        if not known:
            raise project.error(keys, problem)
        warn(f"{path} is absent, so the copy under results/data/ serves for it.")
