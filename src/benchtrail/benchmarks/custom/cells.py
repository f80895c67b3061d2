"""A cell as the text that a prompt, a slice or a reference takes."""

from typing import Any

from benchtrail.core.text_files import unix_lines
from benchtrail.data.rows import ClassLabel, Row, as_text


def text(row: Row, column: str, default: str | None = None) -> str:
    value = row.get(column)
    if not isinstance(value, ClassLabel):
        return unix_lines(row.text(column, default)).strip()
    if not value.name and default is None:
        raise row.fault(
            f"'{column}' is {value}, which is none of its classes. A split whose answers are "
            "withheld cannot be scored: choose another with `file`."
        )
    return value.name


def item(value: Any) -> str:
    """The text of one item of a cell that holds a list."""
    return value.name if isinstance(value, ClassLabel) else unix_lines(as_text(value)).strip()
