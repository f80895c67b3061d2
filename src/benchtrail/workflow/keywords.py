"""Sorts the keywords of `evaluate` into a config. The schema says whose each key is."""

import inspect
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from benchtrail.benchmarks import catalogue, registry
from benchtrail.benchmarks.authors import AUTHORS, OURS
from benchtrail.benchmarks.base import Benchmark
from benchtrail.config.advice import unknown_key_remedy
from benchtrail.config.document import Keys
from benchtrail.config.schema import PANEL, Model, Override, Role
from benchtrail.config.yaml_file import is_untyped
from benchtrail.core import records
from benchtrail.core.errors import BenchtrailError, suggest
from benchtrail.core.records import Record

# A config's paths start at its workspace, but a command's start at the working directory.
MAY_NAME_FOLDERS = {"weights", "predictions", "wording", "embedder"}
MAY_NAME_FILES = MAY_NAME_FOLDERS | {
    *("prompt", "judge_prompt", "system", "suffix", "shots", "errata", "labels"),
    "interpreter",
}
ADDRESSES = ("base_url", "provider", "serve")
OF_AN_ADDRESS = ("base_url", "provider", "api", "api_key_env", "headers")


class Keywords:
    """It adds to one model's entry, and to those of the benchmarks by their ids."""

    def __init__(self, model: Record, benchmarks: dict[str, Record], given: Mapping[str, Any]):
        self.model, self.benchmarks, self.judges = model, benchmarks, dict[str, Record]()
        self.sandbox: Record = {}
        for key, value in given.items():
            if value is not None:
                self._add(key.split("."), value)
        if "matrix" in model:
            raise BenchtrailError(
                "One line runs one model. For a `matrix`, run `benchtrail init DIR` and write it "
                "in the config there."
            )
        for benchmark in benchmarks.values():
            self._name_judges(benchmark)

    def _add(self, keys: list[str], value: Any) -> None:
        """A key that both have is the model's, unless `benchmark.` stands before it."""
        owner = keys.pop(0) if keys[0] in ("model", "benchmark") and keys[1:] else None
        key = keys[0]
        for inner in reversed(keys):
            value = {inner: value}
        value = _plain(value)
        having = [
            own for own in self.benchmarks.values() if key in _kind(own).Settings.model_fields
        ]
        if key in Model.model_fields and owner != "benchmark":
            _merge(self.model, value)
        elif key == "sandbox" and isinstance(value[key], dict):
            _merge(self.sandbox, value[key])
        elif key == "tasks" and owner != "model":
            self._choose_tasks(value[key])
        elif having and owner != "model":
            for benchmark in having:
                _merge(benchmark, value)
        elif key in Override.model_fields and owner != "benchmark":
            _merge(self.model, {"overrides": dict.fromkeys(self.benchmarks, value)})
        else:
            known = {} if owner == "benchmark" else Model.model_fields | Override.model_fields
            for benchmark in self.benchmarks.values() if owner != "model" else ():
                known |= _kind(benchmark).Settings.model_fields
            remedy = unknown_key_remedy(key, known)
            raise BenchtrailError(f"the options: {key}: unknown key. {remedy}")

    def _choose_tasks(self, given: Any) -> None:
        """Among several benchmarks, one that has none of these tasks runs all of its own."""
        tasks = list(map(str, given if isinstance(given, list) else [given]))
        known = {task for own in self.benchmarks.values() for task in _kind(own).tasks}
        for task in (task for task in tasks if task not in known):
            raise BenchtrailError(f"the options: there is no task '{task}'. {suggest(task, known)}")
        for benchmark in self.benchmarks.values():
            if own := [task for task in tasks if task in _kind(benchmark).tasks]:
                benchmark["tasks"] = own

    def _name_judges(self, benchmark: Record) -> None:
        """A judge is its keys or its `model` alone, and by default is at the model's address. An
        embedder's name alone is a local one's, as in the config."""
        for role in PANEL:
            given = benchmark.get(role)
            if isinstance(given, str) and role is not Role.EMBEDDER:
                given = {"model": given}
            if isinstance(given, dict):
                if given.keys().isdisjoint(ADDRESSES):
                    given = {k: self.model[k] for k in OF_AN_ADDRESS if k in self.model} | given
                if given.keys().isdisjoint(ADDRESSES):
                    remedy = f"Set {role}.base_url or {role}.provider."
                    raise BenchtrailError(f"the options: the {role} has no address. {remedy}")
                benchmark[role.value] = f"{role}-{records.digest(given)[:6]}"
                self.judges[benchmark[role]] = given


