"""config/sources.lock: the commit and content of everything taken from the Hub."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

from benchtrail.core import files, layout, records
from benchtrail.core.errors import BenchtrailError
from benchtrail.core.records import Record
from benchtrail.core.workspace import Workspace


def read(workspace: Workspace) -> Record:
    path = workspace / layout.SOURCES_LOCK
    if not path.exists():
        return {}
    try:
        sources = records.check_format(json.loads(path.read_bytes()), str(path))["sources"]
        return {name: {"commit": pin["commit"], **pin} for name, pin in sources.items()}
    except (ValueError, KeyError, TypeError, AttributeError):
        raise BenchtrailError(
            f"{path} is damaged. Restore an earlier copy, or delete it to pin afresh."
        ) from None


@contextmanager
def editing(workspace: Workspace, name: str) -> Iterator[Record]:
    """The entry `name`, empty if new. Changes are saved without losing another job's."""
    with files.lock(workspace.state("locks", "sources")):
        sources = read(workspace)
        yield sources.setdefault(name, {})
        files.write(workspace / layout.SOURCES_LOCK, encode(sources))


def encode(sources: Record) -> bytes:
    return records.pretty({"format": records.FORMAT, "sources": dict(sorted(sources.items()))})
