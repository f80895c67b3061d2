"""The workspace that `benchtrail run` keeps for itself, and what it has been asked so far."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager

from benchtrail.config import yaml_file
from benchtrail.core import files, layout, records
from benchtrail.core.errors import BenchtrailError
from benchtrail.core.hashing import sha256
from benchtrail.core.records import Record
from benchtrail.core.run import Run
from benchtrail.core.workspace import Workspace
from benchtrail.workflow.workspace import IGNORE_ALL, starter_files

HEADER = "# `benchtrail run` writes this file ({}). Before you edit it, run `benchtrail init .`.\n"
ELSEWHERE = "Give --dir a new folder"


class OwnWorkspace(Workspace):
    """It has no Git or DVC, and a repository around it ignores it."""

    @contextmanager
    def opened(self) -> Iterator[None]:
        self._check_is_ours()
        try:
            lock = files.lock(self.state("locks", "one-line"), wait=False)
        except BlockingIOError:
            lock = None
        if not lock or ((run := Run.latest(self)) and run.is_alive()):
            raise BenchtrailError(f"A run is at work in {self.root}. Wait for it. Or: {ELSEWHERE}.")
        with lock:
            for name, content in (starter_files() | {".gitignore": IGNORE_ALL}).items():
                is_prompt = name.startswith(layout.PROMPT_TEMPLATES)  # which may have been edited
                if name != layout.CONFIG and not (is_prompt and (self / name).exists()):
                    files.write(self / name, content)
            self._share_journal()
            yield

    def asked(self) -> Record:
        """The `benchmarks`, `models` and any `judges` of its finished runs."""
        path = self.state("asked.json")
        return json.loads(path.read_bytes()) if path.exists() else {"benchmarks": {}, "models": {}}

    def remember(self, asked: Record) -> None:
        files.write(self.state("asked.json"), records.pretty(asked))

    def named(self) -> Record:
        """The models of all its runs. One that failed may have left replies too."""
        path = self.state("named.json")
        return json.loads(path.read_bytes()) if path.exists() else {}

    def note_name(self, id_: str, entry: Record) -> None:
        files.write(self.state("named.json"), records.pretty(self.named() | {id_: entry}))

    def configure(self, config: Record) -> None:
        plain = json.loads(json.dumps(config))  # or YAML would write a shared value as an alias
        files.write(self / layout.CONFIG, _headed(yaml_file.encode(plain)))

    def _check_is_ours(self) -> None:
        held = {path.name for path in self.root.glob("*")} - {layout.STATE}  # a download's cache
        if not self.root.exists() or (self.root.is_dir() and not held):
            return
        if not self.state("locks", "one-line").exists() or (self / ".dvc").exists():
            raise BenchtrailError(
                f"{self.root} holds other things than `benchtrail run` has made, so it was left "
                f"alone. {ELSEWHERE}. Or edit its {layout.CONFIG}, and run Snakemake."
            )
        config = self / layout.CONFIG
        if config.exists() and (text := config.read_bytes()) != _headed(text.partition(b"\n")[2]):
            raise BenchtrailError(
                f"{config} was edited, and `benchtrail run` would write over it. Delete it, or "
                "keep your edits and run `benchtrail init .` and Snakemake in that folder."
            )

    def _share_journal(self) -> None:
        """With a workspace around it, so that neither buys what the other has."""
        around, own = Workspace.nearest(self.root.absolute().parent), self / layout.JOURNAL
        if (around / layout.CONFIG).exists() and not own.exists():
            theirs = around / layout.JOURNAL
            theirs.mkdir(parents=True, exist_ok=True)
            own.unlink(missing_ok=True)  # a link to where that workspace used to be
            # Relative, so that the two can be moved together.
            own.symlink_to(os.path.relpath(theirs.resolve(), own.parent.resolve()))


def _headed(body: bytes) -> bytes:
    return HEADER.format(sha256(body)[:8]).encode() + body
