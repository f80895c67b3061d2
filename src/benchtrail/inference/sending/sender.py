"""Gets one model's requests answered, for all its cells, and waits out its outages."""

import asyncio
import itertools
import random
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

from benchtrail.core import run
from benchtrail.core.errors import BenchtrailError, counted, warn
from benchtrail.core.progress import clock
from benchtrail.core.text import printable
from benchtrail.inference.answers import SampleFailed, next_need
from benchtrail.inference.failures import Category
from benchtrail.inference.messages import images_in
from benchtrail.inference.requests import ChatRequest, Request
from benchtrail.inference.sending.budget import Budget
from benchtrail.inference.sending.channel import STALL_SECONDS, Channel, Failed, Halt
from benchtrail.inference.sending.endpoint import Endpoint
from benchtrail.inference.sending.health import LAST_FEW, Health, Outage
from benchtrail.inference.sending.limits import Share, pause
from benchtrail.inference.sending.roots import Watch
from benchtrail.inference.sending.sight import BLIND, UNTESTED, Sight
from benchtrail.inference.sending.witness import Witness
from benchtrail.inference.sending.workload import Item, Workload
from benchtrail.inference.work import Computation, Execution, Host, Postponed, Work


class Doubt(NamedTuple):
    """A failure that waits for a later success to show that the model was up."""

    item: Item
    failed: Failed


