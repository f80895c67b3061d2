"""The scorers that a custom benchmark can choose from."""

from decimal import Decimal

from benchtrail.benchmarks import reading
from benchtrail.benchmarks.anls import anls
from benchtrail.benchmarks.base import Judgement, Reply, Score
from benchtrail.benchmarks.custom.load import options_of
from benchtrail.benchmarks.custom.settings import CustomSettings
from benchtrail.data.release import Sample


def score(settings: CustomSettings, sample: Sample, reply: Reply, judgement: Judgement) -> Score:
    answer = reading.final_answer(reply, braces=reply.text.rstrip(" .*\n").endswith("}"))
    if settings.scorer == "judge":
        return Score(bool(judgement.verdict), answer.text if answer else None)
    if answer is None:
        return Score(0, None)
    if settings.scorer == "choice":
        letter = reading.choice(answer, options_of(sample))
        return Score(letter == sample.answer, letter)
    if settings.scorer == "anls":
        return Score(anls(*map(reading.normalised, (answer.text, sample.answer))), answer.text)
    if settings.scorer == "exact":
        return Score(reading.matches(answer, sample.answer), answer.text)
    given, wanted = reading.number_in(answer), reading.as_number(sample.answer)
    if given is None or wanted is None:
        return Score(0, None)
    relative = Decimal(str(settings.relative_tolerance)) * abs(wanted)
    return Score(abs(given - wanted) <= max(Decimal(str(settings.tolerance)), relative), str(given))
