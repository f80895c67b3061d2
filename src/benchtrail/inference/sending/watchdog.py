"""Runs a server, and ends it with all its children when standard input closes.

The job holds the other end of that pipe, so the server stops even if the job is killed outright.
"""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress

GRACE_SECONDS = 10


def main(command: str) -> int:
    secrets = os.environ.pop("BENCHTRAIL_HIDE", "").encode().splitlines()
    server = subprocess.Popen(
        command,
        shell=True,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    over = threading.Event()

    def copy_log() -> None:
        for line in server.stdout or ():
            for secret in secrets:
                line = line.replace(secret, b"[key]")
            with suppress(OSError):
                os.write(1, line)

    def end_after(wait: Callable[[], object]) -> None:
        wait()
        over.set()

    copier = threading.Thread(target=copy_log, daemon=True)
    copier.start()
    for wait in (lambda: os.read(0, 1), server.wait):
        threading.Thread(target=end_after, args=(wait,), daemon=True).start()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: over.set())
    over.wait()
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(server.pid, signal.SIGTERM)
        deadline = time.monotonic() + GRACE_SECONDS
        copier.join(GRACE_SECONDS)  # the log closes when the last child has gone
        while server.returncode is None and time.monotonic() < deadline:
            time.sleep(0.02)
        os.killpg(server.pid, signal.SIGKILL)
    return server.wait()


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
