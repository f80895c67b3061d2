"""What any harness says of one sample."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from benchtrail.data.rows import Row, as_text
from benchtrail.inference.replies import FINISH_REASONS, Completion

WORDS = {"c": 1.0, "i": 0.0, "p": 0.5, "n": 0.0, "true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
LONGEST_ERROR = 300
ID_COLUMNS = ("id", "question_id", "questionId", "pid")


@dataclass
class Imported:
    place: str
    reply: Completion
    sample_id: str | None = None
    row: int | None = None  # its place in the data set or in a subset, if its id may be only that
    question: str = ""  # or the whole prompt
    references: list[str] = field(default_factory=list)
    options: list[str] = field(default_factory=list)  # where they stand apart from the question
    release_id: str = ""  # the data set's own, where the harness keeps it beside its number
    split: str = ""
    repeat: int = 0
    error: str | None = None
    verdict: float | None = None  # the harness's own, on its own scale


class Harness(NamedTuple):
    name: str
    columns: tuple[str, ...]  # by which its files are known
    read: Callable[[Row], Imported]


def verdict(value: Any) -> float | None:
    """A harness's verdict as a number, or None if it is none."""
    return WORDS.get(str(value).strip().lower(), number(value))


def number(value: Any) -> float | None:
    with suppress(ValueError):
        found = float(str(value))
        return found if math.isfinite(found) else None
    return None


def release_id(columns: Any) -> str:
    """The id among the data set's columns that a harness has copied."""
    found = (columns.get(name) for name in ID_COLUMNS) if isinstance(columns, dict) else ()
    return next((as_text(one).strip() for one in found if isinstance(one, str | int)), "")


def texts(value: Any) -> list[str]:
    return [
        as_text(one)
        for one in (value if isinstance(value, list) else [value])
        if one not in (None, "")
    ]


def whole_number(value: Any) -> int | None:
    text = as_text(value)
    return int(text) if text.isdecimal() and len(text) < 18 else None


def failure(words: Any) -> str:
    """An error's last words, since some errors begin with the whole request."""
    return " ".join(str(words).split())[-LONGEST_ERROR:] or "no reply"


def said(content: Any, part_type: str = "text") -> str:
    """The parts of one type in a message. Inspect and evalscope share that form."""
    if not isinstance(content, list):
        return (content or "") if part_type == "text" else ""
    return "\n".join(part[part_type] for part in content if part.get("type") == part_type)


def asked(messages: Any) -> str:
    if not isinstance(messages, list):
        return messages or ""
    return "\n".join(said(m["content"]) for m in messages if m.get("role") == "user")


def completion(choice: Any) -> Completion:
    content = choice["message"]["content"]
    ending = FINISH_REASONS.get(choice.get("stop_reason"))
    return Completion(
        said(content), said(content, "reasoning"), "length" if ending == "length" else None
    )
