"""Batches fill the journal at half the price, and none is submitted twice."""

import csv
import errno
import io
import itertools
import json
import os
import platform
import random
import shutil
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from types import SimpleNamespace

import pytest

from benchtrail.core.errors import BenchtrailError
from benchtrail.data.images.probe import BadImage
from benchtrail.inference.journal import Journal
from benchtrail.inference.requests import partition
from benchtrail.inference.sending import connection
from benchtrail.inference.sending.batches import desk, service
from benchtrail.inference.sending.batches.anthropic import AnthropicBatches
from benchtrail.inference.sending.batches.openai import OpenAIBatches
from benchtrail.inference.sending.batches.tickets import Tickets
from benchtrail.inference.sending.client import Client
from benchtrail.provenance.jobs import Jobs

from support import ROOT, batches
from support.batches import Batches
from support.endpoint import RESET, Raw, completion, error
from support.workspace import wait_until

both = pytest.mark.parametrize("api", ["chat", "messages"])
PRICES = {"input": 1000, "output": 10_000}  # a reply costs 0.2, or 0.1 in a batch
FINAL_500 = Raw(500, {"error": "oops"}, {"x-should-retry": "false"})
GAVE_UP = error(499, "cancelled")  # by a gateway
# In a process of its own, and with several batches for six samples.
RUN = """
from pathlib import Path
from benchtrail.inference.sending.batches import anthropic, desk, openai
from support.workspace import Workspace
desk.SETTLE_SECONDS = 0
openai.OpenAIBatches.most_requests = anthropic.AnthropicBatches.most_requests = 3
Workspace(Path.cwd()).evaluate()
"""


@pytest.fixture
def provider(monkeypatch):
    monkeypatch.setattr(desk, "SETTLE_SECONDS", 0)
    yield (server := Batches().start())
    server.stop()


def evaluate(ws, provider, /, api="chat", count=6, **model):
    return ws.configure(
        benchmarks=ws.quiz(count), models={"m": provider.model(api, **model)}
    ).evaluate()


def billed_once(provider, count):
    return list(provider.billed.values()) == [1] * count and not provider.files


def is_creation(call):
    return call.startswith("POST") and call.endswith("batches")


@both
def test_a_batch_costs_half_and_switching_it_off_is_free(ws, provider, api):
    ws.configure(
        benchmarks=ws.quiz(6), models={"m": provider.model(api, prices=PRICES, stream=True)}
    )
    in_batch = ws.benchtrail("plan", "--json")["cost"]
    assert "submitted 6 requests" in ws.snakemake()
    assert (ws.value(), provider.sizes, billed_once(provider, 6)) == (100, [6], True)
    (cost,) = csv.DictReader((ws / "results/costs.csv").read_text().splitlines())
    assert float(cost["cost"]) == 0.6 and "Every number follows" in ws.benchtrail("audit")
    assert evaluate(ws, provider, api, batch=False, prices=PRICES) == []
    ws.configure(models={"m": provider.model(api, batch=False, prices=PRICES, revision="2")})
    assert ws.benchtrail("plan", "--json")["cost"] == pytest.approx(2 * in_batch)


@both
@pytest.mark.slow
def test_a_kill_at_every_step_bills_each_reply_once(ws, provider, api, tmp_path):
    def start(workspace):
        env = os.environ | {"PYTHONPATH": str(ROOT / "tests")}
        return subprocess.Popen([sys.executable, "-c", RUN], cwd=workspace.root, env=env)

    def kill_at(step):
        moments = itertools.count()

        def hook(call):
            if next(moments) == step:
                running.kill()
                running.wait()
                return RESET

        provider.before = provider.after = hook

    rng = random.Random(1)
    ws.configure(benchmarks=ws.quiz(6), models={"m": provider.model(api)})
    for step in itertools.count():
        provider.billed.clear()
        kill_at(step)
        if (running := start(copy := ws.copy(tmp_path / str(step)))).wait() == 0:
            break
        if rng.random() < 0.3:  # and again while it recovers
            kill_at(rng.randrange(6))
            (running := start(copy)).wait()
        kill_at(-1)
        copy.evaluate()
        assert (step, copy.value(), billed_once(provider, 6)) == (step, 100, True)
        assert not list(copy.root.glob(".benchtrail/journal/batches/*.json"))
        provider.batches.clear()  # the next workspace asks the very same
    assert step >= 16


