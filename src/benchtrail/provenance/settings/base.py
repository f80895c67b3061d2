"""What the settings of all steps share."""

from collections.abc import Iterator
from pathlib import PurePath
from typing import Self

from msgspec.structs import replace

from benchtrail.benchmarks import wording
from benchtrail.benchmarks.base import Benchmark
from benchtrail.benchmarks.controls import Control
from benchtrail.config.meaning import (
    Edit,
    Meaning,
    declared,
    edits,
)
from benchtrail.config.schema import (
    Model,
    Override,
    Role,
)
from benchtrail.core.records import Record, Stored
from benchtrail.inference.requests import Target
from benchtrail.project import Project
from benchtrail.provenance.weights import weights_of


class Settings(Stored):
    @classmethod
    def from_config(cls, project: Project, benchmark: str, model: str) -> Self:
        raise NotImplementedError

    @classmethod
    def meanings(cls, stored: Record) -> dict[str, Meaning]:
        """Of each stored key. One that lies in the inline field has that field's cause."""
        inline = declared(cls).get(cls.inline, Meaning())
        return dict.fromkeys(stored, Meaning(inline.cause)) | {**inline.keys} | declared(cls)

    @classmethod
    def edits(cls, old: Record, new: Record) -> list[Edit]:
        return list(edits(cls.meanings(old | new), old, new))

    @property
    def targets(self) -> dict[Role, Target]:
        """The endpoints that the step asks."""
        return {}

    @property
    def roles(self) -> list[Role]:
        """All that it needs answers from, a local embedder too."""
        return list(self.targets)

    def for_control(self, control: Control) -> Self:
        """A control asks other questions, so settings that name single samples do not apply."""
        return self

    def spelled_out(self, kind: Benchmark) -> Self:
        """With the authors' texts in place of their stand-ins, which are all that Git may keep."""
        return self

    def earlier_form(self) -> Self:
        """As an earlier release stored them, where its results hold without what it lacked."""
        return self


def _by_use(edit: Edit) -> Iterator[str]:
    verb = "is now used" if not edit.old else "changed" if edit.new else "is no longer used"
    yield f"the {edit.title} {verb}"


def options_meaning(cause: str) -> Meaning:
    return Meaning(cause, keys={"wording": Meaning(cause, "authors' wording", _by_use)})


def target_of(project: Project, model: Model, benchmark: str, *defaults: Record) -> Target:
    own = model.params, model.overrides.get(benchmark, Override()).params
    return weights_of(project).of(Target.from_config(model, *defaults, *own), model)


def without_weights(target: Target) -> Target:
    unnamed = replace(target, weights=None, weights_at=None, inherits=False, tensors=False)
    return unnamed if target.inherits else target


def storable(text: str, kind: Benchmark) -> str:
    return wording.stand_in(text) if text in kind.authors_texts.values() else text


def spelled(stored: str, kind: Benchmark) -> str:
    theirs = (text for text in kind.authors_texts.values() if wording.stand_in(text) == stored)
    return next(theirs, stored)


def type_of(kind: Benchmark) -> str:
    """Of an entry's file, the name alone."""
    return PurePath(kind.settings.type).name
