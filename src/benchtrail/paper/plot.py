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
from matplotlib.figure import Figure as Canvas
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.transforms import offset_copy

from benchtrail import __version__
from benchtrail.errors import BenchtrailError, suggest
from benchtrail.paper.grid import Column, Grid
from benchtrail.report import frames
from benchtrail.report.figure import Figure
from benchtrail.text import printable

# Okabe and Ito's, which readers with any colour vision can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS, DASHES = "osD^v", ("--", ":", "-.", (0, (6, 2, 1, 2, 1, 2)))
MOST_ACROSS, PANEL_INCHES, ROW_INCHES = 3, 2.3, 0.2
WORTH_LOG_SCALE = 50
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


def draw(grid: Grid, axis: str | None, kind: str, version: str) -> bytes:
    with rc_context(STYLE):
        canvas = _curves(grid, axis) if axis else _leaderboard(grid)
        notes = " ".join(["Bars are 95% intervals.", *grid.caveats])
        wrapped = textwrap.fill(printable(notes), int(canvas.get_figwidth() * 19))
        canvas.text(0.01, 0, wrapped, fontsize=6.5, color="#555555", va="top")
        origin = {"Title": f"Made by benchtrail {__version__} from {version}"}
        canvas.savefig(
            file := io.BytesIO(),
            format=kind,
            dpi=200,
            bbox_inches="tight",
            metadata=origin | UNDATED[kind],
        )
    return file.getvalue()


def _leaderboard(grid: Grid) -> Canvas:
    models = grid.models
    labels = [printable(grid.labels[model]) for model in models]
    margin = 0.06 * max(map(len, labels))
    canvas, panels = _panels(grid, 0.8 + ROW_INCHES * len(models), margin, sharey=True)
    for panel, column in panels:
        figures = column.figures
        for at, model in enumerate(models):
            if figure := figures.get(model):
                panel.plot([figure.low, figure.high], [at, at], color=COLOURS[0], linewidth=1.2)
                panel.plot(figure.value, at, "o", color=COLOURS[0], markersize=3.5, clip_on=False)
            shown = format(figure.value, column.form) if figure else "–"
            edge = panel.get_yaxis_transform()
            panel.text(1.16, at, shown, transform=edge, ha="right", va="center_baseline")
        panel.set_yticks(range(len(models)), labels)
        panel.set(ylim=(len(models) - 0.5, -0.5), xlabel=_unit(column))
        panel.set_xlim(_within_range(column, panel.get_xlim()))
        panel.tick_params(axis="y", length=0, pad=6)
        panel.spines["left"].set_visible(False)
        panel.grid()
    return canvas


def _curves(grid: Grid, axis: str) -> Canvas:
    """A curve for each combination of the other axes. Other models are level lines."""
    models = frames.with_typed_axes(frames.models(grid.cells))
    if axis not in (axes := models.drop(frames.MODELS).columns):
        remedy = suggest(axis, axes) if axes else "Give a model a `matrix`, or leave --x out."
        raise BenchtrailError(f"These results have no axis '{axis}'. {remedy}")
    points, values = models.drop_nulls(axis).sort(axis), models[axis].drop_nulls().unique().sort()
    is_numeric = values.dtype.is_numeric()
    places = {value: value if is_numeric else at for at, value in enumerate(values)}
    levels = models.filter(pl.col(axis).is_null())["model"]
    canvas, panels = _panels(grid, 2.1, 0)
    curves, legend = list(_series(points, [other for other in axes if other != axis])), {}
    for panel, column in panels:
        figures = column.figures
        for number, (name, curve) in enumerate(curves):
            rows = curve["model", axis].rows()
            if drawn := [(places[x], figures[model]) for model, x in rows if model in figures]:
                legend[name] = _curve(panel, drawn, number, len(curves))
        for model, dash in zip(levels, itertools.cycle(DASHES), strict=False):
            if figure := figures.get(model):
                line = panel.axhline(figure.value, color="#555555", linestyle=dash, linewidth=0.9)
                legend[grid.labels[model]] = line
        _mark_values(panel, places, is_numeric)
        panel.set(xlabel=axis, ylabel=_unit(column), ylim=_within_range(column, panel.get_ylim()))
        panel.grid(axis="y")
    if len(legend) > 1:
        names = list(map(printable, legend))
        across = min(len(legend), 1 + min(len(panels), MOST_ACROSS))
        canvas.legend(
            legend.values(), names, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=across
        )
    return canvas


