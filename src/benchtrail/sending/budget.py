"""The limits on what one run may spend."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

from benchtrail import files
from benchtrail.config.schema import Config, Model
from benchtrail.errors import BenchtrailError
from benchtrail.run import Run


class Budget:
    """Parallel jobs share one ledger, which is touched only where a limit is set."""

    def __init__(self, name: str, model: Model, config: Config, run: Run) -> None:
        self._prices, self._path = model.prices, run.folder / "ledger.json"
        self._admitted: set[str] = set()
        self._limits = {
            f"{owner}max_{measure}": limit
            for owner, section in (("", config), (f"{name}: ", model))
            for measure, limit in (("requests", section.max_requests), ("cost", section.max_cost))
            if limit is not None and (measure == "requests" or model.prices)
        }
        self.reached = BenchtrailError("")  # why the last request was not admitted
        self.spent = 0.0 if model.prices else None  # by this job
        self.replies = 0  # that this job has received

    def admit(self, key: str, cost: float = 0) -> None:
        """Count a request that is about to be sent, or raise if a limit is reached."""
        if not self._limits:
            return
        with self._ledger() as spent:
            more = {"requests": int(key not in self._admitted), "cost": cost}
            for name, limit in self._limits.items():
                after = spent[name] + more[name.rpartition("_")[2]]
                if after > limit or (name.endswith("cost") and spent[name] >= limit):
                    aside = spent[f"{name} set aside"]
                    of_which = f", of which {aside:.2g} is set aside for batches" * (aside > 1e-9)
                    self.reached = BenchtrailError(
                        f"this run reached its limit ({name} {limit:g}{of_which}). Run again to go "
                        "on from here, or raise the limit."
                    )
                    if cost > limit and name.endswith("cost"):
                        self.reached = BenchtrailError(
                            f"one request may cost {cost:.2g}, which is over {name} {limit:g}. "
                            "Raise that, or lower `max_tokens`."
                        )
                    raise self.reached
            self._admitted.add(key)
            spent.update({name: more[name.rpartition("_")[2]] for name in self._limits})

    def reserve(self, key: str, usage: Mapping[str, float]) -> float | None:
        """For a batch, which cannot be stopped at a limit. Gives what is set aside, or None."""
        cost = self._prices.cost(usage, in_batch=True) if self._prices else 0
        with suppress(BenchtrailError):
            self.admit(key, cost)
            self._spend(cost, " set aside")
            return cost
        return None

    def release(self, cost: float) -> None:
        self._spend(-cost)
        self._spend(-cost, " set aside")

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
        elif any(name.endswith("cost") for name in self._limits):
            raise BenchtrailError(
                "the endpoint reports no token counts, so `max_cost` cannot be kept. "
                "Use `max_requests` instead."
            )

    def _spend(self, cost: float, suffix: str = "") -> None:
        if limited := [name + suffix for name in self._limits if name.endswith("cost")]:
            with self._ledger() as spent:
                spent.update(dict.fromkeys(limited, cost))

    @contextmanager
    def _ledger(self) -> Iterator[Counter[str]]:
        with files.lock(self._path) as file:
            file.seek(0)
            spent = Counter[str](json.loads(file.read() or b"{}"))
            yield spent
            file.truncate(0)
            file.write(json.dumps(spent).encode())
