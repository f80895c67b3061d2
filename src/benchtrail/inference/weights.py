"""A model's weights on this machine: where they are, and a digest of their content."""

import os
import re
import shlex
from contextlib import suppress
from pathlib import Path

from benchtrail.config.schema import Model
from benchtrail.core import files
from benchtrail.core.hashing import Hashes
from benchtrail.core.progress import Progress
from benchtrail.core.workspace import Workspace
from benchtrail.data import hashlist
from benchtrail.inference import scripts

SUFFIXES = (".safetensors", ".gguf", ".bin", ".pt", ".pth", ".ckpt", ".onnx")


def paths(model: Model, workspace: Workspace) -> list[Path]:
    """What `weights` names. Else, for `serve`, `model` and any argument that holds weights."""
    if model.weights or not model.serve:
        return [workspace.user_path(name) for name in model.weights or ()]
    words: list[str] = []
    with suppress(ValueError):  # the shell will say what is wrong with the quotes
        words = shlex.split(model.serve.replace("{model}", shlex.quote(str(model.model))))
    arguments = (
        os.path.expandvars(re.sub(r"^[\w-]+=", "", word)) for word in words if len(word) < 256
    )
    given = filter(_holds_weights, map(workspace.user_path, filter(None, arguments)))
    found = dict.fromkeys([workspace.user_path(str(model.model)), *given])
    home = workspace.root.resolve()
    return [
        path for path in found if os.path.exists(path) and not home.is_relative_to(path.resolve())
    ]


def digest(model: Model, workspace: Workspace) -> str | None:
    """The digest of the weights, or None unless they are all here. For one file, its SHA-256."""
    parts = [_files(path) for path in paths(model, workspace)]
    return _digest(parts, str(model.model), workspace) if parts and all(parts) else None


def beside(model: Model, workspace: Workspace) -> str | None:
    """A digest of the tensors that lie beside weights which hold none, as those of a checkpoint
    that is named by its config.json do, and of any that `serve` mounts, or names after `cd`."""
    named = [path.absolute() for path in paths(model, workspace) if path.exists()]
    tensors = [file for path in named for file in _tensors(_files(path)).values()]
    home, parts = workspace.root.resolve(), {}
    for path in named:
        folder = path.parent
        holds_workspace = home.is_relative_to(folder.resolve())
        if any(file.is_relative_to(folder) for file in tensors):
            continue
        if path.suffix == ".json" and not holds_workspace:
            parts[folder] = _tensors(_files(folder))
        elif path.is_file() or not holds_workspace:  # deeper folders may be other checkpoints
            parts[folder] = _tensors({f.name: f for f in sorted(folder.glob("[!.]*"))})
    for path in () if model.weights else scripts.mentioned(model, workspace, _holds_weights):
        is_new = os.path.exists(path) and not any(map(path.samefile, named))
        if is_new and not home.is_relative_to(path.resolve()):
            parts[path] = _files(path)
    found = list(filter(None, parts.values()))
    return _digest(found, str(model.model), workspace) if found else None


def of_path(path: Path, workspace: Workspace) -> str:
    """Without bytecode and logs, which a program may well leave beside its weights."""
    own = _files(path).items()
    found = {n: file for n, file in own if "__pycache__" not in n and not n.endswith(".log")}
    return _digest([found], path.name, workspace)


def is_tensor_file(path: Path) -> bool:
    return path.name.endswith(SUFFIXES) and os.path.isfile(path)


def holds_tensors(path: Path) -> bool:
    return bool(_tensors(_files(path)))


def _digest(parts: list[dict[str, Path]], owner: str, workspace: Workspace) -> str:
    hashes = Hashes(Workspace(workspace.origin.absolute()))
    unread = [path for part in parts for path in part.values() if not hashes.remembered(path)]
    size = sum(path.stat().st_size for path in unread)
    progress = Progress(f"hash the weights of {owner}", size, unit="MB", per=10**6)
    listings = [
        {name: str(hashes(path, progress.advance)) for name, path in part.items()} for part in parts
    ]
    hashes.save()
    digests = [listing.get("") or hashlist.digest(listing) for listing in listings]
    return digests[0] if len(digests) == 1 else hashlist.digest(dict.fromkeys(digests, ""))


def has_tensors(model: Model, workspace: Workspace) -> bool:
    """Whether any of the model's files is in a known format of weights."""
    return any(map(holds_tensors, paths(model, workspace)))


def _tensors(found: dict[str, Path]) -> dict[str, Path]:
    return {n: path for n, path in found.items() if is_tensor_file(path)}


def _files(path: Path) -> dict[str, Path]:
    """The files at a path, by name. Hidden ones, such as `.git`, are no part of a model."""
    path = path.absolute()
    if path.is_file():
        return {"": path}
    return {name: path / name for name in files.visible_under(path) if (path / name).is_file()}


def _holds_weights(path: Path) -> bool:
    names = os.listdir(path) if os.path.isdir(path) else [path.name]
    return any(name.endswith(SUFFIXES) for name in names)
