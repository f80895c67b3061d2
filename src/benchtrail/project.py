"""A workspace with its config, checked as a whole, and its benchmarks ready to use."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Self

from benchtrail.benchmarks import (
    catalogue,
    changed_defaults,
    controls,
    errata,
    forms,
    labels,
    shots,
)
from benchtrail.benchmarks.base import AVERAGE, Benchmark, has_average, metric_of, panel_of
from benchtrail.benchmarks.changed_defaults import OldDefault
from benchtrail.benchmarks.errata import Errata
from benchtrail.benchmarks.labels import LabelRow
from benchtrail.benchmarks.registry import UnknownType, benchmark_type
from benchtrail.benchmarks.shots import Shots
from benchtrail.config import templates
from benchtrail.config.advice import doubtful_params
from benchtrail.config.document import Document, Keys
from benchtrail.config.providers import preset_name
from benchtrail.config.schema import OVERALL, Config, ImageLimits, Model, Role
from benchtrail.core import files, layout, records
from benchtrail.core.errors import BenchtrailError, suggest
from benchtrail.core.records import Record
from benchtrail.core.run import VARIABLE, Run
from benchtrail.core.workspace import Workspace

ID = r"[A-Za-z0-9_][A-Za-z0-9_-]{0,99}"


class Project:
    def __init__(self, document: Document, workspace: Workspace, run: Run) -> None:
        self._document, self.workspace, self.run = document, workspace, run
        self.values = document.values
        self._errata, self._labels = dict[str, Errata](), dict[str, list[LabelRow]]()
        self._shots: dict[str, Shots] = {}
        self.is_overridden = bool(run.noted("run", "overridden"))  # from the command line
        self.config = document.validate(Config, document.values)
        self.old_defaults: list[OldDefault] = []  # which hold, since results were made under them
        for section in ("benchmarks", "models", "judges"):
            self._check_ids(section, getattr(self.config, section))
        if not run.is_joined:  # a run starts only where no old default holds
            self._keep_old_limits()
        self.benchmarks = {name: self._benchmark(name) for name in sorted(self.config.benchmarks)}
        for name, model in self.config.models.items():
            self._check_model(name, model)
        self._check_routes()
        self._check_judges()
        self.cells = [
            (benchmark, model)
            for name in self.benchmarks
            for benchmark in (name, *self.controls(name))
            for model in sorted(self.config.models)
            if self.tasks(name, model)
            and (benchmark == name or _can_be_controlled(self.config.models[model], benchmark))
        ]
        self._as_asked = {
            (name, id_): forms.for_model(self.benchmarks[name], self.config.models[id_].on(name))
            for name, id_ in self.cells
            if name in self.benchmarks
        }
        self.overall = [self._headlines(name) for name in self.config.report.overall or ()]
        self._check_overall()

    @classmethod
    def load(
        cls,
        configfiles: Sequence[Path] = (),
        overrides: Record | None = None,
        workspace: Workspace | None = None,
    ) -> Self:
        """A further config file replaces whole top-level sections; overrides replace values."""
        from benchtrail.config import matrix, yaml_file  # jobs read their run's copy, which is JSON

        workspace = workspace or Workspace()
        own = [layout.CONFIG] if (workspace / layout.CONFIG).exists() or not configfiles else []
        document = Document(layout.CONFIG, {})
        for name in (*own, *map(str, configfiles)):
            later = yaml_file.read(workspace / name, name)
            document = Document(later.name, document.values | later.values, later.lines)
        document.values = _merged(document.values, overrides or {})
        matrix.expand(document, workspace)
        project = cls(document, workspace, Run(workspace))
        others = {(workspace / name).resolve() for name in configfiles}
        project.is_overridden = bool(overrides or others - {(workspace / layout.CONFIG).resolve()})
        return project

    @classmethod
    def of_this_run(cls) -> Self:
        """The config as the run began with it. A script that is started alone is a run itself."""
        workspace = Workspace()
        run = Run(workspace, os.environ.get(VARIABLE))
        if not run.is_joined:
            return cls.load()
        values = json.loads(run.config_path.read_bytes())
        return cls(Document(layout.CONFIG, values), workspace, run)

    def share_with_jobs(self) -> None:
        files.write(self.run.config_path, records.encode(self.values))
        self.run.note("run", "overridden", "yes" if self.is_overridden else "")

    def benchmark(self, name: str, model: str = "") -> Benchmark:
        """With the model's own repeats and tools."""
        return self._as_asked.get((name, model)) or self.benchmarks[name]

    def tasks(self, benchmark: str, model: str | None = None) -> list[str]:
        chosen = self.benchmarks[benchmark].settings.tasks
        tasks = [task for task in self.benchmarks[benchmark].tasks if not chosen or task in chosen]
        if model is None:
            return tasks
        entry = self.config.models[model]
        if entry.benchmarks and benchmark not in entry.benchmarks:
            return []
        if entry.predictions is not None:
            return [task for task in tasks if f"{benchmark}/{task}" in entry.predictions]
        own = entry.overrides[benchmark].tasks if benchmark in entry.overrides else None
        return [task for task in tasks if not own or task in own]

    def controls(self, benchmark: str) -> list[str]:
        """Their ids."""
        named = self.benchmarks[benchmark].settings.common("controls") or ()
        return [controls.id_of(benchmark, control) for control in sorted({*named})]

    def errata(self, name: str) -> Errata | None:
        written = self.benchmarks[name].settings.common("errata")
        if written and name not in self._errata:
            path = self._file(("benchmarks", name, "errata"), written)
            self._errata[name] = errata.read(path, written, self.benchmarks[name].tasks)
        return self._errata.get(name)

    def labels(self, name: str) -> list[LabelRow]:
        if name not in self._labels:
            kind, keys = self.benchmarks[name], ("benchmarks", name, "labels")
            self._labels[name] = [
                row
                for written in kind.settings.common("labels") or ()
                for row in labels.read(self._file(keys, written), written, kind.tasks)
            ]
        return self._labels[name]

    def shots(self, benchmark: str, model: str) -> Shots | None:
        written = self.config.models[model].on(benchmark).shots
        if written and written not in self._shots:
            self._file(self.place(benchmark, model, "shots"), written)
            self._shots[written] = shots.read(written, self.workspace)
        return self._shots[written] if written else None

    def place(self, benchmark: str, model: str, key: str) -> Keys:
        """Where the config gives a cell that key."""
        own = self.config.models[model].overrides.get(benchmark)
        within = ("overrides", benchmark) if own and key in own.model_fields_set else ()
        return ("models", model, *within, key)

    def asked(self, benchmark: str, model: str) -> dict[Role, tuple[str, Model]]:
        """The entries of the config that a cell asks, with their ids, by role."""
        judges = self.config.judges
        panel = panel_of(self.benchmarks[controls.base(benchmark)])
        found = {role: (name, judges[name]) for role, name in panel.items() if name in judges}
        return {Role.MODEL: (model, self.config.models[model])} | found

    def templates(self, benchmark: Benchmark) -> dict[str, str]:
        name, found = benchmark.name, benchmark.templates()
        if benchmark.settings.prompt:
            found["main"] = self.text(("benchmarks", name, "prompt"), benchmark.settings.prompt)
        return found

    def judge_template(self, name: str) -> str:
        benchmark = self.benchmarks[name]
        keys, chosen = ("benchmarks", name, "judge_prompt"), benchmark.settings.judge_prompt
        template = self.text(keys, chosen) if chosen else benchmark.judge_template()
        if not {"reference", "response"} <= templates.fields_in(template):
            raise self.error(keys, "a judge's prompt must hold {reference} and {response}.")
        return template

    def extractor_template(self, name: str) -> str:
        template = templates.named("extractor", self.workspace)
        used = templates.fields_in(template)
        if "response" not in used or "reference" in used:
            file = f"{layout.PROMPT_TEMPLATES}/extractor.txt"
            problem = f"{file} must hold {{response}}, and must not hold {{reference}}."
            raise self.error(("benchmarks", name, "extractor"), problem)
        return template

    def text(self, keys: Keys, value: str) -> str:
        """The prompt that the config names at `keys`."""
        try:
            text = templates.chosen(value, self.workspace)
        except BenchtrailError as error:
            raise self.error(keys, str(error)) from None
        is_bare = keys[-1] == "prompt" and not templates.fields_in(text)
        if is_bare and self.benchmarks[keys[-2]].has_questions():
            raise self.error(keys, "the prompt leaves the question out. Add {question}.")
        return text

    def entry_file(self, name: str) -> Path:
        beside = self.workspace.user_path(f"config/{name}")
        return beside if beside.is_file() else self.workspace.user_path(name)

    def error(self, keys: Keys, problem: str) -> BenchtrailError:
        return self._document.error(keys, problem)

    def doubts(self) -> Iterator[str]:
        """What the config may hold, but probably does not mean."""
        for name, kind in self.benchmarks.items():
            if kind.authors and kind.authors.is_copy:
                yield f"{kind.wording} is absent, so {layout.wording(name)} serves for it."
            yield from labels.doubts(name, self.labels(name), self.config.models)
            asked = (own for cell, own in self._as_asked.items() if cell[0] == name)
            if kind.settings.common("reducers") and all(a.settings.repeats == 1 for a in asked):
                doubt = "they need several replies to a sample. Set `repeats`."
                yield str(self.error(("benchmarks", name, "reducers"), doubt))
        if (file := self.config.report.reported) and not self.workspace.user_path(file).is_file():
            yield f"{file} is absent. Only the copy in the report's receipt can serve for it."
        places: list[tuple[Keys, Record, bool]] = [
            (("benchmarks", name), benchmark.settings.params, False)
            for name, benchmark in self.benchmarks.items()
        ]
        for section in ("models", "judges"):
            for name, model in getattr(self.config, section).items():
                is_gemini = preset_name(model.provider or "") == "gemini"
                places.append(((section, name), model.params, is_gemini))
                for benchmark, own in model.overrides.items():
                    places.append(((section, name, "overrides", benchmark), own.params, is_gemini))
        for keys, params, takes_extra_body in places:
            for name, doubt in doubtful_params(params, takes_extra_body):
                yield str(self.error((*keys, "params", name), doubt))

    def _benchmark(self, name: str) -> Benchmark:
        keys, given = ("benchmarks", name), self.config.benchmarks[name] or {}
        if not isinstance(given, dict):
            raise self.error(keys, "write keys and values here, such as {source: sample}.")
        given = given | {"type": given.get("type") or name}
        kind = self._type((*keys, "type"), str(given["type"]))
        benchmark = self._built(kind, name, given)
        if not self.run.is_joined and (old := list(changed_defaults.of_benchmark(benchmark))):
            self.old_defaults += old
            benchmark = self._built(kind, name, given | {str(o.keys[-1]): o.old for o in old})
        settings = benchmark.settings
        self._check_names((*keys, "tasks"), "task", settings.tasks or (), kind.tasks)
        if settings.source == "sample" and not kind.sample_version:
            raise self.error(
                (*keys, "source"), "this type has no sample release. Give `hub` or a folder."
            )
        if settings.source == "hub" and not (settings.repo or kind.repo):
            raise self.error((*keys, "source"), "name the data set with `repo`.")
        try:
            _ = benchmark.authors
        except BenchtrailError as error:
            raise self.error((*keys, "wording"), str(error)) from None
        if settings.prompt and "main" not in benchmark.templates():
            remedy = f"Edit its files in {layout.PROMPT_TEMPLATES}/."
            raise self.error((*keys, "prompt"), f"this type has several prompts. {remedy}")
        judges = self.config.judges
        for role, judge in panel_of(benchmark).items():
            if judge not in judges and role is not Role.EMBEDDER:  # which may run on this machine
                remedy = suggest(judge, judges) if judges else "Add it under `judges`."
                raise self.error((*keys, role), f"there is no judge '{judge}'. {remedy}")
        if self.config.report.publish and benchmark.slices_show_answers:
            problem = "a published page shows slice labels. Take the answers' column out."
            raise self.error((*keys, "slices"), problem)
        self._check_validity(keys, benchmark)
        return benchmark

    def _built(self, kind: type[Benchmark], name: str, given: Record) -> Benchmark:
        benchmark = kind(name, self._document.validate(kind.Settings, given, ("benchmarks", name)))
        benchmark.workspace = self.workspace
        benchmark.is_asked = any(
            model.predictions is None and name in (model.benchmarks or [name])
            for model in self.config.models.values()
        )
        return benchmark

    def _keep_old_limits(self) -> None:
        for name, model in self.config.models.items():
            for old in changed_defaults.of_model(name, self.values["models"][name], self.workspace):
                entry = model.matrix.sweep if model.matrix else name  # as the file has it
                self.old_defaults.append(old._replace(keys=("models", entry, "image_limits")))
                model.image_limits = ImageLimits(**old.old)

    def _check_validity(self, keys: Keys, kind: Benchmark) -> None:
        if controls.base(kind.name) != kind.name:
            raise self.error(keys, "a control's id ends in this way. Rename it, with a single -.")
        for control in kind.settings.common("controls") or ():
            if problem := controls.BY_NAME[control].problem(kind):
                raise self.error((*keys, "controls"), problem)
        if kind.settings.common("labels") and not kind.judge:
            raise self.error((*keys, "labels"), "labels test a judge. Set `judge`, or remove them.")

    def _file(self, keys: Keys, written: str) -> Path:
        path = self.workspace.user_path(written)
        if not path.is_file():
            raise self.error(keys, f"there is no file {written}. Paths start at the workspace.")
        return path

    def _type(self, keys: Keys, name: str) -> type[Benchmark]:
        if name.endswith(catalogue.SUFFIXES):
            path = self.entry_file(name)
            if path.is_file():
                return catalogue.from_file(path, name)
            raise self.error(keys, f"there is no file {name}. Create it, or correct the name.")
        try:
            return benchmark_type(name)
        except UnknownType as error:
            raise UnknownType(self.error(keys, str(error))) from None

    def _check_model(self, name: str, model: Model) -> None:
        keys, known = ("models", name), self.benchmarks
        self._check_names((*keys, "benchmarks"), "benchmark", model.benchmarks or (), known)
        self._check_names((*keys, "overrides"), "benchmark", model.overrides, known)
        tasks = [f"{id_}/{task}" for id_, benchmark in known.items() for task in benchmark.tasks]
        self._check_names((*keys, "predictions"), "benchmark/task", model.predictions or (), tasks)
        for benchmark, own in model.overrides.items():
            at = (*keys, "overrides", benchmark, "tasks")
            self._check_names(at, "task", own.tasks or (), known[benchmark].tasks)
            for task in sorted({*(own.tasks or ())} - {*self.tasks(benchmark)}):
                raise self.error(at, f"the benchmark's own `tasks` lack {task}. Add it there.")
        for benchmark in (benchmark for benchmark in known if self.tasks(benchmark, name)):
            wants_own = model.on(benchmark).tools in (True, "native")
            if wants_own and not forms.has_tools(known[benchmark]):
                problem = f"{benchmark} has no tools of its own. List some, as in [zoom, python]."
                raise self.error(self.place(benchmark, name, "tools"), problem)
        if not any(self.tasks(benchmark, name) for benchmark in known):
            raise self.error(keys, "this model has no task to run. Check `tasks`, or remove it.")

    def _check_routes(self) -> None:
        """Headers are no part of a request's key, but a gateway may choose the model by one."""
        models, first = self.config.models, dict[str, str]()
        for name, model in models.items() if any(m.headers for m in models.values()) else ():
            rest = model.model_dump_json(exclude={"headers", "label", "prices", "matrix"})
            twin = first.setdefault(rest, name)
            if models[twin].headers != model.headers:
                problem = (
                    f"only its headers differ from those of {twin}, so both would get the same "
                    "replies. If a header chooses the model, give each its own `revision`."
                )
                raise self.error(("models", name), problem)

    def _check_judges(self) -> None:
        for name, judge in self.config.judges.items():
            if judge.predictions is not None:
                raise self.error(("judges", name), "a judge needs an endpoint, not predictions.")
            if judge.on_failure != "stop":
                raise self.error(("judges", name, "on_failure"), "a failed judge is never a score.")
            keys = ("judges", name, "overrides")
            self._check_names(keys, "benchmark", judge.overrides, self.benchmarks)
            if any(override.ask_again for override in judge.overrides.values()):
                raise self.error(keys, "`ask_again` is for models. Change the judge's `revision`.")
            for own in map(judge.on, self.benchmarks):
                if own.system or own.prompt or own.suffix or own.shots:
                    problem = "set a judge's prompt with the benchmark's `judge_prompt`."
                    raise self.error(keys if judge.overrides else keys[:2], problem)
                if own.repeats or own.tools or own.tasks or judge.program:
                    problem = (
                        "`repeats`, `tools`, `tasks` and `python` are for models. Remove them."
                    )
                    raise self.error(keys[:2], problem)
        for section in ("models", "judges") if self.config.max_cost else ():
            for name, model in getattr(self.config, section).items():
                if model.base_url and not model.prices:
                    remedy = "Add them; for a free endpoint, {input: 0, output: 0}."
                    raise self.error((section, name), f"`max_cost` needs `prices`. {remedy}")

    def _headlines(self, written: str) -> list[str]:
        """The scores, as benchmark/task, that an entry of `report.overall` stands for."""
        keys, (name, _, task) = ("report", OVERALL), written.partition("/")
        self._check_names(keys, "benchmark", [name], self.benchmarks)
        kind, tasks = type(self.benchmarks[name]), self.tasks(name)
        metric = metric_of(kind, kind.headline)
        if metric.scale != 100 or metric.sign < 0:
            raise self.error(keys, f"the headline of {name} is no share of right answers. Drop it.")
        average = [AVERAGE] if has_average(kind, tasks) else []
        self._check_names(keys, "task", [task] if task else [], [*tasks, *average])
        return [f"{name}/{one}" for one in ([task] if task else average or tasks)]

    def _check_overall(self) -> None:
        names = [name for group in self.overall for name in group]
        if names and OVERALL in self.benchmarks:
            raise self.error(("benchmarks", OVERALL), "`report.overall` takes this id. Rename it.")
        for name in (name for name in names if names.count(name) > 1):
            raise self.error(("report", OVERALL), f"{name} would count twice. Name it once.")

    def _check_ids(self, section: str, names: Iterable[str]) -> None:
        seen: dict[str, str] = {}
        for name in names:
            if not re.fullmatch(ID, name):
                tidy = re.sub(r"[^A-Za-z0-9_]+", "-", name).strip("-")[:100]
                problem = f"an id takes letters, digits, - and _ only. Try '{tidy}'."
                raise self.error((section, name), problem)
            if seen.setdefault(name.lower(), name) != name:
                problem = f"some disks cannot tell this from '{seen[name.lower()]}'. Rename one."
                raise self.error((section, name), problem)

    def _check_names(self, at: Keys, what: str, names: Iterable[str], known: Iterable[str]) -> None:
        for name in names:
            if name not in known:
                raise self.error(at, f"there is no {what} '{name}'. {suggest(name, known)}")


def _can_be_controlled(model: Model, control: str) -> bool:
    only = model.matrix and model.matrix.only
    return model.predictions is None and (not only or control in only)


def _merged(base: Record, overrides: Mapping[str, object]) -> Record:
    merged = dict(base)
    for key, value in overrides.items():
        both = isinstance(value, Mapping) and isinstance(base.get(key), dict)
        merged[key] = _merged(base[key], value) if both else value  # type: ignore[arg-type]
    return merged
