"""Each step's settings: all in the config that can change its result. Receipts store them."""

import builtins
from pathlib import PurePath
from typing import Any, Self

from msgspec.structs import replace

from benchtrail import records
from benchtrail.benchmarks import catalogue
from benchtrail.benchmarks.base import Benchmark
from benchtrail.benchmarks.registry import benchmark_type
from benchtrail.config.schema import DATA, JUDGE, PROMPT, SCORER, Model, Override
from benchtrail.inference import embeddings
from benchtrail.inference.answers import Answers
from benchtrail.inference.conversation import Conversations, OwnPrompts, RunTool
from benchtrail.inference.requests import RequestFactory, Target
from benchtrail.project import Project
from benchtrail.provenance import receipts
from benchtrail.provenance.weights import weights_of
from benchtrail.records import Record, Stored
from benchtrail.validity.errata import Erratum
from benchtrail.validity.labels import Label


class Settings(Stored):
    @classmethod
    def from_config(cls, project: Project, benchmark: str, model: str) -> Self:
        raise NotImplementedError

    @property
    def targets(self) -> dict[str, Target]:
        """The endpoints that the step asks, by role."""
        return {}

    @property
    def roles(self) -> list[str]:
        """All that it needs answers from, a local embedder too."""
        return list(self.targets)

    def for_control(self) -> Self:
        """Without what is about single samples of the benchmark as released."""
        return self

    def without_weights(self) -> Self:
        """As 0.1.0 stored them, where that makes no difference to the result."""
        return self


class VerifySettings(Settings, kw_only=True):
    inline = "options"

    type: str
    tasks: list[str]
    limit: int | None = None
    samples: list[str] | None = None
    options: Record = {}  # the benchmark type's own

    @classmethod
    def from_config(cls, project: Project, benchmark: str, model: str) -> Self:
        given = project.benchmarks[benchmark].settings
        return cls(
            type=_type_of(project.benchmarks[benchmark]),
            tasks=project.tasks(benchmark),
            limit=given.limit,
            samples=given.samples,
            options=project.benchmarks[benchmark].options(DATA),
        )


class DownloadSettings(Settings, kw_only=True):
    """Only the files of the chosen samples are copied, but a sample release is copied whole."""

    inline = "selection"

    source: str  # sample, hub or folder
    selection: Record
    version: Any = None  # of the sample release, unless a plug-in has a setting of that name
    repo: str | None = None
    revision: str | None = None
    path: str | None = None

    @classmethod
    def from_config(cls, project: Project, benchmark: str, model: str) -> Self:
        kind = project.benchmarks[benchmark]
        given = kind.settings
        if given.source == "sample":
            return cls(source="sample", selection={"type": given.type}, version=kind.sample_version)
        selection = VerifySettings.from_config(project, benchmark, model).record()
        if given.source == "hub":
            repo = given.repo or kind.repo
            return cls(source="hub", selection=selection, repo=repo, revision=given.revision)
        return cls(source="folder", selection=selection, path=_unnamed(given.source))


class RenderSettings(Settings, kw_only=True):
    inline = "options"

    options: Record = {}
    templates: dict[str, str]
    embedder_revision: str | None = None  # of a folder that tools search with

    @classmethod
    def from_config(cls, project: Project, benchmark: str, model: str) -> Self:
        kind = project.benchmarks[benchmark]
        settings = cls(options=kind.options(PROMPT), templates=project.templates(benchmark))
        if kind.tool_embedder:
            revision = embeddings.folder_revision(project.workspace, kind.tool_embedder)
            receipt = None if revision else receipts.read(project.workspace, f"render/{benchmark}")
            earlier = receipt.settings if receipt else {}
            is_known = earlier.get("embedder") == settings.options.get("embedder")
            settings.embedder_revision = revision or (
                earlier.get("embedder_revision") if is_known else None
            )
        return settings

    def without_weights(self) -> Self:
        return replace(self, embedder_revision=None)


class InferSettings(Settings):
    """It has either `predictions` or a `target`."""

    inline = "target"

    repeats: int
    predictions: dict[str, str] | None = None  # by task
    target: Target | None = None
    image_limits: Record | None = None
    on_failure: str | None = None
    system: str | None = None
    prompt: str | None = None
    ask_again: list[str] = []

    @classmethod
    def from_config(cls, project: Project, benchmark: str, model: str) -> Self:
        kind, entry = project.benchmarks[benchmark], project.config.models[model]
        if entry.predictions is not None:
            tasks = project.tasks(benchmark, model)
            files = {task: _unnamed(entry.predictions[f"{benchmark}/{task}"]) for task in tasks}
            return cls(kind.settings.repeats, predictions=files)
        own = entry.overrides.get(benchmark, Override())
        keys = ("models", model, "overrides", benchmark)
        return cls(
            kind.settings.repeats,
            target=_target(project, entry, benchmark, kind.params(), kind.settings.params),
            image_limits=entry.image_limits.model_dump(exclude_defaults=True) or None,
            on_failure=None if entry.on_failure == "stop" else entry.on_failure,
            system=own.system and project.text((*keys, "system"), own.system),
            prompt=own.prompt and project.text((*keys, "prompt"), own.prompt),
            ask_again=sorted(own.ask_again or ()),
        )

    @property
    def targets(self) -> dict[str, Target]:
        return {"model": self.target} if self.target else {}

    def without_weights(self) -> Self:
        return replace(self, target=self.target and _without_weights(self.target))

    def for_control(self) -> Self:
        return replace(self, ask_again=[])

    def conversations(self, answers: Answers, run_tool: RunTool) -> Conversations:
        requests = RequestFactory(self.targets["model"], self.image_limits)
        own, counts_wrong = self.own_prompts, bool(self.on_failure)
        return Conversations(requests, answers, run_tool, own, counts_wrong, self.ask_again)

    @property
    def own_prompts(self) -> OwnPrompts:
        return OwnPrompts(self.system, self.prompt)


