"""A row's reference. Several are stored as a list in JSON, of which any one is right."""

import json
import re
from collections.abc import Sequence

from benchtrail.benchmarks import reading
from benchtrail.benchmarks.custom import cells
from benchtrail.benchmarks.custom.settings import CustomSettings
from benchtrail.data.rows import QUOTED, ClassLabel, Numeral, Row, structured

ITEM = rf"(?:{QUOTED}|-?\d[\d.]*+)"
LIST = re.compile(rf"\[\s*{ITEM}(?:[\s,]+{ITEM})*+[\s,]*\]")


def of_open_row(row: Row, settings: CustomSettings) -> str:
    column = settings.columns.answer
    is_numeric = settings.scorer in ("number", "relaxed")
    value = row.get(column)
    if (
        isinstance(value, list)
        and len(value) > 1
        and not is_numeric
        and all(map(_is_number, value))
    ):
        return f"[{', '.join(map(cells.item, value))}]"  # one answer, as it is in a text cell
    answer = joined(listed(row, column)) if isinstance(value, list) else cells.text(row, column)
    if not (references := each(answer)) or answer == "[]":
        raise row.fault(f"'{column}' is an empty list. Fill it in.")
    for reference in references if settings.scorer == "number" else ():
        if reading.as_number(reference) is None:
            raise row.fault(
                f"the answer {reference!r} is not a number, which `scorer: number` needs."
            )
    return answer


def listed(row: Row, column: str) -> list[str]:
    row.texts(column)  # raises unless they are texts
    return [text for text in map(cells.item, row.items(column)) if text]


def joined(references: Sequence[str]) -> str:
    distinct = list(dict.fromkeys(references))
    return distinct[0] if len(distinct) == 1 else json.dumps(distinct, ensure_ascii=False)


def each(answer: str) -> list[str]:
    """`['Bolt Ltd', 'Bolt']` holds two references, but `[2, 5]` is one."""
    held = structured(answer) if LIST.fullmatch(answer) and re.search("['\"]", answer) else None
    return list(filter(None, map(cells.item, held))) if isinstance(held, list) else [answer]


def _is_number(value: object) -> bool:
    return isinstance(value, Numeral | int | float) and not isinstance(value, ClassLabel)
