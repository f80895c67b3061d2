"""Chooses a benchmark's samples and checks everything that they rest on."""

import dataclasses
import itertools
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from benchtrail.config.schema import BenchmarkSettings
from benchtrail.core import records
from benchtrail.core.errors import BenchtrailError, counted, listing, some, suggest
from benchtrail.core.hashing import sha256
from benchtrail.core.progress import track
from benchtrail.data.images.refs import Ref
from benchtrail.data.release import (
    Doubt,
    Release,
    Sample,
    SampleKey,
    checksum_fault,
    inside,
    slice_names,
)
from benchtrail.data.rows import Fault

Loader = Callable[[Release, str], Iterable[Sample]]
KeepImage = Callable[[Ref, bytes], None]


class LeftOut(records.Stored):
    """A sample that `limit` or `samples` did not choose."""

    task: str
    sample_id: records.SampleId


def check(
    release: Release,
    name: str,
    load: Loader,
    tasks: Sequence[str],
    settings: BenchmarkSettings,
    hashes: dict[str, str],
    keep: KeepImage = lambda ref, content: None,
) -> tuple[list[Sample], list[Sample]]:
    """Every sample, and the chosen ones with their images. Raises with all the faults at once."""
    everything = gather(release, load, tasks, keep)
    chosen = resolve(release, choose(release, everything, settings), hashes, f"verify {name}")
    chosen = [sample for sample in chosen if _key(sample) not in release.bad_rows]
    if not chosen and not release.faults:
        release.faults += release.bad_rows.values()
    if faults := list(dict.fromkeys(release.faults)):
        problem = listing(f"{name} has {counted(len(faults), 'fault')}:", faults)
        if ids := [f"'{sample_id}'" for _, sample_id in release.blamed]:
            problem += f"\nTo run without them, exclude {some(ids, 5)} in the benchmark's `errata`."
        raise BenchtrailError(problem)
    release.warnings += (
        f"the excluded sample '{sample_id}' is faulty, and is in no score. {fault}"
        for (_, sample_id), fault in release.bad_rows.items()
    )
    for group in _lookalike_slices(chosen):
        words = f"{name}: {' and '.join(group)} count as different slices. Spell them alike."
        release.doubts.append(Doubt("like_slices", words))
    return everything, chosen


def gather(
    release: Release, load: Loader, tasks: Sequence[str], keep: KeepImage | None
) -> list[Sample]:
    """Every sample of the tasks. Images inside a table go to `keep` at once, or are dropped. A bad
    row that is unwanted has an empty sample, which keeps its place and its count."""
    samples = []
    for task in tasks:
        seen: dict[str, str] = {}
        excused = set[str]()
        known_faults = len(release.faults)
        try:
            for sample in _with_gaps(release, task, load(release, task), excused):
                if sample.sample_id in seen:
                    release.blame(
                        _key(sample),
                        f"{sample.place}: the id '{sample.sample_id}' was already used at "
                        f"{seen[sample.sample_id]}. Give each sample its own.",
                    )
                    continue
                seen[sample.sample_id] = sample.place
                sample.images = [
                    _extract(release, sample, image, keep) if isinstance(image, bytes) else image
                    for image in sample.images
                ]
                samples.append(sample)
        except Fault as fault:
            release.faults.append(str(fault))
        if not seen and len(release.faults) == known_faults:
            release.faults.append(f"{release.shown('')} has no samples for the task {task}.")
        # Only now, since a loader tells by the faults why its count of samples is short.
        release.faults = [fault for fault in release.faults if fault not in excused]
    return samples


def _with_gaps(
    release: Release, task: str, samples: Iterable[Sample], excused: set[str]
) -> Iterator[Sample]:
    for sample in itertools.chain(samples, [None]):
        unread, release.unread = release.unread, []
        for sample_id, fault in unread:
            release.blame((task, sample_id), fault)
            if (task, sample_id) in release.bad_rows:
                excused.add(fault)
                yield Sample(task, sample_id, "")
        if sample:
            yield sample


def _key(sample: Sample) -> SampleKey:
    return sample.task, str(sample.sample_id)


