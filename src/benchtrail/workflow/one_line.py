"""One line to a score: writes a config, and runs the same workflow as any workspace does."""

import os
import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from benchtrail.benchmarks import catalogue, changed_defaults
from benchtrail.config.document import Document
from benchtrail.config.schema import Model
from benchtrail.core import layout, records
from benchtrail.core.errors import BenchtrailError, some, warn
from benchtrail.core.records import Record
from benchtrail.core.run import Run
from benchtrail.inference.sending import roots
from benchtrail.project import Project
from benchtrail.provenance import dag
from benchtrail.provenance.jobs import Jobs
from benchtrail.steps import asking
from benchtrail.workflow import launch, plan
from benchtrail.workflow.keywords import Keywords
from benchtrail.workflow.own_workspace import OwnWorkspace

if TYPE_CHECKING:
    from benchtrail.views.frames import Results

FIRST_CONTACT_SECONDS = 3  # for which an address that has never answered is tried
WITHOUT_ADDRESS = {"predictions", "python", "adapter"}


def evaluate(
    *,
    model: str | None = None,
    benchmark: str | Sequence[str],
    task: str | Sequence[str] | None = None,
    base_url: str | None = None,
    provider: str | None = None,
    api_key_env: str | None = None,
    source: str | Path = "hub",
    limit: int | None = None,
    dir: str | Path = layout.ONE_LINE,
    name: str | None = None,
    revision: str | None = None,
    params: Mapping[str, Any] | None = None,
    concurrency: int | None = None,
    **settings: Any,
) -> "Results":
    """Evaluates a model on one benchmark type or several, as `benchtrail run` does, and gives all
    the results in `dir`. `settings` are further keys of the model or of the benchmarks. It raises
    `BenchtrailError`, and never exits."""
    from benchtrail.views.frames import load

    entry = {
        "model": model,
        "label": name or model,
        "revision": revision,
        "base_url": base_url,
        "provider": provider,
        "api_key_env": api_key_env,
        "params": dict(params or {}),
        "concurrency": concurrency,
    }
    types = [benchmark] if isinstance(benchmark, str) else list(benchmark)
    benchmarks = dict(_benchmark(type_, str(source), limit) for type_ in types)
    keywords = Keywords(_given(entry), benchmarks, {"tasks": task or None} | settings)
    _settle_address(keywords.model)
    _settle_label(keywords.model)
    _settle_directory(keywords.model)
    _run(OwnWorkspace(Path(dir).expanduser().absolute()), keywords)
    results = load(dir)
    _ = results.samples  # now, since the next call may write over their files
    return results


def _settle_address(entry: Record) -> None:
    if "serve" in entry:
        return
    if entry.keys() & {"base_url", "provider"}:
        entry.setdefault("start_timeout", FIRST_CONTACT_SECONDS)
    elif entry.keys() & WITHOUT_ADDRESS:
        entry.pop("model", None)  # it only names the row
    else:
        raise BenchtrailError("Say where the model is: give --base-url (base_url) or --provider.")


def _settle_label(entry: Record) -> None:
    if not (label := entry.get("label") or entry.get("python") or entry.get("adapter")):
        raise BenchtrailError("Name the model: give --model (model).")
    entry["label"] = label if "label" in entry else Path(label).name


def _settle_directory(entry: Record) -> None:
    """A user's Python runs where the line is typed, and not in the workspace."""
    overrides = entry.get("overrides")
    asked = (entry, *(overrides.values() if isinstance(overrides, dict) else ()))
    tools = (own.get("tools") for own in asked if isinstance(own, dict))  # the schema comes later
    if entry.keys() & {"python", "adapter"} or any(":" in str(listed) for listed in tools):
        entry["directory"] = os.path.abspath(entry.get("directory", "."))


def _run(workspace: OwnWorkspace, keywords: Keywords) -> None:
    entry, benchmarks = keywords.model, keywords.benchmarks
    model, place = _id(entry["label"]), "the options"
    before = workspace.asked()["benchmarks"]
    benchmarks = {id_: _choices(before.get(id_, {}), own) | own for id_, own in benchmarks.items()}
    config = {"benchmarks": benchmarks, "models": {model: entry}, "judges": keywords.judges}
    config["sandbox"] = keywords.sandbox
    Project(Document(place, config), workspace, Run(workspace))  # before anything is written
    with workspace.opened():
        asked = workspace.asked()
        if asked["models"].get(model, entry)["label"] != entry["label"]:
            model += f"-{records.digest(entry['label'])[:4]}"
        earlier = asked["models"] | workspace.named()
        entry = _given({"revision": _revision(model, entry, earlier)}) | entry
        workspace.note_name(model, entry)
        for id_ in benchmarks.keys() & asked["benchmarks"].keys():
            if (old := asked["benchmarks"][id_]["source"]) != benchmarks[id_]["source"]:
                warn(f"{id_} came from {old} before. The present source takes its place.")
        asked = {
            "benchmarks": asked["benchmarks"] | benchmarks,
            "models": asked["models"] | {model: entry},
            "judges": asked.get("judges", {}) | keywords.judges,
            "sandbox": asked.get("sandbox", {}) | keywords.sandbox,
        }
        config = _given(asked) | {"benchmarks": _still_there(asked["benchmarks"], benchmarks)}
        workspace.configure(config)
        if len(config["models"]) > 1 or len(config["benchmarks"]) > len(benchmarks):
            workspace.configure(_what_is_free(workspace, config, model, list(benchmarks)))
        launch.snakemake(workspace)
        workspace.remember(asked)


