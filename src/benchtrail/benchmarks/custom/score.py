"""The scorers that a custom benchmark can choose from."""

import re
from decimal import Decimal

from benchtrail.benchmarks import reading
from benchtrail.benchmarks.anls import anls
from benchtrail.benchmarks.base import Judgement, Reading, Reply, Score
from benchtrail.benchmarks.custom import binary, choices, references
from benchtrail.benchmarks.custom.settings import CustomSettings
from benchtrail.benchmarks.reading import matching
from benchtrail.benchmarks.reading.question import Asked
from benchtrail.data.release import Sample

RELAXED = Decimal("0.05")  # ChartQA's
YEAR = re.compile(r"[12]\d{3}(?:\.0)?")


def score(settings: CustomSettings, sample: Sample, reply: Reply, judgement: Judgement) -> Score:
    question = sample.fields.get("question", "")
    options = choices.options_of(sample)
    wanted = references.each(sample.answer)
    if choices.is_choice(settings, question, options, sample.answer):
        read = reading.read_choices if settings.multiple else reading.read_choice
        chosen = read(reply, options, question)
        return Score.of(bool(chosen and chosen.value in wanted), chosen)
    scorer = _Open(settings, reply, question)
    if settings.scorer == "judge":
        return Score.of(bool(judgement.verdict), scorer.text(sample.answer))
    if yes_or_no := binary.score(sample, reply):
        return yes_or_no
    if settings.scorer != "number":  # a list of texts may itself be the answer
        wanted = list(dict.fromkeys([*wanted, sample.answer]))
    method = getattr(scorer, "exact" if settings.scorer == "auto" else settings.scorer)
    return max(map(method, wanted), key=lambda result: (result.score, result.is_read))


class _Open:
    """A method for each scorer of open questions."""

    def __init__(self, settings: CustomSettings, reply: Reply, question: str) -> None:
        self._settings, self._reply, self._question = settings, reply, question
        self._braces = reading.ends_in_braces(reply)

    def text(self, reference: str) -> Reading[str] | None:
        several = matching.has_parts(reference)
        found = reading.read_text(self._reply, self._question, self._braces, several)
        return found or matching.last_line(self._reply)

    def exact(self, reference: str) -> Score:
        is_right, found = reading.match(self._reply, reference, self._question, self._braces)
        return Score.of(is_right, found or matching.last_line(self._reply))

    def anls(self, reference: str) -> Score:
        found = self.text(reference)
        readings = (found, None if matching.is_marked(found) else matching.last_line(self._reply))
        scores = (
            Score.of(anls(*map(reading.normalised, (said.value, reference))), said)
            for said in filter(None, readings)
        )
        return max(scores, key=lambda result: result.score, default=Score(0, None))

    def number(self, reference: str) -> Score:
        settings = self._settings
        return self._near(reference, settings.tolerance, settings.relative_tolerance)

    def relaxed(self, reference: str) -> Score:
        """A number within 5%, and any other answer as `exact` takes it. A year is a label."""
        if reading.as_number(reference) is None:
            return self.exact(reference)
        if YEAR.fullmatch(reference):
            is_offered = _holds(self._question, reference.removesuffix(".0"))
            if is_offered or Asked(self._question).is_for_a_year:
                return self._near(reference, 0, 0)
        return self._near(reference, 0, RELAXED)

    def contains(self, reference: str) -> Score:
        """The reference stands in the marked answer or, where none is marked, in the reply."""
        found = self.text(reference)
        if not matching.is_marked(found) and not self._reply.truncated:
            said = reading.spoken(self._reply.text)
            span = len(said) - len(said.lstrip()), len(said.rstrip())
            found = Reading(said.strip(), "whole reply", span) if said.strip() else None
        return Score.of(bool(found and _holds(found.value, reference)), found)

    def _near(self, reference: str, absolute: float, relative: float | Decimal) -> Score:
        given = reading.read_number(self._reply, self._question, self._braces)
        if given is None or (wanted := reading.as_number(reference)) is None:
            return Score(0, None)
        slack = max(Decimal(str(absolute)), Decimal(str(relative)) * abs(wanted))
        shown = given.shown_as(str(given.value))
        return Score.of(abs(given.value - wanted) <= slack, shown)


def _holds(text: str, reference: str) -> bool:
    """As whole words: 12 is not in 120 or in 12.5, nor "cat" in "location"."""
    wanted = re.escape(reading.folded(reading.unwrap(reference)))
    before, after = r"(?<![a-z0-9])(?<!\d[.,])(?<!(?<!\w)-(?=\d))", r"(?![a-z0-9]|[.,]\d)"
    return bool(wanted and re.search(before + wanted + after, reading.folded(text)))
