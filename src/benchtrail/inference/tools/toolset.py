"""The tools that a model's entry lists, on any benchmark."""

import json
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, Self

from benchtrail.config import templates
from benchtrail.config.meaning import BOOKKEEPING, Meaning, as_changed
from benchtrail.config.schema import MODEL, Override
from benchtrail.core import records
from benchtrail.core.errors import BenchtrailError, counted
from benchtrail.core.records import Record, Stored
from benchtrail.core.text import without_folders
from benchtrail.inference import requests
from benchtrail.inference.messages import Message, images_in
from benchtrail.inference.programs.code import Versions
from benchtrail.inference.programs.program import Launcher, Program
from benchtrail.inference.replies import ToolResult, Turn
from benchtrail.inference.solvers.base import Asker
from benchtrail.inference.tools import python, zoom
from benchtrail.inference.tools.functions import Function
from benchtrail.inference.tools.kit import Kit, Shown
from benchtrail.inference.tools.tool import Call, Tool

ROUNDS, MOST_CHARACTERS = 30, 12_000
SCHEMAS = {name: form.schema for name, form in zoom.FORMS.items()} | {python.NAME: python.SCHEMA}


class Toolset(Stored):
    """As a receipt has it, with every word that the model is told."""

    names: Annotated[list[str], Meaning(MODEL, "listed")]
    format: Annotated[str, Meaning(MODEL)]
    rounds: Annotated[int, Meaning(MODEL)]
    notice: Annotated[str, Meaning(MODEL, words=as_changed)]
    schemas: Annotated[dict[str, Record], BOOKKEEPING]  # of those that benchtrail ships
    functions: Annotated[list[Program], BOOKKEEPING] = []  # noqa: RUF012
    system: Annotated[str | None, Meaning(MODEL, "system prompt", as_changed)] = None
    sandbox: Annotated[Record | None, Meaning(MODEL)] = None

    @classmethod
    def from_config(cls, own: Override, launcher: Launcher) -> Self | None:
        sandbox, workspace = launcher.config.sandbox, launcher.workspace
        if not own.tools or not isinstance(own.tools, list):
            return None
        toolset = cls(
            list(map(without_folders, own.tools)),
            own.tool_format or "native",
            own.rounds or ROUNDS,
            templates.named("tools-spent", workspace),
            {name: SCHEMAS[name] for name in own.tools if name in SCHEMAS},
            [
                Program.from_config("tool", name, launcher.model)
                for name in own.tools
                if name not in SCHEMAS
            ],
        )
        if toolset.format == "text":
            toolset.system = templates.named("tools-system", workspace)
        if python.NAME in own.tools:
            toolset.sandbox = sandbox.model_dump(include={"timeout", "memory_mb"})
            if sandbox.interpreter or sandbox.command:  # which decide the packages that it has
                toolset.sandbox["place"] = records.digest([sandbox.interpreter, sandbox.command])[
                    :8
                ]
        return toolset

    @property
    def words(self) -> str:
        return f"tools {' + '.join(self.names)} ({self.format}, {counted(self.rounds, 'round')})"

    def tools(
        self, versions: Callable[[Program], Versions], launcher: Launcher | None
    ) -> list[Tool]:
        shipped = (
            zoom.Zoom(name, described)
            if name in zoom.FORMS
            else python.Python(described, self.sandbox or {}, launcher)
            for name, described in self.schemas.items()
        )
        return [*shipped, *(Function(versions(program)) for program in self.functions)]


class ModelKit(Kit):
    is_lenient, most_characters = True, MOST_CHARACTERS

    def __init__(
        self, asker: Asker, given: Toolset, tools: list[Tool], opening: list[Message]
    ) -> None:
        self._asker, self._results, self._asked = asker, list[Turn](), list[Any]()
        self.rounds, self.notice = given.rounds, given.notice
        described = [tool.schema(asker.answers) for tool in tools]
        self._tools = {own["name"]: tool for own, tool in zip(described, tools, strict=True)}
        if len(self._tools) < len(tools):
            raise BenchtrailError("two of its `tools` have the same name. Rename your function.")
        schemas = [{"type": "function", "function": own} for own in described]
        self.schemas = None if given.system else schemas
        self.opening = _with_system(opening, given.system, schemas) if given.system else opening
        self._images = images_in(opening)
        self._own = slice(len(images_in(opening[:-1])), len(self._images))

    def call(
        self, place: list[Any], name: str, arguments: Any, sent: list[Message]
    ) -> tuple[Turn, Shown]:
        answers, who = self._asker.answers, [self._asker.requests.target.identity, "tools"]
        key = partial(_key, who, [*place, list(self._asked)])  # which the calls before it shape
        self._asked.append([name, arguments])
        call = Call(
            name,
            arguments,
            key,
            list(self._images),
            self._own,
            images_in(sent),
            list(self._results),
        )
        if name not in self._tools:
            known = ", ".join(self._tools)
            turn = call.refused(
                answers, f"there is no tool {name[:100]!r}. The tools are: {known}."
            )
        elif not isinstance(arguments, dict):
            turn = call.refused(answers, "the arguments must be a JSON object.")
        else:
            turn = self._tools[name].result(call, answers)
        result = turn.answer
        assert isinstance(result, ToolResult)
        made = [(f"Image {at}", ref) for at, ref in enumerate(result.images, len(self._images))]
        self._results.append(turn)
        self._images += result.images
        text = result.output["text"] or ", ".join(title for title, _ in made) or "(no output)"
        return turn, Shown(self.shortened(text), made)

    def end(self) -> None:
        self.code = {}
        for tool in self._tools.values():
            self.code |= tool.code(self._asker.answers, self._results)
            tool.end(self._results)


def _key(who: Any, place: list[Any], version: Any) -> str:
    return requests.key(who, [*place, version])


def _with_system(opening: list[Message], template: str, schemas: list[Record]) -> list[Message]:
    listed = "\n".join(json.dumps(schema, ensure_ascii=False) for schema in schemas)
    text = templates.fill(template, {"schemas": listed}, "config/prompts/tools-system.txt")
    own = [message.text for message in opening if message.role == "system"]
    return [Message("system", "\n\n".join([*own, text])), *opening[len(own) :]]
