"""The leaderboard with its intervals, or curves along an axis of a sweep."""

import io
import itertools
import math
import textwrap
from collections.abc import Iterator
from typing import Any

import polars as pl
from matplotlib import rc_context, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.transforms import offset_copy

from benchtrail import __version__
from benchtrail.core.errors import BenchtrailError, suggest
from benchtrail.core.text import printable
from benchtrail.results.numbers import Number
from benchtrail.views import frames
from benchtrail.views.files import MODEL_COLUMNS
from benchtrail.views.grid import Column, Grid
from benchtrail.views.sources import Sources

# Okabe and Ito's, which readers with any colour vision can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS, DASHES = "osD^v", ("--", ":", "-.", (0, (6, 2, 1, 2, 1, 2)))
MOST_ACROSS, PANEL_INCHES, ROW_INCHES = 3, 2.3, 0.2
WORTH_LOG_SCALE, MOST_TICKS = 4, 5
GREY = "#555555"
VALUES_AT = 1.24  # of a panel's width
STYLE: Any = {
    "font.size": 8,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
    "text.parse_math": False,  # a label with $ in it stays text
    "pdf.fonttype": 42,  # publishers refuse Type 3
    "svg.fonttype": "none",
    "svg.hashsalt": "benchtrail",  # with no dates either, the same results give the same file
}
UNDATED = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}


def draw(grid: Grid, axis: str | None, file_format: str, version: str) -> bytes:
    with rc_context(STYLE):
        sources = Sources()
        figure = _curves(grid, axis) if axis else _leaderboard(grid, sources)
        cited = [f"({mark})\xa0{said.removesuffix('.')}." for said, mark in sources.marks.items()]
        key = ["Open marks are reported by others, and were not measured here."] if cited else []
        notes = " ".join(["Bars are 95% intervals.", *grid.caveats, *key, *cited])
        wrapped = textwrap.fill(printable(notes), int(figure.get_figwidth() * 19))
        figure.text(0.01, 0, wrapped, fontsize=6.5, color=GREY, va="top")
        origin = {"Title": f"Made by benchtrail {__version__} from {version}"}
        file = io.BytesIO()
        figure.savefig(
            file,
            format=file_format,
            dpi=200,
            bbox_inches="tight",
            metadata=origin | UNDATED[file_format],
        )
    return file.getvalue()


def _leaderboard(grid: Grid, sources: Sources) -> Figure:
    models = grid.models
    labels = [printable(grid.labels[model]) for model in models]
    labels += (printable(f"{row.model} (reported)") for row in grid.reported)
    margin = 0.06 * max(map(len, labels))
    figure, panels = _panels(grid, 0.8 + ROW_INCHES * len(labels), margin, sharey=True)
    for panel, column in panels:
        numbers = column.ranking.numbers
        for at, model in enumerate(models):
            if number := numbers.get(model):
                panel.plot([number.low, number.high], [at, at], color=COLOURS[0], linewidth=1.2)
                panel.plot(number.value, at, "o", color=COLOURS[0], markersize=3.5, clip_on=False)
            _beside(panel, at, format(number.value, column.form) if number else "–")
        for at, row in enumerate(grid.reported, len(models)):
            if cited := row.numbers.get(column):
                panel.plot(cited.value, at, "D", color=GREY, mfc="white", ms=3.5, clip_on=False)
                edge, mark = panel.get_yaxis_transform(), sources.mark(cited)
                panel.text(VALUES_AT + 0.01, at, mark, transform=edge, size=6, color=GREY)
            _beside(panel, at, format(cited.value, column.form) if cited else "–", GREY)
        if grid.reported:
            panel.axhline(len(models) - 0.5, color=GREY, linewidth=0.5)
        panel.set_yticks(range(len(labels)), labels)
        panel.set(ylim=(len(labels) - 0.5, -0.5), xlabel=_unit(column))
        panel.set_xlim(_within_range(column, panel.get_xlim()))
        panel.tick_params(axis="y", length=0, pad=6)
        panel.spines["left"].set_visible(False)
        panel.grid()
    if grid.chosen.slice:
        _on_one_scale(panels)
    return figure


def _on_one_scale(panels: list[tuple[Axes, Column]]) -> None:
    """The slices of one score are there to be compared."""
    for _, alike in itertools.groupby(panels, lambda p: (p[1].board, p[1].ranking.metric)):
        own = [panel for panel, _ in alike]
        ends = [end for panel in own for end in panel.get_xlim()]
        for panel in own:
            panel.set_xlim(min(ends), max(ends))


def _beside(panel: Axes, row: int, text: str, colour: str = "black") -> None:
    edge = panel.get_yaxis_transform()
    panel.text(VALUES_AT, row, text, transform=edge, ha="right", va="center_baseline", color=colour)


