"""Shards, and jobs submitted through an executor."""

import os
import signal
import sys

import pytest

from support.workspace import SNAKEMAKE, is_running, serve_command, wait_until

SUBMIT = f"""#!{sys.executable}
import subprocess, sys
job = subprocess.Popen(["sh", sys.argv[-1]], start_new_session=True,
                       stdout=open("cluster.log", "a"), stderr=subprocess.STDOUT)
print(job.pid, *sys.argv[1:-1], file=open("submitted", "a"))
print(job.pid)
"""
STATUS = """#!/bin/sh
case "$(ps -o stat= -p "$1")" in
  "" | Z*) if grep -qx "$1" cancelled; then echo failed; else echo success; fi ;;
  *) echo running ;;
esac
"""
EXECUTOR = (
    *("--executor", "cluster-generic", "--jobs", "4", "--resources", "servers=2"),
    *(
        "--cluster-generic-submit-cmd",
        "./submit {rule} {resources.mem_mb}",
        "--cluster-generic-status-cmd",
        "./status",
    ),
    *("--seconds-between-status-checks", "1", "--max-status-checks-per-second", "100"),
    *("--local-cores", "2", "--latency-wait", "1", "--default-resources", "mem_mb=700"),
)


def requests(ws):
    return (ws / "notes").read_text().count("request") if (ws / "notes").exists() else 0


@pytest.mark.slow
def test_any_number_of_shards_gives_the_same_bytes_for_free(ws):
    model = {"model": "m", "serve": serve_command(ws / "notes"), "shards": 3}
    model["resources"] = {"mem": "2GB", "runtime": "1h", "disk_mb": 5}
    ws.configure(benchmarks=ws.quiz(7), models={"m": model}).snakemake()
    assert (ws / "notes").read_text().count("start") == 3
    ws.commit()
    merged = (ws / "results/responses/quiz/m.jsonl").read_bytes()
    model["shards"] = 2
    ws.configure().snakemake("--forcerun", "infer")
    assert (ws / "results/responses/quiz/m.jsonl").read_bytes() == merged
    assert ws.call("git", "status", "--short", "results") == ""
    assert requests(ws) == 7


@pytest.mark.slow
def test_a_cancelled_cluster_job_resumes(ws):
    ws.write("submit", SUBMIT).chmod(0o755)
    ws.write("status", STATUS).chmod(0o755)
    ws.write("cancelled", "")
    model = {"model": "m", "serve": serve_command(ws / "notes", 0.2), "shards": 2, "concurrency": 1}
    model["resources"] = {"mem_mb": 900, "gpu": 1}
    ws.configure(benchmarks=ws.quiz(40), models={"m": model})
    ws.call(*SNAKEMAKE, "results/prompts/quiz.jsonl")
    running = ws.launch(*EXECUTOR)
    wait_until(lambda: requests(ws) >= 6)
    first, rule = (ws / "submitted").read_text().split()[:2]
    assert rule == "send"
    ws.write("cancelled", first + "\n")
    os.killpg(int(first), signal.SIGTERM)
    assert running.wait() != 0
    assert requests(ws) < 40
    ws.snakemake(*EXECUTOR)
    memory = dict(line.split()[1:] for line in (ws / "submitted").read_text().splitlines())
    assert (memory["send"], memory["infer"], memory["score"]) == ("900", "700", "700")
    assert ws.row()["n"] == "40"
    assert requests(ws) == 40  # the reply in flight landed
    assert not any(
        is_running(line.split()[1]) for line in (ws / "notes").read_text().splitlines()[:3]
    )
    assert ws.benchtrail("audit")
