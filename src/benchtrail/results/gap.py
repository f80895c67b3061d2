"""Why another harness's number differs from ours, split into three shares that sum to the gap."""

from collections import defaultdict
from statistics import fmean
from typing import NamedTuple

from benchtrail.inference.replies import ABSENT
from benchtrail.provenance import dag
from benchtrail.results.cell import Cell
from benchtrail.results.derivations.imports import IMPORTED


class Share(NamedTuple):
    points: float
    samples: list[str]


class Gap(NamedTuple):
    """Every sample weighs the same here, whatever the benchmark's own mean does."""

    benchmark: str
    task: str
    first: float
    second: float
    graded_by: tuple[str, str]
    only_one_side: Share
    replies_differ: Share
    graded_differently: Share


class _Side(NamedTuple):
    metric: str
    values: dict[str, float]
    replies: dict[str, list[str]]


def split(one: Cell, other: Cell, task: str, metric: str) -> Gap | None:
    """Each side counts by its harness's verdicts, where it has any. A model that is set against
    itself has those on the first side, and ours on the second."""
    first, second = _side(one, task, metric, True), _side(other, task, metric, one is not other)
    if not (shared := [name for name in first.values if name in second.values]):
        return None
    gaps = {name: 100 * (first.values[name] - second.values[name]) / len(shared) for name in shared}
    moved = [name for name in shared if abs(gaps[name]) > 1e-12]
    regraded = [name for name in moved if first.replies.get(name) == second.replies.get(name)]
    answered = [name for name in moved if first.replies.get(name) != second.replies.get(name)]
    means = [100 * fmean(side.values.values()) for side in (first, second)]
    alone = [name for name in first.values | second.values if name not in gaps]
    return Gap(
        *(one.benchmark, task, round(means[0], 4), round(means[1], 4)),
        graded_by=(first.metric, second.metric),
        only_one_side=Share(round(means[0] - means[1] - sum(gaps.values()), 4) + 0, alone),
        replies_differ=Share(round(sum(map(gaps.__getitem__, answered)), 4), answered),
        graded_differently=Share(round(sum(map(gaps.__getitem__, regraded)), 4), regraded),
    )


def _side(cell: Cell, task: str, metric: str, prefers_theirs: bool) -> _Side:
    rows = [row for row in cell.trail.rows if row.scored.task == task]
    is_theirs = prefers_theirs and any(IMPORTED in row.scored.metrics for row in rows)
    values, replies = defaultdict(list), defaultdict(list)
    for row in rows:
        line, texts = row.scored, row.texts
        value = line.metrics.get(IMPORTED) if is_theirs else line.metrics.get(metric, line.score)
        if texts and value is not None and not (prefers_theirs and texts.response.error == ABSENT):
            values[str(line.sample_id)].append(value)
            replies[str(line.sample_id)].append(texts.response.reply.response.strip())
    means = {name: fmean(found) for name, found in values.items()}
    beyond = cell.trail.facts(dag.INFER).beyond.get(task, {}) if is_theirs else {}
    return _Side(IMPORTED if is_theirs else metric, means | beyond, replies)
