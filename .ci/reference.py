"""Writes the reference of config keys and of commands into the manual, below each page's mark.

A key's description is the string under its field. It is read from the source here, and not by
pydantic, so that no job pays for it. A command's is its help.
"""

import argparse
import ast
import inspect
import json
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from benchtrail.benchmarks import catalogue, registry
from benchtrail.benchmarks.catalogue import entry
from benchtrail.benchmarks.catalogue.rules import RULES
from benchtrail.benchmarks.custom.settings import Columns, TableSettings
from benchtrail.cli import arguments
from benchtrail.config import schema
from benchtrail.config.providers import PRESETS
from benchtrail.config.schema import Section

ROOT = Path(__file__).parents[1]
COMMAND = "uv run python .ci/reference.py"
MARK = f"<!-- The rest is generated from benchtrail's source. In its clone: {COMMAND} -->\n"
HEADER = ("Key", "Default", "Meaning")
# Values that a validator checks, and that the field's type therefore lacks.
CHOICES = {"provider": list(PRESETS), "rule": list(RULES)}


def pages() -> dict[Path, str]:
    """Each page as it should be."""
    found = {}
    for name, blocks in {"config/README.md": keys(), "docs/commands.md": commands()}.items():
        written, mark, _ = (ROOT / name).read_text().partition(MARK)
        if not mark:
            raise SystemExit(f"{name} lacks the line {MARK}")
        found[ROOT / name] = written + MARK + "".join(f"\n{block}\n" for block in blocks)
    return found


def keys() -> Iterator[str]:
    yield "## Top level"
    yield _section(schema.Config)
    yield from ("### `report`", _section(schema.ReportSettings))
    yield from ("### `sandbox`", _section(schema.Sandbox))

    yield from ("## A benchmark", _section(schema.BenchmarkSettings))
    yield from ("### Keys of some types", _table(("Types", *HEADER), _keys_of_types()))
    yield from ("### `columns`", _section(Columns))

    yield "## A model"
    yield (
        "Give `model` with one of `base_url`, `provider` and `serve`. Or give `predictions`, "
        "`python` or `adapter`."
    )
    yield _section(schema.Model, without=schema.Asking.model_fields)
    yield "### How it is asked"
    yield "These keys stand in the model's entry, or under `overrides` for one benchmark."
    yield _section(schema.Asking)
    yield "These stand only under `overrides`."
    yield _section(schema.Override, without=schema.Asking.model_fields)
    yield from ("### `prices`", _section(schema.Prices))
    yield from ("### `image_limits`", _section(schema.ImageLimits))

    shared = [name for name in TableSettings.model_fields if not _is_own(entry.Entry, name)]
    yield "## A catalogue entry"
    yield (
        "These are the keys of the YAML file that a benchmark's `type` may name. It also takes "
        f"{_listed(shared)}, as `type: custom` does."
    )
    yield _section(entry.Entry, without=shared)
    yield from ("### An entry's task", _section(entry.Task))
    yield from ("### An entry's slice", _section(entry.Slice))


def _section(section: type[Section], without: Iterable[str] = ()) -> str:
    left_out = set(without)
    return _table(HEADER, [_key(section, n) for n in section.model_fields if n not in left_out])


def _keys_of_types() -> list[Sequence[str]]:
    """A key that several types inherit has one row."""
    types: dict[Sequence[str], list[str]] = {}
    for kind in (*registry.BUILT_IN, *catalogue.names()):
        settings = registry.benchmark_type(kind).Settings
        for name in settings.model_fields:
            if name not in schema.BenchmarkSettings.model_fields:
                types.setdefault(_key(settings, name), []).append(kind)
    rows = [(_types(kinds), *row) for row, kinds in types.items()]
    return sorted(rows, key=lambda row: (-row[0].count(","), row[0]))


def _types(kinds: list[str]) -> str:
    if set(kinds) >= set(catalogue.names()):
        return ", ".join([*(f"`{k}`" for k in kinds if k in registry.BUILT_IN), "the catalogue"])
    return ", ".join(f"`{kind}`" for kind in kinds)


def _key(section: type[Section], name: str) -> Sequence[str]:
    field = section.model_fields[name]
    declaring = next(parent for parent in section.__mro__ if _is_own(parent, name))
    meaning = _descriptions(declaring).get(name)
    if not meaning:
        raise SystemExit(f"Describe {declaring.__name__}.{name} in a string under the field.")
    choices = CHOICES.get(name) or _literals(field.annotation)
    if any(f"`{choice}`" not in meaning for choice in choices):
        meaning += f" The choices are {_listed(choices)}."
    # The config's reader fills in a benchmark's type.
    return f"`{name}`", "" if name == "type" else _default(field), meaning


def _is_own(section: type, name: str) -> bool:
    return name in inspect.get_annotations(section)


@cache
def _descriptions(section: type) -> dict[str, str]:
    (definition,) = ast.parse(inspect.getsource(section)).body
    found = {}
    for statements in pairwise(ast.iter_child_nodes(definition)):
        match statements:
            case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                found[name] = " ".join(text.split())
    return found


def _literals(annotation: Any) -> list[str]:
    if get_origin(annotation) is Literal:
        return [value for value in get_args(annotation) if isinstance(value, str)]
    return [value for inner in get_args(annotation) for value in _literals(inner)]


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    value = field.default
    if field.default_factory or isinstance(value, Section) or value in (None, "", [], {}):
        return ""
    return f"`{value if isinstance(value, str) else json.dumps(value)}`"


def commands() -> Iterator[str]:
    for job, parsers in arguments.by_job().items():
        yield f"## {job}"
        for name, parser in parsers.items():
            actions = [action for action in parser._actions if action.dest != "help"]
            positional = [_argument(action) for action in actions if not action.option_strings]
            yield f"### `{name}`"
            yield f"`{' '.join(['benchtrail', name, *positional])}`: {parser.description}".strip()
            if actions:
                yield _table(("Argument", "Meaning"), map(_option, actions))


def _argument(action: argparse.Action) -> str:
    if action.nargs == 0:
        return ""
    choices = action.choices and "{" + ",".join(action.choices) + "}"
    name = str(action.metavar or choices or action.dest.upper())
    return f"[{name}]" if action.nargs == "?" else name


def _option(action: argparse.Action) -> Sequence[str]:
    written = f"{', '.join(action.option_strings)} {_argument(action)}".strip()
    meaning = (action.help or "") % vars(action)
    if action.required and action.option_strings:
        meaning += " (required)"
    return f"`{written}`", meaning


def _listed(names: Sequence[str]) -> str:
    *first, last = (f"`{name}`" for name in names)
    return f"{', '.join(first)} and {last}" if first else last


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    escaped = ([cell.replace("|", r"\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in escaped)


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text)
