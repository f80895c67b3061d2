"""benchtrail label"""

from argparse import Namespace
from itertools import islice

from benchtrail.benchmarks.sheets import write
from benchtrail.cli import output, results
from benchtrail.errors import BenchtrailError, counted
from benchtrail.views.exports import sheets


def main(given: Namespace) -> int:
    cell = results.opened(given).cell(given.benchmark, given.model)
    if not (rows := list(islice(sheets.to_label(cell, given.task), given.n))):
        raise BenchtrailError("No reply is left to grade. Give -n a number, or another model.")
    write(given.output, sheets.TO_LABEL, rows)
    output.say(
        f"Wrote {counted(len(rows), 'reply', 'replies')} to {given.output}, drawn at random.",
        "Write yes or no under `right`, from the top and without skipping a row. Then name the "
        f"file under `labels` of {cell.benchmark}, and run the workflow.",
    )
    return 0
