"""Which weights a model's replies belong to.

Where the weights are absent, as for an auditor, the receipts tell. Replies that were stored without
a digest are taken to come from the first weights that are seen afterwards. Those weights are their
*owner*, and go on using keys without a digest, so that nothing is bought again.
"""

import json
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from benchtrail.config.schema import Model
from benchtrail.core import files, git, layout, records
from benchtrail.core.errors import BenchtrailError, some, warn
from benchtrail.inference import requests, weights
from benchtrail.inference.journal import Journal
from benchtrail.inference.requests import Target
from benchtrail.project import Project
from benchtrail.provenance import asked
from benchtrail.provenance.asked import Place
from benchtrail.provenance.setups import Setups, command_of


class Known(NamedTuple):
    digest: str | None = None
    is_owner: bool = False  # of the replies that were stored without a digest
    has_tensors: bool = False


class Weights:
    """The weights of a project's models and judges. A run finds them once, for all its jobs."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._workspace = project.workspace
        settled = json.loads(project.run.noted("run", "weights") or "{}")
        self._known = {entry: Known(*found) for entry, found in settled.items()}
        self._owners: dict[str, tuple[str, Model]] = {}  # by the journal's partition
        self._places = {id(entry): place for place, entry in asked.entries(project).items()}
        self._stored = cache(partial(asked.in_receipts, project))
        self._setups = Setups(project, self._stored)

    def of(self, target: Target, model: Model) -> Target:
        """The target with its weights and its setup, where it has any."""
        if model.weights or model.serve:
            target = self._with_weights(target, model)
        elif not model.deployment:
            return target
        return self._setups.of(target, self._place(model))

    def check_setup(self, model: Model) -> None:
        self._setups.check_unchanged(self._place(model))

    def share_with_jobs(self) -> None:
        self._project.run.note("run", "weights", json.dumps(self._known))
        self._setups.share_with_jobs()

    def record_owners(self) -> None:
        """Notes which weights own the replies that were stored without a digest: in Git for
        colleagues, and in the journal for older checkouts."""
        journal = Journal(self._workspace)
        for partition, (digest, model) in self._owners.items():
            is_known = any(git.versions(self._workspace.root, layout.weights_owner(partition)))
            if not is_known and not any(path.exists() for path in self._owner_files(partition)):
                warn(
                    f"the stored replies of {model.model} name no weights, so they are taken to "
                    f"come from the present ones ({digest[:12]}). If they do not, change the "
                    "model's `revision` to ask again."
                )
            in_git, _ = self._owner_files(partition)
            files.write(in_git, f"{digest}\n".encode())
            journal.note("weights", partition, f"{digest}\n".encode())
        self._setups.record_owners()

    def _place(self, model: Model) -> Place:
        return self._places[id(model)]

    def _with_weights(self, target: Target, model: Model) -> Target:
        target = replace(target, weights_at=model.weights and records.digest(model.weights)[:12])
        entry = records.digest([target.name, target.weights_at, command_of(model)])
        if entry not in self._known:
            self._known[entry] = self._identify(target, model)
        digest, is_owner, has_tensors = self._known[entry]
        return replace(target, weights=digest, inherits=is_owner, tensors=has_tensors)

    def _identify(self, target: Target, model: Model) -> Known:
        """By the files where they are here, and otherwise by the receipts."""
        has_tensors = weights.has_tensors(model, self._workspace)
        # A clone may have a checkpoint's small files alone, which must not pass for new weights.
        is_partial = not has_tensors and self._in_receipts(target, model).has_tensors
        if not is_partial and (digest := weights.digest(model, self._workspace)):
            return Known(digest, self._owner(target, model, digest) == digest, has_tensors)
        known = self._in_receipts(target, model)
        if model.weights and not known.digest:
            raise self._absent(model)
        return known

    def _in_receipts(self, target: Target, model: Model) -> Known:
        own, command = self._place(model), command_of(model)
        for place, old in self._stored():
            # Under one deployment, another command may have named other weights.
            is_same = not command or model.weights or place == own or old.command == command
            is_named_alike = (old.name, old.weights_at) == (target.name, target.weights_at)
            if old.weights and is_same and is_named_alike:
                return Known(old.weights, old.inherits, old.tensors)
        return Known()

    def _absent(self, model: Model) -> BenchtrailError:
        places = some(model.weights or [], 3)
        problem = f"there are no weights at {places}. Give a file or a folder."
        return self._project.error((*self._place(model), "weights"), problem)

    def _owner(self, target: Target, model: Model, present: str) -> str | None:
        """The weights that own the model's replies without a digest. None if it has none."""
        partition = requests.partition(target.name)
        settled = self._owners.get(partition)
        owner = settled[0] if settled else self._first_owner(partition, target, present)
        if owner:
            self._owners[partition] = owner, model
        return owner

    def _first_owner(self, partition: str, target: Target, present: str) -> str | None:
        noted = [path.read_bytes() for path in self._owner_files(partition) if path.exists()]
        are_unnamed = any(old.name == target.name and not old.weights for _, old in self._stored())
        if not (noted or are_unnamed or Journal(self._workspace).has_answers(partition)):
            return None
        # A checkout from before the record, or a merge, must not give them to other weights.
        earliest = [*git.versions(self._workspace.root, layout.weights_owner(partition))][-1:]
        found = [*(version.content for version in earliest), *noted]
        return found[0].decode(errors="replace").strip() if found else present

    def _owner_files(self, partition: str) -> tuple[Path, Path]:
        in_git = self._workspace / layout.weights_owner(partition)
        return in_git, self._workspace.journal / "weights" / partition


weights_of = lru_cache(maxsize=8)(Weights)


def check_unchanged(target: Target, model: Model, project: Project) -> None:
    """New replies must come from the weights and the setup that their keys name."""
    weights_of(project).check_setup(model)
    is_here = not target.tensors or weights.has_tensors(model, project.workspace)
    now = weights.digest(model, project.workspace) if target.weights and is_here else None
    if target.weights and now != target.weights:
        raise BenchtrailError(
            f"the weights of {model.model} changed during the run. Run again when they are "
            "written, and keep logs out of their folder."
            if now
            else f"the weights of {model.model} ({target.weights[:12]}) are not on this machine. "
            "Put them in place, or run where they are."
        )
