"""A multiple-choice row's options, and which of them is right."""

import re
from collections.abc import Collection
from string import ascii_uppercase as LETTERS

from benchtrail.benchmarks.custom.settings import CustomSettings
from benchtrail.benchmarks.reading import normalised
from benchtrail.data.rows import Row, as_text
from benchtrail.text import unix_lines

LISTS = ("options", "choices")
LABELLED = re.compile(r"\(?([A-Za-z])[.):]\s+(.+)", re.DOTALL)


def options(row: Row, settings: CustomSettings, question: str) -> list[str]:
    is_choice = settings.scorer == "choice"
    columns = settings.columns.options or (_usual_columns(row) if is_choice else ["options"])
    if len(columns) == 1:
        found = _in_one_cell(row, columns[0])
    else:
        found = [row.text(column, "") for column in columns]
    found = [unix_lines(option).strip() for option in found]
    while found and not found[-1]:
        found.pop()
    if len(found) == 1 or len(found) > len(LETTERS) or not all(found):
        raise row.fault("give 2 to 26 options with no gap: as a list, or separated by `|`.")
    if is_choice and not found and not re.search(r"(?is)\bA\W?[.):].+\bB\W?[.):]", question):
        raise row.fault("there are no options. Name their column with `columns: {options: NAME}`.")
    labelled = [match for match in map(LABELLED.fullmatch, found) if match]
    if "".join(match[1].upper() for match in labelled) == LETTERS[: len(found)]:
        return [match[2] for match in labelled]
    return found


def right_letter(row: Row, answer: str, options: list[str], answer_is: str | None) -> str:
    letters = LETTERS[: len(options) or len(LETTERS)]
    texts = [normalised(option) for option in options]
    labelled = LABELLED.fullmatch(answer)
    letter, text = labelled.groups() if labelled else (answer.strip("()."), answer)
    readings = {
        "letter": {letter.upper()} & set(letters),
        "text": {
            letters[at] for at, own in enumerate(texts) if own in map(normalised, (text, answer))
        },
        "index_from_0": {own for at, own in enumerate(letters) if answer == str(at)},
        "index_from_1": {own for at, own in enumerate(letters, 1) if answer == str(at)},
    }
    found = readings[answer_is] if answer_is else readings["letter"] | readings["text"]
    if len(found) != 1:
        raise row.fault(
            f"the answer {answer[:80]!r} names {'several options' if found else 'no option'}. "
            f"Correct it, or set `answer_is` to one of {', '.join(readings)}."
        )
    return found.pop()


def usual_among(headers: Collection[str]) -> list[str]:
    """The columns that hold options, by their usual names."""
    for name in LISTS:
        if name in headers:
            return [name]
    for prefix in ("", "option_", "option ", "choice_"):
        if f"{prefix}a" in headers and f"{prefix}b" in headers:
            return [prefix + letter for letter in LETTERS[:10]]
    return []


def _usual_columns(row: Row) -> list[str]:
    return usual_among([name for name in row.values if name not in LISTS or row.has(name)])


def _in_one_cell(row: Row, column: str) -> list[str]:
    if isinstance(by_letter := row.get(column), dict):
        return [as_text(by_letter[letter] or "") for letter in sorted(by_letter)]
    found = row.texts(column)
    separator = next(
        (mark for mark in "\n|;" if len(found) == 1 and mark in found[0].strip()), None
    )
    return found[0].strip().split(separator) if separator else found
