"""Gets one model's requests answered in batches, and collects those that an earlier run left."""

import asyncio
import sys
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import aclosing, closing
from typing import cast

from benchtrail.core.errors import BenchtrailError, counted, explained
from benchtrail.core.text import printable
from benchtrail.data.images.probe import BadImage
from benchtrail.inference import tokens
from benchtrail.inference.answers import SampleFailed, next_need
from benchtrail.inference.failures import RETRIED, Category, Failure
from benchtrail.inference.protocols import api_for, reader_at
from benchtrail.inference.replies import Usage
from benchtrail.inference.requests import Request, token_limit
from benchtrail.inference.sending.batches.desk import Desk, Stopped, service_for
from benchtrail.inference.sending.batches.service import Pack, QueueFull, Result, Service, Status
from benchtrail.inference.sending.batches.tickets import Ticket, Tickets
from benchtrail.inference.sending.budget import Budget
from benchtrail.inference.sending.client import Client
from benchtrail.inference.sending.endpoint import Endpoint
from benchtrail.inference.sending.health import AT_FAULT, IF_OWN_FAULT, Refusals
from benchtrail.inference.sending.sender import Sender
from benchtrail.inference.sending.workload import Item

UNLIMITED_REPLY = 8192  # the tokens that `max_cost` sets aside where a request has no limit


