"""An outage is a state of the endpoint. It is waited out or given up, and never scored."""

import random
import re
import sys
import threading
import time
from collections import Counter

import pytest

from benchtrail.core.errors import BenchtrailError
from benchtrail.inference.sending import health

from support import ROOT
from support.endpoint import RESET, Endpoint, Raw, error

TOLERANT = {"on_failure": "count_wrong"}
OUTAGES = {
    "502": Raw(502, b"<html>Bad gateway</html>"),
    "503": error(503, "overloaded"),
    "429": error(429, "slow down"),
    "reset": RESET,
    "empty": Raw(200, {"choices": []}),
    "400": error(400, "nobody knows why"),
}


@pytest.fixture(autouse=True)
def quick_probes(monkeypatch):
    monkeypatch.setattr(health, "SLOWEST_PROBE", 0.05)


def evaluate(ws, endpoint, count, **model):
    ws.configure(benchmarks=ws.quiz(count), models={"m": endpoint.model(**model)}).evaluate()


def question(seen):
    """A witness has a number that no sample has."""
    return 10**6 if seen.is_witness else int(re.search(r"Q(\d+)", seen.text)[1])


def stored_failures(ws):
    return list((ws / ".benchtrail/journal").glob("*.failed/*"))


class Down:
    """Answers rightly, but for `seconds` from the request numbered `after`."""

    def __init__(self, reply, after, seconds):
        self.reply, self.after, self.seconds = reply, after, seconds
        self.until, self.answered, self.refused = None, Counter(), 0

    def __call__(self, seen):
        if seen.number >= self.after:
            self.until = self.until or seen.time + self.seconds
            if seen.time < self.until:
                self.refused += 1
                return self.reply
        self.answered[seen.text] += 1
        return "1"


@pytest.mark.parametrize("reply", OUTAGES.values(), ids=OUTAGES)
@pytest.mark.parametrize(
    "model",
    [TOLERANT | {"retries": 1}, TOLERANT | {"retries": 0, "concurrency": 1}, {"retries": 0}],
    ids=["count_wrong", "one at a time", "stop"],
)
def test_an_outage_in_mid_run_is_waited_out(ws, serve, capsys, reply, model):
    evaluate(ws, serve(down := Down(reply, after=20, seconds=1)), 150, **model)
    assert (ws.value(), ws.row()["failed"]) == (100, "0")
    assert set(down.answered.values()) == {1} and down.refused < 90
    said = capsys.readouterr().err
    assert "m seems to be down" in said and "m is back after" in said


def test_a_server_that_goes_away_and_comes_back(ws):
    def answer(seen):
        if seen.number == 10:
            threading.Thread(target=restart).start()
        return RESET if seen.number >= 10 else "1"

    def restart():
        first.stop()
        time.sleep(1)
        others.append(Endpoint("1", first.server_port).start())

    first, others = Endpoint(answer).start(), []
    evaluate(ws, first, 60, retries=0, **TOLERANT)
    others[0].stop()
    assert ws.value() == 100


def test_replies_that_were_in_flight_do_not_vouch_for_the_endpoint(ws, serve):
    def answer(seen):
        if seen.number < 6:  # these land one by one, in the middle of the outage
            return time.sleep(0.15 * (seen.number + 1)) or "1"
        return down(seen)

    down = Down(OUTAGES["502"], after=6, seconds=1.2)
    evaluate(ws, serve(answer), 60, retries=0, **TOLERANT)
    assert ws.value() == 100


@pytest.mark.parametrize("retries", [0, 2])
def test_an_outage_that_cuts_off_the_last_long_replies(ws, serve, retries):
    def answer(seen):
        if seen.number < 60 and question(seen) % 3:
            return "1"
        if seen.number < 60:  # overtaken by every short reply
            time.sleep(0.7)
        return down(seen)

    down = Down(OUTAGES["502"], after=0, seconds=1.7)
    evaluate(ws, serve(answer), 60, retries=retries, concurrency=64, **TOLERANT)
    assert ws.value() == 100


