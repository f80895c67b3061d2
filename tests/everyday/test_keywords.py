"""One line reaches every key of a model or a benchmark."""

import pytest
import yaml

from benchtrail import BenchtrailError
from benchtrail.benchmarks import registry
from benchtrail.config.schema import PANEL, Model, Override
from benchtrail.workflow.keywords import Keywords

from support.workspace import Workspace


def sorted_out(types, **given):
    return Keywords({}, {name: {"type": name} for name in types}, given)


@pytest.mark.parametrize("name", registry.names())
def test_every_key_of_the_schema_has_a_place(name):
    own = registry.benchmark_type(name).Settings.model_fields.keys() - {"type", "tasks", *PANEL}
    for key in own:
        assert sorted_out([name], **{f"benchmark.{key}": "x"}).benchmarks[name][key] == "x"
    for key in Model.model_fields.keys() - {"matrix"}:
        assert sorted_out([name], **{key: "x"}).model == {key: "x"}
    for key in Override.model_fields.keys() - Model.model_fields.keys():
        assert sorted_out([name], **{f"model.{key}": "x"}).model == {
            "overrides": {name: {key: "x"}}
        }


def test_a_key_or_a_task_goes_to_the_benchmarks_that_have_it():
    found = sorted_out(["nmr", "zerobench"], tasks="path_tracing", template="authors", repo="a/b")
    assert found.benchmarks == {
        "nmr": {"type": "nmr", "tasks": ["path_tracing"], "repo": "a/b"},
        "zerobench": {"type": "zerobench", "template": "authors", "repo": "a/b"},
    }


def test_a_path_starts_at_the_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("zoom/a.jsonl", "tools.py"):
        Workspace(tmp_path).write(name, "")
    given = {"tools": ["zoom", "tools.py:draw"], "weights": "zoom/*.jsonl", "label": "tools.py"}
    assert sorted_out(["nmr"], **given).model == {
        "tools": ["zoom", "tools.py:draw"],
        "weights": f"{tmp_path}/zoom/*.jsonl",
        "label": "tools.py",
    }


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"tasks": ["path_tracng"]}, "Did you mean 'path_tracing'"),
        ({"timout": 5}, "Did you mean 'timeout'"),
        ({"contrls": "no_image"}, "Did you mean 'controls'"),
        ({"matrix": {"t": [0, 1]}}, "benchtrail init"),
        ({"args": {"sizes": {1, 2}}}, "args.sizes: a set cannot be stored"),
    ],
)
def test_a_wrong_key_is_named(given, words):
    with pytest.raises(BenchtrailError, match=words):
        sorted_out(["nmr"], **given)


def test_a_users_python_needs_no_address(tmp_path):
    here = Workspace(tmp_path)
    here.quiz(2)
    here.write("agent.py", "def solve(sample, start):\n    return str(start + 1)\n")
    line = "run --model mine --benchmark custom --source quiz --set python=agent.py:solve"
    assert "100.0" in here.call("benchtrail", *line.split(), "--set", "args.start=0")


def test_lists_files_and_a_judge_fit_on_the_line(tmp_path, endpoint):
    here = Workspace(tmp_path)
    here.quiz(8)
    here.edit("quiz/questions.jsonl", '"q7"', '"007"')
    here.write("shots.csv", "question,answer\nTwo?,2\n")
    here.write("brief.txt", "{question} Be brief.")
    endpoint.answer = lambda seen: "VERDICT: yes" if seen.body["model"] == "grader" else "One."
    line = ["run", "--benchmark", "custom", "--source", "quiz", "--task", "test"]
    for setting in (
        *("samples=[007, q1]", "prompt=brief.txt", "scorer=judge", "judge=grader"),
        *("judge.params.seed=3", "columns.image={image}", "prices={input: 1, output: 2}"),
        "benchmark.params={stop: [END], top_k: 4}",
    ):
        line += ["--set", setting]
    model = [
        "--set",
        "suffix=[Now.]",
        "--set",
        "shots=shots.csv",
        "--model",
        "m",
        "--base-url",
        endpoint.url,
        "--set",
        "revision=1.10",
    ]
    assert "100.0" in here.call("benchtrail", *line, *model)
    asked, judged = ([s for s in endpoint.seen if s.body["model"] == m] for m in ("m", "grader"))
    assert sorted(seen.text.split()[-4:] for seen in asked) == [
        [question, "Be", "brief.", "[Now.]"] for question in ("Q1?", "Q7?")
    ]
    assert asked[0].text.startswith("Two?")
    assert (asked[0].body["stop"], asked[0].body["top_k"], judged[0].body["seed"]) == (
        ["END"],
        4,
        3,
    )
    config = yaml.safe_load((here / "benchtrail-run/config/config.yaml").read_text())
    assert config["models"]["m"]["revision"] == "1.10"

    here.write_lines("theirs.jsonl", ({"sample_id": id_, "response": "1"} for id_ in ("007", "q1")))
    imported = ["--model", "theirs", "--set", "predictions.quiz/test=theirs.jsonl"]
    assert "judge.base_url" in here.benchtrail(*line, *imported, status=3)
    said = here.call("benchtrail", *line, *imported, "--set", f"judge.base_url={endpoint.url}")
    assert said.count("100.0") == 2 and len(endpoint.seen) == 6
