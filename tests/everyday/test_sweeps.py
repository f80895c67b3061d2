"""`matrix`, `report.overall`, and the frames, tables and figures that show them."""

import csv
import re
import shlex
import shutil
import subprocess

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import benchtrail
from benchtrail import BenchtrailError
from benchtrail.core.text import natural

from support.workspace import SNAKEMAKE


def sweep(endpoint, **more):
    entry = {"model": "step-{step}", "params": {"temperature": "{t}"}}
    return endpoint.model(matrix={"step": "runs/step-*", "t": [0.7, 0]}) | entry | more


def checkpoints(ws, *steps):
    for step in steps:
        ws.write(f"runs/step-{step}/config.json", "{}")


def test_a_checkpoint_costs_its_own_cells_and_outlives_its_folder(ws, endpoint, tmp_path):
    checkpoints(ws, 1000, 200)
    ws.write("runs/step-notes.txt", "")
    models = {"ckpt": sweep(endpoint), "base": endpoint.model("base")}
    ws.configure(benchmarks=ws.quiz(2), models=models).evaluate()
    assert {seen.body["temperature"] for seen in endpoint.take()} == {0, 0.7}
    assert "like for like" not in (ws / "results/leaderboard.md").read_text()
    assert ws.row(model="ckpt-200-0_7")["protocol"] == "temperature=0.7"

    checkpoints(ws, 30)
    shutil.rmtree(ws / "runs/step-200")
    (ws / "results/receipts/report.json").unlink()  # as after a run that another model failed
    ws.evaluate()
    assert [seen.body["model"] for seen in endpoint.take()] == ["step-30"] * 4
    models = benchtrail.load(ws.root).models
    assert models["step", "t"].rows() == [
        (None, None),
        *((step, t) for step in (30, 200, 1000) for t in (0, 0.7)),
    ]
    assert pl.read_csv(ws / "results/models.csv").equals(models)

    auditor = ws.copy(tmp_path / "auditor")
    shutil.rmtree(auditor / "runs")
    assert "Every number follows" in auditor.benchtrail("audit")
    assert auditor.evaluate() == []
    auditor.configure(benchmarks=auditor.quiz(2, controls=["no_image"])).evaluate()
    assert {seen.body["model"] for seen in endpoint.take()} == {"base"}


def test_a_checkpoint_that_is_gone_returns_with_its_benchmark(ws, endpoint):
    checkpoints(ws, 1, 2)
    quiz = ws.quiz(2, controls=["no_image"])
    ws.configure(benchmarks=quiz, models={"ckpt": sweep(endpoint)}).evaluate()
    summary = ws.summary()
    endpoint.take()
    shutil.rmtree(ws / "runs/step-1")
    ws.configure(benchmarks={"renamed": quiz["quiz"]}).evaluate()
    ws.configure(benchmarks=quiz).evaluate()
    assert (ws.summary(), endpoint.take()) == (summary, [])
    assert "/quiz/" not in ws.benchtrail("clean", "--dry-run")
    ws.benchtrail("clean")
    assert not (ws / "results/receipts/checkpoints/renamed").exists()
    ws.evaluate()
    assert ws.summary() == summary and "Every number follows" in ws.benchtrail("audit")


def test_what_no_axis_explains_still_draws_a_warning(ws, endpoint):
    checkpoints(ws, 1)
    models = {"ckpt": sweep(endpoint), "base": endpoint.model(params={"top_p": 0.5})}
    ws.configure(benchmarks=ws.quiz(1), models=models).evaluate()
    assert "protocols differ: base (top_p=0.5)." in (ws / "results/leaderboard.md").read_text()


