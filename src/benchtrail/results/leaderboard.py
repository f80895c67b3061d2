"""All the results of one version. Every command and every view opens them here."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Self

from benchtrail.config.schema import OVERALL
from benchtrail.core import layout
from benchtrail.core.errors import BenchtrailError, some, suggest
from benchtrail.project import Project
from benchtrail.provenance import dag, staleness
from benchtrail.provenance.history import conflicts
from benchtrail.provenance.jobs import Jobs
from benchtrail.provenance.receipts import follow
from benchtrail.provenance.settings import CellSettings, ReportSettings
from benchtrail.provenance.snapshot import Snapshot
from benchtrail.results import overall, summary
from benchtrail.results.board import BenchmarkBoard, Board
from benchtrail.results.cell import Cell
from benchtrail.results.derivations import DERIVATIONS
from benchtrail.results.derivations.base import Derivation
from benchtrail.results.entry import Entry
from benchtrail.results.overall import Overall, OverallBoard
from benchtrail.results.trail import Trail

NAMED = 5  # cells in a warning


class Leaderboard:
    """It has each cell of the report that is scored, whatever became of the others."""

    def __init__(
        self,
        source: Snapshot,
        report: ReportSettings | None = None,
        *,
        stale: Collection[str] | None = None,
        withholds: bool = False,
        recomputes: bool = False,
        derivations: Sequence[type[Derivation]] = DERIVATIONS,
    ) -> None:
        """`stale` names the cells that the config has left behind, where the config is known.
        Unless it `recomputes`, a number is taken from the summary if that still holds."""
        self.snapshot, self.withholds = source, withholds
        self.report = report or _last_report(source) or _scored(source)
        self._stale = stale
        self.is_edited = False  # the config or the data has changed since the last run
        self.has_stale_reported = False  # so has the file of reported numbers
        self._published = {} if recomputes or not self._is_vouched else self._summary
        self.cells = [Cell(t, self.report.cells[t.name], derivations) for t in self._trails()]
        for cell in self.cells:
            cell.is_stale = cell.name in (stale or ()) or not cell.is_whole
            cell.published = self._published.get((cell.name, cell.digest))
        self.left_out: dict[str, str] = {}  # why a model has no overall mean
        self._mixed: list[str] = []  # the models whose mean would rest on stale cells
        self._means = self._overall() if self.report.overall else []
        self.entries: list[Entry] = [*self.cells, *self._means]

    @classmethod
    def open(cls, source: Snapshot, withholds: bool = False) -> Self:
        """For a reader. In a work tree, the config tells which cells are stale."""
        if type(source) is Snapshot:
            conflicts.check(source.workspace)
            opened = cls._of_work_tree(source, withholds)
        else:
            opened = cls(source, withholds=withholds)
        if not opened.cells:
            remedy = "Run `dvc repro`, and commit what it writes."
            if (source.workspace / layout.ONE_LINE / layout.SUMMARY).exists():
                remedy += f" For those of `benchtrail run`, go to {layout.ONE_LINE}/."
            raise BenchtrailError(f"There are no results in {source.name}. {remedy}")
        return opened

    @classmethod
    def of_finished(cls, project: Project, unfinished: Collection[str]) -> Self:
        """Of the config's cells, but for those whose scoring job is named."""
        report = ReportSettings.from_config(project, "", "")
        for name in list(report.cells):
            if dag.SCORE.job_name(*name.split("/")) in unfinished:
                del report.cells[name]
        return cls(Snapshot(project.workspace), report, stale=())

    @cached_property
    def boards(self) -> dict[str, Board]:
        """By benchmark. They leave out an entry whose scores are of other data or replies."""
        by_benchmark = defaultdict(list)
        for cell in filter(lambda cell: cell.is_whole, self.cells):
            by_benchmark[cell.benchmark].append(cell)
        if self.cells and not by_benchmark:
            names = some([cell.name for cell in self.cells], NAMED)
            raise BenchtrailError(
                f"No cell is finished: {names} must be run again. Run the workflow."
            )
        reported = self.report.reported.numbers if self.report.reported else []
        own = {name: BenchmarkBoard(cells, reported) for name, cells in by_benchmark.items()}
        boards: dict[str, Board] = {**own}
        if means := [entry for entry in self._means if entry.is_whole]:
            boards[OVERALL] = OverallBoard(means, own, [*self.left_out.values()])
        return boards

    def board(self, benchmark: str) -> Board:
        check_name("benchmark", benchmark, self.boards)
        return self.boards[benchmark]

    def entry(self, benchmark: str, model: str) -> Entry:
        """It may be a control's."""
        entries = [*(each for cell in self.cells for each in cell.with_controls), *self._means]
        known = {entry.benchmark for entry in entries}
        if model in known and benchmark not in known:
            raise BenchtrailError(f"The benchmark comes first: {model} {benchmark}.")
        if benchmark == OVERALL and model in self.left_out:
            raise BenchtrailError(self.left_out[model])
        check_name("benchmark", benchmark, known)
        models = {entry.model: entry for entry in entries if entry.benchmark == benchmark}
        check_name("model", model, models)
        if not models[model].is_whole:
            raise BenchtrailError(f"A run has yet to finish {benchmark}/{model}. Run the workflow.")
        return models[model]

    def cell(self, benchmark: str, model: str) -> Cell:
        entry = self.entry(benchmark, model)
        if not isinstance(entry, Cell):
            raise BenchtrailError(f"`{benchmark}` has no samples of its own. Name a benchmark.")
        return entry

    @property
    def mixture(self) -> str | None:
        """Without the config, all that is known of an unfinished run is which cells it made."""
        newer = [cell.name for cell in self.cells if cell.is_whole and not cell.published]
        if self._stale is not None or not newer or not any(c.published for c in self.cells):
            return None
        return f"An unfinished run made {some(newer, NAMED)}. The other cells may be stale."

    @cached_property
    def warnings(self) -> list[str]:
        """Whatever keeps these numbers from being the finished and present ones."""
        said = [self._outdated(), self.mixture]
        if self.is_edited:
            said.append("The config or the data has changed since the last run. Run the workflow.")
        if stale := [cell.name for cell in self.cells if cell.is_stale and cell.is_whole]:
            said.append(f"Stale, since they ran before that change: {some(stale, NAMED)}.")
        if torn := [cell.name for cell in self.cells if not cell.is_whole]:
            said.append(
                f"Stale and left out, since a run has yet to finish them: {some(torn, NAMED)}."
            )
        if self._mixed:
            models = some(self._mixed, NAMED)
            said.append(f"No overall mean is given for {models}: it would mix in stale cells.")
        return list(filter(None, said))

    @classmethod
    def _of_work_tree(cls, source: Snapshot, withholds: bool) -> Self:
        last = _last_report(source)
        try:
            jobs = Jobs(Project.load(workspace=source.workspace))
            wanted, edited = jobs.get(dag.REPORT).settings, staleness.edited(jobs)
        except BenchtrailError:  # stored results can be read whatever state the config is in
            return cls(source, withholds=withholds)
        report = last or wanted
        report.cells = wanted.cells | report.cells
        scoring = jobs.of(dag.SCORE)
        fresh = (job for job in scoring if edited.isdisjoint((job, *job.upstream)))
        stale = report.cells.keys() - {f"{job.benchmark}/{job.model}" for job in fresh}
        opened = cls(source, report, stale=stale, withholds=withholds)
        opened.is_edited = bool(edited)
        opened.has_stale_reported = report.reported != wanted.reported
        return opened

    def _trails(self) -> list[Trail]:
        """Each with its controls."""
        named = (Trail(self.snapshot, name, self.withholds) for name in self.report.cells)
        scored = {trail.name: trail for trail in named if trail.is_scored}
        for control in (trail for trail in scored.values() if trail.control):
            if base := scored.get(f"{control.base}/{control.model}"):
                base.add_control(control)
        return [trail for trail in scored.values() if not trail.control]

    def _overall(self) -> list[Overall]:
        by_model, found = defaultdict[str, dict[str, Cell]](dict), []
        for cell in self.cells:
            by_model[cell.model][cell.benchmark] = cell
        for model, cells in sorted(by_model.items()):
            if lacking := overall.lacking(self.report.overall, cells):
                self.left_out[model] = (
                    f"{model} has no overall mean: it lacks {some(lacking, NAMED)}."
                )
                continue
            mean = Overall(self.report, cells)
            mean.published = self._published.get((mean.name, mean.digest))
            # Cells that one report covered belong together. Others do only if none is stale.
            if mean.published or (self._stale is not None and not mean.is_stale):
                found.append(mean)
            else:
                self._mixed.append(model)
                self.left_out[model] = f"{model} has no overall mean: it would mix in stale cells."
        return found

    @cached_property
    def _is_vouched(self) -> bool:
        receipt = self.snapshot.receipt(dag.REPORT.name)
        return bool(
            receipt and self.snapshot.hash_of(layout.SUMMARY) == receipt.wrote[layout.SUMMARY]
        )

    @property
    def _summary(self) -> summary.Published:
        return summary.decode(self.snapshot.tracked(layout.SUMMARY) or b"")

    def _outdated(self) -> str:
        name = self.snapshot.name
        if not (report := self.snapshot.receipt(dag.REPORT.name)):
            return f"In {name}, no run has finished yet. Only its finished cells are read."
        trails = [trail for cell in self.cells for trail in cell.trail.with_controls]
        chain = [trail.receipt(step) for trail in trails for step in trail.steps]
        if self._is_vouched and follow([*chain, report]) and all(c.published for c in self.cells):
            return ""
        return (
            f"In {name}, {layout.SUMMARY} does not follow from the receipts. "
            "Run the workflow, or see `benchtrail audit`."
        )


def _last_report(source: Snapshot) -> ReportSettings | None:
    receipt = source.receipt(dag.REPORT.name)
    return ReportSettings.of(receipt.settings) if receipt else None


def _scored(source: Snapshot) -> ReportSettings:
    """For a version in which no run has finished."""
    return ReportSettings("", dict.fromkeys(source.scored(), CellSettings()))


def check_name(what: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        raise BenchtrailError(f"These results have no {what} '{name}'. {suggest(name, known)}")
