"""A judge's verdicts against people's labels: its agreement, and the accuracy that follows."""

import itertools
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Self

from benchtrail.benchmarks import labels, sheets
from benchtrail.benchmarks.labels import LabelRow, ReplyId
from benchtrail.benchmarks.metrics import JUDGED, Metric
from benchtrail.core import layout, records
from benchtrail.core.errors import counted
from benchtrail.data.rows import Fault
from benchtrail.provenance import dag
from benchtrail.provenance.facts import LabelFacts
from benchtrail.results import stats
from benchtrail.results.derivations.base import Derivation, Explanation, Outcome
from benchtrail.results.numbers import ALL, Number, NumberId, unit_means
from benchtrail.results.rows import Scored, in_words
from benchtrail.results.scores import Observation, Scores
from benchtrail.results.scoring import Scoring

CALIBRATED, AGREEMENT, KAPPA = "calibrated_accuracy", "judge_agreement", "judge_kappa"
AGREE, DISAGREE = Outcome("agree", "right"), Outcome("disagree", "wrong")
ENOUGH_LABELS = 30


class Labels(Derivation):
    name = "labels"
    title = "The judge, against a person's labels"
    is_paired = False

    @classmethod
    def record(cls, scoring: Scoring) -> None:
        job, digests = scoring.job, {}
        if not job.settings.label_rows:
            return
        for line, (sample, response, judged) in scoring.scored():
            line.verdict = labels.verdict(type(job.kind), judged) if judged else None
            if line.verdict is not None:
                digests[ReplyId(*line.key, line.repeat)] = labels.digest(sample, response)
        grades = _Grades(scoring, digests)
        for line in scoring.lines:
            line.label = grades.right.get(ReplyId(*line.key, line.repeat))
        scoring.facts.labels = grades.facts()
        scoring.side_files |= grades.side_files()
        scoring.warnings += (
            f"{job.benchmark}/{job.model}, {task}: {counted(facts.lapsed, 'label')} lapsed, as the "
            "reply or its sample changed. `benchtrail label` draws those again."
            for task, facts in scoring.facts.labels.items()
            if facts.lapsed
        )

    def metrics(self) -> dict[str, Metric]:
        if not self.trail.settings(dag.SCORE).label_rows:
            return {}
        return {
            CALIBRATED: Metric("calibrated accuracy"),
            AGREEMENT: Metric("judge agreement"),
            KAPPA: Metric("judge's kappa", (-1, 1), aggregation="mean"),
        }

    def observe(self, metric: str, scores: Scores) -> Iterator[Observation]:
        for row in self.trail.rows:
            verdict, label = row.scored.verdict, row.scored.label
            if verdict is not None and metric == CALIBRATED:
                yield Observation(row, float(verdict if label is None else label), (row,))
            elif label is not None:
                yield Observation(row, float(label == verdict), (row,))

    def explain(self, metric: str, observation: Observation) -> Explanation:
        line, value = observation.row.scored, observation.value
        label = "It has no label" if line.label is None else f"Its label is {in_words(line.label)}"
        words = f"The judge finds the reply {in_words(bool(line.verdict))}. {label}."
        if metric != CALIBRATED:
            return Explanation(AGREE if value else DISAGREE, words)
        by = "judged" if line.label is None else "labelled"
        return Explanation(Outcome(f"{by} {in_words(value)}", Outcome.of(value).tone), words)

    def numbers(self, metric: str, scores: Scores) -> dict[NumberId, Number]:
        """For whole tasks only, since the labels were drawn from those."""
        found = {}
        for task in scores.tasks:
            behind = scores.observed(metric).items()
            lines = [each.row.scored for key, own in behind if key[0] == task for each in own]
            if estimate := _estimate(metric, lines):
                scaled = estimate.times(scores.metric(metric).scale)
                count = len({line.key for line in lines} if metric == CALIBRATED else lines)
                statuses = (line.status for line in lines)
                found[NumberId(task, ALL, metric)] = Number.of(scaled, count, statuses)
        return found

    def follows_judge(self, metric: str) -> bool:
        return True

    def notes(self, task: str, numbers: dict[NumberId, Number]) -> list[str]:
        facts = self._facts(task)
        return ["; ".join([counted(facts.used, "label"), *_doubts(facts)])] if facts else []

    def cautions(self, task: str, title: str, numbers: dict[NumberId, Number]) -> Iterator[str]:
        if (facts := self._facts(task)) and (doubts := list(_doubts(facts))):
            yield f"has {counted(facts.used, 'label')} on {title}: {'; '.join(doubts)}."
        whole = {w.metric: number for w, number in numbers.items() if w[:2] == (task, ALL)}
        judged, calibrated = whole.get(JUDGED) or whole.get("accuracy"), whole.get(CALIBRATED)
        if judged and calibrated and not calibrated.low <= judged.value <= calibrated.high:
            way = "leniently" if judged.value > calibrated.value else "harshly"
            yield (
                f"is judged {way} on {title}: the judge gives {judged.value:.1f}, and the labels "
                f"correct that to {calibrated.value:.1f} ({calibrated.interval()})."
            )

    def changes(self, older: Self, task: str) -> Iterator[str]:
        old, new = (
            [row for row in side.trail.settings(dag.SCORE).label_rows if row.task == task]
            for side in (older, self)
        )
        if old != new:
            yield f"the labels changed ({len(old):,} → {len(new):,})"
        had, has = (
            facts.lapsed if facts else 0 for facts in (older._facts(task), self._facts(task))
        )
        if has > had:
            yield f"{counted(has - had, 'label')} lapsed"

    def _facts(self, task: str) -> LabelFacts | None:
        return self.trail.facts(dag.SCORE).labels.get(task)


