"""The models at one endpoint share its slots, its rate and its server."""

import asyncio
import itertools
import socket
import threading
import time
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchtrail.core.errors import BenchtrailError
from benchtrail.inference.sending import channel, connection
from benchtrail.inference.sending.limits import Share, Slots

from support.endpoint import Raw, error, event
from support.workspace import serve_command


def quizzes(ws, names, count, **settings):
    quiz = ws.quiz(count, **settings)["quiz"]
    return {name: quiz | {"prompt": name + " {question}"} for name in names}


def test_all_cells_fill_the_slots_together(ws, serve):
    everyone = threading.Barrier(12, timeout=30)  # no cell has more than 2 samples
    endpoint = serve(lambda seen: everyone.wait() is None or "1")
    models = {name: endpoint.model(name, concurrency=12) for name in "xyz"}
    ws.configure(benchmarks=quizzes(ws, "abcd", 2), models=models).evaluate()
    assert (len(endpoint.seen), endpoint.most_active) == (24, 12)


def test_each_model_keeps_to_its_own_concurrency(ws, serve):
    active, most = Counter(), Counter()

    def answer(seen):
        active[name := seen.body["model"]] += 1
        most[name] = max(most[name], active[name])
        time.sleep(0.1)
        active[name] -= 1
        return "1"

    endpoint = serve(answer)
    models = {"few": endpoint.model("few", concurrency=1), "many": endpoint.model(concurrency=6)}
    ws.configure(benchmarks=ws.quiz(12), models=models).evaluate()
    assert (most["few"], endpoint.most_active) == (1, 6)


@pytest.mark.parametrize("concurrency", [2, 12])
def test_a_model_that_hangs_starves_nobody_and_is_named(
    ws, serve, monkeypatch, capsys, concurrency
):
    monkeypatch.setattr(channel, "STALL_SECONDS", 0.2)
    others, others_are_done = itertools.count(1), threading.Event()

    def answer(seen):
        if seen.body["model"] == "a-hung":
            return "1" if others_are_done.wait(30) else "0"
        time.sleep(0.02)
        if next(others) == 120:
            threading.Timer(0.3, others_are_done.set).start()
        return "1"

    endpoint = serve(answer)
    models = {name: endpoint.model(name, concurrency=concurrency) for name in "bc"}
    models["a"] = endpoint.model("a-hung", concurrency=12)
    ws.configure(benchmarks=ws.quiz(60), models=models).evaluate()
    assert ws.value(model="a") == 100 and endpoint.most_active <= 12
    assert "a is slow or stalled" in capsys.readouterr().err


def test_a_model_that_was_down_finds_a_slot_beside_one_that_hangs(ws, serve):
    answered, is_done = itertools.count(1), threading.Event()

    def answer(seen):
        if seen.body["model"] == "hung":
            return "1" if is_done.wait(20) else "0"
        if seen.time < endpoint.seen[0].time + 0.5:
            return error(502, "down")
        if next(answered) == 30:
            is_done.set()
        return "1"

    endpoint = serve(answer)
    models = {name: endpoint.model(name, retries=0) for name in ("hung", "other")}
    ws.configure(benchmarks=ws.quiz(30), models=models).evaluate()
    assert ws.value(model="hung") == 100


@given(st.integers(1, 9), st.lists(st.integers(1, 9), min_size=1, max_size=4), st.randoms())
def test_slots_are_never_overdrawn_and_none_is_lost(size, limits, rng):
    async def ask(at):
        async with shares[at]:
            assert sum(share.held for share in shares) <= size and shares[at].held <= limits[at]
            for _ in range(rng.randrange(4)):
                await asyncio.sleep(0)
            left[at] -= 1

    async def everything():
        asks = [ask(at) for at, count in enumerate(left) for _ in range(count)]
        await asyncio.wait_for(asyncio.gather(*asks), 5)

    slots, left = Slots(size), [rng.randrange(20) for _ in limits]
    # The second announces no demand, as a model that is down and sends probes.
    shares = [
        Share(slots, limit, lambda at=at: left[at] * (at != 1)) for at, limit in enumerate(limits)
    ]
    asyncio.run(everything())
    assert slots.free == size and not any(left)


