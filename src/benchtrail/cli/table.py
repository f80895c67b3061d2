"""benchtrail table"""

from argparse import Namespace

from benchtrail import files, records
from benchtrail.cli import output, results
from benchtrail.views import table

BY_SUFFIX = {".md": "markdown", ".csv": "csv"}


def main(given: Namespace) -> int:
    grid, suffix = results.grid(given), given.output.suffix.lower() if given.output else ""
    write = table.FORMATS[given.format or BY_SUFFIX.get(suffix, "latex")]
    content = records.utf8(write(grid, grid.snapshot.version))
    if given.output:
        files.write(given.output, content)
        output.say(f"Wrote {given.output}")
    else:
        output.emit(content)
    return 0
