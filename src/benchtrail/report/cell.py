"""A cell is one model on one benchmark. Its receipts say what its numbers came from."""

import re
from functools import cached_property
from typing import Any, NamedTuple

from benchtrail import layout, records
from benchtrail.benchmarks.base import (
    AVERAGE,
    Benchmark,
    has_average,
    ranking_metrics,
    tasks_behind,
)
from benchtrail.benchmarks.derived import CONSISTENCY
from benchtrail.config.schema import Point, Prices
from benchtrail.data.release import Sample, SampleKey
from benchtrail.errors import BenchtrailError, counted
from benchtrail.images.store import extracted_path
from benchtrail.inference.replies import Usage
from benchtrail.provenance import dag
from benchtrail.provenance.dag import AnyStep, F, S, Step
from benchtrail.provenance.facts import ReplyFacts
from benchtrail.provenance.receipts import Receipt, follow
from benchtrail.provenance.settings import CellSettings
from benchtrail.provenance.snapshot import Snapshot
from benchtrail.report import controlled
from benchtrail.report.figure import ALL, Figure, FigureId
from benchtrail.report.paired import Paired
from benchtrail.report.scored import Scored
from benchtrail.report.scores import CellScores
from benchtrail.validity import controls
from benchtrail.validity.errata import Erratum

AUTHORS_PASSES = 5  # the k of a published pass@k
# The departures that `_changed_settings` and its neighbours in steps/infer.py put into words.
CAUSED_BY_SETTINGS = re.compile(r"\S+=|\S+ (unset|is ignored)|(system|own) prompt |images? ")


class Spending(NamedTuple):
    usage: Usage
    cost: float | None  # where prices are known


