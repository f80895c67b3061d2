"""Takes one task's replies, and their verdicts, from the files that another harness saved."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from benchtrail.benchmarks.harnesses import Saved
from benchtrail.benchmarks.harnesses.base import Imported
from benchtrail.benchmarks.harnesses.join import Joiner
from benchtrail.core.errors import counted, some
from benchtrail.data import verify
from benchtrail.data.folder import Copy
from benchtrail.data.rows import Fault
from benchtrail.inference.replies import ABSENT, Completion, Response
from benchtrail.provenance import sources
from benchtrail.provenance.jobs import Job
from benchtrail.provenance.settings import InferSettings

SampleRepeat = tuple[str, int]  # a sample's id and a repeat


@dataclass
class Taken:
    lines: dict[SampleRepeat, Response] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)
    departures: list[str] = field(default_factory=list)
    objections: list[str] = field(default_factory=list)  # these stop a run, but not an audit
    warnings: list[str] = field(default_factory=list)
    beyond: dict[str, float] = field(default_factory=dict)  # verdicts on samples that we left out
    ways: list[str] = field(default_factory=list)  # by which rows were matched to samples


def take(
    job: Job[InferSettings], task: str, saved: Mapping[Path, Saved], wanted: list[SampleRepeat]
) -> Taken:
    """A sample that the files lack may have failed, or may never have been asked."""
    harnesses = dict.fromkeys(file.harness.name for file in saved.values())
    taken = Taken(departures=[f"saved by {' and '.join(harnesses)}"])
    joiner = _joiner(job, task)
    by_file = [_matched(joiner, task, path, file, taken) for path, file in saved.items()]
    if taken.faults:
        return taken
    _place([pair for pairs in by_file for pair in pairs], job.settings.repeats, task, wanted, taken)
    if absent := [which for which in wanted if which not in taken.lines]:
        if all(joiner.is_a_subset([sample_id for sample_id, _ in pairs]) for pairs in by_file):
            taken.faults.append(
                f"{next(iter(saved))}: whole subsets of {task} have no file, such as that of the "
                f"sample '{absent[0][0]}'. Name all the files, by a list, a pattern or their "
                "folder, or set `samples`."
            )
        nothing = Imported("", Completion(""), error=ABSENT)
        taken.lines |= {which: _line(task, which, nothing) for which in absent}
        words = f"{counted(len(absent), 'reply', 'replies')} absent from the file"
        taken.departures.append(words)
        if job.project.config.models[job.model].on_failure != "count_wrong":
            ids = list(dict.fromkeys(sample_id for sample_id, _ in absent))
            taken.objections.append(
                f"{words} ({some(ids, 5)}). If that run had a limit, set the benchmark's `samples` "
                "to those that it has. If their requests failed, give the model "
                "`on_failure: count_wrong` to score them as wrong."
            )
    if any(line.error is not None for line in taken.lines.values()):
        taken.departures.append("failures counted wrong")
    return taken


def _matched(
    joiner: Joiner, task: str, path: Path, file: Saved, taken: Taken
) -> list[tuple[str, Imported]]:
    """One file's rows, each with its sample's id."""
    every = list(file.rows)
    faults = [str(row) for row in every if isinstance(row, Fault)]
    if faults or not every:
        taken.faults += faults or [f"{path} has no samples. Give a finished run's file."]
        return []
    rows = joiner.of_this_task([row for row in every if isinstance(row, Imported)], task)
    if others := len(every) - len(rows):
        taken.warnings.append(f"left out {counted(others, 'row')} of other splits.")
    ids, faults, way = joiner.join(rows)
    taken.faults += faults
    taken.ways.append(way)
    return [] if faults else list(zip(ids, rows, strict=True))


def _place(
    pairs: list[tuple[str, Imported]],
    repeats: int,
    task: str,
    wanted: list[SampleRepeat],
    taken: Taken,
) -> None:
    if any(not 0 <= (row.verdict or 0) <= 1 for _, row in pairs):
        # A grade of 1 out of 5 is not "right".
        pairs = [(sample_id, replace(row, verdict=None)) for sample_id, row in pairs]
    places, chosen = dict[SampleRepeat, str](), {sample_id for sample_id, _ in wanted}
    for sample_id, row in pairs:
        which = (sample_id, row.repeat)
        if (earlier := places.setdefault(which, row.place)) != row.place:
            taken.faults.append(f"{row.place}: '{sample_id}' is also at {earlier}. Keep one.")
        elif not 0 <= row.repeat < repeats:
            taken.faults.append(f"{row.place}: this is try {row.repeat + 1}. Raise `repeats`.")
        elif sample_id in chosen:
            taken.lines[which] = _line(task, which, row)
        elif row.verdict is not None:
            taken.beyond[sample_id] = taken.beyond.get(sample_id, 0) + row.verdict / repeats


def _line(task: str, which: SampleRepeat, row: Imported) -> Response:
    line = Response(task=task, sample_id=which[0], repeat=which[1], reply=row.reply)
    line.error, line.imported_verdict = row.error, row.verdict
    return line


def _joiner(job: Job[InferSettings], task: str) -> Joiner:
    """With every sample, since a row's number also counts those that the config leaves out."""
    release = sources.release(job, Copy(job.workspace, job.benchmark))
    samples = verify.gather(release, job.kind.load, [task], keep=None)
    if release.faults:
        raise Fault(f"{release.faults[0]} Run the workflow, or `dvc pull`.")
    return Joiner(samples, job.kind, {sample_id for _, sample_id in release.bad_rows})
