"""Jobs that have left the config. Their data and replies stay, since they may be the only copy,
but only while they match their receipts."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from benchtrail.core import files, layout, records
from benchtrail.core.workspace import Workspace
from benchtrail.data import hashlist
from benchtrail.project import ID
from benchtrail.provenance import dag, receipts
from benchtrail.provenance.jobs import Jobs
from benchtrail.provenance.receipts import HashOf


def names(jobs: Jobs) -> list[str]:
    """Of those that have left a receipt or an output."""
    workspace = jobs.project.workspace
    found = {*receipts.stored(workspace), *_with_outputs(workspace)}
    return sorted(filter(_is_a_job, found - {job.name for job in jobs.all}))


def leftovers(jobs: Jobs, hash_of: HashOf) -> list[str]:
    """Those that a run removes: scores, and whatever no longer matches its receipt. A run with
    another config or with overrides cannot tell what is retired."""
    workspace = jobs.project.workspace

    def is_left_over(name: str) -> bool:
        if name.startswith(f"{dag.SCORE.name}/") or not (receipt := receipts.read(workspace, name)):
            return (workspace / layout.receipt(name)).exists()
        return any(hash_of(path) != sha for path, sha in receipt.files(workspace, hash_of))

    return [] if jobs.project.is_overridden else list(filter(is_left_over, names(jobs)))


def paths(workspace: Workspace, retired: list[str]) -> list[Path]:
    """All that these jobs stored. It goes by their names, as a receipt could name any file."""
    found = [workspace / path for name in retired for path in _written_by(name)]
    images, lists = workspace / layout.IMAGES, set((workspace / layout.IMAGES).glob("*.sha256"))
    theirs, others = (
        {name for path in group for name in hashlist.read(path)}
        for group in (lists.intersection(found), lists.difference(found))
    )
    found += [images / name for name in sorted(theirs - others) if "/" not in name]
    return [path for path in found if path.exists()]


def remove(workspace: Workspace, retired: list[str]) -> None:
    _note_checkpoints(workspace, retired)
    for path in paths(workspace, retired):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
        files.prune(
            path.parent, {workspace / name for name in (*layout.DVC_FOLDERS, layout.RECEIPTS)}
        )


def _note_checkpoints(workspace: Workspace, retired: list[str]) -> None:
    """Once its folder is gone, a checkpoint is known only by the receipts of its scores. Its
    replies outlast those, and so must the way back to them."""
    for name in retired:
        step, *cell = name.split("/")
        receipt = receipts.read(workspace, name) if step == dag.SCORE.name else None
        if receipt and (point := receipt.settings.get("sweep_point")):
            replies = dag.INFER.job_name(*cell)
            if replies not in retired and (workspace / layout.receipt(replies)).exists():
                files.write(workspace / layout.checkpoint(*cell), records.pretty(point))


def _written_by(name: str) -> Iterator[str]:
    step, benchmark, model = [*name.split("/"), ""][:3]
    yield from dag.STEPS[step].files(benchmark, model)
    yield from {
        dag.DOWNLOAD.name: [layout.data(benchmark), layout.uncopied(benchmark)],
        dag.VERIFY.name: [layout.left_out(benchmark), layout.extracted_list(benchmark)],
        dag.RENDER.name: [layout.wording(benchmark)],
        dag.SCORE.name: [layout.graded(benchmark, model)],
        dag.INFER.name: [
            layout.predictions(benchmark, model, ""),
            layout.checkpoint(benchmark, model),
        ],
    }.get(step, ())
    yield layout.receipt(name)


def _with_outputs(workspace: Workspace) -> Iterator[str]:
    for step in dag.STEPS.values():
        pattern = re.escape(step.files("B", "M")[0]).replace("B", f"({ID})").replace("M", f"({ID})")
        for path in workspace.root.glob(step.files("*", "*")[0]):
            if found := re.search(f"{pattern}$", str(path)):
                yield step.job_name(*found.groups())


def _is_a_job(name: str) -> bool:
    step, *cell = name.split("/")
    is_plain = (
        step in dag.STEPS and 0 < len(cell) < 3 and all(re.fullmatch(ID, id_) for id_ in cell)
    )
    return is_plain and dag.STEPS[step].job_name(*cell) == name
