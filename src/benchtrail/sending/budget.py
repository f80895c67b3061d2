"""The limits on what one run may spend."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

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

    def admit(self, key: str) -> None:
        """Count a request that is about to be sent, or raise if a limit is reached."""
        if not self._limits:
            return
        retry = key in self._admitted
        with self._ledger() as spent:
            for name, limit in self._limits.items():
                if spent[name] >= limit and not (retry and name.endswith("requests")):
                    raise BenchtrailError(
                        f"this run reached its limit ({name} {limit:g}). Run again to go on from "
                        "here, or raise the limit."
                    )
            if not retry:
                self._admitted.add(key)
                spent.update(name for name in self._limits if name.endswith("requests"))

    def charge(self, usage: Mapping[str, float] | None) -> None:
        limited = [name for name in self._limits if name.endswith("cost")]
        if not limited or not self._prices:
            return
        if not usage:
            raise BenchtrailError(
                "the endpoint reports no token counts, so `max_cost` cannot be kept. "
                "Use `max_requests` instead."
            )
        with self._ledger() as spent:
            spent.update(dict.fromkeys(limited, self._prices.cost(usage)))

    @contextmanager
    def _ledger(self) -> Iterator[Counter[str]]:
        with files.lock(self._path) as file:
            file.seek(0)
            spent = Counter[str](json.loads(file.read() or b"{}"))
            yield spent
            file.truncate(0)
            file.write(json.dumps(spent).encode())