def _estimate(metric: str, lines: list[Scored]) -> stats.Estimate | None:
    """A unit counts as labelled if any of its replies is."""

    def means(values: Iterable[tuple[str, bool | None]]) -> list[float]:
        return list(unit_means((unit, float(bool(value))) for unit, value in values).values())

    if not (labelled := [line for line in lines if line.label is not None]):
        return None
    if metric == AGREEMENT:
        return stats.share(means((line.unit, line.label == line.verdict) for line in labelled))
    if metric == KAPPA:
        people = [float(bool(line.label)) for line in labelled]
        return stats.kappa(people, [float(bool(line.verdict)) for line in labelled])
    known = {line.unit for line in labelled}
    return stats.prediction_powered(
        means((line.unit, line.label) for line in labelled),
        means((line.unit, line.verdict) for line in labelled),
        means((line.unit, line.verdict) for line in lines if line.unit not in known),
    )


def _doubts(facts: LabelFacts) -> Iterator[str]:
    if facts.lapsed:
        yield f"{facts.lapsed:,} more lapsed, as the reply or its sample changed"
    if facts.used < ENOUGH_LABELS:
        yield f"too few labels (under {ENOUGH_LABELS})"
    if facts.used and not facts.is_random:
        yield "the labels were not drawn at random, so the correction may be biased"


class _Grades:
    """The labels that still grade the reply that they were given for.

    `replies` has a digest of each reply that has a verdict. A label whose sheet has no `draw` is
    bound to the reply that it first met, which a file beside the scores remembers.
    """

    def __init__(self, scoring: Scoring, replies: Mapping[ReplyId, str]) -> None:
        job = scoring.job
        self._replies, self._ids, self._asked = replies, scoring.ids(), scoring.samples
        self._memory = layout.graded(job.benchmark, job.model)
        self._first_met: dict[str, str] = {}
        with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
            self._first_met = json.loads((job.workspace / self._memory).read_bytes())["replies"]
        self.right: dict[ReplyId, bool] = {}
        self._places: dict[ReplyId, str] = {}
        self._drawn_as: dict[ReplyId, int | None] = {}
        self._lapsed: set[ReplyId] = set()
        self._numbers: dict[str, list[int | None]] = defaultdict(list)
        rows = job.project.labels(job.benchmark)
        sheets.each((row for row in rows if row.model == job.model), self._add, "`labels`")

    def facts(self) -> dict[str, LabelFacts]:
        order, found = dict(labels.in_order_of_draw(self._replies)), {}
        for task, numbers in sorted(self._numbers.items()):
            graded = [reply for reply in self.right if reply.task == task]
            lapsed = [reply for reply in self._lapsed - {*graded} if reply.task == task]
            # Past the start of the present draw, they may be the start of one under another limit.
            start = _unbroken(order[reply] for reply in graded)
            earlier = [self._drawn_as[reply] for reply in graded if order[reply] > start]
            is_random = all(number and number <= _unbroken(numbers) for number in earlier)
            found[task] = LabelFacts(len(graded), len(lapsed), is_random)
        return found

    def side_files(self) -> dict[str, bytes]:
        content = {"format": records.FORMAT, "replies": dict(sorted(self._first_met.items()))}
        return {self._memory: records.encode(content)} if self._first_met else {}

    def _add(self, row: LabelRow) -> None:
        if not (label := row.label) or label.task not in self._ids:
            return
        sample_id = sheets.sample_id(row.place, label.task, label.sample_id, self._ids[label.task])
        reply = ReplyId(label.task, sample_id, label.repeat)
        self._numbers[label.task].append(label.number)
        if reply[:2] not in self._asked:  # it waits, as `limit` leaves its sample out
            return
        present = self._replies.get(reply)
        name = "/".join(map(str, reply))
        if not present or (label.reply or self._first_met.setdefault(name, present)) != present:
            self._lapsed.add(reply)
        elif self.right.setdefault(reply, label.right) != label.right:
            raise Fault(f"{row.place}: {self._places[reply]} grades it otherwise. Keep one row.")
        else:
            self._places[reply], self._drawn_as[reply] = row.place, label.number


def _unbroken(numbers: Iterable[int | None]) -> int:
    """How far they count from 1 without a gap."""
    present = set(numbers)
    return next(number for number in itertools.count() if number + 1 not in present)
