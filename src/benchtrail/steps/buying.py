"""What the two steps that ask endpoints have in common."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from benchtrail import files, records
from benchtrail.config.schema import Model
from benchtrail.errors import BenchtrailError, counted, listing
from benchtrail.hashing import hash_file
from benchtrail.images.store import ImageStore
from benchtrail.inference.buyer import Buyer, Outcome
from benchtrail.inference.journal import Journal
from benchtrail.inference.requests import Answers, entries
from benchtrail.project import Project
from benchtrail.provenance.jobs import Job
from benchtrail.records import Record

FAILURES_SHOWN = 5


def buyer(
    project: Project,
    job: Job,
    name: str,
    model: Model,
    journal: Journal,
    answers: Answers,
    shard: str = "",
) -> Buyer:
    log = Path("logs", f"{job.name}{shard}.server.log")
    return Buyer(name, model, project.config, journal, answers, ImageStore(job.benchmark), log)


def task_name(line: Record, repeat: int, repeats: int) -> str:
    name = f"{line['task']}/{line['sample_id']}"
    return f"{name} (repeat {repeat})" if repeats > 1 else name


def insist(outcome: Outcome, total: int, noun: str, remedy: str) -> None:
    """Raise unless every task was completed."""
    if not outcome.stopped and not outcome.failed:
        return
    verb = "has" if outcome.missing == 1 else "have"
    missing = f"{outcome.missing:,} of {counted(total, 'sample')} {verb} no {noun}"
    if outcome.stopped:
        raise BenchtrailError(f"{missing}: {outcome.stopped}")
    failures = [f"{name}: {why}" for name, why in sorted(outcome.failed.items())]
    raise BenchtrailError(f"{listing(missing + ':', failures, FAILURES_SHOWN)}\n{remedy}")


def store(path: str, lines: Iterable[Record], journal: Journal) -> None:
    """Write a results file, and note that the journal holds all that is in it."""
    keys: list[str] = []
    with files.replacing(path) as file:
        for line in lines:
            file.write(records.line(line))
            keys += (key for key, _ in entries([line]))
    journal.remember(str(hash_file(path)), keys)


def about_replies(replies: Iterable[tuple[str, Record]]) -> Record:
    """Who served the replies and what they used. A reply that samples share counts once."""
    usage: Counter[str] = Counter()
    served: dict[str, set[str]] = {"served_model": set(), "provider": set(), "fingerprint": set()}
    seen = set()
    for key, reply in replies:
        if "latency" in reply and key not in seen:
            seen.add(key)
            usage.update(
                {"requests": 1, "unmetered": "usage" not in reply} | reply.get("usage", {})
            )
            for name in served.keys() & reply:
                served[name].add(_without_folders(reply[name]))
    counts = {name: int(count) for name, count in sorted(usage.items())}
    return {"usage": counts} | {name: sorted(found)[:20] for name, found in served.items() if found}


def mixed(about: Record) -> list[str]:
    names = {"served_model": "served models", "provider": "providers"}
    return [
        f"mixed {words} ({', '.join(about[name])})"
        for name, words in names.items()
        if len(about.get(name, ())) > 1
    ]


def _without_folders(name: str) -> str:
    """Local servers report a path on their disk as the model's name."""
    return name.rstrip("/").rpartition("/")[2] if name.startswith("/") else name
