"""Converts a workspace that has a copy of the workflow into one that includes it."""

import difflib
import re
from dataclasses import dataclass, field
from pathlib import Path

from benchtrail import __version__
from benchtrail.benchmarks.changed_defaults import OldDefault
from benchtrail.config import yaml_file
from benchtrail.core import files, layout
from benchtrail.core.errors import BenchtrailError, warn
from benchtrail.core.hashing import sha256
from benchtrail.core.run import Run
from benchtrail.core.workspace import Workspace
from benchtrail.project import Project
from benchtrail.workflow.workspace import REQUIREMENTS, SNAKEFILE, starter_files

ASIDE = "before-upgrade"
COMMON = "rules/common.smk"
PIN = re.compile(rb"(?m)^(benchtrail(?:\[[^]]*\])?==)[\w.]+")
# What 0.1.0 and 0.2.0 copied, and how each copy's hash begins while nobody has edited it.
# The config and the prompts are left out: replacing them would change requests, and cost money.
COPIES = {
    ".dvcignore": "87a76ba2",
    ".gitattributes": "a015c93f",
    ".gitignore": "ab623c82",
    "Snakefile": "236db23c",
    "config/README.md": "dcd36c2c 42b756da",
    "config/plot.json": "4af4965c",
    "dvc.yaml": "333004fc bbbbe8f3",
    "profiles/default/config.yaml": "ed691a94",
    "profiles/slurm/config.yaml": "6c80b81c dcf6f84c",
    "results/.gitignore": "3d3d439b",
    "results/README.md": "d6a132ee fc08210f",
    "rules/common.smk": "b85c4ccd fa4ff2a3",
    "rules/data.smk": "bd1e1cd4 f98daab3",
    "rules/inference.smk": "1ebd64ec 58db731d",
    "rules/results.smk": "cbab927a e1292aa2",
    "scripts/check_keys.py": "80feff61",
    "scripts/download.py": "368dbb7f",
    "scripts/infer.py": "8601fa0c",
    "scripts/infer_shard.py": "aef7951a",
    "scripts/judge.py": "94d0fdf6",
    "scripts/page.py": "d1be4b5a",
    "scripts/render.py": "3522887e",
    "scripts/report.py": "99d1a17a",
    "scripts/score.py": "06b16422",
    "scripts/send.py": "1cf8ba5b",
    "scripts/verify.py": "e50c043a",
}


@dataclass
class Upgrade:
    written: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    moved: dict[str, str] = field(default_factory=dict)  # each edited copy's new place
    kept: dict[str, str] = field(default_factory=dict)  # each edited file's diff to the new one
    own_rules: list[str] = field(default_factory=list)  # which the Snakefile no longer includes
    pinned: list[OldDefault] = field(default_factory=list)
    to_pin: list[OldDefault] = field(default_factory=list)  # by hand


def upgrade(workspace: Workspace) -> Upgrade:
    done = Upgrade()
    if layout.is_clone(workspace.root):  # its rules are the originals, which `git pull` upgrades
        _pin_old_defaults(workspace, done)
        return done
    if not (workspace / "Snakefile").is_file():
        raise BenchtrailError("There is no Snakefile here. `benchtrail init .` adds the workflow.")
    has_copy = _has_copy(workspace)
    if not has_copy and not _includes_workflow(workspace):
        raise BenchtrailError(
            "The Snakefile here does not use benchtrail, so nothing was changed. To use it, add "
            "the lines `from benchtrail import SNAKEFILE` and `include: SNAKEFILE`."
        )
    with Run(workspace).hold_workspace():
        if has_copy:
            _refresh_settings(workspace, done)
            _replace_copy(workspace, done)
        _pin_version(workspace, done)
        _pin_old_defaults(workspace, done)
    return done


def _has_copy(workspace: Workspace) -> bool:
    common = _content(workspace / COMMON) or b""
    return b"benchtrail.workflow.flow import PYTHON" in common or _is_unedited(
        workspace, "Snakefile"
    )


def _includes_workflow(workspace: Workspace) -> bool:
    snakefile = (workspace / "Snakefile").read_bytes()
    return bool(re.search(rb"(?m)^\s*include:\s*(benchtrail\.)?SNAKEFILE", snakefile))


def _refresh_settings(workspace: Workspace, done: Upgrade) -> None:
    """The files that stay in a workspace, such as dvc.yaml and the profiles."""
    for name, new in starter_files().items():
        own = _content(workspace / name)
        if name not in COPIES or name == "Snakefile" or own == new:
            continue
        if own is None or _is_unedited(workspace, name):
            files.write(workspace / name, new)
            done.written.append(name)
        elif COPIES[name] != _digest(new):  # else no release has changed it
            mine, theirs = (text.decode(errors="replace").splitlines() for text in (own, new))
            diff = difflib.unified_diff(mine, theirs, name, f"{name} of {__version__}", lineterm="")
            done.kept[name] = "\n".join(diff)


def _replace_copy(workspace: Workspace, done: Upgrade) -> None:
    if not _includes_workflow(workspace):
        if not _is_unedited(workspace, "Snakefile"):
            _copy_aside(workspace, "Snakefile", done)
        files.write(workspace / "Snakefile", SNAKEFILE)
        done.written.append("Snakefile")
    copies = [name for name in COPIES if name.startswith(("rules/", "scripts/")) and name != COMMON]
    for name in (*copies, COMMON):  # while the last is there, a second `upgrade` goes on
        if (workspace / name).parent.is_symlink():  # other workspaces may share that folder
            continue
        if _is_unedited(workspace, name):
            done.removed.append(name)
        elif (workspace / name).is_file():
            _copy_aside(workspace, name, done)
        (workspace / name).unlink(missing_ok=True)
    for folder in ("rules", "scripts"):
        files.prune(workspace / folder, kept=[workspace.root])
    snakefile = (workspace / "Snakefile").read_bytes()
    own = (f"rules/{name}" for name in files.names_under(workspace / "rules"))
    done.own_rules = [n for n in own if n.endswith(".smk") and n.encode() not in snakefile]


def _copy_aside(workspace: Workspace, name: str, done: Upgrade) -> None:
    place = f"{ASIDE}/{name}"
    while _content(workspace / place) not in (None, _content(workspace / name)):
        place += ".newer"
    files.copy(workspace / name, workspace / place)
    done.moved[name] = place


def _pin_version(workspace: Workspace, done: Upgrade) -> None:
    path = workspace / REQUIREMENTS
    if path.is_file():
        old = path.read_bytes()
        new = PIN.sub(rb"\g<1>" + __version__.encode(), old)
        if new != old:
            files.write(path, new)
            done.written.append(REQUIREMENTS)


def _pin_old_defaults(workspace: Workspace, done: Upgrade) -> None:
    try:
        found = Project.load(workspace=workspace).old_defaults
    except BenchtrailError as error:
        warn(f"Mend this and upgrade again, as the config was not looked at: {error}")
        return
    values = {old.keys: old.old for old in found}
    if found and not yaml_file.set_values(workspace / layout.CONFIG, values):
        done.to_pin = found
    else:
        done.pinned = found


def _is_unedited(workspace: Workspace, name: str) -> bool:
    content = _content(workspace / name)
    return content is not None and _digest(content) in COPIES[name].split()


def _digest(content: bytes) -> str:
    return sha256(content)[:8]


def _content(path: Path) -> bytes | None:
    """Git may have changed its line ends, which is no edit."""
    return path.read_bytes().replace(b"\r\n", b"\n") if path.is_file() else None