def test_words_keep_their_order_and_paths_stay_text_in_a_shell(ws):
    ws.write("runs/a b;$(x)/w.safetensors", "")
    entry = {"model": "{run}", "serve": "serve --port {port} --name n-{run}", "label": "Ours"}
    entry |= {"params": {"effort": "{effort}"}}
    entry["matrix"] = {"run": "runs/*", "effort": ["low", "high", None]}
    ws.configure(benchmarks=ws.quiz(), models={"m": entry})
    low, high, unset = ws.project().config.models.values()
    assert [model.params["effort"] for model in (low, high, unset)] == ["low", "high", None]
    assert (low.model, low.label) == ("runs/a b;$(x)", "Ours (effort low, run a b;$(x))")
    assert shlex.split(low.serve)[-1] == "n-a b;$(x)"
    ws.configure(models={"m": entry | {"serve": 'serve {port} "n-{run}"'}})
    with pytest.raises(BenchtrailError, match="a shell would misread"):
        ws.project()


@pytest.mark.parametrize(
    ("matrix", "words"),
    [
        ({"step": [1], "seed": [1, 2]}, r"yaml:\d+: models.m.matrix.seed: nothing uses it"),
        ({"step": "none/*"}, "nothing matches none/"),
        ({"step": ["a.b", "a_b"]}, "two models would have the id 'm-a_b'"),
        ({"step": []}, "give a list of values"),
        ({"step": "1, 2"}, r"put a list in brackets: \[1, 2\]"),
        ({"model": ["a"]}, "the results have this name already"),
        ({"step": list(range(1001))}, "the limit is 1,000"),
        ([1, 2], "give each axis its values"),
    ],
)
def test_a_wrong_matrix_is_named(ws, endpoint, matrix, words):
    ws.configure(benchmarks=ws.quiz(), models={"m": endpoint.model("s{step}", matrix=matrix)})
    with pytest.raises(BenchtrailError, match=words):
        ws.project()


@given(st.lists(st.integers(0, 10**9)), st.sampled_from(["{}", "step-{}", "v1.{}b", "{:012}"]))
def test_natural_order_follows_the_numbers(numbers, form):
    assert sorted(map(form.format, numbers), key=natural) == [*map(form.format, sorted(numbers))]


@pytest.fixture
def board(ws, endpoint):
    """`a` scores 100 on 4 samples and 50 on 20; `b` scores 0 and 50; `c` runs only the first."""
    (quiz,) = ws.quiz(4).values()
    rows = [
        {"id": f"{n}_1", "question": f"={n}", "answer": n % 2, "score": "007", "image": "0.png"}
        for n in range(20)
    ]
    ws.write_lines("quiz/more.jsonl", rows)
    endpoint.answer = lambda s: f"Answer: {int(s.body['model'] != 'b')}"
    models = {name: endpoint.model(name) for name in "abc"}
    models["a"]["label"] = r"[a] R&D_1 100% $x^2$ {\b} ~#<|>--"
    models["c"]["benchmarks"] = ["quiz"]
    benchmarks = {"quiz": quiz, "more": quiz | {"file": "more.jsonl", "slices": ["score"]}}
    ws.configure(benchmarks=benchmarks, models=models, report={"overall": ["quiz", "more"]})
    ws.evaluate()
    return ws


def test_overall_is_a_figure_like_any_other(board):
    rows = {row["model"]: row for row in board.summary() if row["benchmark"] == "overall"}
    assert {model: row["value"] for model, row in rows.items()} == {"a": "75.0000", "b": "25.0000"}
    assert float(rows["a"]["ci_low"]) == pytest.approx(75 - (48.9891**2 + 20.0702**2) ** 0.5 / 2)
    assert "benchtrail trace more a" in board.benchtrail("trace", "overall", "a")
    compared = board.benchtrail("compare", "a", "b", "--benchmark", "overall", "--json")
    assert compared["comparisons"][0]["difference"] == 50
    assert "Every number follows" in board.benchtrail("audit")

    board.benchtrail("handover")
    board.commit("before")
    board.edit("quiz/questions.jsonl", '"answer": "1"', '"answer": "5"')
    board.evaluate()
    changes = board.benchtrail("diff", "before", "--json")["changes"]
    (moved,) = [change for change in changes if change["benchmark"] == "overall"]
    assert (moved["new"], moved["lost"]) == (62.5, ["quiz/test/q0"])
    assert moved["reasons"] == ["quiz/test: 1 reference changed"]
    assert "quiz/test: 1 reference changed" in board.benchtrail("diff", "before")


