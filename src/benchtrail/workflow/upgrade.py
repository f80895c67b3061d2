"""Brings a workspace's workflow files up to this release. Edited ones are left as they are."""

import difflib
import json
import re
from dataclasses import dataclass, field
from pathlib import Path

from benchtrail import __version__, files, layout
from benchtrail.errors import BenchtrailError
from benchtrail.hashing import sha256
from benchtrail.run import Run
from benchtrail.workflow.workspace import REQUIREMENTS, starter_files
from benchtrail.workspace import Workspace

# The hash of each workflow file in each earlier release.
RELEASED = Path(__file__).with_name("released.json")
# These decide what is asked, so replacing them could cost money.
USERS_OWN = (layout.CONFIG, f"{layout.PROMPT_TEMPLATES}/", REQUIREMENTS)


@dataclass
class Upgrade:
    written: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    edited: dict[str, str] = field(default_factory=dict)  # the diff from each to the new file


def upgrade(workspace: Workspace) -> Upgrade:
    if not (workspace / "Snakefile").exists():
        raise BenchtrailError("There is no Snakefile here. `benchtrail init .` adds the workflow.")
    with Run(workspace).hold_workspace():
        return _upgrade(workspace, json.loads(RELEASED.read_bytes()))


def _upgrade(workspace: Workspace, released: dict[str, list[str]]) -> Upgrade:
    shipped = {name: new for name, new in starter_files().items() if not name.startswith(USERS_OWN)}
    done = Upgrade()
    for name, new in shipped.items():
        own, earlier = _content(workspace / name), released.get(name, [])
        is_current = own in (new, _content(layout.starter() / name))  # the second, in a clone
        if is_current or earlier == [sha256(new)]:  # or no release has changed it
            continue
        if own is None or sha256(own) in earlier:
            files.write(workspace / name, new)
            done.written.append(name)
        else:
            mine, theirs = (text.decode(errors="replace").splitlines() for text in (own, new))
            diff = difflib.unified_diff(mine, theirs, name, f"{name} of {__version__}", lineterm="")
            done.edited[name] = "\n".join(diff)
    rules = [workspace / "Snakefile", *workspace.root.glob("rules/**/*.smk")]
    for name in released.keys() - shipped.keys():
        is_used = any(name.encode() in path.read_bytes() for path in rules)
        if sha256(_content(workspace / name) or b"") in released[name] and not is_used:
            (workspace / name).unlink()
            done.removed.append(name)
    if (path := workspace / REQUIREMENTS).is_file():
        pin = rb"(?m)^(benchtrail(?:\[[^]]*\])?==)[\w.]+"
        old = path.read_bytes()
        if (new := re.sub(pin, rb"\g<1>" + __version__.encode(), old)) != old:
            files.write(path, new)
            done.written.append(REQUIREMENTS)
    return done


def _content(path: Path) -> bytes | None:
    """Git may have changed its line ends, which is no edit."""
    return path.read_bytes().replace(b"\r\n", b"\n") if path.exists() else None
