"""Copies the files that a benchmark needs into results/data/, and lists their hashes.

The copy may be the only one, so it is replaced only by files that are complete and verified.
"""

import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from benchtrail.core import files, layout, records
from benchtrail.core.errors import BenchtrailError
from benchtrail.core.hashing import Hashes
from benchtrail.core.progress import track
from benchtrail.data import hashlist, verify
from benchtrail.data.folder import Copy, Uncopied, uncopied
from benchtrail.data.release import Release, Source
from benchtrail.data.rows import Fault
from benchtrail.provenance import folders, sources
from benchtrail.provenance.facts import DownloadFacts
from benchtrail.provenance.folders import Download
from benchtrail.provenance.history.archive import Archive
from benchtrail.provenance.settings import DownloadSettings
from benchtrail.steps.output import Done

Serves = Callable[[DownloadSettings], bool]  # whether a copy that was made with these will do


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
    folder = job.workspace.scratch() / job.benchmark
    job.kind.draw_sample(folder)
    drawn = {name: folder / name for name in files.names_under(folder)}
    return Taken(_copy(drawn, job, hashes), DownloadFacts(), [])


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
    written, root, home = job.kind.settings.source, folders.root_of(job), job.output.parent
    if root.resolve().is_relative_to((job.workspace / "results").resolve()):
        raise BenchtrailError(f"{written} is where results are written. Move it elsewhere.")
    kept = _kept_copy(job, hashes, lambda earlier: earlier.path == job.settings.path)
    if not root.is_dir():
        if not kept:
            raise BenchtrailError(
                f"The folder {written} is absent, and the copy that its receipt names is not in "
                f"{home}, in DVC's cache or on a remote that can be reached. Restore the folder, "
                "or have whoever has it run `dvc repro` and `dvc push`."
            )
        return kept
    comparison = folders.Comparison(job, kept.listing if kept else {}, hashes)
    release, lacking = _needed(job, comparison.source), set(comparison.lacking)
    # Those that no sample needs now stay too, since the folder cannot give them back.
    release.used |= {name: home / name for name in lacking}
    taken = _take(release, job, hashes, DownloadFacts(searches=release.searches))
    folders.note_seen(job, taken.listing.keys() - lacking)
    return taken


def _take(release: Release, job: Download, hashes: Hashes, facts: DownloadFacts) -> Taken:
    home = job.output.parent
    if stored := set(files.names_under(home)) - {layout.HASH_LIST}:
        fresh = {name: str(hashes(path)) for name, path in release.used.items()}
        if release.faults or any(hashes(home / name) != fresh.get(name) for name in stored):
            _check(job, release.source, fresh)
    listing = _copy(release.used, job, hashes)
    return Taken(listing, facts, sorted(release.seen - set(listing)))


def _check(job: Download, source: Source, listing: hashlist.Listing) -> None:
    release, tasks = sources.release(job, source), job.project.tasks(job.benchmark)
    try:
        verify.check(release, job.benchmark, job.kind.load, tasks, job.kind.settings, listing)
    except BenchtrailError as error:
        is_empty = job.settings.source == "folder" and not source.matching("*")
        mount = f"{sources.origin(job)} is empty. If it is a mount point, mount it. " * is_empty
        raise BenchtrailError(f"{error}\n{mount}{job.output.parent} is left as it was.") from None


def _needed(job: Download, source: Source) -> Release:
    """Runs the loader to learn which files it wants. Its faults are left for `verify` to list."""
    release = sources.release(job, source)
    samples = verify.gather(release, job.kind.load, job.project.tasks(job.benchmark), keep=None)
    names = verify.needed_files(verify.choose(release, samples, job.kind.settings))
    source.fetch_all(names)
    for name in sorted(names):
        try:
            release.path(name)
        except Fault as fault:
            release.faults.append(str(fault))
    return release


def _kept_copy(job: Download, hashes: Hashes, serves: Serves) -> Taken | None:
    """The copy that the receipt vouches for, if its settings serve and it can be had."""
    receipt, home = job.receipt(), layout.data(job.benchmark)
    if not receipt or not serves(DownloadSettings.of(receipt.settings)):
        return None
    # Snakemake has removed the hash list by now, so it is made again.
    names = set(files.names_under(job.workspace / home)) - {layout.HASH_LIST}
    listing = {name: str(hashes(f"{home}/{name}")) for name in names}
    beside = layout.uncopied(job.benchmark)
    if receipt.wrote != {job.outputs[0]: hashlist.digest(listing), beside: hashes(beside)}:
        if not Archive(job.workspace).restore(receipt.wrote):
            return None
        listing = hashlist.read(job.output)
    return Taken(listing, DownloadFacts.of(receipt.facts), uncopied(job.workspace, job.benchmark))


def _copy(originals: dict[str, Path], job: Download, hashes: Hashes) -> hashlist.Listing:
    """No stored file is overwritten until all the new ones are on this disk."""
    home, listing, replacements = job.output.parent, {}, {}
    staging = home.with_name(f".{job.benchmark}.partial")
    try:
        for name, source in track(sorted(originals.items()), f"copy {job.benchmark}"):
            target = f"{home}/{name}"
            if os.path.exists(target) and hashes(target) != hashes(source):
                target = replacements[name] = f"{staging}/{name}"
            listing[name] = hashes.copy(source, target)
        for name, staged in replacements.items():
            os.replace(staged, home / name)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    return listing
