"""Sees one batch through, from its upload to its collection, and never submits it twice."""

import asyncio
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial
from typing import IO, TypeVar

import tenacity

from benchtrail.config.schema import Model
from benchtrail.core import interrupts, records
from benchtrail.core.errors import BenchtrailError, counted, warn
from benchtrail.inference import keys
from benchtrail.inference.failures import RETRIED, Category, Failure
from benchtrail.inference.sending.batches.anthropic import AnthropicBatches
from benchtrail.inference.sending.batches.service import Result, Service, Status
from benchtrail.inference.sending.batches.tickets import Ticket, Tickets
from benchtrail.inference.sending.client import Client
from benchtrail.inference.sending.health import OUTAGE_TIMEOUT
from benchtrail.inference.sending.limits import pause

T = TypeVar("T")
SETTLE_SECONDS = 20  # after which a batch that the provider accepted must be in its list
UPLOAD_POLL_SECONDS = 2
GAVE_UP_WAITING = (408, 499)  # a gateway's, which may have passed the call on
UNREADABLE = (KeyError, TypeError, ValueError)  # what a reply of the wrong shape raises


class Stopped(Exception):
    """The run is ending. The ticket says how far things got."""


def service_for(client: Client) -> Service:
    if client.model.api == "messages":
        return AnthropicBatches(client)
    from benchtrail.inference.sending.batches.openai import (
        OpenAIBatches,  # late: openai is slow to load
    )

    return OpenAIBatches(client)


