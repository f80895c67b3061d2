"""The console, `check` and `status`."""

import os
import pty
import re
import subprocess
import sys
import threading
from contextlib import suppress

import pytest

import benchtrail

from support.endpoint import completion, error
from support.workspace import SNAKEMAKE, wait_until

PRICES = {"input": 1000, "output": 0}


@pytest.mark.slow
def test_a_log_gets_a_few_lines_and_ends_on_the_scores(ws, endpoint):
    endpoint.answer = lambda seen: "" if seen.body["model"] == "mute" else "Answer: 1"
    models = {"m": endpoint.model(prices=PRICES), "mute": endpoint.model("mute")}
    said = ws.configure(benchmarks=ws.quiz(20), models=models).call(*SNAKEMAKE)
    assert len(said.splitlines()) < 20
    assert "It got 40 new replies, at a cost of 2.00." in said
    assert "\x1b" not in said and "steps" not in said
    assert "steps" in next(ws.root.glob(".snakemake/log/*")).read_text()
    for text in (said, ws.call(*SNAKEMAKE)):
        assert re.search(r"\n  m +100.0 \(84–100\)\n  mute +0.0 +\(0–16\)", text)
        assert "quiz/mute: 20 of 20 replies unparsed" in text
        assert text.rstrip().endswith("results/report/index.html")
    assert "Job stats" not in said and "Nothing to be done (" in ws.call(*SNAKEMAKE, "-n")


def test_the_last_line_counts_replies_and_not_samples(ws, endpoint):
    (quiz,) = ws.quiz(3).values()
    ws.configure(benchmarks={"quiz": quiz, "twin": dict(quiz)}, models={"m": endpoint.model()})
    assert "It got 3 new replies." in ws.snakemake() and len(endpoint.seen) == 3


def test_the_error_of_a_users_own_rule_is_shown(ws, endpoint):
    ws.configure(benchmarks=ws.quiz(), models={"m": endpoint.model()})
    ws.append("Snakefile", 'rule own:\n    shell: "exit 7"\n')
    assert "exit status 7" in ws.call(*SNAKEMAKE, "own", status=1)


@pytest.mark.slow
def test_a_terminal_and_status_show_a_run_under_way(ws, endpoint):
    released = threading.Event()
    endpoint.answer = lambda seen: (seen.number < 4 or released.wait(60)) and "Answer: 1 \x1b[2J"
    ws.configure(benchmarks=ws.quiz(10), models={"m": endpoint.model(prices=PRICES, concurrency=1)})
    screen, terminal = pty.openpty()
    shown = bytearray()

    def read():
        with suppress(OSError):
            while piece := os.read(screen, 4096):
                shown.extend(piece)

    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "100", "LINES": "30"}
    with subprocess.Popen(SNAKEMAKE, cwd=ws.root, env=environment, **streams) as process:
        os.close(terminal)
        threading.Thread(target=read, daemon=True).start()
        try:
            wait_until(lambda: re.search(rb"4 of 10 answered.* left.*cost 0.40", shown))
            status, words = ws.benchtrail("status", "--json"), ws.benchtrail("status")
        finally:
            released.set()
    assert process.returncode == 0
    (cell,) = status["cells"]
    assert (status["running"], cell["state"], cell["partial"]) == (True, "running", True)
    assert (cell["answered"], cell["total"], cell["cost"], cell["scores"][0]["n"]) == (
        4,
        10,
        0.4,
        4,
    )
    asked = [re.search(r"Q(\d+)", seen.text)[1] for seen in endpoint.seen[:4]]
    assert [reply["sample_id"] for reply in status["latest"]] == [f"q{n}" for n in asked[::-1]]
    assert "partial" in words and "\x1b" not in words
    after = ws.benchtrail("status", "--json")
    assert (after["running"], after["cells"][0]["partial"]) == (False, False)


