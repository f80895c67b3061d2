"""Pins the commit of a Hub model that `serve` starts without a `revision`, since `main` moves.

The commit is no part of a key, so a pin must never move: the journal and Git remember it.
"""

import json
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from benchtrail.config.schema import Model
from benchtrail.core import git, layout, records
from benchtrail.core.errors import BenchtrailError
from benchtrail.core.workspace import Workspace
from benchtrail.data import pins
from benchtrail.inference.journal import Journal

TOPIC = "commits"
REPO = re.compile(r"(\w[\w.-]*)/[\w.-]+")


def is_unpinned(model: Model, workspace: Workspace) -> bool:
    """Whether the config leaves it to the Hub which weights are served."""
    repo = REPO.fullmatch(model.model or "")
    is_remote = repo and not workspace.user_path(repo[1]).exists()
    return bool(model.serve and is_remote and not model.revision and not model.weights)


def commit(model: Model, workspace: Workspace) -> str | None:
    return pins.read(workspace).get(_name(model), {}).get("commit")


def moved_from(model: Model, workspace: Workspace) -> str | None:
    """An earlier pin, if the lock has another now."""
    pinned = commit(model, workspace)
    earlier = _earlier_pins(model, workspace) if pinned else []
    return next((one for one in earlier if one != pinned), None)


def check(model: Model, workspace: Workspace) -> None:
    if earlier := moved_from(model, workspace):
        pinned = commit(model, workspace)
        raise BenchtrailError(
            f"Nothing was sent. {layout.SOURCES_LOCK} pins {model.model} at {pinned}, but its "
            f"stored replies may come from {earlier}. Set `revision: {pinned}` to ask that commit."
        )


def pin(model: Model, workspace: Workspace) -> list[str]:
    """Before its server starts. Raises if that would load another commit, and gives what to say
    if nobody can tell."""
    known = commit(model, workspace) or next(iter(_earlier_pins(model, workspace)), None)
    can_choose = "{revision}" in str(model.serve)
    if known:
        _keep(known, model, workspace)
    if known and can_choose:
        return []
    from benchtrail.data import hub  # late, since huggingface_hub is slow to import

    if not (latest := hub.latest_commit(str(model.model))):
        return [
            f"the Hub names no commit of {model.model}, so benchtrail cannot tell which weights "
            "are served. Give it a `revision`."
        ]
    pinned = known or _keep(latest, model, workspace)
    if can_choose:
        return []
    if pinned != latest:
        raise BenchtrailError(
            f"Nothing was sent. {layout.SOURCES_LOCK} pins {model.model} at {pinned[:12]}, but its "
            f"`main` has moved, and `serve` has no {{revision}} to ask for the pin. Set "
            f"`revision: {latest}` to evaluate the new weights."
        )
    return [
        f"`serve` has no {{revision}}, so benchtrail cannot tell whether it loads {model.model} "
        f"at its pinned commit, {pinned[:12]}."
    ]


def _keep(proposed: str, model: Model, workspace: Workspace) -> str:
    """Gives the pin, which another job may have made first."""
    with pins.editing(workspace, _name(model)) as entry:
        pinned = entry.setdefault("commit", proposed)
    Journal(workspace).note(TOPIC, records.digest(model.model), pinned.encode())
    return pinned


def _earlier_pins(model: Model, workspace: Workspace) -> list[str]:
    noted = workspace.journal / TOPIC / records.digest(model.model)
    found = [noted.read_text()] if noted.exists() else []
    for lock in _committed_locks(workspace.origin):
        with suppress(ValueError, KeyError, TypeError):  # it has conflict markers, or no such pin
            found.append(json.loads(lock)["sources"][_name(model)]["commit"])
    return found


@lru_cache(maxsize=1)
def _committed_locks(root: Path) -> list[bytes]:
    return [version.content for version in git.versions(root, layout.SOURCES_LOCK)]


def _name(model: Model) -> str:
    return f"model:{model.model}@main"
