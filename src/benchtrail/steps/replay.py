"""What the journal holds of a cell so far, scored as far as it can be. It sends nothing."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import TypeVar

from benchtrail.config.schema import Role
from benchtrail.inference.answers import Answers, SampleFailed, Unanswered
from benchtrail.inference.journal import Journal
from benchtrail.inference.replies import Response
from benchtrail.provenance import dag
from benchtrail.provenance.jobs import Jobs
from benchtrail.results.rows import Scored
from benchtrail.results.scoring import Answered, Scoring
from benchtrail.steps import infer, judge

T = TypeVar("T")


def responses(jobs: Jobs, cell: tuple[str, str], journal: Journal) -> list[Response]:
    job = jobs.get(dag.INFER, *cell)
    inquiries = infer.inquiries(job, Role.MODEL, Answers(journal, bool(job.settings.on_failure)))
    return list(filter(None, map(_if_answered, inquiries.values())))


def scored(
    jobs: Jobs, cell: tuple[str, str], lines: list[Response], journal: Journal
) -> Iterator[Scored | None]:
    """None for a reply that waits for the verdict that its score is. One that waits for an
    extractor or an embedder is scored by the rules alone."""
    job, panel = jobs.get(dag.SCORE, *cell), None
    if dag.JUDGE.applies(jobs.project, job.benchmark):
        panel = judge.Panel(jobs.get(dag.JUDGE, *cell), Answers(journal))
    needs_verdict = job.kind.judge and job.kind.headline in job.kind.judged
    samples = Scoring(job).samples
    for response in lines:
        judged = _if_answered(partial(panel.judge, panel.roles, response)) if panel else None
        answered = Answered(samples[response.task, response.sample_id], response, judged)
        waits = needs_verdict and not judged
        yield None if waits else answered.line(job.kind, answered.score(job.kind))


def _if_answered(inquiry: Callable[[], T]) -> T | None:
    with suppress(Unanswered, SampleFailed):
        return inquiry()
    return None
