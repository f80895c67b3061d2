"""Makes a workspace from the installed package."""

from pathlib import Path

from benchtrail import __version__, dvc_internals, files, git, layout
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
        if not (ignore := folder / name / ".gitignore").exists():
            files.write(ignore, b"*\n")
    top = git.answer(folder, "rev-parse", "--show-toplevel")
    if not top or git.answer(folder, "check-ignore", "dvc.yaml"):
        git.call(folder, "init", "--quiet")
        top = str(folder)
    if not (folder / ".dvc").exists():
        dvc_internals.init(folder, inside_repository=not Path(top).samefile(folder))
        git.call(folder, "add", ".dvc/config")
    return kept


def starter_files() -> dict[str, bytes]:
    found = {REQUIREMENTS: f"benchtrail=={__version__}\n".encode()}
    for entry in WORKFLOW:
        source = layout.starter() / entry
        names = [f"{entry}/{name}" for name in files.names_under(source)] or [entry]
        found |= {n: (layout.starter() / n).read_bytes() for n in names if "__pycache__" not in n}
    return found
