"""What custom benchmarks and the catalogue's share, since both are read from a table."""

from abc import abstractmethod
from contextlib import suppress
from string import ascii_uppercase

from benchtrail.benchmarks.base import Benchmark, Choice, Reply, Score
from benchtrail.benchmarks.custom import choices, prompt, references, rotation
from benchtrail.benchmarks.custom.settings import Columns, CustomSettings
from benchtrail.config.schema import DATA
from benchtrail.core.records import Record
from benchtrail.data.release import Sample
from benchtrail.data.rows import Fault, Row, is_nested


class TableBenchmark(Benchmark):
    @abstractmethod
    def table(self, task: str) -> CustomSettings: ...

    @property
    def _used(self) -> set[str]:
        return prompt.used_fields(self.settings.prompt, self.workspace, self.templates)

    def options(self, mark: str) -> Record:
        nested = sorted(filter(is_nested, self._used)) if mark == DATA else []
        return super().options(mark) | ({"nested": nested} if nested else {})

    def choice(self, sample: Sample, reply: Reply, result: Score) -> Choice | None:
        return rotation.choice(self.table(sample.task), sample, reply, result.extracted)

    def rotations(self, sample: Sample) -> list[Sample]:
        return rotation.rotations(self.table(sample.task), sample)

    def answers(self, sample: Sample) -> list[str]:
        return references.each(sample.answer)

    def reference(self, sample: Sample, written: str, place: str) -> str:
        """An option is named by its letter, as `trace` shows it, or else by its text. A number
        is never its index, whatever the release has."""
        table = self.table(sample.task).model_copy(update={"columns": Columns()})
        row = Row(place, {"answer": written})
        options = choices.Options(choices.options_of(sample), [])
        if not choices.is_choice(table, sample.fields["question"], options.texts, sample.answer):
            return references.of_open_row(row, table)
        if not options.texts and (count := rotation.labels_in(sample.fields["question"])) > 1:
            options = choices.Options(list(ascii_uppercase[:count]), [])
        for way in ("letter", "text"):
            with suppress(Fault):
                return choices.reference(row, options, table.model_copy(update={"answer_is": way}))
        raise row.fault(f"{written[:80]!r} names no single option. Give the right one's letter.")
