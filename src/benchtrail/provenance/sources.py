"""What jobs take in from outside results/: folders, the Hub and predictions files."""

from pathlib import Path

from benchtrail import layout
from benchtrail.data import hashlist, pins
from benchtrail.data.folder import Folder, uncopied
from benchtrail.data.hashlist import Listing
from benchtrail.data.release import search_digest
from benchtrail.errors import warn
from benchtrail.provenance import dag
from benchtrail.provenance.facts import DownloadFacts
from benchtrail.provenance.jobs import AnyJob, Job
from benchtrail.provenance.receipts import HashOf, Receipt
from benchtrail.provenance.settings import DownloadSettings, InferSettings

Download = Job[DownloadSettings]


def changed(job: AnyJob, receipt: Receipt, hash_of: HashOf) -> list[str]:
    """The files that differ from what the job took in. A predictions file or a whole folder that
    is absent is no change, since its copy serves."""
    if job.step is dag.INFER:
        return [
            str(source)
            for task, source in predictions_files(job).items()
            if source.exists()
            and hash_of(str(source))
            != receipt.wrote.get(layout.predictions(job.benchmark, job.model, task))
        ]
    if job.step is not dag.DOWNLOAD or job.settings.source == "sample" or not job.output.exists():
        return []
    listing, facts = hashlist.read(job.output), DownloadFacts.of(receipt.facts)
    if job.settings.source == "hub":
        return [] if matches_pin(job, facts, listing) else [layout.SOURCES_LOCK]
    if not (root := folder_of(job)).is_dir():
        return []
    folder = Folder(root)
    if is_only_partly_here(job, folder, listing, facts, hash_of):
        warn(f"{root} lacks files, so the copy under results/data/ serves for it.")
        return []
    names = [
        name
        for name, sha in listing.items()
        if (hash_of(f"{root}/{name}") or hash_of(str(folder.fetch(name)))) != sha
    ]
    names += [
        pattern
        for pattern, found in (facts.searches or {}).items()
        if search_digest(folder.matching(pattern)) != found
    ]
    return [f"{root}/{name}" for name in names]


def check_present(job: AnyJob, receipt: Receipt | None) -> None:
    """Where a folder or a file is absent, a copy of that very one may serve."""
    earlier = job.step.settings.of(receipt.settings) if receipt else None
    absent = []
    if job.step is dag.DOWNLOAD and job.settings.source == "folder" and not folder_of(job).is_dir():
        written, known = job.kind.settings.source, earlier and earlier.path == job.settings.path
        problem = f"there is no folder {written}. Write `sample`, `hub` or a folder's path."
        absent.append((written, known, ("benchmarks", job.benchmark, "source"), problem))
    for task, source in (predictions_files(job) if job.step is dag.INFER else {}).items():
        if not source.is_file():
            before = (earlier and earlier.predictions) or {}
            known = before.get(task) == job.settings.predictions[task]
            keys = ("models", job.model, "predictions")
            absent.append((str(source), known, keys, f"there is no file {source}."))
    for path, known, keys, problem in absent:
        if not known:
            raise job.project.error(keys, problem)
        warn(f"{path} is absent, so the copy under results/data/ serves for it.")


def folder_of(job: Download) -> Path:
    return job.workspace.user_path(job.kind.settings.source)


def is_only_partly_here(
    job: Download, folder: Folder, listing: Listing, facts: DownloadFacts, hash_of: HashOf
) -> bool:
    """As in a clone, where Git keeps a folder's table but not its images. In a workspace that has
    seen the folder whole, a missing file is a change."""
    if seen_whole(job).exists() or not (job.workspace / layout.uncopied(job.benchmark)).exists():
        return False
    here = {name: hash_of(str(path)) for name in listing if (path := folder.fetch(name))}
    known = {*listing, *uncopied(job.workspace, job.benchmark)}
    nothing_new = all(known.issuperset(folder.matching(p)) for p in facts.searches or ())
    return here.items() < listing.items() and nothing_new


def seen_whole(job: Download) -> Path:
    return job.workspace.state("folders", str(job.settings.path))


def matches_pin(job: Download, facts: DownloadFacts, listing: Listing) -> bool:
    pin = pins.read(job.workspace).get(f"{job.settings.repo}@{job.settings.revision}", {})
    pinned = pin.get("files", {})
    return (
        pin.get("commit") == facts.commit
        and pin.get("digest") == hashlist.digest(pinned)
        and listing.items() <= pinned.items()
    )


def predictions_files(job: Job[InferSettings]) -> dict[str, Path]:
    named = job.project.config.models[job.model].predictions or {}
    tasks = job.settings.predictions or ()
    return {task: job.workspace.user_path(named[f"{job.benchmark}/{task}"]) for task in tasks}