class Desk:
    def __init__(
        self,
        service: Service,
        client: Client,
        tickets: Tickets,
        model: Model,
        closing: asyncio.Event,
    ) -> None:
        self._service, self._client, self._tickets = service, client, tickets
        self._model, self._closing = model, closing
        self._candidates: dict[str, list[str]] = {}  # by ticket, where the id was never heard

    async def submit(self, ticket: Ticket, content: Callable[[], IO[bytes]]) -> Failure | None:
        """Gives what went wrong, if the batch may not exist. `batches_of` can then tell."""
        try:
            with content() as file:
                ticket.files = tuple(await self._service.upload(ticket, file))
            await self._wait_for_upload(ticket)
            ticket.submitted = time.time()
            ticket.signed = self._signature(ticket)
            self._tickets.save(ticket)
            with content() as file:
                ticket.batch = await self._service.create(ticket, file)
        except Failure as failure:
            is_unclear = failure.status >= 500 or failure.status in GAVE_UP_WAITING
            if failure.category not in (Category.TRANSIENT, Category.BUSY) and not is_unclear:
                ticket.submitted = None  # it was plainly not accepted
            return failure
        except UNREADABLE:
            return Failure(Category.TRANSIENT, "the reply has no id")
        finally:
            self._tickets.save(ticket)
        return None

    async def batches_of(self, ticket: Ticket) -> list[str]:
        """The ticket's batch, or all that may be it. Empty if it was never made."""
        if ticket.submitted and not ticket.batch and ticket.name not in self._candidates:
            found = await self._search(ticket)
            settled = ticket.submitted + self._model.timeout + SETTLE_SECONDS
            if not ticket.batch and time.time() < settled:  # the call may only just have ended
                await self.pause(SETTLE_SECONDS)
                found = await self._search(ticket)
            if not (ticket.batch or found) and ticket.signed not in (None, self._signature(ticket)):
                raise self._lost(
                    ticket, "was submitted with another key, whose account may hold it"
                )
            self._candidates[ticket.name] = found
        return [ticket.batch] if ticket.batch else self._candidates.get(ticket.name, [])

    async def status(self, ticket: Ticket, batch: str) -> Status:
        return await self._patiently(partial(self._service.status, batch), ticket)

    async def results(
        self, ticket: Ticket, status: Status, params: tuple[str, ...]
    ) -> AsyncIterator[Result]:
        """The results of the ticket's own requests. They pass through the disk, to spare memory."""
        own = set(ticket.digests)
        replies = 0
        for name in status.results:
            with tempfile.TemporaryFile(dir=self._tickets.file(ticket).parent) as file:
                await self._patiently(partial(self._download, name, file), ticket)
                file.seek(0)
                for line in filter(bytes.strip, file):
                    try:
                        result = self._service.result(self._client.parse(line), params)
                    except (KeyError, TypeError, AttributeError):
                        raise self._lost(ticket, "a line of its results cannot be read") from None
                    if result.failure:
                        self._client.conceal(result.failure)
                    replies += result.body is not None
                    if result.digest in own:
                        yield result
        if replies < status.answered:
            short = f"its results hold only {replies:,} of its {status.answered:,} replies"
            raise self._lost(ticket, short)

    async def close(self, ticket: Ticket) -> None:
        """Deletes what the provider holds. Call it only once the replies are safe in the
        journal."""
        ticket.is_collected = True
        self._tickets.save(ticket)
        try:
            await self._retrying(partial(self._service.clean_up, ticket))
        except (Failure, *UNREADABLE) as error:
            left = ", ".join(ticket.files) or ticket.batch or f"the upload {ticket.name}"
            warn(f"{left} could not be deleted at the provider ({error}). Delete it there.")
        self._tickets.drop(ticket)

    async def pause(self, seconds: float) -> None:
        await pause(seconds, self._closing)
        if self._closing.is_set() or interrupts.requested.is_set():
            raise Stopped

    async def _wait_for_upload(self, ticket: Ticket) -> None:
        deadline = time.monotonic() + self._model.timeout
        while not await self._retrying(partial(self._service.is_ready, ticket)):
            if time.monotonic() > deadline:
                raise Failure(Category.TRANSIENT, "its file is still not processed (see `timeout`)")
            await self.pause(min(UPLOAD_POLL_SECONDS, self._model.poll_interval))

    async def _download(self, name: str, file: IO[bytes]) -> None:
        file.seek(0)  # an earlier try may have broken off
        file.truncate()
        await self._service.download(name, file)

    def _signature(self, ticket: Ticket) -> str:
        return records.digest([ticket.name, keys.api_key(self._model)])[:6]

    async def _search(self, ticket: Ticket) -> list[str]:
        async def listed() -> list[tuple[str, bool]]:
            return [found async for found in self._service.candidates(ticket)]

        found = await self._patiently(listed, ticket)
        for batch in (batch for batch, is_certain in found if is_certain):
            ticket.batch = batch
            self._tickets.save(ticket)
        others = {other.batch for other in self._tickets.stored() if other.name != ticket.name}
        return [batch for batch, _ in found if batch not in others]

    async def _patiently(self, call: Callable[[], Awaitable[T]], ticket: Ticket) -> T:
        try:
            return await self._retrying(call)
        except Failure as failure:
            why = f"the provider does not say what became of it ({failure})"
            raise self._lost(ticket, why, failure.remedy) from None
        except UNREADABLE:
            raise self._lost(ticket, "the provider's reply about it cannot be read") from None

    async def _retrying(self, call: Callable[[], Awaitable[T]]) -> T:
        """Retries a call, which must be one that costs nothing."""
        patience = self._model.outage_timeout
        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception(
                lambda e: isinstance(e, Failure) and e.category in RETRIED
            ),
            stop=tenacity.stop_after_delay(OUTAGE_TIMEOUT if patience is None else patience),
            wait=tenacity.wait_exponential(0.5, self._model.poll_interval),
            sleep=self.pause,
            reraise=True,
        )
        return await retrying(call)

    def _lost(self, ticket: Ticket, why: str, remedy: str = "") -> BenchtrailError:
        size = counted(len(ticket.digests), "request")
        when = time.gmtime(ticket.submitted)
        found = ticket.batch or f"sent at {time.strftime('%Y-%m-%d %H:%M', when)} UTC"
        remedy = remedy or "Check the key and the address, and run again."
        return BenchtrailError(
            f"a batch of {size} ({found}) may have been paid for, and {why}.\nNothing is sent "
            f"again. {remedy} If the provider's console shows that there is no such batch, or that "
            f"its results are gone, delete {self._tickets.file(ticket)}, and its requests are sent "
            "anew."
        )
