"""Finds the sample that each of another harness's rows is about. It never guesses."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from benchtrail.benchmarks.base import Benchmark
from benchtrail.benchmarks.harnesses.base import Imported
from benchtrail.benchmarks.harnesses.evidence import Evidence, are_letters
from benchtrail.data.release import Sample, slice_names

REMEDY = "Give a file that was made from this release, or one with `sample_id` and `response`."
LONGEST_CYCLE = 8
BY_QUESTION = "question"


class Way(NamedTuple):
    name: str
    find: Callable[[Imported], Sample | None]
    needs_proof: bool = True


class Join(NamedTuple):
    ids: list[str]  # one for each row, unless there are faults
    faults: list[str]
    way: str = ""


class Joiner:
    def __init__(self, samples: Sequence[Sample], kind: Benchmark, faulty: Collection[str]) -> None:
        """`samples` is the whole task, in the release's order. The `faulty` ones hold only their
        places, and show nothing for or against a row."""
        self._faulty = faulty
        self._samples = samples
        self._by_id = {str(sample.sample_id): sample for sample in samples}
        self._evidence = Evidence(samples, kind)
        self._subsets = defaultdict[str, list[Sample]](list)
        for sample in samples:
            for name in slice_names(sample.slices):
                self._subsets[name].append(sample)

    def of_this_task(self, rows: list[Imported], task: str) -> list[Imported]:
        """A file may hold several splits, of which the task is one."""
        ours = {row.split for row in rows if row.split == task or row.release_id in self._by_id}
        return [row for row in rows if not ours or row.split in ours]

    def join(self, rows: Sequence[Imported]) -> Join:
        """Joins one file's rows, in the first of the ways that they bear out."""
        numbered = [*self._by_ids(rows), *_by_positions(rows, self._samples, "position")]
        in_subsets = [
            way
            for samples in self._subsets.values()
            for way in _by_positions(rows, samples, "position in a subset")
        ]
        by_question = Way(BY_QUESTION, self._evidence.by_question)
        unclear = []
        for ways in (numbered, in_subsets, [by_question]):
            sound = [_ids(rows, way) for way in ways if not any(self._faults(rows, way))]
            if len({tuple(found.ids) for found in sound}) == 1:
                return sound[0]
            unclear += sound
        if unclear:
            return Join([], [f"{rows[0].place}: its numbers fit several sets of samples. {REMEDY}"])
        return Join(
            [], min((list(self._faults(rows, w)) for w in (*numbered, by_question)), key=len)
        )

    def is_a_subset(self, ids: Sequence[str]) -> bool:
        """Whether these are all the samples of one slice, and no others."""
        held = set(ids)
        return any(held == {s.sample_id for s in samples} for samples in self._subsets.values())

    def _by_ids(self, rows: Sequence[Imported]) -> Iterator[Way]:
        if all(row.release_id for row in rows):
            # A small whole number may be a row's number that happens to be one of our ids.
            are_numbers = all(row.release_id.isdecimal() for row in rows)
            yield Way("id", lambda row: self._by_id.get(row.release_id), are_numbers)
        if all(row.sample_id is not None for row in rows):
            may_be_rows = any(
                all(map(way.find, rows)) for way in _by_positions(rows, self._samples, "")
            )
            yield Way("id", lambda row: self._by_id.get(str(row.sample_id)), may_be_rows)

    def _faults(self, rows: Sequence[Imported], way: Way) -> Iterator[str]:
        is_by_question = way.name == BY_QUESTION
        is_proved = is_by_question or not way.needs_proof or len(self._samples) == 1
        references, agreements = dict[str, str](), list[bool]()
        is_faulty = False
        for row in rows:
            if (sample := way.find(row)) is None:
                is_faulty = True
                yield f"{row.place}: {_unfound(row, way)}. {REMEDY}"
                continue
            if sample.sample_id in self._faulty:
                continue
            answers = self._evidence.has_same_reference(row, sample)
            asks = self._evidence.asks_the_same(row, sample, may_be_reworded=answers is not False)
            is_proved |= bool(asks)
            references[sample.sample_id] = sample.answer
            if answers is not None and (is_by_question or are_letters(row, sample)):
                agreements.append(answers)
            is_tied = asks or answers or is_by_question or not way.needs_proof
            if asks is False or not is_tied:
                is_faulty = True
                problem = (
                    "is not that of" if False in (asks, answers) else "is not there to tie it to"
                )
                yield (
                    f"{row.place}: its question or reference {problem} the sample "
                    f"'{sample.sample_id}'. {REMEDY}"
                )
            elif self._evidence.has_other_order(row, sample):
                is_faulty = True
                yield f"{row.place}: its options are in another order than the release's. {REMEDY}"
        if is_faulty:
            return
        if agreements.count(False) > len(agreements) / 2:
            yield f"{rows[0].place}: most of this file's references are not the release's. {REMEDY}"
        elif not is_proved and _is_cycle([*references.values()]):
            problem = "references that take turns or are all alike cannot show the order"
            yield f"{rows[0].place}: no question matches, and {problem}. {REMEDY}"


def _by_positions(rows: Sequence[Imported], samples: Sequence[Sample], name: str) -> Iterator[Way]:
    def find(first: int, row: Imported) -> Sample | None:
        at = (row.row or 0) - first
        return samples[at] if 0 <= at < len(samples) else None

    if all(row.row is not None for row in rows):
        yield Way(name, partial(find, 0))
        if all(row.row for row in rows):
            yield Way(f"{name}, counted from 1", partial(find, 1))


def _ids(rows: Sequence[Imported], way: Way) -> Join:
    return Join([sample.sample_id for sample in filter(None, map(way.find, rows))], [], way.name)


def _unfound(row: Imported, way: Way) -> str:
    if way.name == BY_QUESTION:
        return "its question is not that of one sample of this task, and its number shows none"
    name = f"'{row.release_id or row.sample_id}'" if way.name == "id" else f"in row {row.row}"
    return f"this task has no sample {name}"


def _is_cycle(values: list[str]) -> bool:
    lengths = range(1, max(1, min(LONGEST_CYCLE, len(values) // 2)) + 1)
    return any(values[length:] == values[:-length] for length in lengths)
