"""A cell is one model on one benchmark."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple, Self

from benchtrail.benchmarks.base import AVERAGE, metric_of, ranking_metrics
from benchtrail.benchmarks.metrics import Metric
from benchtrail.config.schema import PANEL, Prices, Role
from benchtrail.core import records
from benchtrail.data.release import SampleKey
from benchtrail.inference.replies import Usage
from benchtrail.provenance import dag
from benchtrail.provenance.facts import Departure, ReplyFacts
from benchtrail.provenance.settings import CellSettings
from benchtrail.results.derivations.base import Derivation, Explanation, Outcome
from benchtrail.results.entry import Entry, Part
from benchtrail.results.numbers import ALL, Number, NumberId, Paired
from benchtrail.results.rows import Row
from benchtrail.results.scores import Observation, Scores
from benchtrail.results.trail import Trail


class Spending(NamedTuple):
    usage: Usage
    cost: float | None  # where prices are known


class Derived(NamedTuple):
    """A value of a derived metric."""

    derivation: Derivation
    metric: str
    observation: Observation


class Cell(Entry):
    def __init__(
        self, trail: Trail, settings: CellSettings, known: Iterable[type[Derivation]] = ()
    ) -> None:
        super().__init__(trail.benchmark, trail.model, settings)
        self.trail, self.kind = trail, trail.kind
        self.derivations = [each for make in known if (each := make(trail)).metrics()]
        self._derived = {name: each for each in self.derivations for name in each.metrics()}

    @property
    def cells(self) -> list["Cell"]:
        return [self]

    @property
    def with_controls(self) -> list["Cell"]:
        """A control is a cell too, though no board has it."""
        return [self, *(Cell(trail, self.settings) for trail in self.trail.with_controls[1:])]

    @cached_property
    def digest(self) -> str:
        receipts = (trail.receipt(dag.SCORE) for trail in self.trail.with_controls)
        files = [part for receipt in receipts for part in (receipt.read, receipt.wrote)]
        settings = [setting for each in self.derivations for setting in each.settings()]
        return records.digest([*files, *settings])[:16]

    @property
    def headlines(self) -> list[NumberId]:
        tasks = (task for task in self.trail.tasks if task != AVERAGE)
        return [NumberId(task, ALL, self.kind.headline) for task in tasks]

    @cached_property
    def scores(self) -> Scores:
        scores = Scores(self.kind, self.trail.rows)
        for name, derivation in self._derived.items():
            scores.derive(name, self.metric(name), derivation.observe(name, scores))
        return scores

    def recompute(self) -> dict[NumberId, Number]:
        found: dict[NumberId, Number] = {}
        for metric in self.scores.own_metrics():
            found |= self.scores.numbers(metric)
        for metric, derivation in self._derived.items():
            found |= derivation.numbers(metric, self.scores)
        return dict(sorted(found.items()))

    def derived(self) -> dict[Row, list[Derived]]:
        """The values that are listed under each row."""
        found: dict[Row, list[Derived]] = {row: [] for row in self.trail.rows}
        for metric, derivation in self._derived.items():
            for observations in self.scores.observed(metric).values():
                for observation in observations:
                    found[observation.row].append(Derived(derivation, metric, observation))
        return found

    def explain(self, metric: str, observation: Observation) -> Explanation:
        if derivation := self.derivation_of(metric):
            return derivation.explain(metric, observation)
        declared = self.metric(metric)
        # An error or a cost does not say whether a reply is right.
        is_verdict = declared.aggregation == "share" and declared.higher_is_better
        outcome = Outcome.of(observation.value if is_verdict else observation.row.scored.score)
        return Explanation(outcome, "")

    def remarks(self) -> dict[SampleKey, dict[str, str]]:
        """By sample, and by the derivation's name."""
        found: dict[SampleKey, dict[str, str]] = {}
        for derivation in self.derivations:
            for key, words in derivation.remarks().items():
                found.setdefault(key, {})[derivation.name] = words
        return found

    def parts(self, number_id: NumberId) -> list[Part]:
        return [Part(self, number_id)]

    def derivation_of(self, metric: str) -> Derivation | None:
        return self._derived.get(metric)

    def trails(self, metric: str) -> list[Trail]:
        derivation = self.derivation_of(metric)
        return derivation.trails(metric) if derivation else [self.trail]

    def metric(self, name: str) -> Metric:
        derivation = self.derivation_of(name)
        return derivation.metrics()[name] if derivation else metric_of(self.kind, name)

    def leads(self, metric: str) -> bool:
        return any(metric == self.ranks_by(task) for task in self.trail.tasks)

    def ranks_by(self, task: str) -> str | None:
        """The first of the benchmark's ranking metrics that it has."""
        ranking = ranking_metrics(self.kind, task)
        return next((name for name in ranking if NumberId(task, ALL, name) in self.numbers), None)

    def data(self, task: str) -> str:
        return self.trail.data(task)

    def departures(self, task: str) -> list[Departure]:
        own = [Departure(f"the control {self.trail.control.name}")] if self.trail.control else []
        return [*self.trail.departures(task), *own]

    def against(self, other: Self, number_id: NumberId) -> Paired | None:
        derivation = self.derivation_of(number_id.metric)
        if derivation and not derivation.is_paired:
            return None
        return self.scores.against(other.scores, number_id)

    def spending(self) -> dict[Role, Spending]:
        replies: dict[Role, ReplyFacts | None] = {Role.MODEL: self.trail.facts(dag.INFER)}
        if dag.JUDGE in self.trail.steps:
            replies |= {role: self.trail.facts(dag.JUDGE).of_role(role) for role in PANEL}
        return {
            role: Spending(facts.usage, self._cost(role, facts.usage))
            for role, facts in replies.items()
            if facts and facts.usage
        }

    def _cost(self, role: Role, usage: Usage) -> float | None:
        if usage.get("costed") == usage["requests"]:  # the provider's own word
            return round(usage["cost"], 6)
        if role not in self.settings.prices or usage["unmetered"]:
            return None
        return round(Prices(**self.settings.prices[role]).cost(usage), 6)
