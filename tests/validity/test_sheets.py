"""Errata and labels."""

from contextlib import nullcontext

import openpyxl
import pytest

from benchtrail import BenchtrailError
from benchtrail.benchmarks.registry import benchmark_type
from benchtrail.data.release import Sample

from support.grading import graded, rows_of, save

HEADER = "task,sample_id,answer,exclude,reason\n"


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("test,q99,A,,why", "errata.csv:2: test has no sample 'q99'"),
        ("test,q1,E,,why", "errata.csv:2: 'E' names no single option"),
        ("tset,q1,A,,why", "there is no task 'tset'"),
        ("test,q1,A,,", "'reason' is empty"),
        ("test,q1,A,yes,why", "give either"),
        ("test,q1,,maybe,why", "Write yes or no"),
        ("test,q1,A,,why\ntest,q1,,x,why", "errata.csv:3: 'q1' is also at errata.csv:2"),
    ],
)
def test_plan_names_a_wrong_erratum(exam, endpoint, row, words):
    exam.write("errata.csv", HEADER + row)
    assert words in exam.use("quiz", errata="errata.csv").benchtrail("plan", status=3)
    with pytest.raises(BenchtrailError, match=words):
        exam.evaluate()


def test_errata_outside_the_limit_wait_and_a_spreadsheets_file_is_read(exam):
    rows = [{"Sample_ID ": f"q{n}", "Answer": "red", "Reason": "Café"} for n in range(24)]
    save(exam / "errata.csv", rows, "utf-16", delimiter=";")
    exam.use("quiz", "first", errata="errata.csv", limit=5).evaluate(page=True)
    corrected = exam.row(metric="corrected_accuracy")
    assert (corrected["value"], corrected["n"]) == ("100.0000", "5")
    assert "Caf\\u00e9" in (exam / "results/report/data/quiz.samples.js").read_text()
    exam.configure(report={"publish": True}).evaluate(page=True)
    assert not any("Caf" in path.read_text() for path in exam.root.glob("results/report/**/*.js"))
    exam.edit("errata.csv", "r\0e\0d", "b\0l\0u\0e")
    assert "the errata changed" in exam.benchtrail("audit", status=1)


def test_a_judge_sees_the_corrected_reference_and_no_model_is_asked(exam, endpoint):
    exam.use("open", limit=1).evaluate()
    (line,) = exam.lines("scores", "open/ours")
    endpoint.take()
    endpoint.answer = f"VERDICT: {'no' if line['score'] else 'yes'}"
    exam.write("errata.csv", f"{HEADER},{line['sample_id']},purple,,why")
    exam.use("open", limit=1, errata="errata.csv").evaluate()
    assert [(seen.body["model"], "purple" in seen.text) for seen in endpoint.seen] == [
        ("grader", True)
    ]
    assert exam.value() == 100 * line["score"] == 100 - exam.value(metric="corrected_accuracy")
    assert "Every number follows" in exam.benchtrail("audit")


def test_nmr_takes_a_bare_count_and_refuses_words(ws, endpoint):
    endpoint.answer = r"\boxed{77}"
    nmr = {"source": "sample", "tasks": ["burden_counting"]}
    ws.configure(benchmarks={"nmr": nmr}, models={n: endpoint.model(n) for n in "ab"}).evaluate()
    ws.benchtrail("export", "nmr", "--errata", "draft.csv")
    first = rows_of(ws / "draft.csv")[0]
    assert (first["answer"], first["agreeing"]) == ("77", "2 of 2 models")
    assert (ws / first["images"]).is_file()
    assert "left alone" in ws.benchtrail("export", "nmr", "--errata", "draft.csv", status=3)
    ws.configure(benchmarks={"nmr": nmr | {"errata": "draft.csv"}})
    assert "'reason' is empty" in ws.benchtrail("plan", status=3)
    save(ws / "draft.csv", [first | {"reason": "recounted", "answer": "many"}])
    assert "the scorer cannot read 'many'" in ws.benchtrail("plan", status=3)
    save(ws / "draft.csv", [first | {"reason": "recounted"}])
    ws.evaluate()
    assert ws.value(model="a", metric="corrected_accuracy") == pytest.approx(100 / 14, abs=1e-4)


@pytest.fixture
def sheet(exam):
    exam.use("open").evaluate()
    exam.benchtrail("label", "open", "ours", "-n", "40", "-o", "sheet.csv")
    return graded(exam / "sheet.csv")