@both
@pytest.mark.parametrize("moment", ["before", "after"])
@pytest.mark.parametrize(
    "reply", [RESET, error(502, "gateway"), FINAL_500, GAVE_UP, {"object": "batch"}]
)
def test_an_unclear_reply_to_the_submission_is_looked_into(ws, provider, api, moment, reply):
    evaluate(ws, provider, api, params={"seed": 1})  # others of the same size are no match
    provider.billed.clear()
    once = iter([reply])
    setattr(provider, moment, lambda call: next(once, None) if is_creation(call) else None)
    with suppress(*[BenchtrailError] * (reply in (FINAL_500, GAVE_UP))):
        evaluate(ws, provider, api)
    evaluate(ws, provider, api)
    assert billed_once(provider, 6)


def test_a_batch_that_is_listed_late_is_waited_for(ws, provider, monkeypatch):
    monkeypatch.setattr(desk, "SETTLE_SECONDS", 0.1)
    provider.after = lambda call: time.sleep(0.2) or RESET if is_creation(call) else None
    once = iter([{"data": []}])
    provider.before = lambda call: next(once, None) if call == "GET /messages/batches" else None
    evaluate(ws, provider, "messages")
    assert provider.sizes == [6]


@both
def test_results_that_fall_short_are_not_bought_again(ws, provider, api):
    provider.before = lambda call: (
        Raw(200, b"\n") if call.endswith(("content", "results")) else None
    )
    with pytest.raises(BenchtrailError, match="only 0 of its 6 replies"):
        evaluate(ws, provider, api)
    assert "Batches with 6 requests are on their way" in ws.benchtrail("plan")
    provider.before = lambda call: None
    evaluate(ws, provider, api)
    assert billed_once(provider, 6)


@both
@pytest.mark.parametrize("batch", [True, False])
def test_two_entries_of_one_model_share_their_batches(ws, provider, api, batch):
    models = {"a": provider.model(api, batch=batch), "b": provider.model(api)}
    ws.configure(benchmarks=ws.quiz(6), models=models).evaluate()
    assert billed_once(provider, 6)


@both
def test_two_entries_of_one_model_collect_in_a_later_run(ws, provider, api):
    provider.before = lambda call: error(403, "no") if call.startswith("GET") else None
    models = {name: provider.model(api, params={"seed": at}) for at, name in enumerate("ab")}
    with pytest.raises(BenchtrailError):
        ws.configure(benchmarks=ws.quiz(6), models=models).evaluate()
    provider.before = lambda call: None
    ws.evaluate()
    assert billed_once(provider, 12)


@both
def test_where_that_cannot_be_found_out_it_stops(ws, provider, api):
    provider.after = lambda call: RESET if is_creation(call) else None
    provider.before = lambda call: error(403, "no") if call.startswith("GET") else None
    for _ in range(2):
        with pytest.raises(
            BenchtrailError, match=r"(?s)may have been paid for.*batches/\w+-\w+\.json"
        ):
            evaluate(ws, provider, api)
    provider.before = lambda call: None
    evaluate(ws, provider, api)
    assert provider.sizes == [6]


@both
def test_another_accounts_list_proves_nothing(ws, provider, api, monkeypatch):
    monkeypatch.setenv("KEY", "of one account")
    provider.after = lambda call: RESET if is_creation(call) else None
    provider.before = lambda call: error(403, "no") if call.startswith("GET") else None
    with pytest.raises(BenchtrailError, match="may have been paid for"):
        evaluate(ws, provider, api, api_key_env="KEY")
    monkeypatch.setenv("KEY", "of another")
    provider.before = lambda call: {"data": []} if call.endswith("batches") else None
    with pytest.raises(BenchtrailError, match="submitted with another key"):
        ws.evaluate()
    provider.before = lambda call: None  # as with a new key of the same account
    ws.evaluate()
    assert billed_once(provider, 6)


