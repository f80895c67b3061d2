"""The real huggingface_hub client against a stand-in on loopback."""

import json
import shutil

import pytest

from benchtrail.benchmarks.nmr import sample

from support.hub import Hub


@pytest.fixture
def hub(ws, endpoint, tmp_path, monkeypatch):
    sample.draw(tmp_path / "upstream")
    hub = Hub(tmp_path / "upstream").start()
    monkeypatch.setenv("HF_ENDPOINT", hub.url)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
    for name in ("HF_HUB_CACHE", "HF_TOKEN", "HF_HUB_OFFLINE"):
        monkeypatch.delenv(name, raising=False)
    ws.configure(
        benchmarks={"nmr": {"source": "hub", "tasks": ["path_tracing"]}},
        models={"m": endpoint.model()},
    )
    yield hub
    hub.stop()


@pytest.fixture
def xet(hub, monkeypatch):
    """The real hf_xet, without retries of its own. It raises a bare RuntimeError."""
    pytest.importorskip("hf_xet")
    for name in ("HF_HUB_DISABLE_XET", "HF_XET_CACHE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HF_XET_CLIENT_RETRY_MAX_ATTEMPTS", "0")
    return hub.xet_refusals


def download(ws, status=0):
    return ws.call("benchtrail", "plan", status=status)


def test_load_benchmark_fetches_what_it_needs_and_pins_nothing(ws, hub):
    script = """
import benchtrail
(sample,) = benchtrail.load_benchmark("nmr", tasks="path_tracing", limit=1).samples
print(sample.images[0].mode)
"""
    assert "RGB" in ws.call("python", "-c", script)
    assert sum(name.endswith(".png") for name in hub.fetched) == 1
    assert not (ws / "config/sources.lock").exists()


@pytest.mark.slow
def test_only_needed_files_are_fetched_once_and_the_pin_holds_offline(ws, hub):
    nmr = ws.config["benchmarks"]["nmr"]
    ws.config["benchmarks"] = {"nmr": nmr | {"limit": 2}, "twin": nmr | {"type": "nmr", "limit": 2}}
    ws.configure().snakemake()
    assert len(hub.fetched) == 4
    assert ws.row(benchmark="nmr")["data"].startswith(f"hub@{'a' * 40} (limited to 2 of 6")
    hub.commit = "b" * 40  # upstream moves on
    download(ws.configure(benchmarks={"nmr": nmr}))
    assert len(hub.fetched) == len(set(hub.fetched)) == 8
    (pin,) = json.loads((ws / "config/sources.lock").read_text())["sources"].values()
    assert pin["commit"] == "a" * 40
    hub.requests = 0
    shutil.rmtree(ws / "results/data")
    download(ws)
    assert hub.requests == 0


def test_content_that_differs_from_its_pin_is_named(ws, hub, tmp_path):
    download(ws)
    rows = hub.folder / "path_tracing/test.jsonl"
    rows.write_text(rows.read_text().replace("The pairs are", "The pairs were", 1))
    shutil.rmtree(tmp_path / "hf")
    assert "does not match config/sources.lock:\n  path_tracing/test.jsonl" in download(ws, 3)


@pytest.mark.parametrize("method", ["HEAD", "GET"])
def test_a_rate_limit_is_waited_out(ws, hub, method):
    refusals = [(429, {"Retry-After": 1})]
    hub.refuse = lambda asked, name: (
        asked == method and "png" in name and refusals and refusals.pop()
    )
    download(ws)
    assert not refusals and len(hub.fetched) == len(set(hub.fetched)) == 8


@pytest.mark.parametrize("status", [429, 503])
def test_a_refusal_by_xet_is_waited_out(ws, hub, xet, status):
    xet.append(status)
    assert ("waiting 5 s" in download(ws)) == (status == 429)
    assert not xet and len(hub.fetched) == len(set(hub.fetched)) == 8


@pytest.mark.parametrize(("status", "tries"), [(400, 1), (503, 3)])
def test_a_lasting_refusal_by_xet_is_told_in_its_words(ws, xet, status, tries):
    xet += [status] * 9
    said = download(ws, 3)
    assert "hard_letters.png could not be fetched" in said and f"({status} " in said
    assert len(xet) == 9 - tries


@pytest.mark.slow
def test_a_partial_download_fails_by_name_and_resumes(ws, hub):
    hub.refuse = lambda method, name: "hard_letters" in name and (503, {})
    assert "path_sample_hard_letters.png could not be fetched" in download(ws, 3)
    assert not (ws / "results/data/nmr/benchtrail.sha256").exists()
    hub.refuse = lambda method, name: None
    download(ws)
    assert len(hub.fetched) == len(set(hub.fetched)) == 8


def test_a_limit_on_downloads_is_told_in_the_hubs_words(ws, hub):
    hub.refuse = lambda method, name: (402, {"X-Error-Message": "egress quota used"})
    assert "egress quota used" in download(ws, 3)


def test_a_gated_repo_and_a_wrong_revision_say_what_to_do(ws, hub):
    asked = []
    hub.refuse = lambda method, name: asked.append(name) or (401, {"X-Error-Code": "GatedRepo"})
    assert "Accept its terms" in (said := download(ws, 3)) and "HF_TOKEN" in said
    assert asked == ["manifest.json"]
    ws.config["benchmarks"]["nmr"]["revision"] = "no-such-branch"
    assert "no revision 'no-such-branch'" in download(ws.configure(), 3)
