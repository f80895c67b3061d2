"""The settings of the report and the page."""

from typing import Annotated, Self

from msgspec.structs import replace

from benchtrail.benchmarks import reported
from benchtrail.benchmarks.base import ranking_metrics
from benchtrail.benchmarks.metrics import JUDGED
from benchtrail.benchmarks.reported import ReportedNumber
from benchtrail.config.meaning import (
    Meaning,
    as_changed,
)
from benchtrail.core.records import Record, Stored
from benchtrail.core.text import without_folders
from benchtrail.project import Project
from benchtrail.provenance import receipts
from benchtrail.provenance.settings.base import Settings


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
