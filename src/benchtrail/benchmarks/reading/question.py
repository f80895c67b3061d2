"""The question, as far as it helps to read a reply: what is repeated from it is no answer."""

import itertools
import re
from functools import cached_property

from benchtrail.benchmarks.reading.words import main_clause
from benchtrail.benchmarks.reading.wrappers import plain_signs

WORD = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_\u4e00-\u9fff]+|[\u4e00-\u9fff]")
AUXILIARIES = "is|are|was|were|do|does|did|has|have|can|could|will|would|should"
FILLER = re.compile(
    rf"{AUXILIARIES}|be|an?|the|of|in|on|at|to|for|by|and|that|th[ie]se?|there|it|s|what|which|who"
    r"|how|many|much|find|then|image\d*|picture|figure|shown|following|please|count|total"
)
NEGATION = re.compile(r"(?i)\b(?:not|no|never|cannot)\b|n't")
INQUIRY = re.compile(r"(?i)\b(?:whether|if|determine|check|ask\w*|question|may|might|or)\b")
MORE, LESS = "more|greater|larger|higher|bigger|longer", "less|fewer|smaller|lower|shorter"
LONGEST_QUESTION = 2000
RESTATED = 0.6  # of the question's words
INSERTED = 2  # words that a statement may put between two of the question's


class Asked:
    def __init__(self, question: str) -> None:
        self._text = plain_signs(re.sub(r"<image ?\d+>", " ", question[-LONGEST_QUESTION:])).strip()

    @cached_property
    def _sentence(self) -> str:
        """The one that asks."""
        sentences = re.split(r"(?<=[.?])\s+|\n+", self._text)
        return next((s for s in reversed(sentences) if s.endswith("?")), sentences[-1])

    @cached_property
    def _pairs(self) -> set[tuple[str, str]]:
        return set(itertools.pairwise(map(_stem, WORD.findall(self._text))))

    @property
    def is_a_count(self) -> bool:
        return bool(re.search(r"(?i)\bhow many\b|\bcount\b|\bnumber of\b|多少", self._text))

    def without_echoes(self, text: str) -> str:
        """With a blank for each two words in a row that the question has too."""
        letters = list(text)
        for pair in itertools.pairwise(WORD.finditer(text)):
            stems = (_stem(pair[0][0]), _stem(pair[1][0]))
            if stems in self._pairs and not any(re.fullmatch("is|are?", s) for s in stems):
                for word in pair:
                    letters[word.start() : word.end()] = "_" * len(word[0])
        return "".join(letters)

    def is_restated_in(self, sentence: str) -> bool:
        wanted = {*_topic(self._sentence.rpartition(", ")[2])} - {"number"}
        return bool(wanted) and len(wanted & {*_topic(sentence)}) >= RESTATED * len(wanted)

    def is_affirmed_by(self, sentence: str) -> bool | None:
        """For a yes-or-no question that a sentence repeats as a statement, or denies."""
        asked, clause = main_clause(self._sentence), main_clause(sentence)
        if not re.match(rf"(?i)(?:{AUXILIARIES})\b", asked) or NEGATION.search(asked):
            return None
        if INQUIRY.search(self.without_echoes(clause)) or len(NEGATION.findall(clause)) > 1:
            return None
        said, is_denied = _topic(NEGATION.sub("", clause)), bool(NEGATION.search(clause))
        if _runs_through(_topic(asked), said):
            return not is_denied
        opposite = [{"more": "less", "less": "more"}.get(word, word) for word in _topic(asked)]
        is_reversed = "than" in opposite and not is_denied and _runs_through(opposite, said)
        return False if is_reversed else None


def _runs_through(wanted: list[str], said: list[str]) -> bool:
    """Whether `said` has all these words in order, with few others between them."""
    places = [at for at, word in enumerate(said) if wanted and word == wanted[0]]
    for word in wanted[1:]:
        near = {at + step for at in places for step in range(1, INSERTED + 2)}
        places = [at for at in near if said[at : at + 1] == [word]]
    return len(wanted) > 1 and bool(places)


def _topic(text: str) -> list[str]:
    words = (word.casefold() for word in WORD.findall(text))
    return [_stem(word) for word in words if not FILLER.fullmatch(word)]


def _stem(word: str) -> str:
    word = word.casefold()
    if compared := re.fullmatch(f"({MORE})|{LESS}", word):
        return "more" if compared[1] else "less"
    return re.sub(r"\.0+$|(?<=[a-z]{3})(?:s{0,3}es|s{1,3}|e)$", "", word[:40])