class Batcher:
    """Takes its requests from the sender's queue. Without `batch`, it only collects what is on its
    way, and leaves the rest to the sender."""

    def __init__(
        self, sender: Sender, endpoint: Endpoint, budget: Budget, tickets: Tickets
    ) -> None:
        self._sender, self._endpoint, self._budget = sender, endpoint, budget
        self._model, self._journal = sender.model, endpoint.journal
        self._tickets = tickets
        self._partition = tickets.partition
        self._wanted: dict[str, list[Item]] = {}  # by digest
        self._on_their_way: set[str] = set()  # the digests on all open tickets
        self._tries = Counter[str]()
        self._refusals = Refusals()
        self._reserved: dict[str, float] = {}  # by the tickets of this run
        self._shown: dict[str, str] = {}
        self._cause = ""  # of the latest requests that came back unanswered
        self._unreadable: list[Failure] = []  # of the latest ticket's replies, which may be billed
        self._held_back: BenchtrailError | None = None  # why no more may be submitted
        self._queue_limit: int | None = None  # requests that the account may have waiting
        self._largest = 0  # of the batches that were last submitted

    async def run(self, advance: Callable[[], None]) -> None:
        self._advance = advance
        if self._model.batch:
            self._tickets.queues[self._sender.name] = self._sender.queue
        try:
            async with (
                self._endpoint.client(self._model, self._partition) as client,
                aclosing(service_for(client)) as service,
            ):
                await self._work(service, client)
        except Stopped:
            self._say("its batches go on at the provider, and a later run collects them.")
        except BenchtrailError as error:
            self._sender.give_up(str(error))
        except OSError as error:
            error.filename = error.filename or self._journal.root  # where batches pass through
            self._sender.give_up(f"{explained(error)} No batch is lost.")
        finally:
            self._tickets.watched -= self._reserved.keys()
            self._tickets.queues.pop(self._sender.name, None)

    async def _work(self, service: Service, client: Client) -> None:
        desk = Desk(service, client, self._tickets, self._model, self._sender.channel.closing)
        await desk.pause(0)
        checks = {item.workload.check_weights for item in self._sender.queue}
        while True:
            async with self._tickets.turn:
                while checks:
                    await asyncio.to_thread(checks.pop())
                await self._take_stock()
                stored = self._tickets.stored()
                for ticket in stored:
                    if ticket.name in self._reserved or ticket.name not in self._tickets.watched:
                        await self._collect(ticket, desk)
                self._on_their_way = {d for t in stored if not t.is_collected for d in t.digests}
                await self._take_stock()
                awaited = self._awaited()
                if self._model.batch and not (self._held_back or (self._queue_limit and awaited)):
                    due = [digest for digest in self._wanted if digest not in awaited]
                    await self._submit(due, service, client, desk)
                if not self._awaited():
                    break
            await desk.pause(self._model.poll_interval)
        if self._wanted and self._model.batch:
            raise self._held_back or self._budget.reached

    def _awaited(self) -> set[str]:
        """The wanted requests that are in a batch. For an entry without `batch`, also those that
        another entry of the same model has yet to submit."""
        queues = () if self._model.batch else self._tickets.queues.values()
        to_come = {_digest(item) for queue in queues for item in queue}
        return self._wanted.keys() & (self._on_their_way | to_come)

    async def _take_stock(self) -> None:
        """Takes each sample as far as the journal allows, running its tools on the way."""
        queue = self._sender.queue
        self._wanted = defaultdict(list)
        for item in [queue.popleft() for _ in range(len(queue))]:
            try:
                if await self._needs_request(item):
                    queue.append(item)
                    self._wanted[_digest(item)].append(item)
            except SampleFailed as failure:
                item.workload.failed[item.name] = str(failure)
                self._advance()
            except Exception as error:
                item.workload.stop(error)

    async def _needs_request(self, item: Item) -> bool:
        workload = item.workload
        while not workload.stopped:
            if failure := workload.failed_requests.get(item.work.key):
                raise SampleFailed(str(failure))
            if item.work.key not in self._journal:
                work = item.work
                if isinstance(work, Request):
                    return True
                await self._sender.perform(work, item, is_probe=False)
            if (following := next_need(workload.inquiries[item.name])) is None:
                self._advance()
                break
            item.work = following
        return False

    async def _submit(self, due: list[str], service: Service, client: Client, desk: Desk) -> None:
        pack: Pack | None = None
        self._largest = 0 if due else self._largest
        room = self._queue_limit or len(due)
        for digest in due:
            await desk.pause(0)
            item = self._wanted[digest][0]
            request = cast(Request, item.work)
            path = api_for(request, self._model).path
            try:
                body = await self._endpoint.body(client, request, item.workload.images)
                entry = service.entry(digest, path, body)
            except BadImage as error:
                self._fail(digest, Failure(Category.SAMPLE, f"an image {error}"))
                continue
            if pack and (pack.path != path or not pack.has_room(entry)):
                await self._hand_in(pack, desk)
                pack = None
            if (
                self._held_back
                or (cost := self._budget.reserve(request.key, _at_most(request))) is None
            ):
                break
            pack = pack or Pack(service, path, self._journal.root)
            pack.add(digest, entry, token_limit(request.params))
            pack.reserved += cost
            if not (room := room - 1):
                break
        await self._take_stock()
        if pack:
            await self._hand_in(pack, desk)

    async def _hand_in(self, pack: Pack, desk: Desk) -> None:
        pack.seal()
        ticket = self._tickets.new(pack.path, pack.digests)
        ticket.token_limits = pack.token_limits
        self._reserved[ticket.name] = pack.reserved
        self._tickets.watched.add(ticket.name)
        self._on_their_way.update(pack.digests)
        self._largest = max(self._largest, len(pack.digests))
        with closing(pack):
            failure = await desk.submit(ticket, pack.content)
        if isinstance(failure, QueueFull):
            self._halve(ticket)
        self._cause = str(failure or "")
        if failure and failure.category not in RETRIED:
            remedy = failure.remedy or "Check that this address takes batches, or remove `batch`."
            self._hold_back(f"the batch was refused: {failure}\n{remedy}")
        size = counted(len(pack.digests), "request")
        self._say(
            f"submitting a batch failed ({failure})."
            if failure
            else f"submitted {size} as {ticket.batch}."
        )

    async def _collect(self, ticket: Ticket, desk: Desk) -> None:
        batches = [] if ticket.is_collected else await desk.batches_of(ticket)
        statuses = {batch: await desk.status(ticket, batch) for batch in batches}
        for batch, status in statuses.items():
            if self._shown.get(batch) != status.words:
                self._shown[batch] = status.words
                self._say(f"{batch}, of {counted(len(ticket.digests), 'request')}: {status.words}.")
        if not all(status.is_over for status in statuses.values()):
            return
        self._budget.release(self._reserved.get(ticket.name, 0))
        self._unreadable.clear()
        asked = (items[0].work for items in self._wanted.values())
        params = tuple({name for work in asked for name in getattr(work, "params", ())})
        for batch, status in statuses.items():
            self._cause = f"{batch}: {status.words}"
            failures = {
                result.digest: failure
                async for result in desk.results(ticket, status, params)
                if (failure := self._take(result, ticket)) and result.digest in self._wanted
            }
            self._failed(failures, [d for d in ticket.digests if self._key(d) in self._journal])
            ticket.files = tuple(dict.fromkeys([*ticket.files, *status.files]))
            if batch == ticket.batch:
                self._react_to(status, ticket)
        self._journal.sync()
        await desk.close(ticket)
        self._count_tries(ticket)

    def _key(self, digest: str) -> str:
        return f"{self._partition}-{digest}"

    def _take(self, result: Result, ticket: Ticket) -> Failure | None:
        key = self._key(result.digest)
        api = reader_at(ticket.path, ticket.token_limits.get(result.digest))
        failure = result.failure
        if result.body is not None and key not in self._journal:
            try:
                reply = api.read(result.body)
            except Failure as unreadable:
                failure = unreadable
                self._unreadable += [failure] if failure.category in RETRIED else []
            else:
                reply.latency, reply.batch = 0.0, True
                self._journal.add(key, reply.record())
                self._budget.replies += 1
                for item in self._wanted.get(result.digest, ()):
                    item.workload.answers.fresh.add(key)
            self._charge(api.usage(result.body), ticket)
        return failure

    def _charge(self, usage: Usage | None, ticket: Ticket) -> None:
        """A batch counts toward the limits of the run that submitted it."""
        try:
            pay = self._budget.charge if ticket.name in self._reserved else self._budget.note
            pay(usage, in_batch=True)
        except BenchtrailError as error:
            self._hold_back(str(error))

    def _failed(self, failures: dict[str, Failure], answered: list[str]) -> None:
        """A failure is scored as wrong only if it comes again, and is the sample's own."""
        refused = {}
        for digest, failure in failures.items():
            self._cause = str(failure)
            if failure.is_vague and self._journal.has_answers(self._partition):
                failure.category = Category.REFUSED
            if failure.category is Category.FATAL:
                self._hold_back(f"{failure}\n{failure.remedy}")
            elif failure.category not in RETRIED:
                refused[digest] = failure
        confirmed = self._refusals.add(refused, answered)
        if refused and self._refusals.look_like_an_outage():
            self._hold_back(f"whole batches are refused: {self._cause}\n{AT_FAULT} {IF_OWN_FAULT}")
            return
        for digest in refused if self._model.on_failure == "stop" else confirmed:
            self._fail(digest, refused[digest])

    def _fail(self, digest: str, failure: Failure) -> None:
        for item in self._wanted[digest]:
            item.workload.failed_requests[item.work.key] = failure

    def _react_to(self, status: Status, ticket: Ticket) -> None:
        if status.was_cancelled and ticket.name in self._reserved:
            self._hold_back(f"{ticket.batch} was cancelled. Run again to send what it left.")
        if status.is_too_large:
            self._halve(ticket)
        elif self._queue_limit:
            self._queue_limit *= 2

    def _halve(self, refused: Ticket) -> None:
        if (size := max(self._largest, len(refused.digests))) > 1:
            self._queue_limit = size // 2
            self._tries.subtract(refused.digests)

    def _count_tries(self, ticket: Ticket) -> None:
        left = [d for d in ticket.digests if self._key(d) not in self._journal]
        self._tries.update(digest for digest in left if ticket.name in self._reserved)
        if len(self._unreadable) > 1 and len(left) == len(ticket.digests):
            self._hold_back(
                f"its batch came back, but no reply in it can be read ({self._unreadable[0]}). "
                "Another might be billed too. Check `api`, or remove `batch`, and run again."
            )
        if any(self._tries[d] - self._refusals.counts[d] > self._model.retries for d in left):
            self._hold_back(
                f"its batches keep coming back unanswered ({self._cause}). Check them in the "
                "provider's console, and run again."
            )

    def _hold_back(self, why: str) -> None:
        """Batches that are on their way are paid for, so they are still collected."""
        self._held_back = self._held_back or BenchtrailError(why)

    def _say(self, words: str) -> None:
        print(f"{self._sender.name}: {printable(words)}", file=sys.stderr, flush=True)


def _digest(item: Item) -> str:
    return item.work.key.partition("-")[2]


def _at_most(request: Request) -> dict[str, float]:
    limit = token_limit(request.params) or UNLIMITED_REPLY
    return {"prompt_tokens": tokens.in_prompt(request), "completion_tokens": limit}
