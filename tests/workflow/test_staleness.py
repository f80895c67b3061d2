"""Never stale, never paid twice: real Snakemake, DVC and Git, with the requests counted."""

import os
import re
import shutil

import pytest

from benchtrail.core import dvc_internals, workspace
from benchtrail.core.files import names_under
from benchtrail.core.run import Run

from support import ROOT
from support.endpoint import Endpoint, error
from support.workspace import SNAKEMAKE, picture


def jobs_run(ws, *command, **options):
    """Runs Snakemake with these arguments, or else `dvc`."""
    (ws.call if "dvc" in command else ws.snakemake)(*command, **options)
    return jobs_of_last_run(ws)


def jobs_of_last_run(ws):
    return Run.latest(workspace.Workspace(ws.root)).done()


@pytest.fixture(scope="module")
def original(empty_workspace, tmp_path_factory):
    """Two models on three questions: run, committed as v1, and pushed."""
    home, endpoint = tmp_path_factory.mktemp("published"), Endpoint().start()
    ws = empty_workspace.copy(home / "ws")
    ws.configure(benchmarks=ws.quiz(), models={name: endpoint.model(name) for name in "ab"})
    ws.call("dvc", "remote", "add", "-d", "store", str(home / "remote"))
    ws.call("dvc", "repro")
    ws.call("dvc", "push")
    ws.commit("v1")
    assert len(endpoint.take()) == 6
    yield ws, endpoint
    endpoint.stop()


@pytest.fixture
def endpoint(original):
    original[1].answer = "Answer: 1"
    original[1].take()
    return original[1]


@pytest.fixture
def ws(original, tmp_path):
    return original[0].copy(tmp_path / "ws")


@pytest.fixture
def clone(original, tmp_path):
    return original[0].clone(tmp_path / "clone")


@pytest.mark.slow
@pytest.mark.parametrize("command", [("dvc", "repro"), SNAKEMAKE])
def test_a_fresh_clone_restores_what_the_receipts_record_and_pays_nothing(clone, endpoint, command):
    clone.call(*SNAKEMAKE, "--dry-run")
    assert not (clone / "results/responses/quiz/a.jsonl").exists()
    clone.call(*command)
    assert jobs_of_last_run(clone) <= {"page"} and endpoint.take() == []
    assert clone.call("git", "status", "--short") == ""
    assert "Every number follows" in clone.benchtrail("audit")


def test_a_clone_without_the_remote_buys_nothing_unless_told_to(clone, endpoint, tmp_path):
    clone.call("dvc", "remote", "modify", "--local", "store", "url", str(tmp_path / "gone"))
    lock = (clone / "dvc.lock").read_bytes()
    clone.call(*SNAKEMAKE, "results/prompts/quiz.jsonl")
    assert "cannot be reached" in clone.snakemake(status=1)
    assert endpoint.take() == [] and (clone / "dvc.lock").read_bytes() == lock
    clone.snakemake(BENCHTRAIL_REPAY="1")
    assert len(endpoint.take()) == 6


@pytest.mark.slow
def test_an_old_version_costs_nothing(ws, endpoint):
    ws.config["models"]["a"]["params"] = {"temperature": 0.7}
    ws.configure().call("dvc", "repro")
    ws.commit("v2")
    assert len(endpoint.take()) == 3
    ws.call("git", "checkout", "-q", "v1")
    ws.snakemake()  # replayed from the journal
    assert ws.call("git", "status", "--short") == ""
    ws.call("git", "checkout", "-q", "v2")
    shutil.rmtree(ws / ".benchtrail")
    ws.call("dvc", "checkout", "--force")
    assert jobs_run(ws) == set()
    assert endpoint.take() == []


def test_an_edited_config_reruns_only_its_cells_without_any_local_state(clone, endpoint):
    clone.call("dvc", "pull")
    clone.config["models"]["b"]["params"] = {"max_tokens": 64}
    ran = jobs_run(clone.configure(), "dvc", "repro")
    assert ran == {"infer/quiz/b", "score/quiz/b", "report", "page"}
    assert [seen.body["model"] for seen in endpoint.take()] == ["b"] * 3


