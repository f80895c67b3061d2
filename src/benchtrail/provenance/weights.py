"""Which weights a model's replies belong to.

Where the weights are absent, as for an auditor, the receipts tell. Replies that were stored without
a digest belong to the first weights that are seen afterwards: those inherit them, keys and all.
"""

import json
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from benchtrail import files, git, layout, records
from benchtrail.config.schema import Model
from benchtrail.errors import BenchtrailError, some, warn
from benchtrail.inference import requests, weights
from benchtrail.inference.journal import Journal
from benchtrail.inference.requests import Target
from benchtrail.project import Project
from benchtrail.provenance import receipts


class Known(NamedTuple):
    digest: str | None = None
    inherits: bool = False
    tensors: bool = False


class Weights:
    """Those of a project's models and judges. A run settles them once, for all its jobs."""

    def __init__(self, project: Project) -> None:
        self._project, self._workspace = project, project.workspace
        settled = json.loads(project.run.noted("run", "weights") or "{}")
        self._known = {entry: Known(*found) for entry, found in settled.items()}
        self._heirs: dict[str, tuple[str, Model]] = {}  # by the journal's partition

    def of(self, target: Target, model: Model) -> Target:
        """The target with its weights, where it has any."""
        if not model.weights and not model.serve:
            return target
        target = replace(target, weights_at=model.weights and records.digest(model.weights)[:12])
        if (entry := records.digest([target.name, target.weights_at])) not in self._known:
            self._known[entry] = self._identify(target, model)
        digest, inherits, tensors = self._known[entry]
        return replace(target, weights=digest, inherits=inherits, tensors=tensors)

    def share_with_jobs(self) -> None:
        self._project.run.note("run", "weights", json.dumps(self._known))

    def record_heirs(self) -> None:
        """Notes which weights own the replies that were stored without a digest: in Git for
        colleagues, and in the journal for older checkouts."""
        journal = Journal(self._workspace)
        for partition, (digest, model) in self._heirs.items():
            is_known = any(git.versions(self._workspace.root, layout.heir(partition)))
            if not is_known and not any(path.exists() for path in self._records(partition)):
                warn(
                    f"the stored replies of {model.model} name no weights, so they are taken to "
                    f"come from the present ones ({digest[:12]}). If they do not, change the "
                    "model's `revision` to ask again."
                )
            in_git, _ = self._records(partition)
            files.write(in_git, f"{digest}\n".encode())
            journal.note("weights", partition, f"{digest}\n".encode())

    def _identify(self, target: Target, model: Model) -> Known:
        partition = requests.partition(target.name)
        place = (target.name, target.weights_at)
        tensors = weights.has_tensors(model, self._workspace)
        same = (old for old in self._stored if old.weights and (old.name, old.weights_at) == place)
        stored = None if tensors else next(same, None)
        # A clone may have a checkpoint's small files alone.
        if not (stored and stored.tensors) and (digest := weights.digest(model, self._workspace)):
            heir = self._heir(partition, target, digest)
            if heir:
                self._heirs[partition] = heir, model
            return Known(digest, heir == digest, tensors)
        if stored := stored or next(same, None):
            return Known(stored.weights, stored.inherits, stored.tensors)
        if model.weights:
            config = self._project.config
            section, name = next(
                (section, name)
                for section in ("models", "judges")
                for name, entry in getattr(config, section).items()
                if entry is model
            )
            problem = f"there are no weights at {some(model.weights, 3)}. Give a file or a folder."
            raise self._project.error((section, name, "weights"), problem)
        return Known()

    def _heir(self, partition: str, target: Target, present: str) -> str | None:
        if partition in self._heirs:
            return self._heirs[partition][0]
        noted = [path.read_bytes() for path in self._records(partition) if path.exists()]
        are_unnamed = any(old.name == target.name and not old.weights for old in self._stored)
        if not (noted or are_unnamed or Journal(self._workspace).has_answers(partition)):
            return None
        # A checkout from before the record, or a merge, must not give them to other weights.
        earliest = [*git.versions(self._workspace.root, layout.heir(partition))][-1:]
        found = [*(version.content for version in earliest), *noted]
        return found[0].decode(errors="replace").strip() if found else present

    def _records(self, partition: str) -> tuple[Path, Path]:
        in_git = self._workspace / layout.heir(partition)
        return in_git, self._workspace.journal / "weights" / partition

    @cached_property
    def _stored(self) -> list[Target]:
        """The targets in the receipts, those of the config's own cells first."""
        cells, found = {"/".join(cell) for cell in self._project.cells}, []
        names = receipts.stored(self._workspace)
        for name in sorted(names, key=lambda name: name.partition("/")[2] not in cells):
            if name.startswith(("infer/", "judge/")) and (
                r := receipts.read(self._workspace, name)
            ):
                parts = r.settings, *map(r.settings.get, ("judge", "extractor", "embedder"))
                found += [Target.of(part) for part in parts if part and "endpoint" in part]
        return found


weights_of = lru_cache(maxsize=8)(Weights)


def check_unchanged(target: Target, model: Model, project: Project) -> None:
    """New replies must come from the weights that their keys name."""
    is_here = not target.tensors or weights.has_tensors(model, project.workspace)
    now = weights.digest(model, project.workspace) if target.weights and is_here else None
    if target.weights and now != target.weights:
        raise BenchtrailError(
            f"the weights of {model.model} changed during the run. Run again when they are written."
            if now
            else f"the weights of {model.model} ({target.weights[:12]}) are not on this machine. "
            "Put them in place, or run where they are."
        )
