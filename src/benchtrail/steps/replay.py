"""What the journal holds of a cell so far, scored as far as it can be. It sends nothing."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple, TypeVar

from benchtrail.inference.answers import Answers, SampleFailed, Unanswered
from benchtrail.inference.journal import Journal
from benchtrail.inference.replies import Judged, Response
from benchtrail.provenance import dag
from benchtrail.provenance.jobs import Jobs
from benchtrail.report.scored import Scored
from benchtrail.steps import infer, judge, score
from benchtrail.steps.references import with_samples

T = TypeVar("T")


class Answered(NamedTuple):
    response: Response
    judged: Judged | None
    scored: Scored | None  # none while it waits for the verdict that its score is


def responses(jobs: Jobs, cell: tuple[str, str], journal: Journal) -> list[Response]:
    job = jobs.get(dag.INFER, *cell)
    inquiries = infer.inquiries(job, "model", Answers(journal, bool(job.settings.on_failure)))
    return list(filter(None, map(_if_answered, inquiries.values())))


def scored(
    jobs: Jobs, cell: tuple[str, str], lines: list[Response], journal: Journal
) -> Iterator[Answered]:
    """A reply that waits for an extractor or an embedder is scored by the rules alone."""
    job, panel = jobs.get(dag.SCORE, *cell), None
    if dag.JUDGE.applies(jobs.project, job.benchmark):
        panel = judge.Panel(jobs.get(dag.JUDGE, *cell), Answers(journal))
    needs_verdict = job.kind.judge and job.kind.headline in job.kind.judged
    for response, sample, reply in with_samples(job, lines):
        judged = None
        with suppress(Unanswered, SampleFailed):
            judged = panel.judge(panel.roles, response, sample, reply) if panel else None
        waits = needs_verdict and not judged
        line = None if waits else score.scored(job, response, sample, reply, judged)
        yield Answered(response, judged, line)


def _if_answered(inquiry: Callable[[], T]) -> T | None:
    with suppress(Unanswered, SampleFailed):
        return inquiry()
    return None
