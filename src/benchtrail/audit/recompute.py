"""Repeats jobs from their stored inputs, and compares the outcome with what is stored."""

import json
import multiprocessing
import os
import re
from collections.abc import Collection, Iterator
from itertools import zip_longest
from typing import NamedTuple

from benchtrail import __version__, steps
from benchtrail.audit import older_scorer
from benchtrail.core import layout, records
from benchtrail.core.errors import BenchtrailError, some
from benchtrail.core.progress import track
from benchtrail.core.records import Record
from benchtrail.inference.answers import SampleFailed, Unanswered
from benchtrail.provenance import code, dag
from benchtrail.provenance.jobs import AnyJob
from benchtrail.provenance.receipts import Receipt
from benchtrail.results import summary
from benchtrail.steps import report

MOST_WORKERS, WORTH_WORKERS = 8, 20 << 20
# The releases that dropped these fields from a predictions file.
KEPT_LESS = ("0.1.0", "0.2.0")
ONCE_DROPPED = ("usage", "turns", "calls", "imported_verdict")

_shared: list[tuple[AnyJob, Receipt]] = []  # workers inherit it as they fork


class Problem(NamedTuple):
    file: str
    words: str
    numbers: list[str] | None = None  # those that it taints, where they are known
    changes: list[str] | None = None  # what another scorer gives; then it is no finding


def each(jobs: dict[AnyJob, Receipt]) -> dict[AnyJob, list[Problem]]:
    _shared[:] = jobs.items()
    size = sum((job.workspace / path).stat().st_size for job in jobs for path in job.reads)
    workers = min(os.cpu_count() or 1, MOST_WORKERS) if size >= WORTH_WORKERS else 1
    places = range(len(jobs))
    if workers == 1:
        return dict(zip(jobs, map(_check, places), strict=True))
    with multiprocessing.get_context("fork").Pool(workers) as pool:
        checked = track(pool.imap(_check, places), "recompute", len(jobs))
        return dict(zip(jobs, checked, strict=True))


def _check(at: int) -> list[Problem]:
    job, receipt = _shared[at]
    path = job.outputs[0]
    try:
        if job.step is dag.SCORE and older_scorer.is_other(job, receipt):
            return list(_rescored(job, receipt))
        return list((_report if job.step is dag.REPORT else _lines)(job, receipt))
    except records.NewerFormat:
        raise
    except (Unanswered, SampleFailed):
        return [Problem(path, "holds no answer under the key of a request that it rests on")]
    except (BenchtrailError, KeyError, TypeError, ValueError, AttributeError) as error:
        return [Problem(path, f"cannot be made again from its inputs ({error})")]


def _lines(job: AnyJob, receipt: Receipt) -> Iterator[Problem]:
    made, path = steps.module_of(job.step).compute(job), job.outputs[0]
    made_by = receipt.code.benchtrail
    is_older_import = job.step is dag.INFER and not job.settings.target and made_by in KEPT_LESS
    with job.output.open("rb") as file:
        pairs = zip_longest(map(records.versioned, made.lines), map(json.loads, file))
        wrong = [
            f"line {number} ({(kept or fresh).get('sample_id')})"
            for number, (fresh, kept) in enumerate(pairs, 1)
            if not _is_same(fresh, kept, ONCE_DROPPED if is_older_import else ())
        ]
    unfounded, facts = f"does not follow from {job.step.follows_from}", made.facts().record()
    if wrong:
        yield Problem(path, f"{unfounded}, at {some(wrong, 5)}")
    # A later benchtrail may note more facts than the one that wrote the receipt.
    elif differing := [
        key for key, value in receipt.facts.items() if not _equal(facts.get(key), value)
    ]:
        problem = Problem(layout.receipt(job.name), f"states facts that do not follow from {path}")
        if is_older_import and differing == ["content"]:
            words = f"holds less than its file, as benchtrail {made_by} did. Run the workflow"
            problem = problem._replace(words=words, changes=["verdicts or calls are now kept"])
        elif differing == ["departures"] and made_by != __version__:
            words = f"notes its protocol as benchtrail {made_by} did. Audit it under that version"
            problem = problem._replace(words=words, changes=[f"protocol: {facts['departures']}"])
        yield problem
    for name, content in made.side_files.items():
        side = job.workspace / name
        is_new = name.endswith(".questions") and name not in receipt.wrote
        if not is_new and (not side.exists() or side.read_bytes() != content):
            yield Problem(name, unfounded)


def _is_same(fresh: Record | None, kept: Record | None, optional: Collection[str]) -> bool:
    """The stored line may lack the `optional` fields."""
    if fresh == kept or fresh is None or kept is None:
        return fresh == kept
    fresh = {name: value for name, value in fresh.items() if name in kept or name not in optional}
    return _equal(fresh, kept)


def _equal(fresh: object, kept: object) -> bool:
    return fresh == kept or json.loads(records.encode(fresh)) == kept  # a tuple is a list


def _rescored(job: AnyJob, receipt: Receipt) -> Iterator[Problem]:
    if (changes := list(older_scorer.changes(job))) or not older_scorer.is_older(job, receipt):
        yield Problem(job.outputs[0], older_scorer.reproduced_by(job, receipt), changes=changes)


def _report(job: AnyJob, receipt: Receipt) -> Iterator[Problem]:
    is_same_code = receipt.code.digest == code.digest(job)
    release = __version__ if is_same_code else receipt.code.benchtrail
    for path, made in report.compute(job, release).items():
        file = job.workspace / path
        stored = file.read_bytes() if file.exists() else made
        is_reworded = (
            path == layout.LEADERBOARD and not is_same_code and _says_no_more(stored, made)
        )
        if stored != made and not is_reworded:
            numbers = _wrong_numbers(made, stored) if path == layout.SUMMARY else None
            yield Problem(path, f"does not follow from {job.step.follows_from}", numbers)


def _says_no_more(stored: bytes, made: bytes) -> bool:
    """Another release may word the leaderboard otherwise, and have fewer columns. But it must have
    these models in this order, no other numbers, and as many notices of sample data."""
    old, new = _table_rows(stored), _table_rows(made)
    if stored.count(b"Sample data") != made.count(b"Sample data") or len(old) != len(new):
        return False
    for (label, *numbers), (present, *columns) in zip(old, new, strict=True):
        rest = iter(columns)
        if label != present or not all(number in rest for number in numbers):
            return False
    return True


def _table_rows(leaderboard: bytes) -> list[list[object]]:
    """Each model's label, and then the numbers in each of its columns but the ranks."""
    lines = (line for line in leaderboard.split(b"\n") if re.match(rb"\| (?!Model \|)", line))
    return [
        [label, *(re.findall(rb"-?[\d.]+", cell) for cell in cells if re.match(rb"[^#]*\d", cell))]
        for label, *cells in (line.split(b" | ") for line in lines)
    ]


def _wrong_numbers(made: bytes, stored: bytes) -> list[str] | None:
    differing = set(made.splitlines()[1:]) ^ set(stored.splitlines()[1:])
    try:
        found = summary.decode(b"\n".join([b"header", *differing]))
    except BenchtrailError:
        return None
    return sorted({"/".join([name, *w]) for (name, _), own in found.items() for w in own})
