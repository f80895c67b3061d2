"""The options that a passage names, by their letters or by their texts."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

from benchtrail.benchmarks.base import Reading, Reply
from benchtrail.benchmarks.reading import rules
from benchtrail.benchmarks.reading.numbers import stated_number
from benchtrail.benchmarks.reading.numerals import as_number
from benchtrail.benchmarks.reading.question import Asked
from benchtrail.benchmarks.reading.rules import Unclear
from benchtrail.benchmarks.reading.speech import SENTENCE_END, Passage, Speech, ends_in_braces
from benchtrail.benchmarks.reading.words import DENIAL, HEDGE, clauses, main_clause
from benchtrail.benchmarks.reading.wrappers import formula, normalised, plain_signs, unwrap

YES_OR_NO = re.compile(r"(?i)^\W*(yes|no)(?:\W*$|[,.!:;]| [-—(])|\b(?:is|be|say):? \W?(yes|no)\W*$")
QUANTITY = re.compile(
    r"(?i)([-$€£¥]*[\d.,/]+) ?(?:[%°]|°?[a-z\u4e00-\u9fff][a-z/ \u4e00-\u9fff]{0,20}(?:\^[23])?)?"
)
HELPERS = r"\b(?:^it|will|would|also) "
ARTICLE = re.compile(r"^(?:it is )?(?:an?|the) ")
# A letter that is plainly an option's, and one that may as well name a point or a picture.
CITED = re.compile(
    r"(?a)(?<![\w)])[(\[]([A-Z])[)\]]"
    r"|(?i:option|choice|letter|[选選][项項择擇]?):? ?\"?([A-Z])(?![\w'])"
    r"|(?<!\w)([A-Z]) ?(?:[选選]?[项項])|(?:^|\bis )([A-Z])\)"
)
BARE = re.compile(
    r"""(?ax) (?<![\w'/°&.∠△\\^-])
    (?!(?:(?<![a-z]\ )A|I)\
        (?!(?:is|was|has|appears|seems|because|since|or|and|in|as|corresponds|[A-Z])\b)[\w"])
    ([A-Z]) (?![\w'/&(^-]|\.\w|\ ?=)"""
)
LEADING = re.compile(r"(?a)\W?([A-Z])(?:[.):\]]| -| ?\(| and (?=[a-z]{3}))")
ANOTHER = re.compile(  # after a first letter
    r"(?a)(?:,|&|\b(?i:and|or|maybe|perhaps|possibly|actually|wait)\b\W{0,2}) (?i:option )?"
    r"(?:\([A-Z]\)|[A-Z](?:[.):]|$))|(?<=[A-Z])\W? ?\([A-Z]\)"
)
COMPARISON = re.compile(r" than |,? (?:and |but )?not (?=\W?(?i:option )?[A-Z]\b)")


def read_choice(reply: Reply, options: Sequence[str], question: str = "") -> Reading[str] | None:
    """The one option's letter. Without `options`, any letter may be one."""
    speech = Speech(reply, question, braces=ends_in_braces(reply))
    return rules.read(speech, Options(options, speech.asked).one, rules.FOR_CHOICES)


def read_choices(reply: Reply, options: Sequence[str], question: str = "") -> Reading[str] | None:
    """The letters of a selection, as in `A,C`."""
    speech = Speech(reply, question, braces=ends_in_braces(reply))
    return rules.read(speech, Options(options, speech.asked).several, rules.FOR_SELECTIONS)


class Options:
    def __init__(self, texts: Sequence[str], asked: Asked) -> None:
        self._letters, self._asked = ascii_uppercase[: len(texts) or None], asked
        self._written = dict(zip(self._letters, texts, strict=False))
        self._texts = {letter: normalised(text) for letter, text in self._written.items()}
        self._by_text = {text: letter for letter, text in self._texts.items()}

    def one(self, passage: Passage) -> str | None:
        named = self._named(passage)
        if len({self._written.get(letter, letter) for letter in named}) == 1:
            return min(named)  # some tables have an option twice
        if named and passage.marked:
            raise Unclear
        return None

    def several(self, passage: Passage) -> str | None:
        text = _plain(passage.text)
        if HEDGE.search(text) and not self._whole(text):
            raise Unclear
        run = re.sub(r"(?i)\b(?:and|both|options?)\b|[\W和与]", "", text)
        is_run = 0 < len(run) == len({*run.upper()} & {*self._letters})
        is_letters = is_run and (
            run.isupper() or not re.search("[a-z]{2}", text.replace("and", ""))
        )
        named = self._whole(text) or ({*run.upper()} if is_letters else self._named(passage))
        return ",".join(sorted(named)) or None

    def _named(self, passage: Passage) -> set[str]:
        text = _plain(passage.text)
        if whole := self._whole(text):
            return whole
        text = self._without_own_texts(text)
        if passage.marked:
            if (first := LEADING.match(text)) and not ANOTHER.search(text, first.end(1)):
                return {first[1]} & {*self._letters}
            if HEDGE.search(text) and len(letters := self._found(BARE, text)) > 1:
                return letters
            text = SENTENCE_END.split(text)[0]
        if (said := self._yes_or_no(text)) and self._found(CITED, text) <= {said}:
            return {said}
        main, *added = clauses(text)
        named = self._claimed(COMPARISON.split(main)[0], passage)
        if named is None and added and not DENIAL.search(added[0]):
            return self._found(CITED, added[0])
        return named or set()

    def _claimed(self, claim: str, passage: Passage) -> set[str] | None:
        """None where the claim is about no option at all."""
        by_text, rest = self._by_texts(claim)
        if DENIAL.search(self._asked.without_echoes(rest)):
            return set()
        bare = self._found(BARE, rest)
        if cited := {found[found.lastindex or 0] for found in CITED.finditer(claim)}:
            cited |= (
                bare if passage.marked or re.search(r"\b(?:or|and) \W?[A-Z]\b", rest) else set()
            )
            return cited if cited <= {*self._letters} else set()
        if passage.marked and bare and re.match(r"\W?[A-Z]\b", rest):
            return bare
        if by_text:
            return set() if re.search(r"_ or | or (?:an? |the )?_", rest) else by_text
        by_value = self._by_value(passage._replace(text=_plain(passage.text)))
        return by_value or (bare if bare and self._may_be_bare(passage, claim) else None)

    def _whole(self, text: str) -> set[str]:
        """Where the text is a letter, or an option's text, and nothing else."""
        alone = re.fullmatch(r"(?i)(?:option |choice |[选選]项?)?[(\[$]?([a-z])[)\].,]?", text)
        if alone and alone[1].upper() in self._letters:
            return {alone[1].upper()}
        for form in (_plain, normalised, formula, lambda text: ARTICLE.sub("", normalised(text))):
            if same := {key for key, own in self._written.items() if form(own) == form(text)}:
                return same
        return set()

    def _without_own_texts(self, text: str) -> str:
        """In `(B) Solution A`, only B is a letter. With another option's text, it is unclear."""
        if labelled := re.fullmatch(r"\W?([A-Za-z])(?:[.):]| -) *(.+)", text):
            letter, same = labelled[1].upper(), self._with_text(labelled[2])
            if letter in same:
                return f"({letter})"
            if same and len(labelled[2]) > 1:
                raise Unclear
        for letter, own in self._written.items():
            label = re.compile(rf"(?a)(?<!\w)({letter}[.):]) ?{re.escape(_plain(own))}(?!\w)")
            text = label.sub(r"\1", text)
        return text

    def _with_text(self, text: str) -> set[str]:
        return {letter for letter, own in self._written.items() if formula(own) == formula(text)}

    def _found(self, pattern: re.Pattern[str], text: str) -> set[str]:
        return {found[found.lastindex or 0] for found in pattern.finditer(text)} & {*self._letters}

    def _yes_or_no(self, text: str) -> str | None:
        if not {"yes", "no"} <= self._by_text.keys():
            return None
        if said := YES_OR_NO.search(text) or YES_OR_NO.search(main_clause(text)):
            return self._by_text[(said[1] or said[2]).lower()]
        affirmed = self._asked.is_affirmed_by(text)
        return None if affirmed is None else self._by_text["yes" if affirmed else "no"]

    def _by_texts(self, clause: str) -> tuple[set[str], str]:
        """The options whose words stand in the clause, and the clause without them."""
        named, rest = set(), clause
        for letter, own in sorted(self._texts.items(), key=lambda item: -len(item[1])):
            words = re.findall(r"[^\W_]+", re.sub(HELPERS, "", ARTICLE.sub("", own)))
            is_wording = re.search(r"[a-z]{2}|[\u4e00-\u9fff]|\d:\d", own) and not re.search(
                r"[\\=]", own
            )
            if words and is_wording and not QUANTITY.fullmatch(own) and own not in ("yes", "no"):
                rest, count = _wording(words).subn("_", rest)
                named |= {letter} if count else set()
        if len(named) > 1 and (fresh := self._asked.without_echoes(clause)) != clause:
            return self._by_texts(fresh)[0] or named, rest
        return named, rest

    def _by_value(self, passage: Passage) -> set[str]:
        """By the formula that the passage ends on, or else by its number."""
        clause = main_clause(passage.text)
        result = re.split(r"[=≈]|\b(?:is|be|are)\b:?|[是为]", clause)[-1].strip()
        for said in (result, re.sub(r"(?<![a-z]{2})(?: [a-z]{2,}){1,4}$", "", unwrap(result))):
            if not re.fullmatch(r"\W*[A-Za-z]?\W*", said) and (same := self._with_text(said)):
                return same
        if (value := stated_number(passage, self._asked)) is None:
            return set()
        quantities = {letter: QUANTITY.fullmatch(own) for letter, own in self._texts.items()}
        same = {
            letter
            for letter, found in quantities.items()
            if as_number(found[1] if found else self._texts[letter]) == value
        }
        with_unit = {letter for letter in same if formula(self._texts[letter]) in formula(clause)}
        return with_unit if len(same) > 1 else same

    def _may_be_bare(self, passage: Passage, clause: str) -> bool:
        """In a sentence, "B" is no option where the options are values or hold other letters."""
        if passage.marked or re.search(
            r"(?:\b(?:is|be|pick|choose|select|with)|[是为為]):? ?[A-Z]\W*$", clause
        ):
            return True
        return not any(
            re.search(r"\d", own) or self._found(BARE, own) - {letter} or own.lower() == "yes"
            for letter, own in self._written.items()
        )


def _plain(text: str) -> str:
    return " ".join(re.sub(r"\*\*|`", "", plain_signs(unwrap(text))).split())


def _wording(words: list[str]) -> re.Pattern[str]:
    """Finds these words in a row, singular or plural, with adverbs or "will" between them."""
    stems = (re.escape(re.sub(r"(?<=[a-z]{3})s$", "", word)) for word in words)
    between = r"(?:e?s)?[\W_]{0,3}(?:(?:[a-z]{2,20}ly|also|will|would|may) ){0,3}"
    return re.compile(rf"(?i)(?<![a-z0-9-]){between.join(stems)}(?:e?s)?(?![a-z0-9-])")
