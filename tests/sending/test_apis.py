"""Responses and Messages on a scripted endpoint, and what providers do to chat."""

import base64
import csv
import json

import pytest

from benchtrail.config.advice import about_model
from benchtrail.core.errors import BenchtrailError
from benchtrail.inference.protocols import chat, reader_at
from benchtrail.inference.sending import ollama

from support.endpoint import Handler, Raw, completion, error, event
from support.workspace import picture

ZOOM = {"image": "original_image", "bbox_2d": [0, 0, 500, 500]}
CALL = {"id": "c1", "function": {"name": "image_zoom_in_tool", "arguments": json.dumps(ZOOM)}}
NATIVE = {
    "armbench": {
        "source": "sample",
        "tools": "native",
        "tasks": ["fine_grained_perception"],
        "limit": 1,
    }
}
THOUGHT = {"type": "reasoning", "summary": [{"text": "Hm."}], "encrypted_content": "sealed"}
SIGNED = {"type": "thinking", "thinking": "Hm.", "signature": "sealed"}


def evaluate(ws, endpoint, count=1, **model):
    ws.configure(benchmarks=ws.quiz(count), models={"m": endpoint.model(**model)}).evaluate()
    return ws.lines("responses")[0]


def sse(*chunks):
    return Raw(200, [f"event: {c['type']}\ndata: {json.dumps(c)}\n\n".encode() for c in chunks])


def response(*output, streamed=False, **top):
    details = {
        "input_tokens_details": {"cached_tokens": 60},
        "output_tokens_details": {"reasoning_tokens": 4},
    }
    usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110} | details
    body = {
        "model": "served",
        "status": "completed",
        "error": None,
        "output": output,
        "usage": usage,
    } | top
    last = {"type": f"response.{body['status']}", "response": body}
    return sse({"type": "response.output_text.delta", "delta": "x"}, last) if streamed else body


def said(text, kind="output_text"):
    return {
        "type": "message",
        "content": [{"type": kind, "refusal" if kind == "refusal" else "text": text}],
    }


