"""What deserves a look after a run: the gravest first, and each kind once."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from benchtrail.core.errors import some
from benchtrail.results.board import FAULTS_IN_WORDS, Board

NAMED = 3


def of(boards: Collection[Board]) -> list[str]:
    unlike = (
        (f"{board.benchmark}/{task}", words)
        for board in boards
        for task, words in board.warnings.items()
    )
    left_out = ((board.benchmark, words) for board in boards for words in board.left_out)
    unshown = ((board.benchmark, words) for board in boards for words in board.reported.left_out)
    doubts = defaultdict(list)
    for board in boards:
        for doubt in board.doubts():
            doubts[doubt.about].append((board.benchmark, doubt.words))
    return [
        *(line for fault in FAULTS_IN_WORDS for line in _faults(boards, fault)),
        *(line for kind in (unlike, left_out, *doubts.values(), unshown) for line in _once(kind)),
        *_baselines(boards),
    ]


def _faults(boards: Collection[Board], fault: str) -> Iterator[str]:
    found = [each for board in boards for each in board.faults(fault)]
    if found:
        worst, *rest = sorted(found, key=lambda each: -each.number / each.replies)
        more = [f"{each.cell.name} ({each.number:,} of {each.replies:,})" for each in rest]
        also = f" Likewise {some(more, NAMED)}." if more else ""
        yield f"{worst.cell.name}: {worst.words}{also}"


def _once(notices: Iterable[tuple[str, str]]) -> Iterator[str]:
    """The first in full, and then where else one of its kind is."""
    places = defaultdict(list)
    for place, words in notices:
        places[words].append(place)
    if places:
        (words, first), *others = places.items()
        rest = list(dict.fromkeys(place for _, own in others for place in own))
        also = f" The leaderboard has more like it for {some(rest, NAMED)}." if rest else ""
        yield f"{some(first, NAMED)}: {words}{also}"


def _baselines(boards: Collection[Board]) -> Iterator[str]:
    tasks = defaultdict(list)
    for board in boards:
        for task, cells in board.unbeaten.items():
            for cell in cells:
                tasks[cell.model].append(f"{board.benchmark}/{task}")
    models = defaultdict(list)
    for model, own in tasks.items():
        models[some(own, NAMED)].append(model)
    said = [f"{some(own, NAMED)} on {where}" for where, own in models.items()]
    if said:
        more = "; and others" if said[NAMED:] else ""
        yield f"Not shown to beat the commonest answer: {'; '.join(said[:NAMED])}{more}."
