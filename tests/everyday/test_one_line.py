import os
import shutil
import signal
import socket
import subprocess
import threading

import pytest

import benchtrail
from benchtrail import BenchtrailError

from support.endpoint import error
from support.workspace import Workspace, wait_until


@pytest.fixture
def line(endpoint, tmp_path):
    Workspace(tmp_path).quiz(6)
    options = {"benchmark": "custom", "source": tmp_path / "quiz/questions.jsonl"}
    options |= {"base_url": endpoint.url, "dir": tmp_path / "runs"}
    return lambda model, **more: benchtrail.evaluate(model=model, **options | more)


@pytest.mark.slow
def test_only_the_named_model_is_asked_and_a_failure_leaves_no_trace(line, endpoint, capsys):
    first = line("org/a", limit=2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(BenchtrailError, match="no connection"):
            line("typo", limit=2, base_url=f"http://127.0.0.1:{closed.getsockname()[1]}/v1")
    assert line("b", limit=4).models["label"].to_list() == ["b"]
    assert "lack replies now: questions/org-a" in capsys.readouterr().err
    assert line("b", limit=2).models["label"].to_list() == ["b", "org/a"]
    assert [seen.body["model"] for seen in endpoint.seen] == ["org/a"] * 2 + ["b"] * 4
    assert first.samples["response"].to_list() == ["Answer: 1"] * 2


def scores(results):
    rows = results.summary.filter(metric="accuracy", slice="all")
    return dict(rows["model", "value"].rows())


@pytest.mark.slow
def test_a_new_name_or_revision_at_one_address_is_a_new_model(line, endpoint):
    endpoint.roots = {"policy": "/runs/100"}
    line("policy", name="step-100")
    endpoint.roots, endpoint.answer = {"policy": "/runs/200"}, "Answer: 2"
    for _ in range(2):
        assert scores(line("policy", name="step-200")) == {"step-100": 100, "step-200": 0}
    assert len(endpoint.take()) == 12
    endpoint.answer = "Answer: 1"
    assert scores(line("policy", name="step-200", revision="again"))["step-200"] == 100
    endpoint.take()
    assert scores(line("policy", name="step-200"))["step-200"] == 100 and not endpoint.seen


def test_a_new_name_gets_no_reply_of_a_run_that_failed(line, endpoint):
    endpoint.answer = lambda seen: error(400, "too long") if "Q0" in seen.text else "Answer: 1"
    with pytest.raises(BenchtrailError):
        line("policy", name="step-100")
    endpoint.answer = "Answer: 2"
    assert scores(line("policy", name="step-200")) == {"step-200": 0}


def test_an_earlier_table_that_was_deleted_is_left_out(line, tmp_path):
    line("m")
    other = (tmp_path / "quiz/questions.jsonl").rename(tmp_path / "quiz/other.jsonl")
    assert set(line("m", source=other).summary["benchmark"]) == {"other"}


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"base_url": None}, "--base-url"),
        ({"base_url": "localhost"}, "write a full address"),
        ({"benchmark": "mmu"}, "Did you mean 'mmmu'"),
        ({"limit": 0}, "limit"),
    ],
)
def test_a_wrong_option_writes_nothing(line, tmp_path, options, words):
    with pytest.raises(BenchtrailError, match=words):
        line("m", **options)
    assert not (tmp_path / "runs").exists()


def test_a_project_is_left_alone_and_shares_its_replies(ws, endpoint):
    ws.configure(benchmarks=ws.quiz(), models={"m": endpoint.model()}).evaluate()
    ws.commit()
    line = ["run", "--model", "m", "--base-url", endpoint.url, "--benchmark", "custom"]
    line += ["--source", "quiz/questions.jsonl"]
    assert "100.0" in ws.call("benchtrail", *line)
    assert len(endpoint.seen) == 3
    assert "left alone" in ws.benchtrail(*line, "--dir", ".", status=3)
    assert ws.call("git", "status", "--porcelain") == ""
    ws.edit("benchtrail-run/config/config.yaml", "models:", "max_requests: 5\nmodels:")
    assert "was edited" in ws.benchtrail(*line, status=3)


@pytest.mark.slow
def test_a_folder_made_inside_a_workspace_moves_with_it(ws, endpoint, tmp_path):
    ws.configure(benchmarks=(quiz := ws.quiz()), models={"m": endpoint.model()})
    line = ["run", "--model", "m", "--base-url", endpoint.url, "--benchmark", "custom"]
    ws.call("benchtrail", *line, "--source", "quiz/questions.jsonl")
    assert "go to benchtrail-run/" in ws.benchtrail("table", status=3)
    inner = Workspace(ws / "benchtrail-run")
    for command in (["log"], ["diff", "HEAD"]):
        assert "Run `benchtrail init .`" in inner.benchtrail(*command, status=3)

    assert "It shares the journal" in ws.benchtrail("init", "benchtrail-run")
    moved = Workspace(ws.root.rename(tmp_path / "moved") / "benchtrail-run")
    shutil.rmtree(moved / "results/responses")
    assert moved.quiz() == quiz
    moved.configure(benchmarks=quiz, models={"m": endpoint.model()}).evaluate()
    assert (moved.value(), len(endpoint.seen)) == (100, 3)


def test_a_journal_that_links_to_nothing_is_named(ws, endpoint, tmp_path):
    ws.configure(benchmarks=ws.quiz(), models={"m": endpoint.model()})
    (ws / ".benchtrail/journal").symlink_to(tmp_path / "gone")
    assert "gone, which is gone" in ws.snakemake(status=1) and not endpoint.seen
    (ws / ".benchtrail/journal").unlink()
    ws.evaluate()
    assert ws.value() == 100


def test_a_table_that_needs_a_key_of_the_config_points_to_init(line, tmp_path):
    (tmp_path / "words.csv").write_text("question,answer\nOne?,1\n")
    with pytest.raises(BenchtrailError, match=r"(?s)text_only.*`benchtrail init .*runs`"):
        line("m", source=tmp_path / "words.csv")


def test_killing_the_command_ends_its_run(endpoint, tmp_path):
    Workspace(tmp_path).quiz(20)
    released = threading.Event()
    endpoint.answer = lambda _: released.wait(60) and "Answer: 1"
    line = f"benchtrail run --model m --base-url {endpoint.url} --benchmark custom --concurrency 2"
    command = [*line.split(), "--source", "quiz/questions.jsonl"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as process:
        wait_until(lambda: len(endpoint.seen) == 2)
        os.kill(process.pid, signal.SIGKILL)
    here = Workspace(tmp_path)
    wait_until(lambda: not here.benchtrail("status", "--json")["running"])
    wait_until(lambda: "in flight" in next(tmp_path.glob("*/logs/send/*/*.log")).read_text())
    released.set()
    wait_until(lambda: here.benchtrail("status", "--json")["cells"][0]["answered"] == 2)
    assert len(endpoint.seen) == 2
