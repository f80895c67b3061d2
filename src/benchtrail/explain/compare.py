"""The paired difference of two models, for each task and slice that they share."""

from benchtrail.errors import BenchtrailError
from benchtrail.records import Record
from benchtrail.report.cells import Cell, by_benchmark, check_name
from benchtrail.report.ranking import unlike
from benchtrail.report.scores import ALL, AVERAGE, FigureId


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
            one, other = named[first], named[second]
            shared = [figure_id for figure_id in one.figures if figure_id in other.figures]
            chosen = [w for w in shared if (w.metric == metric if metric else one.leads(w.metric))]
            rows += filter(None, (row(one, other, figure_id) for figure_id in chosen))
            tasks = (
                w.task for w in chosen if w.slice == ALL and (w.task != AVERAGE or not one.steps)
            )
            for task in dict.fromkeys(tasks):
                warnings += [f"{one.benchmark}/{warning}" for warning in unlike([one, other], task)]
    if not rows:
        condition = f" with the metric {metric}" if metric else ""
        raise BenchtrailError(f"{first} and {second} share no task{condition}.")
    return {"first": first, "second": second, "comparisons": rows, "warnings": warnings}


def row(one: Cell, other: Cell, figure_id: FigureId) -> Record | None:
    if (paired := one.against(other, figure_id)) is None:
        return None
    names = ("first", "second", "difference", "ci_low", "ci_high")
    numbers = (paired.first, paired.second, *paired.difference)
    return {
        "benchmark": one.benchmark,
        **figure_id._asdict(),
        **{name: finite(number) for name, number in zip(names, numbers, strict=True)},
        "p_value": paired.p_value,
        "n": paired.n,
        "wins": len(paired.gained),
        "losses": len(paired.lost),
    }


def finite(number: float) -> float | None:
    """JSON has no infinity, which is what bounds an interval from one sample."""
    return round(number, 4) if abs(number) != float("inf") else None
