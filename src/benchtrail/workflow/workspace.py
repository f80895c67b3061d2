"""Makes a workspace from the installed package."""

import re
from pathlib import Path

from benchtrail import __version__
from benchtrail.core import dvc_internals, files, git, layout
from benchtrail.core.errors import BenchtrailError

SNAKEFILE = b"""\
from benchtrail import SNAKEFILE


include: SNAKEFILE


rule default:
    default_target: True
    input:
        rules.all.input,


# Your own rules go here. Your own onstart, onsuccess and onerror run after benchtrail's.
"""
COPIED = (
    "profiles",
    "config/config.yaml",
    "config/README.md",
    "config/plot.json",
    "config/prompts",
    "results/README.md",
    "results/.gitignore",
    "dvc.yaml",
    ".dvcignore",
    ".gitignore",
    ".gitattributes",
)
REQUIREMENTS = "requirements.txt"
PIN = f"""\
# The version that made these results. It is not on PyPI: install it from its repository or a wheel.
benchtrail=={__version__}
"""
LINK_TO_MANUAL = re.compile(rb"\[([^]]+)\]\(\.\./(docs/[^)#]+)[^)]*\)")
IGNORE_ALL = b"# `benchtrail init .` makes a project of this folder.\n*\n"


def create(folder: Path) -> list[str]:
    """Gives the names of the files that were there already and differ. They are left alone."""
    if folder.exists() and not folder.is_dir():
        raise BenchtrailError(f"{folder} is a file. Give a folder, new or existing.")
    kept = []
    for name, content in starter_files().items():
        target = folder / name
        is_stand_in = (
            name == ".gitignore" and target.is_file() and target.read_bytes() == IGNORE_ALL
        )
        if is_stand_in or (not target.exists() and not target.is_symlink()):
            files.write(target, content)
        elif not target.is_file() or target.read_bytes() != content:
            kept.append(name)
    # Whatever an existing .gitignore says, these must stay out of Git.
    for name in (layout.STATE, ".snakemake"):
        ignore = folder / name / ".gitignore"
        if not ignore.exists():
            files.write(ignore, b"*\n")
    if not git.is_in_repository(folder):
        git.call(folder, "init", "--quiet")
    if not (folder / ".dvc").exists():
        dvc_internals.init(folder, inside_repository=bool(git.repository_around(folder)))
        git.call(folder, "add", ".dvc/config")
    return kept


def starter_files() -> dict[str, bytes]:
    found = {"Snakefile": SNAKEFILE, REQUIREMENTS: PIN.encode()}
    for entry in COPIED:
        source = layout.starter() / entry
        names = [f"{entry}/{name}" for name in files.names_under(source)] or [entry]
        found |= {n: (layout.starter() / n).read_bytes() for n in names}
    for name in (name for name in found if name.endswith(".md")):  # a workspace has no docs/
        found[name] = LINK_TO_MANUAL.sub(rb"\1 (`\2` in the manual)", found[name])
    return found
