"""Corrections to a benchmark's references, kept beside the release."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Annotated, NamedTuple

from msgspec.structs import replace

from benchtrail.benchmarks import sheets
from benchtrail.benchmarks.base import Benchmark
from benchtrail.config.meaning import PRIVATE
from benchtrail.core.records import Stored
from benchtrail.core.text import csv_text
from benchtrail.data.release import Sample, SampleKey
from benchtrail.data.rows import Fault, Row

COLUMNS = ("task", "sample_id", "answer", "exclude", "reason")


class Erratum(Stored):
    task: str
    sample_id: str
    reason: Annotated[str, PRIVATE]
    answer: Annotated[str | None, PRIVATE] = None  # without one, the sample is excluded

    @property
    def words(self) -> str:
        change = "excluded" if self.answer is None else f"corrected to {self.answer!r}"
        return f"{change}: {self.reason}"


class Correction(Stored, array_like=True):
    """What a judge needs of an erratum."""

    task: str
    sample_id: str
    answer: Annotated[str, PRIVATE]


class Errata(NamedTuple):
    shown: str
    rows: list[tuple[str, Erratum]]  # each with its place

    def applied(
        self,
        kind: Benchmark,
        samples: Mapping[SampleKey, Sample],
        ids: Mapping[str, Collection[str]],
    ) -> dict[SampleKey, Erratum]:
        """With each answer as the scorer takes it. `ids` has every sample of the tasks that are
        run, even those that `limit` leaves out."""
        found, places = {}, dict[SampleKey, str]()

        def apply(row: tuple[str, Erratum]) -> None:
            place, erratum = row
            task, written = erratum.task, erratum.sample_id
            which = task, sheets.sample_id(place, task, written, ids[task])
            if places.setdefault(which, place) != place:
                raise Fault(f"{place}: '{written}' is also at {places[which]}. Keep one row.")
            if sample := samples.get(which):
                answer = erratum.answer and kind.reference(sample, erratum.answer, place)
                found[which] = replace(erratum, sample_id=which[1], answer=answer)

        sheets.each((row for row in self.rows if row[1].task in ids), apply, self.shown)
        return found


def read(path: Path, shown: str, tasks: Collection[str]) -> Errata:
    def parse(row: Row) -> tuple[str, Erratum]:
        answer, excluded = sheets.text(row, "answer", ""), sheets.truth(row, "exclude", {"x": True})
        if bool(answer) == bool(excluded):
            raise row.fault("give either a corrected `answer`, or yes under `exclude`.")
        which = sheets.task(row, tasks), sheets.text(row, "sample_id")
        reason = " ".join(sheets.text(row, "reason").split())
        return row.place, Erratum(*which, reason, answer or None)

    return Errata(shown, sheets.read(path, shown, ("sample_id", "reason"), parse))


def sheet(errata: Iterable[Erratum]) -> str:
    """What `read` gives back."""
    rows = (
        [e.task, e.sample_id, e.answer or "", "" if e.answer else "yes", e.reason] for e in errata
    )
    return csv_text(COLUMNS, rows)