@pytest.mark.parametrize("listing", [{}, {"data": None}, Raw(200, b"<html>")])
def test_a_broken_list_is_not_an_empty_one(ws, provider, listing):
    provider.after = lambda call: RESET if is_creation(call) else None
    provider.before = lambda call: listing if call == "GET /batches" else None
    with pytest.raises(BenchtrailError, match="may have been paid for"):
        evaluate(ws, provider)
    assert provider.sizes == [6]


@pytest.mark.parametrize("preset", ["openai", "azure"])
def test_batches_carry_the_headers_of_a_direct_request(ws, provider, monkeypatch, preset):
    monkeypatch.setenv("OPENAI_API_KEY", "key-of-openai")
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "key-of-azure")
    monkeypatch.setenv("OPENAI_ADMIN_KEY", "key-of-admin")
    monkeypatch.setenv("OPENAI_ORG_ID", "org")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "OpenAI-Other: secret")
    monkeypatch.setenv("ALL_PROXY", provider.url.replace("http", "socks5"))  # not for loopback
    evaluate(ws, provider, provider=preset)
    assert billed_once(provider, 6)
    for headers in provider.headers:
        assert headers["Authorization"] == f"Bearer key-of-{preset}"
        assert ("OpenAI-Organization" in headers) == (preset == "openai")
        assert "OpenAI-Other" not in headers and platform.system() not in headers.values()


def test_batches_go_through_the_proxy(ws, provider, monkeypatch):
    monkeypatch.setenv("http_proxy", provider.url.removesuffix("/v1"))
    monkeypatch.setenv("no_proxy", "")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setattr(connection, "is_loopback", lambda url: False)
        evaluate(ws, provider, base_url=f"http://127.0.0.1:{closed.getsockname()[1]}/v1")
    assert billed_once(provider, 6)


def test_a_batchs_key_follows_no_redirect_and_is_not_shown(ws, provider, endpoint, monkeypatch):
    monkeypatch.setenv("KEY", "top-secret")
    moved = Raw(307, {"error": "top-secret"}, {"Location": f"{endpoint.url}/files"})
    provider.before = lambda call: moved if call == "POST /files" else None
    with pytest.raises(BenchtrailError, match=r"(?s)HTTP 307: \[key\].*redirects"):
        evaluate(ws, provider, api_key_env="KEY")
    assert not endpoint.seen


def test_a_completed_batch_without_files_is_not_bought_again(ws, provider):
    bare = {"status": "completed"}
    provider.before = lambda call: bare if call.startswith("GET /batches/") else None
    with pytest.raises(BenchtrailError, match="may have been paid for"):
        evaluate(ws, provider)
    assert provider.sizes == [6]


def test_an_entry_without_batch_leaves_what_another_has_yet_to_submit(ws, provider):
    plain = []
    provider.before = lambda call: (
        plain.append(time.sleep(0.5)) or completion("1") if call.endswith("completions") else None
    )
    provider.refuse_batch = lambda requests: len(requests) > 1 and "token_limit_exceeded"
    shared = provider.model(batch=False, overrides={"own": {"params": {"seed": 2}}})
    models = {"a": provider.model(overrides={"own": {"params": {"seed": 1}}}), "b": shared}
    benchmarks = {"own": ws.quiz(2)["quiz"], **ws.quiz(2)}
    ws.configure(benchmarks=benchmarks, models=models).evaluate()
    assert len(plain) + provider.billed.total() == 6


@both
def test_a_stopped_run_is_collected_even_without_batch(ws, provider, api):
    provider.is_held = True
    running = ws.configure(benchmarks=ws.quiz(6), models={"m": provider.model(api)}).launch()
    wait_until(lambda: "in_progress" in (ws / "launched.log").read_text())
    os.killpg(running.pid, signal.SIGINT)
    running.wait()
    provider.is_held = False
    ws.configure(models={"m": provider.model(api, batch=False, prices=PRICES)})
    assert "at a cost of 0.60" in ws.snakemake()
    assert (ws.value(), billed_once(provider, 6)) == (100, True)


