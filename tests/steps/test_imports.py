"""Predictions in several files, in several splits, and with more than a reply."""

import json
import shutil

import pytest

from benchtrail import BenchtrailError, __version__
from benchtrail.audit import recompute
from benchtrail.benchmarks.harnesses import extras, tables

SUBJECTS = ["art", "law", "art", "law", "law", "art", "law"]
ANSWERS = "1124356"


def importing(ws, files, **settings):
    benchmarks = ws.quiz(len(ANSWERS), ANSWERS, slices=["subject"], **settings)
    rows = [
        {"id": f"q{n}", "question": f"Which {subject}?", "answer": ANSWERS[n], "subject": subject}
        for n, subject in enumerate(SUBJECTS)
    ]
    ws.write_lines("quiz/questions.jsonl", [row | {"image": "0.png"} for row in rows])
    return ws.configure(benchmarks=benchmarks, models={"m": {"predictions": {"quiz/test": files}}})


def review(ws, subject, wrong=()):
    """As evalscope saves one subset: numbered from 0, and with no id."""
    own = [n for n in range(len(SUBJECTS)) if SUBJECTS[n] == subject]
    lines = [
        {"index": at, "input": f"Which {subject}?", "target": ANSWERS[n]}
        | {"sample_score": {"score": {"prediction": "9" if n in wrong else ANSWERS[n]}}}
        for at, n in enumerate(own)
    ]
    ws.write_lines(f"reviews/quiz_{subject}.jsonl", lines)


def replies(ws):
    return "".join(line["response"] for line in ws.lines("responses"))


@pytest.mark.parametrize(
    "files", ["reviews", "rev*/quiz_*.jsonl", ["reviews/quiz_law.jsonl", "reviews/quiz_art.jsonl"]]
)
def test_a_task_takes_a_folder_a_pattern_or_a_list(ws, files):
    importing(ws, files)
    review(ws, "art")
    review(ws, "law")
    ws.write("reviews/notes.txt", "no table")
    ws.evaluate()
    assert replies(ws) == ANSWERS and ws.evaluate() == []
    assert "position in a subset" in ws.benchtrail("trace", "quiz", "m")

    review(ws, "law", wrong=[6])
    ws.evaluate()
    assert replies(ws) == "1124359"

    shutil.rmtree(ws / "reviews")
    (ws / "results/responses/quiz/m.jsonl").unlink()
    ws.evaluate()
    assert replies(ws) == "1124359"
    ws.benchtrail("bundle", "--output", "all.zip")
    assert "Every number follows" in ws.benchtrail("audit", "all.zip")


def test_a_subset_without_a_file_is_not_scored_as_failed(ws):
    importing(ws, "reviews")
    review(ws, "art")
    review(ws, "law")
    ws.evaluate()
    (ws / "reviews/quiz_art.jsonl").unlink()
    with pytest.raises(BenchtrailError, match="whole subsets of test have no file"):
        ws.evaluate()
    importing(ws, "reviews", samples=["q1", "q3"]).evaluate()
    assert replies(ws) == "14"
    assert not (ws / "results/data/quiz.predictions/m/test.2").exists()


def test_copies_do_not_stand_in_for_part_of_a_list(ws):
    importing(ws, ["reviews/quiz_art.jsonl", "reviews/quiz_law.jsonl"])
    review(ws, "art")
    review(ws, "law")
    ws.evaluate()
    (ws / "reviews/quiz_art.jsonl").unlink()
    with pytest.raises(BenchtrailError, match=r"there is no file reviews/quiz_art\.jsonl"):
        ws.evaluate()


def test_only_the_tasks_split_is_imported(ws):
    rows = [("dev_0", "dev", "0")] + [(f"q{n}", "validation", a) for n, a in enumerate(ANSWERS)]
    lines = [
        {"index": 100 + at, "id": name, "split": split, "answer": answer, "prediction": answer}
        for at, (name, split, answer) in enumerate(reversed(rows))
    ]
    ws.write_lines("saved.jsonl", lines)
    importing(ws, "saved.jsonl").evaluate()
    assert replies(ws) == ANSWERS and "absent" not in ws.row()["protocol"]


