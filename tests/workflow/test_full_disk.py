"""A file system that really fills up: a small tmpfs, in a mount namespace of the test's own."""

import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from support.workspace import Workspace

REPLY_BYTES, SAMPLES = 40_000, 30


@pytest.fixture
def disk(tmp_path):
    """The tmpfs's folder, as seen through the process that holds it."""
    if not shutil.which("unshare"):
        pytest.skip("needs util-linux's unshare")
    (point := tmp_path / "disk").mkdir()
    script = 'mount -t tmpfs -o size=16m tmpfs "$0" && echo mounted && cat'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, point]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("this user may not mount a tmpfs")
        yield Disk(holder.pid, point)


class Disk:
    def __init__(self, holder, point):
        self.holder, self.point = holder, point
        self.path = Path(f"/proc/{holder}/root{point}")

    def leave_free(self, room):
        (filler := self.path / "filler").unlink(missing_ok=True)
        filler.write_bytes(bytes(shutil.disk_usage(self.path).free - room))

    def snakemake(self, status):
        enter = [
            "nsenter",
            f"--target={self.holder}",
            "--user",
            "--mount",
            "--preserve-credentials",
        ]
        command = [
            "env",
            "-C",
            self.point / "ws",
            shutil.which("snakemake"),  # not the warm one, which lives outside this namespace
            "--cores",
            "8",
            "results/summary.csv",
        ]
        return Workspace(self.point).call(*enter, *command, status=status)


@pytest.mark.slow
def test_a_full_disk_stops_each_step_cleanly_and_no_reply_is_bought_twice(ws, serve, disk):
    endpoint = serve("x" * REPLY_BYTES + "\nAnswer: 1")
    ws.configure(benchmarks=ws.quiz(SAMPLES), models={"m": endpoint.model(concurrency=2)})
    ws = ws.copy(disk.path / "ws")

    disk.leave_free(80_000)  # not enough for the images' copies
    assert "No space left on device" in disk.snakemake(status=1)
    assert not endpoint.seen

    disk.leave_free(1_400_000)  # for some of the replies
    assert "The journal" in disk.snakemake(status=1)
    assert 0 < len(endpoint.seen) < SAMPLES

    # For the journal and for the unfinished cell's copy, but not for the responses too.
    disk.leave_free(600_000 + 2 * REPLY_BYTES * (SAMPLES - len(endpoint.seen)))
    assert "results/responses/quiz/m.jsonl: No space left" in disk.snakemake(status=1)

    disk.leave_free(8_000_000)
    disk.snakemake(status=0)
    assert Counter(Counter(seen.text for seen in endpoint.seen).values()) == {1: SAMPLES}
    assert (ws.row()["n"], ws.value()) == (str(SAMPLES), 100)
