"""summary.csv, metrics.json and costs.csv."""

import csv
import io
from collections.abc import Iterable, Sequence

from benchtrail import layout, records
from benchtrail.errors import BenchtrailError
from benchtrail.records import Record
from benchtrail.report.cells import Cell
from benchtrail.report.sheet import ALL
from benchtrail.text import spreadsheet

COLUMNS = [
    *("benchmark", "task", "slice", "model", "metric", "value", "ci_low", "ci_high"),
    *("n", "unparsed", "truncated", "failed", "data", "protocol", "receipt"),
]
SPENT = ("requests", "prompt_tokens", "completion_tokens", "reasoning_tokens")


def table(cells: list[Cell]) -> bytes:
    rows = []
    for cell in cells:
        tasks = {which.task for which in cell.figures}
        origin = {task: (cell.data(task), cell.protocol(task), cell.digest) for task in tasks}
        for (task, part, metric), figure in cell.figures.items():
            numbers = [f"{number:.4f}" for number in figure[:3]]
            names = (cell.benchmark, task, part, cell.model, metric)
            rows.append([*names, *numbers, *figure[3:], *origin[task]])
    return _csv(COLUMNS, sorted(rows, key=lambda row: row[:5]))


def read_table(content: bytes) -> list[Record]:
    text = io.StringIO(content.decode("utf-8-sig", "replace"), newline="")
    try:
        rows = list(csv.DictReader(text))
        for row in rows:
            int(float(row["value"]))  # raises unless it is a finite number
            row.update({name: row[name].removeprefix("'") for name in COLUMNS})
    except (csv.Error, OverflowError, KeyError, ValueError, TypeError, AttributeError):
        raise BenchtrailError(
            f"{layout.SUMMARY} is damaged. Restore it with Git, or run the workflow again."
        ) from None
    return rows


def metrics(cells: list[Cell]) -> bytes:
    """Whole tasks only, which keeps `dvc metrics diff` readable."""
    found: Record = {}
    for cell in cells:
        for (task, part, metric), figure in cell.figures.items():
            if part == ALL:
                models = found.setdefault(cell.benchmark, {}).setdefault(task, {})
                models.setdefault(cell.model, {})[metric] = round(figure.value, 4)
    return records.pretty(found)


def costs(cells: list[Cell]) -> bytes:
    rows = [
        [
            *(cell.benchmark, cell.model, role),
            *(spent.get(name, 0) for name in SPENT),
            "" if spent["cost"] is None else f"{spent['cost']:.6f}",
        ]
        for cell in cells
        for role, spent in cell.spending().items()
    ]
    return _csv(["benchmark", "model", "role", *SPENT, "cost"], rows)


def _csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(header)
    writer.writerows([spreadsheet(v) if isinstance(v, str) else v for v in row] for row in rows)
    return records.utf8(text.getvalue())
