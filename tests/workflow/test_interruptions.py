"""Kills, Ctrl-C, second runs and failures lose nothing, and say what happened."""

import os
import random
import signal
import threading
import time
from collections import Counter

import pytest

from support.endpoint import error
from support.workspace import is_running, serve_command, wait_until


def slowly(seen):
    time.sleep(0.02)
    return f"Answer: {len(seen.text) % 2}"


def noted(path, what):
    lines = path.read_text().splitlines() if path.exists() else []
    return [line.split()[1:] for line in lines if line.startswith(what)]


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
@pytest.mark.slow
def test_only_requests_in_flight_are_repeated(ws, serve, tmp_path, how):
    endpoint = serve(slowly)
    ws.configure(benchmarks=ws.quiz(120), models={"m": endpoint.model(concurrency=4)})
    unbroken = ws.copy(tmp_path / "unbroken")
    unbroken.evaluate()
    endpoint.take()
    points = sorted(random.Random(how).sample(range(5, 100), 2))
    for point in points:
        running = ws.launch()
        wait_until(lambda: len(endpoint.seen) >= point)  # noqa: B023
        os.killpg(running.pid, how)
        assert running.wait() != 0
    ws.snakemake()
    asked = Counter(seen.text for seen in endpoint.take())
    assert len(asked) == 120
    assert asked.total() <= 120 + 4 * len(points)
    assert ws.lines("scores") == unbroken.lines("scores")


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_no_server_outlives_its_run(ws, how):
    model = {"model": "m", "serve": serve_command(ws / "notes", delay=5)}
    running = ws.configure(benchmarks=ws.quiz(), models={"m": model}).launch()
    wait_until(lambda: noted(ws / "notes", "request"))
    os.killpg(running.pid, how)
    assert running.wait() != 0
    ((pid, _),) = noted(ws / "notes", "start")
    wait_until(lambda: not is_running(pid), 15)


@pytest.mark.slow
def test_servers_start_one_at_a_time_and_only_when_needed(ws):
    models = {name: {"model": name, "serve": serve_command(ws / "notes", 0.3)} for name in "ab"}
    ws.configure(benchmarks=ws.quiz(), models=models).snakemake()
    (first, _), (second, started) = noted(ws / "notes", "start")
    assert all(
        float(at) + 0.3 < float(started)
        for pid, at in noted(ws / "notes", "request")
        if pid == first
    )
    assert not is_running(first) and not is_running(second)
    ws.snakemake("--forceall")
    assert len(noted(ws / "notes", "start")) == 2


def test_a_second_run_is_refused_and_harms_nothing(ws, serve):
    release = threading.Event()
    endpoint = serve(lambda seen: release.wait(120) and "Answer: 1")
    running = ws.configure(benchmarks=ws.quiz(), models={"m": endpoint.model()}).launch()
    try:
        wait_until(lambda: len(endpoint.seen) == 3)
        assert "Another run" in ws.snakemake(status=1)
    finally:
        release.set()
    assert running.wait() == 0
    assert (len(endpoint.seen), ws.value()) == (3, 100)


def test_a_failed_run_gives_an_account_and_the_others_can_be_published(ws, endpoint, serve):
    ws.configure(benchmarks=ws.quiz(), models={"good": endpoint.model()}).evaluate()
    flaky = serve(lambda seen: error(400, "prompt is too long") if "Q1" in seen.text else "1")
    ws.config["models"]["flaky"] = flaky.model()
    account = ws.configure().snakemake(status=1).split("The run did not finish")[1]
    assert "1 of 3 samples has no reply" in account and "test/q1: HTTP 400" in account
    assert "results/summary.csv is out of date" in account and "To publish without flaky" in account
    assert "out of date" in ws.benchtrail("audit", status=1)
    entry = ws.config["models"].pop("flaky")
    ws.configure().evaluate()
    assert "follows from its inputs" in ws.benchtrail("audit")
    flaky.answer, ws.config["models"]["flaky"] = "1", entry
    ws.configure().evaluate()
    assert len(flaky.take()) == 4


@pytest.mark.slow
def test_a_missing_key_stops_every_model_before_any_request(ws, endpoint):
    """The judge is never replaced by exact matching."""
    judges = {"j": endpoint.model("j", api_key_env="JUDGE_KEY")}
    quiz = ws.quiz(scorer="judge", judge="j")
    ws.configure(benchmarks=quiz, models={"m": endpoint.model()}, judges=judges)
    assert "JUDGE_KEY is not set" in ws.snakemake(status=1)
    assert endpoint.take() == []
    endpoint.answer = "VERDICT: yes"
    ws.snakemake(JUDGE_KEY="secret")
    endpoint.take()
    ws.snakemake("--forceall")  # a replay needs no key
    assert endpoint.take() == []


@pytest.mark.slow
def test_limits_hold_across_parallel_jobs(ws, serve):
    endpoint = serve(lambda seen: time.sleep(0.2) or "1")
    models = {name: endpoint.model(name, concurrency=3) for name in "abc"}
    ws.configure(benchmarks=ws.quiz(6), models=models, max_requests=10)
    assert "max_requests 10" in ws.snakemake(status=1)
    assert len(endpoint.seen) == 10
    ws.snakemake()
    assert (len(endpoint.seen), endpoint.most_active) == (18, 3)
