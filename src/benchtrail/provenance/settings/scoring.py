"""The settings by which replies are judged and scored."""

import builtins
from collections.abc import Iterator
from typing import Annotated, NamedTuple, Self

from msgspec.structs import replace

from benchtrail.benchmarks import catalogue
from benchtrail.benchmarks.base import Benchmark, panel_of
from benchtrail.benchmarks.controls import Control
from benchtrail.benchmarks.errata import Correction, Erratum
from benchtrail.benchmarks.labels import Label
from benchtrail.benchmarks.registry import benchmark_type
from benchtrail.config.meaning import (
    BOOKKEEPING,
    Edit,
    Meaning,
    as_changed,
    by_presence,
    declared,
)
from benchtrail.config.schema import (
    JUDGE,
    PANEL,
    SCORER,
    Role,
)
from benchtrail.core.records import Record
from benchtrail.inference import embeddings
from benchtrail.inference.requests import Target
from benchtrail.project import Project
from benchtrail.provenance import receipts
from benchtrail.provenance.settings.base import (
    Settings,
    options_meaning,
    spelled,
    storable,
    target_of,
    type_of,
    without_weights,
)


def _by_model(edit: Edit) -> Iterator[str]:
    if edit.old and edit.new:
        yield from edit.inner(f"{edit.title} ")
    else:
        name = Member(edit.old or edit.new).name
        yield f"the {edit.title} {name} was {'added' if edit.new else 'removed'}"


MEMBER = Meaning(JUDGE, words=_by_model, keys=declared(Target))


ERRATA = Meaning(title="errata", words=as_changed)


class Member(NamedTuple):
    """One of the panel, as its settings store it."""

    stored: Record  # a Target, or the `local` name and `revision` of a model
    template: str | None = None

    @property
    def name(self) -> str:
        return self.stored.get("model") or self.stored["local"]

    @property
    def target(self) -> Target | None:
        return Target.of(self.stored) if "endpoint" in self.stored else None


class JudgeSettings(Settings):
    inline = "options"

    options: Annotated[Record, options_meaning(JUDGE)] = {}
    judge: Annotated[Target | None, MEMBER] = None
    template: Annotated[str | None, Meaning(JUDGE, "judge's prompt", by_presence)] = None
    embedder: Annotated[Record | None, MEMBER] = None
    extractor: Annotated[Target | None, MEMBER] = None
    extractor_template: Annotated[str | None, Meaning(JUDGE, "extractor's prompt", by_presence)] = (
        None
    )
    corrections: Annotated[list[Correction], ERRATA] = []  # where verdicts make the score

    @classmethod
    def from_config(cls, project: Project, benchmark: str, model: str) -> Self:
        kind, judges = project.benchmarks[benchmark], project.config.judges
        settings = cls(kind.options(JUDGE))
        for named in (*PANEL, "judge_prompt"):  # the fields above say more about these
            settings.options.pop(named, None)
        if kind.judge:
            settings.judge = target_of(project, judges[kind.judge], benchmark, kind.judge_params())
            settings.template = storable(project.judge_template(benchmark), kind)
        if kind.extractor:
            entry = judges[kind.extractor]
            settings.extractor = target_of(project, entry, benchmark, kind.judge_params())
            settings.extractor_template = project.extractor_template(benchmark)
        if kind.embedder in judges:
            settings.embedder = target_of(project, judges[kind.embedder], benchmark).record()
        elif kind.embedder:
            settings.embedder = cls._local(project, kind.embedder, f"judge/{benchmark}/{model}")
        if panel_of(kind).keys() - {Role.EXTRACTOR} and kind.leading_metric in kind.judged:
            rows = _errata(project, benchmark)
            settings.corrections = [
                Correction(e.task, e.sample_id, e.answer) for e in rows if e.answer
            ]
        return settings

    def for_control(self, control: Control) -> Self:
        return replace(self, corrections=[])

    def spelled_out(self, kind: Benchmark) -> Self:
        return replace(self, template=self.template and spelled(self.template, kind))

    @classmethod
    def _local(cls, project: Project, name: str, job: str) -> Record:
        """A folder is known by its files or, where it is absent, by what the receipt says."""
        folder = project.workspace.user_path(name).name
        if revision := embeddings.folder_revision(project.workspace, name):
            return {"local": folder, "revision": revision}
        receipt = receipts.read(project.workspace, job)
        earlier = (receipt and cls.of(receipt.settings).embedder) or {}
        is_known = earlier.get("revision") and earlier.get("local") == folder
        return earlier if is_known else {"local": name, "revision": None}

    @property
    def panel(self) -> dict[Role, Member]:
        stored = replace(self, corrections=[]).record()
        templates = {Role.JUDGE: self.template, Role.EXTRACTOR: self.extractor_template}
        return {role: Member(stored[role], templates.get(role)) for role in self.roles}

    @property
    def targets(self) -> dict[Role, Target]:
        return {role: target for role, member in self.panel.items() if (target := member.target)}

    @property
    def roles(self) -> list[Role]:
        return [role for role in PANEL if getattr(self, role)]

    def earlier_form(self) -> Self:
        plain = {role.value: without_weights(to).record() for role, to in self.targets.items()}
        return self.of(self.record() | plain)


class ScoreSettings(Settings):
    inline = "options"

    type: Annotated[str, Meaning(SCORER)]
    options: Annotated[Record, options_meaning(SCORER)] = {}
    errata_rows: Annotated[list[Erratum], ERRATA] = []
    label_rows: Annotated[list[Label], Meaning(title="labels", words=as_changed)] = []
    # By which a checkpoint is known once its folder is gone.
    sweep_point: Annotated[Record | None, BOOKKEEPING] = None
    reduced_by: Annotated[list[str], Meaning(title="reducers")] = []

    @classmethod
    def from_config(cls, project: Project, benchmark: str, model: str) -> Self:
        kind, rows = project.benchmarks[benchmark], project.labels(benchmark)
        graded = [row.label for row in rows if row.label and row.model == model]
        graded.sort(key=lambda label: (label.task, label.sample_id, label.repeat))
        point = project.config.models[model].matrix
        return cls(
            type_of(kind),
            kind.options(SCORER),
            _errata(project, benchmark),
            graded,
            point.model_dump(exclude={"position"}) if point and point.patterns else None,
            sorted(set(kind.settings.common("reducers") or ())),
        )

    def for_control(self, control: Control) -> Self:
        return replace(self, errata_rows=[], label_rows=[], reduced_by=[])

    def kind(self) -> builtins.type[Benchmark]:
        is_own = self.type.endswith(catalogue.SUFFIXES)
        return catalogue.from_record(self.options["entry"]) if is_own else benchmark_type(self.type)


def _errata(project: Project, benchmark: str) -> list[Erratum]:
    """Sorted, so that sorting the file changes nothing."""
    rows = (erratum for _, erratum in errata.rows) if (errata := project.errata(benchmark)) else ()
    return sorted(rows, key=lambda erratum: (erratum.task, erratum.sample_id))
