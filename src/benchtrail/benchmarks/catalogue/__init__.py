"""Benchmarks that are data: a YAML entry over the loader and the scorers of `type: custom`."""

from functools import cache
from pathlib import Path

from benchtrail.benchmarks.base import Benchmark
from benchtrail.core.records import Record

ENTRIES = Path(__file__).with_name("entries")
SUFFIXES = (".yaml", ".yml")


@cache
def names() -> list[str]:
    return sorted(path.stem for path in ENTRIES.glob("*.yaml"))


def from_file(path: Path, shown: str) -> type[Benchmark]:
    from benchtrail.benchmarks.catalogue.benchmark import of_entry
    from benchtrail.benchmarks.catalogue.entry import Entry
    from benchtrail.config import yaml_file

    document = yaml_file.read(path, shown)
    return of_entry(document.validate(Entry, document.values), is_ours=path.parent == ENTRIES)


def from_record(entry: Record) -> type[Benchmark]:
    """A user's entry as a receipt holds it, so that its results can be read without the file."""
    from benchtrail.benchmarks.catalogue.benchmark import of_entry
    from benchtrail.benchmarks.catalogue.entry import Entry

    return of_entry(Entry.model_validate(entry), is_ours=False)
