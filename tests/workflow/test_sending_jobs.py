"""What Snakemake makes of the rules: their files, and one job that sends for many cells."""

import json
import subprocess
import sys
from collections import Counter

import pytest

from benchtrail.core import layout
from benchtrail.provenance.jobs import Jobs

from support.endpoint import error
from support.workspace import SNAKEMAKE, serve_command

# Prints the files of every job in Snakemake's own DAG.
DESCRIBE = """
onstart:
    import json, os
    jobs = {
        "/".join([job.rule.name, *job.wildcards]): {
            "inputs": {name: [*job.input[name]] if isinstance(job.input[name], list)
                       else [job.input[name]] for name in job.input.keys()},
            "outputs": dict(job.output.items()),
        }
        for job in workflow.dag.jobs
    }
    print(json.dumps(jobs), flush=True)
    os._exit(0)
"""


def board(ws, endpoint, **model):
    quiz = ws.quiz(3)["quiz"]
    judged = quiz | {"scorer": "judge", "judge": "j"}
    return ws.configure(
        benchmarks={
            name: settings | {"prompt": name + " {question}"}
            for name, settings in {"a": quiz, "b": judged, "c": judged}.items()
        },
        models={name: endpoint.model(name, **model) for name in "xy"},
        judges={"j": endpoint.model("j")},
    )


def answer(seen):
    return "VERDICT: yes" if seen.body["model"] == "j" else f"{seen.text}\nAnswer: 1"


def asked(endpoint):
    return Counter(seen.body["model"] for seen in endpoint.take())


def scored(ws):
    return {f"{path.parent.name}/{path.stem}" for path in (ws / "results/scores").glob("*/*")}


def test_the_rules_name_the_files_that_the_steps_declare(ws, endpoint):
    board(ws, endpoint).append("Snakefile", DESCRIBE)
    done = subprocess.run(["snakemake", "-c1"], cwd=ws.root, capture_output=True, text=True)
    rules = json.loads(done.stdout)
    for job in Jobs(ws.project()).all:
        rule = rules.pop(job.name)
        assert rule["outputs"] == dict(zip(job.step.outputs, job.outputs, strict=True))
        files = {k: v for k, v in rule["inputs"].items() if k not in ("config", "sent")}
        assert files == job.inputs
    assert sorted(rules) == ["default", "send/x/0", "send_to_judge/j/0"]


def test_a_target_buys_and_prepares_its_own_cell_alone(ws, serve):
    board(ws, endpoint := serve(answer)).call("snakemake", "-c1", "results/scores/b/x.jsonl")
    assert asked(endpoint) == {"x": 3, "j": 3}
    assert [path.name for path in (ws / "results/prompts").iterdir()] == ["b.jsonl"]


def test_a_broken_benchmark_or_model_holds_back_no_other_cell(ws, serve):
    endpoint = serve(lambda s: error(401, "expired") if s.body["model"] == "y" else answer(s))
    board(ws, endpoint, concurrency=1).call(*SNAKEMAKE, "results/prompts/b.jsonl")  # soon stale
    ws.config["benchmarks"]["b"]["file"] = "absent.jsonl"
    ws.config["judges"]["unused"] = endpoint.model(api_key_env="UNSET_KEY")
    account = ws.configure().snakemake(status=1).split("The run did not finish")[1]
    assert scored(ws) == {"a/x", "c/x"} and asked(endpoint) == {"x": 6, "y": 1, "j": 3}
    assert "- download/b:" in account and "- infer/a/y: 3 of 3 samples have no reply" in account


@pytest.mark.slow
def test_a_served_model_and_a_served_judge_start_once_each(ws, endpoint):
    board(ws, endpoint).configure(
        models={"x": {"model": "x", "serve": serve_command(ws / "notes")}},
        judges={"j": {"model": "j", "serve": serve_command(ws / "judge-notes")}},
    ).snakemake(status=1)  # that server gives no verdict
    assert [(ws / name).read_text().count("start") for name in ("notes", "judge-notes")] == [1, 1]
    assert (ws / "notes").read_text().count("request") == 9


def test_a_cells_own_job_sends_nothing(ws, serve):
    board(ws, endpoint := serve(answer)).call(*SNAKEMAKE, "results/prompts/a.jsonl")
    said = ws.call(sys.executable, layout.scripts() / "infer.py", "a", "x", status=1)
    assert "no `send` job asked for it" in said and not endpoint.seen