def test_models_that_are_level_come_in_natural_order(ws, endpoint, serve):
    benchmarks = {"zerobench": {"source": "sample", "judge": "j", "limit": 2}}
    judges, report = {"j": serve("Verdict: yes").model()}, {"overall": ["zerobench/zerobench"]}
    models = {name: endpoint.model(name) for name in ("step-1000", "step-200")}
    ws.configure(benchmarks=benchmarks, models=models, judges=judges, report=report).evaluate()
    table = ws.benchtrail("table", "--format", "markdown")
    assert table.index("step-200") < table.index("step-1000")
    assert [cell["model"] for cell in ws.benchtrail("status", "--json")["cells"]] == [*models][::-1]


def test_frames_are_typed_and_come_from_any_folder_and_revision(board):
    board.commit("first")
    samples = benchtrail.load(board / "quiz").samples
    assert samples.columns == [
        *("benchmark", "task", "model", "sample_id", "repeat", "question", "reference"),
        *("response", "extracted", "status", "score", "reasoning", "prompt_tokens"),
        *("completion_tokens", "latency", "tool_calls", "images", "slice_score"),
    ]
    row = samples.filter(model="a", sample_id="1_1").row(0)
    assert row[:11] == ("more", "test", "a", "1_1", 0, "=1", "1", "Answer: 1", "1", "ok", 1.0)
    assert row[11:14] + row[15:] == (None, 100, 10, 0, ["results/data/more/0.png"], "007")
    assert 0 <= row[14] < 60
    board.configure(report={})
    with pytest.warns(UserWarning, match="changed since the last run"):
        benchtrail.load(board.root)
    board.evaluate()
    assert "overall" not in benchtrail.load(board.root).summary["benchmark"]
    earlier = benchtrail.load(board.root, rev="first")
    assert "overall" in earlier.summary["benchmark"] and earlier.samples.equals(samples)
    assert earlier.costs["requests"].sum() == 3 * 4 + 2 * 20

    board.benchtrail("export", "--samples", "all.parquet")
    assert pl.read_parquet(board / "all.parquet").equals(samples)
    board.benchtrail("export", "more", "a", "--samples", "a.csv")
    with open(board / "a.csv", encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert (len(rows), rows[1]["sample_id"], rows[1]["question"]) == (20, "1_1", "'=1")


def test_a_cell_that_a_run_has_torn_is_left_out(board):
    board.edit("quiz/questions.jsonl", "Q0?", "Another?")
    board.call(*SNAKEMAKE, "results/prompts/quiz.jsonl")
    with pytest.warns(UserWarning, match="quiz/a"):
        samples = benchtrail.load(board.root).samples
    assert set(samples["benchmark"]) == {"more"}


def test_labels_stay_text_in_tables_and_figures(board):
    table = board.benchtrail("table", "--format", "markdown")
    assert re.search(r"\| b \| ≈ 50.0 \(29.9–70.1\) \| ≈ 0.0 ", table) and "not committed" in table
    assert len(board.benchtrail("table", "--format", "csv").splitlines()) == 1 + 7
    for name in ("one.svg", "two.svg", "three.png"):
        board.benchtrail("plot", "-o", name)
    assert "R&amp;D_1 100% $x^2$" in (board / "one.svg").read_text()
    assert (board / "one.svg").read_bytes() == (board / "two.svg").read_bytes()
    assert "Choose one with a `matrix`" in board.benchtrail(
        "plot", "-o", "x.pdf", "--x", "t", status=3
    )
    if shutil.which("pdflatex"):
        latex = board.benchtrail("table")
        start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
        board.write("paper.tex", f"{start}\n{latex}\\end{{document}}")
        subprocess.run(
            ["pdflatex", "-halt-on-error", "paper"], cwd=board.root, check=True, input=b""
        )
