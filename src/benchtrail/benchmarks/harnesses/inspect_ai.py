"""Inspect's log, as a .eval archive or as JSON."""

import json
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from benchtrail.benchmarks.harnesses import base, extras
from benchtrail.benchmarks.harnesses.base import Harness, Imported
from benchtrail.data.rows import Fault, Row
from benchtrail.inference.replies import Completion

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile

MOST_BYTES = 1 << 30  # of one sample, or of a log in JSON
AS_JSON = re.compile(rb'\s*\{\s*"version":\s*\d+,\s*"status":')


def is_log(path: Path) -> bool:
    with suppress(OSError, zipfile.BadZipFile), path.open("rb") as file:
        if AS_JSON.match(file.read(200)):
            return True
        return any(map(_is_sample, zipfile.ZipFile(file).namelist()))
    return False


def samples(path: Path) -> Iterator[Row | Fault]:
    try:
        for sample in _in_archive(path) if zipfile.is_zipfile(path) else _in_json(path):
            yield Row(f"{path}, sample {sample['id']}", sample)
    except Exception:  # each compression fails in its own way
        yield Fault(f"{path} is damaged, or over the limit of 1 GB a sample. Copy the log again.")


def _in_archive(path: Path) -> Iterator[Any]:
    with zipfile.ZipFile(path) as archive:
        for name in filter(_is_sample, dict.fromkeys(archive.namelist())):  # a retry comes last
            _check_size(archive.getinfo(name).file_size)
            yield json.loads(archive.read(name))


def _in_json(path: Path) -> list[Any]:
    _check_size(path.stat().st_size)
    return json.loads(path.read_bytes()).get("samples") or []


def _check_size(size: int) -> None:
    if size > MOST_BYTES:
        raise ValueError(size)


def _is_sample(name: str) -> bool:
    return name.startswith("samples/") and name.endswith(".json")


def _read(row: Row) -> Imported:
    """A sample that was given no id has its row's number, from 1."""
    attached = row.get("attachments") or {}
    number = base.whole_number(row.get("id"))

    def whole(text: str) -> str:
        return re.sub(r"attachment://(\w+)", lambda link: attached.get(link[1], link[0]), text)

    found = Imported(
        row.place,
        Completion(""),
        sample_id=row.text("id"),
        row=number - 1 if number else None,
        question=whole(base.asked(row.get("input"))),
        references=base.texts(row.get("target")),
        repeat=int(row.get("epoch")) - 1,
    )
    output = row.get("output") or {}
    scores = list((row.get("scores") or {}).values())
    if (error := row.get("error")) or not output.get("choices"):
        found.error = base.failure((error or {}).get("message") or output.get("error") or "")
    else:
        found.reply = reply = base.completion(output["choices"][0])
        reply.response = whole(reply.response)
        reply.reasoning = whole(reply.reasoning or "")
        reply.usage = extras.usage(output.get("usage"))
    value = scores[0]["value"] if scores else None
    if isinstance(value, dict):
        value = next(iter(value.values()), None)
    found.verdict = base.verdict(value)
    return found


HARNESS = Harness("Inspect", (), _read)
