"""A paper's tables and figures, and the gate between two models."""

import csv
import json
import re

import pytest
from statsmodels.stats.multitest import multipletests

from benchtrail.views.table import latex

from support.latex import compiled, needs_latex

HOSTILE = r"=[x] R&D_1 100% $x^2$ {\b} ~#<|>-- α≥*" + ' Δ✓✗"é'


def rows(ws, *options):
    return list(csv.DictReader(ws.benchtrail("table", "--format", "csv", *options).splitlines()))


def markdown(ws, *options):
    lines = ws.benchtrail("table", "--format", "markdown", *options).split("\n\n")[0].split("\n")
    return [line[2:-2].split(" | ") for line in lines if not line.startswith("| :--")]


def report(ws, *numbers):
    with (ws / "papers.csv").open("w", newline="") as file:
        header = ["benchmark", "metric", "model", "value", "source"]
        csv.writer(file).writerows([header, *(["quiz", "accuracy", *row] for row in numbers)])
    ws.configure(report={"reported": "papers.csv"}).evaluate()


@pytest.fixture
def sweeps(study, endpoint):
    """Two entries on the axes `effort` and `seed`, and a model that has neither."""
    right = {"low": "poor", "high": "best"}
    plain = endpoint.answer

    def answer(seen):
        if seen.body["model"] == "large":
            seen.body["model"] = right[seen.body["effort"]]
        return plain(seen)

    endpoint.answer = answer
    swept = {"matrix": {"effort": ["low", "high"], "seed": [1]}}
    swept["params"] = {"effort": "{effort}", "seed": "{seed}"}
    models = {
        "large": endpoint.model("large", label="Large 7B", **swept),
        "small": endpoint.model("good", **swept),
        "alone": endpoint.model("near"),
    }
    study.configure(models=models).evaluate()
    return study


def test_leaders_and_ties_are_among_the_chosen_rows(study):
    study.evaluate()
    assert [(row["model"], row["mark"]) for row in rows(study)][:2] == [
        ("best", "leader"),
        ("good", ""),
    ]
    chosen = rows(study, "--model", "poor", "--model", "n*", "--model", "good", "--model", "poor")
    marks = [(row["model"], row["mark"]) for row in chosen]
    assert marks == [("poor", ""), ("near", "tied"), ("good", "leader")]


def test_slices_and_metrics_become_columns(study):
    study.evaluate()
    assert markdown(study, "--slice", "level", "--model", "good", "--no-intervals") == [
        ["Model", "quiz: easy", "quiz: hard", "quiz: All"],
        ["good", "60.0", "60.0", "60.0"],
    ]
    for row in rows(study, "--slice", "level"):
        assert row["value"] == study.row(model=row["model"], slice=row["slice"])["value"]
    quiz = study.config["benchmarks"]["quiz"] | {"controls": ["no_image"], "limit": 2}
    study.configure(benchmarks={"quiz": quiz}).evaluate()
    header, *_ = markdown(study, "--metric", "no_image_accuracy", "--metric", "accuracy")
    assert header == ["Model", "quiz: no image accuracy", "quiz: accuracy"]


def test_a_baseline_gives_the_paired_test_corrected_for_the_whole_table(study):
    study.evaluate()
    found = [
        row for row in rows(study, "--baseline", "good", "--slice", "level") if row["baseline"]
    ]
    corrected = multipletests([float(row["p_value"]) for row in found], method="holm")[1]
    assert [float(row["p_corrected"]) for row in found] == pytest.approx(corrected, rel=1e-3)
    assert len(found) == 9
    for row in found:
        pairs = study.benchtrail("compare", row["model"], "good", "--json")["comparisons"]
        (pair,) = (pair for pair in pairs if pair["slice"] == row["slice"])
        assert float(row["p_value"]) == pytest.approx(pair["p_value"], rel=1e-3)
        assert (float(row["difference"]), float(row["difference_low"])) == (
            pair["difference"],
            pair["ci_low"],
        )
    assert markdown(study, "--baseline", "good", "--no-intervals")[1:4] == [
        ["best", "**90.0**, +30.0∗ (p < 0.001)"],
        ["good", "60.0"],
        ["near", "55.0, -5.0 (p = 0.500)"],
    ]


