"""The options that a passage chooses, by their letters or by their texts."""

import re
from collections.abc import Sequence

from benchtrail.benchmarks.base import Reading, Reply
from benchtrail.benchmarks.reading import rules
from benchtrail.benchmarks.reading.options import Options, plain
from benchtrail.benchmarks.reading.rules import Unclear
from benchtrail.benchmarks.reading.speech import SENTENCE_END, Passage, Speech, ends_in_braces
from benchtrail.benchmarks.reading.words import DENIAL, HEDGE, clauses, without_contrast

ALONE = re.compile(r"(?i)(?:option |choice |[选選]项?)?[(\[$]?([a-z])[)\].,]?")
# A letter that is plainly an option's, and one that may as well name a point or a picture.
CITED = re.compile(
    r"(?a)(?<![\w)])[(\[]([A-Z])[)\]]"
    r"|(?i:option|choice|letter|[选選][项項择擇]?):? ?\"?([A-Z])(?![\w'])"
    r"|(?<!\w)([A-Z]) ?(?:[选選]?[项項])|(?:^|\bis )([A-Z])\)"
)
BARE = re.compile(
    r"""(?ax) (?<![\w'/°&.∠△\\^-])
    # Not the article or the pronoun.
    (?!(?:(?<![a-z][ ])A|I)[ ]
       (?!(?:is|was|has|appears|seems|because|since|or|and|in|as|corresponds|[A-Z])\b)[\w"])
    ([A-Z]) (?![\w'/&(^-]|\.\w|[ ]?=)"""
)
ENDS_ON_LETTER = re.compile(r"(?:\b(?:is|be|pick|choose|select|with)|'s|[是为為]):? ?[A-Z]\W*$")
LEADING = re.compile(
    r"(?a)\W?([A-Z])(?:[.):\]](?! is (?:not|incorrect|wrong))| -| ?\(| and [a-z]{3})"
)
ANOTHER = re.compile(  # after a first letter
    r"(?a)(?:[,;&]|\b(?i:and|or|also|maybe|perhaps|possibly)\b\W{0,2}) (?i:option )?"
    r"(?:\([A-Z]\)(?! (?:is|was|would|has) )|[A-Z](?:[.):]| \(|$))|(?<=[A-Z])\W? ?\([A-Z]\)"
)
# A letter and an option's text, either way round.
PAIRED = (
    re.compile(r"\W?(?P<letter>[A-Za-z])(?:[.):,]| -| (?=\()) *(?P<text>.+)"),
    re.compile(r"(?P<text>.+) \((?P<letter>[A-Z])\)"),
)
RANGE = re.compile(r"(?a)\b[A-Z] ?(?:[-~至到]|to|through) ?[A-Z]\b")
# With `_` for an option's words: it is only part of the scene, is absent, or is one of several.
NOT_CHOSEN = re.compile(
    r"(?i)\b(?:(?<!based )on|under|near|beside|behind|against|next to|front of)"
    r" (?:an? |the )?_ [a-z]"
    r"|\b(?:no|without) (?:\w+ )?_|^none of|[无無]_|_ or | or (?:an? |the )?_|^_ and \w+$"
)


def read_choice(reply: Reply, options: Sequence[str], question: str = "") -> Reading[str] | None:
    """The one option's letter. Without `options`, any letter may be one."""
    speech = Speech(reply, question, braces=ends_in_braces(reply))
    return rules.read(speech, _Chooser(options, speech).one, rules.FOR_CHOICES)


def read_choices(reply: Reply, options: Sequence[str], question: str = "") -> Reading[str] | None:
    """The letters of a selection, as in `A,C`."""
    speech = Speech(reply, question, braces=ends_in_braces(reply), several=True)
    return rules.read(speech, _Chooser(options, speech).several, rules.FOR_SELECTIONS)


