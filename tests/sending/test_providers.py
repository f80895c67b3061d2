"""How endpoints differ and fail, over real HTTP."""

import email.utils
import itertools
import json
import random
import socket
import time
from collections import Counter

import pytest

from benchtrail.config.providers import PRESETS
from benchtrail.core.errors import BenchtrailError
from benchtrail.inference.failures import Category, from_response

from support.endpoint import RESET, Raw, completion, error, event

KEY = "sk-0123456789abcdefghij"


def evaluate(ws, endpoint, count=1, quiz=(), **model):
    ws.configure(benchmarks=ws.quiz(count, **dict(quiz)), models={"m": endpoint.model(**model)})
    ws.evaluate()
    return endpoint.take()


def in_turn(*replies):
    return lambda seen: replies[min(seen.number, len(replies) - 1)]


@pytest.mark.parametrize("provider", PRESETS)
def test_a_preset_sends_its_own_key_and_token_limit(ws, endpoint, monkeypatch, provider):
    for name in ("OPENAI", "ANTHROPIC", "GEMINI", "OPENROUTER", "MISTRAL", "DASHSCOPE"):
        monkeypatch.setenv(f"{name}_API_KEY", f"key-of-{name.lower()}")
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "key-of-azure")
    monkeypatch.setenv("OPENAI_ORG_ID", "org")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "OpenAI-Other: secret")
    monkeypatch.setenv("ALL_PROXY", endpoint.url.replace("http", "socks5"))  # not for loopback
    (seen,) = evaluate(ws, endpoint, provider=provider, params={"max_tokens": 5, "top_k": 3})
    hosted = provider not in ("vllm", "sglang", "llamacpp", "ollama")
    assert seen.headers["authorization"] == f"Bearer {f'key-of-{provider}' if hosted else 'none'}"
    assert ("openai-organization" in seen.headers) == (provider == "openai")
    assert "openai-other" not in seen.headers
    limit = "max_completion_tokens" if provider in ("openai", "azure") else "max_tokens"
    assert seen.body.keys() == {"model", "messages", "temperature", "top_k", limit}
    assert limit in ws.benchtrail("trace", "quiz", "m")
    assert "token limit ignored" in ws.row()["protocol"]  # the reply used 10


def test_a_key_that_is_echoed_is_stored_nowhere(ws, serve, monkeypatch, capsys):
    monkeypatch.setenv("MY_KEY", KEY)
    script = in_turn(error(500, f"bad {KEY}"), f"You sent {KEY}", error(400, f"too long {KEY}"))
    endpoint = serve(lambda seen: "1" if seen.is_witness else script(seen))
    evaluate(ws, endpoint, 2, api_key_env="MY_KEY", concurrency=1, on_failure="count_wrong")
    stored = b"".join(path.read_bytes() for path in ws.root.rglob("*") if path.is_file())
    assert b"You sent [key]" in stored and b"too long [key]" in stored
    assert KEY.encode() not in stored and KEY not in capsys.readouterr().err


def test_a_key_does_not_follow_a_redirect(ws, serve):
    elsewhere = serve()
    with pytest.raises(BenchtrailError, match="redirects"):
        evaluate(ws, serve(Raw(307, {}, {"Location": f"{elsewhere.url}/chat/completions"})))
    assert elsewhere.seen == []


TRANSIENT = [
    error(429, "slow down"),
    error(500, "oops"),
    error(408, "late"),
    error(402, "in flight", {"Retry-After": "0.01"}),
    Raw(502, b"<html>Bad gateway</html>"),
    Raw(503, {"object": "error", "message": "loading", "code": 503}),
    Raw(200, {"error": {"code": 502, "message": "x"}}),
    Raw(200, {"choices": []}),
    Raw(200, {"choices": [{"error": {"code": 500}, "message": {"content": "half"}}]}),
    Raw(200, completion("half", "error")),
    Raw(200, b'{"choices": [{"mess'),
    Raw(200, b"null"),
    RESET,
]


