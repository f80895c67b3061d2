"""A multiple-choice sample's positions, and the same question with its options in other ones."""

import re
from dataclasses import replace
from string import ascii_uppercase as LETTERS

from benchtrail.benchmarks import reading
from benchtrail.benchmarks.base import Choice, Reply
from benchtrail.benchmarks.custom import choices
from benchtrail.benchmarks.custom.settings import CustomSettings
from benchtrail.data.release import Sample

FORMS = ("{}. {}", "({}) {}")
LABEL = r"(?:(?<![A-Za-z0-9$\\])\(?[A-J]\)?(?![A-Za-z0-9'’-])|(?<![A-Za-z0-9])\([a-j]\))"
# An option that means something else in another place.
BY_PLACE = re.compile(
    rf"{LABEL}\s*(?:,|&|\+|/|\b(?i:and|or|nor)\b|[和与或、])\s*{LABEL}"
    rf"|\b(?i:both|either|neither|only|same as|except|options?|choices?|answers?) {LABEL}"
    rf"|^{LABEL} only\b|^\W*[A-J]\W*$"
    r"|(?i:\b(?:all|none|both|neither|any|either|one)(?: of)?(?: the)?(?: \w+)? "
    r"(?:above|below|preceding|previous|following|foregoing)\b|\bthe (?:above|former|latter)\W*$"
    r"|\b(?:both|n?either) \(?[a-j]\)? (?:and|&|n?or) \(?[a-j]\b|\b(?:options?|choices?) \d)"
    r"|以上|上述"
)


def choice(
    settings: CustomSettings, sample: Sample, reply: Reply, extracted: str | None
) -> Choice | None:
    """Where the authors' rule reads no option, the tolerant reader may."""
    question = sample.fields.get("question", "")
    options = choices.options_of(sample)
    if not choices.is_choice(settings, question, options, sample.answer):
        return None
    labels = list(LETTERS[: len(options) or labels_in(question)])
    if settings.multiple or extracted in labels:
        return Choice(labels, extracted)
    if extracted in options:
        return Choice(labels, labels[options.index(extracted)])
    found = reading.read_choice(reply, options, question)
    return Choice(labels, found.value if found else None)


def rotations(settings: CustomSettings, sample: Sample) -> list[Sample]:
    options = choices.options_of(sample)
    question = sample.fields.get("question", "")
    listed, count = _listings(options), len(options)
    if (
        not options
        or settings.scorer not in ("choice", "auto")
        or any(map(BY_PLACE.search, options))
        or sample.fields["options"] not in listed  # their images were numbered by place
        or (labels_in(question) > 1 and not any(block in question for block in listed))
    ):
        return []
    found = []
    for shift in range(1, count):
        moved = [*options[-shift:], *options[:-shift]]
        blocks = dict(zip(listed, _listings(moved), strict=True))
        fields = {name: _replaced(text, blocks) for name, text in sample.fields.items()}
        fields |= {f"option {LETTERS[at].lower()}": text for at, text in enumerate(moved)}
        letters = {LETTERS[at]: LETTERS[(at + shift) % count] for at in range(count)}
        answer = sample.answer.translate(str.maketrans(letters))
        answer = ",".join(sorted(answer.split(","))) if settings.multiple else answer
        found.append(replace(sample, fields=fields, answer=answer))
    return found


def _listings(options: list[str]) -> list[str]:
    """The data's own prompt, where it has one, lists the options in one of these forms."""
    return ["\n".join(map(form.format, LETTERS, options)) for form in FORMS]


def _replaced(text: str, blocks: dict[str, str]) -> str:
    for old, new in blocks.items():
        text = text.replace(old, new)
    return text


def labels_in(question: str) -> int:
    """How many options, from A on, the question itself lists."""
    found = set(re.findall(r"(?:^|[\s(,])([A-Z])[.):]\s", question))
    return next((at for at, letter in enumerate(LETTERS) if letter not in found), len(LETTERS))