def test_a_sheet_is_seeded_and_hides_the_verdicts(exam, sheet):
    assert "verdict" not in (exam / "sheet.csv").read_text().lower()
    assert {row["right"] for row in rows_of(exam / "sheet.csv")} == {""}
    exam.benchtrail("label", "open", "ours", "-n", "5", "-o", "short.csv")
    assert graded(exam / "short.csv") == sheet[:5]
    assert [row["sample_id"] for row in sheet] != [f"q{n}" for n in range(40)]

    book = openpyxl.Workbook()
    for row in (sheet[0], *(row.values() for row in reversed(sheet))):
        book.active.append([{"yes": True, "no": False, "0": 0}.get(cell, cell) for cell in row])
    book.save(exam / "sheet.xlsx")
    exam.use("open", labels="sheet.xlsx").evaluate()
    agreed = sum(row["right"] == "yes" or "cannot" in row["response"] for row in sheet)
    assert exam.value(metric="judge_agreement") == pytest.approx(100 * agreed / 40)
    assert exam.row(metric="judge_kappa")["protocol"].endswith("; 40 labels")


@pytest.mark.parametrize("has_draw", [True, False])
def test_a_label_lapses_with_its_reply(exam, endpoint, sheet, capsys, has_draw):
    columns = ["model", "task", "sample_id", "repeat", "right", *["draw"] * has_draw]
    save(exam / "labels.csv", [{name: row[name] for name in columns} for row in sheet])
    exam.use("open", labels="labels.csv").evaluate()
    assert exam.row(metric="calibrated_accuracy")["protocol"].endswith("; 40 labels")
    exam.commit("before")
    script, again = endpoint.answer, sheet[3]["sample_id"]
    endpoint.answer = lambda seen: "Pink" if seen.body["model"] == "ours" else script(seen)
    exam.config["models"]["ours"]["overrides"] = {"open": {"ask_again": [again]}}
    exam.configure().evaluate()
    assert "1 label lapsed" in capsys.readouterr().err
    assert exam.row(metric="judge_agreement")["n"] == "39"
    assert "1 label lapsed" in exam.benchtrail("diff", "before")
    assert "Every number follows" in exam.benchtrail("audit")

    exam.benchtrail("label", "open", "ours", "-n", "1", "-o", "more.csv")
    assert [row["sample_id"] for row in graded(exam / "more.csv")] == [again]
    save(exam / "more.csv", graded(exam / "more.csv"))
    exam.config["benchmarks"]["open"]["labels"] = ["labels.csv", "more.csv"]
    exam.configure().evaluate()
    assert exam.row(metric="calibrated_accuracy")["protocol"].endswith("; 40 labels")


def test_few_and_picked_labels_are_said_plainly(exam, sheet):
    save(exam / "labels.csv", [row for row in sheet if row["right"] == "no"])
    exam.use("open", labels="labels.csv").evaluate()
    leaderboard = (exam / "results/leaderboard.md").read_text()
    assert "too few labels" in leaderboard and "not drawn at random" in leaderboard
    assert "not drawn at random" in exam.row(metric="calibrated_accuracy")["protocol"]
    assert "labels test a judge" in exam.use("quiz", labels="labels.csv").benchtrail(
        "plan", status=3
    )


def test_labels_outlast_another_limit(exam):
    exam.use("open", limit=30).evaluate()
    for name, count in (("a.csv", "15"), ("b.csv", "25")):
        exam.benchtrail("label", "open", "ours", "-n", count, "-o", name)
        save(exam / name, graded(exam / name))
        sheets = [path.name for path in exam.root.glob("?.csv")]
        exam.use("open", labels=sheets).evaluate()
    assert exam.row(metric="calibrated_accuracy")["protocol"].endswith("; 40 labels")
    exam.use("open", labels=sheets, limit=30).evaluate()
    assert "lapsed" not in exam.row(metric="calibrated_accuracy")["protocol"]


def test_a_table_names_a_derived_metric_and_claims_no_test_that_it_lacks(exam, endpoint):
    exam.use("open", "ours", "blind").evaluate()
    for model in ("ours", "blind"):
        exam.benchtrail("label", "open", model, "-n", "9", "-o", f"{model}.csv")
        save(exam / f"{model}.csv", graded(exam / f"{model}.csv"))
    exam.use("open", "ours", "blind", labels=["ours.csv", "blind.csv"]).evaluate()
    table = exam.benchtrail("table", "--metric", "calibrated_accuracy")
    assert r"The metric is calibrated\_accuracy" in table and "too few labels" in table
    assert "textbf" not in table and "Bold" not in table
    refusal = exam.benchtrail("compare", "ours", "blind", "--metric", "judge_kappa", status=3)
    assert "no paired test" in refusal


@pytest.mark.parametrize(("answer", "is_read"), [("1.3", True), ("1.30", False), ("many", False)])
def test_an_erratum_must_be_within_reach_of_the_authors_rule(answer, is_read):
    kind = benchmark_type("mathvista")
    kind = kind("mathvista", kind.Settings(type="mathvista", source="hub"))
    fields = {"question": "How long?", "options": "", "answer_type": "float", "precision": "1"}
    with nullcontext() if is_read else pytest.raises(BenchtrailError, match="no reply could match"):
        assert kind.reference(Sample("testmini", "1", "1.2", fields), answer, "here") == answer
