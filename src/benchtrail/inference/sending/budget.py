"""The limits on what one run may spend."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import NamedTuple

import msgspec

from benchtrail.config.schema import Config, Model
from benchtrail.core import files
from benchtrail.core.errors import BenchtrailError
from benchtrail.core.run import Run

WHOLE_RUN = ""  # in place of a model's id


class Spent(msgspec.Struct):
    requests: int = 0
    cost: float = 0
    set_aside: float = 0  # the part of the cost that is held for batches on their way


class Limits(NamedTuple):
    """The limits of one model, or of the whole run."""

    owner: str
    requests: int | None
    cost: float | None

    def objection(self, spent: Spent, requests: int, cost: float) -> str | None:
        """Why so much more may not be spent."""
        label = f"{self.owner}: " if self.owner else ""
        if self.requests is not None and spent.requests + requests > self.requests:
            return _reached(f"{label}max_requests {self.requests:g}")
        if self.cost is None or (spent.cost < self.cost and spent.cost + cost <= self.cost):
            return None
        limit = f"{label}max_cost {self.cost:g}"
        if cost > self.cost:
            return (
                f"one request may cost {cost:.2g}, which is over {limit}. Raise that, or lower "
                "`max_tokens`."
            )
        if spent.set_aside > 1e-9:
            limit += f", of which {spent.set_aside:.2g} is set aside for batches"
        return _reached(limit)


def _reached(limit: str) -> str:
    return (
        f"this run reached its limit ({limit}). Run again to go on from here, or raise the limit."
    )


class Budget:
    """Parallel jobs share one ledger, which is touched only where a limit is set."""

    def __init__(self, name: str, model: Model, config: Config, run: Run) -> None:
        self._prices = model.prices
        self._path = run.folder / "ledger.json"
        self._admitted: set[str] = set()
        both = (
            Limits(owner, section.max_requests, section.max_cost if model.prices else None)
            for owner, section in ((WHOLE_RUN, config), (name, model))
        )
        self._limits = [one for one in both if one.requests is not None or one.cost is not None]
        self._with_max_cost = [one.owner for one in self._limits if one.cost is not None]
        self.reached = BenchtrailError("")  # why the last request was not admitted
        self.spent = 0.0 if model.prices else None  # by this job
        self.replies = 0  # that this job has received

    def admit(self, key: str, cost: float = 0) -> None:
        """Counts a request before it is sent, and sets `cost` aside for it. Raises at a limit."""
        if not self._limits:
            return
        requests = int(key not in self._admitted)
        with self._ledger() as ledger:
            for limits in self._limits:
                spent = ledger[limits.owner]
                if objection := limits.objection(spent, requests, cost):
                    self.reached = BenchtrailError(objection)
                    raise self.reached  # and the ledger is not saved
                spent.requests += requests
                spent.cost += cost
                spent.set_aside += cost
        self._admitted.add(key)

    def reserve(self, key: str, usage: Mapping[str, float]) -> float | None:
        """Sets aside the most that a request in a batch may cost, since a batch cannot be stopped
        at a limit. Gives that amount, or None at a limit."""
        cost = self._prices.cost(usage, in_batch=True) if self._prices else 0
        with suppress(BenchtrailError):
            self.admit(key, cost)
            return cost
        return None

    def release(self, cost: float) -> None:
        self._spend(-cost, set_aside=-cost)

    def note(self, usage: Mapping[str, float] | None, in_batch: bool = False) -> float | None:
        """Adds a reply's cost to what the run shows, and gives it. No limit is touched."""
        if not (usage and (self._prices or "cost" in usage)):
            return None
        cost = usage.get("cost", self._prices.cost(usage, in_batch) if self._prices else 0)
        self.spent = (self.spent or 0) + cost
        return cost

    def charge(self, usage: Mapping[str, float] | None, in_batch: bool = False) -> None:
        if (cost := self.note(usage, in_batch)) is not None:
            self._spend(cost)
        elif self._with_max_cost:
            raise BenchtrailError(
                "the endpoint reports no token counts, so `max_cost` cannot be kept. "
                "Use `max_requests` instead."
            )

    def _spend(self, cost: float, set_aside: float = 0) -> None:
        if not self._with_max_cost:
            return
        with self._ledger() as ledger:
            for owner in self._with_max_cost:
                ledger[owner].cost += cost
                ledger[owner].set_aside += set_aside

    @contextmanager
    def _ledger(self) -> Iterator[dict[str, Spent]]:
        with files.lock(self._path) as file:
            file.seek(0)
            stored = msgspec.json.decode(file.read() or b"{}", type=dict[str, Spent])
            ledger = defaultdict(Spent, stored)
            yield ledger
            file.truncate(0)
            file.write(msgspec.json.encode(ledger))
