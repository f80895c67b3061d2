"""The calls that an agent makes for one sample."""

import asyncio
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from benchtrail.config.schema import MOST_REPEATS, Model
from benchtrail.core.records import Record
from benchtrail.data.images.limits import OverLimit
from benchtrail.inference.agent_runs import AgentRun
from benchtrail.inference.agents import chat_form
from benchtrail.inference.agents.chat_form import Pictures, Refused
from benchtrail.inference.answers import Unanswered
from benchtrail.inference.messages import Message
from benchtrail.inference.replies import Completion
from benchtrail.inference.requests import TOKEN_LIMITS, ChatRequest
from benchtrail.inference.solvers.base import Solver
from benchtrail.inference.work import Host

BETWEEN_EQUAL_CALLS = MOST_REPEATS**2  # in the numbers of their turns, which keys hold
ABANDONED = "it stopped waiting for the reply. Give the client no timeout, and cancel no call."


class FailedCall(NamedTuple):
    key: str
    error: Exception  # which the sender knows what to do with


@dataclass
class Pending:
    """A call whose reply the agent has not got."""

    key: str  # which equal calls share
    reply: asyncio.Task[Record]
    is_abandoned: Callable[[], bool]


class Calls:
    def __init__(
        self, solver: Solver, model: Model, most: int, shown: Pictures, host: Host
    ) -> None:
        self._asker, self._turn = solver.asker, solver.turn
        self._model, self._most, self._pictures, self._host = model, most, shown, host
        self._pending: list[Pending] = []
        self._equal = Counter[str]()
        self._echoes: dict[Any, Record | None] = {}  # by the id of a reply's first tool call
        self.run = AgentRun([])
        self.cut_off: set[str] = set()  # replies that reached their token limit
        self.refusal: str | None = None
        self.failed: FailedCall | None = None

    @property
    def is_waiting(self) -> bool:
        return not all(call.reply.done() for call in self._pending)

    def refuse(self, why: str) -> Refused:
        self.refusal = self.refusal or why
        return Refused(why)

    async def complete(self, body: Any, is_abandoned: Callable[[], bool]) -> Record:
        """A client that timed out and tries again gets the reply that it was waiting for."""
        if self.refusal or self.failed:
            raise Refused("an earlier call failed, and so has this sample.")
        try:
            messages, params = await self._read(body)
            request = self._asker.requests.chat(messages, self._turn, params)
        except (Refused, OverLimit) as error:
            raise self.refuse(str(error)) from None
        given_up = (c for c in self._pending if c.key == request.key and c.is_abandoned())
        if not (call := next(given_up, None)):
            call = Pending(request.key, self._start(request, messages, params), is_abandoned)
            self._pending.append(call)
        call.is_abandoned = is_abandoned
        reply = await asyncio.shield(call.reply)
        if call.is_abandoned is is_abandoned and not is_abandoned():
            self._pending.remove(call)
        return reply

    async def finish(self) -> None:
        """Those on their way are paid for, and so are waited for."""
        if any(call.is_abandoned() for call in self._pending):
            self.refuse(ABANDONED)
        await asyncio.gather(*(call.reply for call in self._pending), return_exceptions=True)

    async def _read(self, body: Any) -> tuple[list[Message], Record]:
        model, read = self._model, chat_form.read_request
        messages, given = await asyncio.to_thread(read, body, model, self._pictures)
        for message in messages:  # providers want a tool turn's thinking back; frameworks drop it
            first = str(message.tool_calls[0].get("id")) if message.tool_calls else None
            if first in self._echoes:
                message.echo = self._echoes[first]
            elif first and model.api != "chat":
                raise Refused(f"`api: {model.api}` takes back only the tool calls that it made.")
        usual = self._asker.requests.target.params.keys() & TOKEN_LIMITS
        limit = next(iter(usual), model.token_limit_name)
        return messages, {limit if k in TOKEN_LIMITS else k: v for k, v in given.items()}

    def _start(
        self, first: ChatRequest, said: list[Message], params: Record
    ) -> asyncio.Task[Record]:
        """Equal calls are requests of their own, in their order."""
        if self._equal.total() == self._most:
            raise self.refuse(f"it made over {self._most} calls. Raise `rounds` to allow that.")
        turn = self._turn + BETWEEN_EQUAL_CALLS * self._equal[first.key]
        self._equal[first.key] += 1

        async def call() -> Record:
            request = first if turn == self._turn else self._asker.requests.chat(said, turn, params)
            key, reply = await self._reply(request)
            self.run.add(said, params, turn, reply.digest)
            if reply.truncated:
                self.cut_off.add(reply.response.strip())
            if reply.tool_calls:
                self._echoes[reply.tool_calls[0].get("id")] = reply.echo
            return chat_form.reply_body(reply, key, self._model)

        return asyncio.create_task(call())

    async def _reply(self, request: ChatRequest) -> tuple[str, Completion]:
        key = request.key
        try:
            while True:
                try:
                    form, reply = self._asker.reply(request)
                    return form.key, reply
                except Unanswered as unanswered:
                    assert isinstance(unanswered.work, ChatRequest)
                    key = unanswered.work.key
                    await self._host.obtain(unanswered.work)
        except Exception as error:
            self.failed = self.failed or FailedCall(key, error)
            raise Refused("the call failed, and so has this sample. The run says why.") from None
