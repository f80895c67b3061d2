"""The paired difference of two models, for each task and slice that they share."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from benchtrail.benchmarks.base import AVERAGE
from benchtrail.core.errors import BenchtrailError
from benchtrail.core.records import finite
from benchtrail.provenance.snapshot import Unavailable
from benchtrail.results import gap, stats
from benchtrail.results.board import Board
from benchtrail.results.entry import Entry
from benchtrail.results.leaderboard import check_name
from benchtrail.results.numbers import ALL, NumberId
from benchtrail.results.ranking import Ranking, differences, not_alike
from benchtrail.results.summary import DECIMALS


class Difference(NamedTuple):
    benchmark: str
    task: str
    slice: str
    metric: str
    first: float | None
    second: float | None
    difference: float | None
    ci_low: float | None
    ci_high: float | None
    p_value: float  # for this pair alone
    p_corrected: float | None  # for all the board's pairs; none without the others' scores
    ahead: str | None  # the model that the board shows to be better
    n: int
    wins: int
    losses: int
    detectable_gap: float | None
    samples_needed: int | None
    note: str | None


class Regression(NamedTuple):
    benchmark: str
    task: str
    metric: str
    first: float
    second: float
    p_value: float | None  # none where the two cannot be tested sample by sample


@dataclass
class Comparison:
    first: str
    second: str
    comparisons: list[Difference] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    gaps: list[gap.Gap] = field(default_factory=list)


def models(
    boards: Iterable[Board], first: str, second: str, metric: str | None = None
) -> Comparison:
    named = {board: {entry.model: entry for entry in board.entries} for board in boards}
    for model in (first, second):
        check_name("model", model, {name for own in named.values() for name in own})
    theirs = [own[model] for own in named.values() for model in (first, second) if model in own]
    if metric:
        check_name("metric", metric, {w.metric for entry in theirs for w in entry.numbers})
        if any(d and not d.is_paired for d in (entry.derivation_of(metric) for entry in theirs)):
            raise BenchtrailError(f"{metric} has no paired test. Go by its intervals, in `trace`.")
    found = Comparison(first, second)
    unlike = defaultdict(list)  # the tasks, by how the two protocols differ on them
    for board, own in named.items():
        if first in own and second in own:
            pair = [own[first], own[second]]
            for task in _add(found, board, own[first], own[second], metric):
                if differing := differences(pair, task):
                    unlike[not_alike(differing)].append(f"{board.benchmark}/{task}")
    found.warnings += (f"{', '.join(tasks)}: {words}" for words, tasks in unlike.items())
    if not found.comparisons:
        condition = f" with the metric {metric}" if metric else ""
        raise BenchtrailError(f"{first} and {second} share no task{condition}.")
    return found


def regressions(
    boards: Iterable[Board], first: str, second: str, metric: str | None, alpha: float | None
) -> Iterator[Regression]:
    """The tasks on which `first` is worse, by the rule that `diff` has for two versions."""
    for board in boards:
        entries = {entry.model: entry for entry in board.entries}
        if not (one := entries.get(first)) or not (other := entries.get(second)):
            continue
        for number_id in (w for w in _shared(one, other, metric) if w.slice == ALL):
            task, _, name = number_id
            new, old = (round(each.numbers[number_id].value, DECIMALS) for each in (one, other))
            paired = one.against(other, number_id)
            p_value = paired.p_value if paired else None
            if one.metric(name).sign * (new - old) < 0 and stats.counts(p_value, alpha):
                yield Regression(board.benchmark, task, name, new, old, p_value)


def unshared(boards: Iterable[Board], first: str, second: str) -> list[str]:
    """The tasks that only one of the two models ran."""
    found = []
    for board in boards:
        one, other = (
            {task for cell in board.cells if cell.model == model for task in cell.trail.tasks}
            for model in (first, second)
        )
        found += [f"{board.benchmark}/{task}" for task in sorted((one ^ other) - {AVERAGE})]
    return found


def _shared(one: Entry, other: Entry, metric: str | None) -> list[NumberId]:
    shared = (number_id for number_id in one.numbers if number_id in other.numbers)
    return [w for w in shared if (w.metric == metric if metric else one.leads(w.metric))]


def _add(
    found: Comparison, board: Board, one: Entry, other: Entry, metric: str | None
) -> list[str]:
    """Gives the tasks that it compared."""
    chosen = _shared(one, other, metric)
    found.comparisons += filter(None, (difference(board.ranking(w), one, other) for w in chosen))
    tasks = list(dict.fromkeys(w.task for w in chosen if w.slice == ALL))
    with suppress(Unavailable):  # a bundle may withhold the replies
        found.gaps += list(_gaps(board, one.model, other.model))
    return [task for task in tasks if task != AVERAGE] or tasks


def _gaps(board: Board, *pair: str) -> Iterator[gap.Gap]:
    """Where either side's replies were made elsewhere."""
    cells = [cell for model in pair for cell in board.cells if cell.model == model]
    if any(cell.trail.is_imported for cell in cells):
        for task, ranking in board.primary.items():
            if found := gap.split(cells[0], cells[1], task, ranking.number_id.metric):
                yield found


def difference(ranking: Ranking, one: Entry, other: Entry) -> Difference | None:
    if (paired := one.against(other, ranking.number_id)) is None:
        return None
    detectable, needed = paired.power(ranking.metric.scale)
    if detectable and ranking.metric.aggregation == "share" and detectable > ranking.metric.scale:
        detectable = None  # no gap is that large
    alone, corrected, ahead = paired.p_value, None, None
    order = list(ranking.numbers)
    better, worse = sorted((one.model, other.model), key=order.index)
    with suppress(Unavailable):  # another model's scores
        if test := ranking.tests.get((better, worse)):
            corrected = max(test.corrected, alone)  # `alone` is no less than its draws allow
            ahead = better if test.is_apart else None
    notes = []
    if (paired.difference.low <= 0 <= paired.difference.high) != (alone >= stats.SIGNIFICANCE):
        notes.append(
            "The interval and the test disagree, as they can near the threshold. Go by the test."
        )
    favours_first = ranking.metric.sign * paired.difference.value > 0
    if alone < stats.SIGNIFICANCE and favours_first != (better == one.model):
        notes.append(
            f"{worse} is better on the samples that both have a value for. The leaderboard lists "
            f"{better} first, by means over different samples, and does not set them apart."
        )
    elif corrected and not ahead and alone < stats.SIGNIFICANCE:
        shown = f"marks {worse} ≈" if better == order[0] else "does not set them apart"
        notes.append(
            f"The leaderboard {shown}, since it allows for all pairs of {len(order)} models. The "
            "uncorrected p-value holds only for a pair that was chosen beforehand."
        )
    value, low, high = map(finite, paired.difference)
    return Difference(
        one.benchmark,
        *ranking.number_id,
        first=finite(paired.first),
        second=finite(paired.second),
        difference=value,
        ci_low=low,
        ci_high=high,
        p_value=alone,
        p_corrected=corrected,
        ahead=ahead,
        n=paired.n,
        wins=paired.wins,
        losses=paired.losses,
        detectable_gap=detectable and finite(detectable),
        samples_needed=needed,
        note=" ".join(notes) or None,
    )
