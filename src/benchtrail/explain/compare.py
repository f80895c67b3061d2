"""The paired difference of two models, for each task and slice that they share."""

from collections.abc import Iterator
from contextlib import suppress

from benchtrail import stats
from benchtrail.benchmarks import derived
from benchtrail.benchmarks.base import AVERAGE, metric_of
from benchtrail.errors import BenchtrailError
from benchtrail.explain import gap
from benchtrail.provenance import dag
from benchtrail.provenance.snapshot import Unavailable
from benchtrail.records import Record, finite
from benchtrail.report.cell import Cell
from benchtrail.report.cells import by_benchmark, check_name
from benchtrail.report.figure import ALL, FigureId
from benchtrail.report.ranking import TIED, Ranking, rank, spelt, unlike


def models(cells: list[Cell], first: str, second: str, metric: str | None = None) -> Record:
    for model in (first, second):
        check_name("model", model, {cell.model for cell in cells})
    if metric:
        theirs = (cell for cell in cells if cell.model in (first, second))
        check_name("metric", metric, {known.metric for cell in theirs for known in cell.figures})
    rows, warnings = list[Record](), list[str]()
    for own in by_benchmark(cells).values():
        named = {cell.model: cell for cell in own}
        if first in named and second in named:
            one, other, ranking = named[first], named[second], rank(own)
            shared = [figure_id for figure_id in one.figures if figure_id in other.figures]
            chosen = [w for w in shared if (w.metric == metric if metric else one.leads(w.metric))]
            rows += filter(None, (row(one, other, figure_id, ranking) for figure_id in chosen))
            whole = (w.task for w in chosen if w.slice == ALL)
            for task in dict.fromkeys(t for t in whole if t != AVERAGE or not one.steps):
                warnings += [f"{one.benchmark}/{warning}" for warning in unlike([one, other], task)]
    if not rows and metric and derived.source_of(metric, "") == "labels":
        raise BenchtrailError(f"{metric} has no paired test. Go by its intervals, in `trace`.")
    if not rows:
        condition = f" with the metric {metric}" if metric else ""
        raise BenchtrailError(f"{first} and {second} share no task{condition}.")
    found = {"first": first, "second": second, "comparisons": rows, "warnings": warnings}
    return found | {"gaps": list(_gaps(cells, first, second))}


def _gaps(cells: list[Cell], first: str, second: str) -> Iterator[Record]:
    """Where either side's replies were made elsewhere."""
    named = {(cell.benchmark, cell.model): cell for cell in cells if cell.steps}
    for one in (cell for cell in named.values() if cell.model == first):
        other = named.get((one.benchmark, second))
        if not other or all(cell.settings(dag.INFER).target for cell in (one, other)):
            continue
        for task, figure_id in rank([one, other]).primary.items():
            with suppress(Unavailable):  # a bundle may withhold the replies
                if found := gap.split(one, other, task, figure_id.metric):
                    parts = found._asdict().items()
                    yield {k: v._asdict() if isinstance(v, gap.Part) else v for k, v in parts}


def row(
    one: Cell, other: Cell, figure_id: FigureId, ranking: Ranking | None = None
) -> Record | None:
    if (paired := one.against(other, figure_id)) is None:
        return None
    names = ("first", "second", "difference", "ci_low", "ci_high")
    numbers = (paired.first, paired.second, *paired.difference)
    detectable, needed = paired.power((metric := metric_of(one.kind, figure_id.metric)).scale)
    if detectable and metric.aggregation == "share" and detectable > metric.scale:
        detectable = None  # no gap is that large
    p_value = paired.p_value
    notes = [_beside_interval(paired.difference, p_value)]
    if ranking and figure_id in ranking.primary.values() and p_value < stats.SIGNIFICANCE:
        with suppress(Unavailable):  # another model's scores
            notes.append(_beside_leaderboard(ranking, figure_id, one.model, other.model))
    return {
        "benchmark": one.benchmark,
        **figure_id._asdict(),
        **{name: finite(number) for name, number in zip(names, numbers, strict=True)},
        "p_value": p_value,
        "n": paired.n,
        "wins": len(paired.gained),
        "losses": len(paired.lost),
        "detectable_gap": detectable and finite(detectable),
        "samples_needed": needed,
        "note": " ".join(filter(None, notes)) or None,
    }


def _beside_interval(difference: stats.Estimate, p_value: float) -> str | None:
    if (difference.low <= 0 <= difference.high) == (p_value >= stats.SIGNIFICANCE):
        return None
    return "The interval and the test disagree, as they can near the threshold. Go by the test."


def _beside_leaderboard(ranking: Ranking, figure_id: FigureId, *models: str) -> str | None:
    """For a pair that differs when it is tested alone."""
    order = [cell.model for cell in ranking.rivals(figure_id)]
    better, worse = sorted(models, key=order.index)
    marked = [ranking.marks.get((figure_id, model)) for model in (better, worse)]
    ranks = ranking.ranks[figure_id]
    if marked[1] == TIED and marked[0]:
        shown = f"marks {worse} ≈"
    elif ranks[better][1] >= ranks[worse][0]:
        shown = f"gives them overlapping ranks ({spelt(ranks[better])} and {spelt(ranks[worse])})"
    else:
        return None
    return (
        f"The leaderboard {shown}, because it weighs all {len(order)} models at once, with Holm's "
        "correction. This p-value is for a pair that was chosen beforehand."
    )
