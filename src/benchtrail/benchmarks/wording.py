"""Says in `protocol` whose words a prompt is in."""

from collections.abc import Collection, Mapping

from benchtrail.config.templates import fields_in
from benchtrail.core import records

# Digests of the templates as shipped, by which an edited one is told from them.
AUTHORS = {
    "nmr": "62781577",
    "zerobench-authors": "816a427a",
    "zerobench-card": "833579ac",
}
OURS = {
    "armbench-constraint": "fbff6a27",
    "armbench-four": "7919587b",
    "armbench-pair": "ab590a8c",
    "armbench-single": "4c0c9256",
    "armbench-tools": "0300ba83",
    "armbench-tools-document": "93ff25d7",
    "armbench-tools-image": "2ba6bae3",
    "armbench-tools-native": "883842b4",
    "armbench-tools-spent": "30a23a96",
    "armbench-tools-system": "ac98947a",
    "extractor": "65db4b15",
    "judge": "a87b6dc2",
    "mmtr": "c85debd2",
    "mmtr-judge": "3009d836",
    "tools-spent": "a6f9885f",
    "tools-system": "a17879af",
}


STAND_IN = "The authors' text "


def mark(text: str) -> str:
    is_stand_in = text.startswith(STAND_IN)
    return text.removeprefix(STAND_IN)[:8] if is_stand_in else records.digest(text)[:8]


def stand_in(text: str) -> str:
    """For a text that may not be passed on. It has the same mark and the same fields."""
    return " ".join([STAND_IN + mark(text), *(f"{{{name}}}" for name in sorted(_fields(text)))])


def _fields(text: str) -> set[str]:
    return {name for name in fields_in(text) if name.isidentifier()}


def is_shipped(template: str) -> bool:
    return not _edits([mark(template)], "")


def edits(template: str, title: str) -> list[str]:
    """For a prompt of which the authors have no version."""
    return _edits([mark(template)], title)


def departures(
    templates: Mapping[str, str], title: str = "prompt", theirs: Collection[str] = ()
) -> list[str]:
    """`theirs` are further texts that are the authors'."""
    marks = [mark(text) for text in templates.values() if text not in theirs]
    ours = [f"own {title} wording"] if set(marks) & set(OURS.values()) else []
    return _edits(marks, title) or ours


def _edits(marks: list[str], title: str) -> list[str]:
    is_ours = set(marks) <= {*AUTHORS.values(), *OURS.values()}
    return [] if is_ours else [f"edited {title} {records.digest(marks)[:8]}"]
