"""Finds the sample that each of another harness's rows is about. It never guesses."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from benchtrail.benchmarks.base import Benchmark
from benchtrail.benchmarks.harnesses import base
from benchtrail.benchmarks.harnesses.base import Imported
from benchtrail.benchmarks.reading import normalised
from benchtrail.data.release import Sample
from benchtrail.data.rows import structured
from benchtrail.inference.messages import IMAGE_MENTION

REMEDY = (
    "Give a file whose rows are in the release's order, or one with `sample_id` and `response`."
)
LONGEST_CYCLE = 8


class Join(NamedTuple):
    ids: list[str]  # one for each row, unless there are faults
    faults: list[str]


def join(rows: Sequence[Imported], samples: Sequence[Sample], kind: Benchmark) -> Join:
    """`samples` is the whole task, in the release's order."""
    by_id = {str(sample.sample_id): sample for sample in samples}
    checker = _Checker(samples, kind)

    def by_row(row: Imported) -> Sample | None:
        return samples[row.row] if row.row is not None and 0 <= row.row < len(samples) else None

    tried = []
    if all(row.sample_id is not None for row in rows):
        # A small whole number may be a row's number that happens to be one of our ids.
        may_be_rows = all(map(by_row, rows))
        tried.append(checker.check(rows, lambda row: by_id.get(str(row.sample_id)), may_be_rows))
    if all(row.row is not None for row in rows):
        tried.append(checker.check(rows, by_row, needs_proof=True))
    sound = [found for found in tried if not found.faults]
    if len({tuple(found.ids) for found in sound}) > 1:
        return Join([], [f"{rows[0].place}: its numbers fit both our ids and our rows. {REMEDY}"])
    return min(tried, key=lambda found: len(found.faults))


class _Checker:
    def __init__(self, samples: Sequence[Sample], kind: Benchmark) -> None:
        self._kind = kind
        self._questions = Counter(map(_question, samples))
        words = Counter(word for question in self._questions for word in _words(question))
        self._stock_words = {word for word, n in words.items() if n > len(self._questions) / 2}
        self._is_single = len(samples) == 1

    def check(
        self, rows: Sequence[Imported], find: Callable[[Imported], Sample | None], needs_proof: bool
    ) -> Join:
        found = Join([], [])
        has_questions = False
        references = dict[str, str]()
        for row in rows:
            if (sample := find(row)) is None:
                name = f"'{row.sample_id}'" if row.sample_id else f"in row {row.row}"
                found.faults.append(f"{row.place}: this task has no sample {name}. Is it its file?")
                continue
            found.ids.append(sample.sample_id)
            answers = self._has_same_reference(row, sample)
            asks = self._asks_the_same(row, sample, may_be_reworded=answers is not False)
            has_questions |= bool(asks)
            references[sample.sample_id] = sample.answer
            if asks is False or (needs_proof and not (asks or answers)):
                is_other = False in (asks, answers)
                problem = "is not that of" if is_other else "is not there to tie it to"
                found.faults.append(
                    f"{row.place}: its question or reference {problem} the sample "
                    f"'{sample.sample_id}'. {REMEDY}"
                )
        is_proved = has_questions or self._is_single or not _is_cycle([*references.values()])
        if needs_proof and not (is_proved or found.faults):
            problem = "references that take turns or are all alike cannot show the order"
            found.faults.append(f"{rows[0].place}: no question matches, and {problem}. {REMEDY}")
        return found

    def _asks_the_same(self, row: Imported, sample: Sample, may_be_reworded: bool) -> bool | None:
        """Whether the row has the sample's question. None where that shows nothing: one side has no
        question, or other samples share it."""
        ours = _question(sample)
        theirs = _flat(row.question)
        if not ours or not theirs:
            return None
        is_whole = ours in theirs and re.search(
            rf"(?<![a-z0-9]){re.escape(ours)}(?![a-z0-9])", theirs
        )
        # Harnesses swap a question's stock instructions for their own.
        telling = _words(ours) - self._stock_words or _words(ours)
        is_reworded = may_be_reworded and len(telling & _words(theirs)) > len(telling) / 2
        if not (is_whole or is_reworded):
            return False
        return (self._questions[ours] == 1 and bool(is_whole or row.references)) or None

    def _has_same_reference(self, row: Imported, sample: Sample) -> bool | None:
        if not row.references:
            return None
        answers = [sample.answer, *self._kind.answers(sample)]
        answers += [sample.fields.get(f"option {letter.lower()}", "") for letter in answers]
        theirs = [one for text in row.references for one in (text, *base.texts(structured(text)))]
        return bool({*map(_bare, filter(None, answers))} & {*map(_bare, theirs)})


def _question(sample: Sample) -> str:
    return _flat(sample.fields.get("question", ""))


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def _is_cycle(values: list[str]) -> bool:
    lengths = range(1, max(1, min(LONGEST_CYCLE, len(values) // 2)) + 1)
    return any(values[length:] == values[:-length] for length in lengths)


def _flat(text: str) -> str:
    return " ".join(IMAGE_MENTION.sub(" ", text).casefold().split())


def _bare(reference: str) -> str:
    return normalised(reference.strip("()"))
