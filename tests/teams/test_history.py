"""A reply that anyone pushed is never bought again."""

import os
import shutil
import signal
import threading

import pytest

from benchtrail.core.errors import BenchtrailError

from support.endpoint import error
from support.workspace import wait_until

PASSES = "Every number follows"


def at(endpoint, temperature, **more):
    return {"m": endpoint.model(params={"temperature": temperature}, **more)}


@pytest.fixture
def author(team, endpoint):
    """Has published at temperature 0, and then at 0.7."""
    endpoint.answer = lambda seen: f"Answer: {1 + round(seen.body['temperature'])}"
    team.first.publish(benchmarks=team.first.quiz(5), models=at(endpoint, 0))
    team.first.publish(models=at(endpoint, 0.7))
    assert len(endpoint.take()) == 10
    return team.first


def test_a_setting_taken_back_in_a_clone(team, author, endpoint):
    clone = team.join().configure(models=at(endpoint, 0))
    plan = clone.benchtrail("plan", "--json")
    assert (plan["answered"], plan["to_send"]) == (5, 0)
    shutil.rmtree(clone / ".benchtrail")
    clone.call("dvc", "repro")
    assert (clone.value(), endpoint.take()) == (100, [])
    assert PASSES in clone.benchtrail("audit")


def test_a_branch_that_was_never_fetched_under_other_names_with_a_judge(team, author, endpoint):
    clone, judged = team.join(), author.quiz(5, scorer="judge", judge="j")["quiz"]
    endpoint.answer, judges = "VERDICT: yes", {"j": endpoint.model("j")}
    author.git("checkout", "-q", "-b", "idea")
    author.publish(benchmarks={"a": judged}, models=at(endpoint, 0.3), judges=judges)
    assert len(endpoint.take()) == 10
    models = {"renamed": at(endpoint, 0.3)["m"]}
    clone.configure(benchmarks={"b": judged}, models=models, judges=judges).evaluate()
    assert (clone.value(), endpoint.take()) == (100, [])
    assert "idea" not in clone.git("branch", "--all")


def test_a_lock_that_was_committed_after_its_receipts(team, author, endpoint):
    author.configure(models=at(endpoint, 0.2)).evaluate()
    author.commit()
    author.configure(models=at(endpoint, 0.2) | {"n": endpoint.model("n")}).publish()
    author.publish(models=at(endpoint, 0.7))
    endpoint.take()
    team.join().configure(models=at(endpoint, 0.2)).evaluate()
    assert endpoint.take() == []


def test_history_never_outranks_ones_own_replies(team, author, endpoint, monkeypatch):
    clone, endpoint.answer = team.join(), "Answer: 1"
    clone.configure(models=at(endpoint, 0.2)).evaluate()
    endpoint.answer = "Answer: 2"
    author.publish(models=at(endpoint, 0.2))
    clone.configure(benchmarks=clone.quiz(6)).evaluate()
    assert clone.value() == 83.3333


def test_an_unreachable_remote_stops_only_what_it_may_answer(team, author, endpoint, monkeypatch):
    clone = team.join()
    team.remote.rename(team.remote.with_name("unmounted"))
    clone.configure(benchmarks=clone.quiz(4)).evaluate()  # a replay
    clone.configure(models=at(endpoint, 0.3)).evaluate()  # nobody has asked this
    assert len(endpoint.take()) == 4
    clone.configure(models=at(endpoint, 0))
    assert "remote cannot be reached" in clone.call("benchtrail", "plan")
    assert "Nothing was sent. DVC's remote cannot be reached" in clone.snakemake(status=1)
    assert endpoint.take() == []
    monkeypatch.setenv("BENCHTRAIL_REPAY", "1")
    clone.evaluate()
    assert len(endpoint.take()) == 4


def test_what_was_never_pushed_is_named_and_then_bought(team, author, endpoint, capsys):
    author.configure(models=at(endpoint, 0.2)).evaluate()
    author.dvc("commit", force=True)
    author.commit()
    author.git("push", "-q", "origin", "HEAD")
    endpoint.take()
    unpushed = team.join(pull=False)
    with pytest.raises(BenchtrailError, match="dvc push --all-commits"):
        unpushed.evaluate()
    author.publish(models=at(endpoint, 0.7))
    team.join().configure(models=at(endpoint, 0.2)).evaluate()
    assert "committed but never pushed" in capsys.readouterr().err
    assert len(endpoint.take()) == 5
    author.dvc("push", all_commits=True)
    unpushed.pull().evaluate()
    assert endpoint.take() == []