@pytest.mark.parametrize(
    ("reply", "advice"),
    [
        (error(403, "Your account has been flagged"), "Ask the provider"),
        (error(403, "Blocked by our safety systems"), "endpoint itself"),
        (error(400, "The prompt is too long"), "endpoint itself"),
        (OUTAGES["502"], r"after 0\.3 s \(`outage_timeout`\)"),
        (OUTAGES["429"], r"after 0\.3 s \(`outage_timeout`\)"),
    ],
)
@pytest.mark.parametrize("count", [25, 100])
def test_an_outage_that_does_not_end_stores_no_failure(ws, serve, reply, advice, count):
    endpoint = serve(down := Down(reply, after=10, seconds=600))
    with pytest.raises(BenchtrailError, match=advice):
        evaluate(ws, endpoint, count, retries=1, outage_timeout=0.3, **TOLERANT)
    assert not stored_failures(ws) and not (ws / "results/summary.csv").exists()
    down.until = 1
    ws.evaluate()
    assert ws.value() == 100 and set(down.answered.values()) == {1}


@pytest.mark.parametrize(
    "reply", [OUTAGES["502"], OUTAGES["400"], error(400, "prompt is too long")]
)
@pytest.mark.parametrize(("left", "concurrency"), [(1, 1), (8, 1), (3, 8), (8, 8)])
def test_an_outage_in_the_last_requests_is_never_scored(ws, serve, reply, left, concurrency):
    endpoint = serve(down := Down(reply, after=20 - left, seconds=600))
    model = {"retries": 0, "outage_timeout": 0.1, "concurrency": concurrency}
    with pytest.raises(BenchtrailError, match="endpoint itself"):
        evaluate(ws, endpoint, 20, **model, **TOLERANT)
    assert not stored_failures(ws)
    down.until = 1
    ws.evaluate()
    assert ws.value() == 100


def test_each_shard_fails_for_its_last_requests(ws):
    ws.write(
        "tiring.py",
        f"import sys; sys.path.append({str(ROOT / 'tests/support')!r})\n"
        "from endpoint import Endpoint, error\n"
        "answer = lambda seen: '1' if seen.number < 4 else error(400, 'unable')\n"
        "Endpoint(answer, int(sys.argv[1])).serve_forever()\n",
    )
    model = {"model": "m", "serve": f"{sys.executable} tiring.py {{port}}", "shards": 4}
    model |= {"on_failure": "count_wrong", "outage_timeout": 0.05, "concurrency": 1}
    ws.configure(benchmarks=ws.quiz(32), models={"m": model})
    for _ in range(4):  # here the shards take turns, and the first to give up stops the rest
        with pytest.raises(BenchtrailError, match="4 of 8 samples have no reply: the server keeps"):
            ws.evaluate()
        assert not stored_failures(ws)
    ws.evaluate()
    assert (ws.value(), ws.row()["failed"]) == (100, "0")


def test_an_outage_that_ends_just_before_the_witness(ws, serve):
    endpoint = serve(lambda seen: OUTAGES["502"] if 12 <= seen.number < 20 else "1")
    evaluate(ws, endpoint, 20, retries=0, concurrency=1, **TOLERANT)
    assert ws.value() == 100


@pytest.mark.parametrize("outage", [0, 6])
def test_a_witness_vouches_for_the_last_samples_own_failure(ws, serve, outage):
    def answer(seen):
        return OUTAGES["502"] if question(seen) == 3 or 3 < seen.number <= 3 + outage else "1"

    evaluate(ws, endpoint := serve(answer), 4, retries=0, concurrency=1, **TOLERANT)
    assert (ws.value(), ws.row()["failed"]) == (75, "1")
    witnesses = [seen for seen in endpoint.seen if seen.is_witness]
    assert len({seen.text for seen in witnesses}) == len(witnesses) > 0
    assert {seen.picture().size for seen in witnesses} == {(168, 84)}


def test_a_model_that_is_always_busy_is_given_up_once(ws, serve, capsys):
    endpoint = serve(lambda seen: error(503, "busy") if seen.body["model"] == "down" else "1")
    quiz = ws.quiz(20)["quiz"]
    benchmarks = {name: quiz | {"prompt": name + " {question}"} for name in "abcd"}
    models = {name: endpoint.model(name, outage_timeout=0.3) for name in ("down", "up")}
    with pytest.raises(BenchtrailError, match="keeps failing"):
        ws.configure(benchmarks=benchmarks, models=models).evaluate()
    asked = Counter(seen.body["model"] for seen in endpoint.seen)
    assert asked["up"] == 80 and asked["down"] < 60
    assert capsys.readouterr().err.count("down is given up") == 1


