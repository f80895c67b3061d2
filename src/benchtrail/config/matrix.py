"""Expands a model's `matrix` into ordinary models, one for each point of the sweep."""

import glob
import itertools
import json
import math
import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from benchtrail.config.document import Document, Keys
from benchtrail.config.schema import Point
from benchtrail.config.yaml_file import is_untyped, typed
from benchtrail.core import layout, records
from benchtrail.core.records import Record
from benchtrail.core.text import natural, without_folders
from benchtrail.core.workspace import Workspace

MOST_POINTS = 1000
NULL = "null"
# An axis becomes a column beside these, and a placeholder beside `{port}` and `{question}`.
TAKEN = {
    *("benchmark", "task", "slice", "model", "label", "sweep", "metric", "value", "ci_low"),
    *("ci_high", "n", "unparsed", "truncated", "failed", "data", "protocol", "receipt", "role"),
    *("sample_id", "repeat", "question", "reference", "response", "extracted", "status", "score"),
    *("requests", "prompt_tokens", "completion_tokens", "reasoning_tokens", "cost", "port"),
}
PLACEHOLDER = re.compile(r"\{(\w+)\}")


class Evaluated(NamedTuple):
    """A point that the stored results have."""

    point: Point
    benchmarks: list[str]


@dataclass
class Axis:
    values: list[str]
    pattern: str | None = None
    gone: set[str] = field(default_factory=set)  # the results have them, but the disk does not
    named: Record = field(default_factory=dict)  # what each of the values stands for

    def text(self, value: str) -> Any:
        """As a part of a longer text."""
        stands_for = self.named.get(value, value)
        return str(stands_for) if isinstance(stands_for, int | float) else stands_for or ""

    def path(self, value: str) -> str:
        return self.pattern.replace("*", value) if self.pattern else value


def expand(document: Document, workspace: Workspace) -> None:
    """A checkpoint that was evaluated keeps its cells when its folder is gone, since training
    deletes old ones, and an auditor has none."""
    for name in _sweeps(document.values.get("judges")):
        raise document.error(("judges", name, "matrix"), "only a model can have one. Remove it.")
    if not (sweeps := _sweeps(document.values.get("models"))):
        return
    models, evaluated = Record(), _evaluated(workspace)
    for name, entry in document.values["models"].items():
        own = {keys[2:]: at for keys, at in document.lines.items() if keys[:2] == ("models", name)}
        sweep = _Sweep(name, document, workspace, evaluated) if name in sweeps else None
        for id_, model in sweep.models() if sweep else [(name, entry)]:
            if id_ in models:
                problem = f"two models would have the id '{id_}'. Rename one, or drop a value."
                raise document.error(("models", name), problem)
            models[id_] = model
            document.lines |= {("models", id_, *keys): line for keys, line in own.items()}
    document.values = document.values | {"models": models}


