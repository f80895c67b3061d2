"""A benchmark as one model is asked it, with that model's repeats and tools.

A benchmark's own tools change its prompts. So `render` writes each *form* that a model asks for.
"""

from copy import copy

from benchtrail.benchmarks.base import Benchmark
from benchtrail.config.schema import Override
from benchtrail.core.records import Record


def has_tools(kind: Benchmark) -> bool:
    return type(kind).run_tool is not Benchmark.run_tool and hasattr(kind.settings, "tools")


def for_model(kind: Benchmark, own: Override) -> Benchmark:
    """A new form is added to `kind.forms`."""
    tools = _tool_settings(kind, own) if has_tools(kind) else {}
    changes = tools | ({"repeats": own.repeats} if own.repeats else {})
    if not changes:
        return kind
    asked = copy(kind)
    asked.settings = kind.settings.model_copy(update=changes)
    if tools:
        asked.form = ", ".join(f"{name}={value}" for name, value in tools.items()).lower()
        kind.forms.setdefault(asked.form, asked)
    return asked


def _tool_settings(kind: Benchmark, own: Override) -> Record:
    """Those that differ from the benchmark's. Tools that a model lists replace the benchmark's."""
    mode = kind.settings.tools if own.tools is None else own.tools
    wanted: Record = {"tools": False}
    if mode and not isinstance(mode, list):
        is_native = own.tool_format == "native" if own.tool_format else mode == "native"
        wanted = {"tools": "native" if is_native else True, "rounds": own.rounds}
    return {
        name: value
        for name, value in wanted.items()
        if value is not None and value != getattr(kind.settings, name, value)
    }
