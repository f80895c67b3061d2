"""A benchmark made of the user's own table, without code."""

from collections.abc import Iterable

from benchtrail.benchmarks import grading
from benchtrail.benchmarks.base import Benchmark, Judgement, Prompt, Reply, Score
from benchtrail.benchmarks.custom import load, score
from benchtrail.benchmarks.custom.settings import CustomSettings
from benchtrail.data.release import Release, Sample
from benchtrail.data.rows import column_name
from benchtrail.inference.judging import Question
from benchtrail.templates import fields_in, fill, named


class CustomBenchmark(Benchmark):
    Settings = CustomSettings
    settings: CustomSettings

    def load(self, release: Release, task: str) -> Iterable[Sample]:
        return load.samples(release, self.settings)

    def templates(self) -> dict[str, str]:
        return {"main": named(self._template, self.workspace)}

    @property
    def _template(self) -> str:
        return "custom-choice" if self.settings.scorer == "choice" else "custom"

    def prompt(self, sample: Sample, templates: dict[str, str]) -> Prompt:
        used = fields_in(templates["main"])
        if not used <= sample.fields.keys():  # raises here, where every column can be suggested
            where = "`prompt`" if self.settings.prompt else f"config/prompts/{self._template}.txt"
            fill(templates["main"], sample.fields, f"{where}, for sample {sample.sample_id}")
        # Another column may give the answer away, so a prompt keeps only those that it uses.
        fields = {k: v for k, v in sample.fields.items() if k in used | {"question", "options"}}
        if fields["options"] and "options" not in used and not any("option " in u for u in used):
            fields["question"] += f"\n{fields['options']}"
        prompt = Prompt("main", fields, sample.images)
        if not sample.images and not self.settings.text_only:
            prompt.departures.append("some samples have no image")
        return prompt

    @property
    def slices_show_answers(self) -> bool:
        sliced = map(column_name, self.settings.slices or ())
        return column_name(self.settings.columns.answer) in sliced

    def judge_template(self) -> str:
        return named("judge", self.workspace)

    def question_for_judge(self, sample: Sample, reply: Reply, template: str) -> Question | None:
        return grading.question(sample, reply, template)

    def score(self, sample: Sample, reply: Reply, judgement: Judgement) -> Score:
        return score.score(self.settings, sample, reply, judgement)
