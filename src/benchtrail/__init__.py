"""Evaluate vision-language models so that every number traces back to its inputs."""

from importlib import import_module
from typing import TYPE_CHECKING

from benchtrail.core import layout

if TYPE_CHECKING:
    from benchtrail.core.errors import BenchtrailError
    from benchtrail.views.frames import Results, load
    from benchtrail.workflow.in_memory import load_benchmark
    from benchtrail.workflow.one_line import evaluate

__version__ = "0.3.0"
__all__ = ["SNAKEFILE", "BenchtrailError", "Results", "evaluate", "load", "load_benchmark"]

SNAKEFILE = str(layout.starter() / "Snakefile")  # what a workspace's own Snakefile includes

_HOMES = {
    "BenchtrailError": "core.errors",
    "Results": "views.frames",
    "evaluate": "workflow.one_line",
    "load": "views.frames",
    "load_benchmark": "workflow.in_memory",
}


def __getattr__(name: str) -> object:
    """Imported late, since every job of a run imports this package."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
