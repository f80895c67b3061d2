"""benchtrail benchmarks"""

from argparse import Namespace
from typing import NamedTuple

from benchtrail.benchmarks import registry
from benchtrail.benchmarks.catalogue.benchmark import CatalogueBenchmark
from benchtrail.cli import output
from benchtrail.core.text import columns

CONFIRMED = {
    "replies": "the rule, on real replies",
    "cases": "the rule, on written cases",
    "layout": "neither files nor rule",
    "no": "nothing is stated",
}


class Listed(NamedTuple):
    type: str
    title: str
    tasks: dict[str, int | None]
    repo: str | None
    licence: str
    citation: str
    confirmed: str


def benchmarks(given: Namespace) -> int:
    names = [name for name in registry.names() if name != "custom"]
    found = [_listed(name) for name in names]
    if given.json:
        output.say_json({"benchmarks": [listed._asdict() for listed in found]})
        return 0
    rows = [
        [listed.type, _sizes(listed.tasks), _short(listed.licence), CONFIRMED[listed.confirmed]]
        for listed in found
    ]
    output.say(*columns(["type", "samples", "licence", "confirmed"], rows))
    output.say(
        "",
        "No loader has been run on a whole official release. `--json` gives each licence in full.",
        "For your own data, there is `type: custom`, or a YAML file as the type.",
    )
    return 0


def _listed(name: str) -> Listed:
    kind = registry.benchmark_type(name)
    confirmed = "cases" if name in registry.BUILT_IN else "no"
    if issubclass(kind, CatalogueBenchmark):
        confirmed = kind.entry.confirmed
    return Listed(name, kind.title, kind.tasks, kind.repo, kind.licence, kind.citation, confirmed)


def _sizes(tasks: dict[str, int | None]) -> str:
    return " + ".join("?" if size is None else f"{size:,}" for size in tasks.values())


def _short(licence: str) -> str:
    return licence.split(". ")[0].removesuffix(".")
