"""A request's key never changes, or an upgrade would buy its reply again."""

import json
import shutil
from pathlib import Path

import pytest

from benchtrail.config.schema import Model
from benchtrail.inference import embeddings
from benchtrail.inference.messages import Message
from benchtrail.inference.requests import RequestFactory, Target

from support import pinned

GOLDEN = json.loads(Path(__file__).with_name("keys.json").read_text())


def forget_replies(ws):
    for folder in ("responses", "judgements", "receipts/infer", "receipts/judge"):
        shutil.rmtree(ws / "results" / folder)
    shutil.rmtree(ws / ".benchtrail/journal")


def test_every_kind_of_request_keeps_its_key_and_its_body(ws, serve):
    endpoint = serve(pinned.answer)
    forget_replies(ws)
    for entry in (*ws.config["models"].values(), *ws.config["judges"].values()):
        if "base_url" in entry:
            entry |= {"base_url": endpoint.url, "shards": 1}
    ws.configure().evaluate()
    assert pinned.keys(ws) == GOLDEN["keys"]
    samples = [seen for seen in endpoint.seen if "messages" not in seen.body or not seen.is_witness]
    assert pinned.bodies(samples) == GOLDEN["bodies"]


@pytest.mark.parametrize(
    ("entry", "key"),
    [
        (
            {"base_url": "https://example.invalid/v1"},
            "60685794fd8e-ac8d69ca5dce29fd38312e6c37d458624d1e0943d11cb953a0fcc56527ad1353",
        ),
        (
            {"serve": "vllm serve {model} --port {port}", "revision": "r"},
            "4ccb763568c5-061c74b90e19724c45dedbaffba8f35c345781677b9131361ee53b54ecf029c1",
        ),
    ],
)
def test_an_address_and_a_command_keep_their_keys(entry, key):
    requests = RequestFactory(Target.from_config(Model(model="m", **entry)))
    assert requests.chat([Message("user", "é?")], 0).key == key


def test_a_local_similarity_keeps_its_key():
    work = embeddings.similarity(None, "x", {"local": "x", "revision": None}, ["a", "b"])
    assert work.key == (
        "11291826e731-f1289eb3b664817840185fd0a0b338b78e088dd085c55e0372b4604a8a1c4dfc"
    )
