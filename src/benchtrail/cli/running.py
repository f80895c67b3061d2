"""The commands that run a model: run and serve-local."""

import re
from argparse import Namespace
from typing import Any

from benchtrail.config import yaml_file
from benchtrail.core.errors import BenchtrailError
from benchtrail.core.records import Record
from benchtrail.inference.local_model import serve
from benchtrail.workflow import one_line
from benchtrail.workflow.launch import RunFailed

PASSED_ON = "model benchmark task base_url provider api_key_env source limit dir name revision"
TEXTS = ("prompt", "judge_prompt", "system", "suffix", "label", "name")  # whatever they look like
# A path or a pattern may start with a brace too, as in `{figure_id}.jpg`.
LIST_OR_KEYS = re.compile(r"\[.*\]|\{(\s*\}|[^{}]+:.*\})", re.DOTALL)


def run(given: Namespace) -> int:
    options: Record = {name: getattr(given, name) for name in (*PASSED_ON.split(), "concurrency")}
    options["params"] = {name: _value(f"params.{name}", text) for name, text in given.param}
    try:
        one_line.evaluate(**options | _settings(given.set, options["params"]))
    except RunFailed:
        return 1
    return 0


def _settings(written: list[tuple[str, str]], params: Record) -> Record:
    found = {key: _value(key, text) for key, text in written}
    if isinstance(found.get("params"), dict):
        found["params"] = params | found["params"]
    elif "params" in found:
        raise BenchtrailError("Write a parameter as --param NAME=VALUE.")
    return found


def _value(key: str, text: str) -> Any:
    """As the config would have it, where 007 stays text unless the schema wants a number."""
    keys = tuple(key.split("."))
    if LIST_OR_KEYS.fullmatch(text) and keys[-1] not in TEXTS:
        return yaml_file.value_of(text, keys)
    if text == "null":
        return None
    return yaml_file.typed(text) if yaml_file.is_untyped(keys) else text


def serve_local(given: Namespace) -> int:
    serve(given.model, given.revision, given.port)
