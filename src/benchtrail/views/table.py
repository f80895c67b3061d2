"""The leaderboard as one table, with a note of the commit and the receipts that it came from."""

import itertools
import re
from collections.abc import Callable, Iterator

from benchtrail import __version__
from benchtrail.core.text import csv_text, markdown, printable
from benchtrail.results.entry import Entry
from benchtrail.results.numbers import Number
from benchtrail.results.ranking import LEADER, TIED
from benchtrail.views.grid import Column, Grid
from benchtrail.views.markdown import marked, row

INTERVALS = "Scores with 95% intervals."
MARKS = (
    "Bold leads its column, and {tie} marks a score that cannot be told from the leader's (paired "
    "tests with Holm's correction, 5%)."
)
LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",  # after \\, these would be read as its arguments
}
TIE = r"$\approx$"


def latex(grid: Grid, version: str) -> str:
    """It needs the package booktabs alone. Each interval stands under its score."""
    lines = [f"% {line}" for line in _origin(grid, version)]
    caption = " ".join([_tex(_key(grid)).replace(r"\{tie\}", TIE), *map(_tex, grid.caveats)])
    lines += [r"\begin{table}[t]", r"\centering\small", rf"\caption{{{caption}}}", r"\smallskip"]
    lines += [rf"\begin{{tabular}}{{l{'c' * len(grid.columns)}}}", r"\toprule", *_tex_head(grid)]
    for at, (model, entries) in enumerate(_rows(grid)):
        scores, intervals = [_tex(grid.labels[model])], [""]
        for column, number, mark in entries:
            shape = {LEADER: r"\textbf{%s}", TIED: rf"\llap{{{TIE}\,}}%s"}.get(mark, "%s")
            scores.append(shape % _signed(format(number.value, column.form)) if number else "--")
            interval = _signed(number.interval(column.form)) if number else ""
            intervals.append(interval and rf"{{\scriptsize {interval}}}")
        lines.append(r"\addlinespace[2pt]" if at else r"\midrule")
        lines += [" & ".join(scores) + r" \\[-3pt]", " & ".join(intervals) + r" \\"]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", r"\end{table}", ""])


def as_markdown(grid: Grid, version: str) -> str:
    lines = [row(["Model", *(markdown(column.title) for column in grid.columns)])]
    lines.append(row([":--", *["--:"] * len(grid.columns)]))
    for model, entries in _rows(grid):
        numbers = (
            f"{marked(format(n.value, c.form), mark)} ({n.interval(c.form)})" if n else "–"
            for c, n, mark in entries
        )
        lines.append(row([markdown(grid.labels[model]), *numbers]))
    key = " ".join([_key(grid).format(tie="≈"), *map(markdown, grid.caveats)])
    origin = "\n".join(_origin(grid, version)).replace(">", "&gt;")
    return "\n".join([*lines, "", key, "", f"<!-- {origin} -->", ""])


def as_csv(grid: Grid, version: str) -> str:
    """A row for each number, since a CSV file has no place for a comment."""
    names = "model label benchmark task metric value ci_low ci_high n mark receipt version stale"
    rows = []
    for model, entries in _rows(grid):
        for column, number, mark in entries:
            if number:
                entry, (task, _, metric) = column.ranking.entry(model), column.ranking.number_id
                which = model, entry.label, entry.benchmark, task, metric
                origin = entry.digest, version, "yes" if entry.is_stale else ""
                rows.append([*which, *number.estimate, number.n, mark, *origin])
    return csv_text(names.split(), rows)


FORMATS: dict[str, Callable[[Grid, str], str]] = {
    "latex": latex,
    "markdown": as_markdown,
    "csv": as_csv,
}


def _key(grid: Grid) -> str:
    is_tested = any(column.ranking.marks for column in grid.columns)
    return f"{INTERVALS} {MARKS}" if is_tested else INTERVALS


def _rows(grid: Grid) -> Iterator[tuple[str, list[tuple[Column, Number | None, str]]]]:
    for model in grid.models:
        own = (
            (c, c.ranking.numbers.get(model), c.ranking.marks.get(model, "")) for c in grid.columns
        )
        yield model, list(own)


def _origin(grid: Grid, version: str) -> Iterator[str]:
    yield f"Made by benchtrail {__version__} from {version}."
    notes: dict[Entry, dict[str, None]] = {}
    for ranking in (column.ranking for column in grid.columns):
        for entry in ranking.entries:
            said = f"{entry.data(ranking.number_id.task)}; {entry.protocol(ranking.number_id)}"
            notes.setdefault(entry, {})[said] = None
    for entry in sorted(notes, key=lambda entry: entry.name):
        stale = ", stale" if entry.is_stale else ""
        yield _flat(f"{entry.name}: receipt {entry.digest}{stale} ({' | '.join(notes[entry])})")


def _tex_head(grid: Grid) -> Iterator[str]:
    groups: list[list[Column]] = [
        list(own) for _, own in itertools.groupby(grid.columns, key=lambda c: c.board)
    ]
    titles, rules, start = [], [], 2
    for own in groups:
        title = _tex(own[0].board.title)
        titles.append(rf"\multicolumn{{{len(own)}}}{{c}}{{{title}}}" if len(own) > 1 else title)
        if len(own) > 1:
            rules.append(rf"\cmidrule(lr){{{start}-{start + len(own) - 1}}}")
        start += len(own)
    yield " & ".join(["Model", *titles]) + r" \\"
    if rules:
        yield " ".join(rules)
        yield " & ".join(["", *(_tex(column.task_title) for column in grid.columns)]) + r" \\"
    sizes = (column.ranking.size for column in grid.columns)
    yield (
        " & ".join(["", *(rf"{{\scriptsize $n = {n:,}$}}".replace(",", "{,}") for n in sizes)])
        + r" \\"
    )


def _tex(text: str) -> str:
    escaped = "".join(LATEX.get(character, character) for character in _flat(text))
    return re.sub("-(?=-)", "-{}", escaped)


def _signed(numbers: str) -> str:
    return numbers.replace("-", "$-$").replace("–", "--").replace("inf", r"$\infty$")


def _flat(text: str) -> str:
    return printable(" ".join(text.split()))