def test_a_shallow_clone_buys_nothing_until_it_has_the_history(team, author, endpoint):
    author.git("switch", "-qc", "warm")
    author.configure(models=at(endpoint, 0.1)).evaluate()
    author.publish()
    endpoint.take()
    clone = team.join("--depth=1").configure(models=at(endpoint, 0.1))
    with pytest.raises(BenchtrailError, match=r"Nothing was sent.*git fetch --unshallow"):
        clone.evaluate()
    clone.git("fetch", "-q", "--unshallow")  # which still follows one branch alone
    clone.evaluate()
    assert endpoint.take() == []


@pytest.mark.parametrize("remedy", ["fetch", "repay"])
def test_commits_that_cannot_be_fetched_stop_what_would_pay(
    team, author, endpoint, monkeypatch, remedy
):
    clone = team.join()
    origin = clone.git("remote", "get-url", "origin").strip()
    clone.git("remote", "set-url", "origin", str(team.home / "gone"))
    clone.configure(benchmarks=clone.quiz(4)).evaluate()
    endpoint.take()
    with pytest.raises(BenchtrailError, match=r"Nothing was sent\. Git's remote cannot be reached"):
        clone.configure(models=at(endpoint, 0.1)).evaluate()
    assert endpoint.take() == []
    if remedy == "fetch":
        clone.git("fetch", "-q", origin)
    else:
        monkeypatch.setenv("BENCHTRAIL_REPAY", "1")
    clone.evaluate()
    assert len(endpoint.take()) == 4


def test_replies_whose_receipt_is_lost_are_not_bought_again(ws, endpoint, capsys):
    ws.configure(benchmarks=ws.quiz(), models=at(endpoint, 0)).evaluate()
    shutil.rmtree(ws / ".benchtrail")
    (ws / "results/receipts/infer/quiz/m.json").unlink()
    ws.evaluate()
    assert len(endpoint.seen) == 3 and "replies are unchecked" in capsys.readouterr().err


def failing_on_one(seen):
    return error(400, "prompt is too long") if "Q3?" in seen.text else "Answer: 1"


@pytest.mark.slow
def test_an_unfinished_cell_is_handed_over(team, author, endpoint):
    endpoint.answer = failing_on_one
    said = author.configure(benchmarks=author.quiz(20), models=at(endpoint, 0.2)).call(
        "dvc", "repro", status=255
    )
    assert "benchtrail handover" in said
    author.call("sh", "-c", "dvc commit -f && dvc push && git add -A && git commit -qm Half")
    author.git("push", "-q", "origin", "HEAD")
    endpoint.take()
    endpoint.answer, colleague = "Answer: 1", team.join()
    colleague.call("dvc", "repro")
    assert [seen.text[:3] for seen in endpoint.take()] == ["Q3?"]
    assert (colleague.value(), list((colleague / "results").rglob("*.unfinished"))) == (100, [])
    assert PASSES in colleague.benchtrail("audit")


@pytest.mark.slow
def test_a_first_run_that_was_killed_is_handed_over(team, serve):
    release, first = threading.Event(), team.first
    endpoint = serve(lambda seen: (seen.number == 7 and not release.wait(60)) or "Answer: 1")
    first.configure(benchmarks=first.quiz(10), models=at(endpoint, 0, concurrency=1))
    running = first.launch()
    wait_until(lambda: len(endpoint.seen) == 8)
    os.killpg(running.pid, signal.SIGKILL)
    running.wait()
    release.set()
    first.benchtrail("handover")
    first.call("sh", "-c", "dvc push && git add -A && git commit -qm Half && git push origin HEAD")
    colleague = team.join(pull=False)
    colleague.call("sh", "-c", "dvc pull && dvc repro")
    assert (len(endpoint.seen), colleague.value()) == (8 + 3, 100)


def test_a_handover_on_a_branch_that_nobody_merged(team, author, endpoint):
    colleague, endpoint.answer = team.join(), failing_on_one
    author.git("checkout", "-q", "-b", "half")
    for limit in (2, 9):  # each run adds only what the one before lacks
        with pytest.raises(BenchtrailError):
            author.configure(models=at(endpoint, 0.2, max_requests=limit)).evaluate()
    files = (author / "results/responses").rglob("*.unfinished")
    assert sum(len(file.read_bytes().splitlines()) for file in files) == 4
    author.share()
    endpoint.take()
    endpoint.answer = "Answer: 1"
    colleague.configure(models=at(endpoint, 0.2)).evaluate()
    assert len(endpoint.take()) == 1


def test_a_run_in_an_unpulled_clone_keeps_a_retired_models_replies(team, endpoint):
    models = {name: endpoint.model(name) for name in ("m", "retired")}
    team.first.publish(benchmarks=team.first.quiz(), models=models)
    team.first.publish(models={"m": models["m"]})
    colleague = team.join(pull=False)
    colleague.snakemake()
    assert colleague.lines("responses", "quiz/retired") and not colleague.git("status", "-s")
