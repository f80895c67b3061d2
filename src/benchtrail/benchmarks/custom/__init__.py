"""A benchmark made of the user's own table, without code."""

from collections.abc import Iterable

from benchtrail.benchmarks import grading
from benchtrail.benchmarks.base import Judgement, Prompt, Reply, Score
from benchtrail.benchmarks.custom import load, prompt, score
from benchtrail.benchmarks.custom.settings import CustomSettings
from benchtrail.benchmarks.custom.table import TableBenchmark
from benchtrail.config.templates import named
from benchtrail.data.release import Release, Sample
from benchtrail.data.rows import loose_name
from benchtrail.inference.judging import Question


class CustomBenchmark(TableBenchmark):
    Settings = CustomSettings
    settings: CustomSettings
    has_authors_rule = False
    scorer_version = 3

    def table(self, task: str) -> CustomSettings:
        return self.settings

    def load(self, release: Release, task: str) -> Iterable[Sample]:
        return load.samples(release, self.settings, self._used)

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
        shown = (
            "`prompt`" if self.settings.prompt else f"config/prompts/{self._templates[role]}.txt"
        )
        return prompt.build(sample, templates, role, self.settings, shown)

    @property
    def slices_show_answers(self) -> bool:
        sliced = map(loose_name, self.settings.slices or ())
        return loose_name(self.settings.columns.answer) in sliced

    def judge_template(self) -> str:
        return named("judge", self.workspace)

    def question_for_judge(
        self, sample: Sample, reply: Reply, template: str
    ) -> Question[bool] | None:
        return grading.question(sample, reply, template)

    def score(self, sample: Sample, reply: Reply, judgement: Judgement) -> Score:
        return score.score(self.settings, sample, reply, judgement)
