"""NMR-Bench: counting in crowded scenes, and tracing curves through crossings."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import ClassVar

from benchtrail.benchmarks import wording
from benchtrail.benchmarks.base import Benchmark, Column, Judgement, Reply, Score
from benchtrail.benchmarks.metrics import TOLERANT, Metric, amount
from benchtrail.benchmarks.nmr import load, score
from benchtrail.config import templates
from benchtrail.config.schema import ExtractedSettings
from benchtrail.core.records import Record
from benchtrail.data.release import Release, Sample
from benchtrail.data.rows import Fault


class NMRBench(Benchmark):
    title = "NMR-Bench"
    tasks: ClassVar = {load.COUNTING: 420, load.PATHS: 360}
    Settings = ExtractedSettings
    repo = "ShaoRun/nmr-bench"
    licence = "CC BY-SA 4.0. The images include OpenMoji and Twemoji artwork under their licences."
    citation = "Visual Scaffolding: Toward Native Multimodal Reasoning. arXiv:2610.25247."
    declared_metrics: ClassVar = {
        "mae": amount("mean absolute error"),
        "cra": Metric("true pairs found"),
    }
    judged = (TOLERANT,)
    scorer_version = 3
    sample_version = 1

    def load(self, release: Release, task: str) -> Iterable[Sample]:
        return load.samples(release, task)

    def templates(self) -> dict[str, str]:
        return {"main": templates.named("nmr", self.workspace)}

    def params(self) -> Record:
        return {"temperature": 0, "max_tokens": 16384}

    def departures(self, task: str, templates: dict[str, str]) -> list[str]:
        return wording.departures(templates)

    def score(self, sample: Sample, reply: Reply, judgement: Judgement) -> Score:
        if sample.task == load.PATHS:
            return score.path(sample.answer, reply)
        return score.counting(sample.slices["form"], sample.answer, reply, self.asks(sample)[0])

    def answers(self, sample: Sample) -> list[str]:
        return [str(load.bare(sample.answer, sample.slices.get("form")))]

    def reference(self, sample: Sample, written: str, place: str) -> str:
        boxed = written if "\\boxed" in written else f"\\boxed{{{written}}}"
        if load.bare(boxed, sample.slices.get("form")) is None:
            raise Fault(
                f"{place}: the scorer cannot read {written!r}. Write it like {sample.answer}"
            )
        return boxed

    def draw_sample(self, folder: Path) -> None:
        from benchtrail.benchmarks.nmr.sample import draw

        draw(folder)

    @classmethod
    def columns(cls, task: str, slices: Sequence[str]) -> list[Column]:
        name = "Counting" if task == load.COUNTING else "Paths"
        return [
            *(
                Column(f"{name} {level}", task, "accuracy", f"difficulty={level}")
                for level in load.DIFFICULTIES
            ),
            Column(name, task, "accuracy", ranks=True),
            Column(f"{name} (tolerant)", task, TOLERANT),
            Column("MAE", task, "mae"),
            Column("CRA", task, "cra"),
        ]
