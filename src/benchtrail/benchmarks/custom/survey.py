"""What only the whole table shows: a column that is misnamed, or that the model will not see."""

import re
from collections.abc import Collection, Iterator

from benchtrail.benchmarks.custom import choices, images
from benchtrail.benchmarks.custom.settings import CustomSettings
from benchtrail.benchmarks.reading.numerals import DECIMAL_COMMA
from benchtrail.core.errors import some, suggest
from benchtrail.data.release import Doubt, Sample
from benchtrail.data.rows import Fault, Row, column_name, is_nested, loose_name, structured
from benchtrail.inference.messages import IMAGE_MENTION

LIKE_OPTIONS = re.compile(r"(?:option|choice)[ _]?\d|answer_(?:choices|options)|candidates")
FOR_THE_MODEL = ("hint", "context", "passage", "instruction", "instructions")


class Survey:
    def __init__(self, settings: CustomSettings, used: Collection[str]) -> None:
        self._settings = settings
        self._used = used
        self.samples = 0
        columns = settings.columns
        pictured = [*(columns.image or ()), *(columns.images or ())]
        self._named = [column for name in pictured for column in images.columns_in(name)]
        self._named += [*(columns.options or ()), *(settings.slices or ())]
        self._named += filter(is_nested, used)
        self._parents = {name.rpartition(".")[0] for name in self._named} - {""}
        self._headers, self._filled = set[str](), set[str]()
        self._has_image = self._has_options = self._has_decimal_comma = False
        self._unclear: str | None = None  # an answer such as 1,234
        self._unplaced: list[str] = []  # samples that mention an image which they lack

    def add(self, row: Row, sample: Sample) -> None:
        self.samples += 1
        self._headers.update(row.values)  # a JSON line may leave out what is empty
        for parent in self._parents:
            for held in map(structured, row.items(parent)):
                if isinstance(held, dict):
                    self._headers.update(column_name(f"{parent}.{key}") for key in held)
        self._filled.update(name for name in FOR_THE_MODEL if _holds_text(row.values.get(name)))
        self._has_options |= bool(sample.fields["options"])
        self._has_image |= bool(sample.images)
        self._has_decimal_comma |= bool(DECIMAL_COMMA.fullmatch(sample.answer))
        if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", sample.answer):
            self._unclear = self._unclear or sample.answer
        if self._settings.interleave:
            mentions = IMAGE_MENTION.findall(sample.fields["question"] + sample.fields["options"])
            if any(not 1 <= int(number or 1) <= len(sample.images) for number in mentions):
                self._unplaced.append(sample.sample_id)

    def check(self, shown: str) -> None:
        headers = set(map(loose_name, self._headers))
        for column in (name for name in self._named if loose_name(name) not in headers):
            remedy = suggest(column, self._headers)
            raise Fault(f"{shown}: there is no column '{column}'. {remedy}")
        if not self._has_image and not self._settings.text_only:
            raise Fault(
                f"{shown}: no row has an 'image' or 'images'. Name the column with "
                "`columns: {image: NAME}`, or set `text_only: true`."
            )
        is_numeric = self._settings.scorer in ("number", "relaxed")
        if is_numeric and self._unclear and self._has_decimal_comma:
            raise Fault(
                f"{shown}: the answer {self._unclear} may have a decimal comma, as others do, or a "
                "thousands separator. Write the numbers with a decimal point."
            )

    def doubts(self) -> Iterator[Doubt]:
        yield from (Doubt("unsent_columns", words) for words in self._unsent())
        if self._unplaced:
            yield Doubt(
                "absent_images",
                f"a mention such as <image 2> has no image in {some(self._unplaced, 5)}, and stays "
                "text. They count from 1. Check `columns: {images: [...]}`.",
            )

    def warnings(self) -> Iterator[str]:
        if self._settings.text_only and self._has_image:
            yield (
                "its images are sent: `text_only` only allows rows to have none. To ask without "
                "them too, set `controls: [no_image]`."
            )

    def _unsent(self) -> Iterator[str]:
        settings = self._settings
        columns = self._settings.columns
        headers = self._headers
        like_options = {
            *map(column_name, choices.usual_among(headers)),
            *filter(LIKE_OPTIONS.fullmatch, headers),
        }
        if like_options - {"options"} and not (self._has_options or like_options & {*self._used}):
            remedy = "Set `scorer: choice`, or `columns: {options: [...]}`."
            yield f"the options are not sent. {remedy}"
        sent = images.columns(headers, settings)
        unsent = [name for name in images.numbered(headers) if name not in sent]
        if unsent and not (columns.image or columns.images):
            listed = ", ".join(unsent)
            yield f"the images in {listed} are not sent. Set `columns: {{images: [...]}}`."
        for name in sorted(self._filled - {*self._used, loose_name(columns.question or "")}):
            yield (
                f"the column '{name}' is not sent. If the model should see it, put {{{name}}} "
                "in the benchmark's `prompt`."
            )


def _holds_text(cell: object) -> bool:
    return bool(cell.strip() if isinstance(cell, str) else isinstance(cell, list | dict) and cell)