def test_an_ablation_is_a_grid(sweeps):
    assert markdown(sweeps, "--rows", "model", "--columns", "effort", "--no-intervals") == [
        ["model / effort", "quiz: low", "quiz: high"],
        ["Large 7B", "15.0", "**90.0**"],
        ["small", "60.0", "60.0"],
    ]
    grid = ("--rows", "effort", "--columns", "seed")
    assert [line[0] for line in markdown(sweeps, *grid)[1:]] == [
        *("low (Large 7B)", "high (Large 7B)", "low (small)", "high (small)")
    ]
    found = rows(sweeps, *grid, "--model", "large", "--baseline", "alone")
    assert [(r["effort"], r["difference"]) for r in found] == [
        ("low", "-40.0000"),
        ("high", "35.0000"),
    ]


def test_reported_rows_are_marked_in_every_format(study):
    report(study, ["Giant", 99, "A report"], ["Giant", 98, "A blog"], ["good", 5, "Its card"])
    assert markdown(study, "--no-intervals")[1:] == [
        *(["best", "**90.0**"], ["good", "60.0"], ["near", "55.0"], ["poor", "15.0"]),
        ["*Giant* (reported)", r"*99.0* \[a\]"],
        ["*Giant* (reported)", r"*98.0* \[b\]"],
        ["*good* (reported)", r"*5.0* \[c\]"],
    ]
    last = rows(study, "--baseline", "good")[-1]
    assert (last["mark"], last["source"], last["within_interval"]) == ("reported", "Its card", "no")
    assert not (last["n"] or last["p_value"] or last["ci_low"])
    assert "It lies outside for good on quiz." in study.benchtrail("table")
    assert [row["model"] for row in rows(study, "--model", "G*", "--model", "poor")] == [
        *("poor", "Giant", "Giant")
    ]
    assert len(rows(study, "--no-reported")) == 4

    study.benchtrail("plot", "-o", "some.svg", "--model", "near", "--model", "Giant")
    drawn = (study / "some.svg").read_text()
    assert "Giant (reported)" in drawn and "blog" in drawn and ">best<" not in drawn
    study.edit("papers.csv", "99", "97")
    assert "has changed since: the reported numbers." in study.benchtrail("table")


@needs_latex
def test_latex_compiles_and_fits_whatever_the_labels_and_the_size(study):
    questions = (study / "quiz/questions.jsonl").read_text()
    labels = iter([json.dumps(HOSTILE)[1:-1], *(f"Kind of task {n % 14}" for n in range(39))])
    study.write("quiz/questions.jsonl", re.sub("easy|hard", lambda _: next(labels), questions))
    study.config["models"]["best"]["label"] = HOSTILE
    many = ([f"Model {n}", n, f"Paper {n % 30}"] for n in range(70))
    report(study, [HOSTILE, 99, HOSTILE], *many)
    study.benchtrail("table", "-o", "main_table.tex")
    study.benchtrail(
        "table", "-o", "wide.tex", "--slice", "level", "--baseline", "best", "--no-reported"
    )
    for packages in ("booktabs", "booktabs,graphicx"):
        log = compiled(study, packages, "main_table", "wide")
        assert "too large" not in log and "Overfull" not in log
    assert (study / "main_table.tex").read_text().count(r"\rlap") == 71
    assert (study / "wide.tex").read_text().count(r"\toprule") > 2
    cited = next(row for row in rows(study) if row["mark"] == "reported")
    assert cited["model"] == cited["source"] == f"'{HOSTILE}"
    assert r"R&amp;D_1 100% \$x^2\$" in markdown(study)[5][0]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--model larg", "no model 'larg'. Did you mean 'large'?"),
        ("--slice levle", "no slice 'levle'. Did you mean 'level'?"),
        ("--baseline alon", "Did you mean 'alone'?"),
        ("--baseline alone --model alone", "has a paired test against alone"),
        ("--rows effort", "a different axis each"),
        ("--rows model --columns sweep", "a different axis each"),
        ("--rows model --columns efort", "no axis 'efort'. Did you mean 'effort'?"),
    ],
)
def test_a_wrong_choice_is_named(sweeps, options, words):
    assert words in sweeps.benchtrail("table", *options.split(), status=3)


