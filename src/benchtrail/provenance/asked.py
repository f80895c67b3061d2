"""Whom the stored receipts say was asked."""

from typing import NamedTuple

from benchtrail.benchmarks import controls
from benchtrail.benchmarks.base import panel_of
from benchtrail.config.schema import PANEL, Model
from benchtrail.inference.requests import Target
from benchtrail.project import Project
from benchtrail.provenance import receipts


class Place(NamedTuple):
    """Of an entry in the config."""

    section: str
    name: str


class Asked(NamedTuple):
    place: Place
    target: Target


def entries(project: Project) -> dict[Place, Model]:
    return {
        Place(section, name): entry
        for section in ("models", "judges")
        for name, entry in getattr(project.config, section).items()
    }


def in_receipts(project: Project) -> list[Asked]:
    """Those of the config's own cells come first."""
    cells = {"/".join(cell) for cell in project.cells}
    names = [n for n in receipts.stored(project.workspace) if n.startswith(("infer/", "judge/"))]
    found = []
    for name in sorted(names, key=lambda name: name.partition("/")[2] not in cells):
        if not (receipt := receipts.read(project.workspace, name)):
            continue
        benchmark, _, model = name.partition("/")[2].partition("/")
        kind = project.benchmarks.get(controls.base(benchmark))
        panel = panel_of(kind) if kind else {}
        parts = [(Place("models", model), receipt.settings)]
        parts += [(Place("judges", panel.get(r, "")), receipt.settings.get(r, {})) for r in PANEL]
        found += [Asked(place, Target.of(part)) for place, part in parts if "endpoint" in part]
    return found
