"""Tables whose references are all of one pair, such as 1 and 0, that stands for yes and no."""

from collections.abc import Sequence

from benchtrail.benchmarks import reading
from benchtrail.benchmarks.base import Reply, Score
from benchtrail.benchmarks.reading.question import Asked
from benchtrail.data.release import Sample

PAIRS = ({"1", "0"}, {"true", "false"}, {"t", "f"}, {"y", "n"})
YES = {"1", "true", "t", "y", "yes"}


def mark(samples: Sequence[Sample]) -> None:
    """Only the whole table tells a 1 that means yes from one that is a number."""
    if {_plain(sample.answer) for sample in samples} in PAIRS:
        for sample in samples:
            sample.is_yes_or_no = True


def score(sample: Sample, reply: Reply) -> Score | None:
    """None unless the table is such a one, and the reply is a yes or a no."""
    question = sample.fields.get("question", "")
    reference = _plain(sample.answer)  # an erratum may have made it anything
    if not sample.is_yes_or_no or not any(reference in pair for pair in PAIRS):
        return None
    if reference.isdecimal() and Asked(question).is_a_count:
        return None
    for word in ("yes", "no", "true", "false"):
        is_said, found = reading.match(reply, word, question, reading.ends_in_braces(reply))
        if is_said:
            return Score.of((word in YES) == (reference in YES), found)
    return None


def _plain(reference: str) -> str:
    return reference.lower().removesuffix(".0")
