import json
from string import ascii_uppercase

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchtrail import BenchtrailError
from benchtrail.benchmarks.custom import choices, rotation
from benchtrail.benchmarks.custom.settings import CustomSettings
from benchtrail.data.release import Sample

from support.endpoint import error

CHOICE = CustomSettings.model_construct(scorer="choice")


def sample(options, answer="A", question="Which?", **fields):
    lettered = dict(zip(ascii_uppercase, options, strict=False))
    fields |= {f"option {letter.lower()}": text for letter, text in lettered.items()}
    listed = "\n".join(f"{letter}. {text}" for letter, text in lettered.items())
    return Sample("test", "1", answer, fields | {"question": question, "options": listed})


@given(st.lists(st.text("xyz 12\n", min_size=1), min_size=2, max_size=10, unique=True), st.data())
def test_the_right_option_visits_every_position(options, data):
    at = data.draw(st.integers(0, len(options) - 1))
    released = sample(options, ascii_uppercase[at])
    every = [released, *rotation.rotations(CHOICE, released)]
    assert sorted(each.answer for each in every) == list(ascii_uppercase[: len(options)])
    for each in every:
        assert choices.options_of(each)[ascii_uppercase.index(each.answer)] == options[at]
        assert each.fields["options"] == sample(choices.options_of(each)).fields["options"]


@pytest.mark.parametrize(
    ("option", "moves"),
    [
        *((text, False) for text in ("Both A and B", "both a and b", "A, B", "(A) or (C)", "B")),
        *((text, False) for text in ("None of the above", "All the above", "A only", "以上都不对")),
        *((text, False) for text in ("(a) and (b)", "Neither (a) nor (b)", "A和B", "Options 1, 2")),
        *((text, True) for text in ("f(a) + f(b)", "(3, 4)")),
        *((text, True) for text in ("A dog", "Vitamin A", "Above the table", "12 A", "Plan B")),
    ],
)
def test_an_option_that_goes_by_place_is_left_alone(option, moves):
    assert bool(rotation.rotations(CHOICE, sample(["red", "green", option]))) == moves


def test_the_datas_own_prompt_is_rotated_and_options_in_the_question_are_not():
    (moved,) = rotation.rotations(CHOICE, sample(["x", "y"], query="Which?\n(A) x\n(B) y"))
    assert moved.fields["query"] == "Which?\n(A) y\n(B) x"
    assert not rotation.rotations(CHOICE, sample(["x", "y"], question="Is it (A) x or (B) y?"))


def test_what_is_left_alone_is_counted_and_no_reference_or_data_is_copied(exam, endpoint):
    exam.edit("exam/quiz.jsonl", '"white"]', '"Both A and B"]')
    exam.use("quiz", "first", controls="rotate", repeats=2, params={"temperature": 0}).evaluate()
    assert len(endpoint.seen) == 2 * (24 + 23 * 3)
    circular = exam.row(metric="circular_accuracy")
    assert (circular["value"], circular["n"]) == ("4.1667", "24")
    assert circular["protocol"] == "repeats=2; options rotated (1 of 24 samples left alone)"
    assert exam.row(metric="consistency")["n"] == "23"
    assert [path.name for path in (exam / "results/samples").iterdir()] == ["quiz.jsonl"]
    receipt = json.loads((exam / "results/receipts/infer/quiz--rotate/first.json").read_text())
    assert list(receipt["read"]) == ["results/prompts/quiz--rotate.jsonl"]
    traced = exam.benchtrail("trace", "quiz--rotate", "first", "--sample", "q1@1")
    assert "A. white" in traced and "repeats=2; the control rotate" in traced
    assert "quiz--rotate,first,model,138" in (exam / "results/costs.csv").read_text()

    exam.edit("results/scores/quiz--rotate/first.jsonl", '"score":0.0', '"score":1.0')
    assert "quiz--rotate/first.jsonl differs" in exam.benchtrail("audit", status=1)
    exam.use("quiz", "first", repeats=2, params={"temperature": 0}).evaluate()
    assert {row["metric"] for row in exam.summary()} == {"accuracy"}
    assert "Every number follows" in exam.benchtrail("audit")


def test_a_sub_task_with_nothing_to_rotate_leaves_the_others_their_figures(ws, endpoint):
    rows = [
        {"id": n, "question": f"Q{n}?", "answer": "A", "part": n % 2, "options": options}
        for n, options in enumerate([["cat", "dog"], ["A", "B"]] * 2)
    ]
    ws.write_lines("own/test.jsonl", rows)
    entry = "title: Own\ntasks: {test: {files: test.jsonl}}\nprompts: '{question} {options}'\n"
    entry += "text_only: true\nanswer_is: letter\nslices: {part: part}\nmean_over: part\n"
    ws.write("config/own.yaml", entry)
    benchmarks = {"own": {"type": "own.yaml", "source": "own", "controls": "rotate"}}
    ws.configure(benchmarks=benchmarks, models={"m": endpoint.model()}).evaluate()
    consistency = ws.row(metric="consistency")
    assert consistency["n"] == "2" and "2 of 4 samples left alone" in consistency["protocol"]


def test_answer_1_to_everything_is_flagged_on_armbench(ws, endpoint):
    endpoint.answer = "<answer>Overall Judgment: Answer 1 is better</answer>"
    benchmarks = {
        "armbench": {"source": "sample", "tools": True, "controls": ["rotate", "no_image"]}
    }
    ws.configure(benchmarks=benchmarks, models={"m": endpoint.model()}).evaluate()
    assert "m piles its choices on one position" in (ws / "results/leaderboard.md").read_text()
    assert ws.value(task="average") > ws.value(task="average", metric="circular_accuracy") == 0
    blind = [seen for seen in endpoint.seen if not seen.images]
    assert blind and not any("tool" in seen.text for seen in blind)
    assert "Every number follows" in ws.benchtrail("audit")


@pytest.mark.parametrize("name", ["nmr", "mmtr", "zerobench"])
def test_any_benchmark_can_go_without_images(ws, endpoint, name):
    benchmarks = {name: {"source": "sample", "controls": ["no_image"]}}
    ws.configure(benchmarks=benchmarks, models={"m": endpoint.model()}).evaluate(page=True)
    gains = [row for row in ws.summary() if row["metric"] == "image_gain"]
    assert gains and all(float(r["ci_low"]) < float(r["value"]) == 0 for r in gains)
    assert "Every number follows" in ws.benchtrail("audit")
    ws.configure(benchmarks={name: {"source": "sample", "controls": ["rotate"]}})
    with pytest.raises(BenchtrailError, match="this type has no options"):
        ws.project()


def test_with_nothing_to_rotate_there_is_no_figure(exam, capsys):
    exam.use("open", controls=["rotate"], limit=2).evaluate()
    assert "no options that can be rotated" in capsys.readouterr().err
    assert {row["metric"] for row in exam.summary()} == {"accuracy"}


def test_a_control_of_other_settings_is_never_joined(exam, endpoint):
    exam.use("quiz", "blind", controls=["no_image"], limit=2).evaluate()
    endpoint.answer = lambda seen: "Answer: A" if seen.images else error(401, "no")
    exam.use("quiz", "blind", controls=["no_image"], limit=2, params={"seed": 1}).snakemake(
        status=1
    )
    figures = exam.benchtrail("trace", "quiz", "blind", "--json")["figures"]
    assert [figure["metric"] for figure in figures] == ["accuracy"]
