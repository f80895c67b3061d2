"""A Hub model that is served without a `revision`."""

import shutil

import pytest

from support.hub import Hub
from support.workspace import serve_command


@pytest.fixture
def hub(tmp_path, monkeypatch):
    (tmp_path / "hub").mkdir()
    hub = Hub(tmp_path / "hub").start()
    monkeypatch.setenv("HF_ENDPOINT", hub.url)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
    for name in ("HF_HUB_CACHE", "HF_HUB_OFFLINE", "HF_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    yield hub
    hub.stop()


def check(ws, arguments, status=0):
    """In a process of its own, since huggingface_hub reads its address once."""
    model = {"model": "org/model", "serve": f"{serve_command(ws / 'notes')} {arguments}"}
    ws.configure(benchmarks=ws.quiz(), models={"m": model})
    return " ".join(ws.call("benchtrail", "check", status=status).split())


def test_the_pinned_commit_is_served_after_main_has_moved(ws, hub):
    check(ws, "{revision}")
    assert hub.commit in (ws / "config/sources.lock").read_text()
    hub.commit = "b" * 40
    check(ws, "{revision}")
    assert "a" * 40 in (ws / "logs/check/m.server.log").read_text()
    assert (ws / "notes").read_text().count("request") == 2


def test_a_command_that_cannot_ask_for_the_pin_stops_when_main_moves(ws, hub):
    check(ws, "")
    hub.commit = "b" * 40
    assert f"Set `revision: {hub.commit}`" in check(ws, "", status=1)
    assert (ws / "notes").read_text().count("request") == 1


@pytest.mark.parametrize("remembered_by", ["journal", "git"])
def test_a_pin_that_is_moved_or_deleted_never_takes_over_stored_replies(ws, hub, remembered_by):
    model = {"model": "org/model", "serve": f"{serve_command(ws / 'notes')} {{revision}}"}
    ws.configure(benchmarks=ws.quiz(1), models={"m": model}).snakemake()
    if remembered_by == "git":
        ws.commit()
        shutil.rmtree(ws / ".benchtrail")
    first, hub.commit = hub.commit, "b" * 40
    ws.edit("config/sources.lock", first, hub.commit)
    assert f"Set `revision: {hub.commit}`" in " ".join(ws.snakemake(status=1).split())
    (ws / "config/sources.lock").unlink()
    check(ws, "{revision}")
    assert first in (ws / "logs/check/m.server.log").read_text()
