"""Pins the commit of a Hub model that `serve` starts without a `revision`, since `main` moves."""

import re

from benchtrail.config.schema import Model
from benchtrail.core import layout
from benchtrail.core.errors import BenchtrailError
from benchtrail.core.workspace import Workspace
from benchtrail.data import pins

REPO = re.compile(r"(\w[\w.-]*)/[\w.-]+")


def is_unpinned(model: Model, workspace: Workspace) -> bool:
    """Whether the config leaves it to the Hub which weights are served."""
    repo = REPO.fullmatch(model.model or "")
    is_remote = repo and not workspace.user_path(repo[1]).exists()
    return bool(model.serve and is_remote and not model.revision and not model.weights)


def commit(model: Model, workspace: Workspace) -> str | None:
    return pins.read(workspace).get(_name(model), {}).get("commit")


def pin(model: Model, workspace: Workspace) -> list[str]:
    """Before its server starts. Raises if that would load another commit, and gives what to say
    if nobody can tell."""
    pinned, can_choose = commit(model, workspace), "{revision}" in str(model.serve)
    if pinned and can_choose:
        return []
    from benchtrail.data import hub  # late, since huggingface_hub is slow to import

    if not (latest := hub.latest_commit(str(model.model))):
        return [
            f"the Hub names no commit of {model.model}, so benchtrail cannot tell which weights "
            "are served. Give it a `revision`."
        ]
    with pins.editing(workspace, _name(model)) as entry:
        pinned = entry.setdefault("commit", latest)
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


def _name(model: Model) -> str:
    return f"model:{model.model}@main"