@both
def test_only_what_expired_or_failed_is_sent_again(ws, provider, api):
    fates = iter([None, None, error(500, "oops")])
    provider.answer = lambda body: next(fates, "Answer: 1")
    evaluate(ws, provider, api)
    assert (provider.sizes, billed_once(provider, 6)) == ([6, 3], True)


@both
def test_an_outage_is_never_scored(ws, provider, api):
    provider.answer = lambda body: error(500, "oops") if "Q1?" in json.dumps(body) else "Answer: 1"
    with pytest.raises(BenchtrailError, match="keep coming back unanswered"):
        evaluate(ws, provider, api, on_failure="count_wrong", retries=1)
    assert provider.sizes == [6, 1]


@both
@pytest.mark.parametrize(("said", "answered"), [("unable", 0), ("unable", 5), ("too long", 0)])
def test_nor_is_a_model_that_refuses_everything(ws, provider, api, said, answered):
    evaluate(ws, provider, api, 3)
    fates = iter(["Answer: 1"] * answered)
    provider.answer = lambda body: next(fates, error(400, said))
    with pytest.raises(BenchtrailError, match="itself seems at fault"):
        evaluate(ws, provider, api, 30, on_failure="count_wrong")


@both
@pytest.mark.parametrize("said", ["unable", "too long"])
@pytest.mark.parametrize("late", [1, 8])
def test_nor_is_an_outage_in_the_last_requests(ws, provider, api, said, late):
    fates = iter(["Answer: 1"] * (12 - late))
    provider.answer = lambda body: next(fates, error(400, said))
    with pytest.raises(BenchtrailError, match="itself seems at fault"):
        evaluate(ws, provider, api, 12, on_failure="count_wrong")
    provider.answer = lambda body: "Answer: 1"
    evaluate(ws, provider, api, 12, on_failure="count_wrong")
    assert (ws.value(), provider.sizes) == (100, [12, late + 1, late])


def test_a_batch_whose_images_are_dropped_is_not_scored(ws, provider, monkeypatch):
    def counted(text):
        return completion("1", usage={"prompt_tokens": 20 + len(text) if text else 30})

    monkeypatch.setattr(batches, "completion", counted)
    provider.answer = lambda body: "QQ" if "Q1?" in str(body) else "Q"  # counts follow the text
    provider.before = lambda call: counted("") if call == "POST /chat/completions" else None
    with pytest.raises(BenchtrailError, match="not shown its images"):
        evaluate(ws, provider)


@both
@pytest.mark.parametrize("said", ["unable", "could not process image"])
def test_nor_are_refusals_that_come_and_go(ws, provider, api, said):
    down = [error(400, said)]
    fates = iter(["Answer: 1"] * 5 + down * 25 + down * 24)  # it ends late in the second batch
    provider.answer = lambda body: next(fates, "Answer: 1")
    evaluate(ws, provider, api, 30, on_failure="count_wrong")
    assert (ws.value(), provider.sizes) == (100, [30, 25 + 1, 24 + 1])  # with a witness


@both
def test_a_samples_own_failure_counts_when_it_comes_again(ws, provider, api):
    provider.answer = lambda body: (
        error(400, "too long") if "Q1?" in json.dumps(body) else "Answer: 1"
    )
    with pytest.raises(BenchtrailError, match="q1: HTTP 400: too long"):
        evaluate(ws, provider, api)
    evaluate(ws, provider, api, on_failure="count_wrong")
    assert (ws.row()["failed"], provider.sizes) == ("1", [6, 1, 1 + 1])


def test_a_batch_of_responses(ws, provider):
    output = [{"type": "message", "content": [{"type": "output_text", "text": "Answer: 1"}]}]
    provider.answer = lambda body: Raw(200, {"status": "completed", "output": output})
    evaluate(ws, provider, "responses")
    assert (ws.value(), provider.sizes, provider.files) == (100, [6], {})


@pytest.mark.parametrize(("limit", "truncated"), [(10, "6"), (11, "0")])
def test_a_response_that_uses_up_its_limit_is_truncated(ws, provider, limit, truncated):
    output = [{"type": "message", "content": "Answer: 1"}]
    body = {"status": "completed", "output": output, "usage": {"output_tokens": 10}}
    provider.answer = lambda _: Raw(200, body)
    leave_on_its_way(ws, provider, "responses", params={"max_tokens": limit})
    ws.evaluate()
    assert (ws.row()["truncated"], provider.sizes) == (truncated, [6])