def test_edited_code_reruns_the_steps_and_buys_nothing(ws, endpoint, tmp_path):
    for folder in ("src", "rules", "scripts", "config"):
        shutil.copytree(ROOT / folder, tmp_path / "edited" / folder)
    shutil.copy(ROOT / "Snakefile", tmp_path / "edited")
    package = tmp_path / "edited/src/benchtrail"
    scorer = package / "benchmarks" / "custom" / "score.py"
    scorer.write_text(scorer.read_text() + "\n\ndef score(*_):\n    return Score(0, None)\n")
    ran = jobs_run(ws, PYTHONPATH=str(package.parent))
    assert ran >= {"score/quiz/a", "score/quiz/b", "report"}
    assert ws.value(model="a") == 0
    assert endpoint.take() == []


def test_an_edited_reference_rescores_for_free_whatever_its_size_and_time(ws, endpoint):
    assert jobs_run(ws) == set()  # fills the memo of hashes
    before = (ws / "quiz/questions.jsonl").stat()
    ws.edit("quiz/questions.jsonl", '"answer": "1"', '"answer": "2"')
    os.utime(ws / "quiz/questions.jsonl", ns=(before.st_atime_ns, before.st_mtime_ns))
    os.utime(ws / "results/summary.csv", (4e9, 4e9))
    ws.snakemake()
    assert ws.value(model="a") == 66.6667
    assert endpoint.take() == []


def test_an_edited_image_costs_one_request_a_model_despite_an_older_time(ws, endpoint):
    os.utime(ws.write("quiz/1.png", picture(200)), (1e9, 1e9))
    ws.snakemake()
    assert sorted(seen.body["model"] for seen in endpoint.take()) == ["a", "b"]


def test_an_added_model_runs_only_its_own_cells(ws, endpoint):
    ws.config["models"]["c"] = endpoint.model("c")
    assert jobs_run(ws.configure()) == {"infer/quiz/c", "score/quiz/c", "report"}
    assert len(endpoint.take()) == 3


def test_renaming_costs_nothing_even_in_a_clone(clone, endpoint):
    clone.call("dvc", "pull")
    clone.config["models"]["renamed"] = clone.config["models"].pop("a") | {"concurrency": 2}
    clone.config["benchmarks"] = {"exam": clone.config["benchmarks"]["quiz"]}
    clone.configure().snakemake()
    assert endpoint.take() == []
    assert {(row["benchmark"], row["model"]) for row in clone.summary()} == {
        ("exam", "b"),
        ("exam", "renamed"),
    }
    assert clone.benchtrail("audit")


@pytest.mark.slow
def test_a_forced_replay_leaves_git_clean(clone, endpoint):
    clone.call("dvc", "pull")
    assert len(jobs_run(clone, "--forceall")) == 8
    clone.call("dvc", "repro")
    assert endpoint.take() == []
    assert clone.call("git", "status", "--short") == ""


@pytest.mark.slow
def test_the_checked_out_replies_win_over_ones_own(ws, clone, endpoint):
    endpoint.answer = "Answer: 2"
    clone.call("dvc", "remote", "modify", "--local", "store", "url", str(clone / "gone"))
    clone.snakemake(BENCHTRAIL_REPAY="1")
    assert clone.value(model="a") == 0
    (clone / ".dvc/config.local").unlink()
    clone.call("git", "checkout", ".")
    clone.call("dvc", "pull", "--force")
    clone.snakemake("--forceall")
    assert (clone / "results/summary.csv").read_bytes() == (ws / "results/summary.csv").read_bytes()


@pytest.mark.slow
def test_the_pulled_copy_serves_for_an_absent_folder(clone, endpoint):
    clone.call("dvc", "pull")
    shutil.rmtree(clone / "quiz")
    assert "quiz is absent" in clone.snakemake("--forceall")
    assert clone.call("git", "status", "--short", "results") == ""
    clone.config["benchmarks"]["quiz"]["source"] = "qiuz"
    assert "there is no folder qiuz" in clone.configure().snakemake(status=1)


@pytest.mark.slow
def test_overrides_on_the_command_line_count(ws, endpoint):
    ws.snakemake("--config", "benchmarks={quiz: {limit: 2}}")
    assert ws.row(model="a")["n"] == "2"
    ws.snakemake()
    assert ws.call("git", "status", "--short") == ""
    assert endpoint.take() == []


def test_a_bad_config_is_refused_in_one_line(ws):
    ws.edit("config/config.yaml", "base_url", "baseurl")
    last = ws.snakemake(status=1).strip().split("\n")[-1]
    assert re.fullmatch(
        r"config/config.yaml:\d+: models.a.baseurl: .* Did you mean 'base_url'\?", last
    )


