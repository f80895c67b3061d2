"""Checks the copied release, and writes its samples."""

from collections import Counter
from pathlib import Path

from benchtrail.core import files, layout, records
from benchtrail.core.errors import BenchtrailError, counted, listing, warn
from benchtrail.core.hashing import Hashes
from benchtrail.data import hashlist, verify
from benchtrail.data.folder import Copy
from benchtrail.data.images.refs import Ref
from benchtrail.data.images.store import extracted_path
from benchtrail.data.release import Sample
from benchtrail.provenance import sources
from benchtrail.provenance.facts import TaskFacts, VerifyFacts
from benchtrail.provenance.jobs import Job
from benchtrail.provenance.settings import VerifySettings
from benchtrail.steps.output import Done, Output, save

MOST_WARNINGS = 30


def run(job: Job[VerifySettings]) -> Done:
    hashes, home, extracted = Hashes(job.workspace), layout.data(job.benchmark), []

    def keep(ref: Ref, content: bytes) -> None:
        path = extracted_path(ref)
        if hashes(path) != ref["sha256"]:
            files.write(job.workspace / path, content)
        extracted.append(path)

    if changed := [n for n, sha in _listing(job).items() if hashes(f"{home}/{n}") != sha]:
        raise BenchtrailError(listing(f"These files in {home} changed. Run again.", changed))
    output = compute(job, keep)
    for group in verify.lookalike_slices(output.lines)[:10]:
        warn(f"{job.benchmark}: {' and '.join(group)} count as different slices. Spell them alike.")
    for task, size in output.facts().tasks.items():
        held, card = size.in_release, size.card
        if card not in (None, held) and job.kind.settings.source != "sample":
            warn(f"{job.benchmark}/{task} has {held} samples, where its card says {card}.")
    for path in extracted:  # so that the next run need not read them
        hashes(path)
    hashes.save()
    if (left_out := layout.left_out(job.benchmark)) not in output.side_files:
        (job.workspace / left_out).unlink(missing_ok=True)
    return save(job, output)


def compute(
    job: Job[VerifySettings], keep: verify.KeepImage | None = None
) -> Output[Sample, VerifyFacts]:
    """`keep` is given each image that lies inside a table."""
    name, extracted, side_files = job.benchmark, {}, {}

    def extract(ref: Ref, content: bytes) -> None:
        extracted[Path(extracted_path(ref)).name] = ref["sha256"]
        if keep:
            keep(ref, content)

    release, kind = sources.release(job, Copy(job.workspace, name)), job.kind
    everything, chosen = verify.check(
        release, name, kind.load, job.settings.tasks, kind.settings, _listing(job), extract
    )
    for warning in release.warnings[:MOST_WARNINGS]:
        warn(warning)
    if further := len(release.warnings[MOST_WARNINGS:]):
        warn(f"{name} has {counted(further, 'further warning')}.")
    if job.settings.limit or job.settings.samples:
        ids = {(sample.task, sample.sample_id) for sample in chosen}
        every_id = ((sample.task, sample.sample_id) for sample in everything)
        left_out = (verify.LeftOut(*which) for which in every_id if which not in ids)
        side_files[layout.left_out(name)] = b"".join(map(records.line, left_out))
    if extracted:
        side_files[layout.extracted_list(name)] = hashlist.encode(extracted)
    facts = _facts(job, everything, chosen)
    facts.bad_rows = list(release.bad_rows)
    return Output(chosen, lambda: facts, side_files)


def _facts(job: Job[VerifySettings], everything: list[Sample], chosen: list[Sample]) -> VerifyFacts:
    held, used = (Counter(sample.task for sample in some) for some in (everything, chosen))
    ids, content, resources = (
        records.TaskDigests((s.task, s.sample_id, part(s)) for s in chosen).by_task()
        for part in (lambda s: None, verify.content, lambda s: [s.pages or None, s.files or None])
    )
    cards = job.kind.tasks
    return VerifyFacts(
        {t: TaskFacts(used[t], held[t], cards[t], ids[t], content[t], resources[t]) for t in used}
    )


def _listing(job: Job[VerifySettings]) -> hashlist.Listing:
    return hashlist.read(job.workspace / job.inputs["listing"][0])
