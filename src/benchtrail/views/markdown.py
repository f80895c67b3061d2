"""leaderboard.md: a table for each board."""

from collections.abc import Iterable, Iterator

from benchtrail.benchmarks.base import AVERAGE
from benchtrail.core import records
from benchtrail.core.text import markdown
from benchtrail.results.board import Board
from benchtrail.results.leaderboard import Leaderboard
from benchtrail.results.numbers import ALL, FAULTS, NumberId
from benchtrail.results.ranking import LEADER, TIED
from benchtrail.views.sources import NOT_MEASURED, Sources

KEY = (
    "Shares are percentages, with 95% intervals in brackets. **Bold** leads its column; ≈ cannot "
    "be told from the leader. A rank such as #1–3 spans all that the data allows. Both come from "
    "paired tests of every two models, with Holm's correction, at 5%. summary.csv has every number."
)


def document(leaderboard: Leaderboard) -> bytes:
    blocks = [f"# {markdown(leaderboard.report.title)}", KEY]
    for board in leaderboard.boards.values():
        blocks.append(f"## {markdown(board.heading)}")
        if board.sample_data:
            said = "The numbers say nothing about the real benchmark"
            blocks.append(f"> **Sample data:** {markdown(board.sample_data)}. {said}.")
        for task, words in board.warnings.items():
            blocks.append(f"> **Warning.** {markdown(task)}: {markdown(words)}")
        blocks += [f"> **Caution.** {markdown(words)}" for words in board.cautions()]
        sources = Sources()
        blocks += ["\n".join(_table(board, sources)), "\n".join(_notes(board, sources))]
    return records.utf8("\n\n".join(blocks) + "\n")


def row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def marked(value: str, mark: str | None) -> str:
    return {LEADER: f"**{value}**", TIED: f"≈ {value}"}.get(mark or "", value)


def _table(board: Board, sources: Sources) -> Iterator[str]:
    entries, primary = board.entries, list(board.primary.values())
    has_think = any(entry.settings.think is not None for entry in entries)
    has_think |= any(cell.kind.published for cell in board.cells)
    ranked = primary if len(entries) > 1 else []
    titles = ["Think"] * has_think + [column.title for column in board.columns]
    shown = [column.number_id for column in board.columns]
    further = board.reported.columns(shown)
    titles += [*map(_title, further), *map(str.title, FAULTS)]
    titles += [f"{column.title} rank" if len(ranked) > 1 else "Rank" for column in ranked]
    yield row(["Model", *map(markdown, titles)])
    yield row([":--", *["--:"] * len(titles)])
    for entry in entries:
        cells = [markdown(entry.label), *["✓" if entry.settings.think else ""] * has_think]
        for column in board.columns:
            if number := column.numbers.get(entry.model):
                mark = column.marks.get(entry.model) if column in primary else None
                cells.append(f"{marked(f'{number.value:z.2f}', mark)} ({number.interval()})")
            else:
                cells.append("–")
        cells += (
            f"{n.value:z.2f} ({n.interval()})" if n else "–"
            for n in map(entry.numbers.get, further)
        )
        cells += (str(entry.count(fault)) for fault in FAULTS)
        yield row([*cells, *(f"#{column.ranks.get(entry.model, '–')}" for column in ranked)])
    # The columns that rank come first, since they order the lines.
    for line in board.reported.lines([*(c.number_id for c in primary), *shown, *further]):
        numbers = map(line.numbers.get, [*shown, *further])
        cells = [f"*{markdown(line.model)}* (reported)", *[""] * has_think]
        cells += (f"*{n.value:z.2f}* \\[{sources.mark(n)}\\]" if n else "–" for n in numbers)
        yield row([*cells, *[""] * (len(FAULTS) + len(ranked))])


def _title(number_id: NumberId) -> str:
    return " ".join(part for part in number_id if part != ALL)


def _notes(board: Board, sources: Sources) -> Iterator[str]:
    for task, column in board.primary.items():
        if task == AVERAGE and len(board.primary) > 1:
            continue
        data = column.entries[0].data(task)
        yield f"- {markdown(task)}: n = {column.size}, data: {markdown(data)}"
        if task in board.baselines:
            yield f"  - baseline: {markdown(str(board.baselines[task]))}"
        derived = (
            each for each in board.columns if each.derivation and each.number_id.task == task
        )
        added = (
            words for each in derived for e in each.entries for words in e.added(each.number_id)
        )
        yield from (f"  - {markdown(words)}" for words in dict.fromkeys(added))
        protocols = {entry: entry.protocol(column.number_id) for entry in column.entries}
        for protocol in dict.fromkeys(protocols.values()):
            models = ", ".join(entry.label for entry, own in protocols.items() if own == protocol)
            yield f"  - protocol of {markdown(models)}: {markdown(protocol)}"
    if sources.marks:
        yield f"- {NOT_MEASURED}"
        yield from (f"  - \\[{mark}\\] {markdown(said)}" for said, mark in sources.marks.items())
    replications = (each.words() for each in board.reported.replications)
    for words in (*replications, *board.reported.left_out, *board.left_out):
        yield f"- {markdown(words)}"
