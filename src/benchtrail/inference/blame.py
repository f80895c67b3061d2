"""Tells samples that always fail from an endpoint that is failing, where the error does not."""

import time

from benchtrail.inference.failures import Kind
from benchtrail.inference.journal import Journal

# So many requests since the last success, each past its retries, end the job.
GIVE_UP_AFTER = {Kind.BUSY: 32, Kind.TRANSIENT: 64, Kind.REFUSED: 64}
# A job may end on so many, and they still pass for the samples' own: after a success, and without.
LAST_FEW, LONE = 8, 1


class Blame:
    """A request is to blame if it failed while others succeeded. That is remembered, since the
    next run may send nothing else."""

    def __init__(self, journal: Journal) -> None:
        self._suspects = journal.root / "suspects"
        self._started: dict[str, float] = {}  # requests that failed without a clear cause
        self._last_success = 0.0

    def succeeded(self) -> None:
        self._last_success = time.monotonic()

    def failed(self, key: str, kind: Kind, started: float) -> bool:
        """Whether to give up on the endpoint."""
        if kind in GIVE_UP_AFTER and not (self._suspects / key).exists():
            self._started[key] = started
            return self._unexplained() >= GIVE_UP_AFTER[kind]
        return kind is Kind.UNREACHABLE

    def settle(self) -> bool:
        """Whether the endpoint may be what failed. If not, the requests are remembered."""
        if self._unexplained() > (LAST_FEW if self._last_success else LONE):
            return True
        for key in self._started if self._last_success else ():
            self._suspects.mkdir(parents=True, exist_ok=True)
            (self._suspects / key).touch()
        return False

    def _unexplained(self) -> int:
        return sum(started > self._last_success for started in self._started.values())
