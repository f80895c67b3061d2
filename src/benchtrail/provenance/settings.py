"""Each step's settings: all in the config that can change its result. Receipts store them."""

import builtins
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import PurePath
from typing import Annotated, Any, NamedTuple, Self

from msgspec.structs import replace

from benchtrail.benchmarks import catalogue, controls, reported, wording
from benchtrail.benchmarks.base import Benchmark, panel_of, ranking_metrics
from benchtrail.benchmarks.controls import Control
from benchtrail.benchmarks.errata import Correction, Erratum
from benchtrail.benchmarks.labels import Label
from benchtrail.benchmarks.metrics import JUDGED
from benchtrail.benchmarks.registry import benchmark_type
from benchtrail.benchmarks.reported import ReportedNumber
from benchtrail.config import templates
from benchtrail.config.meaning import (
    BOOKKEEPING,
    Edit,
    Meaning,
    as_changed,
    as_text,
    by_presence,
    declared,
    edits,
)
from benchtrail.config.schema import (
    DATA,
    JUDGE,
    MODEL,
    PANEL,
    PROMPT,
    SCORER,
    Model,
    Override,
    Role,
)
from benchtrail.core import layout, records
from benchtrail.core.records import Record, Stored
from benchtrail.core.text import without_folders
from benchtrail.inference import embeddings
from benchtrail.inference.answers import Answers
from benchtrail.inference.messages import RenderedPrompt
from benchtrail.inference.programs.code import Versions
from benchtrail.inference.programs.program import Launcher, Program
from benchtrail.inference.prompting import OwnPrompts, Shot
from benchtrail.inference.requests import RequestFactory, Target
from benchtrail.inference.solvers.agent import Agent
from benchtrail.inference.solvers.base import Asker, OneReply, Solver
from benchtrail.inference.solvers.tool_loop import ToolLoop
from benchtrail.inference.tools.of_benchmark import BenchmarkKit, RunTool
from benchtrail.inference.tools.toolset import ModelKit, Toolset
from benchtrail.project import Project
from benchtrail.provenance import programs, receipts
from benchtrail.provenance.weights import weights_of


def _by_use(edit: Edit) -> Iterator[str]:
    verb = "is now used" if not edit.old else "changed" if edit.new else "is no longer used"
    yield f"the {edit.title} {verb}"


def _by_model(edit: Edit) -> Iterator[str]:
    if edit.old and edit.new:
        yield from edit.inner(f"{edit.title} ")
    else:
        name = Member(edit.old or edit.new).name
        yield f"the {edit.title} {name} was {'added' if edit.new else 'removed'}"


def _by_part(edit: Edit) -> Iterator[str]:
    if edit.old and edit.new:
        yield from list(edit.inner(f"{edit.title} ")) or as_changed(edit)
    else:
        named = as_text((edit.old or edit.new).get("names") or (edit.old or edit.new)["entry"])
        yield f"{edit.title} {'added' if edit.new else 'removed'}: {named}"


def _by_count(edit: Edit) -> Iterator[str]:
    old, new = len(edit.old or ()), len(edit.new or ())
    yield f"the {edit.title} changed" if old == new else f"{edit.title} {old} → {new}"


def _options(cause: str) -> Meaning:
    return Meaning(cause, keys={"wording": Meaning(cause, "authors' wording", _by_use)})


MEMBER = Meaning(JUDGE, words=_by_model, keys=declared(Target))
ERRATA = Meaning(title="errata", words=as_changed)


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
        path = records.path_digest(given.source)
        if given.source == layout.WITHHELD:
            receipt = receipts.read(project.workspace, f"download/{benchmark}")
            path = receipt.settings.get("path", path) if receipt else path
        return cls(source="folder", selection=selection, path=path)


