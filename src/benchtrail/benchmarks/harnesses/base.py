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


@dataclass
class Imported:
    place: str
    reply: Completion
    sample_id: str | None = None
    row: int | None = None  # its place in the data set, from 0, if its id may be only that
    question: str = ""  # or the whole prompt
    references: list[str] = field(default_factory=list)
    repeat: int = 0
    error: str | None = None
    verdict: float | None = None  # the harness's own, on its own scale


class Harness(NamedTuple):
    name: str
    columns: tuple[str, ...]  # by which its files are known
    read: Callable[[Row], Imported]


def verdict(value: Any) -> float | None:
    """A harness's verdict as a number, or None if it is none."""
    with suppress(ValueError):
        text = str(value).strip().lower()
        number = WORDS.get(text)
        number = float(text) if number is None else number
        return number if math.isfinite(number) else None
    return None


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
