"""A version of a program's code: what it was seen to import and read.

Whatever a program gave is stored under the version that gave it, and counts for as long as all of
that version's files are unchanged. A late import makes a further version, beside the first.
"""

import json
import subprocess
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from benchtrail.core import records
from benchtrail.core.errors import BenchtrailError
from benchtrail.core.records import Record, Stored
from benchtrail.inference.answers import Answers
from benchtrail.inference.journal import Journal
from benchtrail.inference.programs import guests
from benchtrail.inference.programs.program import Launcher, Program

TOPIC = "programs"
OUTSIDE = ".../"  # begins the name of a file that lies outside the program's folder
ABSENT = ""  # in place of the hash of a file that the program looked for in vain
MOST_DATA_FILES = 100
SURVEY_SECONDS = 60
HashOf = Callable[[str], str | None]


class Code(Stored):
    files: dict[str, str]  # the SHA-256 of each
    packages: dict[str, str] = {}  # noqa: RUF012
    schema: Record | None = None  # of a tool
    # Files that an earlier version read, and that the program has since been seen to write.
    written: list[str] = []  # noqa: RUF012
    # Those of its `args` that name a folder which it writes to.
    outputs: list[str] = []  # noqa: RUF012

    def agrees(self, other: "Code") -> bool:
        """Whether they may be one program at two moments of a run."""
        return all(other.files.get(name, sha) == sha for name, sha in self.files.items())

    def key(self, program: Program) -> str:
        return f"{program.partition}-{records.digest(self.record())}"


class Versions:
    """Those of a program that count for one cell. A replay has no launcher."""

    def __init__(self, program: Program, keys: Iterable[str], launcher: Launcher | None) -> None:
        self.program, self._launcher = program, launcher
        self.keys = [key for key in keys if key.startswith(program.partition)]

    @property
    def launcher(self) -> Launcher:
        assert self._launcher
        return self._launcher

    def add(self, code: Code) -> str:
        if (key := code.key(self.program)) not in self.keys:
            self.keys.append(key)
        return key

    def stored(self, key: str, answers: Answers) -> dict[str, Record]:
        return {key: answers.store.get(key) or {}}


class Seen(Stored):
    """Where this machine has a program's files, which no receipt may say."""

    places: dict[str, str] = {}  # noqa: RUF012

    @classmethod
    def of_program(cls, program: Program, journal: Journal) -> "Seen | None":
        """None unless it has run here."""
        path = journal.root / TOPIC / program.partition
        return cls.of(json.loads(path.read_bytes())) if path.exists() else None


def journalled(program: Program, journal: Journal) -> dict[str, Code]:
    return {key: Code.of(journal.get(key) or {}) for key in journal.keys(program.partition)}


def from_report(uses: Record, program: Program, launcher: Launcher, journal: Journal) -> Code:
    """A file that the program also writes is its log or its cache, and no part of it."""
    names = {path: _name(Path(path), uses["modules"].get(path), launcher) for path in uses["files"]}
    seen = Seen.of_program(program, journal) or Seen()
    seen.places |= {name: path for path, name in names.items() if name.startswith(OUTSIDE)}
    journal.note(TOPIC, program.partition, records.encode(seen.record()))
    read = sorted(names.keys() - {*uses["written"]}, key=names.__getitem__)
    data = [path for path in read if path not in uses["modules"] and not path.endswith(".py")]
    if len(data) > MOST_DATA_FILES:
        raise BenchtrailError(
            f"{program.entry} reads over {MOST_DATA_FILES} files, such as {names[data[-1]]}. Name "
            "their folder in `args` and write nothing there, and it is hashed as a whole."
        )
    packages = dict(sorted(uses["packages"].items()))
    once_read = {name for code in journalled(program, journal).values() for name in code.files}
    written = sorted(once_read & {names[path] for path in uses["written"]})
    files = {names[path]: uses["files"][path] for path in read}
    return Code(files, packages, written=written, outputs=uses["outputs"])


