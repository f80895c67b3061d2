"""Replies that a careful person grades otherwise than a plain comparison would."""

import pytest

from benchtrail import BenchtrailError
from benchtrail.benchmarks.base import Judgement, Reply
from benchtrail.benchmarks.custom.score import score
from benchtrail.benchmarks.custom.settings import CustomSettings
from benchtrail.data.release import Sample


def scored(scorer, reference, reply, question="Q?", **settings):
    settings = CustomSettings(type="custom", source="any", scorer=scorer, **settings)
    sample = Sample("test", "0", reference, {"question": question})
    return score(settings, sample, Reply(reply), Judgement()).score


@pytest.mark.parametrize("scorer", ["exact", "number", "relaxed", "anls", "contains"])
@pytest.mark.parametrize(
    "first", [r"\boxed{3+4} ", "\\boxed{3+4}\n", r"$\boxed{9}$ ", "<answer>7 or 8 cats</answer> "]
)
def test_the_last_box_is_the_answer(scorer, first):
    assert scored(scorer, "7", first + r"\boxed{7}") == 1
    assert scored(scorer, "7", rf"\boxed{{7}} {first}".replace("7 or", "6 or")) == 0


@pytest.mark.parametrize(
    ("reference", "reply", "right"),
    [
        ("3, 7", r"\boxed{3} \boxed{7}", 1),
        ("3 and 7", r"\boxed{3} and \boxed{7}", 1),
        ("1,234", r"\boxed{1200+34} \boxed{1,234}", 1),
        ("7", r"\boxed{3} or \boxed{7}", 0),
        ("7", r"\boxed{3} and \boxed{7}", 0),
    ],
)
def test_boxes_join_for_a_reference_of_several_parts(reference, reply, right):
    assert scored("exact", reference, reply) == right


def test_boxes_join_for_several_options_alone():
    reply, question = r"\boxed{A} \boxed{C}", "A. x B. y C. z"
    assert scored("choice", "C", reply, question) == 1
    assert scored("choice", "A,C", reply, question, multiple=True) == 1


@pytest.mark.parametrize(
    ("question", "is_a_year"),
    [
        ("In which year did sales peak?", True),
        ("What year has the most?", True),
        ("What's the peak year?", True),
        ("Find the year with the least.", True),
        ("When did the lines cross?", True),
        ("哪一年最高？", True),
        ("What was the revenue in the year 2019?", False),
        ("How many cars were sold per year?", False),
        ("What was the price when sales were highest?", False),
    ],
)
def test_a_year_is_a_label(question, is_a_year):
    assert scored("relaxed", "2010", "2008", question) == (not is_a_year)
    assert scored("relaxed", "2010", "It is 2010.", question) == 1


def answered(ws, references, replies, header="sample_id,response", **settings):
    rows = "".join(f'q{n},"{reply}"\n' for n, reply in enumerate(replies))
    ws.write("replies.csv", f"{header}\n{rows}")
    models = {"m": {"predictions": {"quiz/test": "replies.csv"}}}
    ws.configure(benchmarks=ws.quiz(len(references), references, **settings), models=models)
    ws.evaluate()
    return [line["score"] for line in ws.lines("scores")]


@pytest.mark.parametrize(("yes", "no"), [(1, 0), (True, False), ("TRUE", "false"), (1.0, 0.0)])
def test_two_values_stand_for_yes_and_no(ws, yes, no):
    replies = ["Yes.", "No.", "No, there is only 1.", "Yes", f"Answer: {yes}", "I cannot tell."]
    assert answered(ws, [yes, no, yes, no, yes, no], replies) == [1, 1, 0, 0, 1, 0]


def test_a_yes_is_no_number_among_other_numbers(ws):
    assert answered(ws, [1, 0, 2], ["Yes.", "No.", "2"]) == [0, 0, 1]
    assert answered(ws, [1, 0, 2], ["Yes.", "No.", "2"], samples=["q0", "q1"]) == [0, 0]


@pytest.mark.parametrize(
    "header", ["Sample Id,Response", "sample-id,response", "SampleID,RESPONSE"]
)
def test_spaces_hyphens_and_underscores_in_a_header_make_no_difference(ws, header):
    assert answered(ws, "12", ["1", "3"], header) == [1, 0]


def test_a_tables_columns_are_named_in_any_spelling(ws, endpoint):
    ws.quiz(1)
    ws.write("quiz/t.csv", "The Question,Right-Answer,Image Path,Sub Task\nQ?,1,0.png,a\n")
    columns = {"question": "the_question", "answer": "right_answer"}
    quiz = {"type": "custom", "source": "quiz/t.csv", "columns": columns, "slices": ["sub_task"]}
    endpoint.answer = "1"
    ws.configure(benchmarks={"quiz": quiz}, models={"m": endpoint.model()}).evaluate()
    assert ws.value(slice="sub_task=a") == 100
    assert "right-answer" not in ws.lines("samples", "quiz")[0]["fields"]


def test_two_headers_that_could_be_one_column_are_refused(ws):
    with pytest.raises(BenchtrailError, match="could both be 'sample_id'"):
        answered(ws, "1", ["1"], "sample id,response,sample-id")
