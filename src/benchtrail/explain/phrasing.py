"""A diff in words, shared by its terminal, Markdown and HTML forms."""

from collections.abc import Iterator
from typing import NamedTuple

from benchtrail.benchmarks.base import AVERAGE
from benchtrail.errors import counted, some
from benchtrail.explain.diff import Change, Diff
from benchtrail.report.figure import ALL
from benchtrail.text import number

IDS_SHOWN = 10
HEADER = ("task", "slice", "metric", "old", "new", "change", "gained", "lost", "p")


class Group(NamedTuple):
    """The changes in one cell."""

    title: str
    reasons: list[str]
    rows: list[list[str]]
    samples: list[str]


def headline(diff: Diff) -> str:
    return f"{counted(len(diff.changes), 'number')} moved" if diff.changes else "no number moved"


def groups(changes: list[Change], slices: bool) -> Iterator[Group]:
    for cell in dict.fromkeys((change.benchmark, change.model) for change in changes):
        own = [change for change in changes if (change.benchmark, change.model) == cell]
        whole = [change for change in own if change.slice == ALL]
        tasks = dict.fromkeys(c.task for c in own if c.task != AVERAGE) or {AVERAGE: None}
        said = {
            task: dict.fromkeys(w for c in own if c.task == task for w in c.reasons)
            for task in tasks
        }
        reasons = [f"{task}: {'; '.join(words)}" for task, words in said.items() if words]
        samples = [
            f"{change.task}, {change.metric}, {verb}: {some(ids, IDS_SHOWN)}"
            for change in [change for change in own if change.leading] or whole
            for verb, ids in (("gained", change.gained), ("lost", change.lost))
            if ids
        ]
        rows = [_row(change) for change in (own if slices or not whole else whole)]
        kinds = ", ".join(dict.fromkeys(kind for change in own for kind in change.causes))
        yield Group(f"{cell[0]}/{cell[1]} (cause: {kinds or 'unknown'})", reasons, rows, samples)


def lists(diff: Diff) -> dict[str, list[str]]:
    found = {
        "Added": [f"{cell['benchmark']}/{cell['model']}" for cell in diff.added],
        "Removed": [f"{cell['benchmark']}/{cell['model']}" for cell in diff.removed],
        "Unchanged, although their inputs changed": [
            f"{c.benchmark}/{c.model}, {c.task}, {c.metric} {number(c.new)}: {'; '.join(c.reasons)}"
            + (f" ({len(c.gained)} gained, {len(c.lost)} lost)" if c.gained or c.lost else "")
            for c in diff.unchanged
        ],
        "Baselines that moved": diff.baselines,
        "Warnings": diff.warnings,
    }
    return {title: items for title, items in found.items() if items}


def _row(change: Change) -> list[str]:
    gap = change.gap
    form = ".4f" if gap and abs(gap) < 0.005 else ".2f"
    counts = [
        str(len(ids)) if change.p_value is not None else "–" for ids in (change.gained, change.lost)
    ]
    numbers = [number(change.old, form), number(change.new, form), number(gap, f"+{form}")]
    return [
        change.task,
        change.slice,
        change.metric,
        *numbers,
        *counts,
        number(change.p_value, ".2g"),
    ]
