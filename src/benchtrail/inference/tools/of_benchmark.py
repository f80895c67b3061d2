"""A benchmark's own tools, on the terms that its prompt gives."""

from collections.abc import Callable
from typing import Any

from benchtrail.core.records import Record, Stored
from benchtrail.data.images.refs import Ref
from benchtrail.inference import requests
from benchtrail.inference.messages import Message, images_in
from benchtrail.inference.replies import ToolResult, Turn
from benchtrail.inference.solvers.base import Asker
from benchtrail.inference.tools.kit import Kit, Shown
from benchtrail.inference.work import Computation

# (the prompt's tool context, tool name, arguments, images by name, the name of a new image)
# gives `text`, and may give `image` and facts about the call.
RunTool = Callable[[Record, str, Any, dict[str, Ref], str], Record]


class Terms(Stored):
    rounds: int
    most_characters: int
    notice: str
    context: Any
    schemas: list[Record] | None = None


class BenchmarkKit(Kit):
    is_lenient = False

    def __init__(self, asker: Asker, run: RunTool, given: Record, opening: list[Message]) -> None:
        terms = Terms.of(given)
        self._asker, self._run, self._context = asker, run, terms.context
        self.opening, self.schemas, self.code = opening, terms.schemas, {}
        self.rounds, self.notice = terms.rounds, terms.notice
        self.most_characters = terms.most_characters
        self._images = {"original_image": images_in(opening[-1:])[0]}

    def call(self, place: list[Any], name: str, arguments: Any) -> tuple[Turn, Shown]:
        images, new_name = dict(self._images), f"observation_{len(self._images)}"

        def run() -> ToolResult:
            output = self._run(self._context, name, arguments, images, new_name)
            return ToolResult(name, arguments, output)

        who = [self._asker.requests.target.identity, "tools"]
        work = Computation(requests.key(who, [*place, self._context]), run)
        result = self._asker.answers.need(work, ToolResult)
        made = {new_name: result.images[0]} if result.images else {}
        self._images |= made
        return Turn(work.key, result), Shown(self.shortened(result.output["text"]), [*made.items()])
