"""Gets one request answered: paced, retried, paid for and journalled."""

import asyncio
import random
import time
from collections.abc import Callable
from functools import partial

from benchtrail import run
from benchtrail.config.schema import Model
from benchtrail.errors import BenchtrailError, warn
from benchtrail.images.probe import BadImage
from benchtrail.inference.batches import Batches
from benchtrail.inference.blame import Blame
from benchtrail.inference.budget import Budget
from benchtrail.inference.client import Client
from benchtrail.inference.failures import RETRIED, Failure, Kind
from benchtrail.inference.journal import Journal
from benchtrail.inference.requests import Request
from benchtrail.inference.throttle import Throttle, pause
from benchtrail.text import printable

FIRST_WAIT, LONGEST_WAIT = 0.5, 60
LARGE_BLOCK = 30 << 20


class Stopped(BenchtrailError):
    """The job is ending for a reason that another request found."""


class Sender:
    def __init__(
        self,
        model: Model,
        client: Client,
        journal: Journal,
        budget: Budget,
        check_server: Callable[[], None],
    ) -> None:
        self._model, self._client, self._journal, self._budget = model, client, journal, budget
        self._check_server = check_server
        last_start = float(run.noted("pace", str(model.base_url)) or 0)
        self._throttle = Throttle(model.concurrency, model.requests_per_minute, last_start)
        self._reader = Batches()
        # Once glibc has freed one large block, it reuses the bodies' memory instead of giving it
        # back and faulting it in again. That is a tenth of a job's CPU time.
        bytes(LARGE_BLOCK)
        self.blame = Blame(journal)
        self._seen: set[Kind] = set()
        self.stop = asyncio.Event()

    async def close(self) -> None:
        if self._model.requests_per_minute:
            run.note("pace", str(self._model.base_url), str(self._throttle.last_start))
        self._reader.close()
        await self._client.close()

    async def answer(self, request: Request) -> None:
        """Raises Failure for this request alone, or BenchtrailError to end the job."""
        started = time.monotonic()
        for attempt in range(self._model.retries + 1):
            try:
                return await self._attempt(request, retry=attempt > 0)
            except Failure as failure:
                self._check_server()
                if failure.kind not in RETRIED or attempt == self._model.retries:
                    self._give_up(request, failure, started)
                    raise
                if failure.kind not in self._seen:
                    self._seen.add(failure.kind)
                    said, retries = printable(str(failure)), self._model.retries
                    warn(f"{self._model.model}: {said}; retrying up to {retries} times.")
                backoff = min(LONGEST_WAIT, FIRST_WAIT * 2 ** min(attempt, 10))
                wait = max(failure.wait + random.uniform(0, 0.25), backoff * random.uniform(0.5, 1))
            await pause(wait, self.stop)

    async def _attempt(self, request: Request, retry: bool) -> None:
        async with self._throttle.slot():
            if self.stop.is_set():
                raise Stopped
            try:
                body = await self._reader.run(partial(self._client.body, request))
            except BadImage as error:
                raise Failure(Kind.SAMPLE, f"an image {error}") from None
            started = await self._throttle.pace(self.stop)
            if self.stop.is_set():
                raise Stopped
            self._budget.admit(retry)
            try:
                reply = await self._client.send(request, body)
            except Failure as failure:
                if failure.kind is Kind.BUSY:
                    self._throttle.was_busy(started)
                if failure.usage:
                    self._budget.charge(failure.usage)
                raise
            self._journal.add(request.key, reply)
            self._throttle.succeeded()
            self.blame.succeeded()
            self._budget.charge(reply.get("usage"))

    def _give_up(self, request: Request, failure: Failure, started: float) -> None:
        if failure.kind is Kind.FATAL:
            reason = f"{failure}\n{failure.remedy}"
        elif self.blame.failed(request.key, failure.kind, started):
            where = self._model.base_url or "the server"
            reason = f"{where} keeps failing: {failure}\nCheck its address and that it is up."
        else:
            return
        # Other jobs that would meet the same refusal need not try.
        any_params, these_params = request.scopes(self._model)
        run.note("stopped", these_params if failure.about_params else any_params, reason)
        raise BenchtrailError(reason)
