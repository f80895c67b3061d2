"""Tells a model that is down from samples that fail, by what becomes of the other requests."""

import itertools
import sys
import time
from collections import Counter
from collections.abc import Collection, Mapping

from benchtrail.config.schema import Model
from benchtrail.core import run
from benchtrail.core.errors import warn
from benchtrail.core.text import printable
from benchtrail.inference.failures import RETRIED, Category, Failure
from benchtrail.inference.journal import Journal

OUTAGE_TIMEOUT = 900
FIRST_PROBE = 0.25  # seconds
SLOWEST_PROBE = 10  # seconds
# So many failures in a row are an outage. Refusals are more often the samples' own.
ERRORS_IN_A_ROW = 8
REFUSALS_IN_A_ROW = 32
LAST_FEW = 8  # so few requests are too few to probe an outage with
AT_FAULT = "The endpoint itself seems at fault. Check it and its address, and run again."
IF_OWN_FAULT = (
    "If these samples do fail for reasons of their own, set `on_failure: count_wrong` and run once "
    "with BENCHTRAIL_ACCEPT_FAILED=1."
)


class Outage:
    def __init__(self, cause: Failure, patience: float, after_attempt: int) -> None:
        self.began = time.monotonic()
        self.after_attempt = after_attempt
        self.deadline = self.began + patience
        self.next_probe = self.began + FIRST_PROBE
        self._interval = FIRST_PROBE
        self.failed(cause)

    def failed(self, cause: Failure) -> None:
        self.cause = cause
        self.next_probe = max(self.next_probe, time.monotonic() + cause.wait)

    def probed(self) -> None:
        self._interval = min(2 * self._interval, SLOWEST_PROBE)
        self.next_probe = time.monotonic() + self._interval


class Health:
    """Attempts are numbered as they are sent. A request becomes a *suspect* when it fails while
    the model is up: a later attempt then succeeds, and no outage comes between. An earlier
    one proves nothing, since it may have been on its way when the model went down."""

    def __init__(self, name: str, model: Model, journal: Journal) -> None:
        self.name, self.model, self._journal = name, model, journal
        self.outage: Outage | None = None
        self._attempts = self._last_success = self._last_in_outage = 0
        self._unexplained: dict[int, str] = {}  # the key of each failure since the last success
        self._suspects: set[str] = set()
        self._began = time.monotonic()
        self.is_failing = False

    @property
    def last_success(self) -> int:
        return self._last_success

    def next_attempt(self) -> int:
        self._attempts += 1
        return self._attempts

    def succeeded(self, attempt: int) -> None:
        self._last_success = max(self._last_success, attempt)
        self.is_failing = False
        for earlier in [number for number in self._unexplained if number < attempt]:
            self._suspects.add(self._unexplained.pop(earlier))
        if self.outage and attempt > self.outage.after_attempt:
            seconds = time.monotonic() - self.outage.began
            print(f"{self.name} is back after {seconds:.0f} s; going on.", file=sys.stderr)
            self.outage = None
            self._last_in_outage = self._attempts

    def failed(self, attempt: int, key: str, failure: Failure) -> bool:
        """Whether so many have failed in a row that it looks like an outage."""
        self.is_failing = True
        if self.outage:
            self.outage.failed(failure)
        # A rate limit has its own remedy, and what is not waited for gets its retries first.
        is_left_to_retries = failure.category is Category.RATE_LIMITED or (
            failure.category is Category.UNREACHABLE and not self._patience(failure)
        )
        if self.was_down_at(attempt) or is_left_to_retries:
            return False
        self._unexplained[attempt] = key
        errors = min(ERRORS_IN_A_ROW, max(2, self.model.concurrency))
        enough = errors if failure.category in RETRIED else REFUSALS_IN_A_ROW
        return self._in_a_row(attempt) >= enough

    def is_absent(self, failure: Failure) -> bool:
        """Whether nothing has been at the address in all of `start_timeout`."""
        is_late = time.monotonic() - self._began > self.model.start_timeout
        return is_late and failure.category is Category.UNREACHABLE and not self._last_success

    def is_unexplained(self, attempt: int) -> bool:
        """Whether no success has followed this failure."""
        return attempt in self._unexplained

    def has_succeeded_after(self, attempt: int = 0) -> bool:
        return attempt < self._last_success

    def was_down_at(self, attempt: int) -> bool:
        return self.outage is not None or attempt <= self._last_in_outage

    def is_suspect(self, key: str) -> bool:
        known = key in self._suspects or self._journal.is_suspect(key)
        return known or run.accepting_failed()

    def begin_outage(self, cause: Failure) -> None:
        patience = self._patience(cause)
        self.outage = Outage(cause, patience, self._attempts)
        self._unexplained.clear()
        if patience:
            warn(
                f"{self.name} seems to be down ({printable(str(cause))}). Pausing, and probing it "
                f"for up to {patience:g} s (`outage_timeout`)."
            )

    def verdict(self, outage: Outage) -> str:
        """Why the model is given up, and what to do."""
        waited = outage.deadline - outage.began
        how_long = f" after {waited:g} s (`outage_timeout`)" if waited else ""
        remedy = AT_FAULT if outage.cause.category in RETRIED else f"{AT_FAULT} {IF_OWN_FAULT}"
        where = self.model.base_url or "the server"
        return f"{where} keeps failing{how_long}: {outage.cause}\n{remedy}"

    def _patience(self, cause: Failure) -> float:
        """Seconds to wait. What has never worked is more likely set wrong than down."""
        if cause.category is Category.SAMPLE:
            return 0
        if self.model.outage_timeout is not None:
            return self.model.outage_timeout
        looks_set_wrong = cause.category in (Category.UNREACHABLE, Category.REFUSED)
        return 0 if looks_set_wrong and not self._last_success else OUTAGE_TIMEOUT

    def _in_a_row(self, attempt: int) -> int:
        """The requests, other than suspects, in the unbroken run of failures around this one."""
        earlier = itertools.takewhile(self._unexplained.get, itertools.count(attempt, -1))
        later = itertools.takewhile(self._unexplained.get, itertools.count(attempt + 1))
        keys = {self._unexplained[number] for number in (*earlier, *later)}
        return sum(not self.is_suspect(key) for key in keys)


class Refusals:
    """The same question for batches. A refusal is the sample's own only if it comes again, in a
    batch that answers another request."""

    def __init__(self) -> None:
        self.counts = Counter[str]()  # by digest
        self._unexplained: dict[str, Failure] = {}  # of batches that answered nothing
        self._has_succeeded = False

    def add(self, refused: Mapping[str, Failure], answered: Collection[str]) -> list[str]:
        """Takes one batch's outcome, and gives the requests that are now refused a second time.
        None count if the batch answered one that was refused before, since refusals then vary."""
        has_recovered = not self.counts.keys().isdisjoint(answered)
        self.counts.update(refused.keys())
        self._has_succeeded |= bool(answered)
        self._unexplained = {} if answered else self._unexplained | dict(refused)
        return [] if has_recovered else [digest for digest in refused if self.counts[digest] > 1]

    def look_like_an_outage(self) -> bool:
        are_clear = all(
            failure.category is Category.SAMPLE for failure in self._unexplained.values()
        )
        few = LAST_FEW if are_clear or self._has_succeeded else 1
        is_unvouched = any(self.counts[digest] > 1 for digest in self._unexplained)
        return (is_unvouched or len(self._unexplained) > few) and not run.accepting_failed()
