"""Prompt templates: text with `{field}` placeholders."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from benchtrail.core import layout
from benchtrail.core.errors import BenchtrailError, suggest
from benchtrail.core.text_files import read_text, unix_lines
from benchtrail.core.workspace import Workspace

PLACEHOLDER = re.compile(r"\{\{([^{}]*)\}\}|(\\[A-Za-z]+)?\{([^{}\n]+)\}")
FILE = re.compile(r"\.(txt|md)$", re.IGNORECASE)
SENTENCE_END = re.compile(r"[.!?:。！？：]$")
MOST_BYTES = 1 << 20


def fill(template: str, fields: Mapping[str, str], name: str) -> str:
    """Put in the fields, in one pass so that their own braces stay as they are.

    `{{text}}` gives `{text}`. Other braces, as in `\\boxed{answer}` or JSON, are plain text.
    """

    def replace(found: re.Match[str]) -> str:
        escaped, command, field = found.groups()
        if escaped is not None:
            return "{" + escaped + "}"
        if (key := field.strip().casefold()) in fields:
            return (command or "") + fields[key]
        if command or not field.isidentifier():
            return found[0]
        raise BenchtrailError(
            f"{name}: there is no field {{{field}}}. {suggest(field, fields)} "
            f"For the braces themselves, write {{{{{field}}}}}."
        )

    return PLACEHOLDER.sub(replace, template)


def fields_in(template: str) -> set[str]:
    return {found[3].strip().casefold() for found in PLACEHOLDER.finditer(template) if found[3]}


def named(name: str, workspace: Workspace | None = None) -> str:
    """A benchmark's template: the workspace's file, or else the one that benchtrail ships."""
    path = Path(layout.PROMPT_TEMPLATES, f"{name}.txt")
    for root in ((workspace or Workspace()).root, layout.starter()):
        if (root / path).exists():
            return _read(root / path)
    raise BenchtrailError(f"{path} is missing. Write the prompt in that file.")


def chosen(value: str, workspace: Workspace) -> str:
    """A prompt named in the config: a file, or the text itself."""
    if re.search(r"[\s{]", value) and not FILE.search(value) and not _exists(value, workspace):
        return unix_lines(value).removesuffix("\n")
    for candidate in (f"config/{value}", value, f"{layout.PROMPT_TEMPLATES}/{value}"):
        path = workspace.user_path(candidate)
        if path.is_file():
            return _read(path)
    if not FILE.search(value) and SENTENCE_END.search(value):
        return value  # one word, or a script without spaces
    raise BenchtrailError(f"there is no file config/{value}. Create it, or correct the name.")


def is_file(value: str, workspace: Workspace) -> bool:
    """For a key that is mostly a text, which may end as a file's name does."""
    return bool(FILE.search(value) and " " not in value) or _exists(value, workspace)


def _exists(value: str, workspace: Workspace) -> bool:
    return any(os.path.isfile(workspace.user_path(name)) for name in (f"config/{value}", value))


def _read(path: Path) -> str:
    # Editors end a file with a newline, which is not part of the prompt.
    return read_text(path, str(path), MOST_BYTES).removesuffix("\n")
