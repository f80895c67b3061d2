"""The keys of `type: custom`."""

import codecs
from pathlib import PurePath
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PlainSerializer, field_validator, model_validator

from benchtrail.config.schema import (
    DATA,
    PROMPT,
    SCORER,
    ExtractedSettings,
    JudgedSettings,
    Names,
    Price,
    Section,
    Text,
)
from benchtrail.data.release import DoubtKind

TABLES = (".csv", ".tsv", ".jsonl", ".parquet", ".xlsx")
Scorer = Literal["exact", "number", "choice", "auto", "anls", "relaxed", "contains", "judge"]
# One name is stored as itself, and not as a list of one.
Files = Annotated[Names, PlainSerializer(lambda names: names[0] if len(names) == 1 else names)]


# A column's name, or false for none.
Column = Annotated[Text | Literal[False], BeforeValidator(lambda name: name != "false" and name)]


def _listed(given: Any) -> Any:
    return [given] if isinstance(given, str) else given


class Columns(Section):
    id: Column = "id"
    """The sample's id. The default falls back on a JSON key, `index`, `pid`, `idx`, `question_id`,
    `questionId` or `sample_id`. Without any, or with `false`, an id is made from the question, the
    options and the images, and so survives new rows and corrected references."""
    question: Column = "question"
    """The question. `false` is for images that hold their question."""
    answer: Text = "answer"
    """The reference. A list of texts, real or written as `['Bolt Ltd', 'Bolt']`, holds several, and
    the best score counts. The text `[2, 5]` is one answer, but with `number` or `relaxed` a real
    list of numbers is several."""
    image: Names | None = None
    """A path, base64, bytes, or the `index` of a row that holds the image. The default falls back
    on `image_1`, `image_2` and so on, `decoded_image` or `image_path`. A path may be made from
    other columns, as in `images/{figure_id}.jpg`, where a list gives an image for each item and an
    empty cell gives none."""
    images: Names | None = None
    """The same for several images: a list, or paths separated by semicolons, bars or commas."""
    options: Names | None = None
    """A list, or options separated by bars, semicolons or line breaks. With `choice` or `auto`, the
    default falls back on `choices` or the columns `A`, `B` and so on, and `{text: [...], label:
    [...]}` works too. Labels such as `(A)` are taken off."""


class TableSettings(Section):
    """How a table is read and scored. A catalogue entry has these keys too."""

    encoding: Annotated[Text | None, DATA] = None
    """The table's encoding, such as `gb18030`, in place of the one that is detected."""
    columns: Annotated[Columns, DATA] = Field(default=Columns())
    """Your names for the columns. A dot reaches into a nested column, or into each item of a
    list."""
    text_only: Annotated[bool, DATA] = False
    """Allows rows without images. Any that the table has are still sent."""
    interleave: Annotated[bool, DATA, PROMPT] = False
    """Puts each image where the text first has `<image 1>`, `<image2>` or `<image>`. Other images
    still come before the text."""
    option_form: Annotated[Literal["A. text", "(A) text"], DATA] = "A. text"
    """How `{options}` lists the options."""
    scorer: Annotated[Scorer, DATA, SCORER] = "exact"
    """How a reply is compared with the reference."""
    multiple: Annotated[bool, DATA, PROMPT, SCORER] = False
    """With `choice` or `auto`, the answer is a set of options."""
    answer_is: Annotated[Literal["letter", "text", "index_from_0", "index_from_1"] | None, DATA] = (
        None
    )
    """What the reference of a choice is. By default it is a letter, the table's own label or an
    option's text."""
    tolerance: Annotated[Price, SCORER] = 0
    """With `number`, how far off an answer may be."""
    relative_tolerance: Annotated[Price, SCORER] = 0
    """The same as a fraction, such as 0.05. The wider of the two counts."""

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            "".encode(name)
        except LookupError:
            raise ValueError(f"there is no encoding '{name}'. Try cp1252 or gb18030.") from None
        return codecs.lookup(name).name

    @model_validator(mode="after")
    def _scorer_has_its_settings(self) -> Self:
        if (self.tolerance or self.relative_tolerance) and self.scorer != "number":
            raise ValueError("a tolerance needs `scorer: number`.")
        if self.relative_tolerance >= 1:
            raise ValueError("`relative_tolerance` is a fraction: write 0.05 for 5%.")
        if self.multiple and self.scorer not in ("choice", "auto"):
            raise ValueError("`multiple` needs `scorer: choice` or `scorer: auto`.")
        return self


class CustomSettings(TableSettings, JudgedSettings, ExtractedSettings):
    file: Annotated[Files | None, DATA] = None
    """The questions: a name, a pattern such as `data/test-*.parquet`, or a list of them. The
    default is the source's only table, which may be in shards."""
    slices: Annotated[Names | None, DATA] = None
    """Columns to break the score down by. A dot reaches into a nested column."""
    accept: Annotated[list[DoubtKind], BeforeValidator(_listed), DATA] = Field(default=[])
    """The doubts about the table that are meant, and so stop no run."""

    @model_validator(mode="before")
    @classmethod
    def _table_as_source(cls, given: Any) -> Any:
        source = PurePath(str(given.get("source")))
        if source.suffix.lower() in (*TABLES, ".json") and not given.get("file"):
            return given | {"source": f"{source.parent}/", "file": source.name}
        return given

    @model_validator(mode="after")
    def _has_the_models_that_it_needs(self) -> Self:
        if (self.scorer == "judge") != bool(self.judge):
            raise ValueError("`scorer: judge` and `judge` go together: set both or neither.")
        if self.extractor and self.scorer in ("judge", "contains"):
            raise ValueError(f"`scorer: {self.scorer}` reads whole replies. Remove `extractor`.")
        return self
