"""Tells the samples' own failures in a batch from a model that refuses everything."""

from collections import Counter
from collections.abc import Collection, Mapping

from benchtrail import run
from benchtrail.inference.failures import Failure, Kind
from benchtrail.sending.health import LAST_FEW


class Refusals:
    """A batch of second tries has no other requests whose success could show that the model was
    up. So only a few count, unless each was plainly blamed while other requests succeeded."""

    def __init__(self) -> None:
        self.counts = Counter[str]()  # by digest
        self._explained: set[str] = set()
        self._unexplained: dict[str, Failure] = {}
        self._has_succeeded = False

    def add(self, refused: Mapping[str, Failure], answered: Collection[str]) -> list[str]:
        """Those of one batch. Gives the requests whose refusal it confirms: none, if it answers
        one that was refused before, for then refusals come and go."""
        among_successes, has_recovered = bool(answered), not self.counts.keys().isdisjoint(answered)
        self.counts.update(refused.keys())
        self._has_succeeded |= among_successes
        for digest, failure in refused.items():
            if among_successes and failure.kind is Kind.SAMPLE:
                self._explained.add(digest)
            elif not among_successes and digest not in self._explained:
                self._unexplained[digest] = failure
        return [] if has_recovered else [digest for digest in refused if self.counts[digest] > 1]

    def look_like_an_outage(self) -> bool:
        are_clear = all(failure.kind is Kind.SAMPLE for failure in self._unexplained.values())
        few = LAST_FEW if are_clear or self._has_succeeded else 1
        return len(self._unexplained) > few and not run.accepting_failed()