def test_every_transient_fault_is_retried_and_only_the_good_reply_is_kept(ws, serve, monkeypatch):
    monkeypatch.setattr("benchtrail.inference.sending.channel.LONGEST_WAIT", 0.01)
    seen = evaluate(ws, serve(in_turn(*TRANSIENT, "Answer: 1")), retries=len(TRANSIENT))
    assert len(seen) == len(TRANSIENT) + 1
    (segment,) = (ws / ".benchtrail/journal").rglob("*.jsonl")
    assert json.loads(segment.read_text())["value"]["response"] == "Answer: 1"


def test_a_thousand_samples_survive_ten_percent_faults(ws, serve):
    rng = random.Random(1)
    endpoint = serve(lambda seen: rng.choice(TRANSIENT) if rng.random() < 0.1 else "1")
    assert len(evaluate(ws, endpoint, 1000, concurrency=32)) > 1050
    assert (ws.row()["n"], ws.value(), ws.row()["failed"]) == ("1000", 100, "0")


@pytest.mark.parametrize(
    "refusal",
    [
        lambda: error(429, "wait", {"Retry-After": "1"}),
        lambda: error(429, "wait", {"retry-after-ms": "1000"}),
        lambda: error(
            503, "wait", {"Retry-After": email.utils.formatdate(time.time() + 2.1, usegmt=True)}
        ),
        lambda: Raw(429, [{"error": {"code": 429, "details": [{"retryDelay": "1s"}]}}]),
    ],
)
def test_a_wait_that_is_asked_for_is_kept(ws, serve, refusal):
    first, second = evaluate(ws, serve(lambda seen: "1" if seen.number else refusal()))
    assert second.time - first.time >= 1


def test_concurrency_backs_off_and_recovers(ws, serve):
    levels = []

    def answer(seen):
        levels.append(endpoint.active)
        busy = seen.number < 150 and endpoint.active > 3
        time.sleep(0.03)
        return error(429, "busy") if busy else "1"

    endpoint = serve(answer)
    evaluate(ws, endpoint, 300, concurrency=16, retries=30)
    assert max(levels[100:150]) <= 8 < max(levels[-100:]) <= 16


def test_requests_per_minute(ws, endpoint):
    seen = evaluate(ws, endpoint, 8, requests_per_minute=300)
    assert seen[-1].time - seen[1].time >= 5 * 0.2


@pytest.mark.parametrize(
    ("reply", "advice"),
    [
        (error(401, "Incorrect key"), "api_key_env"),
        (Raw(400, [{"error": {"code": 400, "message": "API key not valid"}}]), "api_key_env"),
        (error(429, "quota", type="insufficient_quota"), "Add credit"),
        (error(429, "limit", code="project_spend_limit_exceeded"), "Add credit"),
        (error(400, "Your credit balance is too low"), "Add credit"),
        (Raw(200, {"error": {"code": 402, "message": "pay"}}), "Add credit"),
        (error(404, "The model `m` does not exist"), "Check `model`"),
        (Raw(400, {"error": "m is not a valid model ID"}), "Check `model`"),
        (error(429, "daily", {"Retry-After": "7200"}), "120 minutes"),
        (
            error(400, "no", param="max_tokens", code="unsupported_parameter"),
            "token_limit_name: max_completion_tokens",
        ),
        (
            error(400, "max_tokens is too large: 64. This model supports at most 8"),
            "Change `max_tokens`",
        ),
        (error(400, "Only the default temperature is allowed"), "temperature: null"),
        (error(400, "You have reached your specified API usage limits. Wait."), "Add credit"),
        (error(429, "Rate limit exceeded: free-models-per-day"), "Add credit"),
        (error(400, 'Unknown name "safety_settings": Cannot find field'), "check `params`"),
        (
            error(400, "'max_tokens' is too large: 64. This model's maximum context length is 32"),
            "Change `max_tokens`",
        ),
        (error(500, "image input is not supported - hint: mmproj"), "takes images"),
        (Raw(200, b"<!DOCTYPE html><title>Welcome</title>"), "base_url"),
    ],
)
def test_a_fatal_error_stops_at_once_with_advice(ws, serve, reply, advice):
    endpoint = serve(reply)
    with pytest.raises(BenchtrailError, match=advice):
        evaluate(
            ws, endpoint, 20, concurrency=1, params={"max_tokens": 64}, on_failure="count_wrong"
        )
    assert len(endpoint.seen) == 1


