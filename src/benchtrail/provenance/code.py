"""A digest of the code behind a job. It only triggers reruns, which buy nothing."""

import sys
from functools import cache
from pathlib import Path

from benchtrail import layout, records
from benchtrail.benchmarks.catalogue import ENTRIES
from benchtrail.hashing import sha256
from benchtrail.provenance.jobs import AnyJob

PACKAGE = Path(__file__).parents[1]


def digest(job: AnyJob) -> str:
    script = layout.scripts() / f"{job.step.name}.py"
    plug_in = _of_benchmark(type(job.kind).__module__) if job.benchmark else []
    return records.digest([_of_package(), plug_in, _hashes([script])])[:16]


@cache
def _of_package() -> str:
    sources = [path for path in PACKAGE.rglob("*.py") if "starter" not in path.parts[-3:]]
    return records.digest(
        _hashes([*sources, *(PACKAGE / "page/site").glob("*.*"), *ENTRIES.iterdir()])
    )


@cache
def _of_benchmark(module: str) -> list[str]:
    """Another package's benchmark counts with its module, and the package around that."""
    home = Path(sys.modules[module].__file__ or PACKAGE)
    if home.is_relative_to(PACKAGE):
        return []
    is_package = (home.parent / "__init__.py").exists()
    return _hashes(list(home.parent.rglob("*.py")) if is_package else [home])


def _hashes(paths: list[Path]) -> list[str]:
    present = filter(Path.is_file, sorted(paths))
    return [sha256(path.read_bytes().replace(b"\r\n", b"\n")) for path in present]
