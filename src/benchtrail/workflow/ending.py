"""What a run ends on: the scores, what deserves a look, and where the page is."""

from collections.abc import Collection
from contextlib import suppress

from rich.console import Console
from rich.table import Table
from rich.text import Text

from benchtrail import layout
from benchtrail.benchmarks import derived
from benchtrail.errors import BenchtrailError, listing
from benchtrail.project import Project
from benchtrail.provenance import dag
from benchtrail.provenance.settings import ReportSettings
from benchtrail.provenance.snapshot import Snapshot
from benchtrail.report import finished, notices
from benchtrail.report.figure import ALL, Figure, FigureId
from benchtrail.report.ranking import Ranking, rankings
from benchtrail.text import UNWRAPPED, printable

MOST_MODELS, MOST_NOTICES = 20, 10


def show(project: Project, behind: Collection[str]) -> None:
    """`behind` names the jobs that are still stale. No score of theirs is shown."""
    report = ReportSettings.from_config(project, "", "")
    report.cells = {n: c for n, c in report.cells.items() if f"{dag.SCORE.name}/{n}" not in behind}
    with suppress(BenchtrailError):  # no cell is finished
        _show(project, rankings(finished.cells(Snapshot(project.workspace), report)), behind)


def _show(project: Project, ranked: list[Ranking], behind: Collection[str]) -> None:
    console = Console(highlight=False, markup=False, emoji=False)
    console.width = console.width if console.is_terminal else UNWRAPPED
    for ranking in ranked:
        console.print()
        console.print(_heading(ranking))
        console.print(_table(ranking))
        if more := len(ranking.cells[MOST_MODELS:]):
            console.print(f"  ... and {more} more", style="dim")
    console.print("\nIn brackets: the 95% interval.", style="dim")
    if found := notices.of(ranked):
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


def _heading(ranking: Ranking) -> Text:
    first = ranking.cells[0]
    sample = "  sample data, which says nothing about the real benchmark" if first.is_sample else ""
    return Text.assemble((printable(ranking.title), "bold"), (sample, "dim"))


def _table(ranking: Ranking) -> Table:
    """Where controls, errata or labels add a figure, it has a line under the model's own."""
    table = Table(box=None, padding=(0, 0, 0, 2), header_style="dim")
    table.add_column(overflow="fold")
    for figure_id in ranking.primary.values():
        size = ranking.having(figure_id)[0].figures[figure_id].n
        title = f"{printable(ranking.columns[figure_id])}, n={size:,}"
        table.add_column(Text(title), justify="right")
    for cell in ranking.cells[:MOST_MODELS]:
        figures = map(cell.figures.get, ranking.primary.values())
        table.add_row(Text(printable(cell.label)), *map(_number, figures))
        for first, *_ in derived.by_source(cell.kind.headline).values():
            if any(more := [cell.figures.get(FigureId(t, ALL, first)) for t in ranking.primary]):
                table.add_row(Text(f"  {first}", "dim"), *map(_number, more))
    return table


def _number(figure: Figure | None) -> Text:
    if figure is None:
        return Text("–")
    return Text.assemble(f"{figure.value:z.1f} ", (f"({figure.interval('z.0f')})".rjust(8), "dim"))