def _choices(earlier: Record, given: Record) -> Record:
    """Between an old default and a new one. Forgetting them would buy the replies again."""
    is_same = all(earlier.get(key) == given[key] for key in ("type", "source"))
    return {key: earlier[key] for key in changed_defaults.KEYS if is_same and key in earlier}


def _revision(id_: str, entry: Record, earlier: Mapping[str, Record]) -> str | None:
    """At an address of the user's own, a second name for one `model` means other weights."""
    new = Model(**entry)
    alike = {
        name: old
        for name, old in ((name, Model(**given)) for name, given in earlier.items())
        if (old.model, old.base_url) == (new.model, new.base_url)
    }
    if id_ in alike:  # it stays the model that it was
        return alike[id_].revision
    return new.label if alike and roots.can_swap(new) else None


def _still_there(benchmarks: Record, named: Record) -> Record:
    """Without earlier ones whose file was deleted. They return when it does."""
    gone = [id_ for id_, given in benchmarks.items() if id_ not in named and _lacks_file(given)]
    if gone:
        print(f"Left off the leaderboard, since a file is gone: {some(gone, 6)}.", file=sys.stderr)
    return {id_: given for id_, given in benchmarks.items() if id_ not in gone}


def _lacks_file(benchmark: Record) -> bool:
    """For a whole folder that is gone, the stored copy serves."""
    paths = map(Path, (benchmark["type"], benchmark["source"]))
    return any(path.is_absolute() and path.suffix and not path.exists() for path in paths)


def _what_is_free(workspace: OwnWorkspace, asked: Record, model: str, named: list[str]) -> Record:
    """Nothing is bought for a cell that the line does not name. Its model may cost more than the
    user has in mind, or another may be at its address by now."""
    project = Project.load(workspace=workspace)
    for old in list(project.old_defaults):
        _, id_, key = old.keys
        if id_ not in named:  # the line has no say in it
            asked["benchmarks"][id_][key] = old.old
            project.old_defaults.remove(old)
    jobs = Jobs(project)
    others = [cell for cell in project.cells if cell[1] != model or cell[0] not in named]
    with plan.prepared(jobs):
        due = {
            (n.call.job.benchmark, n.call.job.model) for n in plan.needs(jobs, others) if n.count
        }
    due |= {(job.benchmark, job.model) for job in asking.swapped(jobs.all)}.intersection(others)
    shown = [f"{b}/{m}" for b, m in sorted(due) if jobs.get(dag.SCORE, b, m).receipt()]
    if shown:
        print(
            f"Left off the leaderboard, since they lack replies now: {some(shown, 6)}. To bring "
            "one back, run its line with these options; only the difference is bought.",
            file=sys.stderr,
        )
    kept = {id_: [b for b in project.benchmarks if (b, id_) not in due] for id_ in asked["models"]}
    # A model of predictions may have none for the benchmarks that are left.
    kept = {id_: own for id_, own in kept.items() if any(project.tasks(b, id_) for b in own)}
    models = {id_: asked["models"][id_] | {"benchmarks": own} for id_, own in kept.items()}
    return asked | {"models": models}


def _benchmark(type_: str, source: str, limit: int | None) -> tuple[str, Record]:
    """Paths start at the working directory. A table's benchmark is called after its file."""
    id_ = Path(source if type_ == "custom" else type_).stem
    if source not in ("hub", "sample"):
        source = os.path.abspath(os.path.expanduser(source))
    if type_.endswith(catalogue.SUFFIXES):
        type_ = os.path.abspath(os.path.expanduser(type_))
    return _id(id_), _given({"type": type_, "source": source, "limit": limit})


def _id(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]+", "-", text)[-90:].strip("-") or records.digest(text)[:8]


def _given(values: Mapping[str, object]) -> Record:
    return {key: value for key, value in values.items() if value not in (None, {})}
