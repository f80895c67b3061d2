"""A cell's trail: the receipts of the steps that made its scores, and the rows behind them."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from benchtrail.benchmarks import controls
from benchtrail.benchmarks.base import AVERAGE, NO_TOOLS, Benchmark, has_average, tasks_behind
from benchtrail.benchmarks.controls import Control
from benchtrail.core import layout
from benchtrail.core.errors import BenchtrailError
from benchtrail.core.text import is_local_path
from benchtrail.data.images.store import extracted_path
from benchtrail.data.release import Sample
from benchtrail.provenance import dag
from benchtrail.provenance.dag import AnyStep, F, S, Step
from benchtrail.provenance.facts import Departure, Origin, TaskFacts
from benchtrail.provenance.receipts import Receipt, follow
from benchtrail.provenance.snapshot import Snapshot
from benchtrail.results.rows import Files, Row

AUTHORS_PASSES = 5  # the k of a published pass@k


class Trail:
    """If it `withholds`, its rows have no texts, and nothing that it says names a local folder."""

    def __init__(self, snapshot: Snapshot, name: str, withholds: bool = False) -> None:
        self.snapshot, self.name, self.withholds = snapshot, name, withholds
        self.benchmark, self.model = name.split("/")
        self.base, self.control = controls.split(self.benchmark)
        self.controls: dict[Control, Trail] = {}
        self._decoded: dict[tuple[str, AnyStep], Any] = {}

    def receipt(self, step: AnyStep) -> Receipt:
        name = step.job_name(self.benchmark, self.model)
        if (found := self.snapshot.receipt(name)) is None:
            raise BenchtrailError(
                f"{layout.receipt(name)} is missing in {self.snapshot.name}. "
                "Run the workflow, and commit results/receipts/."
            )
        return found

    def settings(self, step: Step[S, Any]) -> S:
        if ("settings", step) not in self._decoded:
            self._decoded["settings", step] = self._own(
                step, step.settings.of(self.receipt(step).settings)
            )
        return self._decoded["settings", step]

    def facts(self, step: Step[Any, F]) -> F:
        if ("facts", step) not in self._decoded:
            self._decoded["facts", step] = self._own(step, step.facts.of(self.receipt(step).facts))
        return self._decoded["facts", step]

    def _own(self, step: AnyStep, stored: Any) -> Any:
        """The prompts may have several forms, of which a cell has one."""
        has_forms = step is dag.RENDER and stored.forms
        return stored.in_form(self.settings(dag.INFER).form) if has_forms else stored

    @cached_property
    def steps(self) -> list[AnyStep]:
        """Those that its scores came from, in order."""
        found: list[AnyStep] = [dag.SCORE]
        for step in reversed(dag.STEPS.values()):
            path = step.files(self.benchmark, self.model)[0]
            if any(path in self.receipt(later).read for later in found):
                found.insert(0, step)
        return found

    @cached_property
    def kind(self) -> type[Benchmark]:
        return self.settings(dag.SCORE).kind()

    @cached_property
    def files(self) -> Files:
        receipts = {step: self.receipt(step) for step in self.steps}
        return Files(self.snapshot, receipts, self.kind, self.control, self.withholds)

    @cached_property
    def rows(self) -> list[Row]:
        return self.files.rows()

    def release(self) -> None:
        """Frees the replies, which may be long, until they are needed again."""
        for trail in self.with_controls:
            trail.files.release()

    def add_control(self, control: "Trail") -> None:
        """Unless a failed run has left one of the two with older data or settings."""
        with suppress(BenchtrailError):  # a receipt is missing
            asked = (step for step in self.steps if step in (dag.RENDER, dag.INFER, dag.JUDGE))
            is_alike = all(
                control.settings(step) == self.settings(step).for_control(control.control)
                for step in asked
            )
            if is_alike and control.is_whole:
                self.controls[control.control] = control

    @property
    def with_controls(self) -> list["Trail"]:
        return [self, *(self.controls[c] for c in controls.BY_NAME.values() if c in self.controls)]

    @property
    def is_scored(self) -> bool:
        return self.snapshot.receipt(dag.SCORE.job_name(self.benchmark, self.model)) is not None

    @property
    def is_whole(self) -> bool:
        """Whether each step read what the one before it last wrote."""
        return follow([self.receipt(step) for step in self.steps])

    @property
    def is_sample(self) -> bool:
        return self.settings(dag.DOWNLOAD).source == "sample"

    @property
    def is_imported(self) -> bool:
        return self.settings(dag.INFER).target is None

    @property
    def repeats(self) -> int:
        return self.settings(dag.INFER).repeats

    @property
    def tasks(self) -> list[str]:
        """Those that it ran, and `average` if it ran all of that."""
        ran = list(self.facts(dag.INFER).content)
        return [*ran, AVERAGE] if has_average(self.kind, ran) else ran

    def tasks_behind(self, task: str) -> list[str]:
        return tasks_behind(self.kind, task)

    def sizes(self, task: str) -> list[TaskFacts]:
        return [self.facts(dag.VERIFY).tasks[name] for name in self.tasks_behind(task)]

    @property
    def source(self) -> str:
        source = self.settings(dag.DOWNLOAD).source
        listing = self.receipt(dag.DOWNLOAD).output[1]
        version = {"hub": self.facts(dag.DOWNLOAD).commit, "folder": listing[:12]}
        return f"{source}@{version[source]}" if source in version else source

    def extent(self, task: str) -> str:
        """How its samples differ in number from the benchmark's. Empty if they do not."""
        sizes = self.sizes(task)
        used = sum(size.samples for size in sizes)
        held = sum(size.in_release for size in sizes)
        card = sum(size.card or size.in_release for size in sizes)
        marks = [f"limited to {used} of {held}"] if used < held else []
        if card != held and not self.is_sample:
            marks.append(f"{held} samples where the card has {card}")
        return "; ".join(marks)

    def data(self, task: str) -> str:
        return f"{self.source} ({extent})" if (extent := self.extent(task)) else self.source

    def departures(self, task: str) -> list[Departure]:
        first: AnyStep = dag.INFER if self.is_imported else dag.RENDER  # imports had other prompts
        found = [
            departure._replace(words=self.shown(departure.words))
            for step in self.steps[self.steps.index(first) :]
            for name in self.tasks_behind(task)
            for departure in self.facts(step).departures_of(name)
        ]
        asking = self.settings(dag.INFER)
        if asking.tools or asking.program:  # the benchmark's prompts know nothing of those
            found = [departure for departure in found if departure.words != NO_TOOLS]
        if self.repeats not in ((1, AUTHORS_PASSES) if self.kind.passes else (1,)):
            found.append(Departure(f"repeats={self.repeats}", Origin.SETTING))
        return list(dict.fromkeys(found))

    def image_paths(self, sample: Sample) -> list[str]:
        home = layout.data(self.base)
        return [
            f"{home}/{ref['file']}" if "file" in ref else extracted_path(ref)
            for ref in sample.images
        ]

    def shown(self, value: Any) -> Any:
        """A text or a JSON value, without local folders if those are withheld."""
        if self.withholds and isinstance(value, str):
            return self._folders.sub("", value)
        if self.withholds and isinstance(value, list):
            return list(map(self.shown, value))
        if self.withholds and isinstance(value, dict):
            return {key: self.shown(inner) for key, inner in value.items()}
        return value

    @cached_property
    def _folders(self) -> re.Pattern[str]:
        """Finds all but the last part of each local path that its settings name."""
        texts = _texts([self.receipt(step).settings for step in self.steps])
        paths = {path.rstrip("/") for path in texts if is_local_path(path)}
        spellings = paths | {json.dumps(path)[1:-1] for path in paths}
        parts = (path.rpartition("/") for path in sorted(spellings, key=len, reverse=True))
        folders = (f"{re.escape(folder)}/(?={re.escape(name)})" for folder, _, name in parts)
        return re.compile("|".join(folders) or "(?!)")


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _texts(inner)
