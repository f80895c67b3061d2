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
    id: Column = "id"  # without one, ids are made
    question: Column = "question"  # without one, the image holds it
    answer: Text = "answer"
    image: Names | None = None
    images: Names | None = None
    options: Names | None = None


class TableSettings(Section):
    """How a table is read and scored. A catalogue entry has these keys too."""

    encoding: Annotated[Text | None, DATA] = None
    columns: Annotated[Columns, DATA] = Field(default=Columns())
    text_only: Annotated[bool, DATA] = False
    interleave: Annotated[bool, DATA, PROMPT] = False
    option_form: Annotated[Literal["A. text", "(A) text"], DATA] = "A. text"
    scorer: Annotated[Scorer, DATA, SCORER] = "exact"
    multiple: Annotated[bool, DATA, PROMPT, SCORER] = False
    answer_is: Annotated[Literal["letter", "text", "index_from_0", "index_from_1"] | None, DATA] = (
        None
    )
    tolerance: Annotated[Price, SCORER] = 0
    relative_tolerance: Annotated[Price, SCORER] = 0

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
    slices: Annotated[Names | None, DATA] = None
    accept: Annotated[list[DoubtKind], BeforeValidator(_listed), DATA] = Field(default=[])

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
