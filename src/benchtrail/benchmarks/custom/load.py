"""A table of questions, with its images beside it or inside it."""

import posixpath
import re
import string
from collections.abc import Iterator
from typing import Any

from benchtrail.benchmarks import reading
from benchtrail.benchmarks.custom.settings import TABLES, CustomSettings
from benchtrail.data.release import Release, Sample, inside
from benchtrail.data.rows import Fault, Row, as_text, column_name
from benchtrail.errors import suggest
from benchtrail.text import unix_lines

BETWEEN_IMAGES = re.compile(
    r"(\.(?:png|jpe?g|webp|gif|bmp|tiff?|avif))\s*[;,|\n]\s*", re.IGNORECASE
)


def samples(release: Release, settings: CustomSettings) -> Iterator[Sample]:
    name = inside(settings.file or _only_table(release))
    columns = settings.columns
    needs = [columns.id, columns.question, columns.answer]

    def make(row: Row) -> Sample:
        return _sample(row, settings, posixpath.dirname(name))

    found_image = found_sample = False
    for sample in release.samples(name, make, needs, settings.encoding or ""):
        found_image, found_sample = found_image or bool(sample.images), True
        yield sample
    if found_sample and not found_image and not settings.text_only:
        raise Fault(
            f"{release.shown(name)}: no row has an 'image' or 'images'. Name the column with "
            "`columns: {image: NAME}`, or set `text_only: true`."
        )


def options_of(sample: Sample) -> list[str]:
    letters = (letter for letter in string.ascii_lowercase if f"option {letter}" in sample.fields)
    return [sample.fields[f"option {letter}"] for letter in letters]


def _only_table(release: Release) -> str:
    tables = [name for suffix in TABLES for name in release.find(f"*{suffix}") if name[:2] != "~$"]
    if len(tables) != 1:
        held = ", ".join(tables[:10]) or "no table"
        raise Fault(f"{release.shown('')} holds {held}. Name the questions' table with `file`.")
    return tables[0]


def _sample(row: Row, settings: CustomSettings, folder: str) -> Sample:
    columns = settings.columns
    hidden = {column_name(columns.answer), "answer"}
    fields = {
        name: _cell(row, name, "")
        for name, value in row.values.items()
        if name not in hidden and not isinstance(value, list | dict | bytes)
    }
    fields["question"] = _cell(row, columns.question)
    options = _options(row, settings)
    letters = string.ascii_uppercase
    fields |= {f"option {letters[at].lower()}": option for at, option in enumerate(options)}
    fields["options"] = "\n".join(f"{letters[at]}. {option}" for at, option in enumerate(options))
    named = columns.image or columns.images
    images = [
        image if isinstance(image, bytes) else inside(posixpath.join(folder, image))
        for column in (_existing(row, named) if named else ("image", "images"))
        for item in row.items(column)
        for image in _images(row, item)
    ]
    slices = {
        column_name(name): " ".join(_cell(row, name, "").split()) or "(none)"
        for name in _existing(row, settings.slices or [])
    }
    answer = _reference(row, _cell(row, columns.answer), settings.scorer, options)
    return Sample("test", _cell(row, columns.id), answer, fields, images, slices)


def _cell(row: Row, column: str, default: str | None = None) -> str:
    return unix_lines(row.text(column, default)).strip()


def _existing(row: Row, columns: list[str]) -> list[str]:
    for column in columns:
        if column_name(column) not in row.values:
            raise row.fault(f"there is no column '{column}'. {suggest(column, row.values)}")
    return columns


def _images(row: Row, item: Any) -> list[Any]:
    if isinstance(item, dict):  # as the datasets library stores an image
        item = item.get("bytes") or item.get("path")
    if isinstance(item, bytes):
        return [item]
    if not isinstance(item, str):
        raise row.fault("an image must be a path, or bytes in a Parquet file.")
    return [name.strip() for name in BETWEEN_IMAGES.sub("\\1\0", item).split("\0") if name.strip()]


def _options(row: Row, settings: CustomSettings) -> list[str]:
    columns = settings.columns.options
    if not columns and settings.scorer == "choice" and not row.has("options"):
        columns = []
        while len(columns) < 26 and (letter := string.ascii_lowercase[len(columns)]) in row.values:
            columns.append(letter)
    if columns and len(columns) > 1:
        options = [_cell(row, column, "") for column in _existing(row, columns)]
        while options and not options[-1]:
            options.pop()
    else:
        options = [
            as_text(item)
            for item in row.texts(_existing(row, columns)[0] if columns else "options")
        ]
        if len(options) == 1:
            separator = next((mark for mark in "\n|;" if mark in options[0].strip()), None)
            options = options[0].strip().split(separator) if separator else options
    if len(options) == 1 or len(options) > 26 or not all(option.strip() for option in options):
        raise row.fault("give 2 to 26 options with no gap: as a list, or separated by `|`.")
    return [option.strip() for option in options]


def _reference(row: Row, answer: str, scorer: str, options: list[str]) -> str:
    if scorer == "number" and reading.as_number(answer) is None:
        raise row.fault(f"the answer {answer!r} is not a number, which `scorer: number` needs.")
    if scorer != "choice":
        return answer
    letter = reading.choice(reading.Answer(answer, marked=True), options)
    is_option = reading.normalised(answer) in map(reading.normalised, options)
    if letter is None or not (is_option or re.match(r"\(?\w([.):]|$)", answer)):
        raise row.fault(f"the answer {answer!r} is neither an option's letter nor its text.")
    return letter
