"""What custom benchmarks and the catalogue's share, since both are read from a table."""

from abc import abstractmethod
from contextlib import suppress
from string import ascii_uppercase

from benchtrail.benchmarks.base import Benchmark, Choice, Reply, Score
from benchtrail.benchmarks.custom import choices, references, rotation
from benchtrail.benchmarks.custom.settings import Columns, CustomSettings
from benchtrail.data.release import Sample
from benchtrail.data.rows import Fault, Row


class TableBenchmark(Benchmark):
    @abstractmethod
    def table(self, task: str) -> CustomSettings: ...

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
        row, options = (
            Row(place, {"answer": written}),
            choices.Options(choices.options_of(sample), []),
        )
        if not choices.is_choice(table, sample.fields["question"], options.texts, sample.answer):
            return references.of_open_row(row, table)
        if not options.texts and (count := rotation.labels_in(sample.fields["question"])) > 1:
            options = choices.Options(list(ascii_uppercase[:count]), [])
        for way in ("letter", "text"):
            with suppress(Fault):
                return choices.reference(row, options, table.model_copy(update={"answer_is": way}))
        raise row.fault(f"{written[:80]!r} names no single option. Give the right one's letter.")
