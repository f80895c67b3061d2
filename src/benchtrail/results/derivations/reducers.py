"""One value from all the repeats of a sample: their majority's score, or pass@k and pass^k."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from benchtrail.benchmarks.base import Benchmark
from benchtrail.benchmarks.metrics import Metric
from benchtrail.benchmarks.reading import as_number, normalised
from benchtrail.benchmarks.reading.wrappers import formula
from benchtrail.core.errors import counted
from benchtrail.provenance import dag
from benchtrail.results.derivations.base import Derivation, Explanation, Outcome
from benchtrail.results.rows import Scored
from benchtrail.results.scores import Observation, Scores
from benchtrail.results.scoring import Answered, Scoring, reply_of


class Majority(Derivation):
    name = "majority"
    title = "By a majority of the repeats"
    since = "0.3.0"

    @classmethod
    def record(cls, scoring: Scoring) -> None:
        if cls.name not in scoring.job.settings.reduced_by:
            return
        for _, repeats in groupby(scoring.scored(), key=lambda pair: pair[0].key):
            earlier: list[_Ballot] = []  # the first for each answer
            for line, answered in repeats:
                answer = _answer(scoring.job.kind, line, answered)
                if answer is None or line.status == "failed":
                    continue
                ballot = _Ballot(scoring.job.kind, line, answered, answer)
                first = next(filter(ballot.agrees_with, earlier), ballot)
                if first is ballot:
                    earlier.append(ballot)
                line.vote = first.line.repeat

    def metrics(self) -> dict[str, Metric]:
        is_asked = self.name in self.trail.settings(dag.SCORE).reduced_by
        return self.like_headline("majority_") if is_asked and self.trail.repeats > 1 else {}

    def observe(self, metric: str, scores: Scores) -> Iterator[Observation]:
        for rows in scores.rows.values():
            votes = Counter(row.scored.vote for row in rows if row.scored.vote is not None)
            # Of equal counts, `max` gives the first, which is the answer that came first.
            winner = rows[max(votes, key=votes.__getitem__, default=0)]
            yield Observation(winner, self.score(winner) if votes else 0.0, tuple(rows))

    def explain(self, metric: str, observation: Observation) -> Explanation:
        winner, value, rows = observation
        votes = Counter(row.scored.vote for row in rows if row.scored.vote is not None)
        if not votes:
            return Explanation(Outcome.of(value), "No reply gives an answer to vote for.")
        most = votes[winner.scored.vote or 0]
        words = f"With {most} of {counted(votes.total(), 'vote')}: {self.verdict(winner)}."
        if list(votes.values()).count(most) > 1:
            words += " It wins a tie by coming first."
        if silent := len(rows) - votes.total():
            words += f" {counted(silent, 'reply', 'replies')} gave no answer."
        return Explanation(Outcome.of(value), words)

    def settings(self) -> list[str]:
        return [self.name]


class Passes(Derivation):
    name = "pass"
    title = "Right in any or in all of the repeats"

    def metrics(self) -> dict[str, Metric]:
        if not (self.settings() or self.trail.kind.passes) or self.trail.repeats == 1:
            return {}
        names = f"pass@{self.trail.repeats}", f"pass^{self.trail.repeats}", "pass@1"
        return {name: Metric(name) for name in names}

    def observe(self, metric: str, scores: Scores) -> Iterator[Observation]:
        in_any, in_all, _ = self.metrics()
        for rows in scores.rows.values():
            right = [self.score(row) == 1 for row in rows]
            values = {in_any: any(right), in_all: all(right)}
            if metric in values:  # under the first reply that decides it
                deciding = rows[right.index(values[metric])]
                yield Observation(deciding, float(values[metric]), tuple(rows))
            else:
                yield Observation(rows[0], 1 - right.count(False) / len(rows), tuple(rows))

    def explain(self, metric: str, observation: Observation) -> Explanation:
        right = sum(self.score(row) == 1 for row in observation.rows)
        words = f"Right in {right} of {len(observation.rows)} repeats."
        return Explanation(Outcome.of(observation.value), words)

    def settings(self) -> list[str]:
        return [self.name] if self.name in self.trail.settings(dag.SCORE).reduced_by else []


def _answer(kind: Benchmark, line: Scored, answered: Answered) -> str | None:
    """A judge also accepts an answer that lacks the form which the exact rule wants."""
    if line.extracted is None and line.span and kind.leading_metric != kind.headline:
        return reply_of(answered.response).text[slice(*line.span)]
    return None if line.extracted is None else str(line.extracted)


class _Ballot:
    """One reply's answer."""

    def __init__(self, kind: Benchmark, line: Scored, answered: Answered, answer: str) -> None:
        self.line = line
        self._kind = kind
        self._answered = answered
        self._answer = answer
        self._number = as_number(self._answer)
        plain = self._answer if self._number is None else f"{self._number.normalize():f}"
        self._words = set(re.findall(r"\w+", normalised(plain)))
        self._formula = formula(plain)

    def agrees_with(self, other: "_Ballot") -> bool:
        """Whether the scorer would accept one reply if the other's answer were the reference."""
        if self._answer == other._answer:
            return True
        if None not in (self._number, other._number) and self._number != other._number:
            return False  # or a tolerance would join 100 to 104, and that to 108
        is_same = self._formula == other._formula
        if self._kind.judge and self._kind.leading_metric in self._kind.judged:
            return is_same  # no judge can be asked here
        may_be = is_same or self._words <= other._words or other._words <= self._words
        if not may_be or self.line.score != other.line.score:
            return False
        return self._is_right_by(other._answer) or other._is_right_by(self._answer)

    def _is_right_by(self, answer: str) -> bool:
        sample = self._answered.sample
        try:
            sample = replace(sample, answer=self._kind.reference(sample, answer, ""))
            return self._answered._replace(sample=sample).score(self._kind).score == 1
        except Exception:  # a scorer may refuse, in its own way, what no reference could be
            return False