class Sender:
    def __init__(self, workloads: Sequence[Workload], endpoint: Endpoint, budget: Budget) -> None:
        self.name = workloads[0].name
        self.model = workloads[0].model
        self._endpoint = endpoint
        self._health = Health(self.name, self.model, endpoint.journal)
        share = Share(endpoint.slots, self.model.concurrency, self._demand)
        self.channel = Channel(endpoint, share, self._health, budget, self._has_many_left)
        self.queue = deque(_in_turn(workloads))
        self.stopped: str | None = None
        self._active: dict[asyncio.Task[None], Item] = {}
        self._doubts: list[Doubt] = []
        self._witnessed_at = 0  # the attempt of the latest witness that was answered
        self._late_outage: Outage | None = None  # which a witness found
        self.sight = Sight(endpoint.journal, workloads, self.queue)
        self._watch = Watch(endpoint.journal, workloads)
        self._changed = asyncio.Event()
        self._is_running = False

    @property
    def trouble(self) -> str | None:
        """What is going wrong, in a few words for the console."""
        if self.stopped:
            return "given up"
        if outage := self._health.outage:
            return f"down for {clock(time.monotonic() - outage.began)}; probing"
        if (silence := self.channel.silence) > STALL_SECONDS:
            return f"no reply for {clock(silence)}"
        return "failing; retrying" if self._health.is_failing else None

    def stop(self, why: str) -> None:
        """Requests on their way are paid for, so they are left to land."""
        self.stopped = self.stopped or why
        self.channel.closing.set()
        self._changed.set()

    async def run(self, advance: Callable[[], None]) -> None:
        self._advance = advance
        self._is_running = True
        try:
            while self._active or (not self.stopped and self._has_work):
                self._changed.clear()
                is_paused = self.stopped or (self._health.outage and self.queue)
                if self.sight.is_in_doubt and not is_paused:
                    await self._test_sight()
                elif not self._active and not self.queue:
                    await self._settle_doubts()
                elif self.stopped or not self.queue or len(self._active) >= self.model.concurrency:
                    await self._changed.wait()
                elif outage := self._health.outage:
                    await self._probe(outage)
                else:
                    self._start(self.queue.popleft())
            await self._watch.look()
        finally:
            self._is_running = False
            self._endpoint.slots.hand_out()
            self.sight.conclude(self.stopped)
            await self.channel.held.aclose()
        for item in self._unfinished():
            item.workload.stopped = item.workload.stopped or self.stopped

    @property
    def _has_work(self) -> bool:
        return bool(self.queue or self._doubts or self.sight.is_in_doubt)

    async def _test_sight(self) -> None:
        try:
            if await self.sight.finds_blind(self.channel):
                self.give_up(BLIND)
        except (Failed, Postponed, Halt, BenchtrailError) as error:
            why = error.failure if isinstance(error, Failed) else str(error) or "it was not sent"
            self.give_up(f"{UNTESTED} {why}")

    def _start(self, item: Item, is_probe: bool = False) -> None:
        def done(running: asyncio.Task[None]) -> None:
            del self._active[running]
            self._changed.set()

        running = asyncio.create_task(self._complete(item, is_probe))
        self._active[running] = item
        running.add_done_callback(done)

    async def _complete(self, item: Item, is_probe: bool) -> None:
        workload = item.workload
        try:
            while not workload.stopped:
                await self._obtain(item.work, item, is_probe)
                if (work := next_need(workload.inquiries[item.name])) is None:
                    workload.solved += 1
                    return self._advance()
                item.work = work
        except Postponed:
            self.queue.append(item)
        except Halt as halt:
            self.queue.append(item)
            self.give_up(str(halt))
        except Failed as failed:
            self._doubts.append(Doubt(item, failed))
        except SampleFailed as failure:
            workload.fail(item, failure)
            self._advance()
        except Exception as error:
            workload.stop(error)
        finally:
            self._review_doubts()

    async def _obtain(self, work: Work, item: Item, is_probe: bool) -> None:
        journal = self._endpoint.journal
        in_flight = self._endpoint.in_flight
        while work.key in in_flight:
            await in_flight[work.key].wait()
        if failure := item.workload.failed_requests.get(work.key):
            raise SampleFailed(str(failure))
        if work.key in journal:
            return
        in_flight[work.key] = asyncio.Event()
        try:
            if isinstance(work, Request):
                await self.channel.send(work, item.workload, is_probe)
                item.workload.answers.fresh.add(work.key)
                if isinstance(work, ChatRequest):
                    self.sight.note(work, item.workload)
                await self._watch.note(work.key)
            else:
                await self.perform(work, item, is_probe)
        finally:
            in_flight.pop(work.key).set()

    async def perform(self, work: Computation | Execution, item: Item, is_probe: bool) -> None:
        """Work on this machine. Where an agent's call fails, that call becomes the item's work, and
        is dealt with as any request is. The agent then starts anew, and finds it answered."""

        async def obtain(request: Request) -> None:
            try:
                await self._obtain(request, item, is_probe)
            except Exception:
                item.work = request if item.work is work else item.work
                raise

        endpoint = self._endpoint
        if isinstance(work, Execution):
            images, closing = item.workload.images, self.channel.closing
            return await work.run(
                Host(endpoint.journal, images, endpoint.processes, closing, obtain)
            )
        async with endpoint.computing:
            if self.stopped:
                raise Postponed
            endpoint.journal.add(work.key, (await asyncio.to_thread(work.run)).record())

    def _review_doubts(self) -> None:
        """A failure is scored as wrong only if it comes again, among other requests."""
        doubts = self._doubts
        self._doubts = []
        for item, failed in doubts:
            if self._health.was_down_at(failed.attempt):
                self.queue.append(item)
            elif self._health.is_unexplained(failed.attempt):
                self._doubts.append(Doubt(item, failed))
            elif self.model.on_failure == "count_wrong" and not failed.recurs:
                self.queue.insert(random.randint(0, len(self.queue)), item)
            # Requests overtake each other, so this may yet prove to be the first of an outage.
            elif not self._health.has_succeeded_after(failed.attempt + self.model.concurrency):
                self._doubts.append(Doubt(item, failed))
            else:
                self._fail(item, failed)

    async def _settle_doubts(self) -> None:
        """Nothing else is left to send, so no later reply will vouch for the endpoint."""
        last = self._doubts[-1].failed
        if self.model.on_failure == "count_wrong" and not run.accepting_failed():
            await self._settle_by_witness()
        elif self._has_many_left(last):
            self._health.begin_outage(last.failure)
            self._review_doubts()
        else:
            while self._doubts:
                self._fail(*self._doubts.pop())

    async def _settle_by_witness(self) -> None:
        """An outage may have ended just before the witness came. So a failure that does not blame
        its sample counts only if it lies between two witnesses."""
        if not await self._is_vouched_for([doubt.item for doubt in self._doubts]):
            self._review_doubts()
            return
        for item, failed in self._doubts:
            is_clear = failed.failure.category is Category.SAMPLE
            is_between = 0 < self._witnessed_at < failed.attempt
            if failed.recurs and (is_clear or is_between):
                self._fail(item, failed)
            else:
                self.queue.append(item)
        self._doubts = []
        self._witnessed_at = self._health.last_success

    async def _is_vouched_for(self, items: Sequence[Item], is_probe: bool = False) -> bool:
        """Whether the model answers a witness, which has an image if any of these has."""
        chats = [(i.work, i.workload) for i in items if isinstance(i.work, ChatRequest)]
        like, workload = max(chats, key=lambda chat: bool(images_in(chat[0].messages)))
        witness = Witness(like, workload, self._endpoint.journal)
        try:
            await witness.ask(self.channel, bool(images_in(like.messages)), is_probe)
        except Failed as failed:
            if not self._health.outage:
                self._health.begin_outage(failed.failure)
            self._late_outage = self._health.outage
        except Postponed:
            if not self._health.outage:
                self.stop("interrupted.")
        except (Halt, BenchtrailError) as error:
            self.give_up(str(error))
        else:
            return True
        return False

    def _fail(self, item: Item, failed: Failed) -> None:
        item.workload.failed[item.name] = str(failed.failure)
        item.workload.failed_requests[item.work.key] = failed.failure
        self._endpoint.journal.suspect(item.work.key)
        self._advance()

    async def _probe(self, outage: Outage) -> None:
        """A probe is a request that is still unanswered, so its reply is not wasted."""
        now = time.monotonic()
        if now < min(outage.next_probe, outage.deadline):
            await pause(min(outage.next_probe, outage.deadline) - now, self._changed)
        elif now < outage.deadline:
            outage.probed()
            # The last few may all fail for reasons of their own, and never show that it is back.
            if outage is self._late_outage and any(map(_is_chat, self.queue)):
                await self._is_vouched_for(self.queue, is_probe=True)
            self._start(self.queue.popleft(), is_probe=True)
        elif self._active:  # one of them may yet show that the model is back
            await self._changed.wait()
        else:
            self.give_up(self._health.verdict(outage))

    def give_up(self, why: str) -> None:
        if not self.stopped:
            left = counted(len(self._unfinished()), "sample")
            warn(f"{self.name} is given up, with {left} to go: {printable(why).splitlines()[0]}")
        self.stop(why)

    def _unfinished(self) -> set[Item]:
        return {*self.queue, *self._active.values(), *(doubt.item for doubt in self._doubts)}

    def _has_many_left(self, failed: Failed) -> bool:
        keys = {item.work.key for item in self._unfinished() if not item.workload.stopped}
        unexplained = itertools.filterfalse(self._health.is_suspect, keys)
        is_clear = failed.failure.category is Category.SAMPLE
        few = LAST_FEW if is_clear or self._health.has_succeeded_after() else 1
        return len(list(itertools.islice(unexplained, few + 1))) > few

    def _demand(self) -> int:
        if not self._is_running or self.stopped:
            return 0
        return 1 if self._health.outage else len(self.queue) + len(self._active)


def _is_chat(item: Item) -> bool:
    return isinstance(item.work, ChatRequest)


def _in_turn(workloads: Sequence[Workload]) -> list[Item]:
    """Samples that fail often lie together, or make up a cell, and must not pass for an outage.
    So the cells take turns, each in random order."""
    cells = [workload.unanswered() for workload in workloads]
    for items in cells:
        if len(items) > LAST_FEW:
            random.shuffle(items)
    return [item for turn in itertools.zip_longest(*cells) for item in turn if item]
