"""Copies the files that a benchmark needs into results/data/, and lists their hashes."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from benchtrail import files, layout, records
from benchtrail.data import hashlist, verify
from benchtrail.data.folder import Copy, Folder, Uncopied, uncopied
from benchtrail.data.release import Release, Source
from benchtrail.data.rows import Fault
from benchtrail.errors import BenchtrailError
from benchtrail.hashing import Hashes
from benchtrail.progress import track
from benchtrail.provenance import sources
from benchtrail.provenance.facts import DownloadFacts
from benchtrail.provenance.settings import DownloadSettings
from benchtrail.provenance.sources import Download
from benchtrail.steps.output import Done


class Taken(NamedTuple):
    listing: hashlist.Listing
    facts: DownloadFacts
    uncopied: list[str]


def run(job: Download) -> Done:
    hashes, home, beside = Hashes(job.workspace), job.output.parent, layout.uncopied(job.benchmark)
    taken = {"sample": _sample, "hub": _hub, "folder": _folder}[job.settings.source](job, hashes)
    for name in set(files.names_under(home)) - set(taken.listing):
        (home / name).unlink()
    records.write(job.workspace / beside, map(Uncopied, taken.uncopied))
    files.write(job.output, hashlist.encode(taken.listing))
    hashes.save()
    return Done(taken.facts, [beside])


def _sample(job: Download, hashes: Hashes) -> Taken:
    # Another Pillow may draw other bytes, which would be bought afresh: keep what is there.
    if kept := _kept_copy(job, hashes, lambda earlier: earlier.record() == job.settings.record()):
        return kept
    job.kind.draw_sample(folder := job.workspace.scratch() / job.benchmark)
    drawn = {name: folder / name for name in files.names_under(folder)}
    return Taken(_copy(drawn, job.benchmark, hashes), DownloadFacts(), [])


def _hub(job: Download, hashes: Hashes) -> Taken:
    kept = _kept_copy(job, hashes, lambda earlier: earlier.record() == job.settings.record())
    pinned = kept and sources.matches_pin(job, kept.facts, kept.listing)
    if kept and pinned and not _needed(job, Copy(job.workspace, job.benchmark)).faults:
        return kept  # so a colleague needs no access to a gated repo

    from benchtrail.data.hub import Hub

    hub = Hub(job.workspace, str(job.settings.repo), str(job.settings.revision))
    with files.lock(job.workspace.state("locks", f"hub-{hub.commit}")):
        release = _needed(job, hub)
    hub.pin({name: str(hashes(path)) for name, path in release.used.items()})
    return _take(release, job, hashes, DownloadFacts(commit=hub.commit))


def _folder(job: Download, hashes: Hashes) -> Taken:
    written, root, path = job.kind.settings.source, sources.folder_of(job), job.settings.path
    is_here = root.is_dir()
    may_be_a_clone = not is_here or not sources.seen_whole(job).exists()
    if may_be_a_clone and (kept := _kept_copy(job, hashes, lambda earlier: earlier.path == path)):
        listing, facts, _ = kept
        if not is_here or sources.is_only_partly_here(job, Folder(root), listing, facts, hashes):
            return kept
    if not is_here:
        raise BenchtrailError(
            f"The folder {written} is absent, and {layout.data(job.benchmark)} does not match its "
            "receipt. Run `dvc pull`, or restore the folder."
        )
    if root.resolve().is_relative_to((job.workspace / "results").resolve()):
        raise BenchtrailError(f"{written} is where results are written. Move it elsewhere.")
    release = _needed(job, Folder(root))
    files.write(sources.seen_whole(job), b"")
    return _take(release, job, hashes, DownloadFacts(searches=release.searches))


def _take(release: Release, job: Download, hashes: Hashes, facts: DownloadFacts) -> Taken:
    listing = _copy(release.used, job.benchmark, hashes)
    return Taken(listing, facts, sorted(release.seen - set(listing)))


def _needed(job: Download, source: Source) -> Release:
    """Runs the loader to learn which files it wants. Its faults are left for `verify` to list."""
    release = Release(source, "")
    samples = verify.gather(release, job.kind.load, job.project.tasks(job.benchmark), keep=None)
    names = verify.needed_files(verify.choose(release, samples, job.kind.settings))
    source.fetch_all(names)
    for name in sorted(names):
        try:
            release.path(name)
        except Fault as fault:
            release.faults.append(str(fault))
    return release


def _kept_copy(
    job: Download, hashes: Hashes, serves: Callable[[DownloadSettings], bool]
) -> Taken | None:
    """The copy under results/data/, if its receipt vouches for it and has settings that serve."""
    receipt, home = job.receipt(), layout.data(job.benchmark)
    if not receipt or not serves(DownloadSettings.of(receipt.settings)):
        return None
    # Snakemake has removed the hash list by now, so it is made again.
    names = set(files.names_under(job.workspace / home)) - {layout.HASH_LIST}
    listing = {name: str(hashes(f"{home}/{name}")) for name in names}
    beside = layout.uncopied(job.benchmark)
    if receipt.wrote != {job.outputs[0]: hashlist.digest(listing), beside: hashes(beside)}:
        return None
    return Taken(listing, DownloadFacts.of(receipt.facts), uncopied(job.workspace, job.benchmark))


def _copy(originals: dict[str, Path], benchmark: str, hashes: Hashes) -> hashlist.Listing:
    return {
        name: hashes.copy(source, f"{layout.data(benchmark)}/{name}")
        for name, source in track(sorted(originals.items()), f"copy {benchmark}")
    }
