"""A benchmark made of the user's own table, without code."""

from collections.abc import Iterable
from contextlib import suppress

from benchtrail.benchmarks import grading
from benchtrail.benchmarks.base import Benchmark, Judgement, Prompt, Reply, Score
from benchtrail.benchmarks.custom import load, score
from benchtrail.benchmarks.custom.settings import CustomSettings
from benchtrail.data.release import Release, Sample
from benchtrail.data.rows import column_name, is_nested
from benchtrail.errors import BenchtrailError
from benchtrail.inference.judging import Question
from benchtrail.records import Record
from benchtrail.templates import chosen, fields_in, fill, named


class CustomBenchmark(Benchmark):
    Settings = CustomSettings
    settings: CustomSettings
    scorer_version = 2

    def load(self, release: Release, task: str) -> Iterable[Sample]:
        return load.samples(release, self.settings, self._used)

    @property
    def _used(self) -> set[str]:
        """The fields of the prompt. If that cannot be read, `render` says so, with its place."""
        own = self.settings.prompt
        with suppress(BenchtrailError):
            texts = [chosen(own, self.workspace)] if own else self.templates().values()
            return set().union(*map(fields_in, texts))
        return set()

    def data_options(self) -> Record:
        nested = sorted(filter(is_nested, self._used))
        return super().data_options() | ({"nested": nested} if nested else {})

    def templates(self) -> dict[str, str]:
        return {role: named(name, self.workspace) for role, name in self._templates.items()}

    @property
    def _templates(self) -> dict[str, str]:
        settings = self.settings
        choice = "custom-choices" if settings.multiple else "custom-choice"
        if settings.scorer == "auto" and not settings.prompt:
            return {"main": "custom", "choice": choice}
        return {"main": choice if settings.scorer == "choice" else "custom"}

    def prompt(self, sample: Sample, templates: dict[str, str]) -> Prompt:
        role = "choice" if "choice" in templates and sample.fields["options"] else "main"
        used = fields_in(templates[role])
        file = f"config/prompts/{self._templates[role]}.txt"
        if "." in (answer := column_name(self.settings.columns.answer)) and answer in used:
            raise BenchtrailError(f"a prompt cannot show the answer. Take {{{answer}}} out of it.")
        if not used <= sample.fields.keys():  # raises here, where every column can be suggested
            where = "`prompt`" if self.settings.prompt else file
            fill(templates[role], sample.fields, f"{where}, for sample {sample.sample_id}")
        # Another column may give the answer away, so a prompt keeps only those that it uses.
        fields = {k: v for k, v in sample.fields.items() if k in used | {"question", "options"}}
        if fields["options"] and "options" not in used and not any("option " in u for u in used):
            fields["question"] += f"\n{fields['options']}"
        prompt = Prompt(role, fields, sample.images, interleave=self.settings.interleave)
        if not sample.images and not self.settings.text_only:
            prompt.departures.append("some samples have no image")
        return prompt

    @property
    def slices_show_answers(self) -> bool:
        sliced = map(column_name, self.settings.slices or ())
        return column_name(self.settings.columns.answer) in sliced

    def judge_template(self) -> str:
        return named("judge", self.workspace)

    def question_for_judge(
        self, sample: Sample, reply: Reply, template: str
    ) -> Question[bool] | None:
        return grading.question(sample, reply, template)

    def score(self, sample: Sample, reply: Reply, judgement: Judgement) -> Score:
        return score.score(self.settings, sample, reply, judgement)