def _kind(benchmark: Record) -> type[Benchmark]:
    name = str(benchmark["type"])
    if not name.endswith(catalogue.SUFFIXES):
        try:
            return registry.benchmark_type(name)
        except registry.UnknownType as error:
            raise registry.UnknownType(f"the options: {error}") from None
    if not os.path.isfile(name):
        raise BenchtrailError(f"the options: there is no file {name}. Correct the name.")
    return catalogue.from_file(Path(name), name)


def _plain(value: Any, keys: Keys = ()) -> Any:
    """As JSON, and with each file that it names as an absolute path."""
    if is_untyped(keys) and not isinstance(value, Mapping | list | tuple):
        return _scalar(value, keys)
    if isinstance(value, Mapping):
        return {key: _plain(inner, (*keys, key)) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(inner, keys) for inner in value]
    if callable(value):
        return _entry_of(value)
    if isinstance(value, Path):
        value = str(value)
    if (
        isinstance(value, str)
        and MAY_NAME_FILES.intersection(keys)
        and value not in (OURS, AUTHORS)
    ):
        fixed = re.sub(r"[^/]*\*.*", "", value) or "."  # of a pattern, the part that can exist
        exists = os.path.exists if MAY_NAME_FOLDERS.intersection(keys) else os.path.isfile
        if exists(fixed):
            return os.path.abspath(value)
    return value


def _scalar(value: Any, keys: Keys) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value  # as NumPy and PyTorch have it
    if not isinstance(value, str | int | float | list | Path | None):
        raise BenchtrailError(
            f"the options: {'.'.join(map(str, keys))}: a {type(value).__name__} cannot be stored. "
            "Give a text, a number, a list or a dict."
        )
    return str(value) if isinstance(value, Path) else value


def _entry_of(function: Any) -> str:
    """Another process runs it, and so has to import it."""
    module, name = inspect.getmodule(function), getattr(function, "__qualname__", "<instance>")
    if not module or module.__name__ == "__main__" or not module.__file__ or "<" in name:
        raise BenchtrailError(
            f"the options: {name} cannot be imported by another process. Put it at the top level "
            "of a file other than this script, and give FILE.py:NAME."
        )
    found: Any = module
    for part in name.split("."):
        found = getattr(found, part, None)
    if found != function:
        raise BenchtrailError(
            f"the options: another process would import {name} without what it is wrapped in or "
            "bound to. Give the result a name at the top level of a file, and give FILE.py:NAME."
        )
    is_installed = "site-packages" in Path(module.__file__).parts
    return f"{module.__name__ if is_installed else os.path.relpath(module.__file__)}:{name}"


def _merge(entry: Record, more: Mapping[str, Any]) -> None:
    for key, value in more.items():
        if isinstance(value, Mapping):
            earlier = entry.get(key)
            # `judge=NAME` and then `judge.base_url=URL` describe one judge.
            named = {"model": earlier} if key in PANEL and isinstance(earlier, str) else {}
            entry[key] = dict(earlier) if isinstance(earlier, dict) else named
            _merge(entry[key], value)
        elif key in PANEL and isinstance(entry.get(key), dict):
            entry[key]["model"] = value
        else:
            entry[key] = value
