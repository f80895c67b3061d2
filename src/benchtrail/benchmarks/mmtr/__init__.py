"""MMTR-Bench: recovering text that was masked on a page."""

import math
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Annotated, ClassVar

from benchtrail.benchmarks import wording
from benchtrail.benchmarks.base import Benchmark, Column, Judgement, Prompt, Reply, Score
from benchtrail.benchmarks.metrics import Metric
from benchtrail.benchmarks.mmtr import authors, load, score
from benchtrail.config import templates
from benchtrail.config.schema import JUDGE, JudgedSettings, Text, WordedSettings
from benchtrail.core.records import Record
from benchtrail.data.images import refs
from benchtrail.data.release import Release, Sample
from benchtrail.inference.judging import Question

MOST_BASE64 = 8 * 1024**2
PARTS = ("judge", "embedder")


class MMTRSettings(JudgedSettings, WordedSettings):
    embedder: Annotated[Text | None, JUDGE] = None
    """A sentence-transformers model (a Hub id, `id@revision` or a folder), which needs the
    `embeddings` extra, or an id under `judges` that serves `/embeddings`."""


class MMTRBench(Benchmark):
    title = "MMTR-Bench"
    tasks: ClassVar = {"test": 2771}
    Settings = MMTRSettings
    settings: MMTRSettings
    repo = "MMTR-Bench/MMTR-Bench-Dataset"
    licence = "Apache-2.0."
    citation = "MMTR-Bench: Multimodal Masked Text Reconstruction Benchmark. arXiv:2604.21277."
    authors_repository = authors.REPOSITORY
    published = authors.RESULTS
    headline = "score"
    declared_metrics: ClassVar = {
        "em": Metric("exact match"),
        "anls": Metric("edit similarity"),
        "rouge_l": Metric("ROUGE-L"),
    }
    judged = ("score", "similarity")
    scorer_version = 2
    sample_version = 1

    def load(self, release: Release, task: str) -> Iterable[Sample]:
        return load.samples(release)

    def templates(self) -> dict[str, str]:
        return {"main": self.authors_texts.get("main") or templates.named("mmtr", self.workspace)}

    def options(self, mark: str) -> Record:
        found = super().options(mark)
        if self.authors and mark == JUDGE:
            found["wording"] = self.authors.wording.files[authors.EVALUATION]
        return found

    def prompt(self, sample: Sample, templates: dict[str, str]) -> Prompt:
        images = sample.images
        count = len(sample.images)
        if sum(refs.base64_length(image["bytes"]) for image in images) > MOST_BASE64:
            side = min(1024, max(512, int(1500 / math.sqrt(count))))  # the authors' own rule
            quality = max(50, min(75, 85 - 2 * count))
            images = [
                refs.derive(i, to=refs.within(refs.size(i), side), encoding="jpeg", quality=quality)
                for i in images
            ]
        return Prompt("main", {}, images, images_first=False)

    def params(self) -> Record:
        return {}

    def authors_params(self) -> Record:
        return {"reasoning_effort": "high"}  # not a default, since most endpoints refuse it

    def departures(self, task: str, templates: dict[str, str]) -> list[str]:
        return wording.departures(templates, theirs=self.authors_texts.values())

    def scoring_departures(self) -> list[str]:
        return [f"no {role}" for role in PARTS if not getattr(self, role)]

    @property
    def embedder(self) -> str | None:
        return self.settings.embedder

    def judge_template(self) -> str:
        is_users = not self.settings.wording and self.has_edited("mmtr-judge")
        theirs = None if is_users else self.authors_texts.get("judge")
        return theirs or templates.named("mmtr-judge", self.workspace)

    def judge_params(self) -> Record:
        return {"temperature": 0.01, "max_tokens": 16}

    def question_for_judge(
        self, sample: Sample, reply: Reply, template: str
    ) -> Question[bool] | None:
        theirs = self.authors_texts
        system = theirs["judge-system"] if template == theirs.get("judge") else None
        return score.question(sample.slices["level"], sample.answer, reply.text, template, system)

    def texts_to_compare(self, sample: Sample, reply: Reply) -> list[str] | None:
        level = sample.slices["level"]
        return score.texts_to_compare(
            level, sample.answer, reply.text, self.authors_texts.get(level)
        )

    def score(self, sample: Sample, reply: Reply, judgement: Judgement) -> Score:
        level = sample.slices["level"]
        return score.score(level, sample.answer, reply.text, judgement, bool(self.embedder))

    def draw_sample(self, folder: Path) -> None:
        from benchtrail.benchmarks.mmtr.sample import draw

        draw(folder)

    @classmethod
    def title_of(cls, column: Column, departures: Collection[str]) -> str:
        """The authors' Final is the formula with both."""
        lacking = [role for role in PARTS if f"no {role}" in departures]
        return f"Score without {' or '.join(lacking)}" if column.ranks and lacking else column.title

    @classmethod
    def columns(cls, task: str, slices: Sequence[str]) -> list[Column]:
        return [
            Column("Single-page", task, "score", "pages=single"),
            Column("Multi-page", task, "score", "pages=multi"),
            *(Column(level, task, "score", f"level={level}") for level in load.LEVELS),
            Column("Final", task, "score", ranks=True),
        ]