class Comparison:
    """Holds versions of a program against this machine. What is absent here, as it is for an
    auditor, is no change."""

    def __init__(
        self,
        program: Program,
        launcher: Launcher,
        made: dict[str, Code],
        hash_of: HashOf,
        surveys: bool,
    ) -> None:
        """If it `surveys`, it asks the program's Python what is installed. That imports nothing."""
        self._program, self._launcher, self._hash_of = program, launcher, hash_of
        journal, self._surveys = Journal(launcher.workspace), surveys
        self._seen, self.journalled = (
            Seen.of_program(program, journal),
            journalled(program, journal),
        )
        self._writers = [code for code in (self.journalled | made).values() if code.written]

    def changes(self, code: Code) -> Iterator[str]:
        is_here = self.is_here(code)
        for name, sha in self._hashes(code).items():
            # A colleague may well lack a file of data, but not one module among the others.
            is_expected = is_here and (self._seen or name.endswith(".py"))
            if sha != code.files[name] and (sha != ABSENT or is_expected):
                yield name
        versions = self._survey(code).get("versions", {})
        yield from (name for name in versions if versions[name] != code.packages[name])

    def is_here(self, code: Code) -> bool:
        """Whether any of its modules is or, where it has none of its own, any of its packages."""
        if not any(name.endswith(".py") for name in code.files):
            return bool(self._survey(code).get("versions"))
        modules = (sha for name, sha in self._hashes(code).items() if name.endswith(".py"))
        return any(modules) or self._can_import_entry()

    def _can_import_entry(self) -> bool:
        """As it can after its module has moved, or has become a package."""
        launcher, program = self._launcher, self._program
        if not self._surveys or launcher.file(program) or launcher.problem(program):
            return False
        top = launcher.written(program).partition(":")[0].partition(".")[0]
        request = json.dumps({"survey": {"modules": [f"{top}.py"], "packages": []}, "folders": []})
        places = map(Path, _surveyed(launcher, request).get("places", {}).values())
        return any(place.is_file() or (place / "__init__.py").is_file() for place in places)

    def _hashes(self, code: Code) -> dict[str, str]:
        written = {name for other in self._writers if code.agrees(other) for name in other.written}
        places = (self._seen or Seen()).places | self._survey(code).get("places", {})
        return {
            name: self._hash_of(places.get(name) or str(self._launcher.path(name))) or ABSENT
            for name in sorted(code.files.keys() - written)
            if name in places or not name.startswith(OUTSIDE)
        }

    def _survey(self, code: Code) -> Record:
        launcher = self._launcher
        outside = (name for name in code.files if name.startswith(OUTSIDE) and name.endswith(".py"))
        modules = [name.removeprefix(OUTSIDE) for name in outside]
        if not (self._surveys and (modules or code.packages)) or launcher.problem(self._program):
            return {}
        file = launcher.file(self._program)
        asked = {"modules": modules, "packages": list(code.packages)}
        request = json.dumps({"survey": asked, "folders": [str(file.parent)] if file else []})
        found = _surveyed(launcher, request)
        places = {OUTSIDE + name: path for name, path in found.get("places", {}).items()}
        return found | {"places": places}


def differences(old: Iterable[Code], new: Iterable[Code]) -> list[str]:
    """The files and packages that two sets of versions do not share."""

    def parts(versions: Iterable[Code]) -> dict[str, str]:
        return {n: v for code in versions for n, v in (code.files | code.packages).items()}

    before, after = parts(old), parts(new)
    return sorted(name for name in before.keys() | after if before.get(name) != after.get(name))


@lru_cache(maxsize=64)
def _surveyed(launcher: Launcher, request: str) -> Record:
    with suppress(OSError, ValueError, subprocess.TimeoutExpired):  # then a run of it will say why
        done = subprocess.run(
            [str(launcher.interpreter), str(guests.WORKER)],
            input=f"{request}\n".encode(),
            capture_output=True,
            cwd=launcher.folder,
            env=launcher.environment(),
            timeout=SURVEY_SECONDS,
        )
        return json.loads(done.stdout)
    return {}


def _name(path: Path, module: str | None, launcher: Launcher) -> str:
    """It names no folder of this machine."""
    for folder in (launcher.folder, launcher.workspace.origin.absolute()):
        if path.is_relative_to(folder) and launcher.path(str(path.relative_to(folder))) == path:
            return path.relative_to(folder).as_posix()
    if module is None:
        return f"{OUTSIDE}{records.path_digest(str(path.parent))}/{path.name}"
    depth = module.count(".") + 1 + (path.name == "__init__.py")
    return OUTSIDE + "/".join(path.parts[-depth:])