class RenderSettings(Settings, kw_only=True):
    inline = "options"

    options: Annotated[Record, _options(PROMPT)] = {}
    templates: Annotated[dict[str, str], Meaning(PROMPT, "prompt template", as_changed)]
    # Of a folder that tools search with.
    embedder_revision: Annotated[str | None, Meaning(PROMPT, is_try=False)] = None
    forms: Annotated[dict[str, Record], BOOKKEEPING] = {}  # these settings for each

    @classmethod
    def from_config(cls, project: Project, benchmark: str, model: str) -> Self:
        kind = project.benchmarks[benchmark]
        settings = cls._of_form(project, kind)
        settings.forms = {
            name: cls._of_form(project, kind.forms[name]).record() for name in sorted(kind.forms)
        }
        if kind.tool_embedder:
            revision = embeddings.folder_revision(project.workspace, kind.tool_embedder)
            receipt = None if revision else receipts.read(project.workspace, f"render/{benchmark}")
            earlier = receipt.settings if receipt else {}
            is_known = earlier.get("embedder") == settings.options.get("embedder")
            settings.embedder_revision = revision or (
                earlier.get("embedder_revision") if is_known else None
            )
        return settings

    @classmethod
    def _of_form(cls, project: Project, kind: Benchmark) -> Self:
        texts = {name: _storable(text, kind) for name, text in project.templates(kind).items()}
        return cls(options=kind.options(PROMPT), templates=texts)

    def in_form(self, form: str | None) -> Self:
        """Those of one cell's prompts."""
        own = self.of(self.forms[form]) if form else self
        revision = self.embedder_revision if own.options.get("tools") or not self.forms else None
        return replace(own, embedder_revision=revision, forms={})

    def spelled_out(self, kind: Benchmark) -> Self:
        return replace(self, templates={n: _spelled(t, kind) for n, t in self.templates.items()})

    def earlier_form(self) -> Self:
        return replace(self, embedder_revision=None)


