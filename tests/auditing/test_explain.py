"""trace, diff and compare."""

import shutil

import pytest
import scipy.stats

from benchtrail.benchmarks.custom import CustomBenchmark
from benchtrail.core.hashing import hash_file


def changes(ws, *revisions, model="m"):
    found = ws.benchtrail("diff", *(revisions or ["v1"]), "--json")["changes"]
    return [change for change in found if (change["benchmark"], change["model"]) == ("quiz", model)]


def test_trace_goes_from_the_number_to_the_data(ws):
    said = ws.benchtrail("trace", "zerobench", "m")
    for path in (
        "scores/zerobench/m",
        "judgements/zerobench/m",
        "responses/zerobench/m",
        "prompts/zerobench",
    ):
        assert hash_file(ws / f"results/{path}.jsonl") in said
    assert all(
        part in said
        for part in (
            "judge_accuracy 100.0000",
            "zerobench, version 3",
            "served as: served",
            "temperature=0",
        )
    )


def test_trace_of_a_sample_at_an_older_version(ws):
    ws.edit("quiz/questions.jsonl", '"answer": "1"', '"answer": "9"')
    ws.evaluate()
    (old,) = ws.benchtrail("trace", "quiz", "m", "--sample", "q0", "--rev", "v1", "--json")[
        "samples"
    ]
    assert (old["reference"], old["extracted"], old["score"]) == ("1", "1", 1)
    assert old["messages"][0]["content"][0]["image"]["sha256"] == hash_file(ws / "quiz/0.png")
    assert "reference: 9" in ws.benchtrail("trace", "quiz", "m", "--sample", "q0")
    assert "Did you mean 'theirs'" in ws.benchtrail("trace", "quiz", "their", status=3)
    assert "no revision 'v9'" in ws.benchtrail("diff", "v9", status=3)


def test_edited_references_are_data_alone(ws):
    for _ in range(3):
        ws.edit("quiz/questions.jsonl", '"answer": "1"', '"answer": "0"')
    ws.evaluate()
    (change,) = changes(ws)
    assert (change["old"], change["new"], change["causes"]) == (100, 62.5, ["data"])
    assert (change["gained"], change["lost"], change["reasons"]) == (
        [],
        ["q0", "q1", "q2"],
        ["3 references changed"],
    )
    assert change["p_value"] == scipy.stats.binomtest(0, 3).pvalue
    assert "3 references changed" in ws.benchtrail("diff", "v1", "--fail-on-regression", status=1)
    assert "| test | all | accuracy | 100.00 | 62.50 | -37.50 | 0 | 3 | 0.25 |" in ws.benchtrail(
        "diff", "v1", "--markdown", "--fail-on-regression", "--alpha", "0.05"
    )


def test_git_alone_gives_numbers_and_causes(ws, tmp_path):
    ws.config["models"]["m"]["overrides"] = {"quiz": {"params": {"temperature": 0.7}}}
    ws.edit("theirs.jsonl", '"response": 0', '"response": 1')
    ws.configure().evaluate()
    ws.commit("v2")
    clone = ws.clone(tmp_path / "clone")
    (change,) = changes(clone, "v1", "v2")
    assert (change["new"], change["causes"], change["reasons"], change["p_value"]) == (
        0,
        ["model"],
        ["temperature 0 → 0.7"],
        None,
    )
    assert changes(clone, "v1", "v2", model="theirs")[0]["reasons"] == ["the predictions changed"]
    assert clone.call("git", "status", "--short") == ""


def test_added_and_removed_cells_and_unchanged_numbers(ws):
    ws.write("config/prompts/custom.txt", "Please: {question}")
    ws.config["models"]["ours"] = ws.config["models"].pop("theirs")
    ws.configure().evaluate()
    found = ws.benchtrail("diff", "v1", "--json", "--fail-on-regression")
    assert found["changes"] == []
    assert (found["added"], found["removed"]) == tuple(
        [{"benchmark": "quiz", "model": m}] for m in ("ours", "theirs")
    )
    assert [(c["benchmark"], c["causes"]) for c in found["unchanged"]] == [("quiz", ["prompt"])]
    assert "the prompt template changed" in ws.benchtrail("diff", "v1")


@pytest.mark.parametrize("version", [3, 4])
def test_a_scorer_is_blamed_by_its_version_or_its_scores(ws, monkeypatch, version):
    monkeypatch.setattr("benchtrail.benchmarks.reading.match", lambda *_: (False, None))
    monkeypatch.setattr(CustomBenchmark, "scorer_version", version)
    shutil.rmtree(ws / "results/scores/quiz")
    ws.evaluate()
    (change,) = changes(ws)
    assert change["causes"] == ["scorer"] and ("version 3 → 4" in change["reasons"][0]) == (
        version == 4
    )


def test_compare_and_ties(ws):
    (row,) = ws.benchtrail("compare", "m", "theirs", "--json")["comparisons"]
    assert (row["difference"], row["p_value"], row["wins"], row["losses"]) == (50, 0.125, 4, 0)
    assert row["ci_low"] < 50 < row["ci_high"]
    assert "not like for like" in ws.benchtrail("compare", "m", "theirs")
    board = (ws / "results/leaderboard.md").read_text()
    assert (
        "| m | **100.00**" in board
        and "| theirs | ≈ 50.00" in board
        and "not like for like" in board
    )


def test_ties_are_corrected_for_the_number_of_rivals(ws):
    def marked(rivals):
        wrong = [{"sample_id": f"q{n}", "response": int(n >= 6)} for n in range(8)]  # p = 0.031
        model = {"predictions": {"quiz/test": str(ws.write_lines("wrong.jsonl", wrong))}}
        ws.configure(
            models={"m": ws.config["models"]["m"]} | dict.fromkeys(rivals, model)
        ).evaluate()
        return "| a | ≈" in (ws / "results/leaderboard.md").read_text()

    assert (marked("a"), marked("ab")) == (False, True)


def test_an_added_task_with_git_alone(ws, tmp_path):
    ws.config["benchmarks"]["zerobench"]["tasks"] = ["zerobench"]
    ws.configure().evaluate()
    ws.commit("v2")
    found = ws.clone(tmp_path / "clone").benchtrail("diff", "v2", "v1", "--json")
    assert found["changes"] == found["added"] == []
    assert {number["task"] for number in found["added_numbers"]} == {"zerobench_subquestions"}
    assert "the task zerobench_subquestions was added" in ws.benchtrail("diff", "v2", "v1")


def test_only_what_changed_a_result_is_a_cause(ws):
    ws.config["models"]["m"] |= {"on_failure": "count_wrong", "image_limits": {"max_side": 5000}}
    ws.edit("quiz/questions.jsonl", '"answer": "1"', '"answer": "0"')
    ws.configure().evaluate()
    assert changes(ws)[0]["causes"] == ["data"]
    ws.write_lines("theirs.jsonl", [{"sample_id": f"q{n}", "response": 9} for n in range(8)])
    ws.config["benchmarks"]["quiz"]["limit"] = 4
    ws.configure().evaluate()
    assert changes(ws, model="theirs")[0]["causes"] == ["data", "model"]


@pytest.mark.parametrize(
    "edit",
    [
        ("quiz/questions.jsonl", '"answer": "1"', '"answer": "0"'),
        ("results/summary.csv", ",50.0", ",95.0"),
    ],
)
def test_numbers_that_are_behind_never_pass_for_good(ws, edit):
    ws.edit(*edit)
    said = ws.benchtrail("diff", "v1", "--fail-on-regression", status=3)
    assert "Run the workflow" in said and "scorer" not in said
