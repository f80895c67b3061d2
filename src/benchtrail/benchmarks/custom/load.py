"""A table of questions, with its images beside it or inside it."""

import posixpath
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from functools import partial
from string import ascii_uppercase as LETTERS

from benchtrail.benchmarks.custom import binary, cells, choices, files, references
from benchtrail.benchmarks.custom.choices import options_of
from benchtrail.benchmarks.custom.images import Images, is_embedded
from benchtrail.benchmarks.custom.settings import CustomSettings
from benchtrail.benchmarks.custom.survey import Survey
from benchtrail.core import records
from benchtrail.core.hashing import sha256
from benchtrail.data.release import Doubt, Release, Sample
from benchtrail.data.rows import Fault, Row, column_name, is_nested

__all__ = ["options_of", "samples"]

Complete = Callable[[Row, Sample], None]
OTHER_IDS = ("index", "pid", "idx", "question_id", "questionid", "sample_id")


def samples(
    release: Release,
    settings: CustomSettings,
    used: Collection[str] = (),
    complete: Complete | None = None,
) -> Iterator[Sample]:
    """`used` names the fields of the prompt, and `complete` may add to each sample."""
    names = files.tables(release, settings.file)
    known_faults = len(release.faults)
    table = _Table(settings, used, complete)
    columns = settings.columns
    ids = ["id", *OTHER_IDS] if columns.id == "id" else [columns.id] if columns.id else []
    for name in names:
        make = partial(table.sample, Images(release, name, settings))
        needs = [name for name in (columns.id, columns.question) if name and name != "id"]
        needs.append(columns.answer)
        yield from release.samples(name, make, needs, settings.encoding or "", ids)
    table.lend_images()
    binary.mark(table.made)
    shown = release.shown(names[0])
    if table.survey.samples:
        table.survey.check(shown)
        release.doubts += (Doubt(kind, f"{shown}: {why}") for kind, why in table.survey.doubts())
        release.warnings += (f"{shown}: {words}" for words in table.survey.warnings())
    elif len(release.faults) == known_faults:
        raise Fault(f"{shown} has no samples. Add a row for each question.")


class _Table:
    def __init__(
        self, settings: CustomSettings, used: Collection[str], complete: Complete | None
    ) -> None:
        self._complete = complete
        self._used = used
        self._settings = settings
        self._nested = list(filter(is_nested, used))
        self.survey = Survey(settings, used)
        self.made: list[Sample] = []
        self._made_ids, self._other_ids = Counter[str](), set[str]()
        self._lenders: dict[str, Sample] = {}  # by index, those that hold their own images
        self._borrowers: list[tuple[Sample, str, str]] = []  # its own index, and the other

    def sample(self, images: Images, row: Row) -> Sample:
        settings = self._settings
        fields = self._fields(row)
        options = choices.options(row, settings, fields["question"])
        lettered = dict(zip(LETTERS, options.texts, strict=False))
        fields |= {f"option {letter.lower()}": text for letter, text in lettered.items()}
        form = settings.option_form.replace("A", "{}").replace("text", "{}")
        fields["options"] = "\n".join(form.format(*option) for option in lettered.items())
        if settings.interleave:
            fields |= {
                name: images.renumbered(row, fields[name]) for name in ("question", "options")
            }
        written = row.get(settings.columns.answer)
        if choices.is_choice(settings, fields["question"], options.texts, written):
            answer = choices.reference(row, options, settings)
        else:
            answer = references.of_open_row(row, settings)
        slices = {column_name(name): _label(row, name) for name in settings.slices or []}
        sample = Sample("test", "", answer, fields, images.of(row), slices)
        sample.sample_id = self._own_id(row) or self._made_id(sample)
        if self._complete:
            self._complete(row, sample)
        self._note_images(row, sample)
        self.survey.add(row, sample)
        self.made.append(sample)
        return sample

    def lend_images(self) -> None:
        """VLMEvalKit stores an image once, and gives the other rows that row's `index`. By now,
        verification has put references in place of the bytes."""
        for sample, index, lender in [*self._borrowers, *reversed(self._borrowers)]:
            if lender in self._lenders:
                sample.images = list(self._lenders[lender].images)
                self._lenders[index] = sample

    def _note_images(self, row: Row, sample: Sample) -> None:
        if not sample.images or not isinstance(row.values.get("index"), str | int):
            return
        index = row.text("index", "").strip()
        first = sample.images[0]
        if isinstance(first, bytes):
            self._lenders[index] = sample
        elif len(sample.images) == 1:
            self._borrowers.append((sample, index, posixpath.basename(first).removesuffix(".0")))

    def _fields(self, row: Row) -> dict[str, str]:
        columns = self._settings.columns
        hidden = {row.header(columns.answer), column_name(columns.answer), "answer"}
        values = row.values | {name: row.get(name) for name in self._nested}
        fields = {
            name: cells.text(row, name, "")
            for name, value in values.items()
            if name not in hidden
            and not isinstance(value, list | dict | bytes | Fault)
            and not is_embedded(value)
        }
        for name in (name for name in self._used if isinstance(values.get(name), list)):
            if name not in (*hidden, "options"):
                fields[name] = "\n".join(references.listed(row, name))
        return fields | {"question": cells.text(row, columns.question) if columns.question else ""}

    def _own_id(self, row: Row) -> str | None:
        named = self._settings.columns.id
        if named != "id" or "id" in row.values:
            return cells.text(row, named) if named else None
        other = next((name for name in OTHER_IDS if name in row.values), None)
        if row.key or not other:
            return row.key
        if (found := cells.text(row, other)) in self._other_ids:
            raise row.fault(
                f"'{other}' serves as the id, and '{found}' is there twice. Name another column "
                "with `columns: {id: NAME}`, or have ids made with `columns: {id: false}`."
            )
        self._other_ids.add(found)
        return found

    def _made_id(self, sample: Sample) -> str:
        """An id for a row that has none. It outlasts new rows, another order and a corrected
        reference."""
        images = [sha256(image) if isinstance(image, bytes) else image for image in sample.images]
        made = records.digest([sample.fields["question"], sample.fields["options"], images])[:10]
        self._made_ids[made] += 1
        return made if self._made_ids[made] == 1 else f"{made}-{self._made_ids[made]}"


def _label(row: Row, column: str) -> str:
    value = row.get(column)
    text = ", ".join(references.listed(row, column)) if isinstance(value, list) else None
    return " ".join((cells.text(row, column, "") if text is None else text).split()) or "(none)"
