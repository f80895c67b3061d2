"""leaderboard.md: a table for each benchmark, laid out as its authors lay theirs out."""

from collections.abc import Iterable, Iterator

from benchtrail import records
from benchtrail.report.cells import Cell, by_benchmark
from benchtrail.report.ranking import LEADER, TIED, Ranking, rank
from benchtrail.report.sheet import ALL, AVERAGE, FAULTS, Which
from benchtrail.text import markdown

KEY = (
    "Shares are percentages, with 95% intervals in brackets. **Bold** leads its column; ≈ cannot "
    "be told from the leader (paired test with Holm's correction, 5%). summary.csv has every "
    "figure."
)
SAMPLE = "**Sample data**, drawn by benchtrail. These numbers say nothing about the real benchmark."


def document(title: str, cells: list[Cell]) -> bytes:
    blocks = [f"# {markdown(title)}", KEY]
    for name, own in by_benchmark(cells).items():
        ranking = rank(own)
        heading = f"{own[0].kind.title} ({name})" if own[0].kind.title else name
        blocks.append(f"## {markdown(heading)}")
        if own[0].is_sample:
            blocks.append(f"> {SAMPLE}")
        blocks += [f"> **Warning.** {markdown(warning)}" for warning in ranking.warnings]
        blocks += ["\n".join(_table(ranking)), "\n".join(_notes(ranking))]
    return records.utf8("\n\n".join(blocks) + "\n")


def row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _table(ranking: Ranking) -> Iterator[str]:
    think = ranking.cells[0].kind.published or any(c.think is not None for c in ranking.cells)
    titles = [*(["Think"] if think else []), *ranking.columns.values(), *map(str.title, FAULTS)]
    yield row(["Model", *map(markdown, titles)])
    yield row([":--", *["--:"] * len(titles)])
    for cell in ranking.cells:
        whole = [cell.figures[Which(task, ALL, cell.kind.headline)] for task in cell.sheet.tasks]
        entries = [markdown(cell.label)]
        if think:
            entries.append("✓" if cell.think else "")
        entries += (_number(ranking, cell, which) for which in ranking.columns)
        entries += (str(sum(getattr(figure, fault) for figure in whole)) for fault in FAULTS)
        yield row(entries)


def _number(ranking: Ranking, cell: Cell, which: Which) -> str:
    if (figure := cell.figures.get(which)) is None:
        return "–"
    shape = {LEADER: "**{}**", TIED: "≈ {}"}.get(ranking.marks.get((which, cell.model), ""), "{}")
    return f"{shape.format(f'{figure.value:.2f}')} ({figure.low:.1f}–{figure.high:.1f})"


def _notes(ranking: Ranking) -> Iterator[str]:
    for task, which in ranking.primary.items():
        if task != AVERAGE:
            cells = ranking.having(which)
            size = cells[0].figures[which].n
            yield f"- {markdown(task)}: n = {size}, data: {markdown(cells[0].data(task))}"
            for protocol in dict.fromkeys(cell.protocol(task) for cell in cells):
                models = ", ".join(cell.label for cell in cells if cell.protocol(task) == protocol)
                yield f"  - protocol of {markdown(models)}: {markdown(protocol)}"