def test_the_gate_fails_where_the_first_model_is_worse(study):
    study.evaluate()
    gate = "--fail-on-regression"
    assert "No regression." in study.benchtrail("compare", "good", "near", gate)
    said = study.benchtrail("compare", "near", "good", gate, status=1)
    assert "Regression: on quiz/test, near has accuracy 55.00, and good has 60.00" in said
    study.benchtrail("compare", "near", "good", gate, "--alpha", "0.05")
    found = study.benchtrail("compare", "poor", "good", gate, "--alpha", "0.05", "--json", status=1)
    assert [(each["first"], each["second"]) for each in found["regressions"]] == [(15, 60)]
    assert "Add --fail" in study.benchtrail("compare", "poor", "good", "--alpha", "0.1", status=3)
    study.edit("quiz/questions.jsonl", "Q0?", "Q00?")
    assert "cannot be ruled out" in study.benchtrail("compare", "good", "near", gate, status=3)


def test_the_gate_knows_that_a_smaller_error_is_better(ws, endpoint):
    endpoint.answer = lambda seen: rf"\boxed{{{seen.body['model']}}}"
    nmr = {"source": "sample", "tasks": ["burden_counting"]}
    models = {"close": endpoint.model("5"), "far": endpoint.model("5000")}
    ws.configure(benchmarks={"nmr": nmr}, models=models).evaluate()
    ws.benchtrail("compare", "close", "far", "--metric", "mae", "--fail-on-regression")
    ws.benchtrail("compare", "far", "close", "--metric", "mae", "--fail-on-regression", status=1)


def test_a_baseline_outside_the_rows_is_traced_and_warned_of(study, endpoint):
    study.config["models"]["poor"]["params"] = {"temperature": 1}
    study.configure().evaluate()
    study.config["models"]["poor"]["revision"] = "2"
    study.configure()
    chosen = "--model", "best", "--baseline", "poor"
    said = study.benchtrail("table", "--format", "markdown", *chosen)
    for words in ("protocols differ", "changed since: poor on quiz", "quiz/poor: receipt"):
        assert words in said
    assert [row["stale"] for row in rows(study, *chosen)] == ["yes"]


def test_a_caption_says_what_is_not_the_authors_benchmark(study, endpoint):
    benchmarks = {"quiz": study.config["benchmarks"]["quiz"] | {"limit": 10}}
    benchmarks["mmtr"] = {"source": "sample", "limit": 1}
    study.configure(benchmarks=benchmarks, models={"m": endpoint.model()})
    endpoint.answer = "1"
    study.evaluate()
    said = study.benchtrail("table", "--format", "markdown")
    assert "MMTR-Bench: Score without judge or embedder" in said
    assert "Not the whole benchmark: quiz (limited to 10 of 40)." in said
    assert "Not scored as by its authors: MMTR-Bench (no judge" in said


def test_a_sweep_differs_from_a_model_outside_it_but_not_from_itself(study, endpoint):
    swept = endpoint.model("best", matrix={"style": {"a": "So.", "b": "Thus."}}, suffix="{style}")
    study.configure(models={"s": swept, "plain": endpoint.model("good")}).evaluate()
    assert "protocols differ" in study.benchtrail("table")
    assert "protocols differ" not in study.benchtrail("table", "--model", "s")


def test_level_twins_are_told_apart_and_nothing_is_called_bold(study, endpoint):
    twin = endpoint.model("best", label="Twin")
    study.configure(models={"a": twin, "b": twin}).evaluate()
    assert [line[0] for line in markdown(study)[1:]] == ["Twin (a)", "Twin (b)"]
    assert "Bold" not in study.benchtrail("table")
    assert "ending .tex, .md or .csv" in study.benchtrail("table", "-o", "t.docx", status=3)


def test_the_gate_names_what_only_one_model_ran(study):
    study.config["benchmarks"]["more"] = study.config["benchmarks"]["quiz"]
    study.config["models"]["best"]["benchmarks"] = ["quiz"]
    study.configure().evaluate()
    said = study.benchtrail("compare", "best", "poor", "--fail-on-regression")
    assert "No regression." in said and "only one of them ran it: more/test." in said


def test_letters_that_pdflatex_lacks_are_named():
    assert latex.beyond_pdflatex("% 模型\nMüller – ą ế 模") == ["ą", "ế", "模"]
