"""Files in the layouts of other harnesses. Each has q0 right, q1 wrong though we read it as right,
q2 wrong, and q3 failed."""

import json
import random

import openpyxl
import pytest
from backports.zstd import zipfile

from benchtrail import BenchtrailError

from support.endpoint import completion

REPLIES, VERDICTS = ["Answer: 0", "**1**", "Answer: 9"], [1, 0, 0]
ROWS = list(enumerate(zip(REPLIES, VERDICTS, strict=True)))


def said(text):
    return {"choices": [{"message": {"content": [{"type": "text", "text": text}]}}]}


def asked(n):
    return [{"role": "user", "content": f"Look closely.\nQ{n}?\nBe brief."}]


def vlmevalkit(ws):
    book = openpyxl.Workbook()
    book.active.append(["index", "question", "answer", "prediction", "hit"])
    for n, (reply, hit) in [*ROWS, (3, ("Failed to obtain answer via API.", None))]:
        book.active.append([n, f"Q{n}?", n, reply, hit])
    book.save(ws / "saved")


def lmms_eval(ws, order=range(4)):
    lines = [
        {"doc_id": at, "input": f"Q{n}? Be brief.", "target": str(n), "doc_hash": "same"}
        | (
            {"filtered_resps": [REPLIES[n]], "exact": VERDICTS[n]}
            if n < 3
            else {"filtered_resps": []}
        )
        for at, n in enumerate(order)
    ]
    ws.write_lines("saved", lines)


def evalscope(ws):
    score = {"main_score_name": "acc"}
    lines = [
        {"index": n, "target": [str(n)], "messages": asked(n)}
        | {"sample_score": {"score": score | {"prediction": r, "value": {"f1": 0.5, "acc": v}}}}
        for n, (r, v) in reversed(ROWS)
    ]
    ws.write_lines("saved", lines)


def inspect(ws, unscored=None):
    with zipfile.ZipFile(ws / "saved", "w", zipfile.ZIP_ZSTANDARD) as log:
        for n in range(4):
            sample = {"id": n + 1, "epoch": 1, "input": asked(n), "target": str(n)}
            if n < 3:
                sample |= {"output": said("attachment://a1"), "attachments": {"a1": REPLIES[n]}}
                sample["scores"] = {"match": {"value": "C" if VERDICTS[n] else "I"}}
                sample["scores"] |= {"match": {"value": {}}} if n == unscored else {}
            else:
                sample |= {"output": {"choices": []}, "error": {"message": "timed out"}}
            log.writestr(f"samples/{n + 1}_epoch_1.json", json.dumps(sample))


def openai_batch(ws):
    lines = [
        {"custom_id": f"q{n}", "response": {"status_code": 200, "body": completion(reply)}}
        for n, (reply, _) in ROWS
    ]
    ws.write_lines(
        "saved", [{"custom_id": "q3", "response": None, "error": {"message": "expired"}}, *lines]
    )


@pytest.fixture
def importing(ws):
    models = {"theirs": {"predictions": {"quiz/test": "saved"}, "on_failure": "count_wrong"}}
    return ws.configure(benchmarks=ws.quiz(4, answers="0123"), models=models)


def test_a_sample_that_the_file_lacks_is_no_score(importing):
    evalscope(ws := importing)
    del ws.config["models"]["theirs"]["on_failure"]
    with pytest.raises(BenchtrailError, match=r"1 reply absent from the file \(q3\)"):
        ws.configure().evaluate()
    ws.configure(benchmarks=ws.quiz(4, answers="0123", samples=["q0", "q1", "q2"])).evaluate()
    assert (ws.value(), ws.row()["failed"]) == (66.6667, "0")


@pytest.mark.parametrize("save", [vlmevalkit, lmms_eval, evalscope, inspect, openai_batch])
def test_a_file_is_read_as_it_was_saved(importing, save):
    save(ws := importing)
    ws.evaluate()
    assert [line["status"] for line in ws.lines("scores", "quiz/theirs")] == [*["ok"] * 3, "failed"]
    assert ws.value() == 50 and "failures counted wrong" in ws.row()["protocol"]
    if save is not openai_batch:
        imported = ws.row(metric="imported_accuracy")
        assert (imported["value"], imported["n"]) == ("33.3333", "3")
    (ws / "saved").unlink()
    assert "Every number follows" in ws.benchtrail("audit")


def test_a_join_by_row_is_never_guessed(importing):
    ws = importing
    ws.write_lines("saved", [{"doc_id": n, "filtered_resps": "1"} for n in range(4)])
    with pytest.raises(BenchtrailError, match="is not there to tie it to"):
        ws.evaluate()
    ws.configure(benchmarks=ws.quiz(4))
    ws.write_lines("saved", [{"doc_id": n, "filtered_resps": "1", "target": "1"} for n in range(4)])
    with pytest.raises(BenchtrailError, match="all alike cannot show the order"):
        ws.evaluate()


