"""A table as LaTeX that needs the package booktabs alone, and that fits a paper's page."""

import itertools
import math
import re
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from benchtrail.results.ranking import LEADER, TIED
from benchtrail.views.table.layout import (
    STAR,
    TIE,
    Cited,
    Heading,
    Line,
    Measured,
    Table,
    flat,
    p_value,
)


def _greek(letter: str) -> str:
    return unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")


ESCAPES = {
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
    # pdfLaTeX stops at these, which settings and names often have.
    TIE: r"$\approx$",
    STAR: r"$\ast$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "−": "$-$",
    "✓": r"$\surd$",
    "✗": r"$\times$",
    '"': r"\texttt{\char34}",
    **{letter: f"$\\{_greek(letter)}$" for letter in "αβγδεζηθικλμνξπρστυφχψω"},
    **{letter: f"$\\{_greek(letter).title()}$" for letter in "ΓΔΘΛΞΠΣΦΨΩ"},
}
# Estimates in points, which only decide where to break. TeX itself measures the result.
LETTER, SMALL_LETTER, PADDING, LINE = 4.7, 3.9, 10, 11
ONE_COLUMN, PAGE_WIDTH, PAGE_HEIGHT = 225, 420, 540
TEXT_WIDTH = 345  # of LaTeX's own `article`, in which a caption takes the most lines
TITLE_LETTERS = 11
UNSETTABLE = re.compile("[^\\0-ž–—‘’“”…→€]|[«»ÐðÞþĄąĘęĮįŲųĐđ]")
# Without graphicx, a table that is too wide takes from both margins alike.
FITTED = (
    r"\ifdefined\resizebox\ifdim\wd0>\linewidth\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi",
    r"\makebox[\linewidth]{\usebox0}\par\medskip",
)


class Block(NamedTuple):
    """As many of the columns and the lines as fit a page."""

    places: list[int]
    lines: list[Line]


def document(table: Table, name: str = "") -> str:
    """Columns that pass the page's width go below the others, and lines that pass its height go
    into a further float. `name` is for its label."""
    floats = list(_floats(table))
    is_wide = any(_width(table, block.places) > ONE_COLUMN for block in floats[0])
    environment = "table*" if is_wide else "table"
    label = re.sub("[^A-Za-z0-9]+", "-", name)
    said = [f"% {line}" for line in table.origin]
    for at, blocks in enumerate(floats):
        said += [rf"\begin{{{environment}}}[tp]", r"\centering\small\setlength{\tabcolsep}{5pt}"]
        if at:
            said.append(r"\addtocounter{table}{-1}\caption[]{Continued.}")
        else:
            said.append(rf"\caption{{{_tex(table.caption)}}}")
            said += [rf"\label{{tab:{label}}}"] if name else []
        said.append(r"\medskip")
        for block in blocks:
            said += [r"\sbox0{%", *_tabular(table, block), *FITTED]
        said += [*_notes(table, blocks), rf"\end{{{environment}}}"]
    return "\n".join([*said, ""])


def beyond_pdflatex(text: str) -> list[str]:
    """The characters that it cannot set without further packages."""
    lines = (line for line in text.splitlines() if not line.startswith("%"))
    return list(dict.fromkeys(UNSETTABLE.findall("".join(lines))))


def _floats(table: Table) -> Iterator[list[Block]]:
    blocks: list[Block] = []
    columns = _column_blocks(table)
    width = TEXT_WIDTH if any(_width(table, own) > ONE_COLUMN for own in columns) else ONE_COLUMN
    used = _text_height(table.caption, width)
    for places in columns:
        is_open = False
        for line in (line for line in table.lines if any(line.values[at] for at in places)):
            height = LINE * max(len(_cell(table, at, line)) for at in places)
            head = LINE * (3 + max(len(_wrapped(table.headings[at].title)) for at in places))
            notes = _text_height(" ".join(_notes(table, [*blocks, Block(places, [line])])), width)
            if blocks and used + height + notes + (0 if is_open else head) > PAGE_HEIGHT:
                yield blocks
                blocks, used, is_open = [], LINE, False
            if not is_open:
                blocks.append(Block(places, []))
                used, is_open = used + head, True
            blocks[-1].lines.append(line)
            used += height
    yield blocks


def _column_blocks(table: Table) -> list[list[int]]:
    """The fewest that fit, and about as many columns in each."""
    places = list(range(len(table.headings)))
    for count in range(1, len(places) + 1):
        size = math.ceil(len(places) / count)
        blocks = [places[start : start + size] for start in range(0, len(places), size)]
        if all(_width(table, block) <= PAGE_WIDTH for block in blocks):
            return blocks
    return [places]  # the labels are too long for any break to help


def _width(table: Table, places: Sequence[int]) -> float:
    width = PADDING + LETTER * max(len(line.label) for line in table.lines)
    below = 15 if table.baseline else 9 if table.intervals else 8  # letters of the small print
    for group, own in _groups(table, places):
        titles = [_wrapped(table.headings[at].title or group) for at in own]
        letters = (max(map(len, title)) for title in titles)
        columns = sum(PADDING + max(LETTER * count, SMALL_LETTER * below) for count in letters)
        width += max(columns, LETTER * len(group) if table.headings[own[0]].title else 0)
    return width


