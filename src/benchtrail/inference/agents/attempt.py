"""One run of an agent on one sample."""

import asyncio
import time
from collections import Counter
from contextlib import AsyncExitStack
from functools import partial
from typing import TYPE_CHECKING, Any

from benchtrail.config.schema import MOST_REPEATS
from benchtrail.core.records import Record
from benchtrail.data.images.limits import OverLimit
from benchtrail.inference.agents import chat_form
from benchtrail.inference.agents.bridge import Bridge, Caller
from benchtrail.inference.agents.chat_form import Pictures, Refused
from benchtrail.inference.agents.stored import AgentRun
from benchtrail.inference.answers import ProgramFailed, Unanswered
from benchtrail.inference.messages import Message
from benchtrail.inference.programs.worker import Interrupted, Outcome, Worker
from benchtrail.inference.replies import Completion, Solved
from benchtrail.inference.requests import TOKEN_LIMITS, ChatRequest
from benchtrail.inference.work import Host

if TYPE_CHECKING:
    from benchtrail.inference.solvers.agent import Agent

MOST_CALLS = 200  # unless `rounds` says otherwise
BETWEEN_EQUAL_CALLS = MOST_REPEATS**2  # in the numbers of their turns, which keys hold


class Attempt:
    def __init__(self, agent: "Agent", host: Host) -> None:
        self._agent, self._host, self._launcher = agent, host, agent.code.launcher
        self._model, self._asker = self._launcher.model, agent.asker
        self._calling: set[asyncio.Task[Record]] = set()
        self._run, self._cut_off = AgentRun([]), set[str]()
        self._equal = Counter[str]()
        self._echoes: dict[Any, Record | None] = {}  # by the id of a reply's first tool call
        self._refusal: str | None = None
        self._failed: tuple[str, Exception] | None = None  # a call's key, and what came of it

    async def run(self, is_alone: bool = False) -> None:
        """Raises what its first failed call raised, whatever the agent made of that."""
        worker = Worker.of(self._agent.code.program, self._launcher, self._host)
        try:
            async with worker.lane(self._host, is_alone):
                began = time.monotonic()
                outcome = await self._outcome(worker, is_alone)
        except Interrupted:
            if self._failed:
                raise self._failed[1] from None
            return await Attempt(self._agent, self._host).run(is_alone=True)
        error = self._refusal and f"a call was refused: {self._refusal}"
        self._store(outcome, time.monotonic() - began, has_failed=bool(error or outcome.error))
        if self._failed:
            raise self._failed[1]
        if error or outcome.error:
            raise ProgramFailed(error or str(outcome.error), outcome.details)

    async def _outcome(self, worker: Worker, is_alone: bool) -> Outcome:
        agent, processes, url = self._agent, self._host.processes, None
        self._pictures = await asyncio.to_thread(Pictures, agent.opening, self._host.images)
        try:
            async with AsyncExitStack() as held:
                if self._model.model:
                    bridge = processes.shared("bridge", partial(Bridge, processes))
                    caller = Caller(self._model.model, self._complete, self._refuse)
                    url = await held.enter_async_context(bridge.address(caller))
                sample = {
                    "sample_id": agent.prompt.sample_id,
                    "task": agent.prompt.task,
                    "repeat": agent.repeat,
                    "prompt": agent.opening[-1].text,
                    "messages": self._pictures.messages,
                    "model": self._model.model,
                    "base_url": url,
                }
                return await worker.run(self._host, sample, is_alone, lambda: bool(self._calling))
        finally:
            await asyncio.gather(*self._calling, return_exceptions=True)  # they are paid for

    def _refuse(self, why: str) -> Refused:
        self._refusal = self._refusal or why
        return Refused(why)

    async def _complete(self, body: Any) -> Record:
        self._calling.add(call := asyncio.create_task(self._call(body)))
        call.add_done_callback(self._calling.discard)
        return await asyncio.shield(call)

    async def _call(self, body: Any) -> Record:
        if self._refusal or self._failed:
            raise Refused("an earlier call failed, and so has this sample.")
        try:
            messages, params = await self._read(body)
            request, turn = self._next_of_its_kind(messages, params)
        except (Refused, OverLimit) as error:
            raise self._refuse(str(error)) from None
        key, reply = await self._reply(request)
        self._run.add(messages, params, turn, reply.digest)
        self._cut_off.update([reply.response] if reply.truncated else ())
        if reply.tool_calls:
            self._echoes[reply.tool_calls[0].get("id")] = reply.echo
        return chat_form.reply_body(reply, key, self._model)

    async def _read(self, body: Any) -> tuple[list[Message], Record]:
        model = self._model
        messages, given = await asyncio.to_thread(
            chat_form.read_request, body, model, self._pictures
        )
        for message in messages:  # providers want a tool turn's thinking back; frameworks drop it
            first = str(message.tool_calls[0].get("id")) if message.tool_calls else None
            if first in self._echoes:
                message.echo = self._echoes[first]
            elif first and model.api != "chat":
                raise Refused(f"`api: {model.api}` takes back only the tool calls that it made.")
        usual = self._asker.requests.target.params.keys() & TOKEN_LIMITS
        limit = next(iter(usual), model.token_limit_name)
        return messages, {limit if k in TOKEN_LIMITS else k: v for k, v in given.items()}

    def _next_of_its_kind(self, messages: list[Message], params: Record) -> tuple[ChatRequest, int]:
        """Equal calls are requests of their own, in their order."""
        most = self._agent.code.program.most_calls or MOST_CALLS
        if self._equal.total() == most:
            raise Refused(
                f"it made over {most} calls for one sample. Raise `rounds` to allow that."
            )
        chat, turn = self._asker.requests.chat, self._agent.turn
        first = chat(messages, turn, params)
        turn += BETWEEN_EQUAL_CALLS * self._equal[first.key]
        self._equal[first.key] += 1
        return first if turn == self._agent.turn else chat(messages, turn, params), turn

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
            self._failed = self._failed or (key, error)
            raise Refused("the call failed, and so has this sample. The run says why.") from None

    def _store(self, outcome: Outcome, seconds: float, has_failed: bool) -> None:
        agent, said = self._agent, outcome.answer
        self._run.failed = self._failed[0] if self._failed else agent.key if has_failed else None
        solved = Solved("", run=self._run)
        if not self._run.failed:
            solved.response, solved.reasoning = said["text"], said["reasoning"]
            # A reply that was cut off and is passed on as it came is still one that was cut off.
            solved.finish_reason = "length" if solved.response in self._cut_off else "stop"
            solved.latency = None if self._model.model else round(seconds, 3)
        self._host.journal.add(agent.key_under(agent.code.add(outcome.code)), solved.record())