def message(*blocks, streamed=False, stop="end_turn"):
    usage = {"input_tokens": 30, "cache_read_input_tokens": 60, "cache_creation_input_tokens": 10}
    last = {"output_tokens": 10, "output_tokens_details": {"thinking_tokens": 4}}
    if not streamed:
        return {"model": "served", "content": blocks, "stop_reason": stop, "usage": usage | last}
    chunks = [
        {"type": "message_start", "message": {"model": "served", "usage": usage}},
        {"type": "ping"},
    ]
    for index, block in enumerate(blocks):
        texts = {key: block[key] for key in ("text", "thinking", "signature") if key in block}
        start = block | dict.fromkeys(texts, "") | ({"input": {}} if "input" in block else {})
        texts |= {"partial_json": json.dumps(block["input"])} if "input" in block else {}
        chunks.append({"type": "content_block_start", "index": index, "content_block": start})
        pieces = (
            {"type": "delta", key: half}
            for key, text in texts.items()
            for half in (text[:2], text[2:])
        )
        chunks += (
            {"type": "content_block_delta", "index": index, "delta": piece} for piece in pieces
        )
    return sse(*chunks, {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": last})


streaming = pytest.mark.parametrize("stream", [False, True])
SETTINGS = {
    "params": {"max_tokens": 50, "reasoning_effort": "low"},
    "overrides": {"quiz": {"system": "Be brief."}},
}
USAGE = {"prompt_tokens": 100, "completion_tokens": 10, "reasoning_tokens": 4, "cached_tokens": 60}


@streaming
def test_responses(ws, serve, stream):
    endpoint = serve(response(THOUGHT, said("Answer: 1"), streamed=stream))
    line = evaluate(ws, endpoint, api="responses", stream=stream, **SETTINGS)
    (seen,) = endpoint.seen
    assert (seen.path, seen.body["store"], seen.body["max_output_tokens"]) == (
        "/v1/responses",
        False,
        50,
    )
    system, user = seen.body["input"]
    assert system == {"role": "system", "content": "Be brief."} and seen.body["reasoning"] == {
        "effort": "low"
    }
    assert user["content"][0]["image_url"].endswith(base64.b64encode(picture(0)).decode())
    assert (line["response"], line["reasoning"], line["usage"]) == ("Answer: 1", "Hm.", USAGE)


@streaming
def test_messages(ws, serve, stream):
    endpoint = serve(message(SIGNED, {"type": "text", "text": "Answer: 1"}, streamed=stream))
    prices = {"input": 1e4, "output": 0, "cached_input": 1e3, "cache_write": 2e4}
    line = evaluate(ws, endpoint, api="messages", stream=stream, prices=prices, **SETTINGS)
    (seen,) = endpoint.seen
    assert (seen.path, seen.body["system"], seen.body["max_tokens"]) == (
        "/v1/messages",
        "Be brief.",
        50,
    )
    assert seen.body["output_config"] == {"effort": "low"} and "anthropic-version" in seen.headers
    source = seen.body["messages"][0]["content"][0]["source"]
    assert (source["media_type"], base64.b64decode(source["data"])) == ("image/png", picture(0))
    assert (line["response"], line["reasoning"]) == ("Answer: 1", "Hm.")
    assert line["usage"] == USAGE | {"cache_write_tokens": 10} and cost(ws) == 0.3 + 0.06 + 0.2


def cost(ws):
    (row,) = csv.DictReader((ws / "results/costs.csv").read_text().splitlines())
    return float(row["cost"])


@streaming
def test_a_tool_turn_gives_back_its_reasoning_item(ws, serve, stream):
    call = {
        "type": "function_call",
        "call_id": "c1",
        "name": "image_zoom_in_tool",
        "arguments": json.dumps(ZOOM),
    }
    replies = [response(THOUGHT, call, streamed=stream), response(said("done"), streamed=stream)]
    endpoint = serve(lambda seen: replies[seen.number])
    ws.configure(
        benchmarks=NATIVE, models={"m": endpoint.model(api="responses", stream=stream)}
    ).evaluate()
    _, *echoed, result, images = (body := endpoint.seen[1].body)["input"]
    assert echoed == [THOUGHT, call] and (result["type"], result["call_id"]) == (
        "function_call_output",
        "c1",
    )
    assert (
        images["content"][1]["type"] == "input_image" and body["tools"][0]["name"] == call["name"]
    )
    assert "reasoning.encrypted_content" in body["include"] and "follows" in ws.benchtrail("audit")


@streaming
def test_a_tool_turn_gives_back_its_signature(ws, serve, stream):
    use = {"type": "tool_use", "id": "c1", "name": "image_zoom_in_tool", "input": ZOOM}
    last = message({"type": "text", "text": "done"}, streamed=stream)
    replies = [message(SIGNED, use, streamed=stream, stop="tool_use"), last]
    endpoint = serve(lambda seen: replies[seen.number])
    ws.configure(
        benchmarks=NATIVE, models={"m": endpoint.model(api="messages", stream=stream)}
    ).evaluate()
    _, echoed, results = (body := endpoint.seen[1].body)["messages"]
    assert (
        echoed == {"role": "assistant", "content": [SIGNED, use]}
        and "input_schema" in body["tools"][0]
    )
    assert [block["type"] for block in results["content"]] == ["tool_result", "text", "image"]


@streaming
@pytest.mark.parametrize("field", ["reasoning", "reasoning_content"])
def test_a_tool_turn_gives_back_its_thinking(ws, serve, stream, field):
    turn = {field: "Hm.", "tool_calls": [CALL]}
    first = Raw(200, [event("tool_calls", **turn)]) if stream else completion(None, message=turn)
    endpoint = serve(lambda seen: "done" if seen.number else first)
    ws.configure(benchmarks=NATIVE, models={"m": endpoint.model(stream=stream)}).evaluate()
    assert [said[field] for said in endpoint.seen[1].body["messages"] if field in said] == ["Hm."]


def test_an_episode_that_was_stored_without_its_thinking_is_not_bought_again(
    ws, serve, monkeypatch
):
    first = completion(None, message={"reasoning": "Hm.", "tool_calls": [CALL]})
    endpoint = serve(lambda seen: "done" if seen.number else first)
    with monkeypatch.context() as earlier:
        earlier.setattr(chat, "READ_FROM_MESSAGE", {*chat.READ_FROM_MESSAGE, "reasoning"})
        ws.configure(benchmarks=NATIVE, models={"m": endpoint.model()}).evaluate()
    assert "Hm." not in json.dumps(endpoint.seen[1].body)
    assert ws.benchtrail("plan", "--json")["to_send"] == 0 and "follows" in ws.benchtrail("audit")


def incomplete(reason):
    return response(THOUGHT, status="incomplete", incomplete_details={"reason": reason})


@pytest.mark.parametrize(
    ("api", "reply", "status", "note"),
    [
        ("responses", incomplete("max_output_tokens"), "truncated", ""),
        ("responses", incomplete("reasoning_deadline_exceeded"), "truncated", ""),
        ("responses", incomplete("content_filter"), "unparsed", "content filter"),
        ("responses", incomplete("tired"), "unparsed", "unknown finish reason 'tired'"),
        ("responses", response(said("No.", "refusal")), "ok", ""),
        ("messages", message(SIGNED, stop="model_context_window_exceeded"), "truncated", ""),
        ("messages", message(stop="refusal"), "unparsed", "content filter"),
        ("messages", message(stop="pause_turn"), "unparsed", "unknown finish reason"),
        ("chat", completion("1", "model_length"), "truncated", ""),
        (
            "chat",
            completion("", "content_filter: PROHIBITED_CONTENT"),
            "unparsed",
            "content filter",
        ),
        ("chat", completion("", "odd"), "unparsed", "unknown finish reason 'odd'"),
    ],
)
def test_how_a_reply_ended(ws, serve, api, reply, status, note):
    evaluate(ws, serve(reply), api=api)
    assert ws.lines("scores")[0]["status"] == status and note in ws.row()["protocol"]


@pytest.mark.parametrize(
    ("api", "reply"),
    [
        ("chat", completion([{"type": "song", "lyrics": "1"}])),
        ("chat", completion({"value": "1"})),
        ("responses", response({"type": "song"})),
        ("responses", response({"type": "message", "content": [{"type": "song"}]})),
        ("messages", message({"type": "song"})),
        ("messages", message("Answer: 1")),
        ("responses", response("Answer: 1")),
        ("chat", completion([{"type": "text", "content": "1"}])),
        ("chat", {"choices": [{"message": {"audio": {"transcript": "1"}}}]}),
    ],
)
def test_content_that_cannot_be_read_is_not_stored(ws, serve, api, reply):
    with pytest.raises(BenchtrailError, match="shape that benchtrail cannot read"):
        evaluate(ws, serve(reply), api=api)
    assert not list(ws.root.glob(".benchtrail/journal/*/*.jsonl"))


@pytest.mark.parametrize(
    ("reply", "text"),
    [
        (response(said("See figure 2"), said("1")), "See figure 2\n\n1"),
        (response({"type": "message", "content": "1"}), "1"),
        (response(streamed=True), "x"),  # the last event leaves out what the deltas said
    ],
)
def test_no_text_of_a_response_is_lost_or_run_together(ws, serve, reply, text):
    stream = isinstance(reply, Raw)
    assert evaluate(ws, serve(reply), api="responses", stream=stream)["response"] == text


@pytest.mark.parametrize(("limit", "finish"), [(10, "length"), (11, "stop")])
def test_a_response_that_uses_up_its_limit_is_truncated(ws, serve, limit, finish):
    reply = evaluate(ws, serve(response(said("1"))), api="responses", params={"max_tokens": limit})
    assert reply["finish_reason"] == finish


def test_a_rate_limit_within_a_stream_is_never_scored(ws, serve):
    limited = response(streamed=True, status="failed", error={"code": "rate_limit_exceeded"})
    endpoint = serve(
        lambda seen: limited if "Q1?" in json.dumps(seen.body) else response(said("1"))
    )
    model = {"stream": True, "on_failure": "count_wrong", "retries": 1, "outage_timeout": 0}
    with pytest.raises(BenchtrailError, match="keeps failing"):
        evaluate(ws, endpoint, 4, api="responses", **model)


@pytest.mark.parametrize(
    ("sent", "own"), [("max_output_tokens", "max_tokens"), ("reasoning.effort", "reasoning_effort")]
)
def test_a_refused_parameter_is_named_as_in_the_config(ws, serve, sent, own):
    refusal = Raw(400, {"error": {"message": "Invalid value.", "param": sent}})
    with pytest.raises(BenchtrailError, match=f"Change `{own}` under"):
        evaluate(ws, serve(refusal), api="responses", params={own: 8})


def test_each_api_has_keys_of_its_own(ws, serve):
    endpoint = serve(lambda seen: response(said("2")) if "input" in seen.body else "1")
    replies = [evaluate(ws, endpoint, api=api)["response"] for api in ("chat", "responses", "chat")]
    assert (replies, len(endpoint.seen)) == (["1", "2", "1"], 2)


def test_mistrals_thinking_parts_then_strings(ws, serve):
    thinking = [{"type": "thinking", "thinking": [{"type": "text", "text": "Hm"}]}]
    pieces = [
        event(content=thinking),
        event(content=thinking),
        event(content="Answer"),
        event("stop", content=": 1"),
    ]
    line = evaluate(ws, serve(Raw(200, pieces)), stream=True)
    assert (line["response"], line["reasoning"]) == ("Answer: 1", "HmHm")


def test_geminis_parallel_calls_share_an_index(ws, serve):
    def call(**fields):
        return event(tool_calls=[{"index": 0, **fields}])

    pieces = [
        *(call(id=name, function={"name": "t", "arguments": "{"}) for name in "ab"),
        call(function={"arguments": "}"}),
        event("tool_calls"),
    ]
    calls = evaluate(ws, serve(Raw(200, pieces)), stream=True)["tool_calls"]
    assert [(one["id"], one["function"]["arguments"]) for one in calls] == [("a", "{"), ("b", "{}")]


def test_chosen_replies_are_asked_again_once(ws, endpoint):
    evaluate(ws, endpoint, 3)
    for ids, count in ((["q1"], 4), (["q1"], 4), (["q1", "q1", "q2"], 6), (None, 6)):
        evaluate(ws, endpoint, 3, overrides={"quiz": {"ask_again": ids}})
        assert (len(endpoint.seen), "asked again" in ws.row()["protocol"]) == (count, bool(ids))
    with pytest.raises(BenchtrailError, match="has no sample 'q9'"):
        evaluate(ws, endpoint, 3, overrides={"quiz": {"ask_again": "q9"}})


def test_the_providers_own_cost_is_stored_and_counts(ws, serve):
    reply = completion("1", usage={"prompt_tokens": 1, "completion_tokens": 1, "cost": 0.25})
    assert evaluate(ws, serve(reply), 2)["usage"]["cost"] == 0.25 and cost(ws) == 0.5


def test_what_a_provider_ignores_is_not_claimed(ws, endpoint, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "key")
    evaluate(ws, endpoint, provider="anthropic", params={"reasoning_effort": "high"})
    assert ws.row()["protocol"] == "reasoning_effort is ignored by the provider"


@pytest.mark.parametrize(
    ("name", "params", "warning"),
    [
        ("claude-sonnet-5", {}, "temperature: null"),
        ("gpt-5.4", {"reasoning_effort": "high"}, "temperature: null"),
        ("gpt-4o", {}, "2027-01-14"),
        ("gpt-5.4", {"temperature": None}, None),
    ],
)
def test_plan_warns_of_what_a_model_refuses(ws, endpoint, name, params, warning):
    ws.configure(benchmarks=ws.quiz(), models={"m": endpoint.model(name, params=params)})
    said = ws.call("benchtrail", "plan")
    assert warning in said if warning else "warning" not in said


@pytest.mark.parametrize(
    ("name", "warning"),
    [
        ("openai/gpt-5.5", "temperature"),
        ("gpt-5.4-2026-03-05", "temperature"),
        ("openai/o3-pro:online", "temperature"),
        ("anthropic/claude-opus-4.7", "temperature"),
        ("claude-opus-4-7-20260416", "temperature"),
        ("us.anthropic.claude-opus-4-7", "temperature"),
        ("gpt-4o-2024-08-06", "2027-01-14"),
        ("openai/gpt-4o-mini:online", "2027-01-14"),
        ("gpt-4o-2024-05-13", "2026-10-23"),
        ("openai/gpt-5-chat", None),
        ("openai/gpt-oss-120b", None),
        ("anthropic/claude-opus-4.5", None),
        ("claude-opus-4-20250514", None),
        ("o1-labs/vision-7b", None),
    ],
)
def test_a_model_is_known_by_a_dated_or_prefixed_name(name, warning):
    said = list(about_model(name, {"temperature": 0}))
    assert [warning in words for words in said] == ([True] if warning else [])


@pytest.mark.parametrize(
    ("name", "params", "warns"),
    [
        ("claude-sonnet-5", {"temperature": None}, True),
        ("anthropic/claude-sonnet-4.6", {}, True),
        ("claude-haiku-4-5-20251001", {}, True),
        ("claude-sonnet-4-6", {"temperature": None}, False),
        ("claude-sonnet-5", {"top_p": None}, False),
        ("claude-sonnet-4-20250514", {}, False),
    ],
)
def test_plan_warns_of_the_top_p_that_repeats_bring(ws, endpoint, name, params, warns):
    benchmarks = {"zerobench": {"source": "sample", "repeats": 2, "limit": 1}}
    ws.configure(benchmarks=benchmarks, models={"m": endpoint.model(name, params=params)})
    assert ("top_p: null" in ws.call("benchtrail", "plan")) == warns


@pytest.mark.parametrize(("is_loaded", "sent"), [(True, 0), (False, 1)])
@pytest.mark.parametrize("remedy", ["restart", "switch"])
def test_a_prompt_beyond_ollamas_context(ws, endpoint, monkeypatch, is_loaded, sent, remedy):
    loaded = {"name": "m:latest", "context_length": 4096}
    monkeypatch.setattr(
        Handler,
        "do_GET",
        lambda self: self.reply({"models": [loaded] * (is_loaded or bool(endpoint.seen))}),
        raising=False,
    )
    benchmarks = ws.quiz(1, prompt="{question}" + " word" * ollama.USUAL_CONTEXT)
    ws.configure(benchmarks=benchmarks, models={"m": endpoint.model(provider="ollama")})
    with pytest.raises(BenchtrailError, match="OLLAMA_CONTEXT_LENGTH=16384"):
        ws.evaluate()
    assert len(endpoint.take()) == sent
    if remedy == "restart":
        loaded["context_length"] = 16384
    else:
        monkeypatch.setenv(ollama.FITS, "1")
    ws.evaluate()
    assert len(endpoint.take()) == 1
    assert ("may exceed the server's context" in ws.row()["protocol"]) == (remedy == "switch")


@pytest.mark.parametrize(
    ("reply", "remedy"),
    [
        (
            error(429, "x", details={"error_code": "workspace_spend_limit_reached"}),
            "spending limit",
        ),
        (error(407, "Proxy Authentication Required"), "login in the proxy's variable"),
        (error(429, "slow", {"x-should-retry": "false"}), "will not help"),
        (error(400, "Function tools with reasoning_effort are not supported."), "api: responses"),
        (error(400, '"auto" tool choice requires --enable-auto-tool-choice'), "flags"),
        (error(400, "max_completion_tokens is too large: 9000."), "Lower `max_tokens`"),
        (
            error(400, "InvalidParameter: Range of max_tokens should be [1, 8192]"),
            "Lower `max_tokens`",
        ),
        (error(429, "Request too large for gpt on tokens per min"), "account's limit"),
        (error(400, "Request contains an invalid argument."), "check `params`"),
    ],
)
def test_errors_that_end_it_at_once(ws, serve, reply, remedy):
    with pytest.raises(BenchtrailError, match=remedy):
        evaluate(ws, endpoint := serve(reply), 20, concurrency=1, on_failure="count_wrong")
    assert len(endpoint.seen) == 1


@pytest.mark.parametrize("why", ["must be less than 8193", "the valid range is [1, 8192]"])
def test_a_token_limit_that_is_too_high_is_not_taken_for_a_wrong_name(ws, serve, why):
    with pytest.raises(BenchtrailError, match="Change `max_tokens` under"):
        endpoint = serve(error(400, f"Invalid value of max_tokens: {why}"))
        evaluate(ws, endpoint, params={"max_tokens": 9000})


def test_dashscopes_limit_of_a_minute_is_waited_out(ws, serve):
    busy = error(
        429, "See https://example.invalid/error-code#token-limit", code="insufficient_quota"
    )
    assert evaluate(ws, serve(lambda seen: "1" if seen.number else busy))["response"] == "1"


@pytest.mark.parametrize(
    "reply",
    [
        error(400, "The image is smaller than 10 pixels", code="InvalidParameter"),
        error(400, "Request contains an invalid argument."),
        error(500, "input is too large to process. increase the physical batch size"),
    ],
)
def test_errors_that_are_one_samples_own(ws, serve, reply):
    evaluate(
        ws, serve(lambda seen: reply if "Q0" in seen.text else "1"), 4, on_failure="count_wrong"
    )
    assert (ws.value(), ws.row()["failed"]) == (75, "1")


def test_a_cache_count_that_is_no_number_loses_no_reply():
    usage = {"input_tokens": 3, "output_tokens": 1, "cache_read_input_tokens": "7"}
    assert reader_at("/messages").usage({"usage": usage})["prompt_tokens"] == 3
