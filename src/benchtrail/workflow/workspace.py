"""Makes a workspace from the installed package."""

import subprocess
from pathlib import Path

from benchtrail import __version__, dvc_internals, files, layout
from benchtrail.errors import BenchtrailError

WORKFLOW = (
    "Snakefile",
    "rules",
    "scripts",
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


def create(folder: Path) -> list[str]:
    """Gives the names of the files that were there already and differ. They are left alone."""
    if folder.exists() and not folder.is_dir():
        raise BenchtrailError(f"{folder} is a file. Give a folder, new or existing.")
    kept = []
    for name, content in starter_files().items():
        target = folder / name
        if not target.exists() and not target.is_symlink():
            files.write(target, content)
        elif not target.is_file() or target.read_bytes() != content:
            kept.append(name)
    # Whatever an existing .gitignore says, these must stay out of Git.
    for name in (layout.STATE, ".snakemake"):
        if not (ignore := folder / name / ".gitignore").exists():
            files.write(ignore, b"*\n")
    top = _call(folder, "git", "rev-parse", "--show-toplevel", check=False)
    if not top or _call(folder, "git", "check-ignore", "dvc.yaml", check=False):
        _call(folder, "git", "init", "--quiet")
        top = str(folder)
    if not (folder / ".dvc").exists():
        dvc_internals.init(folder, inside_repository=not Path(top).samefile(folder))
        _call(folder, "git", "add", ".dvc/config")
    return kept


def starter_files() -> dict[str, bytes]:
    found = {REQUIREMENTS: f"benchtrail=={__version__}\n".encode()}
    for entry in WORKFLOW:
        source = layout.starter() / entry
        names = [f"{entry}/{name}" for name in files.names_under(source)] or [entry]
        found |= {n: (layout.starter() / n).read_bytes() for n in names if "__pycache__" not in n}
    return found


def _call(folder: Path, *command: str, check: bool = True) -> str:
    try:
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    except FileNotFoundError:
        raise BenchtrailError(
            f"{command[0]} is not installed. Install it, and run again."
        ) from None
    if check and done.returncode:
        raise BenchtrailError(f"Setting up {folder} failed: {done.stderr.strip().splitlines()[-1]}")
    return done.stdout.strip()