def test_a_parameter_left_out_shows_in_the_protocol(ws, endpoint):
    (seen,) = evaluate(ws, endpoint, params={"temperature": None})
    assert "temperature" not in seen.body
    assert ws.row()["protocol"] == "temperature unset"


@pytest.mark.parametrize(
    "reply",
    [
        error(400, "This model's maximum context length is 4096; max_tokens is 9"),
        error(403, "Your input was flagged by moderation"),
        error(400, "no", code="content_policy_violation"),
        error(400, "input length and `max_tokens` exceed context limit: 190000 + 16384 > 200000"),
        error(400, "Provider returned error", metadata={"raw": "prompt is too long"}),
        error(400, "nobody knows why"),
        Raw(413, b"Request Entity Too Large"),
        error(500, "this one always crashes"),
    ],
)
def test_one_samples_own_failure(ws, serve, monkeypatch, reply):
    endpoint = serve(lambda seen: reply if "Q0" in seen.text else "1")
    with pytest.raises(BenchtrailError, match="1 of 4 samples has no reply"):
        evaluate(ws, endpoint, 4, concurrency=1, retries=0)
    assert len(endpoint.take()) == 4 and not (ws / "results/summary.csv").exists()
    asked = evaluate(ws, endpoint, 4, retries=0, on_failure="count_wrong")
    assert {"Q0" in seen.text for seen in asked if not seen.is_witness} == {True}
    assert (ws.value(), ws.row()["n"], ws.row()["failed"]) == (75, "4", "1")
    assert ws.benchtrail("audit")
    endpoint.answer = "1"
    (ws / "results/responses/quiz/m.jsonl").unlink()
    assert evaluate(ws, endpoint, 4, on_failure="count_wrong") == []
    monkeypatch.setenv("BENCHTRAIL_RETRY_FAILED", "1")
    assert len(evaluate(ws, endpoint, 4, on_failure="count_wrong")) == 1
    assert ws.value() == 100


def test_a_dead_endpoint_is_never_a_score(ws, serve):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        closed = f"http://127.0.0.1:{unused.getsockname()[1]}/v1"
        with pytest.raises(BenchtrailError, match="no connection"):
            evaluate(ws, serve(), 5, base_url=closed, retries=1, on_failure="count_wrong")
    with pytest.raises(BenchtrailError, match="endpoint itself seems at fault"):
        evaluate(
            ws,
            serve(error(500, "down")),
            5,
            retries=1,
            on_failure="count_wrong",
            outage_timeout=0.2,
        )


@pytest.mark.parametrize("field", ["reasoning", "reasoning_content"])
def test_a_reply_that_is_all_thinking_is_stored_once(ws, serve, field):
    assert len(evaluate(ws, serve(completion(None, "length", {field: "hmm 1"})))) == 1
    (line,) = ws.lines("responses")
    assert (line["response"], line["reasoning"], ws.row()["truncated"], ws.value()) == (
        "",
        "hmm 1",
        "1",
        0,
    )


