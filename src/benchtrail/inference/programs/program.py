"""A user's program: what a receipt says of it, and where it is on this machine."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from benchtrail.config.meaning import BOOKKEEPING, WITHHELD, Meaning, as_changed
from benchtrail.config.schema import MODEL, Config, Model
from benchtrail.core import layout, records, run
from benchtrail.core.records import Record, Stored
from benchtrail.core.text import without_folders
from benchtrail.core.workspace import Workspace
from benchtrail.inference import keys, requests, weights

Kind = Literal["agent", "adapter", "tool"]
MAY_BE_A_PATH = re.compile(r"(~/|[^~\0\n])[^\0\n]{0,254}")
FOR_OUTPUT = re.compile(r"out|log|cache|save|tmp|work", re.IGNORECASE)
MOST_CALLS = 200  # for one sample
# What changes with every run, and so is no part of any program.
OURS = (
    *(*layout.DVC_FOLDERS, layout.RECEIPTS, os.path.dirname(layout.PAGE), layout.LEADERBOARD),
    *(layout.SUMMARY, layout.METRICS, layout.COSTS, layout.MODELS, "logs/python", "logs/send"),
)
PRIVATE_NAME = re.compile(
    r"(?i:(key|token|secret|pass(w(or)?d|phrase)?|pwd|credential|auth(orization)?|bearer|cookie"
    r"|host(name)?|server|endpoint|address|header)s?)(?![a-z])"
)
PRIVATE_TEXT = re.compile(
    r"://|[\w.]:\d{2,5}\b|\b\d+(\.\d+){3}\b|[\s=,;]~?/\w|\b(sk|hf)[-_][\w-]{16}"
)
LEAST_CODE = 10**6  # a smaller number under such a name, as of `max_tokens`, is no secret


class Program(Stored):
    """Its code is known only once it has run, and so is a fact of the job; see code.py."""

    kind: Annotated[Kind, Meaning(MODEL)]
    entry: Annotated[str, Meaning(MODEL)]  # FILE.py:NAME or MODULE:NAME
    named: Annotated[str, BOOKKEEPING]  # a digest of the entry, its `args` and where it runs
    args: Annotated[Record, Meaning(MODEL)] = {}  # noqa: RUF012
    # A digest for each of the `args` that names a folder, or a file of tensors.
    weights: Annotated[dict[str, str], Meaning(MODEL, words=as_changed)] = {}  # noqa: RUF012
    tensors: Annotated[list[str], BOOKKEEPING] = []  # noqa: RUF012
    most_calls: Annotated[int, Meaning(MODEL, "rounds", is_try=False)] = MOST_CALLS
    timeout: Annotated[float | None, Meaning(MODEL, is_try=False)] = None  # where failures count

    @classmethod
    def from_config(cls, kind: Kind, entry: str, model: Model) -> Self:
        named = records.digest([entry, model.args, model.interpreter, model.directory])[:12]
        timeout = model.timeout if kind != "tool" and model.on_failure != "stop" else None
        return cls(kind, without_folders(entry), named, _public(model.args), timeout=timeout)

    @property
    def identity(self) -> list[Any]:
        return [self.kind, self.named, self.weights]

    @property
    def partition(self) -> str:
        """The journal's folder for the versions of its code."""
        return requests.partition([self.kind, self.named])


