"""The verdicts of the harness that saved a model's replies."""

from collections.abc import Iterable

from benchtrail.benchmarks.metrics import Metric
from benchtrail.results.derivations.base import Derivation, Explanation, Outcome, stored
from benchtrail.results.numbers import Number, NumberId
from benchtrail.results.rows import in_words
from benchtrail.results.scores import Observation, Scores
from benchtrail.results.scoring import Scoring

IMPORTED = "imported_accuracy"


class Imports(Derivation):
    name = "predictions"
    title = "By the harness that saved the replies"

    @classmethod
    def record(cls, scoring: Scoring) -> None:
        job = scoring.job
        if job.project.config.models[job.model].predictions is not None:
            for line, answered in scoring.scored():
                if answered.response.imported_verdict is not None:
                    line.metrics[IMPORTED] = answered.response.imported_verdict

    def metrics(self) -> dict[str, Metric]:
        return {IMPORTED: Metric("imported accuracy")} if self.trail.is_imported else {}

    def observe(self, metric: str, scores: Scores) -> Iterable[Observation]:
        return stored(metric, scores)

    def explain(self, metric: str, observation: Observation) -> Explanation:
        row, value, _ = observation
        words = f"By its harness: {in_words(value)}. By our scorer: {row.verdict}."
        return Explanation(Outcome.of(value), words)

    def follows_judge(self, metric: str) -> bool:
        return False

    def notes(self, task: str, numbers: dict[NumberId, Number]) -> list[str]:
        return ["graded by the harness that saved it"]
