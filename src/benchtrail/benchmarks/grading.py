"""A judge's yes or no on whether a reply gives the reference answer."""

import re

from benchtrail.benchmarks.base import Reply
from benchtrail.benchmarks.reading import spoken, unwrap, visible
from benchtrail.data.release import Sample
from benchtrail.inference.judging import Question, fenced

MENTION = re.compile(r"\bverdict\W{0,8}(?:yes|no)\b", re.IGNORECASE)
VERDICT = re.compile(r"\bverdict\W{0,8}(yes|no)\b(?=[\W_]*$|\W? [(—–-]|\W{0,2}\. )", re.IGNORECASE)
# A line that opens with a label, which "is" or a line break may part from its word.
LABEL = re.compile(
    r"^[^\w\n>\"“]*_*(?:(?:the|my|final|overall) ){0,3}verdict[*_]{0,3}(?: is)?[\s:*_`]+"
    r"(yes|no)(?=(?:[^\w\n]|_)*$|\W? [(—–-]|\W{0,2}\. )_*",
    re.IGNORECASE | re.MULTILINE,
)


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
    for line in reversed(LABEL.sub(r"verdict: \1", plain(text)).split("\n")):
        if found := VERDICT.findall(line):
            alone = len(MENTION.findall(line)) == 1
            return found[0].lower() == "yes" if alone else None
    return None
