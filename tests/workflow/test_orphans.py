"""When the run's own process dies, its jobs land their replies, and send and write nothing."""

import os
import signal
import subprocess
import threading
import time

import psutil
import pytest

from support.workspace import SNAKEMAKE, is_running, wait_until

DVC = ("dvc", "repro")


@pytest.fixture
def held(ws, serve):
    """An endpoint that keeps its fifth to eighth requests in flight until it is released."""
    release = threading.Event()
    endpoint = serve(lambda seen: (4 <= seen.number < 8 and not release.wait(120)) or "1")
    endpoint.release = release.set
    ws.configure(benchmarks=ws.quiz(30), models={"m": endpoint.model(concurrency=4)})
    yield endpoint
    release.set()


def start(ws, held, command):
    with open(ws / "launched.log", "wb") as log:
        running = subprocess.Popen(
            command, cwd=ws.root, stdout=log, stderr=log, start_new_session=True
        )
    wait_until(lambda: len(held.seen) == 8)
    return running, [child.pid for child in psutil.Process(running.pid).children(recursive=True)]


def wait_for_words(ws, words):
    wait_until(lambda: words in (ws / "launched.log").read_text(), 30)


@pytest.mark.parametrize(
    ("command", "kill", "how"),
    [
        (SNAKEMAKE, os.kill, signal.SIGKILL),
        (SNAKEMAKE, os.kill, signal.SIGTERM),
        (SNAKEMAKE, os.kill, signal.SIGINT),
        (SNAKEMAKE, os.killpg, signal.SIGHUP),
        (DVC, os.killpg, signal.SIGINT),
        (DVC, os.kill, signal.SIGKILL),
    ],
    ids=lambda value: getattr(value, "name", None) or getattr(value, "__name__", None) or value[0],
)
def test_replies_in_flight_land_and_nothing_else_happens(ws, held, command, kill, how):
    running, children = start(ws, held, command)
    kill(running.pid, how)
    wait_for_words(ws, "waiting for 4 replies in flight")
    held.release()
    assert running.wait() != 0
    wait_until(lambda: not any(map(is_running, children)), 30)
    assert len(held.seen) == 8 and not list((ws / "results/responses").rglob("*.jsonl"))
    assert "Traceback" not in (ws / "launched.log").read_text()
    ws.evaluate()
    assert (len(held.seen), ws.value()) == (30, 100)


@pytest.mark.slow
def test_an_orphan_does_not_overwrite_a_newer_run(ws, held):
    running, children = start(ws, held, SNAKEMAKE)
    running.kill()
    running.wait()
    ws.configure(models={"m": held.model("newer")}).snakemake()
    held.release()
    wait_until(lambda: not any(map(is_running, children)), 30)
    assert len(held.seen) == 8 + 30 and ws.benchtrail("audit")


@pytest.mark.slow
def test_a_newer_run_waits_for_the_orphans_replies(ws, held):
    running, _ = start(ws, held, SNAKEMAKE)
    running.kill()
    running.wait()
    newer = ws.launch()
    wait_for_words(ws, "waiting for another process")
    held.release()
    assert newer.wait() == 0 and len(held.seen) == 30


def test_a_second_ctrl_c_does_not_wait(ws, held):
    running, children = start(ws, held, SNAKEMAKE)
    os.killpg(running.pid, signal.SIGINT)
    wait_for_words(ws, "Ctrl-C twice")
    time.sleep(0.1)
    os.killpg(running.pid, signal.SIGINT)
    assert running.wait(30) != 0
    wait_until(lambda: not any(map(is_running, children)), 30)
    assert "Traceback" not in (ws / "launched.log").read_text()
