"""The files that a model's `predictions` name, and our copies of them."""

import glob
from collections.abc import Mapping
from itertools import count, takewhile
from pathlib import Path, PurePath

from benchtrail.core import files, layout
from benchtrail.core.workspace import Workspace
from benchtrail.provenance.jobs import Job
from benchtrail.provenance.receipts import HashOf, Receipt
from benchtrail.provenance.settings import InferSettings

ENDINGS = (".jsonl", ".json", ".csv", ".tsv", ".xlsx", ".parquet", ".eval")
LMMS_TOTALS = "_results.json"  # lmms-eval saves it beside its samples


def named(job: Job[InferSettings]) -> dict[str, dict[str, list[Path]]]:
    """By task, each name in the config with the files that it stands for now."""
    written = job.project.config.models[job.model].predictions or {}
    return {
        task: {name: _matching(job.workspace, name) for name in written[f"{job.benchmark}/{task}"]}
        for task in job.settings.predictions or ()
    }


def originals(job: Job[InferSettings]) -> dict[str, list[Path]]:
    """Of the tasks whose files are here."""
    return {
        task: list(dict.fromkeys(path for paths in found.values() for path in paths))
        for task, found in named(job).items()
        if all(found.values())
    }


def copies(benchmark: str, model: str, task: str, number: int) -> list[str]:
    return [_copy(benchmark, model, task, at) for at in range(1, number + 1)]


def vouched(benchmark: str, model: str, task: str, wrote: Mapping[str, str]) -> dict[str, str]:
    """The copies that a receipt names, with their hashes."""
    names = (_copy(benchmark, model, task, at) for at in count(1))
    return {name: wrote[name] for name in takewhile(wrote.__contains__, names)}


def changed(
    job: Job[InferSettings], receipt: Receipt | None, hash_of: HashOf
) -> dict[str, list[Path]]:
    """By task, the files that are here and are not those of the receipt, line ends apart."""

    def is_same(original: Path, copy: str, sha: str) -> bool:
        if hash_of(str(original)) == sha:
            return True
        is_whole = hash_of(copy) == sha
        return is_whole and files.differ_in_line_ends_alone(original, job.workspace / copy)

    found = {}
    for task, paths in originals(job).items():
        kept = vouched(job.benchmark, job.model, task, receipt.wrote if receipt else {})
        if len(paths) != len(kept) or not all(map(is_same, paths, kept, kept.values())):
            found[task] = paths
    return found


def _copy(benchmark: str, model: str, task: str, number: int) -> str:
    return layout.predictions(benchmark, model, task if number == 1 else f"{task}.{number}")


def _matching(workspace: Workspace, written: str) -> list[Path]:
    """A file, the tables in a folder, or those that match a pattern."""
    path = workspace.user_path(written)
    if path.is_file():
        return [path]
    if path.is_dir():
        return [file for file in _files(path, "*") if file.suffix.lower() in ENDINGS]
    parts = PurePath(written.replace("\\", "/")).parts
    fixed = list(takewhile(lambda part: glob.escape(part) == part, parts))
    pattern = parts[len(fixed) :]
    if not pattern or ".." in pattern:
        return []
    return _files(workspace.user_path(str(PurePath(*fixed))), "/".join(pattern))


def _files(folder: Path, pattern: str) -> list[Path]:
    found = (folder / name for name in sorted(glob.glob(pattern, root_dir=folder, recursive=True)))
    return [
        path
        for path in found
        if path.is_file() and not path.name.startswith("~$") and not path.name.endswith(LMMS_TOTALS)
    ]
