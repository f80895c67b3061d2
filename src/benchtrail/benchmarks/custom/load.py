"""A table of questions, with its images beside it or inside it."""

import base64
import posixpath
import re
import string
from collections.abc import Iterator
from typing import Any

from benchtrail.benchmarks import reading
from benchtrail.benchmarks.custom import choices
from benchtrail.benchmarks.custom.settings import TABLES, CustomSettings
from benchtrail.benchmarks.reading.numbers import DECIMAL_COMMA
from benchtrail.data.release import Release, Sample, inside
from benchtrail.data.rows import Fault, Row, column_name
from benchtrail.errors import suggest
from benchtrail.text import unix_lines

BETWEEN_IMAGES = re.compile(
    r"(\.(?:png|jpe?g|webp|gif|bmp|tiff?|avif))\s*[;,|\n]\s*", re.IGNORECASE
)


def samples(release: Release, settings: CustomSettings) -> Iterator[Sample]:
    name = inside(settings.file or _only_table(release))
    columns, shown = settings.columns, release.shown(name)
    needs, headers = [columns.id, columns.question, columns.answer], set[str]()

    def make(row: Row) -> Sample:
        headers.update(row.values)  # a JSON line may leave out what is empty
        return _sample(row, settings, posixpath.dirname(name))

    has_image, answers, known_faults = False, [], len(release.faults)
    for sample in release.samples(name, make, needs, settings.encoding or ""):
        has_image = has_image or bool(sample.images)
        answers.append(sample.answer)
        yield sample
    if not answers:
        if len(release.faults) == known_faults:
            raise Fault(f"{shown} has no samples. Add a row for each question.")
        return
    for named in filter(None, (columns.image, columns.images, columns.options, settings.slices)):
        for column in (column for column in named if column_name(column) not in headers):
            raise Fault(f"{shown}: there is no column '{column}'. {suggest(column, headers)}")
    if not has_image and not settings.text_only:
        raise Fault(
            f"{shown}: no row has an 'image' or 'images'. Name the column with "
            "`columns: {image: NAME}`, or set `text_only: true`."
        )
    release.warnings += (f"{shown}: {doubt}" for doubt in _unsent(headers, settings))
    unclear = [answer for answer in answers if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", answer)]
    if settings.scorer == "number" and unclear and any(map(DECIMAL_COMMA.fullmatch, answers)):
        raise Fault(
            f"{shown}: the answer {unclear[0]} may have a decimal comma, as others do, or a "
            "thousands separator. Write the numbers with a decimal point."
        )


def options_of(sample: Sample) -> list[str]:
    letters = (letter for letter in string.ascii_lowercase if f"option {letter}" in sample.fields)
    return [sample.fields[f"option {letter}"] for letter in letters]


def _unsent(headers: set[str], settings: CustomSettings) -> Iterator[str]:
    """Columns that seem meant for the model, but that it will not see."""
    columns = settings.columns
    is_placed = settings.scorer == "choice" or columns.options or settings.prompt
    if not is_placed and "options" not in headers and choices.usual_among(headers):
        yield "the options are not sent. Set `scorer: choice`, or `columns: {options: [...]}`."
    further = sorted(name for name in headers if re.fullmatch(r"image[ _]?\d+", name))
    if further and not (columns.image or columns.images):
        yield f"the images in {', '.join(further)} are not sent. Set `columns: {{images: [...]}}`."


def _only_table(release: Release) -> str:
    tables = [name for suffix in TABLES for name in release.find(f"*{suffix}") if "~$" not in name]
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
        if name not in hidden and not isinstance(value, list | dict | bytes | Fault)
    }
    fields["question"] = _cell(row, columns.question)
    options = choices.options(row, settings, fields["question"])
    letters = string.ascii_uppercase
    fields |= {f"option {letters[at].lower()}": option for at, option in enumerate(options)}
    fields["options"] = "\n".join(f"{letters[at]}. {option}" for at, option in enumerate(options))
    named = columns.image or columns.images
    images = [
        image if isinstance(image, bytes) else inside(posixpath.join(folder, image))
        for column in named or ("image", "images")
        for item in row.items(column)
        for image in _images(row, item)
    ]
    slices = {
        column_name(name): " ".join(_cell(row, name, "").split()) or "(none)"
        for name in settings.slices or []
    }
    answer = _cell(row, columns.answer)
    if settings.scorer == "choice":
        answer = choices.right_letter(row, answer, options, settings.answer_is)
    elif settings.scorer == "number" and reading.as_number(answer) is None:
        raise row.fault(f"the answer {answer!r} is not a number, which `scorer: number` needs.")
    return Sample("test", _cell(row, columns.id), answer, fields, images, slices)


def _cell(row: Row, column: str, default: str | None = None) -> str:
    return unix_lines(row.text(column, default)).strip()


def _images(row: Row, item: Any) -> list[Any]:
    if isinstance(item, dict):  # as the datasets library stores an image
        item = item.get("bytes") or item.get("path")
    if isinstance(item, bytes):
        return [item]
    if not isinstance(item, str):
        raise row.fault("an image must be a path, or bytes in a Parquet file.")
    if item.startswith(("data:image/", "/9j/", "iVBORw0KGgo")):  # as in VLMEvalKit's tables
        try:
            return [base64.b64decode(item.rpartition(",")[2])]
        except ValueError:
            raise row.fault("an image is not valid base64.") from None
    return [name.strip() for name in BETWEEN_IMAGES.sub("\\1\0", item).split("\0") if name.strip()]
