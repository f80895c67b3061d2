"""What an authors' rule is, and what it is shown of a sample."""

from collections.abc import Callable
from dataclasses import dataclass
from string import ascii_uppercase
from typing import NamedTuple

from benchtrail.benchmarks.base import Score


class Item(NamedTuple):
    references: list[str]  # letters, where there are options
    options: list[str]
    fields: dict[str, str]

    @property
    def lettered(self) -> dict[str, str]:
        return dict(zip(ascii_uppercase, self.options, strict=False))

    def scored(self, letter: str | None) -> Score:
        return Score(letter in self.references, letter)


@dataclass(frozen=True)
class Rule:
    score: Callable[[Item, str], Score]
    guesses: bool = False  # the authors draw a letter where this finds none
    # Whether the authors hand this reply to an LLM, and how they score what that makes of it.
    needs_llm: Callable[[Item, str], bool] | None = None
    score_extraction: Callable[[Item, str], Score] | None = None
