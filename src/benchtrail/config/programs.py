"""How the config names code: tools, a user's Python, and a sandbox's command."""

import shlex
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator

from benchtrail.core.errors import suggest

TOOLS = ("zoom", "zoom_pixels", "python")
MODES = {"true": True, "yes": True, "false": False, "no": False, "native": "native"}


def _entry(written: str) -> str:
    place, _, name = written.rpartition(":")
    is_module = all(map(str.isidentifier, place.split(".")))
    if not (is_module or place.endswith(".py")) or not all(map(str.isidentifier, name.split("."))):
        raise ValueError("write FILE.py:NAME or MODULE:NAME, as in agents/crop.py:solve.")
    return written


def _tools(given: Any) -> Any:
    if str(given).lower() in MODES:
        return MODES[str(given).lower()]
    names = [name.strip() for name in given.split(",")] if isinstance(given, str) else given
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise ValueError("list them, as in [zoom, python], or write true for a benchmark's own.")
    for name in (name for name in names if name not in TOOLS):
        if ":" not in name:
            remedy = f"{suggest(name, TOOLS)} A function of yours is FILE.py:NAME."
            raise ValueError(f"there is no tool '{name}'. {remedy}")
        _entry(name)
    if len({"zoom" if name == "zoom_pixels" else name for name in names}) < len(names):
        raise ValueError("a model would see two tools of one name. Keep one, and one form of zoom.")
    return names


def _words(command: Any) -> Any:
    return shlex.split(command) if isinstance(command, str) else command


Entry = Annotated[str, AfterValidator(_entry)]
Tools = Annotated[list[str] | bool | Literal["native"], BeforeValidator(_tools)]
Command = Annotated[list[str], BeforeValidator(_words)]
