"""Scores replies: a pure function of samples, responses and judgements."""

import itertools
from collections.abc import Iterator

from benchtrail import records
from benchtrail.benchmarks.base import Judgement, Reply
from benchtrail.data.release import Sample
from benchtrail.errors import BenchtrailError
from benchtrail.project import Project
from benchtrail.provenance.jobs import Job
from benchtrail.records import Record
from benchtrail.steps.entry import Done


def run(project: Project, job: Job) -> Done:
    lines, facts = compute(project, job)
    records.write(job.outputs[0], lines)
    return Done(facts)


def compute(project: Project, job: Job) -> tuple[list[Record], Record]:
    benchmark, lines = project.benchmarks[job.benchmark], []
    samples, responses, *judgements = job.inputs
    judged = records.read(judgements[0]) if judgements else itertools.repeat({})
    for (response, sample, reply), found in zip(
        answered(samples, responses), judged, strict=bool(judgements)
    ):
        result = benchmark.score(
            sample, reply, Judgement(found.get("verdict"), found.get("similarity"))
        )
        if not 0 <= result.score <= 1:
            raise BenchtrailError(
                f"{sample.sample_id}: the scorer gave {result.score}, not 0 to 1."
            )
        failed = "error" in response
        line = {
            "task": sample.task,
            "sample_id": sample.sample_id,
            "repeat": response["repeat"],
            "status": _status(failed, reply.truncated, result.extracted is not None),
            "extracted": result.extracted,
            "score": 0.0 if failed else float(result.score),
            "metrics": {name: float(value) for name, value in sorted(result.metrics.items())},
        }
        further = {"parts": result.parts, "slices": sample.slices, "cluster": sample.cluster}
        lines.append(line | {key: value for key, value in further.items() if value})
    return lines, {"departures": benchmark.scoring_departures()}


def answered(samples_path: str, responses_path: str) -> Iterator[tuple[Record, Sample, Reply]]:
    samples = samples_by_id(samples_path)
    for line in records.read(responses_path):
        yield line, samples[line["task"], line["sample_id"]], reply_of(line)


def samples_by_id(path: str) -> dict[tuple[str, str], Sample]:
    return {(line["task"], line["sample_id"]): Sample.of(line) for line in records.read(path)}


def reply_of(line: Record) -> Reply:
    return Reply(
        line["response"][: line.get("scored_length")],
        line.get("reasoning", ""),
        line.get("finish_reason") == "length",
        line.get("calls", 0),
    )


def _status(failed: bool, truncated: bool, parsed: bool) -> str:
    return "failed" if failed else "truncated" if truncated else "ok" if parsed else "unparsed"
