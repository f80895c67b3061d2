"""Scores a job's replies by the benchmark's own rule."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from benchtrail.benchmarks import extraction
from benchtrail.benchmarks.base import Benchmark, Judgement, Reply, Score, metric_of
from benchtrail.benchmarks.metrics import TOOL_CALLS
from benchtrail.core import layout, records
from benchtrail.core.errors import BenchtrailError
from benchtrail.data.release import Sample, SampleKey, key_of
from benchtrail.data.verify import LeftOut
from benchtrail.inference.replies import Judged, Response
from benchtrail.provenance import sources
from benchtrail.provenance.facts import ScoreFacts
from benchtrail.provenance.jobs import AnyJob
from benchtrail.results.rows import Scored, Status


class Answered(NamedTuple):
    """All that a score follows from."""

    sample: Sample
    response: Response
    judged: Judged | None = None

    def score(self, kind: Benchmark) -> Score:
        sample, response, judged = self
        reply = reply_of(response)
        if judged is None:
            return kind.score(sample, reply, Judgement())
        said = judged.extraction.answer if judged.extraction else None
        result = kind.score(sample, reply, Judgement(judged.verdict, judged.similarity, said))
        if said is not None and extraction.is_unread(reply, result):
            return extraction.rescored(kind, sample, result, said)
        return result

    def line(self, kind: Benchmark, result: Score) -> Scored:
        sample, response, _ = self
        if response.key and response.calls is not None:  # and so was not imported
            result.metrics.setdefault(TOOL_CALLS, response.calls)
        _check(type(kind), sample, result)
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


class Scoring:
    """A job's samples, and the scores that it is making of them. Derivations add to those."""

    def __init__(self, job: AnyJob) -> None:
        self.job = job
        self.samples = {key_of(sample): sample for sample in job.samples()}
        self.lines: list[Scored] = []
        self.facts = ScoreFacts([])
        self.side_files: dict[str, bytes] = {}
        self.warnings: list[str] = []

    def answered(self) -> Iterator[Answered]:
        """Read afresh on each call, since the replies need not fit in memory."""
        is_judged = bool(self.job.inputs.get("judgements"))
        judgements = self.job.read("judgements", Judged) if is_judged else itertools.repeat(None)
        responses = self.job.read("responses", Response)
        for response, judged in zip(responses, judgements, strict=is_judged):
            yield Answered(self.samples[key_of(response)], response, judged)

    def scored(self) -> Iterator[tuple[Scored, Answered]]:
        return zip(self.lines, self.answered(), strict=True)

    def ids(self) -> dict[str, set[str]]:
        """By task, with those of the samples that the config leaves out."""
        keys: list[SampleKey] = [*self.samples, *sources.bad_rows(self.job)]
        if self.job.kind.settings.limit or self.job.kind.settings.samples:
            path = self.job.workspace / layout.left_out(self.job.base)
            keys += map(key_of, records.read(path, LeftOut))
        found = defaultdict(set)
        for task, sample_id in keys:
            found[task].add(sample_id)
        return dict(found)


def reply_of(line: Response) -> Reply:
    """What a scorer is shown of a response."""
    said = line.reply
    text = said.response[: line.scored_length]
    failed = line.error is not None
    return Reply(text, said.reasoning or "", said.truncated, line.calls or 0, failed)


def _check(kind: type[Benchmark], sample: Sample, result: Score) -> None:
    if not 0 <= result.score <= 1:
        raise BenchtrailError(f"{sample.sample_id}: the scorer gave {result.score}, not 0 to 1.")
    for name, value in result.metrics.items():
        if not metric_of(kind, name).allows(value):
            raise BenchtrailError(
                f"{sample.sample_id}: the scorer gave {value} for {name}, which is out of that "
                "metric's range. Correct the scorer, or leave the metric out for such a sample."
            )


def _status(response: Response, result: Score) -> Status:
    if response.error is not None:
        return "failed"
    if response.reply.truncated:
        return "truncated"
    return "unparsed" if result.extracted is None else "ok"
