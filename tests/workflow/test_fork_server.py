"""A job that is forked from the run's warm process behaves as one that starts by itself."""

import json
import os
import signal
import stat
import subprocess
import sys
import threading

import psutil
import pytest

from benchtrail.workflow import fork_server

from support.workspace import is_running, wait_until

ADDRESS = "private/jobs"
SERVE = """
import socket, sys
from benchtrail.workflow import fork_server
sys.shared = []
fork_server.serve(socket.socket(fileno=int(sys.argv[1])))
"""
WAIT = """
import os, signal, sys
for number in (signal.SIGINT, signal.SIGTERM):
    signal.signal(number, lambda number, _: print(number, flush=True))
print(os.getpid(), flush=True)
os.read(0, 1)
"""


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with fork_server.listen(ADDRESS) as listener:
        process = subprocess.Popen(
            [sys.executable, "-c", SERVE, str(listener.fileno())],
            stdin=subprocess.PIPE,
            pass_fds=[listener.fileno()],
            process_group=0,
        )
    with process:
        yield process


def start(code, *arguments, address=ADDRESS, **options):
    with open(script := os.path.abspath(f"{os.urandom(4).hex()}.py"), "w") as file:
        file.write(code)
    command = [sys.executable, "-I", "-S", fork_server.__file__, address, script, *arguments]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(command, text=True, **pipes, **options)


def test_a_job_has_its_own_arguments_environment_folder_streams_and_memory(server, tmp_path):
    code = """
import atexit, json, os, sys
sys.shared.append(1)
atexit.register(print, "last", file=sys.stderr)
own = {name: value for name, value in os.environ.items() if name in ("OWN", "PATH")}
print(json.dumps([os.getppid(), sys.argv[1:], own, os.getcwd(), sys.shared]))
"""
    (folder := tmp_path / "a folder").mkdir()
    for value in ("é", "a b"):
        job = start(code, value, address=f"../{ADDRESS}", cwd=folder, env={"OWN": value})
        out, errors = job.communicate()
        assert json.loads(out) == [server.pid, [value], {"OWN": value}, str(folder), [1]]
        assert (errors, job.returncode) == ("last\n", 0)
    assert stat.S_IMODE((tmp_path / ADDRESS).parent.stat().st_mode) == 0o700


@pytest.mark.parametrize(
    ("code", "status", "words"),
    [
        ("raise SystemExit(7)", 7, ""),
        ("1 / 0", 1, "ZeroDivisionError"),
        ("import os; os.kill(os.getpid(), 9)", 128 + 9, ""),
    ],
)
def test_a_failure_is_the_jobs_alone(server, code, status, words):
    job = start(code)
    assert words in job.communicate()[1] and job.returncode == status
    assert start("import os; print(os.getppid())").communicate()[0] == f"{server.pid}\n"


def test_a_signal_to_the_stand_in_reaches_the_job(server):
    with start(WAIT) as job:
        pid = int(job.stdout.readline())
        job.terminate()
        assert int(job.stdout.readline()) == signal.SIGTERM
        job.kill()
        wait_until(lambda: not is_running(pid))


def test_one_ctrl_c_counts_once_and_the_status_still_arrives(server):
    job = start(WAIT, process_group=server.pid)
    job.stdout.readline()
    os.killpg(server.pid, signal.SIGINT)
    got = [int(job.stdout.readline()) for _ in range(2)]
    assert sorted(got) == [signal.SIGINT, signal.SIGTERM]
    assert job.communicate() == ("", "") and job.returncode == 0


def test_the_server_ends_after_its_run_and_its_last_job(server):
    job = start(WAIT)
    job.stdout.readline()
    server.stdin.close()
    job.communicate()
    assert (job.returncode, server.wait()) == (0, 0) and not os.path.exists(ADDRESS)


def test_a_killed_server_stops_its_jobs_and_later_ones_start_by_themselves(server):
    with start(WAIT) as job:
        job.stdout.readline()
        server.kill()
        assert job.wait() == 1 and int(job.stdout.readline()) == signal.SIGTERM
    assert start("import os; print(os.getppid())").communicate()[0] == f"{os.getpid()}\n"


@pytest.mark.parametrize("is_off", [False, True])
def test_a_run_forks_its_jobs_in_any_folder_and_a_killed_job_fails_alone(
    ws, serve, tmp_path, monkeypatch, is_off
):
    monkeypatch.setenv("BENCHTRAIL_NO_FORK_SERVER", "1" if is_off else "")
    release = threading.Event()
    held, quick = serve(lambda seen: release.wait(120) and "1"), serve()
    ws.configure(benchmarks=ws.quiz(), models={"held": held.model(), "quick": quick.model()})
    ws = ws.copy(tmp_path / ("it's a long path " * 10))
    running = ws.launch()
    try:
        wait_until(lambda: held.seen and (ws / "results/receipts/score/quiz/quick.json").exists())
        children = psutil.Process(running.pid).children(recursive=True)
        (sender,) = filter(lambda child: has_open(child, "held.0.log"), children)
        assert ("fork_server.py" in " ".join(sender.cmdline())) != is_off
        sender.kill()
        assert running.wait() != 0
    finally:
        release.set()
    assert "was killed" in (ws / "launched.log").read_text()
    assert not any(is_running(child.pid) for child in children)


def has_open(process, name):
    try:
        return any(file.path.endswith(name) for file in process.open_files())
    except psutil.Error:  # it has ended
        return False


def test_a_plug_in_may_use_polars_as_it_loads(ws, endpoint):
    ws.write("site/mine-1.dist-info/METADATA", "Name: mine\nVersion: 1\n")
    ws.write("site/mine-1.dist-info/entry_points.txt", "[benchtrail.benchmarks]\nmine = mine:Mine")
    ws.write("site/mine.py", PLUG_IN)
    ws.configure(benchmarks=ws.quiz(type="mine"), models={"m": endpoint.model()})
    ws.snakemake(PYTHONPATH=str(ws / "site"))
    assert ws.value() == 100


PLUG_IN = """
import polars as pl
from benchtrail.benchmarks.custom import CustomBenchmark

def use_polars():
    pl.LazyFrame({"a": range(100_000)}).group_by(pl.col("a") % 7).len().collect()

use_polars()

class Mine(CustomBenchmark):
    def score(self, *arguments):
        use_polars()
        return super().score(*arguments)
"""
