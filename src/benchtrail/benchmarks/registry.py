"""Finds a benchmark type by name: ours, or one that another package declares."""

from functools import cache
from importlib import import_module

from benchtrail.benchmarks import catalogue
from benchtrail.benchmarks.base import Benchmark
from benchtrail.core.errors import BenchtrailError, suggest

ENTRY_POINTS = "benchtrail.benchmarks"
BUILT_IN = {
    "nmr": "NMRBench",
    "zerobench": "ZeroBench",
    "mmtr": "MMTRBench",
    "armbench": "ARMBench",
    "custom": "CustomBenchmark",
}


class UnknownType(BenchtrailError):
    pass


def names() -> list[str]:
    from importlib.metadata import entry_points

    return list(
        dict.fromkeys(
            [*BUILT_IN, *catalogue.names(), *sorted(entry_points(group=ENTRY_POINTS).names)]
        )
    )


@cache
def benchmark_type(name: str) -> type[Benchmark]:
    if name in BUILT_IN:
        return getattr(import_module(f"benchtrail.benchmarks.{name}"), BUILT_IN[name])
    from importlib.metadata import entry_points

    declared = entry_points(group=ENTRY_POINTS)
    if name not in declared.names:  # a package that had the name first keeps it
        if name in catalogue.names():
            return catalogue.from_file(catalogue.ENTRIES / f"{name}.yaml", f"{name}.yaml")
        raise UnknownType(
            f"there is no benchmark type '{name}'. {suggest(name, names())} "
            "Set `type`, or install the package that has it."
        )
    try:
        found = declared[name].load()
    except Exception as error:  # another package's code
        raise UnknownType(f"{declared[name].value} cannot be imported: {error!r}") from None
    if not (isinstance(found, type) and issubclass(found, Benchmark)):
        raise UnknownType(f"{declared[name].value} must be a subclass of Benchmark.")
    return found
