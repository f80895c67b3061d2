"""Which setup a model's replies belong to: all that decides them here, besides the named weights.

Replies that were stored without one are taken to come from the first that is seen afterwards. That
setup is their *owner*, and appears in no key and no receipt, so that nothing is bought again.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property

from msgspec.structs import asdict, replace

from benchtrail.config.schema import Model
from benchtrail.core import files, git, layout, records
from benchtrail.core.errors import BenchtrailError, some, warn
from benchtrail.core.records import Stored
from benchtrail.inference import requests, scripts, weights
from benchtrail.inference.journal import Journal
from benchtrail.inference.requests import Target
from benchtrail.project import Project
from benchtrail.provenance import asked
from benchtrail.provenance.asked import Asked, Place

TOPIC = "setups"


class Setup(Stored):
    """A `Target` has the same fields, and says what they are."""

    command: str | None = None
    scripts: dict[str, str] = {}
    tensors_beside: str | None = None

    @classmethod
    def in_target(cls, target: Target) -> "Setup":
        return cls(target.command, target.scripts, target.tensors_beside)

    def applied_to(self, target: Target) -> Target:
        return replace(target, **asdict(self))


class Known(Stored):
    setup: Setup
    is_owner: bool


class Setups:
    """Each method takes a target that has its weights, and no setup yet."""

    def __init__(self, project: Project, stored: Callable[[], list[Asked]]) -> None:
        self._project, self._workspace, self._stored = project, project.workspace, stored
        self._entries = asked.entries(project)
        settled = json.loads(project.run.noted("run", TOPIC) or "{}")
        self._known = {entry: Known.of(found) for entry, found in settled.items()}
        self._owners: dict[str, tuple[Setup, str]] = {}  # with the model's name, by partition

    def of(self, target: Target, place: Place) -> Target:
        if (entry := "/".join(place)) not in self._known:
            self._known[entry] = self._identify(target, place)
        known = self._known[entry]
        return target if known.is_owner else known.setup.applied_to(target)

    def share_with_jobs(self) -> None:
        settled = {entry: known.record() for entry, known in self._known.items()}
        self._project.run.note("run", TOPIC, json.dumps(settled))

    def record_owners(self) -> None:
        """In Git for colleagues, and in the journal for older checkouts."""
        for partition, (owner, model) in self._owners.items():
            if not self._noted_owner(partition):
                warn(
                    f"the stored replies of {model} are taken to come from its present command, "
                    "scripts and tensors. If they do not, change its `revision` to ask again."
                )
            content = records.line(owner)
            files.write(self._workspace / layout.setup_owner(partition), content)
            Journal(self._workspace).note(TOPIC, partition, content)

    def check_unchanged(self, place: Place) -> None:
        """New replies must come from the files that their keys stand for."""
        model, known = self._entries[place], self._known.get("/".join(place))
        if not known:
            return
        then = known.setup
        now = scripts.digests(model, self._workspace, then.scripts)
        if changed := [name for name, sha in now.items() if then.scripts.get(name, sha) != sha]:
            raise BenchtrailError(
                f"{some(changed, 3)} changed during the run, and is part of {model.model}. Run "
                "again. If its server writes that file, give the file a name that ends in .log."
            )
        if then.tensors_beside and then.tensors_beside != weights.beside(model, self._workspace):
            raise BenchtrailError(
                f"the tensors of {model.model} are not on this machine, or changed during the run. "
                "Run again when they are in place."
            )

    def _identify(self, target: Target, place: Place) -> Known:
        partition = requests.partition(target.identity)
        owner = self._owners[partition][0] if partition in self._owners else None
        owner = owner or self._noted_owner(partition)
        setup = self._present(target, place, owner)
        if not owner and setup != Setup():
            owner = self._first_owner(target, setup)
        if not owner:
            return Known(setup, is_owner=False)
        self._owners[partition] = owner, target.model
        is_owner = setup.applied_to(target).identity == owner.applied_to(target).identity
        return Known(setup, is_owner)

    def _present(self, target: Target, place: Place, owner: Setup | None) -> Setup:
        """By the files where they are here, and otherwise by the receipts."""
        model = self._entries[place]
        earlier = self._earlier(target, place, owner)
        setup = replace(earlier)  # which a deployment keeps when it moves to an address
        if model.serve:
            setup.command = self._command(target, model, earlier.command)
            setup.scripts = scripts.digests(model, self._workspace, earlier.scripts)
        setup.tensors_beside = weights.beside(model, self._workspace) or earlier.tensors_beside
        return setup

    def _earlier(self, target: Target, place: Place, owner: Setup | None) -> Setup:
        """That of the entry's own receipts or, after a rename, of the same model's."""
        model = self._entries[place]
        same = [old for old in self._stored() if old.target.name == target.name]
        for old in sorted(same, key=lambda old: old.place != place):
            setup = Setup.in_target(old.target)
            setup = owner if owner and setup == Setup() else setup
            has_same_weights = old.target.weights == target.weights
            if old.place == place or (has_same_weights and setup.command == command_of(model)):
                return setup if has_same_weights else replace(setup, tensors_beside=None)
        return Setup()

    def _command(self, target: Target, model: Model, earlier: str | None) -> str | None:
        """Under a `deployment`, an entry that edits its command has only moved its server. That
        cannot be so while another entry still has the old command."""
        now = command_of(model)
        if not earlier or earlier == now:
            return now
        rivals = (entry for entry in self._entries.values() if _is_named(entry, target))
        return now if earlier in map(command_of, rivals) else earlier

    def _first_owner(self, target: Target, present: Setup) -> Setup | None:
        """None if no replies were stored without a setup. An entry that asked for them has the
        first claim."""
        askers = [old.place for old in self._stored() if old.target.identity == target.identity]
        for place in askers:
            entry = self._entries.get(place)
            if entry and _is_named(entry, target):
                return self._present(target, place, None)
        partition = requests.partition(target.identity)
        return present if askers or Journal(self._workspace).has_answers(partition) else None

    @cached_property
    def _has_history(self) -> bool:
        """Most workspaces never had an owner, and a sweep need not ask Git for each point."""
        return any(git.versions(self._workspace.root, layout.setup_owner("")))

    def _noted_owner(self, partition: str) -> Setup | None:
        name = layout.setup_owner(partition)
        places = self._workspace / name, self._workspace.journal / TOPIC / partition
        noted = [path.read_bytes() for path in places if path.exists()]
        # A checkout from before the record, or a merge, must not give them to another setup.
        earliest = [*git.versions(self._workspace.root, name)][-1:] if self._has_history else []
        for content in (*(version.content for version in earliest), *noted):
            with suppress(ValueError):  # conflict markers
                return Setup.of(json.loads(content))
        return None


def _is_named(entry: Model, target: Target) -> bool:
    return Target.from_config(entry).name == target.name


def command_of(model: Model) -> str | None:
    """Without a `deployment`, the target's endpoint stands for the command already."""
    return records.digest(model.serve)[:16] if model.deployment and model.serve else None