@dataclass(eq=False)
class Launcher:
    """How one model's programs are started here."""

    workspace: Workspace
    config: Config
    name: str  # the model's id

    @property
    def model(self) -> Model:
        return self.config.models[self.name]

    @property
    def folder(self) -> Path:
        """The programs run in it, and their paths start there."""
        return self.path(".")

    @property
    def log(self) -> Path:
        return self.workspace / f"logs/python/{self.name}.log"

    @property
    def interpreter(self) -> str | None:
        """None if the config names one that is not here."""
        return find_interpreter(self.model.interpreter, self.path(self.model.interpreter or ""))

    def path(self, written: str) -> Path:
        start = Path(*map(os.path.expanduser, (self.model.directory or "", written)))
        return Path(os.path.abspath(self.workspace.user_path(str(start))))

    def written(self, program: Program) -> str:
        """Its entry as the config has it. A bundle's config has none."""
        if program.kind != "tool":
            return self.model.program or ""
        lists = (asking.tools for asking in (self.model, *self.model.overrides.values()))
        entries = (entry for tools in lists if isinstance(tools, list) for entry in tools)
        return next(
            (e for e in entries if Program.from_config("tool", e, self.model) == program), ""
        )

    def file(self, program: Program) -> Path | None:
        """None where the entry names a module."""
        place = self.written(program).rpartition(":")[0]
        return self.path(place) if place.endswith(".py") else None

    def problem(self, program: Program) -> str | None:
        """Why it cannot run here, as far as that is known without trying."""
        if not self.interpreter:
            return f"there is no Python at {self.model.interpreter}. Correct `interpreter`."
        if not self.folder.is_dir():
            return f"there is no folder {self.model.directory}. Correct `directory`."
        if (file := self.file(program)) and not file.is_file():
            written = self.written(program).rpartition(":")[0]
            return f"there is no file {written}. Paths start at {self.folder}."
        return None

    @property
    def ours(self) -> list[Path]:
        return [Path(os.path.abspath(self.workspace.root), name) for name in OURS]

    def paths_in_args(self) -> dict[str, Path]:
        """What its `args` may name, by the argument. Of a folder that holds the workspace or the
        program, that is only a checkpoint which lies directly in it."""
        inner = [*self.ours, self.folder, Path(os.path.abspath(self.workspace / layout.CONFIG))]
        found: dict[str, Path] = {}
        for name, text in _texts(self.model.args):
            path = self.path(text)
            if any(own.is_relative_to(path) for own in inner):
                held = () if FOR_OUTPUT.search(name) else path.glob("[!.]*")
                tensors = list(filter(weights.is_tensor_file, held))
                settings = path.glob("*config.json") if tensors else ()
                found |= {f"{name}/{file.name}": file for file in (*tensors, *settings)}
            elif not any(map(path.is_relative_to, self.ours)):
                found[name] = path
        return found

    def weights_in_args(self) -> dict[str, Path]:
        """The folders that hold anything, and the files of tensors."""
        return {
            name: path
            for name, path in self.paths_in_args().items()
            if (any(path.iterdir()) if os.path.isdir(path) else weights.is_tensor_file(path))
        }

    def environment(self) -> dict[str, str]:
        """Without the run's keys, under any name."""
        entries = (*self.config.models.values(), *self.config.judges.values())
        secrets = {
            name: value for entry in entries for name, value in keys.variables(entry).items()
        }
        long = [value for value in secrets.values() if len(value) >= keys.SHORTEST_WRITTEN_OUT]
        kept = {
            name: value
            for name, value in run.child_environment().items()
            if name not in secrets and not any(secret in value for secret in long)
        }
        direct = ",".join(filter(None, [kept.get("no_proxy") or kept.get("NO_PROXY"), "127.0.0.1"]))
        return kept | {"NO_PROXY": direct, "no_proxy": direct, "PYTHONUNBUFFERED": "1"}


def find_interpreter(written: str | None, path: Path) -> str | None:
    """A virtual environment's Python is a link that must not be followed."""
    if not written:
        return sys.executable
    return shutil.which(path / "bin/python" if path.is_dir() else path) or shutil.which(written)


def _texts(value: Any, name: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _texts(inner, f"{name}.{key}".lstrip("."))
    elif isinstance(value, str) and MAY_BE_A_PATH.fullmatch(value):
        yield name, value


def _public(value: Any, is_secret: bool = False) -> Any:
    """A receipt has no folder, no address and no key, but a digest in their place."""
    if isinstance(value, dict):
        return {
            _public(name): _public(inner, is_secret or bool(PRIVATE_NAME.search(str(name))))
            for name, inner in value.items()
        }
    if isinstance(value, list):
        return [_public(inner, is_secret) for inner in value]
    if isinstance(value, str):
        shown = without_folders(value)
        is_private = is_secret or bool(PRIVATE_TEXT.search(shown))
    else:
        shown, is_private = value, is_secret and isinstance(value, int) and value >= LEAST_CODE
    return f"{WITHHELD} {records.digest(value)[:6]}" if is_private else shown
