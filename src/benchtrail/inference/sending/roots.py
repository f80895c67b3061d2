"""Notices a server that was restarted with another checkpoint under the same name.

vLLM lists a model's path as its `root`. A colleague has another path for the same weights, so each
machine keeps its own record, outside keys and receipts.
"""

import asyncio
import json
import socket
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from benchtrail.config.headers import filled
from benchtrail.config.providers import PRESETS
from benchtrail.config.schema import Model, is_loopback
from benchtrail.core import records, run
from benchtrail.core.errors import BenchtrailError
from benchtrail.inference import keys
from benchtrail.inference.journal import Journal
from benchtrail.inference.sending.workload import Workload

TOPIC = "roots"
SAME_MODEL = "BENCHTRAIL_SAME_MODEL"
SECONDS = 3
LOOK_SECONDS = 10
SWAPPED = (
    "the server changed its checkpoint during the run, so the last replies are set aside. Serve "
    "the first one again, or give the model a new `revision`. If only its path changed, run once "
    f"with {SAME_MODEL}=1, and they come back."
)
MOST_BYTES = 4 << 20


def can_swap(model: Model) -> bool:
    """Whether its address is the user's own, where a name may come to mean other weights."""
    return bool(model.base_url) and "api_key_env" not in PRESETS.get(model.preset or "", {})


class Roots:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._has_records = (journal.root / TOPIC).exists()
        self._listed: dict[tuple[str | None, str | None], dict[str, str]] = {}

    def differs(self, model: Model, partition: str) -> bool:
        """A server that is down, or that lists no root, is no evidence."""
        known = self._known(model, partition) if self._has_records else []
        return bool(known) and self._now(model) not in (None, *known)

    def check(self, model: Model, partition: str) -> None:
        """Raises if the stored replies came from another checkpoint, and else notes this one."""
        if not can_swap(model) or not (root := self._now(model)):
            return
        known = self._known(model, partition) if self._journal.has_answers(partition) else []
        if root in known:
            return
        if known and not run.switched_on(SAME_MODEL):
            raise BenchtrailError(
                f"Nothing was sent. {model.base_url} now serves {model.model} from {root}, and "
                f"its stored replies came from {known[-1]}. If it is another model, give it a new "
                f"`revision`. If it is the same, run once with {SAME_MODEL}=1."
            )
        self._journal.note(TOPIC, _name(model, partition), records.encode([*known, root]))
        for key in self._noted(_name_aside(partition, root)) if known else ():
            if key not in self._journal and (aside := self._journal.replies_aside(key)):
                self._journal.add(key, aside[-1])

    def set_aside(self, model: Model, partition: str, keys: list[str]) -> None:
        """Replies that may be of the new checkpoint, until the user says that it is the same."""
        name = _name_aside(partition, str(self._now(model)))
        self._journal.note(TOPIC, name, records.encode([*self._noted(name), *keys]))
        for key in keys:
            self._journal.set_aside(key, may_return=False)

    def _known(self, model: Model, partition: str) -> list[str]:
        return self._noted(_name(model, partition))

    def _noted(self, name: str) -> list[str]:
        path = self._journal.root / TOPIC / name
        return json.loads(path.read_bytes()) if path.exists() else []

    def _now(self, model: Model) -> str | None:
        if (address := (model.base_url, model.api_key_env)) not in self._listed:
            self._listed[address] = _roots_at(model)
        return self._listed[address].get(str(model.model))


class Watch:
    """Looks again while a model is asked. Replies since the last look may be of either checkpoint,
    so a swap sets them aside."""

    def __init__(self, journal: Journal, workloads: Sequence[Workload]) -> None:
        self._journal, self._workloads = journal, workloads
        self._unvouched: list[str] = []
        self._due = time.monotonic() + LOOK_SECONDS
        self._swapped: Roots | None = None  # as they were listed then

    async def note(self, key: str) -> None:
        """Takes a request that has just been answered."""
        self._unvouched.append(key)
        if self._swapped or time.monotonic() > self._due:
            await self.look()

    async def look(self) -> None:
        model, partition = self._workloads[0].model, self._workloads[0].partition
        self._due = time.monotonic() + LOOK_SECONDS
        keys, self._unvouched = self._unvouched, []
        if not keys or not partition or run.switched_on(SAME_MODEL):
            return
        roots = Roots(self._journal)
        if not self._swapped and await asyncio.to_thread(roots.differs, model, partition):
            self._swapped = roots
        if self._swapped:
            self._swapped.set_aside(model, partition, [*keys, *self._unvouched])
            for workload in self._workloads:
                workload.stopped = SWAPPED


def _name_aside(partition: str, root: str) -> str:
    return f"{partition}-{records.digest(root)[:16]}.aside"


def _name(model: Model, partition: str) -> str:
    """A deployment may move to another machine, which has another path for the same weights."""
    where = [socket.gethostname(), urlsplit(str(model.base_url)).hostname]
    return f"{partition}-{records.digest(where)[:16]}"


def _roots_at(model: Model) -> dict[str, str]:
    from http.client import HTTPException

    unreadable = (ValueError, LookupError, TypeError, AttributeError)
    with suppress(OSError, HTTPException, BenchtrailError, *unreadable):
        listed = _listing(model)["data"]
        return {one["id"]: one["root"] for one in listed if isinstance(one.get("root"), str)}
    return {}


def _listing(model: Model) -> Any:
    """Not by the senders' client, whose import would slow a run that has nothing to do."""
    from urllib.request import HTTPSHandler, ProxyHandler, Request, build_opener

    from benchtrail.inference.sending import certificates

    request = Request(f"{model.base_url}/models")
    if key := keys.api_key(model):
        request.add_unredirected_header("Authorization", f"Bearer {key}")
    for name, value in filled(model.headers).items():
        request.add_unredirected_header(name, value)
    proxies = ProxyHandler({} if is_loopback(request.full_url) else None)
    tls = [HTTPSHandler(context=certificates.trusted())] if request.type == "https" else []
    opener = build_opener(proxies, *tls)
    with opener.open(request, timeout=SECONDS) as response:
        return json.loads(response.read(MOST_BYTES))
