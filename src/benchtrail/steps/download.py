"""Copies the files that a benchmark needs into results/data/, and lists their hashes."""

from pathlib import Path
from typing import NamedTuple

from benchtrail import files, layout, records
from benchtrail import run as this_run
from benchtrail.data import hashlist, verify
from benchtrail.data.folder import Copy, Folder, uncopied
from benchtrail.data.release import Release, Source
from benchtrail.data.rows import Fault
from benchtrail.errors import BenchtrailError
from benchtrail.hashing import Hashes
from benchtrail.progress import track
from benchtrail.project import Project
from benchtrail.provenance import receipts, staleness
from benchtrail.provenance.jobs import Job
from benchtrail.records import Record
from benchtrail.steps.entry import Done


class Taken(NamedTuple):
    listing: hashlist.Listing
    facts: Record
    uncopied: list[str]


def run(project: Project, job: Job) -> Done:
    hashes, home = Hashes(), layout.data(job.benchmark)
    take = {"sample": _sample, "hub": _hub, "folder": _folder}[job.settings["source"]]
    taken = take(project, job, hashes)
    for name in set(files.names_under(home)) - set(taken.listing):
        Path(home, name).unlink()
    records.write(layout.uncopied(job.benchmark), ({"file": name} for name in taken.uncopied))
    files.write(job.outputs[0], hashlist.encode(taken.listing))
    hashes.save()
    return Done(taken.facts, [layout.uncopied(job.benchmark)])


def _sample(project: Project, job: Job, hashes: Hashes) -> Taken:
    # Another Pillow may draw other bytes, which would be bought afresh: keep what is there.
    if kept := _kept_copy(job, hashes, job.settings):
        return kept
    folder = this_run.scratch() / job.benchmark
    project.benchmarks[job.benchmark].draw_sample(folder)
    drawn = {name: folder / name for name in files.names_under(folder)}
    return Taken(_copy(drawn, job.benchmark, hashes), {}, [])


def _hub(project: Project, job: Job, hashes: Hashes) -> Taken:
    kept = _kept_copy(job, hashes, job.settings)
    pinned = kept and staleness.matches_pin(job, kept.facts, kept.listing)
    if kept and pinned and not _needed(project, job, Copy(job.benchmark)).faults:
        return kept  # so a colleague needs no access to a gated repo

    from benchtrail.data.hub import Hub

    hub = Hub(job.settings["repo"], job.settings["revision"])
    with files.lock(Path(layout.STATE, "locks", f"hub-{hub.commit}")):
        release = _needed(project, job, hub)
    hub.pin({name: str(hashes(path)) for name, path in release.used.items()})
    return _take(release, job, hashes, {"commit": hub.commit})


def _folder(project: Project, job: Job, hashes: Hashes) -> Taken:
    written = project.benchmarks[job.benchmark].settings.source
    root = layout.user_path(written)
    is_here = root.is_dir()
    may_be_a_clone = not is_here or not staleness.seen_whole(job).exists()
    if may_be_a_clone and (kept := _kept_copy(job, hashes, {"path": job.settings["path"]})):
        listing, facts, _ = kept
        if not is_here or staleness.is_only_partly_here(job, Folder(root), listing, facts, hashes):
            return kept
    if not is_here:
        raise BenchtrailError(
            f"The folder {written} is absent, and {layout.data(job.benchmark)} does not match its "
            "receipt. Run `dvc pull`, or restore the folder."
        )
    if root.resolve().is_relative_to(Path("results").resolve()):
        raise BenchtrailError(f"{written} is where results are written. Move it elsewhere.")
    release = _needed(project, job, Folder(root))
    files.write(staleness.seen_whole(job), b"")
    return _take(release, job, hashes, {"searches": release.searches})


def _take(release: Release, job: Job, hashes: Hashes, facts: Record) -> Taken:
    listing = _copy(release.used, job.benchmark, hashes)
    return Taken(listing, facts, sorted(release.seen - set(listing)))


def _needed(project: Project, job: Job, source: Source) -> Release:
    """Runs the loader to learn which files it wants. Its faults are left for `verify` to list."""
    benchmark, release = project.benchmarks[job.benchmark], Release(source, "")
    samples = verify.gather(release, benchmark.load, job.settings["tasks"], keep=None)
    names = verify.needed_files(verify.choose(release, samples, benchmark.settings))
    source.fetch_all(names)
    for name in sorted(names):
        try:
            release.path(name)
        except Fault as fault:
            release.faults.append(str(fault))
    return release


def _kept_copy(job: Job, hashes: Hashes, same: Record) -> Taken | None:
    """The copy under results/data/, if its receipt vouches for it and has these settings."""
    receipt, home = receipts.read(job.name), layout.data(job.benchmark)
    if not receipt or any(receipt["settings"].get(key) != value for key, value in same.items()):
        return None
    # Snakemake has removed the hash list by now, so it is made again.
    names = set(files.names_under(home)) - {layout.HASH_LIST}
    listing = {name: str(hashes(f"{home}/{name}")) for name in names}
    beside = layout.uncopied(job.benchmark)
    if receipt["wrote"] != {job.outputs[0]: hashlist.digest(listing), beside: hashes(beside)}:
        return None
    return Taken(listing, receipt["facts"], uncopied(job.benchmark))


def _copy(sources: dict[str, Path], benchmark: str, hashes: Hashes) -> hashlist.Listing:
    return {
        name: hashes.copy(source, f"{layout.data(benchmark)}/{name}")
        for name, source in track(sorted(sources.items()), f"copy {benchmark}")
    }
