"""A multiple-choice row's options, and which of them is right."""

import re
import unicodedata
from collections.abc import Collection
from string import ascii_uppercase as LETTERS
from typing import Any, NamedTuple

from benchtrail.benchmarks.custom import cells, references
from benchtrail.benchmarks.custom.settings import CustomSettings
from benchtrail.benchmarks.reading import normalised
from benchtrail.data.release import Sample
from benchtrail.data.rows import ClassLabel, Row, structured

LISTS = ("options", "choices")
# Only a capital goes without a space, and not where that makes "A.D.", "A:B" or "A、B".
LABELLED = re.compile(
    r"[(（]?([A-Za-zＡ-Ｚ])(?:[.):]\s+|[)）]\s*|(?<![a-z])[.:．：、]\s*(?![A-Z]\b))(.+)", re.DOTALL
)
ANSWER_IS = ("letter", "text", "index_from_0", "index_from_1")


class Options(NamedTuple):
    texts: list[str]
    labels: list[str]  # the table's own, such as 1 to 4, where it has them


def options(row: Row, settings: CustomSettings, question: str) -> Options:
    usual = _usual_columns(row) if settings.scorer in ("choice", "auto") else ["options"]
    columns = settings.columns.options or usual
    if len(columns) == 1:
        found, labels = _in_one_cell(row, columns[0])
    else:
        found = [cells.text(row, column, "") for column in columns]
        labels = []
    while found and not found[-1]:
        found.pop()
    is_list = len(columns) == 1 and isinstance(structured(row.get(columns[0])), list)
    if len(found) == 1 or len(found) > len(LETTERS) or not (all(found) or is_list):
        raise row.fault("give 2 to 26 options with no gap: as a list, or separated by `|`.")
    if settings.scorer == "choice" and not found and not _has_options(question):
        raise row.fault(
            "there are no options. Name their column with `columns: {options: NAME}`, or set "
            "`scorer: auto` if only some rows have them."
        )
    labelled = [match for match in map(LABELLED.fullmatch, found) if match]
    if _plain("".join(match[1] for match in labelled)) == LETTERS[: len(found)]:
        return Options([match[2] for match in labelled], labels)
    return Options(found, labels)


def options_of(sample: Sample) -> list[str]:
    names = (f"option {letter}" for letter in LETTERS.lower())
    return [sample.fields[name] for name in names if name in sample.fields]


def is_choice(settings: CustomSettings, question: str, options: list[str], answer: Any) -> bool:
    """Whether the answer is an option. Under `auto`, it is also where the question itself lists the
    options and the answer is a letter."""
    if settings.scorer != "auto":
        return settings.scorer == "choice"
    letters = re.sub(r"[][()'\",;. ]", "", str(answer))
    are_letters = re.fullmatch("[A-Z]{1,10}" if settings.multiple else "[A-Z]", letters)
    return bool(options or (are_letters and _has_options(question)))


def _has_options(question: str) -> bool:
    first = re.search(r"(?i)\bA\W?[.):]", question)
    return bool(first and re.search(r"(?i)\bB\W?[.):]", question[first.end() :]))


def reference(row: Row, options: Options, settings: CustomSettings) -> str:
    """The right letter, or with `multiple` all the right ones, as in `A,C`."""
    column = settings.columns.answer
    value = row.get(column)
    answer_is = settings.answer_is
    if isinstance(value, ClassLabel) and str(answer_is).startswith("index"):
        answers = [str(int(value))]
    elif isinstance(value, list):
        answers = references.listed(row, column)
    else:
        answers = [cells.text(row, column)]
    are_labels = re.fullmatch(r"\([A-Z]\)(?:\W{1,3}[A-Z]\))+", "".join(answers))
    if len(answers) == 1 and (are_labels or not _letters(answers[0], options, answer_is)):
        answers = _parts(answers[0], settings.multiple)
    if len(answers) > 1 and not settings.multiple:
        raise row.fault("the answer names several options. Correct it, or set `multiple: true`.")
    right = [_checked(row, answer, options, answer_is) for answer in answers or [""]]
    if settings.multiple:
        return ",".join(sorted({letters[0] for letters in right}))
    return references.joined(right[0])


