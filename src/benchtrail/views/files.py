"""The files that the report writes beside summary.csv."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from benchtrail.core import layout, records
from benchtrail.core.records import Record
from benchtrail.core.text import csv_text
from benchtrail.results import summary
from benchtrail.results.cell import Cell
from benchtrail.results.entry import Entry
from benchtrail.results.leaderboard import Leaderboard
from benchtrail.results.numbers import ALL
from benchtrail.views import markdown

MODEL_COLUMNS = ["model", "label", "sweep"]  # and then the axes
COUNTED = ("requests", "prompt_tokens", "completion_tokens", "reasoning_tokens")


class Cost(NamedTuple):
    benchmark: str
    model: str
    role: str
    requests: int
    prompt_tokens: int
    completion_tokens: int
    reasoning_tokens: int
    cost: float | None


def of_report(leaderboard: Leaderboard) -> dict[str, bytes]:
    lines = list(summary.lines(leaderboard.entries))
    described = models(leaderboard.entries)
    return {
        layout.SUMMARY: summary.encode(lines),
        layout.METRICS: _metrics(lines),
        layout.LEADERBOARD: markdown.document(leaderboard),
        layout.COSTS: records.utf8(csv_text(Cost._fields, costs(leaderboard.cells), decimals=6)),
        layout.MODELS: records.utf8(csv_text(described, zip(*described.values(), strict=True))),
    }


def costs(cells: Iterable[Cell]) -> Iterator[Cost]:
    for cell in (each for base in cells for each in base.with_controls):
        for role, (usage, cost) in cell.spending().items():
            counts = {name: int(usage.get(name, 0)) for name in COUNTED}
            paid = None if cost is None else float(cost)
            yield Cost(cell.benchmark, cell.model, role.value, cost=paid, **counts)


def models(entries: Sequence[Entry]) -> dict[str, list[str | None]]:
    """By column. Sweeps are in their order, and each axis is the text that was written."""
    rows = [
        {"model": entry.model, "label": records.encodable(entry.label)}
        | ({"sweep": entry.point.sweep, **entry.point.axes} if entry.point else {})
        for entry in sorted(
            {entry.model: entry for entry in entries}.values(), key=lambda e: e.place
        )
    ]
    columns = dict.fromkeys([*MODEL_COLUMNS, *(name for row in rows for name in row)])
    return {name: [row.get(name) for row in rows] for name in columns}


def _metrics(lines: list[summary.Line]) -> bytes:
    """Whole tasks only, which keeps `dvc metrics diff` readable."""
    found: Record = {}
    for line in (line.rounded() for line in lines if line.slice == ALL):
        models = found.setdefault(line.benchmark, {}).setdefault(line.task, {})
        models.setdefault(line.model, {})[line.metric] = line.value
    return records.pretty(found)
