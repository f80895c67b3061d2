"""One run of an agent on one sample."""

import asyncio
import time
from contextlib import AsyncExitStack
from functools import partial
from typing import NamedTuple

from benchtrail.inference.agents.bridge import Bridge
from benchtrail.inference.agents.calls import Calls
from benchtrail.inference.agents.chat_form import Pictures
from benchtrail.inference.programs.code import Versions
from benchtrail.inference.programs.worker import Interrupted, Outcome, Worker
from benchtrail.inference.replies import Solved
from benchtrail.inference.solvers.base import Solver
from benchtrail.inference.work import Host


class Attempt(NamedTuple):
    outcome: Outcome
    calls: Calls
    latency: float | None  # of a program that asks no model, whose calls have their own

    @property
    def error(self) -> str | None:
        """A call that was refused counts, whatever the agent made of that."""
        refusal = self.calls.refusal
        return f"a call was refused: {refusal}" if refusal else self.outcome.error

    @property
    def solved(self) -> Solved:
        solved, said = Solved("", run=self.calls.run), self.outcome.answer
        if self.calls.failed:
            solved.run.failed_call = self.calls.failed.key
        elif not self.error:
            solved.response, solved.reasoning = said["text"], said["reasoning"]
            # A reply that was cut off and is passed on is still one that was cut off.
            is_cut_off = solved.response.strip() in self.calls.cut_off
            solved.finish_reason, solved.latency = "length" if is_cut_off else "stop", self.latency
        return solved


async def attempt(solver: Solver, code: Versions, host: Host, is_alone: bool = False) -> Attempt:
    """If the worker ends under it, and others were running too, it is tried again alone."""
    worker, model = Worker.of(code.program, code.launcher, host), code.launcher.model
    try:
        async with worker.lane(host, is_alone), AsyncExitStack() as held:
            pictures = await asyncio.to_thread(Pictures, solver.opening, host.images)
            calls = Calls(solver, model, code.program.most_calls, pictures, host)
            held.push_async_callback(calls.finish)
            sample = {
                "sample_id": solver.prompt.sample_id,
                "task": solver.prompt.task,
                "repeat": solver.repeat,
                "prompt": solver.opening[-1].text,
                "messages": pictures.messages,
                "model": model.model,
            }
            if model.model:
                new = partial(Bridge, model.model, host.processes)
                bridge = host.processes.shared(f"bridge {code.launcher.name}", new)
                sample["base_url"] = await held.enter_async_context(bridge.address(calls))
            began = time.monotonic()
            outcome = await worker.run(host, sample, is_alone, lambda: calls.is_waiting)
    except Interrupted:
        if calls.failed:
            raise calls.failed.error from None
        return await attempt(solver, code, host, is_alone=True)
    return Attempt(outcome, calls, None if model.model else round(time.monotonic() - began, 3))
