"""What a newcomer gets wrong, and is told."""

import pytest

from benchtrail.core.errors import BenchtrailError

from support.endpoint import error
from support.workspace import Workspace


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("trace m quiz", "The benchmark comes first: quiz m"),
        ("diff m theirs", "benchtrail compare"),
        ("diff --html v1 HEAD", "after the revisions"),
        ("compare m theirs --metric acuracy", "Did you mean 'accuracy'"),
    ],
)
def test_arguments(ws, command, advice):
    assert advice in ws.benchtrail(*command.split(), status=3)
    assert not (ws / "v1").exists()


def test_a_threshold_must_be_a_probability(ws):
    assert "above 0 and up to 1" in ws.call("benchtrail", "diff", "v1", "--alpha", "5", status=3)


@pytest.mark.parametrize(
    "command", ["trace a b", "diff HEAD", "compare a b", "export a b", "audit"]
)
def test_outside_a_workspace(tmp_path, command):
    assert "Run this in a workspace" in Workspace(tmp_path).benchtrail(*command.split(), status=3)


def test_a_diff_accounts_for_the_slices_that_it_leaves_out(ws):
    ws.config["models"]["m"]["benchmarks"] = ["armbench", "quiz"]
    ws.config["benchmarks"]["armbench"]["tools"] = False
    ws.configure().evaluate()
    changes = ws.benchtrail("diff", "v1", "--json")["changes"]
    slices = sum(change["slice"] != "all" for change in changes)
    assert f"--all lists, are {slices} of them" in ws.benchtrail("diff", "v1")
    assert "--all lists" not in ws.benchtrail("diff", "v1", "--all")


def test_columns_that_the_model_will_not_see(ws, capsys):
    ws.write("quiz/wide.csv", "id,question,answer,image,image2,A,B\nq0,Q?,B,0.png,1.png,cat,dog\n")
    ws.config["models"].pop("theirs")
    quiz = ws.config["benchmarks"]["quiz"] | {"file": "wide.csv"}
    with pytest.raises(BenchtrailError, match=r"(?s)options are not sent.*image2 are not sent"):
        ws.configure(benchmarks={"quiz": quiz}).evaluate()
    quiz |= {"scorer": "choice", "columns": {"images": ["image", "image2"]}}
    ws.configure(benchmarks={"quiz": quiz}).evaluate()
    assert "not sent" not in capsys.readouterr().err


def test_answers_are_not_published_as_slices(ws):
    ws.config["benchmarks"]["quiz"]["slices"] = ["Answer"]
    with pytest.raises(BenchtrailError, match="Take the answers' column out"):
        ws.configure(report={"publish": True}).evaluate()


def test_a_template_is_told_every_column(ws):
    ws.write("config/prompts/custom.txt", "{question} {answer}")
    with pytest.raises(BenchtrailError, match=r"custom\.txt, for .* from: id, image, options"):
        ws.evaluate()


def test_the_predictions_of_another_task(ws):
    ws.benchtrail("export", "zerobench", "m")
    files = {"zerobench/zerobench": "predictions/m/zerobench-zerobench_subquestions.jsonl"}
    ws.config["models"]["theirs"] = {"predictions": files}
    with pytest.raises(BenchtrailError, match="belongs to zerobench_subquestions"):
        ws.configure().evaluate()


@pytest.mark.parametrize(
    ("status", "advice"), [(401, "no key was sent"), (404, "went to http://.*/v1/chat/completions")]
)
def test_a_refusal_says_what_was_sent(ws, serve, status, advice):
    ws.config["models"]["new"] = serve(error(status, "No")).model(benchmarks=["quiz"])
    with pytest.raises(BenchtrailError, match=advice):
        ws.configure().evaluate()
