"""benchtrail init"""

import shlex
from argparse import Namespace

from benchtrail import git, layout
from benchtrail.workflow import workspace


def main(given: Namespace) -> int:
    for name in workspace.create(given.folder):
        print(f"Kept your {name}, which differs from benchtrail's.")
    if top := git.repository_around(given.folder):
        print(f"Its commits will go to the Git repository around it, {top}.")
    if (journal := given.folder / layout.JOURNAL).is_symlink():
        print(f"It shares the journal {journal.resolve()}. Before you move it away, copy that in.")
    print(
        f"The workspace is ready. Next: cd {shlex.quote(str(given.folder))}, edit {layout.CONFIG},"
    )
    print("then, with benchtrail's environment active, run `benchtrail plan` and `dvc repro`.")
    print(f"The manual: {layout.manual()}")
    return 0
