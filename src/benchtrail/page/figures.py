"""A benchmark's figures beyond the first view: slices, paired tests and history."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable

from benchtrail.explain import compare
from benchtrail.explain.log import Version
from benchtrail.records import Record, finite
from benchtrail.report.cell import Cell
from benchtrail.report.figure import ALL, FigureId
from benchtrail.report.ranking import Ranking
from benchtrail.text import natural

EVERY_PAIR_UP_TO = 12  # models; beyond that, the work would grow with their square
ON_A_SCALE = {
    **dict.fromkeys(("easy", "low", "small", "short", "single"), 0),
    **dict.fromkeys(("medium", "mid"), 1),
    **dict.fromkeys(("hard", "high", "large", "long", "multi"), 2),
}


def of_cell(cell: Cell, wanted: Callable[[FigureId], bool] = lambda _: True) -> Record:
    """By task, slice and metric."""
    found: Record = {}
    for (task, part, metric), figure in cell.figures.items():
        if wanted(FigureId(task, part, metric)):
            numbers = [*map(finite, figure[:3]), *figure[3:]]
            found.setdefault(task, {}).setdefault(part, {})[metric] = numbers
    return found


def slices(ranking: Ranking, task: str) -> list[str]:
    """Those of the authors' table first. Labels are in natural order, or in that of their scale."""
    known = (w for cell in ranking.cells for w in cell.figures)
    parts = dict.fromkeys(
        w.slice for w in (*ranking.columns, *known) if w.task == task and w.slice != ALL
    )
    groups = defaultdict(list)
    for name, _, label in (part.partition("=") for part in parts):
        groups[name].append(label)
    return [
        f"{name}={label}" for name, labels in groups.items() for label in sorted(labels, key=_order)
    ]


def by_slice(ranking: Ranking) -> Record:
    """By model, for the metric that ranks."""
    ranks = {(w.task, w.metric) for w in ranking.primary.values()}
    return {
        c.model: of_cell(c, lambda w: w.slice != ALL and w[::2] in ranks) for c in ranking.cells
    }


def paired_tests(ranking: Ranking) -> Record:
    """Every pair has its p-value, alone and corrected. Among many models, only the leader's pairs
    and those of neighbours also have an interval."""
    found: Record = {}
    for task, figure_id in ranking.primary.items():
        rivals, tests = ranking.rivals(figure_id), ranking.pairwise(figure_id)
        near = [*itertools.pairwise(rivals), *((rivals[0], other) for other in rivals[2:])]
        chosen = itertools.combinations(rivals, 2) if len(rivals) <= EVERY_PAIR_UP_TO else near
        found[task] = {
            "p": {
                "/".join(pair): [float(f"{p:.3g}") for p in test] for pair, test in tests.items()
            },
            "rows": {f"{a.model}/{b.model}": compare.row(a, b, figure_id) for a, b in chosen},
        }
    return found


def history(versions: Iterable[Version]) -> Record:
    """Each number where it changed, and at the last commit that has it."""
    commits, numbers, last = dict[str, Record](), defaultdict(list), {}
    for version in versions:
        about = {"at": len(commits), "commit": version.commit[:8], "date": version.date[:10]}
        at = commits.setdefault(version.commit, about | {"subject": version.subject})["at"]
        name = f"{version.task}/{version.metric}/{version.model}"
        last[name] = at
        if version.change != 0:
            numbers[name].append(
                {"at": at, "value": version.value, "change": version.change, "p": version.p_value}
                | {"causes": version.causes, "reasons": version.reasons[:3]}
            )
    return {"commits": list(commits.values()), "numbers": numbers, "last": last}


def _order(label: str) -> tuple[object, ...]:
    return ON_A_SCALE.get(label.casefold(), len(ON_A_SCALE)), natural(label)
