"""Whether a model stays right, and stays with its choice, as the options move."""

from collections import defaultdict
from collections.abc import Iterator

from benchtrail.benchmarks.controls import ROTATE
from benchtrail.benchmarks.metrics import Metric
from benchtrail.core.errors import counted
from benchtrail.results.derivations.base import Derivation, Explanation, Outcome
from benchtrail.results.numbers import ALL, Number, NumberId
from benchtrail.results.scores import Observation, Scores
from benchtrail.results.trail import Trail

PREFIX, CONSISTENCY = "circular_", "consistency"
SAME, CHANGED = Outcome("consistent", "right"), Outcome("inconsistent", "wrong")


class Rotation(Derivation):
    name = ROTATE.name
    title = "With the options rotated"

    def metrics(self) -> dict[str, Metric]:
        if ROTATE not in self.trail.controls:
            return {}
        return self.like_headline(PREFIX) | {CONSISTENCY: Metric(CONSISTENCY)}

    def observe(self, metric: str, scores: Scores) -> Iterator[Observation]:
        """A sample that was left alone has one pass, and tells nothing about consistency."""
        rotated = defaultdict(list)
        for row in self.trail.controls[ROTATE].rows:
            line = row.scored
            rotated[line.task, ROTATE.released_id(line.sample_id), line.repeat].append(row)
        for row in self.trail.rows if rotated else ():
            line = row.scored
            passes = (row, *rotated[line.task, str(line.sample_id), line.repeat])
            if metric != CONSISTENCY:
                yield Observation(row, min(map(self.score, passes)), passes)
            elif len(passes) > 1:
                chosen = {each.scored.chosen for each in passes}
                yield Observation(row, float(len(chosen) == 1 and None not in chosen), passes)

    def explain(self, metric: str, observation: Observation) -> Explanation:
        row, value, passes = observation
        orders = f"{len(passes)} orders of the options"
        if len(passes) == 1:
            return Explanation(Outcome.of(value), f"With nothing to rotate: {self.verdict(row)}.")
        if metric != CONSISTENCY:
            right = sum(self.score(each) == 1 for each in passes)
            return Explanation(Outcome.of(value), f"Right in {right} of {orders}.")
        chosen = [each.scored.chosen or "none" for each in passes]
        named = f"{', '.join(chosen)}, by the released labels"
        if self.trail.withholds:
            named = counted(len(set(chosen)), "answer")
        return Explanation(SAME if value else CHANGED, f"In {orders}, it gave {named}.")

    def trails(self, metric: str) -> list[Trail]:
        return [self.trail, self.trail.controls[ROTATE]]

    def notes(self, task: str, numbers: dict[NumberId, Number]) -> list[str]:
        asked = numbers[NumberId(task, ALL, self.trail.kind.headline)].n
        ids = (NumberId(name, ALL, CONSISTENCY) for name in self.trail.tasks_behind(task))
        alone = asked - sum(numbers[each].n for each in ids if each in numbers)
        return [
            *(departure.words for departure in self.trail.controls[ROTATE].departures(task)),
            f"options rotated ({alone:,} of {counted(asked, 'sample')} left alone)",
        ]
