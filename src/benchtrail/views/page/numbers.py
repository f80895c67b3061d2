"""A board's numbers beyond the first view: slices, paired tests and history."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from benchtrail.core.records import Record, finite
from benchtrail.core.text import natural
from benchtrail.results import compare
from benchtrail.results.board import Board
from benchtrail.results.entry import Entry
from benchtrail.results.log import Version
from benchtrail.results.numbers import ALL, NumberId
from benchtrail.results.ranking import Ranking
from benchtrail.views.page.documents import File, Pieces

EVERY_PAIR_UP_TO = 12  # models; beyond that, the work would grow with their square
EVERY_NUMBER_UP_TO = 6  # models; beyond that, only the metrics that rank are tested by slice
ON_A_SCALE = {
    **dict.fromkeys(("easy", "low", "small", "short", "single"), 0),
    **dict.fromkeys(("medium", "mid"), 1),
    **dict.fromkeys(("hard", "high", "large", "long", "multi"), 2),
}


def of_entry(entry: Entry, wanted: Callable[[NumberId], bool] = lambda _: True) -> Record:
    """By task, slice and metric."""
    found: Record = {}
    for number_id in filter(wanted, entry.numbers):
        number, (task, part, metric) = entry.numbers[number_id], number_id
        own = found.setdefault(task, {}).setdefault(part, {})
        own[metric] = [*map(finite, number.estimate), *number[3:]]
    return found


def slices(board: Board, task: str) -> list[str]:
    """Those of the authors' table first. Labels are in natural order, or in that of their scale."""
    known = (*(column.number_id for column in board.columns), *board.number_ids)
    parts = dict.fromkeys(w.slice for w in known if w.task == task and w.slice != ALL)
    groups = defaultdict(list)
    for name, _, label in (part.partition("=") for part in parts):
        groups[name].append(label)
    return [f"{name}={label}" for name, own in groups.items() for label in sorted(own, key=_order)]


def files(board: Board) -> Iterator[File]:
    ranked = {(own.number_id.task, own.number_id.metric) for own in board.primary.values()}

    def ranks(number_id: NumberId) -> bool:
        return (number_id.task, number_id.metric) in ranked

    yield f"{board.benchmark}.slices", {e.model: of_entry(e, ranks) for e in board.entries}
    pieces, places = Pieces(f"{board.benchmark}.tests"), {}
    is_small = len(board.entries) <= EVERY_NUMBER_UP_TO
    tested = (w for w in board.number_ids if is_small or w.slice == ALL or ranks(w))
    for ranking in map(board.ranking, tested):
        if (ranking.size > 1 or ranking.number_id.slice == ALL) and ranking.tests:
            name = "/".join(ranking.number_id)
            places[name] = pieces.add(name, _paired_tests(ranking))
    yield f"{board.benchmark}.tests", places
    yield from pieces.files()


def _paired_tests(ranking: Ranking) -> Record:
    """Every pair has its test. Among many models, only the leader's pairs and those of neighbours
    also have an interval."""
    entries = ranking.entries
    near = [*itertools.pairwise(entries), *((entries[0], other) for other in entries[2:])]
    found = {
        pair: {
            "p_value": test.alone,
            "p_corrected": test.corrected,
            "ahead": test.is_apart and pair[0],
        }
        for pair, test in ranking.tests.items()
    }
    for one, other in (
        itertools.combinations(entries, 2) if len(entries) <= EVERY_PAIR_UP_TO else near
    ):
        if difference := compare.difference(ranking, one, other):
            found[one.model, other.model] = difference._asdict()
    return {"/".join(pair): test for pair, test in found.items()}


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
                | {"low": finite(version.ci_low), "high": finite(version.ci_high)}
                | {"causes": version.causes, "reasons": version.reasons[:3]}
            )
    return {"commits": list(commits.values()), "numbers": numbers, "last": last}


def _order(label: str) -> tuple[object, ...]:
    return ON_A_SCALE.get(label.casefold(), len(ON_A_SCALE)), natural(label)
