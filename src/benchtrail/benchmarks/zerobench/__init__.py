"""ZeroBench: a hundred very hard visual questions, and the steps that lead to them."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, ClassVar, Literal

from benchtrail.benchmarks import grading, wording
from benchtrail.benchmarks.base import Benchmark, Column, Judgement, Prompt, Reply, Score
from benchtrail.benchmarks.metrics import JUDGED, TOLERANT
from benchtrail.benchmarks.zerobench import load, score
from benchtrail.config import templates
from benchtrail.config.schema import PROMPT, ExtractedSettings, JudgedSettings
from benchtrail.core.records import Record
from benchtrail.data.release import Release, Sample
from benchtrail.inference.judging import Question


class ZeroBenchSettings(JudgedSettings, ExtractedSettings):
    template: Annotated[Literal["card", "authors"], PROMPT] = "card"
    """`card` sends the data set card's text and then the images. `authors` sends the images and
    then the authors' one line."""


class ZeroBench(Benchmark):
    title = "ZeroBench"
    tasks: ClassVar = {load.MAIN: 100, load.SUBQUESTIONS: 334}
    Settings = ZeroBenchSettings
    settings: ZeroBenchSettings
    repo = "jonathan-roberts1/zerobench"
    licence = "Gated. Its terms ask that the answers are not published and not trained on."
    citation = "ZeroBench. arXiv:2502.09696."
    judged = (JUDGED, TOLERANT)
    names: ClassVar = {load.MAIN: "main questions", load.SUBQUESTIONS: "sub-questions"}
    passes = True
    scorer_version = 3
    sample_version = 1

    def load(self, release: Release, task: str) -> Iterable[Sample]:
        return load.samples(release, task)

    def templates(self) -> dict[str, str]:
        return {"main": templates.named(f"zerobench-{self.settings.template}", self.workspace)}

    def prompt(self, sample: Sample, templates: dict[str, str]) -> Prompt:
        return Prompt("main", sample.fields, sample.images, self.settings.template == "authors")

    def params(self) -> Record:
        if self.settings.repeats > 1:
            return {"temperature": 0.7, "top_p": 0.95}
        return {"temperature": 0}

    def departures(self, task: str, templates: dict[str, str]) -> list[str]:
        found = wording.departures(templates)
        return [*found, "card's template"] if self.settings.template == "card" else found

    def scoring_departures(self) -> list[str]:
        return [] if self.judge else ["no judge"]

    @property
    def leading_metric(self) -> str:
        return JUDGED if self.judge else self.headline

    def judge_template(self) -> str:
        return templates.named("judge", self.workspace)

    def question_for_judge(
        self, sample: Sample, reply: Reply, template: str
    ) -> Question[bool] | None:
        return None if reply.truncated else grading.question(sample, reply, template)

    def score(self, sample: Sample, reply: Reply, judgement: Judgement) -> Score:
        result = score.exact(sample.answer, reply, sample.fields.get("question", ""))
        if self.judge:
            result.metrics[JUDGED] = float(bool(judgement.verdict))
        return result

    def draw_sample(self, folder: Path) -> None:
        from benchtrail.benchmarks.zerobench.sample import draw

        draw(folder)

    @classmethod
    def columns(cls, task: str, slices: Sequence[str]) -> list[Column]:
        name = "Main" if task == load.MAIN else "Sub-questions"
        return [
            Column(f"{name} (judge)", task, JUDGED, ranks=True),
            Column(f"{name} (exact)", task, "accuracy", ranks=True),
            Column(f"{name} (tolerant)", task, TOLERANT),
            *([Column("", task, "pass")] if task == load.MAIN else []),
        ]
