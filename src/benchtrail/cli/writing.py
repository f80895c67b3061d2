"""The commands that write a paper's table or figure."""

from argparse import Namespace
from importlib.util import find_spec
from pathlib import Path

from benchtrail.cli import output, results
from benchtrail.core import files, records
from benchtrail.core.errors import BenchtrailError, missing_extra, some, warn
from benchtrail.views.grid import SWEEP
from benchtrail.views.table import latex, plain
from benchtrail.views.table.layout import Table

BY_SUFFIX = {".md": "markdown", ".csv": "csv"}
# LaTeX under one of these endings would look like a broken file.
NO_TABLES = (".docx", ".xlsx", ".pdf", ".png", ".html", ".json")


def table(given: Namespace) -> int:
    if not given.format and given.output and given.output.suffix.lower() in NO_TABLES:
        raise BenchtrailError(f"Give {given.output.name} the ending .tex, .md or .csv.")
    laid_out = Table(results.grid(given, _axes(given)), not given.no_intervals)
    path = given.output or Path()
    match given.format or BY_SUFFIX.get(path.suffix.lower()):
        case "markdown":
            text = plain.as_markdown(laid_out)
        case "csv":
            text = plain.as_csv(laid_out)
        case _:
            text = latex.document(laid_out, path.stem)
            if letters := latex.beyond_pdflatex(text):
                warn(f"pdfLaTeX may stop at {some(letters, 8)}. Use XeLaTeX, or another `label`.")
    content = records.utf8(text)
    if given.output:
        files.write(given.output, content)
        output.say(f"Wrote {given.output}")
    else:
        output.emit(content)
    return 0


def _axes(given: Namespace) -> list[str]:
    axes = [axis for axis in (given.rows, given.columns) if axis]
    if axes and (len({*axes}) < 2 or {*axes} == {*SWEEP}):
        raise BenchtrailError(
            "Give --rows and --columns a different axis each, as in --rows model --columns style."
        )
    return axes


def plot(given: Namespace) -> int:
    if (file_format := given.output.suffix.lower()[1:]) not in ("pdf", "svg", "png"):
        raise BenchtrailError(f"Give {given.output.name} the ending .pdf, .svg or .png.")
    if not find_spec("matplotlib"):
        raise missing_extra("plot", "`benchtrail plot`")
    from benchtrail.views.plot import draw

    grid = results.grid(given)
    files.write(given.output, draw(grid, given.x, file_format, grid.snapshot.version))
    output.say(f"Wrote {given.output}")
    return 0
