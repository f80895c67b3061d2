"""Defaults that 0.3.0 changed, and that change requests. Where results were stored under the old
one, it holds until the config says which is wanted, and no run may start."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from benchtrail.benchmarks.authors import AUTHORS, OURS
from benchtrail.benchmarks.base import Benchmark
from benchtrail.config.document import Keys
from benchtrail.config.providers import PRESETS, preset_name
from benchtrail.config.schema import ImageLimits
from benchtrail.core import layout, records, text_files
from benchtrail.core.errors import BenchtrailError, listing
from benchtrail.core.records import Record
from benchtrail.core.workspace import Workspace

KEYS = ("wording", "all_images", "encoding")  # of a benchmark
EARLIER_RELEASES = ("0.1.0", "0.2.0")
TEXT_TABLES = (".csv", ".tsv", ".txt", ".json", ".jsonl")
NO_LIMIT = 10**12


class OldDefault(NamedTuple):
    keys: Keys
    old: Any
    new: str  # what to write for the new default

    def __str__(self) -> str:
        *place, key = self.keys
        old = json.dumps(self.old).replace('"', "")
        entry = ".".join(map(str, place))
        return f"{entry}: `{key}: {old}` keeps them. For the new default, {self.new}."


def of_benchmark(kind: Benchmark) -> Iterator[OldDefault]:
    earlier = _stored_as(kind)
    if not _is_from_before(kind.workspace, earlier):
        return
    keys, settings = ("benchmarks", kind.name), kind.settings
    if kind.wording == AUTHORS and not settings.wording:
        yield OldDefault((*keys, "wording"), OURS, f"write `wording: {AUTHORS}`")
    if kind.drops_images and settings.all_images is None:
        yield OldDefault((*keys, "all_images"), True, "write `all_images: false`")
    if getattr(settings, "encoding", "") is None:
        tables = (kind.workspace / layout.data(earlier)).rglob("*")
        if any(_was_misread(path) for path in tables if path.suffix.lower() in TEXT_TABLES):
            yield OldDefault((*keys, "encoding"), "cp1252", "name the table's own `encoding`")


def of_model(name: str, given: Record, workspace: Workspace) -> Iterator[OldDefault]:
    """A blank limit took away the preset's."""
    preset = PRESETS.get(preset_name(str(given.get("provider"))), {}).get("image_limits", {})
    written = given.get("image_limits", {})
    if not preset or not isinstance(written, dict | None):
        return
    blank = [key for key in preset if written is None or written.get(key, "") is None]
    cells = (workspace / layout.RECEIPTS).glob(f"infer/*/{name}.*")
    if blank and any(_is_from_before(workspace, cell.parent.name) for cell in cells):
        lifted = {key: ImageLimits.model_fields[key].default or NO_LIMIT for key in blank}
        old = (written or {}) | json.loads(json.dumps(lifted))
        yield OldDefault(("models", name, "image_limits"), old, "remove the blank key")


def refuse(found: list[OldDefault]) -> None:
    if found:
        problem = "Results here were made under defaults that have changed, so nothing was sent:"
        raise BenchtrailError(
            f"{listing(problem, list(map(str, found)))}\n`benchtrail upgrade` writes the old "
            "values into the config; `benchtrail run` takes `--set KEY=VALUE`. The new ones make "
            "new requests, which `plan` then counts."
        )


def _stored_as(kind: Benchmark) -> str:
    """Its id or, if it has no results under that, one that had the same type and source."""
    folder, given = kind.workspace / layout.RECEIPTS / "download", kind.settings
    if (folder / f"{kind.name}.json").exists():
        return kind.name
    source = records.path_digest(given.source) if given.source != "hub" else None
    for path in sorted(folder.glob("*.json")):
        with suppress(ValueError, KeyError, TypeError):
            stored = json.loads(path.read_bytes())["settings"]
            is_same = (stored["type"], stored.get("path")) == (given.type, source)
            if is_same and stored["source"] != "sample":
                return path.stem
    return kind.name


def _is_from_before(workspace: Workspace, benchmark: str) -> bool:
    """Whether an earlier release wrote its prompts, and some model has answered them."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        receipt = json.loads((workspace / layout.receipt(f"render/{benchmark}")).read_bytes())
        is_answered = any((workspace / layout.RECEIPTS / "infer" / benchmark).iterdir())
        return is_answered and receipt["code"]["benchtrail"] in EARLIER_RELEASES
    return False


def _was_misread(table: Path) -> bool:
    """The earlier releases read whatever was not Unicode as Windows-1252, or not at all."""
    try:
        return not text_files.encoding_of(table, table.name).startswith(("utf", "cp1252"))
    except BenchtrailError:
        return True