class InferSettings(Settings):
    """It has either `predictions` or a `target`."""

    inline = "target"

    repeats: Annotated[int, Meaning(MODEL, is_try=False)]
    predictions: Annotated[dict[str, str] | None, Meaning(MODEL)] = None  # by task
    target: Annotated[Target | None, Meaning(MODEL, keys=declared(Target))] = None
    image_limits: Annotated[Record | None, Meaning(PROMPT)] = None
    on_failure: Annotated[str | None, Meaning(MODEL, is_try=False)] = None
    system: Annotated[str | None, Meaning(PROMPT, "system prompt", by_presence)] = None
    prompt: Annotated[str | None, Meaning(PROMPT, "own prompt", by_presence)] = None
    ask_again: Annotated[list[str], Meaning(MODEL)] = []
    suffix: Annotated[str | None, Meaning(PROMPT, "suffix", by_presence)] = None
    shots: Annotated[list[Shot], Meaning(PROMPT, "shots", _by_count)] = []
    tasks: Annotated[list[str] | None, BOOKKEEPING] = None  # unless it has all of the benchmark's
    form: Annotated[str | None, BOOKKEEPING] = None  # of the prompts, whose settings say more
    tools: Annotated[Toolset | None, Meaning(MODEL, words=_by_part, keys=declared(Toolset))] = None
    program: Annotated[Program | None, Meaning(MODEL, words=_by_part, keys=declared(Program))] = (
        None
    )

    @classmethod
    def from_config(cls, project: Project, benchmark: str, model: str) -> Self:
        kind, entry = project.benchmark(benchmark, model), project.config.models[model]
        tasks = project.tasks(benchmark, model)
        if entry.predictions is not None:
            named = {task: entry.predictions[f"{benchmark}/{task}"] for task in tasks}
            files = {task: records.path_digest("\n".join(paths)) for task, paths in named.items()}
            return cls(kind.settings.repeats, predictions=files)
        own, shots = entry.on(benchmark), project.shots(benchmark, model)
        program = programs.of_model(project, model)

        def text(key: str) -> str | None:
            written = getattr(own, key)
            if key == "suffix" and written and not templates.FILE.search(written):
                return written  # which may well be one word, such as /no_think
            return project.text(project.place(benchmark, model, key), written) if written else None

        return cls(
            kind.settings.repeats,
            target=_target(project, entry, benchmark, kind.params(), kind.settings.params),
            image_limits=entry.image_limits.model_dump(exclude_defaults=True) or None,
            on_failure=None if entry.on_failure == "stop" else entry.on_failure,
            system=text("system"),
            prompt=text("prompt"),
            ask_again=sorted(own.ask_again or ()),
            suffix=text("suffix") or None,
            shots=list(shots.rows.values()) if shots else [],
            tasks=None if tasks == project.tasks(benchmark) else tasks,
            form=kind.form,
            tools=Toolset.from_config(own, project.config.sandbox, project.workspace),
            program=program and replace(program, most_calls=own.rounds),
        )

    @property
    def targets(self) -> dict[Role, Target]:
        return {Role.MODEL: self.target} if self.target else {}

    def earlier_form(self) -> Self:
        return replace(self, target=self.target and _without_weights(self.target))

    def for_control(self, control: Control) -> Self:
        blind = [replace(shot, images=[]) for shot in self.shots]
        return replace(
            self, ask_again=[], shots=blind if control is controls.NO_IMAGE else self.shots
        )

    def select(self, prompts: Iterable[RenderedPrompt]) -> Iterator[RenderedPrompt]:
        """The cell's own, out of the benchmark's."""
        return (p.in_form(self.form) for p in prompts if not self.tasks or p.task in self.tasks)

    @property
    def programs(self) -> list[Program]:
        return [self.program] if self.program else self.tools.functions if self.tools else []

    def solvers(
        self,
        answers: Answers,
        versions: Iterable[str],
        run_tool: RunTool = lambda *_: {},
        launcher: Launcher | None = None,
    ) -> Callable[[RenderedPrompt, int], Solver]:
        """`versions` are the keys of the user's code that counts. A replay needs no more."""
        requests = RequestFactory(self.targets[Role.MODEL], self.image_limits)
        asker = Asker(requests, answers, self.own_prompts, bool(self.on_failure), self.ask_again)
        versions_of = partial(Versions, keys=list(versions), launcher=launcher)
        if self.program:
            return partial(Agent, asker, code=versions_of(self.program))
        if self.tools:
            tools = self.tools.tools(versions_of, launcher)
            return partial(ToolLoop, asker, kit=partial(ModelKit, asker, self.tools, tools))

        def as_prompted(prompt: RenderedPrompt, repeat: int) -> Solver:
            if not prompt.tools:
                return OneReply(asker, prompt, repeat)
            return ToolLoop(
                asker, prompt, repeat, partial(BenchmarkKit, asker, run_tool, prompt.tools)
            )

        return as_prompted

    @property
    def own_prompts(self) -> OwnPrompts:
        return OwnPrompts(self.system, self.prompt, self.suffix, self.shots)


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

    options: Annotated[Record, _options(JUDGE)] = {}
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
            settings.judge = _target(project, judges[kind.judge], benchmark, kind.judge_params())
            settings.template = _storable(project.judge_template(benchmark), kind)
        if kind.extractor:
            entry = judges[kind.extractor]
            settings.extractor = _target(project, entry, benchmark, kind.judge_params())
            settings.extractor_template = project.extractor_template(benchmark)
        if kind.embedder in judges:
            settings.embedder = _target(project, judges[kind.embedder], benchmark).record()
        elif kind.embedder:
            settings.embedder = cls._local(project, kind.embedder, f"judge/{benchmark}/{model}")
        if panel_of(kind).keys() - {Role.EXTRACTOR} and kind.headline in kind.judged:
            rows = _errata(project, benchmark)
            settings.corrections = [
                Correction(e.task, e.sample_id, e.answer) for e in rows if e.answer
            ]
        return settings

    def for_control(self, control: Control) -> Self:
        return replace(self, corrections=[])

    def spelled_out(self, kind: Benchmark) -> Self:
        return replace(self, template=self.template and _spelled(self.template, kind))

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
        plain = {role.value: _without_weights(to).record() for role, to in self.targets.items()}
        return self.of(self.record() | plain)


