"""The `benchtrail` command."""

import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from benchtrail import layout
from benchtrail.cli.arguments import ERROR, parser
from benchtrail.errors import BenchtrailError, file_problem, no_workspace
from benchtrail.text import printable
from benchtrail.workspace import Workspace

WORK_ANYWHERE = ("benchmarks", "init", "run", "serve-local")


def main(argv: Sequence[str] | None = None) -> int:
    given = parser().parse_args(argv)
    workspace = given.workspace = Workspace.nearest()
    if not (workspace / layout.CONFIG).exists() and Path(layout.ONE_LINE, layout.CONFIG).exists():
        workspace = given.workspace = Workspace(layout.ONE_LINE)  # so that `trace` can follow `run`
    try:
        # Imported late, so that each command loads only what it uses.
        return import_module(f"benchtrail.cli.{given.command.replace('-', '_')}").main(given)
    except BenchtrailError as error:
        is_lost = not (_works_anywhere(given) or (workspace / layout.CONFIG).exists())
        print(printable(str(no_workspace(layout.CONFIG) if is_lost else error)), file=sys.stderr)
    except BrokenPipeError:  # as in `benchtrail trace ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        print(printable(file_problem(error)), file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    return ERROR


def _works_anywhere(given: Namespace) -> bool:
    named = (getattr(given, name, None) for name in ("bundle", "rev", "old"))
    return given.command in WORK_ANYWHERE or any(n and os.path.isfile(n) for n in named)
