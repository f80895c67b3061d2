"""A workspace includes the workflow, and may add rules and hooks of its own."""

import shutil

import pytest

from support.endpoint import error
from support.workspace import SNAKEMAKE

HOOKS = """
onstart:
    shell("echo start >> hooks")
onsuccess:
    shell("echo success >> hooks")
onerror:
    shell("echo error >> hooks")
"""
RULE = """
rule lines:
    input: "results/summary.csv"
    output: "lines.txt"
    shell: "wc -l < {input} > {output}"
"""


@pytest.fixture
def ws(ws, endpoint):
    return ws.configure(benchmarks=ws.quiz(), models={"m": endpoint.model()})


def test_own_rules_follow_ours_and_leave_the_default_target_alone(ws):
    assert not (ws / "rules").exists() and not (ws / "scripts").exists()
    ws.write("Snakefile", RULE + (ws / "Snakefile").read_text())
    ws.call(*SNAKEMAKE)
    assert (ws / "results/report/index.html").exists() and not (ws / "lines.txt").exists()
    ws.call(*SNAKEMAKE, "lines")
    assert int((ws / "lines.txt").read_text()) == len(ws.summary()) + 1


def test_own_hooks_run_as_well_as_ours(ws, endpoint):
    ws.append("Snakefile", HOOKS)
    endpoint.answer = lambda seen: error(401, "expired")
    assert "The run did not finish" in ws.snakemake(status=1)
    endpoint.answer = "1"
    assert "It got 3 new replies" in ws.snakemake()
    assert (ws / "hooks").read_text().split() == ["start", "error", "start", "success"]


@pytest.mark.parametrize("flags", [(), ("--no-hooks",)])
def test_nothing_takes_away_the_guard_against_paying_twice(ws, endpoint, flags):
    ws.write("Snakefile", HOOKS + (ws / "Snakefile").read_text())
    ws.evaluate()
    shutil.rmtree(ws / ".benchtrail")
    ws.snakemake("--forceall", *flags)
    assert (len(endpoint.seen), ws.value()) == (3, 100)
    assert (ws / "hooks").exists() == (not flags)


def test_own_names_do_not_reach_our_rules(ws):
    ws.append("Snakefile", 'PYTHON, SCRIPTS, flow = "false", "scripts", None\n')
    ws.snakemake()
    assert ws.value() == 100


def test_a_rule_that_rewrites_the_data_leaves_no_stale_score_in_silence(ws):
    ws.write("raw.jsonl", (ws / "quiz/questions.jsonl").read_text().replace('"1"', '"2"'))
    ws.snakemake()
    ws.append(
        "Snakefile",
        'rule exam:\n    input: "raw.jsonl"\n    output: "quiz/questions.jsonl"\n'
        '    shell: "cp {input} {output}"\n',
    )
    said = ws.call(*SNAKEMAKE, "exam", "results/summary.csv", "-R", "exam", status=1)
    assert "A rule of yours changed what" in said and "Run again" in said
    ws.snakemake()
    assert ws.value() == 0