class Cell:
    def __init__(self, snapshot: Snapshot, name: str, shown: CellSettings) -> None:
        self.snapshot, (self.benchmark, self.model) = snapshot, name.split("/")
        self.label, self.think, self._prices = shown.label or self.model, shown.think, shown.prices
        self.shown, self.point = shown, Point(**shown.point) if shown.point else None
        self.controls: dict[str, Cell] = {}
        self._read: dict[tuple[str, AnyStep], Any] = {}

    def receipt(self, step: AnyStep) -> Receipt:
        name = step.job_name(self.benchmark, self.model)
        if (found := self.snapshot.receipt(name)) is None:
            raise BenchtrailError(
                f"{layout.receipt(name)} is missing in {self.snapshot.name}. "
                "Run the workflow, and commit results/receipts/."
            )
        return found

    def settings(self, step: Step[S, Any]) -> S:
        if (key := ("settings", step)) not in self._read:
            self._read[key] = step.settings.of(self.receipt(step).settings)
        return self._read[key]

    def facts(self, step: Step[Any, F]) -> F:
        if (key := ("facts", step)) not in self._read:
            self._read[key] = step.facts.of(self.receipt(step).facts)
        return self._read[key]

    def lines(self, step: AnyStep, kind: type[records.S]) -> list[records.S]:
        return self.snapshot.lines(*self.receipt(step).output, kind)

    def samples(self) -> dict[SampleKey, Sample]:
        """As released, by task and id."""
        return {(each.task, each.sample_id): each for each in self.lines(dag.VERIFY, Sample)}

    def errata(self) -> dict[SampleKey, Erratum]:
        """As they were applied, by task and id."""
        applied = self.facts(dag.SCORE).errata.values()
        return {(each.task, each.sample_id): each for own in applied for each in own}

    def image_paths(self, sample: Sample) -> list[str]:
        home = layout.data(controls.base(self.benchmark))
        return [
            f"{home}/{ref['file']}" if "file" in ref else extracted_path(ref)
            for ref in sample.images
        ]

    def scored(self) -> list[Scored]:
        """Its scores, with what its controls add to them."""
        lines, headline = self.lines(dag.SCORE, Scored), self.kind.headline
        for name, control in self.controls.items():
            add = controlled.add_rotations if name == controls.ROTATE else controlled.add_no_image
            add(lines, control.lines(dag.SCORE, Scored), headline)
        return lines

    @property
    def with_controls(self) -> list["Cell"]:
        return [self, *self.controls.values()]

    @cached_property
    def steps(self) -> list[AnyStep]:
        """Those that its scores came from, in order."""
        found: list[AnyStep] = [dag.SCORE]
        for step in reversed(dag.STEPS.values()):
            path = step.files(self.benchmark, self.model)[0]
            if any(path in self.receipt(later).read for later in found):
                found.insert(0, step)
        return found

    @property
    def public_name(self) -> str:
        """As its endpoint knows it, unless that is a local path."""
        name = target.model if (target := self.settings(dag.INFER).target) else self.model
        is_path = name.startswith(("/", "~", ".")) or name.count("/") > 1
        return self.model if is_path else name

    @property
    def is_scored(self) -> bool:
        return self.snapshot.receipt(dag.SCORE.job_name(self.benchmark, self.model)) is not None

    @property
    def is_whole(self) -> bool:
        """Whether each step read what the one before it last wrote."""
        return follow([self.receipt(step) for step in self.steps])

    @property
    def tasks(self) -> list[str]:
        """Those that it ran, and `average` if it ran all of that."""
        ran = list(self.facts(dag.INFER).content)
        return [*ran, AVERAGE] if has_average(self.kind, ran) else ran

    @property
    def is_sample(self) -> bool:
        return self.settings(dag.DOWNLOAD).source == "sample"

    def leads(self, metric: str) -> bool:
        """Whether models are ranked by this metric."""
        return any(metric in ranking_metrics(self.kind, task) for task in self.kind.tasks)

    @cached_property
    def kind(self) -> type[Benchmark]:
        return self.settings(dag.SCORE).kind()

    @cached_property
    def scores(self) -> CellScores:
        return CellScores(self.kind, self.scored())

    @cached_property
    def figures(self) -> dict[FigureId, Figure]:
        return self.scores.figures()

    def against(self, other: "Cell", figure_id: FigureId) -> Paired | None:
        return self.scores.against(other.scores, figure_id)

    def units(self, figure_id: FigureId) -> dict[str, float]:
        return self.scores.units(figure_id)

    def count(self, fault: str) -> int:
        """How many of its replies were unparsed, truncated or failed."""
        whole = {w.task: f for w, f in self.figures.items() if w[1:] == (ALL, self.kind.headline)}
        if len(whole) > 1:
            whole.pop(AVERAGE, None)
        return sum(getattr(figure, fault) for figure in whole.values())

    @cached_property
    def digest(self) -> str:
        receipts = (cell.receipt(dag.SCORE) for cell in self.with_controls)
        return records.digest([part for r in receipts for part in (r.read, r.wrote)])[:16]

    def data(self, task: str) -> str:
        source, listing = self.settings(dag.DOWNLOAD).source, self.receipt(dag.DOWNLOAD).output[1]
        version = {"hub": self.facts(dag.DOWNLOAD).commit, "folder": listing[:12]}
        sizes = [self.facts(dag.VERIFY).tasks[name] for name in self.tasks_behind(task)]
        used, held = sum(size.samples for size in sizes), sum(size.in_release for size in sizes)
        marks = [f"limited to {used} of {held}"] if used < held else []
        card = sum(size.card or size.in_release for size in sizes)
        if card != held and not self.is_sample:
            marks.append(f"{held} samples where the card has {card}")
        name = f"{source}@{version[source]}" if source in version else source
        return f"{name} ({'; '.join(marks)})" if marks else name

    def departures(self, task: str) -> list[str]:
        asking, found = self.settings(dag.INFER), []
        first: AnyStep = dag.RENDER if asking.target else dag.INFER  # imports had other prompts
        for step in self.steps[self.steps.index(first) :]:
            noted = self.facts(step).departures
            for name in self.tasks_behind(task):
                found += noted.get(name, []) if isinstance(noted, dict) else noted
        if asking.repeats not in ((1, AUTHORS_PASSES) if self.kind.passes else (1,)):
            found.append(f"repeats={asking.repeats}")
        return list(dict.fromkeys(found))

    def asked_with(self) -> set[str]:
        """The departures that the model's own settings cause."""
        noted = (note for notes in self.facts(dag.INFER).departures.values() for note in notes)
        return set(filter(CAUSED_BY_SETTINGS.match, noted))

    def protocol(self, task: str, source: str | None = None) -> str:
        return "; ".join(self.notes(task, source)) or "standard"

    def notes(self, task: str, source: str | None) -> list[str]:
        """`source` is the control, or the sheet, that a metric comes from."""
        notes = self.departures(task)
        notes += [f"the control {own}"] if (own := controls.split(self.benchmark)[1]) else []
        notes += self.controls[source].departures(task) if source in self.controls else []
        notes += [added] if source and (added := self.added_by(source, task)) else []
        return list(dict.fromkeys(notes))

    def added_by(self, source: str, task: str) -> str | None:
        """How much of the task was rotated, corrected or labelled."""
        if not self.steps:
            return None
        facts, tasks = self.facts(dag.SCORE), self.tasks_behind(task)
        if source == controls.ROTATE and source in self.controls:
            asked = self.figures[FigureId(task, ALL, self.kind.headline)].n
            rotated = (self.figures.get(FigureId(name, ALL, CONSISTENCY)) for name in tasks)
            alone = asked - sum(figure.n for figure in rotated if figure)
            return f"options rotated ({alone:,} of {counted(asked, 'sample')} left alone)"
        if source == "errata" and self.settings(dag.SCORE).errata_rows:
            rows = [erratum for name in tasks for erratum in facts.errata.get(name, ())]
            excluded = sum(erratum.answer is None for erratum in rows)
            return f"errata ({len(rows) - excluded:,} corrected, {excluded:,} excluded)"
        if source == "predictions":
            return "graded by the harness that saved it"
        if source == "labels" and (labels := facts.labels.get(task)):
            return "; ".join([counted(labels.used, "label"), *labels.doubts()])
        return None

    def tasks_behind(self, task: str) -> list[str]:
        return tasks_behind(self.kind, task)

    def spending(self) -> dict[str, Spending]:
        """By role: for the model, the judge, the extractor and the embedder."""
        replies: dict[str, ReplyFacts | None] = {"model": self.facts(dag.INFER)}
        if dag.JUDGE in self.steps:
            judged = self.facts(dag.JUDGE)
            replies |= {"judge": judged.judge, "extractor": judged.extractor}
            replies["embedder"] = judged.embedder
        found = {}
        for role, facts in replies.items():
            if facts and (usage := facts.usage):
                priced = role in self._prices and not usage["unmetered"]
                paid = round(Prices(**self._prices[role]).cost(usage), 6) if priced else None
                is_billed = usage.get("costed") == usage["requests"]  # the provider's own word
                found[role] = Spending(usage, round(usage["cost"], 6) if is_billed else paid)
        return found
