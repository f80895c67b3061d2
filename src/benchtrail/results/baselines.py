"""The free checks: what always giving the commonest answer scores, and where choices pile up."""

import math
import re
from collections import Counter, defaultdict

from benchtrail.benchmarks.base import Benchmark, Choice
from benchtrail.benchmarks.metrics import JUDGED
from benchtrail.data.release import Sample
from benchtrail.provenance.facts import Baseline, PositionBias
from benchtrail.results import stats
from benchtrail.results.numbers import ALL, NumberId
from benchtrail.results.rows import Row, Scored
from benchtrail.results.scores import Scores

GIVES_NOTHING_AWAY = re.compile(r"[A-Z]|(?i:true|false|yes|no)")
LEAST_EXCESS = 0.15  # over both chance and the share of right answers in that position
FEWEST_ALIKE = 4


class Checks:
    def __init__(self, kind: Benchmark) -> None:
        self._kind = kind
        self._lines: dict[str, list[tuple[Scored, list[str]]]] = defaultdict(list)
        self._choices: list[tuple[Choice, list[str]]] = []

    def add(self, sample: Sample, line: Scored, choice: Choice | None) -> None:
        answers = self._kind.answers(sample)
        self._lines[line.task].append((line, answers))
        if choice and choice.chosen in choice.labels and not line.repeat:
            self._choices.append((choice, answers))

    def baselines(self) -> dict[str, Baseline]:
        return {task: self._baseline(task, lines) for task, lines in self._lines.items()}

    def pile(self) -> PositionBias | None:
        """The position that is chosen far more often than it is right, if there is one."""
        if not (total := len(self._choices)):
            return None
        label, chosen = Counter(str(choice.chosen) for choice, _ in self._choices).most_common(1)[0]
        gaps = [(choice.chosen == label) - (label in right) for choice, right in self._choices]
        right = chosen - sum(gaps)
        chance = sum(1 / len(choice.labels) for choice, _ in self._choices)
        positions = max(len(choice.labels) for choice, _ in self._choices)
        is_clear = stats.paired_p(gaps) * positions < stats.SIGNIFICANCE
        is_large = chosen - max(right, chance) >= LEAST_EXCESS * total
        is_pile = is_large and (is_clear or chosen == total >= FEWEST_ALIKE)
        return PositionBias(label, chosen, right, total) if is_pile else None

    def _baseline(self, task: str, lines: list[tuple[Scored, list[str]]]) -> Baseline:
        counts = Counter(one for _, answers in lines for one in {*map(str.casefold, answers)})
        commonest = min(counts, key=lambda one: (-counts[one], one), default="")
        metric = JUDGED if JUDGED in lines[0][0].metrics else self._kind.headline
        own = [_with_score(line, line.metrics.get(metric, line.score)) for line, _ in lines]
        blind = [_with_score(line, commonest in map(str.casefold, right)) for line, right in lines]
        model, always = (Scores(type(self._kind), side) for side in (own, blind))
        number_id = NumberId(task, ALL, self._kind.headline)
        paired, number = model.against(always, number_id), always.number(number_id)
        assert paired
        written = next((a for _, right in lines for a in right if a.casefold() == commonest), "")
        is_position = any(written in choice.labels for choice, _ in self._choices)
        return Baseline(
            round(number.value, 4),
            round(number.low, 4) if math.isfinite(number.high - number.low) else None,
            round(number.high, 4) if math.isfinite(number.high - number.low) else None,
            is_beaten=paired.difference.value > 0 and paired.p_value < stats.SIGNIFICANCE,
            # Receipts are published, and some benchmarks' answers must not be.
            answer=written if is_position or GIVES_NOTHING_AWAY.fullmatch(written) else None,
        )


def _with_score(line: Scored, score: float) -> Row:
    which = line.task, line.sample_id, line.repeat
    return Row(Scored(*which, "ok", None, float(score), {}, {}, line.slices, line.cluster))
