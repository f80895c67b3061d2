"""Scores replies: a pure function of samples, responses and judgements."""

import itertools
from dataclasses import replace

from msgspec import structs

from benchtrail.benchmarks import extraction
from benchtrail.benchmarks.base import Benchmark, Choice, Judgement, Reply, Score, metric_of
from benchtrail.benchmarks.derived import CORRECTED, IMPORTED
from benchtrail.data.release import Sample, SampleKey
from benchtrail.errors import BenchtrailError, counted, warn
from benchtrail.inference.replies import Judged, Response
from benchtrail.provenance.facts import ScoreFacts
from benchtrail.provenance.jobs import AnyJob, Job
from benchtrail.provenance.settings import ScoreSettings
from benchtrail.report import outcomes
from benchtrail.report.scored import Scored, Status
from benchtrail.report.scores import CellScores
from benchtrail.steps.checks import Checks
from benchtrail.steps.grades import Grades
from benchtrail.steps.output import Done, Output, save
from benchtrail.steps.references import errata_of, ids_of, reply_of, samples_of
from benchtrail.validity import controls, labels
from benchtrail.validity.errata import Erratum
from benchtrail.validity.labels import ReplyId


def run(job: Job[ScoreSettings]) -> Done:
    output = compute(job)
    for task, found in output.facts().labels.items():
        if found.lapsed:
            warn(
                f"{job.benchmark}/{job.model}, {task}: {counted(found.lapsed, 'label')} lapsed, as "
                "the reply or its sample changed. `benchtrail label` draws those again."
            )
    return save(job, output)


def compute(job: Job[ScoreSettings]) -> Output[Scored, ScoreFacts]:
    samples, is_judged = samples_of(job), bool(job.inputs["judgements"])
    judgements = job.read("judgements", Judged) if is_judged else itertools.repeat(None)
    errata = errata_of(job, samples) if job.settings.errata_rows else {}
    lines, gradable, checks = [], {}, Checks(job.kind)
    for response, judged in zip(job.read("responses", Response), judgements, strict=is_judged):
        sample = samples[which := (response.task, response.sample_id)]
        line, choice = _whole_line(job, response, sample, judged, errata.get(which))
        lines.append(line)
        if not job.control:
            checks.add(sample, line, choice)
        if line.verdict is not None:
            gradable[_id(line)] = labels.digest(sample, response)
    facts = _facts(job, lines, checks, errata)
    if not job.settings.label_rows:
        return Output(lines, lambda: facts)
    grades = Grades(job, gradable, ids_of(job, samples), asked=samples)
    for line in lines:
        line.label = grades.right.get(_id(line))
    facts.labels = grades.facts()
    return Output(lines, lambda: facts, grades.side_files())


def _whole_line(
    job: Job[ScoreSettings],
    response: Response,
    sample: Sample,
    judged: Judged | None,
    erratum: Erratum | None,
) -> tuple[Scored, Choice | None]:
    """With what a control, another harness, the errata and the labels need of it."""
    reply = reply_of(response)
    result = _score(job.kind, sample, reply, judged)
    line = _line(job, response, sample, result)
    if choice := job.kind.choice(sample, reply, result):
        shift = controls.unrotated(line.sample_id)[1] if job.control == controls.ROTATE else 0
        line.chosen = controls.as_released(choice, shift)
    if response.imported_verdict is not None:
        line.metrics[IMPORTED] = response.imported_verdict
    if job.settings.errata_rows:
        _correct(job, line, erratum, sample, reply, judged)
    if job.settings.label_rows and judged:
        line.verdict = labels.verdict(type(job.kind), judged)
    return line, choice


def _facts(
    job: AnyJob, lines: list[Scored], checks: Checks, errata: dict[SampleKey, Erratum]
) -> ScoreFacts:
    facts = ScoreFacts(list(job.kind.scoring_departures()), checks.baselines(), pile=checks.pile())
    facts.outcomes = {} if job.control else outcomes.of(CellScores(type(job.kind), lines))
    for _, erratum in sorted(errata.items()):
        facts.errata.setdefault(erratum.task, []).append(erratum)
    return facts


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
    """By the benchmark's own rule alone."""
    return _line(job, response, sample, _score(job.kind, sample, reply, judged))


def _correct(
    job: AnyJob,
    line: Scored,
    erratum: Erratum | None,
    sample: Sample,
    reply: Reply,
    judged: Judged | None,
) -> None:
    """An excluded sample has no corrected score."""
    name = CORRECTED + job.kind.headline
    if not erratum or (erratum.answer and reply.failed):
        line.metrics[name] = line.score
    elif erratum.answer:
        if judged and judged.corrected:
            judged = structs.replace(judged.corrected, extraction=judged.extraction)
        result = _score(job.kind, replace(sample, answer=erratum.answer), reply, judged)
        line.metrics[name] = float(result.score)


def _id(line: Scored) -> ReplyId:
    return ReplyId(line.task, line.sample_id, line.repeat)


def _line(job: AnyJob, response: Response, sample: Sample, result: Score) -> Scored:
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
