"""Checks the copied release, and writes its samples."""

from collections import Counter
from pathlib import Path

from benchtrail.benchmarks.custom.settings import CustomSettings
from benchtrail.core import files, layout, records
from benchtrail.core.errors import BenchtrailError, counted, listing, warn
from benchtrail.core.hashing import Hashes
from benchtrail.data import hashlist, verify
from benchtrail.data.folder import Copy
from benchtrail.data.images.refs import Ref
from benchtrail.data.images.store import extracted_path
from benchtrail.data.release import Release, Sample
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
    release = _release(job)
    output = _verified(job, release, keep)
    _refuse_doubts(job, release)
    for warning in release.warnings[:MOST_WARNINGS]:
        warn(warning)
    if further := len(release.warnings[MOST_WARNINGS:]):
        warn(f"{job.benchmark} has {counted(further, 'further warning')}.")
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


def compute(job: Job[VerifySettings]) -> Output[Sample, VerifyFacts]:
    return _verified(job, _release(job), keep=None)


def _release(job: Job[VerifySettings]) -> Release:
    return sources.release(job, Copy(job.workspace, job.benchmark))


def _refuse_doubts(job: Job[VerifySettings], release: Release) -> None:
    """A user's own table can be mended. A published benchmark is run as its authors released it."""
    settings = job.kind.settings
    if not isinstance(settings, CustomSettings):
        release.warnings += (doubt.words for doubt in release.doubts)
    elif doubts := [doubt for doubt in release.doubts if doubt.kind not in settings.accept]:
        problem = f"{job.benchmark} would give a doubtful number, so no model was asked:"
        kinds = ", ".join(dict.fromkeys([*settings.accept, *(doubt.kind for doubt in doubts)]))
        raise BenchtrailError(
            f"{listing(problem, [doubt.words for doubt in doubts], MOST_WARNINGS)}\n"
            f"If that is meant, give the benchmark `accept: [{kinds}]`."
        )


def _verified(
    job: Job[VerifySettings], release: Release, keep: verify.KeepImage | None
) -> Output[Sample, VerifyFacts]:
    """`keep` is given each image that lies inside a table."""
    name, extracted, side_files = job.benchmark, {}, {}

    def extract(ref: Ref, content: bytes) -> None:
        extracted[Path(extracted_path(ref)).name] = ref["sha256"]
        if keep:
            keep(ref, content)

    kind = job.kind
    everything, chosen = verify.check(
        release, name, kind.load, job.settings.tasks, kind.settings, _listing(job), extract
    )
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
