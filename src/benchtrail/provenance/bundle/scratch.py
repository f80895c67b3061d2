"""A bundle's files in a scratch folder, as a workspace from which no path leads out."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path

from benchtrail.core.workspace import Workspace
from benchtrail.provenance.bundle.statement import Statement


class Scratch(Workspace):
    def __init__(self) -> None:
        super().__init__(tempfile.mkdtemp(prefix="benchtrail-bundle-"))
        atexit.register(self.discard)
        self._originals: dict[str, str] = {}

    def discard(self) -> None:
        shutil.rmtree(self.root, ignore_errors=True)

    def describe(self, statement: Statement) -> None:
        stand_ins = statement.predicate.stand_ins.items()
        self._originals = {f"{p} {statement.members.get(p)}": sha for p, sha in stand_ins}

    def original(self, path: str, sha: str) -> str:
        return self._originals.get(f"{path} {sha}", sha)

    def __truediv__(self, name: str | Path) -> Path:
        path = Path(os.path.normpath(self.root / str(name).replace("\0", "")))
        return path if path.is_relative_to(self.root) else self.root / "outside"

    @property
    def origin(self) -> Path:
        return self.root

    @property
    def journal(self) -> Path:
        return self.state("journal")

    def user_path(self, written: str) -> Path:
        return self / written
