"""Copies the files that a benchmark needs into results/data/, and lists their hashes."""

from pathlib import Path

from benchtrail import files, layout
from benchtrail import run as this_run
from benchtrail.data import hashlist, verify
from benchtrail.data.folder import Folder
from benchtrail.data.release import Release, Source
from benchtrail.data.rows import Fault
from benchtrail.errors import BenchtrailError
from benchtrail.hashing import Hashes
from benchtrail.progress import track
from benchtrail.project import Project
from benchtrail.provenance import receipts, staleness
from benchtrail.provenance.jobs import Job
from benchtrail.steps.entry import Done


def run(project: Project, job: Job) -> Done:
    hashes = Hashes()
    step = {"sample": _sample, "hub": _hub, "folder": _folder}[job.settings["source"]]
    listing, done = step(project, job, hashes)
    home = layout.data(job.benchmark)
    for name in set(files.names_under(home)) - set(listing):
        Path(home, name).unlink()
    files.write(job.outputs[0], hashlist.encode(listing))
    hashes.save()
    return done


def _sample(project: Project, job: Job, hashes: Hashes) -> tuple[hashlist.Listing, Done]:
    # Another Pillow may draw other bytes, which would be bought afresh: keep what is there.
    if kept := _kept_copy(job, hashes, job.settings):
        return kept
    folder = this_run.scratch() / job.benchmark
    project.benchmarks[job.benchmark].draw_sample(folder)
    drawn = {name: folder / name for name in files.names_under(folder)}
    return _copy(drawn, job.benchmark, hashes), Done()


def _hub(project: Project, job: Job, hashes: Hashes) -> tuple[hashlist.Listing, Done]:
    if (kept := _kept_copy(job, hashes, job.settings)) and staleness.matches_pin(
        job, {"facts": kept[1].facts}, kept[0]
    ):
        copy = _needed(project, job, Folder(Path(layout.data(job.benchmark))))
        if not copy.faults:
            return kept

    from benchtrail.data.hub import Hub

    hub = Hub(job.settings["repo"], job.settings["revision"])
    with files.lock(Path(layout.STATE, "locks", f"hub-{hub.commit}")):
        used = _needed(project, job, hub).used
    hub.pin({name: str(hashes(path)) for name, path in used.items()})
    return _copy(used, job.benchmark, hashes), Done({"commit": hub.commit})


def _folder(project: Project, job: Job, hashes: Hashes) -> tuple[hashlist.Listing, Done]:
    written = project.benchmarks[job.benchmark].settings.source
    if not (root := layout.user_path(written)).is_dir():
        if kept := _kept_copy(job, hashes, {"path": job.settings["path"]}):
            return kept
        raise BenchtrailError(
            f"The folder {written} is absent, and {layout.data(job.benchmark)} does not match its "
            "receipt. Run `dvc pull`, or restore the folder."
        )
    if root.resolve().is_relative_to(Path("results").resolve()):
        raise BenchtrailError(
            f"{written} is where results are written. Move the release elsewhere."
        )
    release = _needed(project, job, Folder(root))
    return _copy(release.used, job.benchmark, hashes), Done({"searches": release.searches})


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


def _kept_copy(
    job: Job, hashes: Hashes, same: dict[str, object]
) -> tuple[hashlist.Listing, Done] | None:
    """The copy under results/data/, if its receipt vouches for it and has these settings."""
    receipt, home = receipts.read(job.name), layout.data(job.benchmark)
    if not receipt or any(receipt["settings"].get(key) != value for key, value in same.items()):
        return None
    # Snakemake has removed the hash list by now, so it is made again.
    names = set(files.names_under(home)) - {layout.HASH_LIST}
    listing = {name: str(hashes(f"{home}/{name}")) for name in names}
    if hashlist.digest(listing) != receipt["wrote"][job.outputs[0]]:
        return None
    return listing, Done(receipt["facts"])


def _copy(sources: dict[str, Path], benchmark: str, hashes: Hashes) -> hashlist.Listing:
    listing = {}
    for name, source in track(sorted(sources.items()), f"copy {benchmark}"):
        target = f"{layout.data(benchmark)}/{name}"
        listing[name] = str(hashes(source))
        if hashes(target) != listing[name]:
            files.copy(source, target)
    return listing
