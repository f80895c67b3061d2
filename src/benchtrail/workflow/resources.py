"""Snakemake resources: an address serves one job at a time, so its limits hold across jobs."""

from collections.abc import Callable
from functools import partial
from typing import Any

from benchtrail.config.schema import Model
from benchtrail.inference.sending import grouping
from benchtrail.project import Project

SERVERS = "servers"
# Snakemake cannot leave a size unset once a rule names it.
LEAST_SIZES: dict[str, int | str] = {
    f"{kind}{unit}": 1000 if unit else "1GB"
    for kind in ("mem", "disk")
    for unit in ("", "_mb", "_mib")
}
Amount = int | str | None


def limits(project: Project) -> dict[str, int]:
    entries = (*project.config.models.values(), *project.config.judges.values())
    return {SERVERS: 1} | {name: 1 for model in entries if (name := _taken_by(model))}


def of_rule(
    project: Project, rule: str, default: Callable[[str], Amount]
) -> dict[str, Callable[[Any], Amount]]:
    """A resource that one model sets belongs to the whole rule, so the others get its default."""
    section = project.config.judges if rule.endswith("judge") else project.config.models
    own = {name for model in section.values() for name in model.resources}
    groups = grouping.grouped(section)

    def amount(name: str, wildcards: Any) -> Amount:
        for entry in groups[wildcards.endpoint]:
            if name == _taken_by(section[entry]):
                return 1
            if (value := section[entry].resources.get(name)) is not None:
                return int(value) if value.isdigit() else value
        return LEAST_SIZES.get(name) if default(name) is None else default(name)

    return {name: partial(amount, name) for name in sorted({*limits(project), *own})}


def _taken_by(model: Model) -> str | None:
    return SERVERS if model.is_local else model.base_url and f"endpoint_{grouping.address(model)}"