def test_an_address_has_one_rate_limit(ws, endpoint):
    models = {name: endpoint.model(name, requests_per_minute=600) for name in "abc"}
    ws.configure(benchmarks=ws.quiz(4), models=models | {"free": endpoint.model()}).evaluate()
    limited = [seen.time for seen in endpoint.seen if seen.body["model"] != "m"]
    assert limited[-1] - limited[1] >= 9 * 0.1


@pytest.mark.parametrize("entry", [{"provider": "ollama"}, {"swaps_weights": True}])
def test_a_server_that_swaps_weights_gets_one_model_at_a_time(ws, endpoint, entry):
    models = {name: endpoint.model(name, **entry) for name in "xyz"}
    ws.configure(benchmarks=quizzes(ws, "ab", 9), models=models).evaluate()
    turns = itertools.groupby(seen.body["model"] for seen in endpoint.seen)
    assert [name for name, _ in turns] == ["x", "y", "z"]


def test_two_entries_that_ask_the_same_pay_once(ws, serve):
    endpoint = serve(lambda seen: time.sleep(0.05) or "1")
    ws.configure(benchmarks=ws.quiz(5), models=dict.fromkeys("ab", endpoint.model())).evaluate()
    assert len(endpoint.seen) == 5


def test_one_server_start_serves_every_benchmark_and_every_setting(ws):
    model = {"model": "m", "serve": serve_command(ws / "notes")}
    models = {"cold": model, "warm": model | {"params": {"temperature": 1}}}
    ws.configure(benchmarks=quizzes(ws, "abc", 2), models=models).evaluate()
    assert Counter((ws / "notes").read_text().split()[::3]) == {"start": 1, "request": 12}


def test_a_refused_parameter_stops_only_its_cell(ws, serve):
    endpoint = serve(lambda seen: error(400, "Unsupported: seed") if "seed" in seen.body else "1")
    model = endpoint.model(overrides={"b": {"params": {"seed": 1}}}, concurrency=1)
    with pytest.raises(BenchtrailError, match="seed: null"):
        ws.configure(benchmarks=quizzes(ws, "ab", 20), models={"m": model}).evaluate()
    assert Counter(seen.text[0] for seen in endpoint.seen) == {"a": 20, "b": 1}


@pytest.mark.parametrize(
    "opening", [[b"", 1], [event(role="assistant", content=""), 1], [b": ping\n\n", 1]]
)
def test_a_stream_may_think_in_silence_until_its_first_content(ws, serve, opening):
    endpoint = serve(Raw(200, [*opening, event(content="1"), event("stop")]))
    model = endpoint.model(stream=True, idle_timeout=0.3)
    ws.configure(benchmarks=ws.quiz(1), models={"m": model}).evaluate()
    assert (len(endpoint.seen), ws.value()) == (1, 100)


def test_connections_have_tcp_keep_alive(ws, serve, monkeypatch):
    def answer(seen):
        options.extend(made.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE) for made in sockets)
        return "1"

    sockets, options, make = [], [], connection._kept_alive
    monkeypatch.setattr(
        connection, "_kept_alive", lambda to: sockets.append(make(to)) or sockets[-1]
    )
    ws.configure(benchmarks=ws.quiz(1), models={"m": serve(answer).model()}).evaluate()
    assert options == [1]


def test_another_address_goes_through_the_proxy_unless_exempt(ws, serve, monkeypatch):
    proxy, url = serve(), "http://127.0.0.2:9/v1"
    monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
    monkeypatch.setenv("no_proxy", "")
    ws.configure(benchmarks=ws.quiz(1), models={"m": {"model": "m", "base_url": url}}).evaluate()
    assert [seen.path for seen in proxy.take()] == [f"{url}/chat/completions"]
    monkeypatch.setenv("no_proxy", "127.0.0.2")
    with pytest.raises(BenchtrailError, match="no connection"):
        ws.configure(models={"m": {"model": "n", "base_url": url, "retries": 0}}).evaluate()
    assert proxy.seen == []
