"""What a tool loop needs of an episode's tools."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

from benchtrail.core.records import Record
from benchtrail.data.images.refs import Ref
from benchtrail.inference.messages import Message
from benchtrail.inference.replies import Turn


class Shown(NamedTuple):
    """What the model gets back from a call."""

    text: str
    images: Sequence[tuple[str, Ref]] = ()  # each with what it is called


class Kit(ABC):
    opening: list[Message]
    schemas: list[Record] | None  # for the API's own function calling
    rounds: int
    notice: str  # says that the rounds are used up
    most_characters: int
    code: dict[str, Record]  # the versions of users' functions that it went by
    # Otherwise a malformed call ends the episode, and the last round's call is not carried out.
    is_lenient: bool

    @abstractmethod
    def call(self, place: list[Any], name: str, arguments: Any) -> tuple[Turn, Shown]:
        """`place` tells this call from any other. Raises Unanswered until its result is known."""

    def end(self) -> None:
        """Frees whatever the episode held."""
        return

    def shortened(self, text: str) -> str:
        text, most = text.replace("<image>", ""), self.most_characters  # servers read that as one
        if len(text) <= most:
            return text
        return f"{text[: most // 2]}...(truncated)...{text[len(text) - most // 2 :]}"
