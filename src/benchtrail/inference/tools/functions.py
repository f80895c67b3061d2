"""A user's function as a tool. Its schema is stored too, so only a sending job imports it."""

import base64
from contextlib import suppress
from functools import partial

from benchtrail.core.errors import BenchtrailError
from benchtrail.core.records import Record
from benchtrail.data.images.store import made
from benchtrail.inference import requests
from benchtrail.inference.answers import Answers, Unanswered
from benchtrail.inference.programs.code import Code, Versions
from benchtrail.inference.replies import ToolResult, Turn
from benchtrail.inference.tools.tool import Call, Tool
from benchtrail.inference.work import Execution, Host

MOST_STORED_CHARACTERS = 100_000


class Function(Tool):
    def __init__(self, versions: Versions) -> None:
        self._versions, self._program = versions, versions.program

    def schema(self, answers: Answers) -> Record:
        if not self._versions.keys:
            raise Unanswered(Execution(requests.key(self._program.identity, "schema"), self._load))
        return answers.need(Execution(self._versions.keys[0], self._load), Code).schema or {}

    def result(self, call: Call, answers: Answers) -> Turn:
        run = partial(self._run, call)
        for key in map(call.key, self._versions.keys):
            with suppress(Unanswered):
                return Turn(key, answers.need(Execution(key, run), ToolResult))
        raise Unanswered(Execution(call.key(self._program.identity), run))

    def code(self, answers: Answers, results: list[Turn]) -> dict[str, Record]:
        outputs = (turn.answer.output for turn in results if isinstance(turn.answer, ToolResult))
        used = [self._versions.keys[0], *(output.get("code") for output in outputs)]
        own = (key for key in self._versions.keys if key in used)
        return {k: code for key in own for k, code in self._versions.stored(key, answers).items()}

    async def _load(self, host: Host) -> None:
        from benchtrail.inference.programs.worker import Worker

        self._versions.add(
            await Worker.of(self._program, self._versions.launcher, host).loaded(host)
        )

    async def _run(self, call: Call, host: Host) -> None:
        """A broken tool says nothing about the model, so it stops the cell."""
        import asyncio

        from benchtrail.inference.programs.worker import Worker

        worker = Worker.of(self._program, self._versions.launcher, host)
        async with worker.lane(host, is_alone=True):
            images = await asyncio.to_thread(host.images.in_base64, call.images[call.own.start :])
            request = {"arguments": call.arguments, "images": images}
            outcome = await worker.run(host, request, is_alone=True)
        if outcome.error:
            raise BenchtrailError(f"the tool {self._program.entry} is broken: {outcome.explained}")
        parts, version = outcome.answer["parts"], self._versions.add(outcome.code)
        text = "\n".join(part["text"] for part in parts if "text" in part)
        output = {
            "text": text[:MOST_STORED_CHARACTERS],
            "images": [made(base64.b64decode(part["image"])) for part in parts if "image" in part],
            "raised": "raised" in outcome.answer,
            "code": version,
        }
        host.journal.add(call.key(version), call.result(output).record())
