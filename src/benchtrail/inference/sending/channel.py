"""Gets one request to one model answered: paced, retried, paid for and journalled."""

import asyncio
import itertools
import random
import time
from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from benchtrail.core import interrupts
from benchtrail.core.errors import BenchtrailError, counted, warn
from benchtrail.core.text import printable
from benchtrail.data.images.probe import BadImage
from benchtrail.inference.answers import SampleFailed
from benchtrail.inference.failures import RETRIED, Category, Failure
from benchtrail.inference.journal import partition_of
from benchtrail.inference.requests import Request
from benchtrail.inference.sending import ollama
from benchtrail.inference.sending.budget import Budget
from benchtrail.inference.sending.endpoint import Endpoint
from benchtrail.inference.sending.health import Health
from benchtrail.inference.sending.limits import RateLimit, Share, pause
from benchtrail.inference.sending.workload import Workload
from benchtrail.inference.work import Postponed

if TYPE_CHECKING:
    from benchtrail.inference.sending.client import Client

FIRST_WAIT = 0.5
LONGEST_WAIT = 60
STALL_SECONDS = 20


class Halt(Exception):
    """No further request may go to this model. The message says why."""


@dataclass
class Failed(Exception):
    failure: Failure
    attempt: int
    recurs: bool  # the request had already failed while the model was up


class Channel:
    def __init__(
        self,
        endpoint: Endpoint,
        share: Share,
        health: Health,
        budget: Budget,
        has_many_left: Callable[[Failed], bool],
    ) -> None:
        self._endpoint, self._share, self._health, self._budget = endpoint, share, health, budget
        self._model = health.model
        self._has_many_left = has_many_left
        self._rate = RateLimit(self._model.requests_per_minute)
        self._connecting: asyncio.Task[Client] | None = None
        self.held = AsyncExitStack()
        self._reported: set[Category] = set()
        self._quiet_since = 0.0
        self._stall_seconds = STALL_SECONDS
        self.in_flight = self._undecided = 0
        self._context = ollama.Context(health.name, self._model)
        self.closing = asyncio.Event()

    async def send(self, request: Request, workload: Workload, is_probe: bool) -> None:
        self._connecting = self._connecting or asyncio.create_task(self._connect(request, workload))
        client = await self._connecting
        for retry in itertools.count():  # tenacity is too slow to wrap every request
            try:
                return await self._attempt(client, request, workload, is_probe)
            except Failed as failed:
                if retry == self._model.retries or not self._is_worth_retrying(failed):
                    if failed.failure.is_outage and not self._health.was_down_at(failed.attempt):
                        self._health.begin_outage(failed.failure)
                    raise
                self._announce_retries(failed.failure)
                await pause(_wait(failed.failure, retry), self.closing)

    @property
    def silence(self) -> float:
        """The seconds for which requests have been in flight with no reply."""
        return time.monotonic() - self._quiet_since if self.in_flight else 0

    def report_stall(self) -> None:
        if self.silence > self._stall_seconds:
            requests = counted(self.in_flight, "request")
            timeout = self._model.timeout
            warn(
                f"{self._health.name} is slow or stalled: no reply for {self._stall_seconds:g} s "
                f"to {requests} in flight. Each may take {timeout:g} s (`timeout`)."
            )
            self._stall_seconds *= 2

    async def _connect(self, request: Request, workload: Workload) -> "Client":
        try:
            opening = self._endpoint.client(self._model, partition_of(request.key))
            client = await self.held.enter_async_context(opening)
            await asyncio.to_thread(workload.check_weights)  # now that a server has loaded them
        except BenchtrailError as error:
            raise Halt(error) from None
        return client

    async def _attempt(
        self, client: "Client", request: Request, workload: Workload, is_probe: bool
    ) -> None:
        def check_wanted() -> None:
            is_ending = self.closing.is_set() or interrupts.requested.is_set() or workload.stopped
            if is_ending or (self._health.outage and not is_probe):
                raise Postponed

        async with self._share:
            check_wanted()
            if request.key in self._endpoint.journal:  # by the process that we waited for
                return
            try:
                body = await self._endpoint.body(client, request, workload.images)
            except BadImage as error:
                why = f"an image {error}"
                workload.failed_requests[request.key] = Failure(Category.SAMPLE, why)
                raise SampleFailed(why) from None
            if self._model.requests_per_minute:
                await self._rate.wait(self.closing)
                await self._endpoint.rate.wait(self.closing)
            check_wanted()
            try:
                await self._exchange(client, request, body)
            except BenchtrailError as error:  # a budget, a full disk or a server that died
                raise Halt(error) from None
            except Failure as fatal:
                why = f"{fatal}\n{fatal.remedy}"  # another cell's parameters may be accepted
                raise (BenchtrailError(why) if fatal.about_params else Halt(why)) from None

    async def _exchange(self, client: "Client", request: Request, body: bytes) -> None:
        self._budget.admit(request.key)
        if is_crowded := await self._context.is_exceeded(request, client):
            self._context.warn_once()
        attempt = self._health.next_attempt()
        started = time.monotonic()
        self._quiet_since = self._quiet_since if self.in_flight else started
        self.in_flight += 1
        try:
            reply = await client.send(request, body)
        except Failure as failure:
            if failure.category in (Category.BUSY, Category.RATE_LIMITED):
                self._share.was_busy(started)
            if failure.usage:
                self._budget.charge(failure.usage)
            self._endpoint.check()
            if failure.is_vague and await self._has_answered(request):
                failure.category = Category.REFUSED
            if failure.category is Category.FATAL:
                raise
            failed = Failed(failure, attempt, self._health.is_suspect(request.key))
            if self._health.failed(attempt, request.key, failure) and self._has_many_left(failed):
                self._health.begin_outage(failure)
            raise failed from None
        finally:
            self.in_flight = self.in_flight - 1
            self._quiet_since = time.monotonic()
        # By now the model is loaded, so the size of its context can be known.
        reply.crowded = is_crowded and await self._context.is_exceeded(request, client)
        self._endpoint.journal.add(request.key, reply.record())
        self._budget.replies += 1
        self._share.succeeded()
        self._health.succeeded(attempt)
        self._budget.charge(reply.usage)

    async def _has_answered(self, request: Request) -> bool:
        """Whether the model has ever answered. It waits for the requests in flight, which may show
        it."""
        has_answers = partial(self._endpoint.journal.has_answers, partition_of(request.key))
        self._undecided += 1
        while not has_answers() and self.in_flight > self._undecided:
            await asyncio.sleep(0.01)
        self._undecided -= 1
        return has_answers()

    def _is_worth_retrying(self, failed: Failed) -> bool:
        if self._health.is_absent(failed.failure):
            return False
        return failed.failure.category in RETRIED and not self._health.was_down_at(failed.attempt)

    def _announce_retries(self, failure: Failure) -> None:
        if failure.category not in self._reported:
            self._reported.add(failure.category)
            retries = self._model.retries
            warn(f"{self._health.name}: {printable(str(failure))}; retrying up to {retries} times.")


def _wait(failure: Failure, retry: int) -> float:
    backoff = min(FIRST_WAIT * 2 ** min(retry, 32), LONGEST_WAIT)
    return max(failure.wait + random.uniform(0, 0.25), backoff * random.uniform(0.5, 1))