def usual_among(headers: Collection[str]) -> list[str]:
    """The columns that hold options, by their usual names."""
    for name in LISTS:
        if name in headers:
            return [name]
    for prefix in ("", "option_", "option ", "choice_"):
        if f"{prefix}a" in headers and f"{prefix}b" in headers:
            return [prefix + letter for letter in LETTERS[: 26 if f"{prefix}j" in headers else 10]]
    return []


def _parts(answer: str, multiple: bool) -> list[str]:
    held = structured(answer)
    if isinstance(held, list):
        return list(map(cells.item, held))
    if re.fullmatch(r"[A-Z]{2,26}", answer) and (multiple or list(answer) == sorted({*answer})):
        return list(answer)
    parts = re.split(r" ?(?:[,;|、，&]|\band\b) ?|(?<=\b\w) (?=\w\b)", " ".join(answer.split()))
    is_list = multiple or all(len(part) == 1 and part.isalpha() for part in parts)
    return list(filter(None, parts)) if is_list else [answer]


def _checked(row: Row, answer: str, options: Options, answer_is: str | None) -> list[str]:
    """One letter, or those of options that have the very same text."""
    found = sorted(_letters(answer, options, answer_is))
    texts = {text for letter, text in zip(LETTERS, options.texts, strict=False) if letter in found}
    if not found or len(texts) > 1:
        raise row.fault(
            f"the answer {answer[:80]!r} names {'several options' if found else 'no option'}. "
            f"Correct it, or set `answer_is` to one of {', '.join(ANSWER_IS)}."
        )
    return found


def _letters(answer: str, options: Options, answer_is: str | None) -> set[str]:
    letters = LETTERS[: len(options.texts) or None]
    texts = dict(zip(letters, options.texts, strict=False))
    labelled = LABELLED.fullmatch(answer)
    label, text = labelled.groups() if labelled else (answer.strip("().（）"), answer)
    by_label = {letter: letter for letter in letters if not {*options.labels} & {*LETTERS}}
    by_label |= dict(zip(map(_plain, options.labels), letters, strict=False))
    wanted = {normalised(text), normalised(answer)}
    readings = {
        "letter": {by_label[_plain(label)]} if _plain(label) in by_label else set(),
        "text": {letter for letter in texts if texts[letter] == answer}
        or {letter for letter in texts if normalised(texts[letter]) in wanted},
        "index_from_0": {own for at, own in enumerate(letters) if answer == str(at)},
        "index_from_1": {own for at, own in enumerate(letters, 1) if answer == str(at)},
    }
    return readings[answer_is] if answer_is else readings["letter"] | readings["text"]


def _plain(label: str) -> str:
    return unicodedata.normalize("NFKC", label).upper()


def _usual_columns(row: Row) -> list[str]:
    return usual_among([name for name in row.values if name not in LISTS or row.has(name)])


def _in_one_cell(row: Row, column: str) -> Options:
    held = structured(row.get(column))
    if isinstance(held, list) and len(held) == 1 and isinstance(held[0], list):
        held = held[0]
    if (
        isinstance(held, list)
        and held
        and all(isinstance(one, dict) and "text" in one for one in held)
    ):
        held = {key: [one.get(key, "") for one in held] for key in ("text", "label")}
    if isinstance(held, dict):
        if isinstance(held.get("text"), list):
            labels = _texts(row, column, held.get("label") or [])
            return Options(_texts(row, column, held["text"]), labels if all(labels) else [])
        keys = sorted(held, key=lambda key: (len(str(key)), str(key)))
        return Options(_texts(row, column, [held[key] for key in keys]), list(map(str, keys)))
    found = _texts(row, column, held if isinstance(held, list) else row.items(column))
    marks = (mark for mark in "\n|;" if len(found) == 1 and mark in found[0])
    if separator := next(marks, None):
        found = [option.strip() for option in found[0].split(separator)]
    return Options(found, [])


def _texts(row: Row, column: str, items: list[Any]) -> list[str]:
    if any(isinstance(item, list | dict | bytes) for item in items):
        raise row.fault(
            f"'{column}' must be a list of texts. If they lie inside it, name them with a dot, "
            f"as in `columns: {{options: {column}.NAME}}`."
        )
    return ["" if item is None else cells.item(item) for item in items]
