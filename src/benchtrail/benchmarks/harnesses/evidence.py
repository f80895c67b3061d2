"""What a row's question and reference say about the sample that it answers."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property, lru_cache
from string import ascii_uppercase

from benchtrail.benchmarks.base import Benchmark
from benchtrail.benchmarks.custom.choices import options_of
from benchtrail.benchmarks.harnesses import base
from benchtrail.benchmarks.harnesses.base import Imported
from benchtrail.benchmarks.reading import normalised
from benchtrail.data.release import Sample
from benchtrail.data.rows import structured
from benchtrail.inference.messages import IMAGE_MENTION

# Each harness lays a question's options out in its own way.
OPTION_LABEL = re.compile(r"\b(?:Options|Choices):|,?\s\(?[A-J][.:)](?=\s|$)")
LISTED_OPTION = re.compile(r"^\(?[A-J][.:)] +(.+)", re.MULTILINE)


class Evidence:
    def __init__(self, samples: Sequence[Sample], kind: Benchmark) -> None:
        self._samples = samples
        self._kind = kind
        self._questions = Counter(map(_question, samples))
        self._uses = Counter(word for question in self._questions for word in _words(question))
        most = len(self._questions) / 2
        self._stock_words = {word for word, uses in self._uses.items() if uses > most}

    def asks_the_same(self, row: Imported, sample: Sample, may_be_reworded: bool) -> bool | None:
        """Whether the row has the sample's question. None where that shows nothing: one side has no
        question, or other samples share it."""
        ours = _question(sample)
        theirs = _asked(row)
        if not ours or not theirs:
            return None
        is_whole = _holds(theirs, ours)
        # Harnesses swap a question's stock instructions for their own.
        telling = _words(ours) - self._stock_words or _words(ours)
        is_reworded = may_be_reworded and len(telling & _words(theirs)) > len(telling) / 2
        if not (is_whole or is_reworded):
            return False
        return (self._questions[ours] == 1 and bool(is_whole or row.references)) or None

    def has_other_order(self, row: Imported, sample: Sample) -> bool:
        """Whether it has the sample's options under other letters."""
        theirs = list(map(_flat, row.options or LISTED_OPTION.findall(row.question)))
        ours = list(map(_flat, options_of(sample)))
        pairs = zip(ours, theirs, strict=True) if len(ours) == len(theirs) else ()
        return any(own != other and own in theirs for own, other in pairs)

    def has_same_reference(self, row: Imported, sample: Sample) -> bool | None:
        if not row.references:
            return None
        answers = [sample.answer, *self._kind.answers(sample)]
        answers += [sample.fields.get(f"option {letter.lower()}", "") for letter in answers]
        theirs = [one for text in row.references for one in (text, *base.texts(structured(text)))]
        return bool({*map(_bare, filter(None, answers))} & {*map(_bare, theirs)})

    def by_question(self, row: Imported) -> Sample | None:
        """The one sample whose whole question the row has. Where several have it, their options
        and then their references tell them apart."""
        theirs = _asked(row)
        fitting = defaultdict(list)
        for sample in (s for word in _words(theirs) for s in self._by_rarest_word.get(word, ())):
            if _holds(theirs, _question(sample)):
                lacking = sum(not _holds(theirs, _flat(text)) for text in options_of(sample))
                is_agreed = bool(self.has_same_reference(row, sample))
                fitting[len(_question(sample)), not lacking, is_agreed].append(sample)
        best = fitting[max(fitting)] if fitting else []
        return best[0] if len(best) == 1 else None

    @cached_property
    def _by_rarest_word(self) -> dict[str, list[Sample]]:
        """So that a row is compared with a few questions, and not with all."""
        found = defaultdict(list)
        for sample in self._samples:
            if words := sorted(_words(_question(sample))):
                found[min(words, key=self._uses.__getitem__)].append(sample)
        return found


def are_letters(row: Imported, sample: Sample) -> bool:
    """Only then is a difference of references sure to be more than one of notation."""
    letters = set(ascii_uppercase)
    return all(text.strip("()") in letters for text in (sample.answer, *row.references))


def _question(sample: Sample) -> str:
    return _flat(sample.fields.get("question", ""))


def _asked(row: Imported) -> str:
    return _flat("\n".join([row.question, *row.options])) if row.question else ""


def _holds(text: str, part: str) -> bool:
    if part not in text:
        return False
    return part == text or bool(re.search(rf"(?<![a-z0-9]){re.escape(part)}(?![a-z0-9])", text))


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


@lru_cache(maxsize=1 << 14)
def _flat(text: str) -> str:
    return " ".join(OPTION_LABEL.sub(" ", IMAGE_MENTION.sub(" ", text)).casefold().split())


def _bare(reference: str) -> str:
    return normalised(reference.strip().strip("()"))