@pytest.mark.parametrize(
    "reply", [error(400, "prompt is too long"), error(500, "crash"), OUTAGES["400"], RESET]
)
@pytest.mark.parametrize("bad", [range(60, 100), range(0, 100, 9)], ids=["at the end", "spread"])
def test_a_failure_that_recurs_among_successes_is_accepted(ws, serve, reply, bad):
    endpoint = serve(lambda seen: reply if question(seen) in bad else "1")
    random.seed(0)
    evaluate(ws, endpoint, 100, retries=1, outage_timeout=5, **TOLERANT)
    assert (ws.value(), ws.row()["failed"]) == (100 - len(bad), str(len(bad)))
    assert ws.benchtrail("audit")


@pytest.mark.parametrize("reply", [error(400, "prompt is too long"), error(500, "out of memory")])
def test_a_cell_that_fails_throughout_leaves_the_models_others_whole(ws, serve, reply):
    endpoint = serve(lambda seen: reply if seen.text.startswith("big") else "1")
    big = ws.quiz(500, prompt="big {question}")["quiz"]
    benchmarks = {"big": big, "small": big | {"prompt": "small {question}", "limit": 20}}
    model = endpoint.model(retries=1, outage_timeout=1)
    with pytest.raises(BenchtrailError, match="500 of 500 samples"):
        ws.configure(benchmarks=benchmarks, models={"m": model}).evaluate()
    assert sum(seen.text.startswith("small") for seen in endpoint.seen) == 20


def test_a_failure_that_does_not_recur_is_not_accepted(ws, serve):
    def answer(seen):
        is_first = seen.number < 30 and seen.number % 3 == 0 and seen.text not in refused
        refused.add(seen.text)
        return error(400, "flagged by moderation") if is_first else "1"

    refused = set()
    evaluate(ws, serve(answer), 100, **TOLERANT)
    assert ws.value() == 100


def test_the_user_can_vouch_for_failures_that_nothing_else_can(ws, serve, monkeypatch):
    endpoint = serve(lambda seen: error(400, "too long") if question(seen) >= 5 else "1")
    evaluate(ws, endpoint, 5)
    with pytest.raises(BenchtrailError, match="BENCHTRAIL_ACCEPT_FAILED=1"):
        evaluate(ws, endpoint, 50, **TOLERANT)
    monkeypatch.setenv("BENCHTRAIL_ACCEPT_FAILED", "1")
    ws.evaluate()
    assert ws.value() == 10


def test_a_judges_outage_is_waited_out_too(ws, serve):
    down = Down(OUTAGES["502"], after=5, seconds=0.5)
    judge = serve(lambda seen: "VERDICT: yes" if (said := down(seen)) == "1" else said)
    ws.configure(
        benchmarks=ws.quiz(40, scorer="judge", judge="j"),
        models={"m": serve().model()},
        judges={"j": judge.model(retries=0)},
    ).evaluate()
    assert ws.value() == 100


@pytest.mark.parametrize("seed", range(8))
def test_no_pattern_of_outages_is_scored(ws, serve, seed):
    """Outages of every length and kind come and go, and three samples always fail."""
    rng = random.Random(seed)
    spans = [(at, at + rng.choice([1, 3, 10, 30])) for at in rng.sample(range(150), 4)]
    reply = rng.choice([OUTAGES[name] for name in ("502", "503", "429", "reset")])

    def answer(seen):
        if any(start <= seen.number < end for start, end in spans):
            return reply
        return error(400, "prompt is too long") if question(seen) < 3 else "1"

    evaluate(ws, serve(answer), 200, retries=2, concurrency=rng.choice([1, 4, 16]), **TOLERANT)
    failed = [line["sample_id"] for line in ws.lines("scores") if line["status"] == "failed"]
    assert failed == ["q0", "q1", "q2"]