class JudgeSettings(Settings):
    inline = "options"

    options: Record = {}
    judge: Target | None = None
    template: str | None = None
    embedder: Record | None = None  # a Target, or the `local` name and `revision` of a model
    extractor: Target | None = None
    extractor_template: str | None = None
    corrections: list[
        list[str]
    ] = []  # errata's task, sample and answer, if verdicts make the score

    @classmethod
    def from_config(cls, project: Project, benchmark: str, model: str) -> Self:
        kind, judges = project.benchmarks[benchmark], project.config.judges
        settings = cls(kind.options(JUDGE))
        for named in ("judge", "judge_prompt", "embedder", "extractor"):  # each stands for more
            settings.options.pop(named, None)
        if kind.judge:
            settings.judge = _target(project, judges[kind.judge], benchmark, kind.judge_params())
            settings.template = project.judge_template(benchmark)
        if kind.extractor:
            entry = judges[kind.extractor]
            settings.extractor = _target(project, entry, benchmark, kind.judge_params())
            settings.extractor_template = project.extractor_template(benchmark)
        if kind.embedder in judges:
            settings.embedder = _target(project, judges[kind.embedder], benchmark).record()
        elif kind.embedder:
            settings.embedder = cls._local(project, kind.embedder, f"judge/{benchmark}/{model}")
        is_needed = (kind.judge or kind.embedder) and kind.headline in kind.judged
        rows = _errata(project, benchmark) if is_needed else []
        settings.corrections = [[row.task, row.sample_id, row.answer] for row in rows if row.answer]
        return settings

    def for_control(self) -> Self:
        return replace(self, corrections=[])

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
    def targets(self) -> dict[str, Target]:
        named = {"judge": self.judge, "extractor": self.extractor}
        found = {role: target for role, target in named.items() if target}
        if self.embedder and "endpoint" in self.embedder:
            found["embedder"] = Target.of(self.embedder)
        return found

    @property
    def roles(self) -> list[str]:
        return [role for role in ("judge", "extractor", "embedder") if getattr(self, role)]

    def without_weights(self) -> Self:
        plain = {role: _without_weights(target) for role, target in self.targets.items()}
        embedder = plain["embedder"].record() if "embedder" in plain else self.embedder
        judge, extractor = plain.get("judge"), plain.get("extractor")
        return replace(self, judge=judge, extractor=extractor, embedder=embedder)


class ScoreSettings(Settings):
    inline = "options"

    type: str
    options: Record = {}
    errata_rows: list[Erratum] = []
    label_rows: list[Label] = []  # this model's
    sweep_point: Record | None = None  # by which a checkpoint is known once its folder is gone

    @classmethod
    def from_config(cls, project: Project, benchmark: str, model: str) -> Self:
        kind, rows = project.benchmarks[benchmark], project.labels(benchmark)
        graded = [row.label for row in rows if row.label and row.model == model]
        graded.sort(key=lambda label: (label.task, label.sample_id, label.repeat))
        point = project.config.models[model].matrix
        known = point.model_dump(exclude={"position"}) if point and point.patterns else None
        return cls(_type_of(kind), kind.options(SCORER), _errata(project, benchmark), graded, known)

    def for_control(self) -> Self:
        return replace(self, errata_rows=[], label_rows=[])

    def kind(self) -> builtins.type[Benchmark]:
        is_own = self.type.endswith(catalogue.SUFFIXES)
        return catalogue.from_record(self.options["entry"]) if is_own else benchmark_type(self.type)


class CellSettings(Stored):
    label: str | None = None
    think: bool | None = None
    prices: dict[str, Record] = {}  # by role
    point: Record | None = None  # in a sweep


class ReportSettings(Settings):
    title: str
    cells: dict[str, CellSettings]  # by benchmark/model
    overall: list[list[str]] = []  # groups of benchmark/task

    @classmethod
    def from_config(cls, project: Project, benchmark: str, model: str) -> Self:
        cells = {}
        for cell in project.cells:
            entry, asked = project.config.models[cell[1]], project.asked(*cell).items()
            prices = {role: m.prices.record() for role, (_, m) in asked if m.prices}
            point = entry.matrix.model_dump(exclude_defaults=True) if entry.matrix else None
            cells["/".join(cell)] = CellSettings(entry.label, entry.think, prices, point)
        return cls(project.config.report.title, cells, project.overall)


class PageSettings(Settings):
    publish: bool

    @classmethod
    def from_config(cls, project: Project, benchmark: str, model: str) -> Self:
        return cls(project.config.report.publish)


def _target(project: Project, model: Model, benchmark: str, *defaults: Record) -> Target:
    own = model.params, model.overrides.get(benchmark, Override()).params
    return weights_of(project).of(Target.from_config(model, *defaults, *own), model)


def _errata(project: Project, benchmark: str) -> list[Erratum]:
    """Sorted, so that sorting the file changes nothing."""
    rows = (erratum for _, erratum in errata.rows) if (errata := project.errata(benchmark)) else ()
    return sorted(rows, key=lambda erratum: (erratum.task, erratum.sample_id))


def _type_of(kind: Benchmark) -> str:
    """Of an entry's file, the name alone."""
    return PurePath(kind.settings.type).name


def _without_weights(target: Target) -> Target:
    return Target(**target.name, params=target.params) if target.inherits else target


def _unnamed(path: str) -> str:
    """Tells one path from another without recording either."""
    return records.digest(path.rstrip("/"))[:12]