def test_rows_in_another_order_are_matched_by_their_questions(importing):
    ws, rng = importing, random.Random(0)
    for _ in range(5):
        while (order := rng.sample(range(4), 4)) == sorted(order):
            pass
        lmms_eval(ws, order)
        ws.evaluate()
        assert [line["response"] for line in ws.lines("responses", "quiz/theirs")][:3] == REPLIES
    assert "question (test)" in ws.benchtrail("trace", "quiz", "theirs")


def test_row_numbers_that_look_like_our_ids_do_not_mislead(importing):
    ws = importing
    for n in range(4):
        ws.edit("quiz/questions.jsonl", f'"q{n}"', f'"{4 - n}"')
    inspect(ws)
    ws.evaluate()
    replies = {line["sample_id"]: line["response"] for line in ws.lines("responses", "quiz/theirs")}
    assert replies["4"] == REPLIES[0]


def test_compare_splits_the_gap(importing, endpoint):
    evalscope(ws := importing)
    endpoint.answer = lambda seen: {"Q1": "**1**", "Q2": "Answer: 2"}.get(
        seen.text[:2], "Answer: 0"
    )
    ws.configure(models=ws.config["models"] | {"ours": endpoint.model()}).evaluate()
    (gap,) = ws.benchtrail("compare", "ours", "theirs", "--json")["gaps"]
    assert (gap["first"], gap["second"]) == (75, 33.3333)
    assert gap["only_one_side"] == {"points": -25, "samples": ["q3"]}
    assert gap["replies_differ"] == {"points": 33.3333, "samples": ["q2"]}
    assert gap["graded_differently"] == {"points": 33.3333, "samples": ["q1"]}
    assert "graded differently: q1" in ws.benchtrail("compare", "theirs", "theirs")

    ws.configure(benchmarks=ws.quiz(4, answers="0123", samples=["q2"])).evaluate()
    (gap,) = ws.benchtrail("compare", "ours", "theirs", "--json")["gaps"]
    assert (gap["second"], gap["only_one_side"]["samples"]) == (33.3333, ["q0", "q1"])


def test_a_matching_reference_does_not_excuse_another_question(importing):
    ws, things, answers = importing, ["cat", "dog", "car", "bus"], ["yes", "no", "yes", "no"]
    ours = [
        {"id": n, "question": f"Is there a {thing}? Say yes or no.", "answer": answers[n]}
        for n, thing in enumerate(things)
    ]
    ws.write_lines("quiz/questions.jsonl", [row | {"image": "0.png"} for row in ours])

    def save(questions):
        rows = [
            {"doc_id": n, "input": question, "target": answers[n], "filtered_resps": "yes"}
            for n, question in enumerate(questions)
        ]
        ws.write_lines("saved", rows)

    for questions, words in (
        ([f"Is there a {thing}? One word." for thing in things[2:] + things[:2]], "is not that of"),
        (["Is this by Monet?"] * 4, "is not that of"),
        ([""] * 4, "take turns"),
    ):
        save(questions)
        with pytest.raises(BenchtrailError, match=words):
            ws.evaluate()
    save([f"Is there a {thing}? One word." for thing in things])
    ws.evaluate()
    assert ws.value() == 50


def test_grades_on_another_scale_are_not_verdicts(importing):
    rows = [
        {"doc_id": n, "input": f"Q{n}?", "filtered_resps": "1", "judged": {"score": grade}}
        for n, grade in enumerate([1, 5, 4, 3])
    ]
    importing.write_lines("saved", rows)
    importing.evaluate()
    assert "imported_accuracy" not in (importing / "results/summary.csv").read_text()


def test_an_empty_score_does_not_end_inspects_log(importing):
    inspect(importing, unscored=0)
    importing.evaluate()
    assert importing.value() == 50


@pytest.mark.parametrize("is_in_the_question", [False, True])
def test_a_file_whose_options_are_in_another_order_is_refused(ws, is_in_the_question):
    benchmarks = ws.quiz(4, scorer="choice")
    rows = [{"question": f"Q{n}?", "answer": "B", "image": "0.png"} for n in range(4)]
    ws.write_lines("quiz/questions.jsonl", [row | {"options": ["cat", "dog"]} for row in rows])
    saved = [{"index": n, "A": "cat", "B": "dog", "prediction": "B"} | rows[n] for n in range(4)]
    saved[2] |= {"A": "dog", "B": "cat", "answer": "A", "prediction": "A"}
    for row in saved if is_in_the_question else ():
        row["question"] += f"\nA. {row.pop('A')}\nB. {row.pop('B')}"
    ws.write_lines("saved.jsonl", saved)
    ws.configure(benchmarks=benchmarks, models={"m": {"predictions": {"quiz/test": "saved.jsonl"}}})
    with pytest.raises(BenchtrailError, match=r"saved\.jsonl:3: its options are in another order"):
        ws.evaluate()