class ScoreSettings(Settings):
    inline = "options"

    type: Annotated[str, Meaning(SCORER)]
    options: Annotated[Record, _options(SCORER)] = {}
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
            _type_of(kind),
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


class CellSettings(Stored):
    label: str | None = None
    think: bool | None = None
    prices: dict[str, Record] = {}  # by role
    point: Record | None = None  # in a sweep


class ReportedFile(Stored):
    """The receipt holds its numbers, so a commit or a bundle needs no other copy."""

    name: str
    numbers: list[ReportedNumber]

    @classmethod
    def from_config(cls, project: Project) -> "ReportedFile | None":
        if not (written := project.config.report.reported):
            return None
        name, path = without_folders(written), project.workspace.user_path(written)
        if path.is_file():
            return cls(name, reported.read(path, written, project.benchmarks))
        receipt = receipts.read(project.workspace, "report")
        earlier = ReportSettings.of(receipt.settings).reported if receipt else None
        if earlier and earlier.name == name:
            return earlier
        problem = f"there is no file {written}. Paths start at the workspace."
        raise project.error(("report", "reported"), problem)


class ReportSettings(Settings):
    title: str
    cells: dict[str, CellSettings]  # by benchmark/model
    overall: list[list[str]] = []  # groups of benchmark/task
    overall_metrics: dict[str, str] = {}  # of those that rank by a judge, and not by the scorer
    reported: Annotated[ReportedFile | None, Meaning(None, "reported numbers", as_changed)] = None

    @classmethod
    def from_config(cls, project: Project, benchmark: str, model: str) -> Self:
        cells = {}
        for cell in project.cells:
            entry, asked = project.config.models[cell[1]], project.asked(*cell).items()
            prices = {role.value: m.prices.record() for role, (_, m) in asked if m.prices}
            point = entry.matrix.model_dump(exclude_defaults=True) if entry.matrix else None
            cells["/".join(cell)] = CellSettings(entry.label, entry.think, prices, point)
        judged = {}
        for name in (name for group in project.overall for name in group):
            benchmark, task = name.split("/")
            kind = project.benchmarks[benchmark]
            if kind.judge and ranking_metrics(type(kind), task)[:1] == [JUDGED]:
                judged[name] = JUDGED
        published = ReportedFile.from_config(project)
        return cls(project.config.report.title, cells, project.overall, judged, published)

    def earlier_form(self) -> Self:
        return replace(self, overall_metrics={})


class PageSettings(Settings):
    publish: bool

    @classmethod
    def from_config(cls, project: Project, benchmark: str, model: str) -> Self:
        return cls(project.config.report.publish)


def _target(project: Project, model: Model, benchmark: str, *defaults: Record) -> Target:
    own = model.params, model.overrides.get(benchmark, Override()).params
    return weights_of(project).of(Target.from_config(model, *defaults, *own), model)


def _storable(text: str, kind: Benchmark) -> str:
    return wording.stand_in(text) if text in kind.authors_texts.values() else text


def _spelled(stored: str, kind: Benchmark) -> str:
    theirs = (text for text in kind.authors_texts.values() if wording.stand_in(text) == stored)
    return next(theirs, stored)


def _errata(project: Project, benchmark: str) -> list[Erratum]:
    """Sorted, so that sorting the file changes nothing."""
    rows = (erratum for _, erratum in errata.rows) if (errata := project.errata(benchmark)) else ()
    return sorted(rows, key=lambda erratum: (erratum.task, erratum.sample_id))


def _type_of(kind: Benchmark) -> str:
    """Of an entry's file, the name alone."""
    return PurePath(kind.settings.type).name


def _without_weights(target: Target) -> Target:
    unnamed = replace(target, weights=None, weights_at=None, inherits=False, tensors=False)
    return unnamed if target.inherits else target
