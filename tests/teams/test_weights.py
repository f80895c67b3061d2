"""Weights are an input."""

import shutil
import sys

import pytest

from benchtrail.core import hashing
from benchtrail.core.errors import BenchtrailError
from benchtrail.core.hashing import hash_file
from benchtrail.inference import weights

from support.workspace import serve_command

PASSES = "Every number follows"


def trained(ws, content):
    ws.write("ckpt/config.json", "{}")
    ws.write("ckpt/shards/model.safetensors", content)
    return ws


@pytest.fixture
def author(team, endpoint):
    first = trained(team.first, "one")
    first.write(".gitignore", (first / ".gitignore").read_text() + "/ckpt\n")
    first.publish(benchmarks=first.quiz(), models={"m": endpoint.model(weights="ckpt")})
    assert len(endpoint.take()) == 3
    return first


def digest_in_trace(ws):
    chain = ws.benchtrail("trace", "quiz", "m", "--json")["chain"]
    return next(link["facts"]["weights"] for link in chain if link["title"] == "replies")


@pytest.mark.slow
def test_a_served_folder_that_is_overwritten_in_place(ws):
    def requests():
        return (ws / "notes").read_text().count("request")

    model = {"model": "ckpt", "serve": serve_command(ws / "notes")}
    trained(ws, "one").configure(benchmarks=ws.quiz(), models={"m": model}).call("dvc", "repro")
    ws.commit("v1")
    before = digest_in_trace(ws)
    assert "weights changed" in trained(ws, "two").benchtrail("audit", status=1)
    ws.snakemake()
    assert requests() == 6
    (kept,) = ws.benchtrail("diff", "v1", "--json")["unchanged"]
    assert kept["causes"] == ["model"]
    assert kept["reasons"] == [f"the weights changed ({before[:12]} → {digest_in_trace(ws)[:12]})"]
    trained(ws, "one").evaluate()
    assert requests() == 6


def test_only_content_counts_and_it_is_read_once(author, endpoint, monkeypatch):
    author.write("ckpt/.cache/download.lock", "x")
    (author / "ckpt").rename(author / "moved")
    author.configure(models={"m": endpoint.model(weights="moved")}).evaluate()
    read = []
    monkeypatch.setattr(hashing, "hash_file", lambda p, *_: read.append(str(p)) or hash_file(p))
    assert (author.evaluate(), endpoint.take()) == ([], [])
    assert PASSES in author.benchtrail("audit")
    assert [path for path in read if "moved" in path] == []


def test_a_colleague_needs_them_only_to_send(team, author, endpoint):
    clone = team.join()
    assert PASSES in clone.benchtrail("audit")
    clone.edit("quiz/questions.jsonl", '"answer": "1"', '"answer": "2"')
    clone.evaluate()
    assert (clone.value(), digest_in_trace(clone)) == (66.6667, digest_in_trace(author))
    with pytest.raises(BenchtrailError, match="are not on this machine"):
        clone.configure(benchmarks=clone.quiz(4)).evaluate()
    with pytest.raises(BenchtrailError, match=r"models\.m\.weights: there are no weights at typo"):
        clone.configure(models={"m": endpoint.model(weights="typo")}).evaluate()
    assert endpoint.take() == []


def test_a_judges_weights_count(ws, endpoint):
    endpoint.answer, judges = "VERDICT: yes", {"j": endpoint.model("j", weights="j.gguf")}
    ws.configure(benchmarks=ws.quiz(scorer="judge", judge="j"), judges=judges)
    for content, requests in (("one", 6), ("two", 3), ("one", 0)):
        ws.write("j.gguf", content)
        ws.configure(models={"m": endpoint.model()}).evaluate()
        assert len(endpoint.take()) == requests
    assert hash_file(ws / "j.gguf") in ws.benchtrail("trace", "quiz", "m")


def test_weights_among_a_commands_arguments(ws):
    for name in ("a b.gguf", "proj.gguf", "lora/adapter.safetensors", "logs/x.log", "t.jinja"):
        ws.write(name, name)
    command = "run -m 'a b.gguf' --mmproj=proj.gguf --lora mine=lora t.jinja logs . --port {port}"
    ws.configure(benchmarks=ws.quiz(), models={"m": {"model": "name", "serve": command}})
    found = weights.paths((project := ws.project()).config.models["m"], project.workspace)
    assert [path.name for path in found] == ["a b.gguf", "proj.gguf", "lora"]


def test_weights_that_change_while_the_server_starts(ws):
    overwrite = f"{sys.executable} -c \"open('ckpt/config.json', 'w').write('new')\""
    model = {"model": "ckpt", "serve": f"{overwrite}; {serve_command(ws / 'notes')}"}
    with pytest.raises(BenchtrailError, match="changed during the run"):
        trained(ws, "one").configure(benchmarks=ws.quiz(), models={"m": model}).evaluate()
    assert "request" not in (ws / "notes").read_text()


def test_replies_that_name_no_weights_go_to_the_first_that_are_seen(team, endpoint, capsys):
    def model(temperature, **more):
        return {"m": endpoint.model(params={"temperature": temperature}, **more)}

    first = trained(team.first, "one")
    first.publish(benchmarks=first.quiz(), models=model(0)).publish(models=model(1))
    summary = first.summary()
    endpoint.take()
    assert PASSES in first.configure(models=model(1, weights="ckpt")).benchtrail("audit")
    first.publish()
    assert "taken to come from the present ones" in capsys.readouterr().err
    assert (first.summary(), endpoint.take()) == (summary, [])
    trained(first, "two").publish()
    assert len(endpoint.take()) == 3

    clone = team.join()
    trained(clone, "three").configure(models=model(0, weights="ckpt")).evaluate()
    assert len(endpoint.take()) == 3
    trained(clone, "one").evaluate()
    assert endpoint.take() == []
    assert "taken to come" not in capsys.readouterr().err

    shutil.rmtree(first / "results/receipts")  # the journal remembers for an older checkout
    first.git("checkout", "-q", "HEAD~2", "--", "results", "dvc.lock")
    trained(first, "four").pull().evaluate()
    assert len(endpoint.take()) == 3

    late = team.join()  # and Git's history remembers for a clone that goes back
    late.git("checkout", "-q", "HEAD~2")
    trained(late, "five").pull().configure(models=model(1, weights="ckpt")).evaluate()
    assert len(endpoint.take()) == 3


def test_a_variable_in_the_command_is_expanded(ws, monkeypatch):
    monkeypatch.setenv("CKPT", str(ws.write("v.gguf", "one")))
    ws.configure(benchmarks=ws.quiz(), models={"m": {"model": "v", "serve": "run $CKPT {port}"}})
    project = ws.project()
    assert weights.paths(project.config.models["m"], project.workspace) == [ws / "v.gguf"]


def test_a_clone_with_only_the_small_files_has_no_weights(team, author, endpoint):
    (clone := team.join()).write("ckpt/config.json", "{}")
    assert PASSES in clone.benchtrail("audit")
    with pytest.raises(BenchtrailError, match="are not on this machine"):
        clone.configure(benchmarks=clone.quiz(4)).evaluate()
