"""Keeps DVC in step with a run: what it holds comes back first, and what the run made goes in."""

from benchtrail.core import dvc_internals
from benchtrail.core.errors import BenchtrailError, some, warn
from benchtrail.core.hashing import Hashes
from benchtrail.core.workspace import Workspace
from benchtrail.project import Project
from benchtrail.provenance import receipts
from benchtrail.provenance.history.archive import Archive
from benchtrail.provenance.jobs import AnyJob, Jobs


def check(project: Project) -> None:
    """Refuses what `dvc repro` could not record."""
    root = project.workspace.root
    dvc_internals.check_outputs(root)
    if dvc_internals.is_stage() and (keys := dvc_internals.unhashable_param(root)):
        problem = "`dvc repro` cannot record a date, or a number as a key. Put it in quotes."
        raise project.error(keys, problem)


def restore(jobs: Jobs, stale: list[AnyJob]) -> bool:
    """Puts back the files that receipts record, also for cells that the config no longer has.
    Tells whether any came back."""
    workspace = jobs.project.workspace
    fresh = {job.name for job in jobs.all} - {job.name for job in stale}
    names = [name for name in receipts.stored(workspace) if name not in fresh] if stale else []
    archive = Archive(workspace)
    came_back = [archive.restore(wrote) for wrote in _lacking(workspace, names).values()]
    return any(came_back)


def record(workspace: Workspace, not_run: list[AnyJob]) -> None:
    """As `dvc repro` would. `not_run` has the stale jobs that the run's targets left out."""
    root = workspace.root
    if dvc_internals.is_stage() or not (root / ".dvc").is_dir() or dvc_internals.is_recorded(root):
        return
    try:
        if absent := _lacking(workspace, [job.name for job in not_run]):
            raise BenchtrailError(
                f"it would forget the files of {some(list(absent), 3)}, which are not here. Run "
                "`dvc pull`, or the whole workflow."
            )
        dvc_internals.commit_what_exists(root)
    except BenchtrailError as error:
        warn(f"dvc.lock was left as it is, so `dvc push` does not carry this run: {error}")


def _lacking(workspace: Workspace, names: list[str]) -> dict[str, dict[str, str]]:
    """By job, all that it wrote, where some of that is absent or is another version's."""
    hashes, found = Hashes(workspace), {}
    for name in (name for name in names if "/" in name):  # DVC has no file of the report's
        receipt = receipts.read(workspace, name)
        if receipt and any(hashes(path) != sha for path, sha in receipt.files(workspace, hashes)):
            found[name] = receipt.wrote
    return found
