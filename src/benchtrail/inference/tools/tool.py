"""What a tool of the model's own is."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

from benchtrail.core.records import Record
from benchtrail.data.images.refs import Ref
from benchtrail.inference.answers import Answers
from benchtrail.inference.replies import ToolResult, Turn
from benchtrail.inference.work import Computation


class Refusal(Exception):
    """Becomes an error's text for the model."""


class Call(NamedTuple):
    name: str
    arguments: Any  # the model's, and so of any shape
    key: Callable[[Any], str]  # of its result, given all about the tool that decides that
    images: list[Ref]  # those of the conversation so far
    own: slice  # which of them are the sample's
    earlier: list[Turn]  # the episode's results so far

    def result(self, output: Record) -> ToolResult:
        return ToolResult(self.name, self.arguments, output)

    def computed(self, answers: Answers, version: Any, compute: Callable[[], Record]) -> Turn:
        """For work that is too small for a process of its own."""

        def run() -> ToolResult:
            try:
                return self.result(compute())
            except Refusal as refusal:
                return self.result({"text": f"Error: {refusal}"})

        work = Computation(self.key(version), run)
        return Turn(work.key, answers.need(work, ToolResult))

    def refused(self, answers: Answers, why: str) -> Turn:
        return self.computed(answers, why, lambda: {"text": f"Error: {why}"})


class Tool(ABC):
    @abstractmethod
    def schema(self, answers: Answers) -> Record:
        """Its `name`, `description` and `parameters`."""

    @abstractmethod
    def result(self, call: Call, answers: Answers) -> Turn:
        """Its output has `text`, and may have `images`. The arguments are an object."""

    def code(self, answers: Answers, results: list[Turn]) -> dict[str, Record]:
        """The versions of a user's code that its schema and these results came from."""
        return {}

    def end(self, results: list[Turn]) -> None:
        """The episode with these results is over."""
        return


def schema(name: str, description: str, optional: tuple[str, ...] = (), **given: Record) -> Record:
    required = [parameter for parameter in given if parameter not in optional]
    parameters = {"type": "object", "properties": given, "required": required}
    return {"name": name, "description": description, "parameters": parameters}