def test_finished_cells_can_be_read_although_another_failed(ws, endpoint):
    endpoint.answer = lambda seen: error(401, "no") if seen.body["model"] == "bad" else "Answer: 1"
    models = {name: endpoint.model(name) for name in ("a", "b", "bad")}
    said = ws.configure(benchmarks=ws.quiz(), models=models).snakemake(status=1)
    assert re.search(r"\n  a +100.0", said) and "CalledProcessError" not in said
    assert not (ws / "results/summary.csv").exists()
    assert ws.benchtrail("trace", "quiz", "a", "--json")["figures"][0]["value"] == 100
    assert ws.benchtrail("compare", "a", "b", "--json")["comparisons"][0]["difference"] == 0
    assert ws.benchtrail("export", "quiz", "b").count("\n") == 3
    states = [cell["state"] for cell in ws.benchtrail("status", "--json")["cells"]]
    assert states == ["finished", "finished", "failed"]
    ws.commit("partly")
    assert "accuracy 100" in ws.benchtrail("trace", "quiz", "a", "--rev", "partly")


def test_check_finds_each_fault_and_wastes_nothing(ws, endpoint):
    answers = {
        "good": "Answer: 1",
        "cut": completion("Let me", "length"),
        "absent": error(404, "The model `absent` does not exist", code="model_not_found"),
        "picky": error(400, "Unsupported parameter: 'temperature'", param="temperature"),
        "judge": "VERDICT: yes",
    }
    endpoint.answer = lambda seen: answers[seen.body["model"]]
    models = {name: endpoint.model(name) for name in answers if name != "judge"}
    ws.configure(
        benchmarks=ws.quiz(scorer="judge", judge="judge"),
        models=models | {"keyless": endpoint.model("k", api_key_env="UNSET_KEY")},
        judges={"judge": endpoint.model("judge")},
    )
    checks = {
        check["name"]: check for check in ws.benchtrail("check", "--json", status=1)["checks"]
    }
    assert {name: check["outcome"] for name, check in checks.items()} == {
        "good": "ok",
        "judge": "ok",
        "cut": "warning",
        **dict.fromkeys(("absent", "picky", "keyless"), "failed"),
    }
    assert "temperature" in checks["picky"]["detail"] and "UNSET_KEY" in checks["keyless"]["detail"]
    assert checks["good"]["images"] == 1 and len(endpoint.seen) == 5

    ws.configure(models={name: models[name] for name in ("good", "cut")}).evaluate()
    bodies = [repr(seen.body) for seen in endpoint.take()]
    assert len(set(bodies)) == len(bodies)
    assert "nothing left to ask" in ws.benchtrail("check") and not endpoint.seen


def test_check_tells_of_a_verdict_that_cannot_be_read(ws, endpoint):
    ws.configure(
        benchmarks=ws.quiz(scorer="judge", judge="j"),
        models={"m": endpoint.model()},
        judges={"j": endpoint.model("j")},
    )
    assert "no verdict that can be read" in ws.benchtrail("check")
    assert len(endpoint.seen) == 2


def test_check_looks_for_a_reply_that_needs_the_judge(ws, endpoint):
    endpoint.answer = lambda seen: error(401, "no") if seen.body["model"] == "j" else "Some words"
    benchmarks = {"mmtr": {"source": "sample", "judge": "j"}}
    ws.configure(
        benchmarks=benchmarks, models={"m": endpoint.model()}, judges={"j": endpoint.model("j")}
    )
    assert "failed  j" in ws.benchtrail("check", status=1)


def test_help_groups_the_commands_and_imports_nothing_heavy():
    script = "import sys, benchtrail.cli as c; print(c.parser().format_help(), *sys.modules)"
    said = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert re.search(r"Write the paper:\n  table .*\n  plot ", said)
    assert not {"polars", "pydantic", "snakemake", "dvc", "rich", "numpy"} & set(said.split())
    assert {"load", "evaluate"} <= set(dir(benchtrail))
