"""What a run ends on: the scores, what deserves a look, and where the page is."""

from collections.abc import Collection
from contextlib import suppress

from rich.console import Console
from rich.table import Table
from rich.text import Text

from benchtrail.core import layout
from benchtrail.core.errors import BenchtrailError, listing
from benchtrail.core.text import UNWRAPPED, printable
from benchtrail.project import Project
from benchtrail.provenance import dag
from benchtrail.results.board import Board
from benchtrail.results.leaderboard import Leaderboard
from benchtrail.results.numbers import Number
from benchtrail.views import notices

MOST_MODELS, MOST_NOTICES = 20, 10


def show(project: Project, behind: Collection[str]) -> None:
    """`behind` names the jobs that are still stale. No score of theirs is shown."""
    with suppress(BenchtrailError):  # no cell is finished
        if boards := Leaderboard.of_finished(project, behind).boards.values():
            _show(project, boards, behind)


def _show(project: Project, boards: Collection[Board], behind: Collection[str]) -> None:
    console = Console(highlight=False, markup=False, emoji=False)
    console.width = console.width if console.is_terminal else UNWRAPPED
    for board in boards:
        console.print()
        console.print(_heading(board))
        console.print(_table(board))
        if more := len(board.entries[MOST_MODELS:]):
            console.print(f"  ... and {more} more", style="dim")
    console.print("\nIn brackets: the 95% interval.", style="dim")
    if found := notices.of(boards):
        text = Text(printable(listing("Worth a look:", found, MOST_NOTICES)))
        text.highlight_regex("^Worth a look:", "bold yellow")
        console.print(text, soft_wrap=True)
    places = {dag.REPORT.name: ("Numbers", layout.SUMMARY), dag.PAGE.name: ("Page", layout.PAGE)}
    for job, (title, path) in places.items():
        if job not in behind:
            where = printable(str((project.workspace / path).absolute()))
            console.print(f"{title}: {where}", soft_wrap=True)
    if dag.PAGE.name in behind and dag.REPORT.name not in behind:
        console.print(f"Page: not built. The target {layout.PAGE} builds it.", soft_wrap=True)


def _heading(board: Board) -> Text:
    said = "  sample data, which says nothing about the real benchmark" if board.sample_data else ""
    if board.sample_data and board.parts:
        said = f"  rests on sample data: {printable(board.sample_data)}"
    return Text.assemble((printable(board.title), "bold"), (said, "dim"))


def _table(board: Board) -> Table:
    """Each derivation's chief metric has a line under the model's own."""
    columns = [*board.parts, *board.primary.values()]
    table = Table(box=None, padding=(0, 0, 0, 2), header_style="dim")
    table.add_column(overflow="fold")
    for column in columns:
        table.add_column(Text(f"{printable(column.title)}, n={column.size:,}"), justify="right")
    for entry in board.entries[:MOST_MODELS]:
        numbers = (column.numbers.get(entry.model) for column in columns)
        table.add_row(Text(printable(entry.label)), *map(_number, numbers))
        chiefs = [next(iter(derivation.metrics())) for derivation in entry.derivations]
        # They follow from the scorer's own metric, which a judged score may have displaced.
        displaced = [w.metric for w in entry.headlines[:1] if chiefs and not entry.leads(w.metric)]
        for chief in (*displaced, *chiefs):
            ids = (column.number_id._replace(metric=chief) for column in columns)
            derived = list(map(entry.numbers.get, ids))
            if any(derived):
                table.add_row(Text(f"  {chief}", "dim"), *map(_number, derived))
    return table


def _number(number: Number | None) -> Text:
    if number is None:
        return Text("–")
    return Text.assemble(f"{number.value:z.1f} ", (f"({number.interval('z.0f')})".rjust(8), "dim"))