def test_streams(ws, serve):
    slow = itertools.chain(*([event(content="é\u2028"), 0.2, b": ping\n\n"] for _ in range(8)))
    usage = b'data: {"choices": [], "usage": {"completion_tokens": 8}}\r\n\r\n'
    endpoint = serve(
        in_turn(
            Raw(200, [event(content="\\boxed{1}")]),
            Raw(200, [event(content="a"), b'data: {"error": {"message": "overloaded"}}\n\n']),
            Raw(200, [event(content="stalls"), 3, event("stop")]),
            Raw(
                200,
                [event(reasoning_content="hm"), *slow, event("stop"), usage, b"data: [DONE]\n\n"],
            ),
        )
    )
    assert len(evaluate(ws, endpoint, stream=True, idle_timeout=1, timeout=1)) == 4
    (line,) = ws.lines("responses")
    assert (line["response"], line["reasoning"]) == ("é\u2028" * 8, "hm")
    assert line["usage"] == {"completion_tokens": 8}


def test_a_time_out_is_retried(ws, serve):
    endpoint = serve(lambda seen: (seen.number or time.sleep(2), "1")[1])
    assert len(evaluate(ws, endpoint, timeout=0.5)) == 2


def test_repeats_are_separate_requests_and_mixed_backends_are_flagged(ws, serve):
    endpoint = serve(
        lambda s: completion(
            str(s.number % 2), provider="PQ"[s.number % 2], system_fingerprint="fp"
        )
    )
    seen = evaluate(ws, endpoint, quiz={"repeats": 4})
    assert len(seen) == 4 and "n" not in seen[0].body
    assert Counter(line["provider"] for line in ws.lines("responses")) == {"P": 2, "Q": 2}
    assert "mixed providers (P, Q)" in ws.row()["protocol"]
    before = (ws / "results/summary.csv").read_bytes()
    (ws / "results/responses/quiz/m.jsonl").unlink()
    assert evaluate(ws, endpoint, quiz={"repeats": 4}) == []
    assert (ws / "results/summary.csv").read_bytes() == before


def test_any_text_survives(ws, serve):
    text = "https://a.invalid/ " + "x" * 3000 + '\0\x1b[2J\r\n\u2028\x85"\\ \ud800 😀\n=1+1'
    endpoint = serve(lambda seen: "VERDICT: yes" if seen.body["model"] == "j" else text)
    quiz = ws.quiz(1, [text], scorer="judge", judge="j", slices=["question"])
    ws.edit("quiz/questions.jsonl", "Q0?", "Q\\udfff\\u2028|<b>")
    ws.configure(benchmarks=quiz, models={"m": endpoint.model()}, judges={"j": endpoint.model("j")})
    ws.evaluate(page=True)
    assert ws.lines("responses")[0]["response"] == text
    assert text in endpoint.seen[-1].text
    assert "\x1b" not in ws.benchtrail("trace", "quiz", "m", "--sample", "q0")
    assert ws.benchtrail("audit")


def test_plan_and_cost_limits(ws, endpoint):
    prices = {"input": 1000, "output": 10000}  # 0.2 a reply
    ws.configure(
        benchmarks=ws.quiz(10),
        max_cost=0.7,
        models={"m": endpoint.model(prices=prices, concurrency=1)},
    )
    assert ws.benchtrail("plan", "--json")["to_send"] == 10
    assert endpoint.seen == []
    with pytest.raises(BenchtrailError, match=r"6 of 10 samples.*max_cost 0.7"):
        ws.evaluate()
    plan = ws.benchtrail("plan", "--json")
    assert (plan["answered"], plan["to_send"], plan["cost"]) == (4, 6, pytest.approx(1.2))
    assert "6 requests to send, costing about 1.20" in ws.benchtrail("plan")
    ws.configure(max_cost=None).evaluate()
    assert len(endpoint.seen) == 10
    assert "quiz,m,model,10,1000,100,0,2.000000" in (ws / "results/costs.csv").read_text()


