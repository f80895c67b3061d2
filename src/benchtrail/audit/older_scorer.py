"""Scores that another version of the scorer gave. They are no sign of tampering, but they pass only
if the present scorer gives the same."""

from collections.abc import Iterator

from benchtrail import __version__
from benchtrail.benchmarks.custom.table import TableBenchmark
from benchtrail.core import records
from benchtrail.provenance import code, dag
from benchtrail.provenance.jobs import AnyJob
from benchtrail.provenance.receipts import Receipt
from benchtrail.results.numbers import Number, NumberId
from benchtrail.results.rows import Row, Scored
from benchtrail.results.scores import Scores
from benchtrail.steps import score

FIRST_RELEASE = "0.1.0"  # in which every built-in scorer had version 1


def covers(job: AnyJob) -> bool:
    """Reading a judge's reply is versioned with the scorer, and so is reading a table."""
    return job.step is dag.JUDGE or (
        job.step is dag.VERIFY and isinstance(job.kind, TableBenchmark)
    )


def is_other(job: AnyJob, receipt: Receipt) -> bool:
    return receipt.code.scorer != job.kind.scorer_version


def is_impossible(job: AnyJob, receipt: Receipt) -> bool:
    """Whether the code that the receipt names is known to have another version."""
    made_by, is_built_in = receipt.code, type(job.kind).__module__.startswith("benchtrail.")
    if (made_by.benchtrail, made_by.digest) == (__version__, code.digest(job)):
        return is_other(job, receipt)
    return is_built_in and made_by.benchtrail == FIRST_RELEASE and made_by.scorer != 1


def is_older(job: AnyJob, receipt: Receipt) -> bool:
    then, now = receipt.code.scorer, job.kind.scorer_version
    if isinstance(then, int) and isinstance(now, int):
        return 1 <= then < now
    return isinstance(then, str) and isinstance(now, str)  # a plug-in may use words


def reproduced_by(job: AnyJob, receipt: Receipt) -> str:
    then, now = receipt.code.scorer, job.kind.scorer_version
    return (
        f"was made by version {then} of the {job.kind.settings.type} scorer, and this is version "
        f"{now}. Audit it with that scorer, under benchtrail {receipt.code.benchtrail}"
    )


def changes(job: AnyJob) -> Iterator[str]:
    """What the present scorer gives otherwise: numbers, then the count of replies."""
    stored, fresh = list(records.read(job.output, Scored)), list(score.compute(job).lines)
    before, after = _numbers(job, stored), _numbers(job, fresh)
    for number_id, old in before.items():
        name = "/".join([job.benchmark, job.model, *number_id])
        if (new := after.get(number_id)) is None:
            yield f"{name}: {old.value:.4f} → none"
        elif f"{old.value:.4f}" != f"{new.value:.4f}":
            yield f"{name}: {old.value:.4f} → {new.value:.4f}"
    if moved := sum(map(_differ, stored, fresh)) + abs(len(stored) - len(fresh)):
        yield f"{job.benchmark}/{job.model}: {moved:,} of {len(fresh):,} replies score otherwise"


def _numbers(job: AnyJob, lines: list[Scored]) -> dict[NumberId, Number]:
    scores = Scores(type(job.kind), map(Row, lines))
    found = (pair for metric in scores.own_metrics() for pair in scores.numbers(metric).items())
    return dict(sorted(found))


def _differ(old: Scored, new: Scored) -> bool:
    """In anything that a number rests on. A later scorer may add metrics."""
    fields = ("task", "sample_id", "repeat", "status", "score", "slices", "cluster")
    is_same = all(getattr(old, name) == getattr(new, name) for name in fields)
    return not (is_same and old.metrics.items() <= new.metrics.items())
