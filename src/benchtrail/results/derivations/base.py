"""What a derivation is: each sample's value of some metrics, and the rows that it came from.

Intervals, paired tests, `trace`, `diff`, audits and the page follow from `metrics`, `observe` and
`explain`. The other methods are for a derivation that has more to store or to say.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import ClassVar, Literal, NamedTuple, Self

from benchtrail.benchmarks.base import metric_of
from benchtrail.benchmarks.metrics import Metric
from benchtrail.data.release import SampleKey
from benchtrail.provenance import dag
from benchtrail.provenance.jobs import AnyJob
from benchtrail.results.numbers import Number, NumberId
from benchtrail.results.rows import Row, in_words
from benchtrail.results.scores import Observation, Scores
from benchtrail.results.scoring import Scoring
from benchtrail.results.trail import Trail


class Outcome(NamedTuple):
    """What an observation counts as, and whether that is good."""

    name: str
    tone: Literal["right", "partial", "wrong"]

    @classmethod
    def of(cls, score: float) -> Self:
        if 0 < score < 1:
            return cls("partial", "partial")
        return cls("right", "right") if score >= 1 else cls("wrong", "wrong")


class Explanation(NamedTuple):
    outcome: Outcome
    words: str  # whole sentences
    reference: str | None = None  # where it is not the released one


class Derivation(ABC):
    name: ClassVar[str]
    title: ClassVar[str]  # heads its numbers
    is_paired: ClassVar[bool] = True  # its numbers are means, which can be tested by sample
    since: ClassVar[str] = "0.1.0"  # an audit does not expect it of an earlier release's results

    def __init__(self, trail: Trail) -> None:
        self.trail = trail

    @abstractmethod
    def metrics(self) -> dict[str, Metric]:
        """By name, the chief one first. Empty if the receipts show that the cell has none."""

    @abstractmethod
    def observe(self, metric: str, scores: Scores) -> Iterable[Observation]: ...

    @abstractmethod
    def explain(self, metric: str, observation: Observation) -> Explanation: ...

    @classmethod  # noqa: B027
    def check(cls, job: AnyJob) -> None:
        """Raises for input that would fail the scoring job, before anything is bought."""

    @classmethod  # noqa: B027
    def record(cls, scoring: Scoring) -> None:
        """Stores with the scores whatever `observe` needs of the texts, which a bundle may
        withhold. It stores nothing unless the config asks for the derivation."""

    def numbers(self, metric: str, scores: Scores) -> dict[NumberId, Number]:
        return scores.numbers(metric)

    def settings(self) -> list[str]:
        """What decides which metrics it has, though no file of scores shows it."""
        return []

    def faults(self, observation: Observation) -> set[str]:
        """Which of a number's counts of faulty replies it adds to."""
        return {row.scored.status for row in observation.rows if row.scored.status != "ok"}

    def trails(self, metric: str) -> list[Trail]:
        """Those whose replies the metric comes from."""
        return [self.trail]

    def follows_judge(self, metric: str) -> bool:
        return self.headline in self.trail.kind.judged

    def notes(self, task: str, numbers: dict[NumberId, Number]) -> list[str]:
        """What it adds to the protocol of its numbers."""
        return []

    def remarks(self) -> dict[SampleKey, str]:
        """What holds of single samples whichever model is asked, to follow "this sample is"."""
        return {}

    def cautions(self, task: str, title: str, numbers: dict[NumberId, Number]) -> Iterable[str]:
        """Each follows the model's name, and calls the task `title`."""
        return ()

    def changes(self, older: Self, task: str) -> Iterable[str]:
        """How its own input changed between two versions."""
        return ()

    @cached_property
    def headline(self) -> str:
        """The metric that it follows."""
        return self.trail.facts(dag.SCORE).leading_metric or self.trail.kind.headline

    def like_headline(self, prefix: str, metric: str = "") -> dict[str, Metric]:
        followed = metric or self.headline
        name = prefix + followed
        return {name: replace(metric_of(self.trail.kind, followed), title=name.replace("_", " "))}

    def score(self, row: Row, metric: str = "") -> float:
        """By the headline, or by another of the scorer's metrics."""
        followed, line = metric or self.headline, row.scored
        return line.score if followed == self.trail.kind.headline else line.metrics[followed]

    def verdict(self, row: Row, metric: str = "") -> str:
        """That score, for the middle of a sentence."""
        if (metric or self.headline) == self.trail.kind.headline:
            return row.verdict
        return f"{in_words(self.score(row, metric))}, by the judge"


def stored(metric: str, scores: Scores) -> Iterable[Observation]:
    """Of a metric that `record` put into the lines."""
    for rows in scores.rows.values():
        for row in rows:
            if metric in row.scored.metrics:
                yield Observation(row, row.scored.metrics[metric], (row,))
