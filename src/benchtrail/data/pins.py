"""config/sources.lock: the commit and content of everything taken from the Hub."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchtrail import files, layout, records
from benchtrail.errors import BenchtrailError
from benchtrail.records import Record


def read() -> Record:
    path = Path(layout.SOURCES_LOCK)
    if not path.exists():
        return {}
    try:
        sources = records.check_format(json.loads(path.read_bytes()), str(path))["sources"]
        return {name: {"commit": pin["commit"], **pin} for name, pin in sources.items()}
    except (ValueError, KeyError, TypeError, AttributeError):
        raise BenchtrailError(
            f"{path} is damaged. Restore it with `git checkout {path}`, or delete it to pin afresh."
        ) from None


@contextmanager
def editing(name: str) -> Iterator[Record]:
    """The entry `name`, empty if new. Changes are saved without losing another job's."""
    with files.lock(Path(layout.STATE, "locks", "sources")):
        sources = read()
        yield sources.setdefault(name, {})
        content = {"format": records.FORMAT, "sources": dict(sorted(sources.items()))}
        files.write(layout.SOURCES_LOCK, records.pretty(content))