def _curve(panel: Axes, points: list[tuple[float, Figure]], number: int, among: int) -> Line2D:
    """It stands a little apart from the other curves, whose bars would hide its own."""
    xs, figures = zip(*points, strict=True)
    colour, marker = COLOURS[number % len(COLOURS)], MARKERS[number % len(MARKERS)]
    lows, highs = [figure.low for figure in figures], [figure.high for figure in figures]
    bars = panel.vlines(xs, lows, highs, color=colour, alpha=0.45, linewidth=1)
    values = [figure.value for figure in figures]
    (line,) = panel.plot(xs, values, marker=marker, markersize=3, color=colour, clip_on=False)
    panel.autoscale_view()
    aside = min(1.5, 6 / among) * (number - (among - 1) / 2)
    shifted = offset_copy(panel.transData, panel.get_figure(root=True), aside, units="points")
    for drawn in (line, bars):
        drawn.set_transform(shifted)
    return line


def _series(points: pl.DataFrame, others: list[str]) -> Iterator[tuple[str, pl.DataFrame]]:
    for curve in points.sort("sweep", *others, maintain_order=True).partition_by("sweep", *others):
        first = curve.row(0, named=True)
        values = (f"{a} = {first[a]}".removesuffix(".0") for a in others if first[a] is not None)
        yield ", ".join([first["sweep"], *values]), curve


def _mark_values(panel: Axes, places: dict[Any, float], is_numeric: bool) -> None:
    if not is_numeric:
        names = list(map(printable, places))
        slant, anchor = (35, "right") if len("  ".join(names)) > 30 else (0, "center")
        panel.set_xticks(list(places.values()), names, rotation=slant, ha=anchor)
    elif 0 < min(places) <= max(places) / WORTH_LOG_SCALE and _is_uneven(sorted(places)):
        panel.set_xscale("log")
        panel.xaxis.set_major_formatter(ticker.StrMethodFormatter("{x:,g}"))
        panel.xaxis.set_minor_formatter(ticker.NullFormatter())
    else:
        whole = all(isinstance(value, int) for value in places)
        panel.xaxis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 2.5, 5], integer=whole))


def _is_uneven(values: list[float]) -> bool:
    """Whether most of them would crowd at the left."""
    return values[(len(values) - 1) // 2] < values[-1] / 5


def _panels(
    grid: Grid, height: float, margin: float, sharey: bool = False
) -> tuple[Canvas, list[tuple[Axes, Column]]]:
    down = math.ceil(len(grid.columns) / MOST_ACROSS)
    across = math.ceil(len(grid.columns) / down)
    width = margin + max(PANEL_INCHES * across, 3.2)
    spacing = ConstrainedLayoutEngine(wspace=0.1, hspace=0.06)
    canvas = Canvas(figsize=(width, height * down), layout=spacing)
    panels = list(canvas.subplots(down, across, squeeze=False, sharey=sharey).flat)
    for spare in panels[len(grid.columns) :]:
        spare.remove()
    for panel, column in zip(panels, grid.columns, strict=False):
        panel.set_title(textwrap.fill(printable(column.title), 30), loc="left")
    return canvas, list(zip(panels, grid.columns, strict=False))


def _unit(column: Column) -> str:
    size = next(iter(column.figures.values())).n
    return f"{column.metric.title}{' (%)' if column.metric.scale == 100 else ''}, n = {size:,}"


def _within_range(column: Column, limits: tuple[float, float]) -> tuple[float, float]:
    """An axis of shares does not pass 0 or 100."""
    if column.metric.scale != 100 or any(figure.low < 0 for figure in column.figures.values()):
        return limits
    return max(limits[0], 0), min(limits[1], 100)
