"""Replies that are cut, stalled or oddly framed, and what else can go wrong below the API."""

import platform
import socket
import ssl
import subprocess
import time

import pytest

from benchtrail.core.errors import BenchtrailError
from benchtrail.inference.sending import certificates, connection
from benchtrail.inference.sending.client import Client

from support.batches import Batches
from support.endpoint import RESET, Endpoint, Handler, Raw, event
from support.workspace import picture


def cut_short(status, headers=""):
    return f"HTTP/1.1 {status} No\r\nContent-Length: 99\r\n{headers}\r\n{{".encode()


def evaluate(ws, model, count=1):
    ws.configure(benchmarks=ws.quiz(count), models={"m": model}).evaluate()


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(("status", "advice"), [(402, "Add credit"), (401, "Check the key")])
def test_an_error_that_is_cut_short_still_has_its_status(ws, serve, stream, status, advice):
    endpoint = serve(lambda seen: cut_short(status) if seen.number else "1")
    model = endpoint.model(concurrency=1, stream=stream, on_failure="count_wrong")
    with pytest.raises(BenchtrailError, match=advice):
        evaluate(ws, model, 3)
    assert len(endpoint.seen) == 2


@pytest.mark.parametrize(
    ("first", "wait"),
    [
        (cut_short(429, "Retry-After: 0.4\r\n"), 0.4),
        (cut_short(400), 0),
        (b"HTTP/1.1 429 Trop de requ\xeates\r\nContent-Length: 0\r\n\r\n", 0),
    ],
    ids=["429", "400", "Latin-1"],
)
def test_an_unreadable_error_is_retried(ws, serve, first, wait):
    endpoint = serve(lambda seen: "1" if seen.number else first)
    evaluate(ws, endpoint.model())
    refused, answered = endpoint.seen
    assert ws.value() == 100 and answered.time - refused.time >= wait


def test_a_sample_that_always_drops_the_connection_is_its_own_failure(ws, serve):
    endpoint = serve(lambda seen: RESET if "Q2" in seen.text else "1")
    evaluate(ws, endpoint.model(retries=1, on_failure="count_wrong"), 10)
    assert (ws.row()["failed"], ws.value()) == ("1", 90)


def test_an_unforeseen_error_lets_the_replies_in_flight_land(ws, serve, monkeypatch):
    endpoint, send = serve(lambda seen: time.sleep(0.3) or "1"), Client.send

    async def faulty(client, request, body):
        if b"Q5" in body:
            raise ZeroDivisionError
        return await send(client, request, body)

    with monkeypatch.context() as patch, pytest.raises(BenchtrailError, match="ZeroDivision"):
        patch.setattr(Client, "send", faulty)
        evaluate(ws, endpoint.model(), 6)
    ws.evaluate()
    assert len(endpoint.seen) == 6


def test_an_upload_that_nobody_reads_times_out(ws):
    with socket.create_server(("127.0.0.1", 0)) as deaf:
        address = f"http://127.0.0.1:{deaf.getsockname()[1]}/v1"
        model = {"model": "m", "base_url": address, "stream": True, "timeout": 0.5, "retries": 0}
        ws.configure(benchmarks=ws.quiz(1), models={"m": model})
        ws.write("quiz/0.png", picture(0) + bytes(20 << 20))
        with pytest.raises(BenchtrailError, match="timed out"):
            ws.evaluate()


@pytest.mark.parametrize("end", [event("stop")[:-2], event("stop") + b'data: {"usage": {}'])
def test_a_stream_may_end_without_a_line_end(ws, serve, end):
    endpoint = serve(Raw(200, [event(content="1"), end]))
    evaluate(ws, endpoint.model(stream=True))
    assert (len(endpoint.seen), ws.value()) == (1, 100)


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize("text", ["\u00e9\u2028\x85", "x" * (2 << 20)], ids=["Unicode", "2 MB"])
def test_a_stream_however_it_is_labelled_and_cut(ws, serve, line_end, text):
    body = (b": ping\n\n" + event(content=f"{text}1") + event("stop")).replace(b"\n", line_end)
    cut = body.index(text.encode()) + 1
    label = {"Content-Type": "text/plain; charset=latin-1"}
    endpoint = serve(Raw(200, [body[:cut], 0.05, body[cut:]], label))
    evaluate(ws, endpoint.model(stream=True))
    assert len(endpoint.seen) == 1 and f"{text}1" in ws.lines("responses")[0].values()


