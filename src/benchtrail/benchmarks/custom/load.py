"""A table of questions, with its images beside it or inside it."""

import posixpath
from collections import Counter
from collections.abc import Collection, Iterator
from functools import partial
from string import ascii_uppercase as LETTERS

from benchtrail import records
from benchtrail.benchmarks.custom import cells, choices, files, references
from benchtrail.benchmarks.custom.choices import options_of
from benchtrail.benchmarks.custom.images import Images, is_embedded
from benchtrail.benchmarks.custom.settings import CustomSettings
from benchtrail.benchmarks.custom.survey import Survey
from benchtrail.data.release import Release, Sample
from benchtrail.data.rows import Fault, Row, column_name, is_nested
from benchtrail.hashing import sha256

__all__ = ["options_of", "samples"]

OTHER_IDS = ("index", "pid", "idx", "question_id", "questionid", "sample_id")


def samples(
    release: Release, settings: CustomSettings, used: Collection[str] = ()
) -> Iterator[Sample]:
    """`used` names the fields of the prompt."""
    names, known_faults = files.tables(release, settings.file), len(release.faults)
    table, columns = _Table(settings, used), settings.columns
    for name in names:
        make = partial(table.sample, Images(release, name, settings))
        needs = [columns.id] * (columns.id != "id") + [columns.question, columns.answer]
        yield from release.samples(name, make, needs, settings.encoding or "")
    table.lend_images()
    shown = release.shown(names[0])
    if table.survey.samples:
        table.survey.check(shown)
        release.warnings += (f"{shown}: {doubt}" for doubt in table.survey.doubts())
    elif len(release.faults) == known_faults:
        raise Fault(f"{shown} has no samples. Add a row for each question.")


class _Table:
    def __init__(self, settings: CustomSettings, used: Collection[str]) -> None:
        self._settings, self._nested = settings, list(filter(is_nested, used))
        self.survey = Survey(settings, used)
        self._made_ids = Counter[str]()
        self._lenders: dict[str, Sample] = {}  # by index, those that hold their own images
        self._borrowers: list[tuple[Sample, str]] = []

    def sample(self, images: Images, row: Row) -> Sample:
        settings, fields = self._settings, self._fields(row)
        options = choices.options(row, settings, fields["question"])
        lettered = dict(zip(LETTERS, options.texts, strict=False))
        fields |= {f"option {letter.lower()}": text for letter, text in lettered.items()}
        fields["options"] = "\n".join(f"{letter}. {text}" for letter, text in lettered.items())
        written = row.get(settings.columns.answer)
        if choices.is_choice(settings, fields["question"], options.texts, written):
            answer = choices.reference(row, options, settings)
        else:
            answer = references.of_open_row(row, settings)
        slices = {column_name(name): _label(row, name) for name in settings.slices or []}
        sample = Sample("test", "", answer, fields, images.of(row), slices)
        sample.sample_id = self._own_id(row) or self._made_id(sample)
        self._note_images(row, sample)
        self.survey.add(row, sample)
        return sample

    def lend_images(self) -> None:
        """VLMEvalKit stores an image once, and gives the other rows that row's `index`. By now,
        verification has put references in place of the bytes."""
        for sample, index in self._borrowers:
            if index in self._lenders:
                sample.images = list(self._lenders[index].images)

    def _note_images(self, row: Row, sample: Sample) -> None:
        if not sample.images or not row.has("index"):
            return
        if isinstance(first := sample.images[0], bytes):
            self._lenders[row.text("index").strip()] = sample
        elif len(sample.images) == 1:
            self._borrowers.append((sample, posixpath.basename(first).removesuffix(".0")))

    def _fields(self, row: Row) -> dict[str, str]:
        columns = self._settings.columns
        hidden = {column_name(columns.answer), "answer"}
        values = row.values | {name: row.get(name) for name in self._nested}
        fields = {
            name: cells.text(row, name, "")
            for name, value in values.items()
            if name not in hidden
            and not isinstance(value, list | dict | bytes | Fault)
            and not is_embedded(value)
        }
        return fields | {"question": cells.text(row, columns.question)}

    def _own_id(self, row: Row) -> str | None:
        named = self._settings.columns.id
        if named != "id" or "id" in row.values:
            return cells.text(row, named)
        other = next((name for name in OTHER_IDS if name in row.values), None)
        return row.key or (other and cells.text(row, other))

    def _made_id(self, sample: Sample) -> str:
        """It outlasts new rows, another order and a corrected reference."""
        images = [sha256(image) if isinstance(image, bytes) else image for image in sample.images]
        made = records.digest([sample.fields["question"], sample.fields["options"], images])[:10]
        self._made_ids[made] += 1
        return made if self._made_ids[made] == 1 else f"{made}-{self._made_ids[made]}"


def _label(row: Row, column: str) -> str:
    value = row.get(column)
    text = ", ".join(references.listed(row, column)) if isinstance(value, list) else None
    return " ".join((cells.text(row, column, "") if text is None else text).split()) or "(none)"
