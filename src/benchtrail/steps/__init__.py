"""The function of each step that provenance/dag.py declares, and `send`, which fills the journal.

A step's `run` writes the job's files. Its `compute` gives the same content from stored files
alone, and writes and sends nothing, so that an audit can repeat it.
"""

from importlib import import_module
from types import ModuleType

from benchtrail.provenance.dag import AnyStep


def module_of(step: AnyStep) -> ModuleType:
    """Imported late, so that a job loads only its own."""
    return import_module(f"{__name__}.{step.name}")