def _curves(grid: Grid, axis: str) -> Figure:
    """A curve for each combination of the other axes. Other models are level lines."""
    models = frames.models(grid.entries)
    if axis not in (axes := models.drop(MODEL_COLUMNS).columns):
        remedy = suggest(axis, axes) if axes else "Choose one with a `matrix`, or leave --x out."
        raise BenchtrailError(f"The chosen models have no axis '{axis}'. {remedy}")
    points, values = models.drop_nulls(axis).sort(axis), models[axis].drop_nulls().unique().sort()
    is_numeric = values.dtype.is_numeric()
    places = {value: value if is_numeric else at for at, value in enumerate(values)}
    levels = models.filter(pl.col(axis).is_null())["model"]
    figure, panels = _panels(grid, 2.1, 0)
    others = [other for other in axes if other != axis]
    curves, legend = list(_series(points, others, grid.sweep_labels)), {}
    for panel, column in panels:
        numbers = column.ranking.numbers
        for at, (name, curve) in enumerate(curves):
            rows = curve["model", axis].rows()
            if drawn := [(places[x], numbers[model]) for model, x in rows if model in numbers]:
                legend[name] = _curve(panel, drawn, at, len(curves))
        for model, dash in zip(levels, itertools.cycle(DASHES), strict=False):
            if number := numbers.get(model):
                line = panel.axhline(number.value, color=GREY, linestyle=dash, linewidth=0.9)
                legend[grid.labels[model]] = line
        _mark_values(panel, places, is_numeric)
        panel.set(xlabel=axis, ylabel=_unit(column), ylim=_within_range(column, panel.get_ylim()))
        panel.grid(axis="y")
    if len(legend) > 1:
        names = list(map(printable, legend))
        across = min(len(legend), 1 + min(len(panels), MOST_ACROSS))
        figure.legend(
            legend.values(), names, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=across
        )
    return figure


def _curve(panel: Axes, points: list[tuple[float, Number]], at: int, among: int) -> Line2D:
    """It stands a little apart from the other curves, whose bars would hide its own."""
    xs, numbers = zip(*points, strict=True)
    colour, marker = COLOURS[at % len(COLOURS)], MARKERS[at % len(MARKERS)]
    lows, highs = [number.low for number in numbers], [number.high for number in numbers]
    bars = panel.vlines(xs, lows, highs, color=colour, alpha=0.45, linewidth=1)
    values = [number.value for number in numbers]
    (line,) = panel.plot(xs, values, marker=marker, markersize=3, color=colour, clip_on=False)
    panel.autoscale_view()
    aside = min(1.5, 6 / among) * (at - (among - 1) / 2)
    shifted = offset_copy(panel.transData, panel.get_figure(root=True), aside, units="points")
    for drawn in (line, bars):
        drawn.set_transform(shifted)
    return line


def _series(
    points: pl.DataFrame, others: list[str], labels: dict[str, str]
) -> Iterator[tuple[str, pl.DataFrame]]:
    for curve in points.sort("sweep", *others, maintain_order=True).partition_by("sweep", *others):
        first = curve.row(0, named=True)
        values = (f"{a} = {first[a]}".removesuffix(".0") for a in others if first[a] is not None)
        yield ", ".join([labels[first["sweep"]], *values]), curve


def _mark_values(panel: Axes, places: dict[Any, float], is_numeric: bool) -> None:
    if not is_numeric:
        names = list(map(printable, places))
        slant, anchor = (35, "right") if len("  ".join(names)) > 30 else (0, "center")
        panel.set_xticks(list(places.values()), names, rotation=slant, ha=anchor)
        panel.set_xlim(-0.3, len(places) - 0.7)
    elif 0 < min(places) <= max(places) / WORTH_LOG_SCALE and _is_uneven(sorted(places)):
        panel.set_xscale("log")
        if len(places) <= MOST_TICKS:
            panel.set_xticks(sorted(places))
        panel.xaxis.set_major_formatter(ticker.StrMethodFormatter("{x:,g}"))
        panel.xaxis.set_minor_formatter(ticker.NullFormatter())
    else:
        whole = all(isinstance(value, int) for value in places)
        panel.xaxis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 2.5, 5], integer=whole))


def _is_uneven(values: list[float]) -> bool:
    """Whether a log scale spaces them more evenly, as it does learning rates. The page agrees."""

    def widest_gap(places: list[float]) -> float:
        return max(b - a for a, b in itertools.pairwise(places)) / (places[-1] - places[0])

    return widest_gap(list(map(math.log, values))) <= widest_gap(values) + 1e-9


def _panels(
    grid: Grid, height: float, margin: float, sharey: bool = False
) -> tuple[Figure, list[tuple[Axes, Column]]]:
    down = math.ceil(len(grid.columns) / MOST_ACROSS)
    across = math.ceil(len(grid.columns) / down)
    width = margin + max(PANEL_INCHES * across, 3.2)
    spacing = ConstrainedLayoutEngine(wspace=0.1, hspace=0.06)
    figure = Figure(figsize=(width, height * down), layout=spacing)
    panels = list(figure.subplots(down, across, squeeze=False, sharey=sharey).flat)
    for spare in panels[len(grid.columns) :]:
        spare.remove()
    for panel, column in zip(panels, grid.columns, strict=False):
        panel.set_title(textwrap.fill(printable(column.title), 30), loc="left")
    return figure, list(zip(panels, grid.columns, strict=False))


def _unit(column: Column) -> str:
    metric = column.ranking.metric
    return f"{metric.title}{' (%)' if metric.scale == 100 else ''}, n = {column.ranking.size:,}"


def _within_range(column: Column, limits: tuple[float, float]) -> tuple[float, float]:
    """An axis of shares does not pass 0 or 100."""
    if column.ranking.metric.scale != 100 or any(
        number.low < 0 for number in column.ranking.numbers.values()
    ):
        return limits
    return max(limits[0], 0), min(limits[1], 100)
