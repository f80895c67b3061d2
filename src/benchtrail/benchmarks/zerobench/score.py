"""The authors' exact match, with a tolerant reading beside it."""

import re

from benchtrail.benchmarks import reading
from benchtrail.benchmarks.base import Reply, Score
from benchtrail.benchmarks.metrics import TOLERANT


def exact(reference: str, reply: Reply, question: str = "") -> Score:
    spans = [
        span
        for line in reply.text.strip().lower().split("\n")
        for span in re.findall(r"\{(.*?)\}", line[: line.rfind("}") + 1])
    ]
    given = spans[-1] if spans else ""
    wanted = reference.strip()
    # The length is compared before lower-casing, so a reference with İ never matches.
    right = given == wanted.lower() and len(given) == len(wanted) and not reply.truncated
    tolerant = reading.match(reply, reference, question, braces=True)
    metrics = {TOLERANT: float(tolerant.is_right)}
    return Score(right, given if spans else None, metrics).read_by(tolerant.reading)
