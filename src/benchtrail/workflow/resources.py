"""Snakemake resources: an endpoint serves one job at a time, so its limits hold across jobs."""

from collections.abc import Callable
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from benchtrail import records
from benchtrail.config.schema import Model, is_loopback
from benchtrail.project import Project

SERVERS = "servers"
# Snakemake cannot leave a size unset once a rule names it.
LEAST_SIZES: dict[str, int | str] = {
    f"{kind}{unit}": 1000 if unit else "1GB"
    for kind in ("mem", "disk")
    for unit in ("", "_mb", "_mib")
}


def limits(project: Project) -> dict[str, int]:
    endpoints = (*project.config.models.values(), *project.config.judges.values())
    return {SERVERS: 1} | {name: 1 for model in endpoints for name in _taken_by(model)}


def of_rule(project: Project, rule: str, defaults: Any) -> dict[str, Callable[[Any], Any]]:
    """A resource that one model sets belongs to the whole rule, so the others get its default."""
    section = project.config.judges if rule == "judge" else project.config.models
    own = {name for model in section.values() for name in model.resources}

    def amount(name: str, wildcards: Any) -> int | str | None:
        for model in _askers(project, rule, wildcards):
            if name in _taken_by(model):
                return 1
            if (value := model.resources.get(name)) is not None:
                return int(value) if value.isdigit() else value
        default = defaults.get(name) if defaults else None
        if default is not None and not default.is_evaluable() and default.value is not None:
            return default.value
        return LEAST_SIZES.get(name)

    return {name: partial(amount, name) for name in sorted({*limits(project), *own})}


def _askers(project: Project, rule: str, wildcards: Any) -> list[Model]:
    if rule == "judge":
        benchmark = project.benchmarks[wildcards.benchmark]
        named = (benchmark.judge, benchmark.embedder)
        return [judge for name, judge in project.config.judges.items() if name in named]
    model = project.config.models[wildcards.model]
    return [] if rule == "infer" and model.shards > 1 else [model]  # merging asks nothing


def _taken_by(model: Model) -> list[str]:
    if model.serve:
        return [SERVERS]
    if not model.base_url:
        return []
    where = urlsplit(model.base_url).port if is_loopback(model.base_url) else model.base_url
    return [f"endpoint_{records.digest(where)[:8]}"]