class _Chooser:
    def __init__(self, texts: Sequence[str], speech: Speech) -> None:
        self._options = Options(texts, speech.asked)
        self._asked = speech.asked

    def one(self, passage: Passage) -> str | None:
        named = self._named(passage)
        if len({self._options.written.get(letter, letter) for letter in named}) == 1:
            return min(named)  # some tables have an option twice
        if named and passage.marked:
            raise Unclear
        return None

    def several(self, passage: Passage) -> str | None:
        text = plain(passage.text)
        if not (named := self._whole(text)) and (HEDGE.search(text) or RANGE.search(passage.text)):
            raise Unclear
        run = re.sub(
            r"(?i)\b(?:and|both|options?)\b|[\W和与选選]", "", self._without_own_texts(text)
        )
        if not named and re.fullmatch("[A-Z]+", run) and not {*run} <= self._options.letters:
            raise Unclear
        are_letters = 0 < len(run) == len({*run.upper()} & self._options.letters)
        is_word = not run.isupper() and re.search("[a-z]{2}", text.replace("and", ""))
        named = named or ({*run.upper()} if are_letters and not is_word else self._named(passage))
        return ",".join(sorted(named)) or None

    def _named(self, passage: Passage) -> set[str]:
        text = plain(passage.text)
        if (whole := self._whole(text)) or passage.alone:
            return whole
        text = self._without_own_texts(text)
        if passage.marked:
            if re.match(r"\W?[A-Z]\W? is (?:wrong|incorrect)", text):
                return set()
            if (first := LEADING.match(text)) and not ANOTHER.search(text, first.end(1)):
                return {first[1], *self._alternatives(text)} & self._options.letters
            if HEDGE.search(text) and len(letters := self._found(BARE, text)) > 1:
                return letters
            text = text if first else SENTENCE_END.split(text)[0]
        if (said := self._options.yes_or_no(text)) and self._found(CITED, text) <= {said}:
            return {said}
        main, *added = clauses(text)
        named = self._claimed(without_contrast(main).partition(" than ")[0], passage)
        if named is None and added and not DENIAL.search(added[0]):
            return self._found(CITED, added[0])
        return named or set()

    def _whole(self, text: str) -> set[str]:
        """Where the text is a letter, an option's text or both, and nothing else."""
        options = self._options
        if (alone := ALONE.fullmatch(text)) and alone[1].upper() in options.letters:
            return {alone[1].upper()}
        if same := options.with_text(text):
            return same
        for pair in filter(None, (form.fullmatch(text) for form in PAIRED)):
            said = re.sub(r"^\((.*)\)$", r"\1", pair["text"])
            same = options.with_text(pair["text"]) or options.with_text(said)
            if pair["letter"].upper() in same:
                return {pair["letter"].upper()}
            if same and len(said) > 1:
                raise Unclear
        return set()

    def _claimed(self, claim: str, passage: Passage) -> set[str] | None:
        """None where the claim is about no option at all."""
        in_words, rest = self._options.in_words(claim)
        if DENIAL.search(self._asked.without_echoes(rest)):
            return set()
        bare = self._found(BARE, rest)
        if cited := {found[found.lastindex or 0] for found in CITED.finditer(claim)}:
            is_listing = passage.marked or re.search(r"\b(?:or|and) \W?[A-Z]\b", rest)
            return (
                (cited | bare if is_listing else cited) if cited <= self._options.letters else set()
            )
        if passage.marked and bare and re.match(r"\W?[A-Z]\b", rest):
            return bare | in_words
        if in_words:
            is_reversed = not passage.marked and self._asked.is_reversed_in(rest)
            return set() if is_reversed or NOT_CHOSEN.search(rest) else in_words
        by_value = self._options.by_value(passage._replace(text=plain(passage.text)))
        is_option = passage.marked or ENDS_ON_LETTER.search(claim) or self._are_letters_plain()
        return by_value or (bare if bare and is_option else None)

    def _alternatives(self, text: str) -> set[str]:
        return self._options.with_text(text.rpartition(" or ")[2]) if " or " in text else set()

    def _without_own_texts(self, text: str) -> str:
        """In `(B) Solution A`, only B is a letter."""
        for letter, own in self._options.written.items():
            if plain(own) in text:  # spares a slow pattern
                label = rf"(?a)(?<!\w)({letter}[.):]) ?{re.escape(plain(own))}(?!\w)"
                text = re.sub(label, r"\1", text)
        return text

    def _found(self, pattern: re.Pattern[str], text: str) -> set[str]:
        found = {one[one.lastindex or 0] for one in pattern.finditer(text)}
        return found & self._options.letters

    def _are_letters_plain(self) -> bool:
        """In a sentence, "B" is no option where the options are values or hold other letters."""
        return not any(
            re.search(r"\d", own) or self._found(BARE, own) - {letter} or own.lower() == "yes"
            for letter, own in self._options.written.items()
        )
