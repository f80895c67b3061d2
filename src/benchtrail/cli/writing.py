"""The commands that write a paper's table or figure."""

from argparse import Namespace
from importlib.util import find_spec

from benchtrail.cli import output, results
from benchtrail.core import files, records
from benchtrail.core.errors import BenchtrailError, missing_extra
from benchtrail.views.table import FORMATS

BY_SUFFIX = {".md": "markdown", ".csv": "csv"}


def table(given: Namespace) -> int:
    grid, suffix = results.grid(given), given.output.suffix.lower() if given.output else ""
    write = FORMATS[given.format or BY_SUFFIX.get(suffix, "latex")]
    content = records.utf8(write(grid, grid.snapshot.version))
    if given.output:
        files.write(given.output, content)
        output.say(f"Wrote {given.output}")
    else:
        output.emit(content)
    return 0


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
