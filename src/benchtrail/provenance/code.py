"""A digest of the code behind a job. It only triggers reruns, which buy nothing."""

import sys
from functools import cache
from pathlib import Path

from benchtrail.benchmarks.base import Benchmark
from benchtrail.benchmarks.catalogue import ENTRIES
from benchtrail.core import layout, records
from benchtrail.core.hashing import sha256
from benchtrail.provenance.jobs import AnyJob

PACKAGE = Path(__file__).parents[1]


def digest(job: AnyJob) -> str:
    script = layout.scripts() / f"{job.step.name}.py"
    plug_in = _of_plug_in(_home(job.kind)) if job.benchmark and is_plug_in(job.kind) else []
    return records.digest([of_package(), plug_in, _hashes([script])])[:16]


@cache
def of_package() -> str:
    sources = [path for path in PACKAGE.rglob("*.py") if "starter" not in path.parts[-3:]]
    return records.digest(
        _hashes([*sources, *(PACKAGE / "views/page/site").glob("*.*"), *ENTRIES.iterdir()])
    )


def is_plug_in(kind: Benchmark) -> bool:
    return not _home(kind).is_relative_to(PACKAGE)


def _home(kind: Benchmark) -> Path:
    return Path(sys.modules[type(kind).__module__].__file__ or PACKAGE)


@cache
def _of_plug_in(home: Path) -> list[str]:
    """Another package's benchmark counts with its module, and the package around that."""
    is_package = (home.parent / "__init__.py").exists()
    return _hashes(list(home.parent.rglob("*.py")) if is_package else [home])


def _hashes(paths: list[Path]) -> list[str]:
    present = filter(Path.is_file, sorted(paths))
    return [sha256(path.read_bytes().replace(b"\r\n", b"\n")) for path in present]