def choose(release: Release, samples: list[Sample], settings: BenchmarkSettings) -> list[Sample]:
    """The samples that `samples` names, then at most `limit` a task, in the release's order."""
    if settings.samples:
        known = {sample.sample_id for sample in samples}
        for name in settings.samples:
            if name not in known and not release.faults:
                release.faults.append(f"`samples`: there is no id '{name}'. {suggest(name, known)}")
        wanted = set(settings.samples)
        samples = [sample for sample in samples if sample.sample_id in wanted]
    if settings.limit:
        # Ranking by a hash of the id makes a larger limit contain a smaller one.
        taken: Counter[str] = Counter()
        chosen = set()
        for sample in sorted(samples, key=lambda s: records.digest([s.task, s.sample_id])):
            taken[sample.task] += 1
            if taken[sample.task] <= settings.limit:
                chosen.add((sample.task, sample.sample_id))
        samples = [sample for sample in samples if (sample.task, sample.sample_id) in chosen]
    return samples


def needed_files(samples: Iterable[Sample]) -> set[str]:
    names = set()
    for sample in samples:
        for name in (*sample.images, *sample.pages.values(), *sample.files):
            try:
                if isinstance(name, str):
                    names.add(inside(name))
            except Fault:
                continue  # reported, with its line, by `resolve`
    return names


def resolve(
    release: Release, samples: list[Sample], hashes: dict[str, str], label: str
) -> list[Sample]:
    """The samples with a reference for each image, which must open and match its checksum."""
    from benchtrail.data.images.probe import BadImage, probe

    known: dict[str, Ref] = {}
    listed = set[str]()

    def blame(sample: Sample, problem: str) -> None:
        """A file's fault is listed once, however many samples share the file."""
        is_wanted = not release.is_unwanted(_key(sample))
        if not (is_wanted and problem in listed):
            release.blame(_key(sample), f"{sample.place}: {problem}")
        if is_wanted:
            listed.add(problem)

    def reference(sample: Sample, written: Any) -> Ref | None:
        if not isinstance(written, str):
            return written
        try:
            name = inside(written)
            if name not in known:
                facts = probe(release.path(name))
                known[name] = {"file": name, "sha256": hashes[name], **facts}
                _check_contrast(release, facts, release.path(name), release.shown(name))
        except BadImage as error:
            blame(sample, f"{release.shown(name)} {error}")
            return None
        except Fault as fault:
            blame(sample, str(fault))
            return None
        stated = sample.checksums.get(written)
        if stated and stated.strip().lower() != hashes[name]:
            release.blame(_key(sample), checksum_fault(release.shown(name), sample.place))
        return known[name]

    return [
        dataclasses.replace(
            sample,
            images=[reference(sample, image) for image in sample.images],
            pages={number: reference(sample, page) for number, page in sample.pages.items()},
            files={name: hashes.get(name, "") for name in sample.files},
        )
        for sample in track(samples, label)
    ]


def _lookalike_slices(samples: Iterable[Sample]) -> list[list[str]]:
    """Groups of slices whose labels differ only in case, Unicode form or a closing full stop."""
    spellings = defaultdict(set)
    for name in {name for sample in samples for name in slice_names(sample.slices)}:
        spellings[unicodedata.normalize("NFKC", name).casefold().removesuffix(".")].add(name)
    return sorted(sorted(group) for group in spellings.values() if len(group) > 1)


def content(sample: Sample) -> list[object]:
    """What makes a sample the same one, whatever its files are called."""
    images = [image["sha256"] for image in sample.images]
    others = (sample.fields, sample.slices, sample.cluster)
    return [images, sample.answer, *(value or None for value in others)]


def _extract(
    release: Release, sample: Sample, content: bytes, keep: KeepImage | None
) -> Ref | None:
    if keep is None:
        return None
    from benchtrail.data.images.probe import BadImage, probe

    try:
        ref: Ref = {"sha256": sha256(content), **probe(content)}
    except BadImage as error:
        release.blame(_key(sample), f"{sample.place}: an embedded image {error}")
        return None
    _check_contrast(release, ref, content, f"{sample.place}: an embedded image")
    keep(ref, content)
    return ref


def _check_contrast(release: Release, ref: Ref, source: Path | bytes, shown: str) -> None:
    from benchtrail.data.images.probe import lost_contrast

    if not ref["plain"] and (doubt := lost_contrast(source)):
        release.doubts.append(Doubt("faint_images", f"{shown} {doubt}"))
