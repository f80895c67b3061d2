"""What stands where in a table, and what its caption and its notes say, in any format."""

from collections.abc import Iterator
from typing import NamedTuple

from benchtrail import __version__
from benchtrail.benchmarks.reported import ReportedNumber
from benchtrail.core.errors import BenchtrailError, counted, some
from benchtrail.core.text import printable
from benchtrail.results import contrasts
from benchtrail.results.contrasts import Contrast, Contrasts
from benchtrail.results.entry import Entry
from benchtrail.results.leaderboard import check_name
from benchtrail.results.numbers import Number
from benchtrail.results.ranking import LEADER
from benchtrail.views.grid import NAMED, SWEEP, Column, Grid
from benchtrail.views.sources import NOT_MEASURED, Sources

TIE, STAR = "≈", "∗"


class Heading(NamedTuple):
    column: Column
    group: str
    title: str  # empty where the group has no other column


class Measured(NamedTuple):
    entry: Entry
    number: Number
    mark: str  # a leader's or a tie's
    contrast: Contrast | None


class Cited(NamedTuple):
    number: ReportedNumber
    mark: str  # its source's


class Line(NamedTuple):
    label: str
    values: list[Measured | Cited | None]
    is_reported: bool = False


class Table:
    """A line for each model or, where two axes are chosen, for each value of the first."""

    def __init__(self, grid: Grid, intervals: bool = True) -> None:
        baseline = grid.chosen.baseline
        self.grid, self.intervals, self.baseline = grid, intervals, baseline
        self.version, self.sources = grid.snapshot.version, Sources()
        self._contrasts = self._against(baseline) if baseline else {}
        self.corner, self.headings, self.lines = (
            self._by_axes(*grid.chosen.axes) if grid.chosen.axes else self._by_model()
        )

    @property
    def caption(self) -> str:
        metric, *others = {column.ranking.metric for column in self.grid.columns}
        what = "Scores" if others else metric.title + " (%)" * (metric.scale == 100)
        what += f" by {self.grid.chosen.slice}" if self.grid.chosen.slice else ""
        said = [f"{what[0].upper()}{what[1:]}{', with 95% intervals' * self.intervals}."]
        marks = {mark for column in self.grid.columns for mark in column.ranking.marks.values()}
        if marks:
            among = "its benchmark's grid" if self.grid.chosen.axes else "its column"
            leads = (
                f"Bold leads {among}, and {TIE} marks a score that cannot be told from the leader's"
            )
            level = f"{TIE} marks a score that cannot be told from the best in {among}"
            tests = "(paired tests with Holm's correction, 5%)."
            said.append(f"{leads if LEADER in marks else level} {tests}")
        if self.baseline:
            said.append(
                f"Differences are from {self.grid.labels[self.baseline]}. Their p-values are of "
                f"paired tests, with Holm's correction for "
                f"{counted(len(self._contrasts), 'comparison')}, and {STAR} marks those under 0.05."
            )
        return " ".join([*said, *self.grid.caveats])

    @property
    def notes(self) -> list[str]:
        """About the reported numbers, before the list of their sources."""
        said = [NOT_MEASURED] if self.sources.marks else []
        both = self.grid.replications
        outside = [
            f"{self.grid.labels[each.cell.model]} on {column.title}"
            for column, each in both
            if not each.is_within
        ]
        if both:
            said.append(
                "Where we ran the same model, the reported number lies within our 95% interval in "
                f"{len(both) - len(outside)} of {counted(len(both), 'case')}."
            )
        if outside:
            said.append(f"It lies outside for {some(list(dict.fromkeys(outside)), NAMED)}.")
        return said

    @property
    def origin(self) -> Iterator[str]:
        """Lines for a comment, from which each number can be traced."""
        yield f"Made by benchtrail {__version__} from {self.version}."
        notes: dict[Entry, dict[str, None]] = {}
        for column in self.grid.columns:
            ranking = column.ranking
            for entry in self.grid.compared(column):
                said = f"{entry.data(ranking.number_id.task)}; {entry.protocol(ranking.number_id)}"
                notes.setdefault(entry, {})[said] = None
        for entry in sorted(notes, key=lambda entry: entry.name):
            stale = ", stale" if entry.is_stale else ""
            yield flat(f"{entry.name}: receipt {entry.digest}{stale} ({' | '.join(notes[entry])})")
        if self.sources.marks and (file := self.grid.leaderboard.report.reported):
            yield flat(f"Reported numbers: {file.name}, as the report's receipt holds it.")

    def _against(self, baseline: str) -> Contrasts:
        leaderboard = self.grid.leaderboard
        check_name("model", baseline, {entry.model for entry in leaderboard.entries})
        rankings = (column.ranking for column in self.grid.columns)
        if not (found := contrasts.against(leaderboard, baseline, rankings)):
            raise BenchtrailError(
                f"No number in this table has a paired test against {baseline}. Choose another "
                "model or metric, or leave --baseline out."
            )
        return found

    def _measured(self, column: Column, model: str | None) -> Measured | None:
        ranking = column.ranking
        if model is None or model not in ranking.numbers:
            return None
        entry = ranking.entry(model)
        contrast = self._contrasts.get((entry, ranking.number_id))
        return Measured(entry, ranking.numbers[model], ranking.marks.get(model, ""), contrast)

    def _by_model(self) -> tuple[str, list[Heading], list[Line]]:
        columns = self.grid.columns
        lines = [
            Line(self.grid.labels[model], [self._measured(column, model) for column in columns])
            for model in self.grid.models
        ]
        for model, numbers in self.grid.reported:
            cited = (
                Cited(n, self.sources.mark(n)) if n else None for n in map(numbers.get, columns)
            )
            lines.append(Line(model, list(cited), is_reported=True))
        return "Model", [Heading(c, c.board.title, c.task_title) for c in columns], lines

    def _by_axes(self, down: str, across: str) -> tuple[str, list[Heading], list[Line]]:
        """Whatever else sets the models apart goes into the lines' labels, so none is averaged."""
        points = {entry.model: entry.point for entry in self.grid.entries if entry.point}
        places = {
            model: {SWEEP[0]: self.grid.sweep_labels[points[model].sweep], **points[model].axes}
            for model in self.grid.models
        }
        down, across = (SWEEP[0] if axis in SWEEP else axis for axis in (down, across))
        others = [
            axis
            for axis in dict.fromkeys(axis for place in places.values() for axis in place)
            if axis not in (down, across) and len({p.get(axis) for p in places.values()}) > 1
        ]
        rows: dict[str, dict[str, str]] = {}  # the models by a line's label and a column's value
        for model, place in places.items():
            more = (place[a] if a in SWEEP else f"{a} {place[a]}" for a in others if a in place)
            label = f"{place[down]} ({', '.join(more)})".removesuffix(" ()")
            rows.setdefault(label, {})[place[across]] = model
        values = dict.fromkeys(place[across] for place in places.values())
        headings = [
            Heading(column, column.title, value)
            for column in self.grid.columns
            for value in values
            if any(own.get(value) in column.ranking.numbers for own in rows.values())
        ]
        lines = [
            Line(label, [self._measured(each.column, own.get(each.title)) for each in headings])
            for label, own in rows.items()
        ]
        return f"{down} / {across}", headings, lines


def p_value(contrast: Contrast) -> str:
    p = contrast.test.corrected
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def flat(text: str) -> str:
    return printable(" ".join(text.split()))