@pytest.mark.parametrize("tail", ["/", "#", "?", "//chat/completions"])
def test_an_address_as_it_was_pasted(ws, endpoint, tail):
    evaluate(ws, endpoint.model(base_url=endpoint.url + tail))
    assert endpoint.seen[0].path == "/v1/chat/completions"


def test_a_request_has_a_host_and_a_length_and_says_nothing_of_this_machine(ws, endpoint):
    evaluate(ws, endpoint.model())
    headers = endpoint.seen[0].headers
    assert headers["host"] in endpoint.url and headers["content-type"] == "application/json"
    assert "content-length" in headers and "transfer-encoding" not in headers
    assert platform.system() not in headers.values()


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    """A certificate that signs itself, and its key."""
    folder = tmp_path_factory.mktemp("tls")
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -days 2 -addext"
    names = ["subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*command.split(), *names], check=True, capture_output=True)
    return certificate, key


@pytest.fixture(params=[Endpoint, Batches])
def server(request):
    yield (started := request.param().start())
    started.stop()


def over_tls(server, **more):
    return server.model(base_url=server.url.replace("http", "https"), **more)


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", *certificates.AUTHORITIES])
def test_an_authority_of_ones_own(ws, serve, server, authority, monkeypatch, capsys, variable):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*authority)
    server.get_request = lambda: (context.wrap_socket(server.socket.accept()[0], True), ("", 0))
    with pytest.raises(BenchtrailError, match=r"(?s)not trusted \(self.signed.*in SSL_CERT_FILE"):
        evaluate(ws, over_tls(server))
    assert "retrying" not in capsys.readouterr().err
    monkeypatch.setenv(variable, "gone.pem")
    with pytest.raises(BenchtrailError, match=f"unset {variable}"):
        evaluate(ws, over_tls(server))
    evaluate(ws, serve().model())  # plain HTTP needs none
    monkeypatch.setenv(variable, str(authority[0]))
    evaluate(ws, over_tls(server))
    assert ws.value() == 100


def test_a_swapped_checkpoint_is_seen_behind_ones_own_authority(
    ws, endpoint, authority, monkeypatch
):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*authority)
    endpoint.get_request = lambda: (context.wrap_socket(endpoint.socket.accept()[0], True), ("", 0))
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(authority[0]))
    endpoint.roots = {"m": "/runs/100"}
    evaluate(ws, over_tls(endpoint))
    endpoint.roots = {"m": "/runs/200"}
    with pytest.raises(BenchtrailError, match="now serves m from /runs/200"):
        evaluate(ws, over_tls(endpoint), 2)


def test_https_to_a_port_that_speaks_http(ws, server):
    server.finish_request = lambda peer, _: peer.recv(9999) and peer.sendall(cut_short(400))
    with pytest.raises(BenchtrailError, match="speaks plain HTTP"):
        evaluate(ws, over_tls(server))


@pytest.fixture
def proxy(serve, monkeypatch):
    """Loopback goes through a proxy too, and the environment names none."""
    for scope in ("http", "https", "all", "no"):
        monkeypatch.delenv(f"{scope}_proxy", raising=False)
        monkeypatch.delenv(f"{scope.upper()}_PROXY", raising=False)
    monkeypatch.setattr(connection, "is_loopback", lambda url: False)
    return f"me:hunter2@127.0.0.1:{serve().server_port}"


@pytest.mark.parametrize("scheme", ["socks5", "socks5h", "socks4"])
def test_a_socks_proxy_is_refused_by_name(ws, server, proxy, monkeypatch, scheme):
    monkeypatch.setenv("ALL_PROXY", f"{scheme}://{proxy}")
    with pytest.raises(BenchtrailError, match=f"ALL_PROXY names a {scheme} proxy") as raised:
        evaluate(ws, server.model())
    assert "hunter2" not in str(raised.value)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    evaluate(ws, server.model())
    assert ws.value() == 100


@pytest.mark.parametrize(("status", "words"), [(407, "wants a login"), (502, "no connection .502")])
def test_a_proxy_that_refuses_the_tunnel(ws, server, proxy, monkeypatch, status, words):
    monkeypatch.setattr(Handler, "do_CONNECT", lambda self: self.send_error(status), raising=False)
    monkeypatch.setenv("HTTPS_PROXY", proxy)
    with pytest.raises(BenchtrailError, match=words) as raised:
        evaluate(ws, over_tls(server, retries=0, outage_timeout=0))
    assert "hunter2" not in str(raised.value)