def test_a_server_that_dies_shows_its_log_without_its_key(ws, monkeypatch):
    monkeypatch.setenv("SERVED_KEY", KEY)
    command = "echo {model} {port} out of memory $SERVED_KEY; exit 7"
    model = {"model": "$(touch ran); x", "serve": command, "api_key_env": "SERVED_KEY"}
    with pytest.raises(
        BenchtrailError, match=r"(?s)status 7.*\$\(touch ran\); x \d+ out of memory \[key\]"
    ):
        ws.configure(benchmarks=ws.quiz(), models={"m": model}).evaluate()
    assert not (ws / "ran").exists()


@pytest.mark.parametrize("reply", [error(502, "bad gateway"), error(400, "nobody knows why")])
@pytest.mark.parametrize("begins", [0, 10])
def test_an_outage_is_no_score_even_under_count_wrong(ws, endpoint, reply, begins):
    tolerant = {"on_failure": "count_wrong", "retries": 0, "concurrency": 2, "outage_timeout": 0.2}
    evaluate(ws, endpoint, 20, **tolerant)
    endpoint.answer = lambda seen: "1" if seen.number < begins else reply
    with pytest.raises(BenchtrailError, match="endpoint itself"):
        evaluate(ws, endpoint, 50, **tolerant)
    endpoint.answer = "1"
    evaluate(ws, endpoint, 50, **tolerant)
    assert ws.value() == 100


def test_many_samples_that_always_fail_can_be_accepted_in_a_later_run(ws, serve):
    endpoint = serve(
        lambda seen: (
            "1" if seen.is_witness or int(seen.text[1:].split("?")[0]) % 3 else error(400, "no")
        )
    )
    with pytest.raises(BenchtrailError, match="70 of 210 samples"):
        evaluate(ws, endpoint, 210)
    evaluate(ws, endpoint, 210, on_failure="count_wrong")
    assert ws.row()["failed"] == "70"


@pytest.mark.parametrize(
    ("reply", "stream"),
    [
        (Raw(200, {"choices": [{"finish_reason": "length", "index": 0}]}), False),
        (Raw(200, [event(content="1"), event("length"), 2]), True),
    ],
)
def test_a_finished_reply_is_kept_whatever_is_missing_after_it(ws, serve, reply, stream):
    assert len(evaluate(ws, serve(reply), stream=stream, idle_timeout=0.5)) == 1
    assert ws.row()["truncated"] == "1"


def test_pings_alone_do_not_hold_a_stream_open(ws, serve):
    endpoint = serve(Raw(200, [b": ping\n\n", 0.1] * 50 + [event("stop")]))
    with pytest.raises(BenchtrailError, match="timed out"):
        evaluate(ws, endpoint, stream=True, timeout=0.5, retries=0)


@pytest.mark.parametrize("usable", [True, False])
def test_every_billed_token_counts_toward_the_limit(ws, serve, usable):
    usage = {"prompt_tokens": 0, "completion_tokens": 10, "total_tokens": 10**6}
    endpoint = serve(completion("1", "stop" if usable else "error", usage=usage))
    with pytest.raises(BenchtrailError, match="max_cost"):
        evaluate(ws, endpoint, 9, prices={"input": 0, "output": 1}, max_cost=2, concurrency=1)
    assert len(endpoint.seen) == 2


def test_loopback_goes_past_a_proxy_and_an_escaped_key_is_hidden(ws, serve, monkeypatch):
    proxy = serve()
    for name in ("http_proxy", "HTTP_PROXY", "no_proxy", "NO_PROXY"):
        monkeypatch.setenv(name, "" if name[0] in "nN" else proxy.url.removesuffix("/v1"))
    monkeypatch.setenv("MY_KEY", "top/secret")
    with pytest.raises(BenchtrailError, match=r"bad \[key\]"):
        evaluate(ws, serve(Raw(401, rb'{"error": "bad top\/secret"}')), api_key_env="MY_KEY")
    assert proxy.seen == []


def test_odd_errors_are_still_failures():
    assert from_response(200, {"error": {"code": "²"}}, {}).category is Category.TRANSIENT
    assert not from_response(429, "slow down", {"retry-after": "1 Jan 99999 00:00:00 GMT"}).wait