class _Sweep:
    def __init__(
        self,
        name: str,
        document: Document,
        workspace: Workspace,
        evaluated: Mapping[str, Evaluated],
    ) -> None:
        self._name, self._document, self._workspace = name, document, workspace
        self._evaluated = {id_: e for id_, e in evaluated.items() if e.point.sweep == name}
        self._entry, self._used = dict(document.values["models"][name]), set[str]()
        matrix = self._entry.pop("matrix")
        if not isinstance(matrix, dict) or not matrix:
            raise self._error((), "give each axis its values, such as {step: [100, 200]}.")
        self._axes = {axis: self._axis(axis, given) for axis, given in matrix.items()}
        if (size := math.prod(len(axis.values) for axis in self._axes.values())) > MOST_POINTS:
            raise self._error((), f"this makes {size:,} models, and the limit is {MOST_POINTS:,}.")

    def models(self) -> Iterator[tuple[str, Record]]:
        patterns = {name: _mark(axis.pattern) for name, axis in self._axes.items() if axis.pattern}
        combinations = itertools.product(*(axis.values for axis in self._axes.values()))
        for position, values in enumerate(combinations):
            at = dict(zip(self._axes, values, strict=True))
            axes = {axis: _public(value) for axis, value in at.items()}
            id_ = re.sub(r"[^A-Za-z0-9_-]", "_", "-".join(axes.values()))
            id_ = f"{self._name}-{id_}"
            point = Point(sweep=self._name, position=position, axes=axes, patterns=patterns)
            model = self._filled(self._entry, (), at) | {"matrix": point.model_dump()}
            for axis in sorted(at.keys() - self._used):
                raise self._error((axis,), f'nothing uses it. Write "{{{axis}}}" where it belongs.')
            label = self._entry.get("label")
            if isinstance(label, str):
                unnamed = ", ".join(f"{a} {v}" for a, v in axes.items() if f"{{{a}}}" not in label)
                model["label"] += f" ({unnamed})" if unnamed else ""
            if not any(value in self._axes[axis].gone for axis, value in at.items()):
                yield id_, model
            elif kept := self._kept_benchmarks(id_, model):
                model["matrix"]["only"] = self._evaluated[id_].benchmarks
                yield id_, model | {"benchmarks": kept}

    def _kept_benchmarks(self, id_: str, model: Record) -> list[str]:
        wanted = model.get("benchmarks") or self._document.values.get("benchmarks") or ()
        stored = self._evaluated[id_].benchmarks if id_ in self._evaluated else []
        names = [wanted] if isinstance(wanted, str) else wanted
        return [name for name in stored if name in names]

    def _axis(self, name: str, given: Any) -> Axis:
        if name in TAKEN:
            raise self._error((name,), "the results have this name already. Try `name` or `step`.")
        if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
            raise self._error((name,), "an axis's name takes letters, digits and _ only.")
        if isinstance(given, str) and "*" in given:
            return self._matching(name, given.replace("\\", "/").rstrip("/"))
        if isinstance(given, str) and "," in given:
            raise self._error((name,), f"put a list in brackets: [{given}].")
        if isinstance(given, dict) and given:
            return Axis(list(given), named=given)
        listed = given if isinstance(given, list) else [given]
        if given in (None, [], {}) or any(isinstance(value, dict | list) for value in listed):
            raise self._error((name,), 'give a list of values, or a pattern such as "runs/step-*".')
        values = [NULL if value is None else str(value) for value in listed]
        if any("*" in value for value in values):
            raise self._error((name,), 'a pattern stands without brackets: "runs/step-*".')
        are_numbers = all(type(typed(value)) in (int, float) for value in values)
        return Axis(sorted(values, key=typed) if are_numbers else values)

    def _matching(self, name: str, pattern: str) -> Axis:
        if pattern.count("*") > 1:
            raise self._error((name,), "a pattern takes one *, which stands for the value.")
        before, after = pattern.split("*")
        folder, slash, start = before.rpartition("/")
        end, home = after.partition("/")[0], self._workspace.user_path(folder + slash)
        found = glob.glob(f"{glob.escape(start)}*{glob.escape(after)}", root_dir=home)
        # A pattern that ends in * means checkpoints, and not the logs that lie beside them.
        folders = [path for path in found if (home / path).is_dir()] or found
        here = {p.partition("/")[0].removeprefix(start).removesuffix(end) for p in folders}
        points = (stored.point for stored in self._evaluated.values())
        earlier = {p.axes[name] for p in points if p.patterns.get(name) == _mark(pattern)}
        if not here | earlier:
            raise self._error((name,), f"nothing matches {pattern}. Paths start at the workspace.")
        return Axis(sorted(here | earlier, key=natural), pattern, earlier - here)

    def _filled(self, value: Any, keys: Keys, at: dict[str, str]) -> Any:
        if isinstance(value, dict) and any(value == {axis: None} for axis in at):
            value = f"{{{next(iter(value))}}}"  # YAML's reading of {t} without its quotes
        if isinstance(value, dict):
            return {key: self._filled(inner, (*keys, key), at) for key, inner in value.items()}
        if isinstance(value, list):
            return [self._filled(inner, keys, at) for inner in value]
        if not isinstance(value, str):
            return value
        self._used.update(PLACEHOLDER.findall(value))
        if (whole := PLACEHOLDER.fullmatch(value)) and whole[1] in at and keys != ("label",):
            return self._whole(self._axes[whole[1]], at[whole[1]], keys)
        return PLACEHOLDER.sub(lambda m: self._part(m, at, keys) if m[1] in at else m[0], value)

    def _whole(self, axis: Axis, value: str, keys: Keys) -> Any:
        if axis.named:
            return _typed(axis.named[value]) if is_untyped(keys) else axis.named[value]
        if value == NULL:
            return None
        is_path = axis.pattern and "params" not in keys
        return typed(value) if is_untyped(keys) and not is_path else axis.path(value)

    def _part(self, found: re.Match[str], at: dict[str, str], keys: Keys) -> str:
        name = found[1]
        if keys == ("label",):
            return _public(at[name])
        if not isinstance(text := self._axes[name].text(at[name]), str):
            problem = f'this is no text, so "{found[0]}" must be all of `{keys[-1]}`.'
            raise self._error((name, at[name]), problem)
        return self._for_shell(found, text) if keys == ("serve",) else text

    def _for_shell(self, found: re.Match[str], text: str) -> str:
        try:
            shlex.split(found.string[: found.start()])
        except ValueError:  # it stands inside quotes, where ours would not hold
            if shlex.quote(text) != text:
                problem = f"a shell would misread {text!r}. In `serve`, leave {found[0]} unquoted."
                raise self._error((found[1],), problem) from None
        return shlex.quote(text)

    def _error(self, keys: Keys, problem: str) -> Exception:
        return self._document.error(("models", self._name, "matrix", *keys), problem)


def _typed(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _typed(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(_typed, value))
    return typed(value) if isinstance(value, str) else value


def _public(value: str) -> str:
    """Ids and axes are published, so they have only the last part of a path, and its hash."""
    short = without_folders(value)
    return value if short == value else f"{short}-{_mark(value)[:6]}"


def _sweeps(section: Any) -> list[str]:
    entries = section.items() if isinstance(section, dict) else ()
    matrices = {name: entry.get("matrix") for name, entry in entries if isinstance(entry, dict)}
    return [
        name for name, matrix in matrices.items() if matrix is not None and not _is_point(matrix)
    ]


def _is_point(matrix: Any) -> bool:
    """A bundle's config has each model of a sweep written out."""
    return isinstance(matrix, dict) and {"sweep", "position", "axes"} <= matrix.keys()


def _evaluated(workspace: Workspace) -> dict[str, Evaluated]:
    """As the receipts of the scores have them, and the notes of retired cells. Whether those are
    sound is for staleness to say."""
    scores = workspace.root.glob(layout.receipt("score/*/*"))
    notes = workspace.root.glob(layout.checkpoint("*", "*"))
    found: dict[str, Evaluated] = {}
    for path in (*sorted(scores), *sorted(notes)):
        with suppress(OSError, ValueError, LookupError, TypeError):
            stored = json.loads(path.read_bytes())
            point = Point(
                **stored["settings"]["sweep_point"] if path.suffix else stored, position=0
            )
            benchmarks = found.setdefault(path.stem, Evaluated(point, [])).benchmarks
            if path.parent.name not in benchmarks:
                benchmarks.append(path.parent.name)
    return found


def _mark(pattern: str) -> str:
    """Receipts record no path."""
    return records.digest(pattern)[:12]
