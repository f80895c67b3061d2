"""Notes what a user's program is made of, as it runs: its own modules, the files that it reads,
and the packages that it names."""

import ast
import hashlib
import os
import sys
import sysconfig
import threading
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib import machinery, metadata, util
from pathlib import Path
from types import CodeType
from typing import Any

INSTALLED = {"site-packages", "dist-packages"}
ABSENT = ""  # in place of a hash


class Uses:
    def __init__(self, watched: list[str], ignored: list[str]) -> None:
        """Of the files that are no modules, only those under a `watched` path count."""
        self._watched, self._ignored = list(map(Path, watched)), list(map(Path, ignored))
        self._library = [Path(sysconfig.get_path(name)) for name in ("stdlib", "platstdlib")]
        self._files: dict[str, str] = {}  # a hash by path
        self._modules: dict[str, str] = {}  # a module's name by path
        self._written: set[str] = set()
        self._hashing = threading.local()
        self.named: set[str] = set()  # top-level modules

    def watch(self) -> None:
        usual = machinery.SourceFileLoader.get_code

        def get_code(loader: machinery.SourceFileLoader, name: str) -> CodeType | None:
            path = Path(os.path.abspath(loader.path))
            return usual(loader, name) if self._is_installed(path) else self._compiled(path, name)

        machinery.SourceFileLoader.get_code = get_code  # type: ignore[assignment, method-assign]
        sys.addaudithook(self._note)

    def report(self) -> dict[str, Any]:
        packages = {name: found for top in self.named.copy() for name, found in _versions(top)}
        files, modules = self._files.copy(), self._modules.copy()
        written = sorted(path for path in files if path in self._written)
        return {"files": files, "modules": modules, "packages": packages, "written": written}

    def _compiled(self, path: Path, name: str) -> CodeType:
        """From the very bytes that are hashed. Cached bytecode can miss an edit within a second."""
        source = path.read_bytes()
        self._files[str(path)] = hashlib.sha256(source).hexdigest()
        self._modules[str(path)] = name
        tree = ast.parse(source, path)
        self.named.update(name.partition(".")[0] for name in _imported(tree))
        return compile(tree, path, "exec", dont_inherit=True)

    def _note(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in ("open", "os.rename") or getattr(self._hashing, "is_on", False):
            return
        named = arguments[event == "os.rename"]
        if isinstance(named, int) or named is None:
            return
        path = Path(os.path.abspath(os.fsdecode(named)))
        if not self._is_watched(path):
            return
        if event == "os.rename" or arguments[2] & (os.O_WRONLY | os.O_RDWR):
            self._written.add(str(path))
        elif str(path) not in self._files and (path.is_file() or not path.exists()):
            self._hashing.is_on = True
            try:
                self._files[str(path)] = _hash(path)
            finally:
                self._hashing.is_on = False

    def _is_watched(self, path: Path) -> bool:
        """Hidden files hold keys and caches."""
        within = (path.relative_to(top) for top in self._watched if path.is_relative_to(top))
        is_plain = any(not any(n.startswith((".", "__pyc")) for n in w.parts) for w in within)
        is_ignored = is_plain and any(map(path.is_relative_to, self._ignored))
        return is_plain and not is_ignored and not self._is_installed(path)

    def _is_installed(self, path: Path) -> bool:
        return bool(INSTALLED & {*path.parts}) or any(map(path.is_relative_to, self._library))


def survey(modules: list[str], packages: list[str]) -> dict[str, Any]:
    """Where these modules' files and which versions this Python has now. It imports none."""
    places, versions = {}, {}
    for name in modules:
        top, *rest = Path(name).parts
        with suppress(ImportError, ValueError):
            if spec := util.find_spec(top.removesuffix(".py")):
                folders = spec.submodule_search_locations or [spec.origin or ""]
                found = [Path(folder, *rest) for folder in folders]
                places[name] = str(next((path for path in found if path.exists()), found[0]))
    for name in packages:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return {"places": places, "versions": versions}


def _imported(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module


@cache
def _versions(module: str) -> list[tuple[str, str]]:
    if module in sys.stdlib_module_names:
        return []
    with suppress(metadata.PackageNotFoundError):  # most have their module's name
        return [(module, metadata.version(module))]
    return [(name, metadata.version(name)) for name in _distributions().get(module, ())]


_distributions = cache(metadata.packages_distributions)


def _hash(path: Path) -> str:
    found = hashlib.sha256()  # `file_digest` came with Python 3.11
    with suppress(OSError), path.open("rb") as file:
        while block := file.read(1 << 20):
            found.update(block)
        return found.hexdigest()
    return ABSENT