@pytest.mark.slow
def test_dvc_experiments_diffs_and_plots(ws, endpoint):
    endpoint.answer = "Answer: 2"
    warmer = "config/config.yaml:+models.a.params.temperature=0.5"
    ws.call("dvc", "exp", "run", "--temp", "-n", "warm", "-S", warmer)
    assert len(endpoint.take()) == 3
    (change,) = ws.benchtrail("diff", "v1", "warm", "--json")["changes"]
    assert (change["reasons"], change["lost"]) == (["temperature 0 → 0.5"], ["q0", "q1", "q2"])
    ws.call("dvc", "exp", "run", "-S", warmer)
    assert endpoint.take() == []
    assert re.search(r"quiz.test.a.accuracy\s+100.0\s+0.0", ws.call("dvc", "metrics", "diff"))
    assert "models.a.params.temperature" in ws.call("dvc", "params", "diff")
    plot = ws.call("dvc", "plots", "diff", "--show-vega", "--targets", "results/summary.csv")
    assert all(part in plot for part in ('"rev": "HEAD"', '"rev": "workspace"', '"ci_low"'))


def test_a_damaged_receipt_does_not_get_past_the_guard(ws, endpoint):
    shutil.rmtree(ws / ".benchtrail")
    ws.edit("results/receipts/infer/quiz/a.json", "{", "<<<<<<< HEAD\n{")
    assert "Restore them with Git" in ws.snakemake(status=1)
    assert endpoint.take() == []


def test_a_failed_job_leaves_the_published_replies_and_no_page_that_should_be_withheld(
    ws, endpoint
):
    published = (ws / "results/responses/quiz/a.jsonl").read_bytes()
    endpoint.answer = lambda seen: (
        error(400, "no temperature") if seen.body["temperature"] == 1 else "1"
    )
    first = ws.config["models"]["a"]
    models = {
        name: first | {"params": {"temperature": t}} for name, t in (("a", 1), ("b", 2), ("c", 3))
    }
    ws.configure(models=models, report={"publish": True}).snakemake(status=1)
    # One refusal does not stop its twins.
    assert {"score/quiz/b", "score/quiz/c"} <= jobs_of_last_run(ws)
    assert (ws / "results/responses/quiz/a.jsonl").read_bytes() == published
    assert not (ws / "results/report").exists()


def test_what_follows_a_forced_job_reruns(ws):
    assert "report" in jobs_run(ws, "--forcerun", "infer")


@pytest.mark.parametrize("target", ["results/summary.csv", "results/responses/quiz/a.jsonl"])
def test_a_colleague_goes_on_after_snakemake_a_commit_and_a_push(ws, endpoint, tmp_path, target):
    ws.config["models"]["a"]["params"] = {"temperature": 0.3 + len(target) / 1000}
    assert "dvc.lock" not in ws.configure().call(*SNAKEMAKE, target)
    assert dvc_internals.is_recorded(ws.root) and len(endpoint.take()) == 3
    ws.commit()
    ws.call("dvc", "push")
    colleague = ws.clone(tmp_path / "colleague")
    colleague.call("dvc", "pull")
    assert colleague.lines("responses", "quiz/a") == ws.lines("responses", "quiz/a")
    colleague.snakemake()
    assert endpoint.take() == [] and "Every number follows" in colleague.benchtrail("audit")


def test_a_run_with_nothing_to_do_records_what_dvc_lacks(ws):
    ws.config["models"]["a"]["label"] = "A"
    ws.configure().evaluate()
    assert not dvc_internals.is_recorded(ws.root)
    assert "Nothing to be done" in ws.snakemake()
    assert dvc_internals.is_recorded(ws.root)


@pytest.mark.parametrize("edit", ["prompt", "table", "image", "benchmark"])
def test_a_plan_changes_no_result(ws, edit):
    def results():
        return {name: (ws / "results" / name).read_bytes() for name in names_under(ws / "results")}

    before, to_send = results(), {"prompt": 6, "table": 2, "image": 2, "benchmark": 6}[edit]
    quiz = ws.config["benchmarks"]["quiz"]
    if edit == "table":
        ws.edit("quiz/questions.jsonl", "Q1?", "Q9?")
    elif edit == "image":
        ws.write("quiz/1.png", picture(9))
    else:
        ws.config["benchmarks"]["quiz" if edit == "prompt" else "new"] = quiz | {
            "prompt": "{question}!"
        }
    assert ws.configure().benchtrail("plan", "--json")["to_send"] == to_send
    assert results() == before
