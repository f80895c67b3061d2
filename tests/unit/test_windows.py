"""Native Windows is told to use WSL. It is imitated by taking away what it lacks."""

import subprocess
import sys

import pytest

AS_ON_WINDOWS = """
import os, signal, subprocess, sys
sys.modules.update(dict.fromkeys(["fcntl", "grp", "pwd", "resource", "termios"]))
del signal.SIGHUP, signal.SIGKILL, signal.SIGUSR1, os.killpg
"""
COMMAND = "from benchtrail.cli import main; main({})"


@pytest.mark.parametrize(
    "code",
    [
        *(COMMAND.format(words) for words in (["init", "new"], ["plan"], ["audit"])),
        "import benchtrail.workflow.flow",  # as the Snakefile does
    ],
)
def test_it_is_told_to_use_wsl(tmp_path, code):
    command = [sys.executable, "-c", AS_ON_WINDOWS + code]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.stderr == "benchtrail needs Linux or macOS. On Windows, use WSL.\n"
    assert done.returncode == 1 and not list(tmp_path.iterdir())
