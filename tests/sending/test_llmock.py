"""Each API, with and without batches, against a server that others wrote."""

import itertools
import re
import subprocess

import pytest

from support.workspace import wait_until

SAMPLES = {name: {"source": "sample"} for name in ("nmr", "zerobench", "mmtr")}
SAMPLES["armbench"] = {"source": "sample", "tools": "native"}


@pytest.fixture(scope="module")
def llmock(tmp_path_factory):
    log = tmp_path_factory.mktemp("llmock") / "log"
    with open(log, "wb") as file:
        command = ["llmock", "serve", "--host", "127.0.0.1", "--port", "0"]
        server = subprocess.Popen(command, stdout=file, stderr=file)

    def announced():
        return re.search(r"running on (http://\S+)", log.read_text())

    wait_until(announced)
    yield announced()[1], log
    server.terminate()
    server.wait()


@pytest.mark.parametrize(
    ("api", "mode"),
    [
        *itertools.product(["chat", "responses", "messages"], ["plain", "stream"]),
        *itertools.product(["chat", "messages"], ["batch"]),  # llmock batches no Responses
    ],
)
def test_the_sample_benchmarks_run(ws, llmock, api, mode):
    address, log = llmock
    model = {
        "model": "mock",
        "api": api,
        "base_url": address + ("/anthropic/v1" if api == "messages" else "/v1"),
        "stream": mode == "stream",
        "batch": mode == "batch",
        "poll_interval": 0.1,
        "sees_images": False,
    }
    before = len(log.read_text())
    ws.configure(benchmarks=SAMPLES, models={"m": model}).evaluate()
    calls = log.read_text()[before:]
    assert ("/batches" in calls) == (mode == "batch")
    assert {row["benchmark"] for row in ws.summary()} == set(SAMPLES)
    for benchmark in SAMPLES:
        for reply in ws.lines("responses", f"{benchmark}/m"):
            assert reply["response"] and reply["finish_reason"] == "stop"
    assert ws.benchtrail("audit")
