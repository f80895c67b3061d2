"""A faulty row that the config excludes, and images whose paths are made from columns."""

import base64
import json

import pytest

from benchtrail import BenchtrailError

from support.workspace import picture

FAULTS = {
    "no answer": {"answer": ""},
    "no such image": {"image": "gone.png"},
    "a broken image": {"image": "questions.jsonl"},
    "a broken embedded image": {"image": base64.b64encode(picture(0)[:30]).decode()},
}


def spoiled(ws, endpoint, change, also=(), **settings):
    benchmarks = ws.quiz(4, **settings)
    rows = [json.loads(line) for line in (ws / "quiz/questions.jsonl").read_text().splitlines()]
    for at in (1, *also):
        rows[at] |= change
    ws.write_lines("quiz/questions.jsonl", rows)
    endpoint.answer = "Answer: 1"
    return ws.configure(benchmarks=benchmarks, models={"m": endpoint.model()})


def exclude(ws, *ids):
    ws.write("errata.csv", "sample_id,exclude,reason\n" + "".join(f"{n},yes,bad\n" for n in ids))


@pytest.mark.parametrize("change", FAULTS.values(), ids=FAULTS)
def test_an_erratum_excludes_a_bad_row_until_it_is_withdrawn(ws, endpoint, change, capsys):
    exclude(ws, "q1")
    spoiled(ws, endpoint, change, errata="errata.csv").evaluate()
    assert "the excluded sample 'q1' is faulty" in capsys.readouterr().err
    assert (ws.value(), ws.row()["n"]) == (100, "3") and "limited to 3 of 4" in ws.row()["data"]
    assert ws.evaluate() == []
    ws.benchtrail("bundle", "--output", "all.zip")
    assert "Every number follows" in ws.benchtrail("audit", "all.zip")

    exclude(ws, "q2")
    with pytest.raises(BenchtrailError, match="exclude 'q1' in the benchmark's `errata`"):
        ws.evaluate()


@pytest.mark.parametrize("change", FAULTS.values(), ids=FAULTS)
def test_samples_leaves_a_bad_row_out(ws, endpoint, change):
    spoiled(ws, endpoint, change, samples=["q0", "q2"]).evaluate()
    assert "limited to 2 of 4" in ws.row()["data"]
    with pytest.raises(BenchtrailError, match=r"questions\.jsonl:2"):
        spoiled(ws, endpoint, change, samples=["q0", "q1"]).evaluate()


def test_a_bad_file_that_a_wanted_sample_shares_still_stops_the_run(ws, endpoint):
    exclude(ws, "q1")
    with pytest.raises(BenchtrailError, match=r"questions\.jsonl:4"):
        spoiled(ws, endpoint, {"image": "gone.png"}, also=[3], errata="errata.csv").evaluate()


def test_a_line_that_cannot_be_read_is_known_by_its_number(ws, endpoint):
    exclude(ws, "questions.jsonl#2")
    spoiled(ws, endpoint, {}, errata="errata.csv").edit("quiz/questions.jsonl", '"q1"', "q1")
    ws.evaluate()
    assert "limited to 3 of 4" in ws.row()["data"]


def test_predictions_may_answer_a_bad_row(ws, endpoint):
    exclude(ws, "q1")
    spoiled(ws, endpoint, {"answer": ""}, errata="errata.csv")
    ws.write_lines("ours", [{"sample_id": f"q{n}", "response": str(n)} for n in range(4)])
    theirs = [{"doc_id": n, "input": f"Q{n}?", "filtered_resps": str(n)} for n in range(4)]
    ws.write_lines("theirs", theirs)
    models = {name: {"predictions": {"quiz/test": name}} for name in ("ours", "theirs")}
    ws.configure(models=models).evaluate()
    for name in models:
        assert [line["response"] for line in ws.lines("responses", f"quiz/{name}")] == [*"023"]


def test_a_path_is_made_from_columns(ws, endpoint):
    for name in ("007", "8"):
        ws.write(f"charts/images/{name}.jpg", picture(int(name), kind="jpeg"))
    rows = [{"figure_id": ids, "question": "Q?", "answer": "1"} for ids in ("007", 8, [8, "007"])]
    ws.write_lines("charts/table.jsonl", rows)
    charts = {"type": "custom", "source": "charts", "columns": {"image": "images/{figure_id}.jpg"}}
    ws.configure(benchmarks={"charts": charts}, models={"m": endpoint.model()}).evaluate()
    files = [[image["file"] for image in line["images"]] for line in ws.lines("samples", "charts")]
    assert files == [["images/007.jpg"], ["images/8.jpg"], ["images/8.jpg", "images/007.jpg"]]

    charts["columns"] = {"image": "images/{figure}.jpg"}
    with pytest.raises(BenchtrailError, match=r"there is no column 'figure'\. .*figure_id"):
        ws.configure(benchmarks={"charts": charts}).evaluate()
