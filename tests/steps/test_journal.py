"""What is bought again, and what is not."""

import json
import os
import resource
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchtrail.core import records
from benchtrail.core.errors import BenchtrailError
from benchtrail.core.workspace import Workspace
from benchtrail.inference.journal import Journal
from benchtrail.inference.messages import Message, Text
from benchtrail.inference.requests import RequestFactory, Target

from support.workspace import SNAKEMAKE

ANY_TEXT = st.text(st.characters(exclude_categories=())).map(
    lambda text: json.loads(json.dumps(text))
)


@pytest.mark.parametrize(
    ("change", "requests"),
    [
        ({"model": "other"}, 3),
        ({"revision": "v2"}, 3),
        ({"deployment": "elsewhere"}, 3),
        ({"params": {"max_tokens": 64}}, 3),
        ({"overrides": {"quiz": {"system": "Be brief."}}}, 3),
        ({"overrides": {"quiz": {"prompt": "Say: {question}"}}}, 3),
        ({"overrides": {"quiz": {"params": {"seed": 1}}}}, 3),
        ({"params": {"max_tokens": 16.0, "temperature": 0.0}}, 0),
        ({"concurrency": 2, "retries": 1, "stream": True, "label": "M", "timeout": 9}, 0),
        ({"image_limits": {"max_side": 100}}, 0),
        ({"base_url": "http://127.0.0.1:9/v1"}, 0),
    ],
)
def test_what_the_key_covers(ws, endpoint, change, requests):
    model = endpoint.model(params={"max_tokens": 16}, deployment="lab")
    ws.configure(benchmarks=ws.quiz(), models={"m": model}).evaluate()
    endpoint.take()
    ws.configure(models={"renamed": model | change}).evaluate()
    assert len(endpoint.take()) == requests


def test_two_models_never_share_a_reply(ws, serve):
    ws.configure(benchmarks=ws.quiz(), models={n: serve(n).model() for n in "12"}).evaluate()
    assert (ws.value(model="1"), ws.value(model="2")) == (100, 0)


def test_a_larger_limit_buys_only_the_difference(ws, endpoint):
    for limit, bought in ((5, 5), (12, 7), (3, 0)):
        ws.configure(benchmarks=ws.quiz(30, limit=limit), models={"m": endpoint.model()}).evaluate()
        assert len(endpoint.take()) == bought
    assert ws.row()["data"].endswith("(limited to 3 of 30)")
    ws.configure(benchmarks=ws.quiz(30, samples=["q7", "q21"])).evaluate()
    assert [line["sample_id"] for line in ws.lines("scores")] == ["q7", "q21"]


def test_doubled_orphaned_and_torn_lines(ws, endpoint, capsys):
    ws.configure(benchmarks=ws.quiz(3), models={"m": endpoint.model(concurrency=1)}).evaluate()
    (segment,) = (ws / ".benchtrail/journal").rglob("*.jsonl")
    a, b, orphan = segment.read_bytes().splitlines(keepends=True)
    segment.write_bytes(a + a + b.replace(b"Answer: 1", b"Answer: 2") + orphan + b[:150])
    for stored in ("responses/quiz/m.jsonl", "receipts/infer/quiz/m.json"):
        (ws / "results" / stored).unlink()
    endpoint.take()
    ws.configure(benchmarks=ws.quiz(2)).evaluate()
    assert [seen.text[:2] for seen in endpoint.take()] == ["Q1"]
    assert (ws.row()["n"], ws.value()) == ("2", 100)
    assert "2 torn lines dropped" in capsys.readouterr().err


def test_a_journal_that_cannot_grow_stops_the_run_and_loses_nothing(ws, serve):
    endpoint = serve("x" * 50_000 + "\nAnswer: 1")
    ws.configure(benchmarks=ws.quiz(20), models={"m": endpoint.model(concurrency=1)}).benchtrail(
        "plan"
    )
    done = subprocess.run(
        SNAKEMAKE,
        cwd=ws.root,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000)),
    )
    assert (
        done.returncode == 1 and "Free some space" in done.stderr and "Traceback" not in done.stderr
    )
    assert 0 < len(endpoint.seen) < 20
    ws.evaluate()
    assert len(endpoint.seen) == 20


def test_a_newer_journal_is_refused_rather_than_bought_again(ws, endpoint):
    ws.configure(benchmarks=ws.quiz(1), models={"m": endpoint.model()}).evaluate()
    (segment,) = (ws / ".benchtrail/journal").rglob("*.jsonl")
    segment.write_text('{"format":2,"new":true}\n')
    with pytest.raises(BenchtrailError, match="Upgrade benchtrail"):
        ws.configure(models={"other": endpoint.model()}).evaluate()


def test_any_text_comes_back_from_the_journal(tmp_path, monkeypatch):
    monkeypatch.setenv("BENCHTRAIL_JOURNAL", os.fspath(tmp_path))
    writer = Journal()

    @given(ANY_TEXT)
    def check(text):
        key = f"{'0' * 12}-{records.digest(text)}"
        writer.add(key, {"response": text})
        assert Journal().get(key) == {"response": text}
        assert next(records.parse_lines([records.line(Text(text))], "file", Text)).text == text

    check()


@given(st.lists(st.tuples(ANY_TEXT, ANY_TEXT, st.integers(0, 2)), unique=True, max_size=8))
def test_different_requests_have_different_keys(requests):
    keys = {
        RequestFactory(Target("e", model, None, {})).chat([Message("user", text)], repeat).key
        for model, text, repeat in requests
    }
    assert len(keys) == len(requests)


def test_a_durable_note_is_synced_with_its_folder(tmp_path, monkeypatch):
    synced, journal = [], Journal(Workspace(tmp_path))
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append(os.fstat(descriptor).st_ino))
    journal.note("topic", "name", b"", durable=True)
    assert synced == [(journal.root / name).stat().st_ino for name in ("topic/name", "topic")]
