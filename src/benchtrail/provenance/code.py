"""A digest of the code that a step uses. It only triggers reruns, which cost nothing."""

import re
import sys
from functools import cache
from pathlib import Path

from benchtrail import __version__, records
from benchtrail.benchmarks.base import Benchmark
from benchtrail.hashing import sha256

PACKAGE = Path(__file__).parents[1]
IMPORT = re.compile(r"^ *from benchtrail([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
# A benchmark's class imports all of its package, but these files serve only some steps.
ONLY_FOR = {"score.py": ("judge", "score"), "sample.py": ("download",)}


def digest(step: str, kind: type[Benchmark] | None) -> str:
    return _digest(step, kind, Path("scripts", f"{step}.py").absolute())


@cache
def _digest(step: str, kind: type[Benchmark] | None, script: Path) -> str:
    roots = [PACKAGE / "steps" / f"{step}.py"]
    others = [script]
    if kind and (module := sys.modules[kind.__module__].__file__):
        home = Path(module)
        if home.is_relative_to(PACKAGE):
            roots.append(home)
        else:  # another package's benchmark: its module, and the package around it
            is_package = (home.parent / "__init__.py").exists()
            others += sorted(home.parent.rglob("*.py")) if is_package else [home]
    if step == "page":
        others += sorted(path for path in (PACKAGE / "page" / "site").iterdir() if path.is_file())
    used: set[Path] = set()
    while roots:
        path = roots.pop()
        unused = "benchmarks" in path.parts[-3:-2] and step not in ONLY_FOR.get(path.name, (step,))
        if path not in used and not unused:
            used.add(path)
            roots += _imports(path)
    hashes = [_hash(path) for path in (*sorted(used), *others) if path.exists()]
    return records.digest([__version__, hashes])[:16]


@cache
def _hash(path: Path) -> str:
    return sha256(path.read_bytes().replace(b"\r\n", b"\n"))


@cache
def _imports(path: Path) -> list[Path]:
    found = []
    for package, names in IMPORT.findall(path.read_text("utf-8")):
        base = PACKAGE.joinpath(*package.split("."))
        for module in (base, *(base / name for name in re.findall(r"\w+", names))):
            candidates = (module.with_suffix(".py"), module / "__init__.py")
            found += [candidate for candidate in candidates if candidate in _sources()]
    return found


@cache
def _sources() -> set[Path]:
    return set(PACKAGE.rglob("*.py"))
