"""Repeats jobs from their stored inputs, and compares the outcome with what is stored."""

import itertools
import multiprocessing
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from benchtrail import layout, records
from benchtrail.data import hashlist
from benchtrail.errors import BenchtrailError, some
from benchtrail.inference.requests import Answers, SampleFailed, Unanswered, entries
from benchtrail.progress import track
from benchtrail.project import Project
from benchtrail.provenance import staleness
from benchtrail.provenance.jobs import Job
from benchtrail.records import Record
from benchtrail.report import summary
from benchtrail.steps import infer, judge, predictions, render, report, score, verify

Problem = tuple[str, str, list[str]]  # file, what is wrong, and the figures if they are known
MOST_WORKERS, WORTH_WORKERS = 8, 20 << 20
SOURCES = {
    "verify": "the release",
    "render": "the samples and the templates",
    "infer": "the prompts and the settings",
    "judge": "the judge's stored replies",
    "score": "the stored replies",
}

_shared: tuple[Project, list[Job], dict[str, Record | None]]  # workers inherit it as they fork


def each(
    project: Project, jobs: list[Job], kept: dict[str, Record | None]
) -> Iterator[tuple[Job, list[Problem]]]:
    global _shared
    _shared = project, jobs, kept
    size = sum(os.path.getsize(path) for job in jobs for path in job.inputs)
    workers = min(os.cpu_count() or 1, MOST_WORKERS)
    if workers == 1 or size < WORTH_WORKERS:
        yield from zip(jobs, map(_check, range(len(jobs))), strict=True)
        return
    with multiprocessing.get_context("fork").Pool(workers) as pool:
        found = track(pool.imap(_check, range(len(jobs))), "recompute", len(jobs))
        yield from zip(jobs, found, strict=True)


def _check(at: int) -> list[Problem]:
    project, jobs, kept = _shared
    job, receipt = jobs[at], kept[jobs[at].name] or {}
    path = job.outputs[0]
    try:
        if job.step == "report":
            return list(_report(project, job, receipt))
        stored = list(records.read(path))
        lines, facts = _repeat(project, job, stored)
        if wrong := _differing(lines, stored):
            return [(path, f"does not follow from {SOURCES[job.step]}, at {some(wrong, 5)}", [])]
        # A later benchtrail may note more facts than the one that wrote the receipt.
        if any(facts.get(key) != value for key, value in receipt["facts"].items()):
            return [(layout.receipt(job.name), f"states facts that do not follow from {path}", [])]
    except records.NewerFormat:
        raise
    except (Unanswered, SampleFailed):
        return [
            (path, "holds no verdict under the key of a question that the judge must answer", [])
        ]
    except (BenchtrailError, KeyError, TypeError, ValueError, AttributeError) as error:
        return [(path, f"cannot be made again from its inputs ({error})", [])]
    return []


def _repeat(project: Project, job: Job, stored: list[Record]) -> tuple[list[Record], Record]:
    if job.step == "verify":
        listed = Path(layout.extracted_list(job.benchmark))
        known = set(hashlist.decode(listed.read_bytes()).values()) if listed.exists() else set()
        found: set[str] = set()
        lines, facts, _ = verify.compute(project, job, lambda ref, _: found.add(ref["sha256"]))
        if not found <= known:
            raise BenchtrailError(f"{listed} lacks images of the release")
        return lines, facts
    if job.step in ("render", "score"):
        return (render if job.step == "render" else score).compute(project, job)
    if "predictions" in job.settings:
        return predictions.compute(project, job)
    answers = Answers(dict(entries(stored)), accept_failures="on_failure" in job.settings)
    if job.step == "judge":
        lines = list(judge.compute(project, job, answers, score.answered(*job.inputs)))
        return lines, judge.facts(job, lines)
    return list(_replayed(project, job, answers)), infer.facts(project, job, lambda: stored)


def _replayed(project: Project, job: Job, answers: Answers) -> Iterator[Record]:
    for task in infer.tasks(project, job, answers).values():
        try:
            yield task()
        except (Unanswered, SampleFailed):  # no stored reply has this request's key
            yield {}


def _differing(made: Iterable[Record], stored: list[Record]) -> list[str]:
    pairs = enumerate(itertools.zip_longest(made, stored, fillvalue=Record()), 1)
    return [
        f"line {number} ({(kept or fresh).get('sample_id')})"
        for number, (fresh, kept) in pairs
        if fresh | {"format": kept.get("format")} != kept
    ]


def _report(project: Project, job: Job, receipt: Record) -> Iterator[Problem]:
    same_code = receipt["code"]["digest"] == staleness.code_digest(project, job)
    for path, made in report.compute(job).items():
        stored = Path(path).read_bytes() if Path(path).exists() else made
        # Another version may word the leaderboard otherwise, but its numbers must be these.
        reworded = (
            path == layout.LEADERBOARD and not same_code and _numbers(stored) == _numbers(made)
        )
        if stored != made and not reworded:
            figures = _wrong_figures(made, stored) if path == layout.SUMMARY else []
            yield path, "does not follow from the scores", figures


def _numbers(leaderboard: bytes) -> list[object]:
    """Each model's label with its numbers, and how often the data is called a sample."""
    rows = [line.split(b" | ") for line in leaderboard.split(b"\n") if line[:1] == b"|"]
    numbered = [(row[0], re.findall(rb"[\d.]+", b" ".join(row[1:]))) for row in rows]
    return [leaderboard.count(b"Sample data"), *(row for row in numbered if row[0] != b"| Model")]


def _wrong_figures(made: bytes, stored: bytes) -> list[str]:
    keys = ("benchmark", "model", "task", "slice", "metric")
    try:
        fresh, kept = (
            {
                "/".join(str(row.get(key)) for key in keys): row
                for row in summary.read_table(content)
            }
            for content in (made, stored)
        )
    except BenchtrailError:
        return []
    return sorted(name for name in fresh.keys() | kept.keys() if fresh.get(name) != kept.get(name))
