"""benchtrail init"""

import shlex
from argparse import Namespace

from benchtrail import layout
from benchtrail.workflow import workspace


def main(given: Namespace) -> int:
    for name in workspace.create(given.folder):
        print(f"Kept your {name}, which differs from benchtrail's.")
    print(
        f"The workspace is ready. Next: cd {shlex.quote(str(given.folder))}, edit {layout.CONFIG},"
    )
    print("then, with benchtrail's environment active, run `benchtrail plan` and `dvc repro`.")
    return 0
