"""benchtrail plot"""

from argparse import Namespace
from importlib.util import find_spec

from benchtrail import files
from benchtrail.cli import output, results
from benchtrail.errors import BenchtrailError, missing_extra


def main(given: Namespace) -> int:
    if (file_format := given.output.suffix.lower()[1:]) not in ("pdf", "svg", "png"):
        raise BenchtrailError(f"Give {given.output.name} the ending .pdf, .svg or .png.")
    if not find_spec("matplotlib"):
        raise missing_extra("plot", "`benchtrail plot`")
    from benchtrail.views import plot

    grid = results.grid(given)
    files.write(given.output, plot.draw(grid, given.x, file_format, grid.snapshot.version))
    output.say(f"Wrote {given.output}")
    return 0
