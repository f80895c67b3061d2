"""The jobs that a config asks for, each with every setting that can change its result."""

from dataclasses import dataclass, field
from functools import cached_property

from benchtrail import layout, records
from benchtrail.config.schema import DATA, JUDGE, PROMPT, SCORER, Model, Override
from benchtrail.inference import embeddings, requests
from benchtrail.project import Project
from benchtrail.provenance import receipts
from benchtrail.records import Record


@dataclass(eq=False)
class Job:
    step: str
    benchmark: str
    model: str
    settings: Record
    outputs: list[str]
    needs: list["Job"] = field(default_factory=list)
    also_reads: list[str] = field(default_factory=list)
    cites: list["Job"] = field(default_factory=list)  # it repeats what their receipts say

    @property
    def name(self) -> str:
        return job_name(self.step, self.benchmark, self.model)

    @property
    def inputs(self) -> list[str]:
        return [path for job in self.needs for path in job.outputs]


def job_name(step: str, benchmark: str = "", model: str = "") -> str:
    return "/".join(filter(None, (step, benchmark, model)))


class Jobs:
    """Builds each job when first asked for it. `all` gives them in an order that can be run."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self._built: dict[str, Job] = {}

    def get(self, step: str, benchmark: str = "", model: str = "") -> Job:
        name = job_name(step, benchmark, model)
        if name not in self._built:
            self._built[name] = getattr(self, f"_{step}")(*filter(None, (benchmark, model)))
        return self._built[name]

    @cached_property
    def all(self) -> list[Job]:
        self.get("page")
        for benchmark in self.project.benchmarks:
            self.get("render", benchmark)
        return list(self._built.values())

    def _selection(self, name: str) -> Record:
        settings = self.project.benchmarks[name].settings
        chosen = {"limit": settings.limit, "samples": settings.samples}
        common = {"type": settings.type, "tasks": self.project.tasks(name)}
        return common | _given(chosen) | settings.options(DATA)

    def _download(self, name: str) -> Job:
        benchmark = self.project.benchmarks[name]
        source, repo = benchmark.settings.source, benchmark.settings.repo or benchmark.repo
        if source == "sample":  # always copied whole
            settings = {"type": benchmark.settings.type, "version": benchmark.sample_version}
        elif source == "hub":
            settings = self._selection(name) | {
                "repo": repo,
                "revision": benchmark.settings.revision,
            }
        else:
            source, settings = "folder", self._selection(name) | {"path": _unnamed(source)}
        return Job("download", name, "", {"source": source} | settings, [layout.hash_list(name)])

    def _verify(self, name: str) -> Job:
        needs, outputs = [self.get("download", name)], [layout.samples(name)]
        return Job(
            "verify", name, "", self._selection(name), outputs, needs, [layout.uncopied(name)]
        )

    def _render(self, name: str) -> Job:
        settings = self.project.benchmarks[name].settings.options(PROMPT)
        settings["templates"] = self.project.templates(name)
        return Job("render", name, "", settings, [layout.prompts(name)], [self.get("verify", name)])

    def _infer(self, name: str, model_id: str) -> Job:
        benchmark, model = self.project.benchmarks[name], self.project.config.models[model_id]
        settings: Record = {"repeats": benchmark.settings.repeats}
        also_reads = []
        if model.predictions is not None:
            settings["predictions"] = {
                task: _unnamed(model.predictions[f"{name}/{task}"])
                for task in self.project.tasks(name, model_id)
            }
            limited = benchmark.settings.limit or benchmark.settings.samples
            also_reads = [layout.left_out(name)] if limited else []
        else:
            settings |= _asking(model, name, benchmark.params(), benchmark.settings.params)
            if limits := model.image_limits.model_dump(exclude_defaults=True):
                settings["image_limits"] = limits
            if model.on_failure != "stop":
                settings["on_failure"] = model.on_failure
            for key in ("system", "prompt"):
                if value := getattr(model.overrides.get(name), key, None):
                    keys = ("models", model_id, "overrides", name, key)
                    settings[key] = self.project.text(keys, value)
        outputs, needs = [layout.responses(name, model_id)], [self.get("render", name)]
        return Job("infer", name, model_id, settings, outputs, needs, also_reads)

    def _judge(self, name: str, model_id: str) -> Job:
        benchmark, judges = self.project.benchmarks[name], self.project.config.judges
        settings = benchmark.settings.options(JUDGE)
        for named in ("judge", "judge_prompt", "embedder"):  # what they stand for is what counts
            settings.pop(named, None)
        if benchmark.judge:
            settings["judge"] = _asking(judges[benchmark.judge], name, benchmark.judge_params())
            settings["template"] = self.project.judge_template(name)
        if benchmark.embedder in judges:
            settings["embedder"] = _asking(judges[benchmark.embedder], name)
        elif benchmark.embedder:
            settings["embedder"] = _local_embedder(
                benchmark.embedder, job_name("judge", name, model_id)
            )
        needs = [self.get("verify", name), self.get("infer", name, model_id)]
        return Job("judge", name, model_id, settings, [layout.judgements(name, model_id)], needs)

    def _score(self, name: str, model_id: str) -> Job:
        benchmark = self.project.benchmarks[name]
        needs = [self.get("verify", name), self.get("infer", name, model_id)]
        if benchmark.judge or benchmark.embedder:
            needs.append(self.get("judge", name, model_id))
        settings = {"type": benchmark.settings.type} | benchmark.settings.options(SCORER)
        return Job("score", name, model_id, settings, [layout.scores(name, model_id)], needs)

    def _report(self) -> Job:
        config, cells = self.project.config, {}
        needs = [self.get("score", *cell) for cell in self.project.cells]
        for name, model_id in self.project.cells:
            model, benchmark = config.models[model_id], self.project.benchmarks[name]
            payees = {"model": model, "judge": config.judges.get(benchmark.judge or "")}
            payees["embedder"] = config.judges.get(benchmark.embedder or "")
            prices = {role: m.prices.model_dump() for role, m in payees.items() if m and m.prices}
            shown = {"label": model.label, "think": model.think, "prices": prices or None}
            cells[f"{name}/{model_id}"] = _given(shown)
        outputs = [layout.SUMMARY, layout.METRICS, layout.LEADERBOARD, layout.COSTS]
        settings = {"title": config.report.title, "cells": cells}
        return Job("report", "", "", settings, outputs, needs, cites=upstream(needs))

    def _page(self) -> Job:
        report = self.get("report")
        settings = {"publish": self.project.config.report.publish}
        return Job("page", "", "", settings, [layout.PAGE], [report], cites=[report])


def upstream(jobs: list[Job]) -> list[Job]:
    """The jobs and all that they need."""
    found: dict[str, Job] = {}
    for job in jobs:
        found |= {earlier.name: earlier for earlier in upstream(job.needs)} | {job.name: job}
    return list(found.values())


def _asking(model: Model, benchmark: str, *defaults: Record) -> Record:
    own = model.params, model.overrides.get(benchmark, Override()).params
    return requests.identity(model) | {"params": requests.sampling(model, *defaults, *own)}


def _local_embedder(name: str, job: str) -> Record:
    """A folder is known by its files or, where it is absent, by what the receipt says of them."""
    if revision := embeddings.folder_revision(name):
        return {"local": layout.user_path(name).name, "revision": revision}
    earlier = (receipts.read(job) or {}).get("settings", {}).get("embedder", {})
    if earlier.get("revision") and earlier.get("local") == layout.user_path(name).name:
        return earlier
    return {"local": name, "revision": None}


def _unnamed(path: str) -> str:
    """Tells one path from another without recording either."""
    return records.digest(path.rstrip("/"))[:12]


def _given(values: Record) -> Record:
    return {key: value for key, value in values.items() if value is not None}
