"""Sends all the workloads at one endpoint, with a `Sender` for each model."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from benchtrail.config.schema import Config
from benchtrail.core import interrupts
from benchtrail.core.errors import counted, warn
from benchtrail.core.progress import FRAME_SECONDS, Progress
from benchtrail.core.run import Run
from benchtrail.inference.journal import Journal
from benchtrail.inference.sending import grouping
from benchtrail.inference.sending.batches.tickets import Tickets
from benchtrail.inference.sending.budget import Budget
from benchtrail.inference.sending.endpoint import Endpoint
from benchtrail.inference.sending.sender import Sender
from benchtrail.inference.sending.workload import Workload


class Pool:
    def __init__(self, name: str, config: Config, run: Run, journal: Journal, root: Path) -> None:
        self._name, self._config, self._run = name, config, run
        self._journal, self._root = journal, root

    def send(self, workloads: Sequence[Workload]) -> None:
        """Afterwards, each workload says what it still lacks."""
        with interrupts.deferred():
            asyncio.run(self.sending(workloads))

    async def sending(self, workloads: Sequence[Workload]) -> None:
        by_model = defaultdict(list)
        for workload in workloads:
            by_model[workload.name].append(workload)
        models = [own[0].model for own in by_model.values()]
        run = self._run
        log = self._root / f"logs/{self._name}.server.log"
        address = grouping.address(models[0])
        endpoint = Endpoint(models, self._journal, self._root, log)
        # The run's judges, or an old workspace's other cells, are sent to by other jobs.
        endpoint.rate.last_start = float(run.noted("pace", address) or 0)
        senders = {}
        runs = {}
        tickets = self._tickets(workloads)
        # Batches go first, so that another entry of the same model can see what they hold.
        for name, own in sorted(by_model.items(), key=lambda pair: not pair[1][0].model.batch):
            who = f"{address} {name} {own[0].model.model}"
            model = own[0].model
            budget = Budget(name, model, self._config, run)
            sender = senders[who] = Sender(own, endpoint, budget)
            runs[sender] = partial(_run, sender, endpoint, budget, tickets.get(own[0].partition))
            if why := run.noted("given up", who):
                sender.stop(why)
        watching = asyncio.create_task(_watch(list(runs)))
        try:
            for turn in _turns(list(runs)):
                await asyncio.gather(*(runs[sender]() for sender in turn))
        finally:
            watching.cancel()
            await endpoint.processes.aclose()
            endpoint.close()
        run.note("pace", address, str(endpoint.rate.last_start))
        for who, sender in senders.items():
            if sender.stopped:
                run.note("given up", who, sender.stopped)

    def _tickets(self, workloads: Sequence[Workload]) -> dict[str | None, Tickets]:
        """A batch that is on its way is collected even if `batch` has since been switched off."""
        batched = {workload.partition for workload in workloads if workload.model.batch}
        held = {w.partition: Tickets(self._journal, w.partition) for w in workloads if w.partition}
        return {name: own for name, own in held.items() if name in batched or own.exist()}


async def _run(sender: Sender, endpoint: Endpoint, budget: Budget, tickets: Tickets | None) -> None:
    progress = Progress(sender.name, len(sender.queue))
    progress.activity.model = sender.name

    def describe() -> None:
        progress.activity.cost, progress.activity.trouble = budget.spent, sender.trouble
        progress.activity.replies = budget.replies

    async def keep_showing() -> None:
        while True:
            describe()
            progress.advance(0)
            await asyncio.sleep(FRAME_SECONDS)

    showing = asyncio.create_task(keep_showing())
    try:
        if tickets and not sender.stopped and (sender.queue or tickets.exist()):
            from benchtrail.inference.sending.batches.batcher import Batcher

            await Batcher(sender, endpoint, budget, tickets).run(progress.advance)
        await sender.run(progress.advance)
    finally:
        showing.cancel()
        describe()
        progress.end()


def _turns(senders: list[Sender]) -> list[list[Sender]]:
    """A server that swaps weights gets one model at a time."""
    if not any(grouping.swaps_weights(sender.model) for sender in senders):
        return [senders]
    names = dict.fromkeys(sender.model.model for sender in senders)
    return [[sender for sender in senders if sender.model.model == name] for name in names]


async def _watch(senders: list[Sender]) -> None:
    while not interrupts.requested.is_set():
        for sender in senders:
            sender.channel.report_stall()
        await asyncio.sleep(0.05)
    for sender in senders:
        sender.stop("interrupted.")
    if count := sum(sender.channel.in_flight for sender in senders):
        replies = counted(count, "reply", "replies")
        warn(f"stopping, and waiting for {replies} in flight. Ctrl-C twice drops them.")
