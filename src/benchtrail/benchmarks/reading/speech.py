"""A reply as the rules see it: without its thinking, in passages that know their place."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from benchtrail.benchmarks.base import Reply
from benchtrail.benchmarks.reading import thinking
from benchtrail.benchmarks.reading.question import Asked
from benchtrail.benchmarks.reading.words import PLEASANTRY
from benchtrail.benchmarks.reading.wrappers import LONGEST_ANSWER

# Each is replaced by as many characters, which keeps every place as it is.
BOX_TOKENS = {"<|begin_of_box|>": "\\boxed{".ljust(16), "<|end_of_box|>": "}".rjust(14)}
LINE = re.compile(r"\S[^\n]*")
BULLET = re.compile(r"(?:[-*•>]|#{1,6}|\d{1,2}[.)]) +(?=\D|\d+\D)")
SENTENCE_END = re.compile(
    r"""(?<!\b(?:St|Dr|Mr|Ms|vs|No))(?<!e\.g)(?<!i\.e)[.!?][*_"')]{0,3}(?= +[^a-z ])|[。！？]"""
)
LETTERED = re.compile(r"\W{0,4}(?:(?i:option|choice) )?([A-Z])\W{0,2}(?:[.):、]|$)")
ENDS_READ = 30  # sentences at each end of a reply; an answer is not looked for between them


class Passage(NamedTuple):
    text: str
    start: int
    end: int
    marked: bool = False  # boxed, tagged or labelled as the answer
    alone: bool = False  # it counts only if it is an answer and nothing else


class Speech:
    def __init__(
        self, reply: Reply, question: str = "", braces: bool = False, several: bool = False
    ) -> None:
        """With `braces`, plain {…} marks an answer too. With `several`, the answer has parts, and
        each may have a box of its own."""
        text = reply.text
        for token, box in BOX_TOKENS.items():
            text = text.replace(token, box)
        self.text = thinking.spoken(text)
        self.truncated = reply.truncated
        self.asked = Asked(question)
        self.braces = braces
        self.several = several

    @cached_property
    def lines(self) -> list[Passage]:
        found = ((line[0].rstrip(), line.start()) for line in LINE.finditer(self.text))
        return [Passage(text, at, at + len(text)) for text, at in found if has_content(text)]

    @cached_property
    def sentences(self) -> list[Passage]:
        """Those that claim something. A reply that was cut off has none that can be trusted."""
        lines = [] if self.truncated else _ends(self.lines)
        found = _ends([sentence for line in lines for sentence in _sentences(line)])
        return [
            sentence
            for sentence in found
            if len(sentence.text) <= LONGEST_ANSWER // 4
            and not PLEASANTRY.match(sentence.text)
            and not sentence.text.rstrip("*").endswith(("?", "？"))
        ]


def ends_in_braces(reply: Reply) -> bool:
    return reply.text.rstrip(" .*\n").endswith("}")


def has_content(line: str) -> bool:
    return not re.fullmatch(r"```\w*|\$\$|\\[\[\]]|-{3,}|[*_.:]*", line.strip())


def _ends(passages: list[Passage]) -> list[Passage]:
    return passages[:ENDS_READ] + passages[ENDS_READ:][-ENDS_READ:]


def _sentences(line: Passage) -> Iterator[Passage]:
    bullet = BULLET.match(line.text)
    start = bullet.end() if bullet else 0
    label = LETTERED.match(line.text, start)  # its full stop ends no sentence
    stops = SENTENCE_END.finditer(line.text, label.end() if label else start)
    for end in (*(stop.end() for stop in stops), len(line.text)):
        text = line.text[start:end].lstrip()
        if has_content(text):
            yield Passage(text, line.start + end - len(text), line.start + end)
        start = end
