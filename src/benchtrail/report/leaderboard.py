"""leaderboard.md: a table for each benchmark, laid out as its authors lay theirs out."""

from collections.abc import Iterable, Iterator

from benchtrail import records
from benchtrail.benchmarks.base import AVERAGE
from benchtrail.report import cautions
from benchtrail.report.cell import Cell
from benchtrail.report.cells import by_benchmark
from benchtrail.report.figure import FAULTS, FigureId
from benchtrail.report.ranking import LEADER, TIED, Ranking, rank, spelt
from benchtrail.text import markdown
from benchtrail.validity import controls

KEY = (
    "Shares are percentages, with 95% intervals in brackets. **Bold** leads its column; ≈ cannot "
    "be told from the leader (paired test with Holm's correction, 5%). A rank such as #1–3 "
    "spans all that the data allows. It corrects for every pair of models, so it can reach 1 for a "
    "model without ≈. summary.csv has every figure."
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
        blocks += [f"> **Caution.** {markdown(words)}" for words in cautions.of_benchmark(own)]
        blocks += ["\n".join(_table(ranking)), "\n".join(_notes(ranking))]
    return records.utf8("\n\n".join(blocks) + "\n")


def row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _table(ranking: Ranking) -> Iterator[str]:
    think = ranking.cells[0].kind.published or any(c.think is not None for c in ranking.cells)
    titles = [*(["Think"] if think else []), *ranking.columns.values(), *map(str.title, FAULTS)]
    ranked = list(ranking.primary.values()) if len(ranking.cells) > 1 else []
    titles += [f"{ranking.columns[w]} rank" if len(ranked) > 1 else "Rank" for w in ranked]
    yield row(["Model", *map(markdown, titles)])
    yield row([":--", *["--:"] * len(titles)])
    for cell in ranking.cells:
        entries = [markdown(cell.label)]
        if think:
            entries.append("✓" if cell.think else "")
        entries += (_number(ranking, cell, figure_id) for figure_id in ranking.columns)
        entries += (str(cell.count(fault)) for fault in FAULTS)
        ranks = (ranking.ranks[figure_id].get(cell.model) for figure_id in ranked)
        yield row([*entries, *(f"#{spelt(own)}" if own else "#–" for own in ranks)])


def _number(ranking: Ranking, cell: Cell, figure_id: FigureId) -> str:
    if (figure := cell.figures.get(figure_id)) is None:
        return "–"
    mark = ranking.marks.get((figure_id, cell.model), "")
    shape = {LEADER: "**{}**", TIED: "≈ {}"}.get(mark, "{}")
    return f"{shape.format(f'{figure.value:z.2f}')} ({figure.interval()})"


def _notes(ranking: Ranking) -> Iterator[str]:
    for task, figure_id in ranking.primary.items():
        if task != AVERAGE or len(ranking.primary) == 1:
            cells = ranking.having(figure_id)
            size = cells[0].figures[figure_id].n
            yield f"- {markdown(task)}: n = {size}, data: {markdown(cells[0].data(task))}"
            if baseline := cautions.baselines(cells).get(task):
                yield f"  - baseline: {markdown(cautions.words(baseline))}"
            sources = ("errata", controls.ROTATE)
            said = (cell.added_by(source, task) for cell in cells for source in sources)
            yield from (f"  - {markdown(words)}" for words in dict.fromkeys(filter(None, said)))
            for protocol in dict.fromkeys(cell.protocol(task) for cell in cells):
                models = ", ".join(cell.label for cell in cells if cell.protocol(task) == protocol)
                yield f"  - protocol of {markdown(models)}: {markdown(protocol)}"
