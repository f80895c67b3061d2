"""The scores without images, and the gain that the images bring."""

from collections.abc import Iterator

from benchtrail.benchmarks.controls import NO_IMAGE
from benchtrail.benchmarks.metrics import JUDGED, Metric
from benchtrail.results.derivations.base import Derivation, Explanation, Outcome
from benchtrail.results.numbers import Number, NumberId, difference
from benchtrail.results.rows import in_words
from benchtrail.results.scores import Observation, Scores
from benchtrail.results.trail import Trail

PREFIX, GAIN = "no_image_", "image_gain"
BY_JUDGE = PREFIX + JUDGED
HELPED, HURT = Outcome("helped", "right"), Outcome("hurt", "wrong")
UNCHANGED = Outcome("unchanged", "partial")


class NoImage(Derivation):
    name = NO_IMAGE.name
    title = "Without images"

    def metrics(self) -> dict[str, Metric]:
        if NO_IMAGE not in self.trail.controls:
            return {}
        more = {BY_JUDGE: Metric("no image judge accuracy"), GAIN: Metric("image gain", (-1, 1))}
        own = self.like_headline(PREFIX, self.trail.kind.headline)
        return self.like_headline(PREFIX) | own | more

    def observe(self, metric: str, scores: Scores) -> Iterator[Observation]:
        for row, blind in zip(self.trail.rows, self.trail.controls[NO_IMAGE].rows, strict=True):
            if metric == GAIN:
                yield Observation(row, self.score(row) - self.score(blind), (row, blind))
            elif metric != BY_JUDGE:
                yield Observation(row, blind.scored.score, (blind,))
            elif JUDGED in blind.scored.metrics:
                yield Observation(row, blind.scored.metrics[JUDGED], (blind,))

    def explain(self, metric: str, observation: Observation) -> Explanation:
        row, value, (*_, blind) = observation
        if metric == BY_JUDGE:
            words = f"The judge finds the reply without the images {in_words(value)}."
            return Explanation(Outcome.of(value), words)
        if metric != GAIN:
            return Explanation(Outcome.of(value), f"Without the images: {blind.verdict}.")
        outcome = HELPED if value > 0 else HURT if value < 0 else UNCHANGED
        words = f"With the images: {self.verdict(row)}. Without the images: {self.verdict(blind)}."
        return Explanation(outcome, words)

    def numbers(self, metric: str, scores: Scores) -> dict[NumberId, Number]:
        """The gain has the interval of a paired difference, and the faults of the control."""
        if metric != GAIN:
            return scores.numbers(metric)
        found, headline = {}, self.headline
        for number_id, blind in scores.numbers(PREFIX + headline).items():
            with_images, without = (
                [list(scores.units(own).values()) for own in scores.strata(side)]
                for side in (number_id._replace(metric=headline), number_id)
            )
            value, low, high = difference(scores.metric(GAIN), with_images, without)
            found[number_id._replace(metric=GAIN)] = blind._replace(value=value, low=low, high=high)
        return found

    def faults(self, observation: Observation) -> set[str]:
        return super().faults(observation._replace(rows=observation.rows[-1:]))  # the control's

    def trails(self, metric: str) -> list[Trail]:
        control = self.trail.controls[NO_IMAGE]
        return [self.trail, control] if metric == GAIN else [control]

    def follows_judge(self, metric: str) -> bool:
        followed = self.headline if metric == GAIN else metric.removeprefix(PREFIX)
        return followed in (JUDGED, *self.trail.kind.judged)

    def notes(self, task: str, numbers: dict[NumberId, Number]) -> list[str]:
        return [departure.words for departure in self.trail.controls[NO_IMAGE].departures(task)]
