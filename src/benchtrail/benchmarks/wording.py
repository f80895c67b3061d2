"""Says in `protocol` whose words a prompt is in."""

from collections.abc import Collection, Mapping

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
}


def mark(text: str) -> str:
    return records.digest(text)[:8]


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
    is_shipped = set(marks) <= {*AUTHORS.values(), *OURS.values()}
    return [] if is_shipped else [f"edited {title} {records.digest(marks)[:8]}"]