def test_a_shared_question_is_never_guessed_at(ws):
    line = {"index": 50, "question": "Which art?", "prediction": "2"}
    ws.write_lines("saved.jsonl", [line])
    with pytest.raises(BenchtrailError, match="made from this release"):
        importing(ws, "saved.jsonl").evaluate()
    ws.write_lines("saved.jsonl", [line | {"answer": "2"}])
    ws.config["models"]["m"]["on_failure"] = "count_wrong"
    ws.configure().evaluate()
    assert [line["response"] for line in ws.lines("responses")][2] == "2"


def lmms_eval(ws):
    lines = [
        {"doc_id": n, "target": answer, "filtered_resps": answer}
        | {"mathvision_standard_eval": {"response": [answer], "scores": [n == 0]}}
        | {"token_counts": [{"input_tokens": 10, "output_tokens": 2}]}
        for n, answer in enumerate(ANSWERS)
    ]
    ws.write_lines("saved.jsonl", lines)


def test_lmms_evals_scores_and_tokens_are_kept(ws):
    lmms_eval(ws)
    importing(ws, "saved.jsonl").evaluate()
    assert ws.value(metric="imported_accuracy") == pytest.approx(100 / 7, abs=1e-3)
    assert ws.lines("responses")[0]["usage"] == {"prompt_tokens": 10, "completion_tokens": 2}


def test_a_request_that_failed_in_lmms_eval_is_no_reply(ws):
    lmms_eval(ws)
    failed = '"filtered_resps": "[LMMS_EVAL_REQUEST_FAILED after 5 retries] 1"'
    ws.edit("saved.jsonl", '"filtered_resps": "1"', failed)
    importing(ws, "saved.jsonl").evaluate()
    assert [line["status"] for line in ws.lines("scores")] == ["failed", *["ok"] * 6]


CALL = {"id": "c", "function": {"name": "zoom", "arguments": '{"by": 2}'}}
MESSAGES = [
    {"role": "user", "content": "Which?"},
    {"role": "assistant", "content": "Closer.", "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "c", "content": "Done."},
    {"role": "assistant", "content": "1"},
]
STORED = [
    {"key": "a" * 64, "response": "Closer."},
    {"key": "b" * 64, "tool": "zoom", "arguments": {"by": 2}, "output": {"text": "Done."}},
]
FLAT = [STORED[0], {"key": "b" * 64, "tool": "zoom", "arguments": {"by": 2}, "text": "Done."}]


def with_extras(ws, turns):
    usage = {"prompt_tokens": 30, "completion_tokens": 5, "cost": 0.5}
    line = {"response": "1", "turns": turns, "usage": usage}
    ws.write_lines("saved.jsonl", [line | {"sample_id": f"q{n}"} for n in range(len(ANSWERS))])
    return importing(ws, "saved.jsonl")


@pytest.mark.parametrize("turns", [MESSAGES, STORED, FLAT])
def test_turns_and_usage_are_kept(ws, turns):
    with_extras(ws, turns).evaluate(page=True)
    line = ws.lines("responses")[0]
    assert line["turns"] == [
        {"key": "", "response": "Closer."},
        {"key": "", "tool": "zoom", "arguments": {"by": 2}, "text": "Done."},
    ]
    assert (line["calls"], line["usage"]["prompt_tokens"]) == (1, 30)
    facts = json.loads((ws / "results/receipts/infer/quiz/m.json").read_text())["facts"]
    assert (facts["usage"]["completion_tokens"], facts["usage"]["cost"]) == (35, 3.5)
    assert "Every number follows" in ws.benchtrail("audit")


def test_turns_in_an_unknown_form_are_named(ws, capsys):
    with_extras(ws, 3).evaluate()
    assert "`turns` that are no list" in capsys.readouterr().err


def test_what_an_earlier_release_dropped_is_no_finding(ws, monkeypatch):
    lmms_eval(ws)
    with monkeypatch.context() as earlier:
        earlier.setattr(extras, "usage", lambda cell: None)
        earlier.setattr(tables, "LMMS_SCORES", ())
        importing(ws, "saved.jsonl").evaluate()
    assert ws.benchtrail("audit", "--json", status=1)["findings"]
    monkeypatch.setattr(recompute, "KEPT_LESS", [__version__])
    assert ws.benchtrail("audit", "--json", status=2)["findings"] == []
