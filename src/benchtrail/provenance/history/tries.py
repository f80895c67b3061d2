"""How many settings of a model have been answered on a benchmark. Publishing the best of many
inflates a score."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from benchtrail.config.meaning import declared
from benchtrail.core import git, layout, records
from benchtrail.core.records import Record
from benchtrail.core.workspace import Workspace
from benchtrail.inference.journal import Journal
from benchtrail.provenance import dag, receipts
from benchtrail.provenance.jobs import AnyJob
from benchtrail.provenance.settings import InferSettings, RenderSettings

TOPIC = "tries"
# Journals store the digest of a try, in which these settings have fixed places.
PLACED = ("system", "prompt", "image_limits", "ask_again")


class Try(NamedTuple):
    benchmark: str
    model: str  # its id
    name: str | None  # as the endpoint knows it
    setting: str  # a digest


def note(job: AnyJob, journal: Journal, code: Iterable[str] = ()) -> None:
    """For a try that is never finished, or never committed. A user's `code` is known only at the
    end."""
    if job.settings.programs and not code:
        return
    found = _try(job.name, job.settings, job.needs[0].settings.record(), {}, code)
    name = records.digest(found)[:24]
    if not (journal.root / TOPIC / name).exists():
        journal.note(TOPIC, name, records.encode(found))


def counts(workspace: Workspace) -> dict[str, int]:
    """By cell. Tries are one model's if they share its id, or the name that its endpoint knows."""
    by_id, by_name, names = defaultdict(set), defaultdict(set), defaultdict(set)
    for found in (*_in_journal(workspace), *_in_receipts(workspace)):
        by_id[found.benchmark, found.model].add(found.setting)
        if found.name:
            by_name[found.benchmark, found.name].add(found.setting)
            names[found.benchmark, found.model].add(found.name)
    return {
        "/".join(cell): len(own.union(*(by_name[cell[0], name] for name in names[cell])))
        for cell, own in by_id.items()
    }


def in_words(count: int) -> str:
    if count == 1:
        return "1 setting of this model is known to have been answered on this benchmark"
    return f"{count:,} settings of this model are known to have been answered on this benchmark"


def _in_journal(workspace: Workspace) -> Iterator[Try]:
    for path in workspace.journal.glob(f"{TOPIC}/[!.]*"):
        with suppress(OSError, ValueError, TypeError):
            yield Try(*json.loads(path.read_bytes()))


def _in_receipts(workspace: Workspace) -> Iterator[Try]:
    """Those of every branch, and of the work tree."""
    steps = (f"{dag.RENDER.name}/", f"{dag.INFER.name}/")
    here = (layout.receipt(name) for name in receipts.stored(workspace) if name.startswith(steps))
    committed = git.versions(workspace.origin, *(f"{layout.RECEIPTS}/{step}" for step in steps))
    found = []
    for content in (*((workspace / p).read_bytes() for p in here), *(v.content for v in committed)):
        with suppress(ValueError, TypeError):  # conflict markers, or an unfinished cell's note
            found.append(receipts.Receipt.of(json.loads(content)))
    prompts = {r.output[1]: r.settings for r in found if r.job.startswith(steps[0])}
    for receipt in (receipt for receipt in found if receipt.job.startswith(steps[1])):
        with suppress(ValueError, TypeError, KeyError, StopIteration):
            rendering = prompts[str(next(iter(receipt.read.values())))]
            asking, code = InferSettings.of(receipt.settings), receipt.facts.get("code", ())
            yield _try(receipt.job, asking, rendering, receipt.wrote, code)


def _try(
    job: str, asking: InferSettings, rendering: Record, wrote: dict[str, str], code: Iterable[str]
) -> Try:
    _, benchmark, model = job.split("/")
    if not (target := asking.target):
        files = [sha for path, sha in list(wrote.items())[1:] if not path.endswith(".questions")]
        return Try(benchmark, model, None, records.digest(files)[:16])
    if "forms" in rendering:
        rendering = RenderSettings.of(rendering).in_form(asking.form).record()
    meanings = RenderSettings.meanings(rendering)
    tried = {name: value for name, value in rendering.items() if meanings[name].is_try}
    for name, meaning in declared(InferSettings).items():
        if meaning.is_try and name not in (*PLACED, asking.inline) and getattr(asking, name):
            tried[name] = asking.record()[name]
    tried |= {"code": sorted(code)} if code else {}
    placed = (getattr(asking, name) for name in PLACED)
    setting = records.digest([target.identity, target.params, *placed, tried])[:16]
    return Try(benchmark, model, target.model, setting)
