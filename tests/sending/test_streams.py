"""However a stream is framed, padded and cut, it gives the same reply."""

import asyncio
import json
import random

import pytest

from benchtrail.config.schema import Model
from benchtrail.core.errors import BenchtrailError
from benchtrail.inference.failures import Category, Failure
from benchtrail.inference.requests import ChatRequest
from benchtrail.inference.sending.client import Client

from support.endpoint import Raw, completion, event

PIECES = ["Ans", "wer: é\u2028", "{1}\n"]
COUNTS = {"input_tokens": 7, "output_tokens": 3}


def delta(finish=None, model="served", **fields):
    return {"model": model, "choices": [{"delta": fields, "finish_reason": finish}]}


def item(place, phase, *pieces):
    at = {"output_index": place}
    yield {"type": "response.output_item.added", "item": {"type": "message", "phase": phase}} | at
    yield from ({"type": "response.output_text.delta", "delta": piece} | at for piece in pieces)


def block(index, kind, *pieces):
    yield {"type": "content_block_start", "index": index, "content_block": {"type": kind}}
    for piece in pieces:
        yield {"type": "content_block_delta", "index": index, "delta": {kind: piece}}


def ending(stop_reason):
    return {"type": "message_delta", "delta": {"stop_reason": stop_reason}}


CUT_OFF = {"model": "served", "incomplete_details": {"reason": "max_output_tokens"}, "output": []}
STREAMS = {
    "chat": [
        delta(reasoning="Hm."),
        *(delta(content=piece) for piece in PIECES),
        delta("length"),
        {"choices": [], "usage": {"prompt_tokens": 7, "completion_tokens": 3}},
    ],
    "responses": [
        *item(0, "commentary", "Hm."),
        *item(1, "final_answer", *PIECES),
        {"type": "response.incomplete", "response": CUT_OFF | {"usage": COUNTS}},
    ],
    "messages": [
        {"type": "message_start", "message": {"model": "served", "usage": COUNTS}},
        *block(0, "thinking", "Hm."),
        *block(1, "text", *PIECES),
        ending("max_tokens"),
    ],
}
KEEP_ALIVES = [
    *(": ping", "event: ping", "retry: 5", "data:", "data: ping", "event: ping\ndata: 12:00"),
    *("data: {}", "data: []", "data: null", 'data: {"type": "ping"}', 'data: {"cost": 1}'),
    f"data: {json.dumps(delta(model='keepalive', content=''))}",
]
TRAILING = [
    *("data: [DONE]", 'data: {"torn', "data: [1]", 'data: {"choices": 1}', "event: error"),
    *('data: {"error": "late"}', 'data: {"usage": {}}', 'data: {"type": "response.failed"}'),
    'data: {"type": "message_start", "message": {}}',
    *(f"data: {json.dumps(chunk)}" for chunk in (delta("stop", "other"), ending("end_turn"))),
]
every_api = pytest.mark.parametrize("api", STREAMS)


def framed(chunk, indent=None):
    lines = json.dumps(chunk, indent=indent, ensure_ascii=False).split("\n")
    return "\n".join(f"data: {line}" for line in lines)


