"""The leaderboard as one table, with a note of the commit and the receipts that it came from."""

import itertools
import re
from collections.abc import Callable, Iterator

from benchtrail import __version__
from benchtrail.paper.grid import Column, Grid
from benchtrail.report.figure import Figure
from benchtrail.report.leaderboard import row
from benchtrail.report.ranking import LEADER, TIED
from benchtrail.text import csv_text, markdown, printable

KEY = (
    "Scores with 95% intervals. Bold leads its column, and {tie} marks a score that cannot be told "
    "from the leader's (paired test with Holm's correction, 5%)."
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
        for column, (figure, mark) in zip(grid.columns, entries, strict=True):
            shape = {LEADER: r"\textbf{%s}", TIED: rf"\llap{{{TIE}\,}}%s"}.get(mark, "%s")
            scores.append(shape % _signed(format(figure.value, column.form)) if figure else "--")
            intervals.append(
                rf"{{\scriptsize {_signed(figure.interval(column.form))}}}" if figure else ""
            )
        lines.append(r"\addlinespace[2pt]" if at else r"\midrule")
        lines += [" & ".join(scores) + r" \\[-3pt]", " & ".join(intervals) + r" \\"]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", r"\end{table}", ""])


def as_markdown(grid: Grid, version: str) -> str:
    lines = [row(["Model", *(markdown(column.title) for column in grid.columns)])]
    lines.append(row([":--", *["--:"] * len(grid.columns)]))
    for model, entries in _rows(grid):
        shapes = {LEADER: "**{}**", TIED: "≈ {}"}
        numbers = (
            f"{shapes.get(mark, '{}').format(format(f.value, c.form))} ({f.interval(c.form)})"
            if f
            else "–"
            for c, (f, mark) in zip(grid.columns, entries, strict=True)
        )
        lines.append(row([markdown(grid.labels[model]), *numbers]))
    key = " ".join([_key(grid).format(tie="≈"), *map(markdown, grid.caveats)])
    origin = "\n".join(_origin(grid, version)).replace(">", "&gt;")
    return "\n".join([*lines, "", key, "", f"<!-- {origin} -->", ""])


def as_csv(grid: Grid, version: str) -> str:
    """A row for each number, since a CSV file has no place for a comment."""
    names = "model label benchmark task metric value ci_low ci_high n mark receipt version"
    rows = []
    for model, entries in _rows(grid):
        for column, (figure, mark) in zip(grid.columns, entries, strict=True):
            for cell in (cell for cell in column.ranking.cells if cell.model == model and figure):
                which = model, cell.label, cell.benchmark, *column.figure_id[::2]
                value, low, high, size = cell.figures[column.figure_id][:4]
                rows.append(
                    [*which, *map(float, (value, low, high)), size, mark, cell.digest, version]
                )
    return csv_text(names.split(), rows)


FORMATS: dict[str, Callable[[Grid, str], str]] = {
    "latex": latex,
    "markdown": as_markdown,
    "csv": as_csv,
}


def _key(grid: Grid) -> str:
    is_tested = any(column.ranking.marks_of(column.figure_id) for column in grid.columns)
    return KEY if is_tested else KEY.partition(" Bold")[0]


def _rows(grid: Grid) -> Iterator[tuple[str, list[tuple[Figure | None, str]]]]:
    columns = [(c.figures, c.ranking.marks_of(c.figure_id)) for c in grid.columns]
    for model in grid.models:
        yield model, [(figures.get(model), marks.get(model, "")) for figures, marks in columns]


def _origin(grid: Grid, version: str) -> Iterator[str]:
    yield f"Made by benchtrail {__version__} from {version}."
    for cell in grid.cells:
        shown = (
            column for column in grid.columns if cell in column.ranking.having(column.figure_id)
        )
        if notes := dict.fromkeys(
            f"{cell.data(c.figure_id.task)}; {c.protocol(cell)}" for c in shown
        ):
            yield _flat(
                f"{cell.benchmark}/{cell.model}: receipt {cell.digest} ({' | '.join(notes)})"
            )


def _tex_head(grid: Grid) -> Iterator[str]:
    groups: list[list[Column]] = [
        list(own) for _, own in itertools.groupby(grid.columns, key=lambda c: id(c.ranking))
    ]
    titles, rules, start = [], [], 2
    for own in groups:
        title = _tex(own[0].ranking.title)
        titles.append(rf"\multicolumn{{{len(own)}}}{{c}}{{{title}}}" if len(own) > 1 else title)
        if len(own) > 1:
            rules.append(rf"\cmidrule(lr){{{start}-{start + len(own) - 1}}}")
        start += len(own)
    yield " & ".join(["Model", *titles]) + r" \\"
    if rules:
        yield " ".join(rules)
        yield " & ".join(["", *(_tex(column.task_title) for column in grid.columns)]) + r" \\"
    sizes = (next(iter(column.figures.values())).n for column in grid.columns)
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
