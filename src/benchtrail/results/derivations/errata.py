"""The headline against corrected references, without the samples that are excluded."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Self

from msgspec import structs

from benchtrail.benchmarks.base import Benchmark, Score
from benchtrail.benchmarks.errata import Erratum
from benchtrail.benchmarks.metrics import Metric
from benchtrail.data.release import SampleKey
from benchtrail.provenance import dag
from benchtrail.provenance.jobs import AnyJob
from benchtrail.results.derivations.base import Derivation, Explanation, Outcome, stored
from benchtrail.results.numbers import Number, NumberId
from benchtrail.results.rows import in_words, quoted
from benchtrail.results.scores import Observation, Scores
from benchtrail.results.scoring import Answered, Scoring

PREFIX = "corrected_"


class Errata(Derivation):
    name = "errata"
    title = "With errata"

    @classmethod
    def check(cls, job: AnyJob) -> None:
        if job.settings.errata_rows:
            applied(Scoring(job))

    @classmethod
    def record(cls, scoring: Scoring) -> None:
        if not scoring.job.settings.errata_rows:
            return
        kind, errata = scoring.job.kind, applied(scoring)
        followed = _followed(scoring, errata)
        for line, answered in scoring.scored():
            erratum = errata.get(line.key)
            if erratum and not erratum.answer:
                continue
            score, metrics = line.score, line.metrics
            if erratum and erratum.answer and line.status != "failed":
                result = _rescored(kind, answered, erratum.answer)
                score, metrics = result.score, result.metrics
            for name in followed:
                value = score if name == kind.headline else metrics[name]
                line.metrics[PREFIX + name] = float(value)
        for _, erratum in sorted(errata.items()):
            scoring.facts.errata.setdefault(erratum.task, []).append(erratum)

    def metrics(self) -> dict[str, Metric]:
        if not self.trail.settings(dag.SCORE).errata_rows:
            return {}
        return self.like_headline(PREFIX) | self.like_headline(PREFIX, self.trail.kind.headline)

    def follows_judge(self, metric: str) -> bool:
        return metric.removeprefix(PREFIX) in self.trail.kind.judged

    def observe(self, metric: str, scores: Scores) -> Iterable[Observation]:
        return stored(metric, scores)

    def explain(self, metric: str, observation: Observation) -> Explanation:
        row, value, _ = observation
        if not (erratum := self._errata.get(row.scored.key)):
            verdict = self.verdict(row, metric.removeprefix(PREFIX))
            return Explanation(Outcome.of(value), f"With no erratum: {verdict}.")
        if self.trail.withholds:
            return Explanation(Outcome.of(value), f"By its erratum: {in_words(value)}.")
        said = "The reply" if row.scored.extracted is None else quoted(row.scored.extracted)
        words = f"{said} is {in_words(value)}, as this sample is {erratum.words}"
        return Explanation(Outcome.of(value), words, erratum.answer)

    def notes(self, task: str, numbers: dict[NumberId, Number]) -> list[str]:
        own = self._of_task(task).values()
        excluded = sum(erratum.answer is None for erratum in own)
        return [f"errata ({len(own) - excluded:,} corrected, {excluded:,} excluded)"]

    def remarks(self) -> dict[SampleKey, str]:
        errata = {} if self.trail.withholds else self._errata
        return {key: erratum.words for key, erratum in errata.items()}

    def changes(self, older: Self, task: str) -> Iterator[str]:
        old, new, remarks = older._of_task(task), self._of_task(task), self.remarks()
        for key in sorted(key for key in old | new if old.get(key) != new.get(key)):
            if key not in new:
                yield f"sample {key[1]} is as released again"
            elif key in remarks:
                yield f"sample {key[1]} is {remarks[key]}"
            else:
                yield f"sample {key[1]} has a new erratum"

    @cached_property
    def _errata(self) -> dict[SampleKey, Erratum]:
        by_task = self.trail.facts(dag.SCORE).errata.values()
        return {(each.task, each.sample_id): each for own in by_task for each in own}

    def _of_task(self, task: str) -> dict[SampleKey, Erratum]:
        tasks = self.trail.tasks_behind(task)
        return {key: erratum for key, erratum in self._errata.items() if key[0] in tasks}


def applied(scoring: Scoring) -> dict[SampleKey, Erratum]:
    """Raises for a row that names no sample, or whose answer the scorer cannot read."""
    job = scoring.job
    errata = job.project.errata(job.base)
    return errata.applied(job.kind, scoring.samples, scoring.ids()) if errata else {}


def _followed(scoring: Scoring, errata: dict[SampleKey, Erratum]) -> list[str]:
    """Judgements that were made without the corrections give no corrected judged score."""
    kind = scoring.job.kind
    if kind.leading_metric == kind.headline:
        return [kind.headline]
    corrected = {key for key, erratum in errata.items() if erratum.answer}
    judgements = (answered.judged for line, answered in scoring.scored() if line.key in corrected)
    are_judged = all(judged and judged.corrected for judged in judgements)
    return [kind.headline, kind.leading_metric] if are_judged else [kind.headline]


def _rescored(kind: Benchmark, answered: Answered, answer: str) -> Score:
    sample, response, judged = answered
    if judged and judged.corrected:
        judged = structs.replace(judged.corrected, extraction=judged.extraction)
    return Answered(replace(sample, answer=answer), response, judged).score(kind)