def scrambled(chunks, rng):
    events = []
    for chunk in chunks:
        events += rng.choices(KEEP_ALIVES, k=rng.randrange(3))
        events.append(framed(chunk, rng.choice([None, 1])))
    events += rng.choices(KEEP_ALIVES + TRAILING, k=rng.randrange(4))
    text = rng.choice(["", "\ufeff"]) + "\n\n".join(events) + rng.choice(["", "\n", "\n\n"])
    body = text.replace("\n", rng.choice(["\n", "\r\n", "\r"])).encode()
    cuts = sorted(rng.sample(range(1, len(body)), rng.choice([0, 3, 60])))
    return [body[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]


def chunked(blocks):
    """The client gets the blocks one by one, however the socket joins them."""
    head = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\nConnection: close\r\n\r\n"
    return head + b"".join(b"%x\r\n%s\r\n" % (len(part), part) for part in [*blocks, b""])


def ask(endpoint, api, **settings):
    async def exchange():
        client = Client(Model(**endpoint.model(api=api, stream=True, **settings)), endpoint.url)
        try:
            return await client.send(ChatRequest("", "m", {}, [], []), b"{}")
        finally:
            await client.aclose()

    return asyncio.run(exchange())


def streamed(*events):
    texts = (event if isinstance(event, str) else framed(event) for event in events)
    return Raw(200, [f"{text}\n\n".encode() for text in texts])


def check(reply, seed=None):
    said = (reply.response, reply.reasoning, reply.finish_reason, reply.served_model)
    assert said == ("".join(PIECES), "Hm.", "length", "served"), seed
    assert reply.usage == {"prompt_tokens": 7, "completion_tokens": 3}, seed


@every_api
def test_any_split_keep_alive_and_trailing_event_give_the_same_reply(endpoint, monkeypatch, api):
    async def one_by_one(content):
        async for block, _ in content.iter_chunks():
            yield block

    monkeypatch.setattr("aiohttp.StreamReader.iter_any", one_by_one)
    for seed in range(150):
        endpoint.answer = chunked(scrambled(STREAMS[api], random.Random(seed)))
        check(ask(endpoint, api), seed)


@every_api
def test_events_without_blank_lines_between_them(serve, api):
    check(ask(serve(streamed("\n".join(map(framed, STREAMS[api])))), api))


@every_api
@pytest.mark.parametrize(
    "fault", ['data: {"torn', 'data: {"error": "oops"}', "event: error\ndata: oops"]
)
def test_a_fault_within_the_reply_is_a_failure(serve, api, fault):
    endpoint = serve(streamed(*STREAMS[api][:3], fault, *STREAMS[api][3:]))
    with pytest.raises(Failure) as raised:
        ask(endpoint, api)
    assert raised.value.category is Category.TRANSIENT


@pytest.mark.parametrize(
    ("api", "last"),
    [
        ("chat", delta("error")),
        ("messages", ending("error")),
        ("responses", {"type": "response.failed", "response": {}}),
        ("responses", {"type": "response.failed", "response": {"status": None, "output": []}}),
        ("responses", {"type": "response.completed", "response": {"status": "failed"}}),
    ],
)
def test_a_reply_that_the_server_broke_off_is_a_failure(serve, api, last):
    with pytest.raises(Failure, match="finished") as raised:
        ask(serve(streamed(*STREAMS[api][:4], last)), api)
    assert raised.value.category is Category.TRANSIENT


@pytest.mark.parametrize(
    "output", [None, [], [{"type": "reasoning"}], [{"type": "message", "content": []}]]
)
def test_streamed_text_stands_where_the_response_leaves_it_out(serve, output):
    last = {"type": "response.completed", "response": {"output": output}}
    reply = ask(serve(streamed(*item(0, None, "4", "2"), last)), "responses")
    assert (reply.response, reply.finish_reason) == ("42", "stop")


USAGE = b'data: {"choices": [], "usage": {"completion_tokens": 3}}\n\n'


def evaluate(ws, endpoint, stream):
    model = endpoint.model(stream=stream, retries=0, outage_timeout=0)
    ws.configure(benchmarks=ws.quiz(1), models={"m": model}).evaluate()


@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize("end", [event("stop"), USAGE], ids=["reason", "usage"])
def test_a_whole_stream_is_kept_even_if_it_was_not_asked_for(ws, serve, stream, end):
    endpoint = serve(Raw(200, [event("null", content="Answer: 1"), end, b"data: [DONE]\n\n"]))
    evaluate(ws, endpoint, stream)
    assert (ws.value(), len(endpoint.seen)) == (100, 1)


@pytest.mark.parametrize(
    "reply",
    [
        Raw(200, [event("null", content="Answer: ")]),
        Raw(200, [USAGE, event(content="Answer: ")]),
        Raw(200, [USAGE.replace(b"[]", b'[{"delta": {"content": "Answer: "}}]'), USAGE]),
        completion(None, None),
    ],
)
def test_a_reply_that_never_ends_is_no_score(ws, serve, reply):
    with pytest.raises(BenchtrailError, match=r"ended early|no finished message"):
        evaluate(ws, serve(reply), stream=True)