def leave_on_its_way(ws, provider, api="chat", **model):
    provider.before = lambda call: error(403, "no") if call.startswith("GET") else None
    with pytest.raises(BenchtrailError, match="may have been paid for"):
        evaluate(ws, provider, api, **model)
    provider.before = lambda call: None


def test_a_handover_waits_for_batches(ws, provider):
    leave_on_its_way(ws, provider, max_requests=4)
    assert "4 requests are on their way" in ws.benchtrail("handover", status=3)
    with pytest.raises(BenchtrailError, match="reached its limit"):
        ws.configure(max_requests=0).evaluate()
    assert "dvc push" in ws.benchtrail("handover") and billed_once(provider, 4)
    shutil.rmtree(ws / ".benchtrail/journal")  # as for a colleague
    ws.configure(max_requests=None).evaluate()
    assert billed_once(provider, 6)


def test_a_handover_does_not_wait_for_a_model_that_left_the_config(ws, provider):
    leave_on_its_way(ws, provider)
    ws.configure(models={"m": provider.model(revision="2")})
    assert "dvc push" in ws.benchtrail("handover")


def test_a_batch_whose_replies_cannot_be_read_is_not_bought_again(ws, provider):
    output = [{"type": "message", "content": [{"type": "output_text", "text": "Answer: 1"}]}]
    good = Raw(200, {"status": "completed", "output": output})
    provider.answer = lambda body: good if "Q0?" in json.dumps(body) else completion("as `chat`")
    with pytest.raises(BenchtrailError, match="no reply in it can be read"):
        evaluate(ws, provider, "responses")
    assert provider.sizes == [6, 5]


def test_a_refused_parameter_stops_it(ws, provider):
    provider.answer = lambda body: error(400, "Unsupported parameter: 'temperature'")
    with pytest.raises(BenchtrailError, match="temperature: null"):
        evaluate(ws, provider)
    assert provider.sizes == [6] and not provider.files


def test_a_full_queue_gets_smaller_batches(ws, provider):
    provider.refuse_batch = lambda requests: len(requests) > 2 and "token_limit_exceeded"
    evaluate(ws, provider, count=9, retries=0)
    assert sorted(provider.sizes) == [1, 2, 2, 2, 2] and billed_once(provider, 9)


def test_a_batch_that_is_refused_at_once_for_its_size_is_halved(ws, provider):
    def refuse(call):
        if is_creation(call) and [*provider.files.values()][-1]["content"].count(b"\n") > 2:
            return error(400, "Enqueued token limit reached.", code="token_limit_exceeded")

    provider.before = refuse
    evaluate(ws, provider, count=9, retries=0)
    assert max(provider.sizes) == 2 and billed_once(provider, 9)


def process_uploads(provider, *statuses):
    """As Azure does. It makes no batch until the last status has been seen."""
    left = list(statuses)

    def describe(call):
        if left and call in ("POST /files", "GET /files/file-0"):
            return {"id": "file-0", "status": left.pop(0), "status_details": "no such deployment"}

    provider.after = describe
    provider.before = lambda call: error(400, "pending") if left and is_creation(call) else None


def test_an_upload_is_waited_for(ws, provider):
    process_uploads(provider, "pending", "pending", "running", "processed")
    evaluate(ws, provider)
    assert billed_once(provider, 6)


def test_an_upload_that_is_rejected_says_why(ws, provider):
    process_uploads(provider, "pending", "error")
    with pytest.raises(BenchtrailError, match=r"rejected \(no such deployment"):
        evaluate(ws, provider)
    assert not provider.batches and not provider.files


