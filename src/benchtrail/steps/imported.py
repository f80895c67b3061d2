"""Takes one task's replies, and their verdicts, from a file that another harness saved."""

from dataclasses import dataclass, field, replace

from benchtrail.benchmarks.harnesses import Saved
from benchtrail.benchmarks.harnesses.base import Imported
from benchtrail.benchmarks.harnesses.join import join
from benchtrail.core.errors import counted
from benchtrail.data import verify
from benchtrail.data.folder import Copy
from benchtrail.data.release import Release, Sample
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
    warnings: list[str] = field(default_factory=list)
    beyond: dict[str, float] = field(default_factory=dict)  # verdicts on samples that we left out


def take(job: Job[InferSettings], task: str, saved: Saved, wanted: list[SampleRepeat]) -> Taken:
    """Harnesses drop samples that fail, so one that the file lacks counts as failed."""
    every, taken = list(saved.rows), Taken(departures=[f"saved by {saved.harness.name}"])
    rows = [row for row in every if isinstance(row, Imported)]
    taken.faults = [str(row) for row in every if isinstance(row, Fault)]
    if taken.faults or not rows:
        taken.faults = taken.faults or [
            f"the file for {task} has no samples. Give a finished run's."
        ]
        return taken
    if any(not 0 <= (row.verdict or 0) <= 1 for row in rows):
        rows = [replace(row, verdict=None) for row in rows]  # a grade of 1 out of 5 is not "right"
    ids, taken.faults = join(rows, _released(job, task), job.kind)
    places, chosen = dict[SampleRepeat, str](), {sample_id for sample_id, _ in wanted}
    for sample_id, row in () if taken.faults else zip(ids, rows, strict=True):
        which = (sample_id, row.repeat)
        if (earlier := places.setdefault(which, row.place)) != row.place:
            taken.faults.append(f"{row.place}: '{sample_id}' is also at {earlier}. Keep one.")
        elif not 0 <= row.repeat < job.settings.repeats:
            taken.faults.append(f"{row.place}: this is try {row.repeat + 1}. Raise `repeats`.")
        elif sample_id in chosen:
            taken.lines[which] = _line(task, which, row)
        elif row.verdict is not None:
            taken.beyond[sample_id] = (
                taken.beyond.get(sample_id, 0) + row.verdict / job.settings.repeats
            )
    if absent := [which for which in wanted if which not in taken.lines]:
        nothing = Imported("", Completion(""), error=ABSENT)
        taken.lines |= {which: _line(task, which, nothing) for which in absent}
        words = f"{counted(len(absent), 'reply', 'replies')} absent from the file"
        taken.departures.append(words)
        remedy = "Set `samples` to score only those that it has."
        taken.warnings.append(f"{words}, and scored as failed. {remedy}")
    if any(line.error is not None for line in taken.lines.values()):
        taken.departures.append("failures counted wrong")
    return taken


def _line(task: str, which: SampleRepeat, row: Imported) -> Response:
    line = Response(task=task, sample_id=which[0], repeat=which[1], reply=row.reply)
    line.error, line.imported_verdict = row.error, row.verdict
    return line


def _released(job: Job[InferSettings], task: str) -> list[Sample]:
    """All of the task's, since a row's number also counts those that the config leaves out."""
    release = Release(Copy(job.workspace, job.benchmark), sources.origin(job))
    samples = verify.gather(release, job.kind.load, [task], keep=None)
    if release.faults:
        raise Fault(f"{release.faults[0]} Run the workflow, or `dvc pull`.")
    return samples
