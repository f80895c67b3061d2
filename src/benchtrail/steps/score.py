"""Scores replies: a pure function of samples, responses and judgements."""

import itertools
from collections.abc import Iterable, Iterator

from benchtrail.benchmarks import extraction
from benchtrail.benchmarks.base import Benchmark, Judgement, Reply, Score, metric_of
from benchtrail.data.release import Sample
from benchtrail.errors import BenchtrailError
from benchtrail.inference.replies import Judged, Response
from benchtrail.provenance.facts import ScoreFacts
from benchtrail.provenance.jobs import AnyJob, Job
from benchtrail.provenance.settings import ScoreSettings
from benchtrail.report.scores import Scored, Status
from benchtrail.steps.output import Done, Output, save


def run(job: Job[ScoreSettings]) -> Done:
    return save(job, compute(job))


def compute(job: Job[ScoreSettings]) -> Output[Scored, ScoreFacts]:
    is_judged = bool(job.inputs["judgements"])
    judgements = job.read("judgements", Judged) if is_judged else itertools.repeat(None)
    lines = (
        scored(job, *found, judged)
        for found, judged in zip(with_samples(job), judgements, strict=is_judged)
    )
    return Output(lines, lambda: ScoreFacts(list(job.kind.scoring_departures())))


def with_samples(
    job: AnyJob, responses: Iterable[Response] | None = None
) -> Iterator[tuple[Response, Sample, Reply]]:
    """Each of the job's responses, or of these, with its sample."""
    samples = {(sample.task, sample.sample_id): sample for sample in job.read("samples", Sample)}
    for line in job.read("responses", Response) if responses is None else responses:
        yield line, samples[line.task, line.sample_id], reply_of(line)


def reply_of(line: Response) -> Reply:
    """What a scorer is shown of a response."""
    said = line.reply
    text = said.response[: line.scored_length]
    return Reply(
        text, said.reasoning or "", said.truncated, line.calls or 0, line.error is not None
    )


def _score(kind: Benchmark, sample: Sample, reply: Reply, judged: Judged | None) -> Score:
    if judged is None:
        return kind.score(sample, reply, Judgement())
    said = judged.extraction.answer if judged.extraction else None
    result = kind.score(sample, reply, Judgement(judged.verdict, judged.similarity, said))
    if said is not None and extraction.is_unread(reply, result):
        return extraction.rescored(kind, sample, result, said)
    return result


def scored(
    job: AnyJob, response: Response, sample: Sample, reply: Reply, judged: Judged | None
) -> Scored:
    result = _score(job.kind, sample, reply, judged)
    if not 0 <= result.score <= 1:
        raise BenchtrailError(f"{sample.sample_id}: the scorer gave {result.score}, not 0 to 1.")
    for name, value in result.metrics.items():
        if not metric_of(type(job.kind), name).allows(value):
            raise BenchtrailError(
                f"{sample.sample_id}: the scorer gave {value} for {name}, which is out of that "
                "metric's range. Correct the scorer, or leave the metric out for such a sample."
            )
    return Scored(
        sample.task,
        sample.sample_id,
        response.repeat,
        _status(response, result),
        result.extracted,
        0.0 if response.error is not None else float(result.score),
        {name: float(value) for name, value in sorted(result.metrics.items())},
        result.parts or {},
        sample.slices,
        sample.cluster,
        result.rule,
        result.span,
    )


def _status(response: Response, result: Score) -> Status:
    if response.error is not None:
        return "failed"
    if response.reply.truncated:
        return "truncated"
    return "unparsed" if result.extracted is None else "ok"
