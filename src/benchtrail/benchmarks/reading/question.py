"""The question, as far as it helps to read a reply: what is repeated from it is no answer."""

import itertools
import re
from collections.abc import Iterator
from functools import cached_property, lru_cache

from benchtrail.benchmarks.reading.words import main_clause
from benchtrail.benchmarks.reading.wrappers import plain_signs

WORD = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_\u4e00-\u9fff]+|[\u4e00-\u9fff]")
AUXILIARIES = "is|are|was|were|do|does|did|has|have|can|could|will|would|should"
FILLER = re.compile(
    rf"{AUXILIARIES}|be|an?|the|of|in|on|at|to|for|by|and|that|th[ie]se?|there|it|s|what|which|who"
    r"|how|many|much|find|then|image\d*|picture|figure|shown|following|please|count|total"
)
NEGATION = re.compile(r"(?i)\b(?:not|no|never|cannot)\b|n't")
INQUIRY = re.compile(r"(?i)\b(?:whether|if|may|might|or|false|incorrect|wrong)\b")
FINDING = re.compile(r"(?i)^[\w ]{0,40}\b(?:see|seen|say|conclude|appears|seems|shows|clear) that ")
# Words that a statement may add to the question's without changing it.
HARMLESS = re.compile(
    r"indeed|also|actually|clearly|still|really|therefore|thus|so|appear|seem|color|lin|bar|curv"
)
MORE = "more|greater|larger|higher|bigger|longer"
LESS = "less|fewer|smaller|lower|shorter"
LONGEST_QUESTION = 2000
RESTATED = 0.6  # of the question's words

# Not "What was the revenue in the year 2019?", nor "...last year?", whose answers are amounts.
FOR_A_YEAR = re.compile(
    r"""(?ix) \b(?:which|what|which\ of\ the(?:se)?)\ (?:\w+\ )?(?:years?|date|period)\b
    | \b(?:(?:what|which)(?:'s|\ is|\ was|\ are|\ were)|name|find|give|identify|state)
        \ the\ (?:\w+\ )?years?\b(?!'s|\ \d)
    | (?:^|[.?\n]\s*|\b(?:since|until|by)\ )when\ (?:did|do|does|was|were|is|will|has|had)\b
    | 哪一?[个個]?年"""
)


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
        return set(itertools.pairwise(_stem(word[0]) for word in _words(self._text)))

    @cached_property
    def _counted(self) -> set[str]:
        """The noun that the question counts: the first plural after "how many"."""
        found = re.search(
            r"(?i)\b(?:how many|number of) (?:[\w-]+ ){0,3}?([a-z]+s|people)\b", self._text
        )
        return set(_topic(found[1])) if found else set()

    def is_counted_in(self, after_numeral: str) -> bool:
        nearby = re.match(r" (?:of the )?[a-z_-]+(?: [a-z_-]+){0,2}", after_numeral)
        words = re.split(r" (?:and|in|with) ", nearby[0])[0] if nearby else ""
        return bool(self._counted & {*_topic(words)})

    def bears_on(self, sentence: str) -> bool:
        return not self._text or bool({*_topic(self._text)} & {*_topic(sentence)})

    @property
    def is_a_count(self) -> bool:
        return bool(re.search(r"(?i)\bhow many\b|\bcount\b|\bnumber of\b|多少", self._text))

    @cached_property
    def is_for_a_year(self) -> bool:
        return bool(FOR_A_YEAR.search(self._text))

    def without_echoes(self, text: str) -> str:
        """With a blank for each two words in a row that the question has too."""
        letters = list(text)
        for pair in itertools.pairwise(_words(text)):
            if (_stem(pair[0][0]), _stem(pair[1][0])) in self._pairs:
                for word in (word for word in pair if _stem(word[0]) not in self._counted):
                    letters[word.start() : word.end()] = "_" * len(word[0])
        return "".join(letters)

    def is_restated_in(self, sentence: str, wholly: bool = False) -> bool:
        wanted = {*_topic(self._sentence.rpartition(", ")[2])} - {"number"}
        return bool(wanted) and len(wanted & {*_topic(sentence)}) >= (wholly or RESTATED) * len(
            wanted
        )

    def is_reversed_in(self, sentence: str) -> bool:
        """As where the question wants the larger one, and the sentence names the smaller."""
        asked, said = ({*_topic(text)} & {"more", "less"} for text in (self._sentence, sentence))
        return len(asked) == len(said) == 1 and asked != said

    def is_affirmed_by(self, sentence: str) -> bool | None:
        """For a yes-or-no question that a sentence repeats as a statement, or denies."""
        asked = main_clause(self._sentence)
        clause = main_clause(sentence)
        if not re.match(rf"(?i)(?:{AUXILIARIES})\b", asked) or NEGATION.search(asked):
            return None
        if INQUIRY.search(self.without_echoes(clause)) or len(NEGATION.findall(clause)) > 1:
            return None
        statement = NEGATION.sub("", FINDING.sub("", clause))
        is_denied = bool(NEGATION.search(clause))
        wanted, said = (
            [w for w in _topic(text) if not HARMLESS.fullmatch(w)] for text in (asked, statement)
        )
        if len(wanted) > 1 and said[: len(wanted)] == wanted:
            return not is_denied
        opposite = [{"more": "less", "less": "more"}.get(word, word) for word in wanted]
        is_reversed = "than" in wanted and not is_denied and said[: len(wanted)] == opposite
        return False if is_reversed else None


def _words(text: str) -> Iterator[re.Match[str]]:
    """Without "is", so that "x is 5" repeats "x = 5"."""
    return (word for word in WORD.finditer(text) if word[0] not in ("is", "are", "equals"))


def _topic(text: str) -> list[str]:
    words = (word.casefold() for word in WORD.findall(text))
    return [_stem(word) for word in words if not FILLER.fullmatch(word)]


@lru_cache(maxsize=4096)
def _stem(word: str) -> str:
    word = word.casefold()
    if compared := re.fullmatch(f"({MORE})|{LESS}", word):
        return "more" if compared[1] else "less"
    return re.sub(r"\.0+$|(?<=[a-z]{3})(?:s{0,3}es|s{1,3}|e)$", "", word[:40])
