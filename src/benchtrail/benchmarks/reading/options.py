"""A question's options, found by their texts: whole, as words in a sentence, or by value."""

import re
from collections.abc import Sequence
from functools import lru_cache
from string import ascii_uppercase

from benchtrail.benchmarks.reading.numbers import stated_number
from benchtrail.benchmarks.reading.numerals import as_number
from benchtrail.benchmarks.reading.question import Asked
from benchtrail.benchmarks.reading.speech import Passage
from benchtrail.benchmarks.reading.words import main_clause
from benchtrail.benchmarks.reading.wrappers import formula, normalised, plain_signs, unwrap

YES_OR_NO = re.compile(
    r"(?i)^\W*(yes|no)(?:\W*$|[,.!:;]| [-—(]| (?:it|there|the|they|this)\b)"
    r"|\b(?:is|be|say|so):? \W?(yes|no)\W*$"
)
QUANTITY = re.compile(
    r"(?i)([-$€£¥]*[\d.,/]+) ?(?:[%°]|°?[a-z\u4e00-\u9fff][a-z/ \u4e00-\u9fff]{0,20}(?:\^[23])?)?"
)
METRIC_UNIT = re.compile(r"\d ?([kcm]?m|[km]?g|m?[ls]|min|h)\b")
WORDING = re.compile(r"[^\\=]*(?:[a-z][a-z\d]|[\u4e00-\u9fff]|\d:\d)[^\\=]*")
HELPERS = re.compile(r"\b(?:^it|will|would|also) ")
ARTICLE = re.compile(r"^(?:it is )?(?:an?|the) ")
BLANK = "_"  # stands for an option's words, once they are found


class Options:
    def __init__(self, texts: Sequence[str], asked: Asked) -> None:
        self.letters = {*ascii_uppercase[: len(texts) or None]}
        self._asked = asked
        self.written = dict(zip(ascii_uppercase, texts, strict=False))
        self._texts = {letter: normalised(text) for letter, text in self.written.items()}

    def with_text(self, text: str) -> set[str]:
        """Those that the text is, in the strictest sense in which any is."""
        for form in (plain, normalised, formula, lambda one: ARTICLE.sub("", normalised(one))):
            said = form(text)
            if same := {at for at, own in self.written.items() if own and form(own) == said}:
                return same
        return set()

    def yes_or_no(self, text: str) -> str | None:
        letters = {own: letter for letter, own in self._texts.items()}
        if not {"yes", "no"} <= letters.keys():
            return None
        if said := YES_OR_NO.search(text) or YES_OR_NO.search(main_clause(text)):
            return letters[(said[1] or said[2]).lower()]
        affirmed = self._asked.is_affirmed_by(text)
        return None if affirmed is None else letters["yes" if affirmed else "no"]

    def in_words(self, clause: str) -> tuple[set[str], str]:
        """Those whose words stand in the clause, and the clause with a blank for each."""
        named = set()
        rest = clause
        for letter, own in sorted(self._texts.items(), key=lambda item: -len(item[1])):
            words = re.findall(r"[^\W_]+", HELPERS.sub("", ARTICLE.sub("", own)))
            is_wording = WORDING.fullmatch(own[:500]) and not QUANTITY.fullmatch(own)
            stems = [re.sub(r"(?<=[a-z]{3})s$", "", word) for word in words]
            may_be_there = all(map(rest.casefold().__contains__, stems))  # spares a slow pattern
            if words and is_wording and may_be_there and own not in ("yes", "no", "none"):
                rest, count = _in_a_row(stems).subn(BLANK, rest)
                named |= {letter} if count else set()
        if len(named) > 1 and (fresh := self._asked.without_echoes(clause)) != clause:
            return self.in_words(fresh)[0] or named, rest
        return named, rest

    def by_value(self, passage: Passage) -> set[str]:
        """By the formula that the passage ends on, or else by its number."""
        clause = main_clause(passage.text)
        result = re.split(r"[=≈]|\b(?:is|be|are)\b:?|[是为]", clause)[-1].strip()
        without_unit = re.sub(r"(?i)(?<![a-z]{2})(?: [a-z]{2,}){1,4}$", "", unwrap(result))
        for said in (result, without_unit):
            is_formula = not re.fullmatch(r"\W*[A-Za-z]?\W*", said) and not QUANTITY.fullmatch(said)
            if is_formula and (same := self.with_text(said)):
                return same
        if (value := stated_number(passage, self._asked)) is None:
            return set()
        same = set()
        units = {*METRIC_UNIT.findall(normalised(clause))}
        for letter, own in self._texts.items():
            quantity = QUANTITY.fullmatch(own)
            own_units = {*METRIC_UNIT.findall(own)}
            is_other_unit = units and own_units and not units & own_units
            if as_number(quantity[1] if quantity else own) == value and not is_other_unit:
                same.add(letter)
        with_unit = {letter for letter in same if formula(self._texts[letter]) in formula(clause)}
        return with_unit if len(same) > 1 else same


@lru_cache(maxsize=256)  # a reply is held against each option many times
def plain(text: str) -> str:
    return " ".join(re.sub(r"\*\*|`", "", plain_signs(unwrap(text))).split())


def _in_a_row(stems: list[str]) -> re.Pattern[str]:
    """Finds these words, singular or plural, with at most adverbs or "will" between them."""
    between = r"(?:e?s)?[\W_]{0,3}(?:(?:[a-z]{2,20}ly|also|will|would|may) ){0,3}"
    words = between.join(map(re.escape, stems))
    return re.compile(rf"(?i)(?<![a-z0-9-]){words}(?:e?s)?(?![a-z0-9-])")
