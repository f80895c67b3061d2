"""A config for a bundle: enough to repeat every step, with no address, command, key or path."""

import json
from pathlib import PurePath

from benchtrail.audit.privacy import ADDRESS
from benchtrail.benchmarks import catalogue, errata, labels
from benchtrail.config.schema import Model
from benchtrail.core import layout, records
from benchtrail.core.records import Record
from benchtrail.core.text import without_folders
from benchtrail.data import pins as lock
from benchtrail.project import Project
from benchtrail.provenance.settings import ScoreSettings
from benchtrail.workflow.workspace import starter_files

README = b"""\
# A benchtrail bundle

`benchtrail audit THIS.zip` recomputes every number in `results/summary.csv`.

To ask one of its models again, unless the questions are withheld:

1. Unzip it into a new folder, and run `benchtrail init .` there.
2. In `config/config.yaml`, keep that model alone under `models`. Give it, and each entry under
   `judges`, your own `base_url` and `api_key_env`.
3. Run `benchtrail plan`, and then `snakemake --cores 8`.
4. `benchtrail diff THIS.zip` shows what differs from the bundle.
"""
OF_A_MODEL = {
    "model",
    "api",
    "token_limit_name",
    "benchmarks",
    "prices",
    "label",
    "think",
    "repeats",
    "matrix",
}


def files(
    project: Project, scoring: dict[tuple[str, str], ScoreSettings], withhold: bool
) -> dict[str, bytes]:
    """`scoring` has each cell's settings, as the bundle's receipts have them."""
    found, config = {"results/README.md": README}, project.config
    for name in (name for name in starter_files() if name.startswith(layout.PROMPT_TEMPLATES)):
        path = project.workspace / name
        if path.is_file():
            found[name] = path.read_bytes()
    benchmarks, pins = {}, Record()
    for name in project.benchmarks:
        own = {model: settings for (base, model), settings in scoring.items() if base == name}
        benchmarks[name] = _benchmark(project, name, found, pins) | _sheets(
            project, name, own, found
        )
        if authors := project.benchmarks[name].authors:
            shown = authors.wording.withheld() if withhold else authors.wording
            pins[f"wording:{name}"] = shown.pin(None)
    values = {
        "benchmarks": benchmarks,
        "models": {
            name: _model(m) | _overrides(project, name) for name, m in config.models.items()
        },
        "judges": {name: _model(judge) for name, judge in config.judges.items()},
        "report": config.report.model_dump(exclude_defaults=True),
    }
    return found | {layout.CONFIG: records.pretty(values), layout.SOURCES_LOCK: lock.encode(pins)}


def _model(model: Model) -> Record:
    kept = model.model_dump(include=OF_A_MODEL, exclude_defaults=True)
    if model.program and not model.model:
        kept["model"] = without_folders(model.program)
    if model.matrix and model.matrix.only:
        kept["matrix"]["only"] = model.matrix.only
    if model.predictions is not None:
        return kept | {"predictions": dict.fromkeys(model.predictions, layout.WITHHELD)}
    preset = {"provider": model.preset, "token_limit_name": model.token_limit_name}
    return kept | {"base_url": f"http://{ADDRESS}"} | (preset if model.preset else {})


def _overrides(project: Project, model: str) -> Record:
    """Those that shape a cell's prompts and scores. The receipts have the rest."""
    found = {}
    for name in project.benchmarks:
        own, kind = project.config.models[model].on(name), project.benchmark(name, model)
        kept = own.model_dump(include={"repeats", "tasks"}, exclude_none=True)
        if kind.form:
            kept["tools"] = kind.settings.tools
            kept |= {"rounds": own.rounds} if own.rounds and kind.settings.tools else {}
        if kept and project.config.models[model].predictions is None:
            found[name] = kept
    return {"overrides": found} if found else {}


def _benchmark(project: Project, name: str, found: dict[str, bytes], pins: Record) -> Record:
    kind = project.benchmarks[name]
    given = json.loads(kind.settings.model_dump_json(exclude_defaults=True))
    if given["source"] not in ("sample", "hub"):
        given["source"] = layout.WITHHELD
    elif given["source"] == "hub":
        pinned = f"{kind.settings.repo or kind.repo}@{kind.settings.revision}"
        pins[pinned] = lock.read(project.workspace).get(pinned, {})
    if kind.authors:
        given["wording"] = layout.WITHHELD
    for key in ("prompt", "judge_prompt"):
        if given.get(key):
            text = project.text(("benchmarks", name, key), given[key])
            given[key] = f"{layout.PROMPT_TEMPLATES}/{name}.{key}.txt"
            found[given[key]] = records.utf8(f"{text}\n")
    written = given["type"]
    if written.endswith(catalogue.SUFFIXES):
        given["type"] = f"config/entries/{name}/{PurePath(written).name}"
        found[given["type"]] = project.entry_file(written).read_bytes()
    return given


def _sheets(
    project: Project, name: str, scoring: dict[str, ScoreSettings], found: dict[str, bytes]
) -> Record:
    """With only the columns that count, so without the replies that a sheet shows."""
    settings, named = project.benchmarks[name].settings, {}
    if settings.common("errata"):
        named["errata"] = f"config/errata/{name}.csv"
        rows = next((each.errata_rows for each in scoring.values()), [])
        found[named["errata"]] = records.utf8(errata.sheet(rows))
    if settings.common("labels"):
        named["labels"] = f"config/labels/{name}.csv"
        by_model = {model: each.label_rows for model, each in scoring.items()}
        found[named["labels"]] = records.utf8(labels.sheet(by_model))
    return named
