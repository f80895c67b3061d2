"""`snakemake`, `dvc` and `benchtrail`, each forked from one process that has imported them.

They are the real programs, less a second or two of imports. A test that signals one starts it cold.
"""

import os
import shlex
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from benchtrail.workflow import fork_server


@contextmanager
def serving():
    """Gives a folder for the front of the PATH."""
    with tempfile.TemporaryDirectory() as folder:
        address = f"{folder}/private/tools"
        for name in ("snakemake", "dvc", "benchtrail"):
            real = Path(sys.executable).with_name(name)
            words = [sys.executable, "-I", "-S", fork_server.__file__, address, str(real)]
            Path(folder, name).write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')
            Path(folder, name).chmod(0o755)
        with fork_server.listen(address) as listener:
            server = subprocess.Popen(
                [sys.executable, "-P", __file__, str(listener.fileno())],
                stdin=subprocess.PIPE,
                pass_fds=[listener.fileno()],
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            )
        with server:
            yield folder


def load():
    import scmrepo.git.backend.dulwich
    import scmrepo.git.backend.pygit2  # noqa: F401
    import smart_open  # noqa: F401
    import snakemake.cli

    import benchtrail.cli
    import benchtrail.config.matrix
    import benchtrail.workflow.flow  # noqa: F401

    snakemake.cli.get_argument_parser()  # finds its plug-ins


if __name__ == "__main__":
    load()
    fork_server.serve(socket.socket(fileno=int(sys.argv[1])))
