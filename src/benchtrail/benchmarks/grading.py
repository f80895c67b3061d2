"""A judge's yes or no on whether a reply gives the reference answer."""

import re

from benchtrail.benchmarks.base import Reply
from benchtrail.benchmarks.reading import spoken, unwrap, visible
from benchtrail.data.release import Sample
from benchtrail.inference.judging import Question, fenced

VERDICT = re.compile(r"\bverdict\W{0,8}(yes|no)\b(?=[\W_]*$|\W? [(—–-]|\W{0,2}\. )", re.IGNORECASE)


def question(sample: Sample, reply: Reply, template: str) -> Question[bool] | None:
    """None for a reply that gives nothing to judge."""
    if not (said := visible(reply.text)):
        return None
    texts = {"question": sample.fields["question"], "reference": sample.answer, "response": said}
    return Question(fenced(template, texts), read_verdict)


def plain(text: str) -> str:
    """A judge's reply without its thinking, its special tokens and its boxes."""
    lines = (" ".join(line.split()) for line in spoken(text).strip().split("\n"))
    return "\n".join(unwrap(line) if "\\" in line else line for line in lines)


def read_verdict(text: str) -> bool | None:
    """The verdict on the judge's last line that has one; earlier ones may quote the reply."""
    for line in reversed(plain(text).split("\n")):
        if found := VERDICT.findall(line):
            alone = len(re.findall(r"(?i)\bverdict\W{0,8}(?:yes|no)\b", line)) == 1
            return found[0].lower() == "yes" if alone else None
    return None
