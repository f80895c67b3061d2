"""The `benchtrail` command."""

import os
import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path

from benchtrail.cli.arguments import ERROR, parser
from benchtrail.core import layout
from benchtrail.core.errors import BenchtrailError, file_problem, no_workspace
from benchtrail.core.text import printable
from benchtrail.core.workspace import Workspace

WORK_ANYWHERE = ("benchmarks", "init", "run", "serve-local")
# Any other command has a module of its own.
SHARING = {
    "running": ("run", "serve_local"),
    "reading": ("trace", "compare"),
    "exporting": ("export", "label"),
    "writing": ("table", "plot"),
    "auditing": ("bundle", "audit"),
    "keeping": ("init", "upgrade", "handover", "clean"),
}


def main(argv: Sequence[str] | None = None) -> int:
    given = parser().parse_args(argv)
    workspace = given.workspace = Workspace.nearest()
    if not (workspace / layout.CONFIG).exists() and Path(layout.ONE_LINE, layout.CONFIG).exists():
        workspace = given.workspace = Workspace(layout.ONE_LINE)  # so that `trace` can follow `run`
    try:
        return _command(given.command.replace("-", "_"))(given)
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


def _command(name: str) -> Callable[[Namespace], int]:
    """The function of its name. It is imported late, so that it loads only what it uses."""
    module = next((module for module, names in SHARING.items() if name in names), name)
    return getattr(import_module(f"{__name__}.{module}"), name)


def _works_anywhere(given: Namespace) -> bool:
    named = (getattr(given, name, None) for name in ("bundle", "rev", "old"))
    return given.command in WORK_ANYWHERE or any(n and os.path.isfile(n) for n in named)