def _text_height(text: str, width: float) -> float:
    return LINE * math.ceil(len(text) * LETTER / width)


def _tabular(table: Table, block: Block) -> Iterator[str]:
    yield from (rf"\begin{{tabular}}{{l{'c' * len(block.places)}}}", r"\toprule")
    yield from _head(table, block.places)
    for is_reported, lines in itertools.groupby(block.lines, lambda line: line.is_reported):
        yield r"\midrule"
        if is_reported:
            span = 1 + len(block.places)
            yield rf"\multicolumn{{{span}}}{{l}}{{\textit{{As reported by others}}}} \\"
        for at, line in enumerate(lines):
            cells = [[_tex(line.label)], *(_cell(table, place, line) for place in block.places)]
            rows = [" & ".join(row) for row in itertools.zip_longest(*cells, fillvalue="")]
            yield from [r"\addlinespace[2pt]"] if at and len(rows) > 1 else []
            yield from (rf"{row} \\[-3pt]" for row in rows[:-1])
            yield rf"{rows[-1]} \\"
    yield from (r"\bottomrule", r"\end{tabular}}")


def _head(table: Table, places: list[int]) -> Iterator[str]:
    groups, rules, start = [], [], 2
    for group, own in _groups(table, places):
        if table.headings[own[0]].title:
            groups.append(rf"\multicolumn{{{len(own)}}}{{c}}{{{_tex(group)}}}")
            rules.append(rf"\cmidrule(lr){{{start}-{start + len(own) - 1}}}")
        else:
            groups.append("")
        start += len(own)
    if rules:
        yield from (" & ".join(["", *groups]) + r" \\", " ".join(rules))
    headings = [table.headings[at] for at in places]
    titles = (_stacked(heading.title or heading.group) for heading in headings)
    yield " & ".join([_tex(table.corner), *titles]) + r" \\[-2pt]"
    yield " & ".join(["", *map(_size, headings)]) + r" \\"


def _groups(table: Table, places: Sequence[int]) -> Iterator[tuple[str, list[int]]]:
    def key(at: int) -> tuple[object, str]:
        return table.headings[at].column.board, table.headings[at].group

    return ((group, list(own)) for (_, group), own in itertools.groupby(places, key))


def _size(heading: Heading) -> str:
    return _small(f"$n = {heading.column.ranking.size:,}$".replace(",", "{,}"))


def _cell(table: Table, place: int, line: Line) -> list[str]:
    """Its rows: the score, and in small print its interval and its difference."""
    value, form = line.values[place], table.headings[place].column.form
    if value is None:
        return ["--"]
    score = _signed(format(value.number.value, form))
    if isinstance(value, Cited):
        return [rf"\textit{{{score}}}\rlap{{\textsuperscript{{\,{value.mark}}}}}"]
    shape = {LEADER: r"\textbf{%s}", TIED: r"\llap{$\approx$\,}%s"}.get(value.mark, "%s")
    return [shape % score, *map(_small, _small_print(table, value, form))]


def _small_print(table: Table, value: Measured, form: str) -> Iterator[str]:
    if table.intervals:
        yield _signed(value.number.interval(form))
    if value.entry.model == table.baseline:
        yield "baseline"
    elif contrast := value.contrast:
        star = r"^{\ast}" if contrast.test.is_apart else ""
        test = re.sub(r" (.) ", r"{\1}", p_value(contrast))
        yield f"${contrast.difference.value:+{form}}{star}$ (${test}$)"


def _notes(table: Table, blocks: list[Block]) -> list[str]:
    """Each float lists the sources that it cites."""
    values = (line.values[at] for places, lines in blocks for line in lines for at in places)
    cited = {value.mark for value in values if isinstance(value, Cited)}
    sources = [
        rf"\textsuperscript{{{mark}}}{_tex(said.removesuffix('.'))}."
        for said, mark in table.sources.marks.items()
        if mark in cited
    ]
    said = [*map(_tex, table.notes), *sources]
    return [r"\parbox{\linewidth}{\footnotesize\raggedright", *said, "}"] if sources else []


def _wrapped(title: str) -> list[str]:
    parts = textwrap.wrap(
        flat(title), TITLE_LETTERS, break_long_words=False, break_on_hyphens=False
    )
    return parts or [""]


def _stacked(title: str) -> str:
    parts = list(map(_tex, _wrapped(title)))
    rows = r"\\".join(parts)
    return rf"\begin{{tabular}}[b]{{@{{}}c@{{}}}}{rows}\end{{tabular}}" if parts[1:] else rows


def _small(text: str) -> str:
    return rf"{{\scriptsize {text}}}"


def _tex(text: str) -> str:
    escaped = "".join(ESCAPES.get(character, character) for character in flat(text))
    return re.sub("-(?=-)", "-{}", escaped)


def _signed(numbers: str) -> str:
    return numbers.replace("-", "$-$").replace("–", "--").replace("inf", r"$\infty$")
