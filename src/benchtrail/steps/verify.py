"""Checks the copied release, and writes its samples."""

from collections import Counter
from pathlib import Path

from benchtrail import files, layout, records
from benchtrail.data import hashlist, verify
from benchtrail.data.folder import Copy
from benchtrail.data.release import Release
from benchtrail.errors import BenchtrailError, counted, listing, warn
from benchtrail.hashing import Hashes
from benchtrail.images.refs import Ref
from benchtrail.images.store import extracted_path
from benchtrail.project import Project
from benchtrail.provenance.jobs import Job
from benchtrail.records import Record
from benchtrail.steps.entry import Done


def run(project: Project, job: Job) -> Done:
    hashes, home, extracted = Hashes(), layout.data(job.benchmark), {}

    def keep(ref: Ref, content: bytes) -> None:
        if hashes(path := extracted_path(ref)) != ref["sha256"]:
            files.write(path, content)
        extracted[Path(path).name] = ref["sha256"]

    changed = [n for n, sha in hashlist.read(job.benchmark).items() if hashes(f"{home}/{n}") != sha]
    if changed:
        raise BenchtrailError(listing(f"These files in {home} changed. Run again.", changed))
    lines, facts, left_out = compute(project, job, keep)
    for task, size in facts["tasks"].items():
        held, card = size["in_release"], size["card"]
        if card not in (None, held) and job.needs[0].settings["source"] != "sample":
            warn(f"{job.benchmark}/{task} has {held} samples, where its card says {card}.")
    for group in verify.lookalike_slices(lines)[:10]:
        warn(f"{job.benchmark}: {' and '.join(group)} count as different slices. Spell them alike.")
    records.write(job.outputs[0], lines)
    done = Done(facts)
    if job.settings.keys() & {"limit", "samples"}:
        done.also_wrote.append(layout.left_out(job.benchmark))
        records.write(done.also_wrote[-1], left_out)
    if extracted:
        done.also_wrote.append(layout.extracted_list(job.benchmark))
        files.write(done.also_wrote[-1], hashlist.encode(extracted))
        for name in extracted:  # so that the next run need not read them
            hashes(f"{layout.IMAGES}/{name}")
    hashes.save()
    return done


def compute(
    project: Project, job: Job, keep: verify.KeepImage
) -> tuple[list[Record], Record, list[Record]]:
    """The samples, facts about them, and the ids that the config leaves out."""
    benchmark, name = project.benchmarks[job.benchmark], job.benchmark
    release = Release(Copy(name), _origin(project, job))
    everything = verify.gather(release, benchmark.load, job.settings["tasks"], keep)
    chosen = verify.choose(release, everything, benchmark.settings)
    chosen = verify.resolve(release, chosen, hashlist.read(name), f"verify {name}")
    if faults := list(dict.fromkeys(release.faults)):
        raise BenchtrailError(listing(f"{name} has {counted(len(faults), 'fault')}:", faults))
    lines = [sample.record() for sample in chosen]
    for warning in release.warnings:
        warn(warning)
    totals = Counter(sample.task for sample in everything)
    digests = {
        "ids": records.by_task(lines, lambda line: None),
        "content": records.by_task(lines, verify.substance),
        "resources": records.by_task(lines, lambda line: [line.get("pages"), line.get("files")]),
    }
    tasks = {
        task: {"samples": count, "in_release": totals[task], "card": benchmark.tasks[task]}
        | {name: found[task] for name, found in digests.items()}
        for task, count in Counter(sample.task for sample in chosen).items()
    }
    ids = {(sample.task, sample.sample_id) for sample in chosen}
    left_out = [
        {"task": sample.task, "sample_id": sample.sample_id}
        for sample in everything
        if (sample.task, sample.sample_id) not in ids
    ]
    return lines, {"tasks": tasks}, left_out


def _origin(project: Project, job: Job) -> str:
    """Errors name the file that the user can mend, not our copy of it."""
    benchmark = project.benchmarks[job.benchmark]
    special = {
        "sample": layout.data(job.benchmark),
        "hub": benchmark.settings.repo or benchmark.repo,
    }
    return str(special.get(benchmark.settings.source, benchmark.settings.source)).rstrip("/")