@both
@pytest.mark.parametrize("module", [desk, service], ids=["download", "upload"])
def test_a_full_disk_is_named_at_once_and_loses_no_batch(ws, provider, api, module, monkeypatch):
    class Full(io.BytesIO):
        def write(self, _):
            raise OSError(errno.ENOSPC, "No space left on device")

    words = "journal: No space left on device. Free some space"
    with monkeypatch.context() as patch, pytest.raises(BenchtrailError, match=words):
        patch.setattr(module, "tempfile", SimpleNamespace(TemporaryFile=lambda dir: Full()))
        evaluate(ws, provider, api)
    ws.evaluate()
    assert billed_once(provider, 6)


def test_a_bad_image_takes_no_place_in_a_full_queue(ws, provider, monkeypatch):
    body = Client.body

    def spoilt(client, request, store):
        if b"Q0" in (made := body(client, request, store)) and provider.batches:
            raise BadImage("has gone")
        return made

    monkeypatch.setattr(Client, "body", spoilt)
    provider.refuse_batch = lambda requests: len(requests) > 1 and "token_limit_exceeded"
    evaluate(ws, provider, count=3, on_failure="count_wrong")
    assert (ws.row()["failed"], provider.sizes) == ("1", [1, 1])


def test_batches_grow_again_once_the_queue_is_free(ws, provider):
    refusals = iter(["token_limit_exceeded"] * 4)
    provider.refuse_batch = lambda requests: next(refusals, None)
    evaluate(ws, provider, count=30)
    assert provider.sizes == [1, 2, 4, 8, 15]


@both
def test_batches_are_split_at_the_limit_of_bytes(ws, provider, api, monkeypatch):
    for kind in (OpenAIBatches, AnthropicBatches):
        monkeypatch.setattr(kind, "most_bytes", 1500)
    evaluate(ws, provider, api)
    assert len(provider.sizes) > 1 and billed_once(provider, 6)


@pytest.mark.parametrize(
    ("limit", "sizes"), [({"max_requests": 4}, [4]), ({"max_cost": 0.35}, [3])]
)
def test_limits_hold_before_submitting(ws, provider, limit, sizes):
    with pytest.raises(BenchtrailError, match="reached its limit"):
        evaluate(ws, provider, prices=PRICES, params={"max_tokens": 15}, **limit)
    assert provider.sizes == sizes


def test_episodes_go_turn_by_turn_and_judges_in_batches(ws, provider):
    call = {
        "name": "image_zoom_in_tool",
        "arguments": {"image": "original_image", "bbox_2d": [0, 0, 500, 500]},
    }

    def answer(body):
        if body["model"] == "j":
            return "VERDICT: yes"
        is_first = len(body["messages"]) == 2
        return f"<tool_call>{json.dumps(call)}</tool_call>" if is_first else "<answer>1</answer>"

    provider.answer = answer
    armbench = {"source": "sample", "tools": True, "tasks": ["fine_grained_perception"]}
    ws.configure(
        benchmarks={"armbench": armbench} | ws.quiz(2, scorer="judge", judge="j"),
        models={"m": provider.model()},
        judges={"j": provider.model(model="j")},
    ).evaluate()
    episodes = len(ws.lines("scores", "armbench/m"))
    assert provider.sizes == [episodes + 2, episodes, 2]
    assert (ws.value(benchmark="quiz"), ws.value(metric="tool_calls")) == (100, 1)


@pytest.mark.parametrize(
    ("model", "problem"),
    [({"provider": "anthropic"}, "api: messages"), ({"provider": "gemini"}, "Remove it")],
)
def test_who_has_no_batches(ws, provider, model, problem):
    with pytest.raises(BenchtrailError, match=problem):
        evaluate(ws, provider, **model)


def test_a_batch_that_is_left_while_we_wait_for_the_model_is_not_bought_again(ws, endpoint, capsys):
    project = ws.configure(benchmarks=ws.quiz(), models={"m": endpoint.model()}).project()
    name = partition(Jobs(project).get("infer", "quiz", "m").settings.target.identity)
    journal = Journal(project.workspace)
    with ThreadPoolExecutor(1) as thread:
        with journal.lock(name):
            run = thread.submit(ws.evaluate)
            wait_until(lambda: "waiting for another process" in capsys.readouterr().err)
            Tickets(journal, name).new("/chat/completions", [])
        with pytest.raises(BenchtrailError, match="just left a batch"):
            run.result()
    assert not endpoint.seen
