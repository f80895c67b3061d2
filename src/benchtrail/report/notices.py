"""What deserves a look before a number is believed."""

from collections import defaultdict
from collections.abc import Iterator

from benchtrail.errors import counted, some
from benchtrail.provenance import dag
from benchtrail.report import cautions
from benchtrail.report.cell import Cell
from benchtrail.report.ranking import Ranking

WORTH_A_LOOK = 0.1  # of a cell's replies
IN_WORDS = {
    "unparsed": "unparsed",
    "truncated": "cut off by the token limit",
    "failed": "failed, and scored as wrong",
}


def of(rankings: list[Ranking]) -> list[str]:
    """What holds for several cells or tasks is said once."""
    places = defaultdict(list)
    for cell in (cell for ranking in rankings for cell in ranking.cells if cell.steps):
        for words in _faults(cell):
            places[words].append(f"{cell.benchmark}/{cell.model}")
    for ranking in rankings:
        for words in cautions.of_benchmark(ranking.cells):
            places[words].append(ranking.cells[0].benchmark)
        for task, _, words in (warning.partition(": ") for warning in ranking.warnings):
            places[words].append(f"{ranking.cells[0].benchmark}/{task}")
    return [f"{some(names, 2)}: {words}" for words, names in places.items()]


def _faults(cell: Cell) -> Iterator[str]:
    sizes, ran = cell.facts(dag.VERIFY).tasks, cell.tasks
    samples = sum(size.samples for task, size in sizes.items() if task in ran)
    replies = samples * cell.settings(dag.INFER).repeats
    for fault, words in IN_WORDS.items():
        if (count := cell.count(fault)) >= (1 if fault == "failed" else WORTH_A_LOOK * replies):
            share = f"{count:,} of {counted(replies, 'reply', 'replies')}"
            yield f"{share} {words}."
