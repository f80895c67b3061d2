"""Notes what a user's program is made of, as it runs: its own modules, the files that it reads,
and the packages that it names."""

import ast
import hashlib
import os
import re
import sys
import sysconfig
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib import machinery, metadata, util
from pathlib import Path
from types import CodeType
from typing import Any

INSTALLED = {"site-packages", "dist-packages"}
PATH = (str, bytes, os.PathLike)
SCRIPTS = (".py", ".sh", ".bash", ".js", ".mjs", ".ts", ".rb", ".pl", ".R", ".jl", ".lua")
ABSENT = ""  # in place of a hash


class Uses:
    def __init__(self, watched: list[str], ignored: list[str], args: dict[str, str]) -> None:
        """Of the files that are no modules, those count that lie under a `watched` path, beside a
        module, or at a path in `args`."""
        self._args = {name: Path(path) for name, path in args.items()}
        self._watched = frozenset([*map(Path, watched), *self._args.values()])
        self._ignored, self._outputs = list(map(Path, ignored)), set[str]()
        self._library = [Path(sysconfig.get_path(name)) for name in ("stdlib", "platstdlib")]
        self._files: dict[str, str] = {}  # a hash by path
        self._modules: dict[str, str] = {}  # a module's name by path
        self._written: set[str] = set()
        self._hashing, self._began = threading.local(), time.time()
        self._named: set[str] = set()  # top-level modules

    def watch(self, place: str, is_file: bool) -> None:
        """`place` is the program's own file or module. Even where that is installed, the file is
        hashed, and the imports of the module's package are named."""
        usual = machinery.SourceFileLoader.get_code
        package = "" if is_file else place.partition(".")[0]

        def get_code(loader: machinery.SourceFileLoader, name: str) -> CodeType | None:
            path = Path(os.path.abspath(loader.path))
            if str(path) == place or not self._is_installed(path):
                return self._compiled(path, name)
            if name.partition(".")[0] == package:
                self._named |= {package, *_imported(ast.parse(path.read_bytes()))}
            return usual(loader, name)

        machinery.SourceFileLoader.get_code = get_code  # type: ignore[assignment, method-assign]
        sys.addaudithook(self._hear)

    def report(self) -> dict[str, Any]:
        files = self._files.copy()
        return {
            "files": files,
            "modules": self._modules.copy(),
            "packages": {
                name: found for top in self._named.copy() for name, found in _versions(top)
            },
            "written": sorted(path for path in files if path in self._written),
            "outputs": sorted(self._outputs.copy()),
        }

    def _compiled(self, path: Path, name: str) -> CodeType:
        """From the very bytes that are hashed. Cached bytecode can miss an edit within a second."""
        source = path.read_bytes()
        self._files[str(path)] = hashlib.sha256(source).hexdigest()
        self._modules[str(path)] = name
        self._watched |= {path.parent}
        tree = ast.parse(source, path)
        for top in set(_imported(tree)):
            self._named.add(top)
            if top not in sys.modules and not util.find_spec(top):  # it may be written later
                for folder in (path.parent, Path.cwd()):
                    self._note_read(folder / f"{top}.py")
        return compile(tree, path, "exec", dont_inherit=True)

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            file, _, flags = arguments
            if isinstance(file, PATH) and not getattr(self._hashing, "is_on", False):
                note = self._note_write if flags & (os.O_WRONLY | os.O_RDWR) else self._note_read
                note(_absolute(file))
        elif event == "os.rename":
            _, target, *_ = arguments
            self._note_write(_absolute(target))
        elif event == "subprocess.Popen":
            _, command, folder, _ = arguments
            self._note_scripts([command] if isinstance(command, PATH) else command, folder or ".")
        elif event == "os.system":
            self._note_scripts(arguments, ".")

    def _note_scripts(self, command: Iterable[Any], folder: Any) -> None:
        words = [os.fsdecode(word) for word in command if isinstance(word, PATH)]
        line = " ".join(words)
        words += re.split(r"""[\s'";&|]+""", line)
        for name in re.findall(r"\s-m +([\w.]+)", line):
            words += (name.replace(".", "/") + ending for ending in (".py", "/__main__.py"))
        for inner in (".", *re.findall(r"""\bcd +['"]?([^\s'";&|]+)""", line)):
            paths = {word: _absolute(_absolute(folder) / inner / word) for word in words}
            for word, path in paths.items():
                if word.endswith(SCRIPTS) and os.path.isfile(path):
                    # Wherever it lies, unless it was made in this run.
                    is_old = path.stat().st_mtime < self._began and not self._is_installed(path)
                    self._note_read(path, is_old)
                elif "/" in word and _is_own_program(path):
                    self._note_read(path)

    def _note_write(self, path: Path) -> None:
        self._written.add(str(path))
        if not path.name.startswith(".") and path.suffix != ".log":  # which no folder's hash has
            self._outputs.update(name for name, top in self._args.items() if top in path.parents)

    def _note_read(self, path: Path, counts_anywhere: bool = False) -> None:
        if str(path) in self._files or not (counts_anywhere or self._is_watched(path)):
            return
        self._hashing.is_on = True
        try:
            if os.path.isfile(path) or not os.path.exists(path):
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


def _absolute(path: Any) -> Path:
    return Path(os.path.abspath(os.fsdecode(path)))


def _is_own_program(path: Path) -> bool:
    """Those of a virtual environment differ from one machine to the next."""
    is_installed = os.path.exists(path.parent.parent / "pyvenv.cfg")
    return os.path.isfile(path) and os.access(path, os.X_OK) and not is_installed


def _imported(tree: ast.AST) -> Iterator[str]:
    """Top-level modules."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]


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
