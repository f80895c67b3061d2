"""Results files that hold answers: saving them, and the facts about their replies."""

from collections import Counter
from collections.abc import Iterator
from typing import TypeVar

from benchtrail.config.schema import BATCHED
from benchtrail.core import records
from benchtrail.core.hashing import hash_file
from benchtrail.inference.answers import Store
from benchtrail.inference.journal import Journal
from benchtrail.inference.replies import Judged, Response, Served, Turn, Usage
from benchtrail.provenance.dag import F
from benchtrail.provenance.facts import ReplyFacts
from benchtrail.provenance.history import unfinished
from benchtrail.provenance.jobs import AnyJob
from benchtrail.steps.output import Done, Output, save

Line = TypeVar("Line", Response, Judged)


def stored_answers(job: AnyJob, line_type: type[Line]) -> Store:
    """Those in the job's own file, which is all that a replay needs."""
    return dict(entry for line in records.read(job.output, line_type) for entry in line.entries())


def save_answers(job: AnyJob, output: Output[Line, F], journal: Journal) -> Done:
    """Write the job's file, and note that the journal holds all that is in it."""
    keys: list[str] = []

    def lines() -> Iterator[Line]:
        for line in output.lines:
            keys.extend(key for key, _ in line.entries())
            yield line

    done = save(job, Output(lines(), output.facts))
    journal.remember(str(hash_file(job.output)), keys)
    unfinished.discard(job)
    return done


class ReplyTally:
    """Who served the replies, and what they used. A reply that samples share counts once."""

    def __init__(self) -> None:
        self._seen: set[str] = set()
        self._usage: Counter[str] = Counter()
        self._served: set[str] = set()
        self._providers: set[str] = set()
        self._fingerprints: set[str] = set()

    def add(self, turn: Turn) -> None:
        reply = turn.answer
        if isinstance(reply, Served) and reply.latency is not None and turn.key not in self._seen:
            self._seen.add(turn.key)
            for bought in (reply, *(reply.set_aside or ())):
                self._count(bought)
            self._served.add(reply.served_model or "")
            self._providers.add(reply.provider or "")
            self._fingerprints.add(reply.fingerprint or "")

    def _count(self, reply: Served) -> None:
        usage = reply.usage or {}
        self._usage.update({"requests": 1, "unmetered": not usage} | usage)
        self._usage.update(["costed"] * ("cost" in usage))
        if reply.batch:
            self._usage.update({BATCHED + name: count for name, count in usage.items()})

    def facts(self) -> ReplyFacts:
        usage: Usage = {name: round(count, 9) for name, count in sorted(self._usage.items())}
        return ReplyFacts(usage, *map(_listed, (self._served, self._providers, self._fingerprints)))


def mixed(facts: ReplyFacts) -> list[str]:
    found = {"served models": facts.served_model, "providers": facts.provider}
    return [f"mixed {what} ({', '.join(names)})" for what, names in found.items() if len(names) > 1]


def _listed(names: set[str]) -> list[str]:
    """Without folders, since local servers report a path on their disk as the model's name."""
    short = {n.rstrip("/").rpartition("/")[2] if n.startswith("/") else n for n in names if n}
    return sorted(short)[:20]
