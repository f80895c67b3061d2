"""A model's own headers reach its endpoint, and nothing else."""

import zipfile

import pytest

from benchtrail.core.errors import BenchtrailError

from support.batches import Batches
from support.endpoint import Endpoint, error

LONG, SHORT, WRITTEN = "wrkspc_0123456789/abcdef", "s3cret", "written-out"
HEADERS = {"X-Space": "$SPACE", "authorization": "Basic ${LOGIN}", "X-Tag": WRITTEN, "X-N": "$$1"}


@pytest.fixture(autouse=True)
def variables(monkeypatch):
    monkeypatch.setenv("SPACE", f"{LONG}\n")
    monkeypatch.setenv("LOGIN", SHORT)


@pytest.fixture(params=[Endpoint, Batches])
def server(request):
    yield (started := request.param().start())
    started.stop()


def evaluate(ws, model, count=2):
    return ws.configure(benchmarks=ws.quiz(count), models={"m": model}).evaluate()


def test_they_are_sent_replace_ours_and_change_no_key(ws, server):
    evaluate(ws, server.model(headers=HEADERS))
    is_direct = isinstance(server, Endpoint)
    calls = [seen.headers for seen in server.seen] if is_direct else server.headers
    sent = {tuple(call[name.lower()] for name in HEADERS) for call in calls}
    assert sent == {(LONG, f"Basic {SHORT}", WRITTEN, "$1")}
    assert is_direct or all(len(call.get_all("Authorization")) == 1 for call in calls)
    assert evaluate(ws, server.model(headers={"X-Other": 1})) == []


def test_an_echo_of_them_is_stored_nowhere(ws, server, tmp_path, capsys):
    refusal = error(400, f"too long: {LONG} {SHORT} {WRITTEN}")
    server.answer = lambda asked: refusal if "Q1?" in str(asked) else f"You sent {LONG}"
    evaluate(ws, server.model(headers=HEADERS, on_failure="count_wrong"), 4)
    ws.benchtrail("bundle", "-o", str(tmp_path / "bundle.zip"))
    with zipfile.ZipFile(tmp_path / "bundle.zip") as bundle:
        bundled = b"".join(map(bundle.read, bundle.namelist()))
    files = (path for path in ws.root.rglob("*") if path.is_file() and path.stem != "config")
    stored = b"".join(path.read_bytes() for path in files) + capsys.readouterr().err.encode()
    for content in (stored, bundled):
        assert b"You sent [key]" in content and b"too long: [key] [key] [key]" in content
        assert not [value for value in (LONG, SHORT, WRITTEN) if value.encode() in content]


def test_nor_does_a_local_servers_log_show_them(ws):
    model = {"model": "m", "serve": "echo {port} got $SPACE $LOGIN; exit 7", "headers": HEADERS}
    with pytest.raises(BenchtrailError, match=r"got \[key\] \[key\]"):
        evaluate(ws, model)


def test_a_header_that_names_the_model_stays_in_its_replies(ws, serve):
    name = "Qwen3-VL-8B-Instruct"
    evaluate(ws, serve(f"I am {name}").model(headers={"X-Route": name}))
    assert ws.lines("responses")[0]["response"] == f"I am {name}"


def test_two_routes_never_share_their_replies(ws, serve):
    endpoint = serve(lambda seen: f"Answer: {seen.headers['x-route']}")
    sweep = endpoint.model(matrix={"route": [1, 2]}, headers={"X-Route": "{route}"})
    with pytest.raises(BenchtrailError, match="only its headers differ from those of m-1"):
        evaluate(ws, sweep)
    evaluate(ws, sweep | {"revision": "{route}"})
    assert (ws.value(model="m-1"), ws.value(model="m-2")) == (100, 0)


@pytest.mark.parametrize(
    ("headers", "problem"),
    [
        ({"X-A": "$ABSENT"}, "the variable ABSENT is not set"),
        ({"X-A": "$TWO_LINES"}, "TWO_LINES holds characters"),
        ({"X A": "1"}, "no space in its name"),
        ({"X-A": "a\nb"}, "one line of ASCII"),
        ({"X-A": "5$"}, "for the sign itself"),
        ({"Content-Length": "1"}, "sets Content-Length itself"),
    ],
)
def test_what_cannot_be_sent_is_refused(ws, endpoint, monkeypatch, headers, problem):
    monkeypatch.setenv("TWO_LINES", "a\nb")
    with pytest.raises(BenchtrailError, match=problem):
        evaluate(ws, endpoint.model(headers=headers))
    assert not endpoint.seen


@pytest.mark.parametrize(
    ("status", "said", "remedy"),
    [
        (400, "anthropic-workspace-id is required for this API key", "headers: {anthropic-work"),
        (401, "This API key needs the anthropic-workspace-id header", "headers: {anthropic-work"),
        (400, "The 'X-Team' header is required", "under the model's `headers`"),
        (403, "Missing required header: X-Team", "under the model's `headers`"),
        (401, "x-api-key header is required", "Check the key"),
    ],
)
def test_an_error_names_the_header_that_is_missing(ws, serve, status, said, remedy):
    with pytest.raises(BenchtrailError, match=remedy):
        evaluate(ws, serve(error(status, said)).model())
