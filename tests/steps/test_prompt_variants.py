"""A model's own suffix, system prompt, repeats, shots and tasks."""

import pytest

from benchtrail.core.errors import BenchtrailError

from support.agent import agent
from support.workspace import picture

STYLES = {"style": {"direct": None, "cot": "Think step by step."}}


@pytest.fixture
def shots(ws):
    ws.write("my/a.png", picture(77))
    rows = [
        {"question": "How many?", "answer": "Answer: 3", "images": ["a.png"]},
        {"question": "And 1 + 1?", "answer": "Answer: 2"},
    ]
    ws.write_lines("my/shots.jsonl", rows)
    return {"quiz": {"shots": "my/shots.jsonl"}}


def test_named_values_make_a_model_each_and_null_is_no_suffix(ws, endpoint):
    ws.configure(benchmarks=ws.quiz(1), models={"m": endpoint.model()}).evaluate()
    (plain,) = endpoint.take()
    ws.configure(models={"m": endpoint.model(matrix=STYLES, suffix="{style}")}).evaluate()
    (asked,) = endpoint.take()
    assert asked.text == f"{plain.text}\nThink step by step."
    assert ws.row(model="m-direct")["protocol"] == "standard"
    assert ws.row(model="m-cot")["protocol"].startswith("suffix ")


@pytest.mark.parametrize(
    "text", ["/no_think", "Save it as out.txt", r"Put it in \boxed{}. {question}", "请逐步思考。"]
)
def test_a_suffix_is_sent_as_it_is_written(ws, endpoint, text):
    ws.configure(benchmarks=ws.quiz(1), models={"m": endpoint.model(suffix=text)}).evaluate()
    assert endpoint.take()[0].text.endswith(f"\n{text}")


def test_a_named_value_may_be_a_number_a_list_or_settings(ws, endpoint):
    matrix = {"heat": {"hot": {"temperature": 1.5, "top_k": 3}}, "on": {"one": ["quiz"]}}
    model = endpoint.model(matrix=matrix, params="{heat}", benchmarks="{on}", label="M {heat}")
    ws.configure(benchmarks=ws.quiz(1), models={"m": model}).evaluate()
    assert endpoint.take()[0].body.items() >= {"temperature": 1.5, "top_k": 3}.items()
    assert ws.project().config.models["m-hot-one"].label == "M hot (on one)"


def test_an_override_replaces_the_models_own_keys_on_its_benchmark_alone(ws, endpoint):
    quiz = ws.quiz(1)["quiz"]
    own = {"b": {"system": "Be brief.", "suffix": "", "repeats": 1}}
    model = endpoint.model(system="小心。", suffix="Go.", repeats=3, overrides=own)
    model["params"] = {"temperature": 1}
    ws.configure(benchmarks={"a": quiz, "b": quiz}, models={"m": model}).evaluate()
    said = [(s.body["messages"][0]["content"], s.text.endswith("Go.")) for s in endpoint.take()]
    assert sorted(said) == [("Be brief.", False), *[("小心。", True)] * 3]
    assert "repeats=3" in ws.row(benchmark="a")["protocol"]


def test_a_models_repeats_bring_the_benchmarks_sampling_and_its_reducers(ws, endpoint):
    zerobench = {"source": "sample", "tasks": ["zerobench"], "limit": 2, "reducers": "majority"}
    models = {"once": endpoint.model(), "five": endpoint.model(repeats=5)}
    ws.configure(benchmarks={"zerobench": zerobench}, models=models).evaluate()
    assert sorted(seen.body["temperature"] for seen in endpoint.take()) == [0] * 2 + [0.7] * 10
    metrics = {(row["model"], row["metric"]) for row in ws.summary()}
    assert {("five", "pass@5"), ("five", "majority_accuracy")} <= metrics
    assert ("once", "majority_accuracy") not in metrics
    assert "temperature" not in ws.row(model="five")["protocol"]
    ws.benchtrail("bundle", "-o", "b.zip")
    ws.benchtrail("audit", "b.zip")


def test_a_models_repeats_need_sampling(ws, endpoint):
    ws.configure(benchmarks=ws.quiz(1), models={"m": endpoint.model(repeats=2)})
    with pytest.raises(BenchtrailError, match=r"models\.m\.repeats: repeats need sampling"):
        ws.evaluate()
    assert endpoint.take() == []


def test_shots_go_first_and_are_kept_with_the_results(ws, endpoint, shots):
    model = endpoint.model(overrides=shots, system="Be brief.")
    ws.configure(benchmarks=ws.quiz(1, controls="no_image"), models={"m": model}).evaluate()
    blind, seeing = sorted(endpoint.take(), key=lambda seen: len(seen.images))
    roles = [message["role"] for message in seeing.body["messages"]]
    assert roles == ["system", "user", "assistant", "user", "assistant", "user"]
    assert [content for _, content in seeing.images] == [picture(77), picture(0)]
    assert (blind.text, blind.images) == (seeing.text, [])
    assert "2 shots" in ws.row()["protocol"]
    assert ws.value(metric="no_image_accuracy") == 100
    assert picture(77) in [path.read_bytes() for path in (ws / "results/images").glob("*.png")]
    assert "And 1 + 1?" in ws.benchtrail("trace", "quiz", "m", "--sample", "q0")
    for flags in ([], ["--withhold"]):
        ws.benchtrail("bundle", "-o", f"{len(flags)}.zip", *flags)
    ws.benchtrail("audit", "0.zip")

    assert ws.evaluate() == []
    ws.write("my/a.png", picture(78))
    ws.evaluate()
    assert [seen.images[0][1] for seen in endpoint.take()] == [picture(78)]


@pytest.mark.parametrize("question", ["Q1?", " q1? ", "Q1? Answer in a word."])
def test_a_shot_that_is_a_sample_stops_every_model(ws, endpoint, shots, question):
    models = {"m": endpoint.model(overrides=shots), "other": endpoint.model("other")}
    ws.configure(benchmarks=ws.quiz(2), models=models)
    ws.write("my/shots.csv", f"question,answer,image\n{question},1,../quiz/1.png\n")
    ws.edit("config/config.yaml", "shots.jsonl", "shots.csv")
    if question == "Q1?":
        assert "shots.csv:2 is the sample q1 of test" in ws.snakemake(status=1)
        assert endpoint.take() == []
    else:
        assert "is the sample q1" in ws.benchtrail("plan", status=3)


def test_nor_may_a_shot_be_a_sample_whose_image_was_saved_anew(ws, endpoint, shots):
    ws.configure(benchmarks=ws.quiz(2), models={"m": endpoint.model(overrides=shots)})
    ws.write("my/b.bmp", picture(1, kind="bmp"))
    ws.write_lines("my/shots.jsonl", [{"question": "Q1?", "answer": "1", "image": "b.bmp"}])
    assert "is the sample q1" in ws.benchtrail("plan", status=3)


def test_a_shot_may_share_a_samples_question_or_its_image(ws, endpoint, shots):
    ws.configure(benchmarks=ws.quiz(2), models={"m": endpoint.model(overrides=shots)})
    rows = [("Q1?", "a.png"), ("Which colour?", "quiz/1.png")]
    ws.write_lines("my/shots.jsonl", [{"question": q, "answer": "1", "image": i} for q, i in rows])
    ws.evaluate()
    assert ws.value() == 100


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('{"question": "Q", "answer": "1", "image": "gone.png"}', "1: there is no image gone.png"),
        ('{"question": "Q", "answer": "1", "image": "shots.jsonl"}', "is not an image"),
        ('{"question": "Q"}', "there is no 'answer'"),
        ('{"question": "Q", "answer": "1"}\n' * 101, "over 100 shots"),
    ],
    ids=["absent image", "no image", "no answer", "too many"],
)
def test_a_faulty_shot_is_named(ws, endpoint, shots, content, words):
    ws.configure(benchmarks=ws.quiz(1), models={"m": endpoint.model(overrides=shots)})
    ws.write("my/shots.jsonl", content)
    assert words in ws.benchtrail("plan", status=3)


def test_a_model_may_run_some_tasks_with_controls_and_a_judge(ws, endpoint, serve):
    judge = serve("Verdict: yes")
    settings = {"source": "sample", "limit": 2, "controls": "no_image", "judge": "j"}
    own = {"zerobench": {"tasks": ["zerobench"], "suffix": "Think."}}
    models = {"m": endpoint.model(overrides=own)}
    ws.configure(benchmarks={"zerobench": settings}, models=models, judges={"j": judge.model()})
    ws.evaluate()
    assert [seen.text.endswith("Think.") for seen in endpoint.take()] == [True] * 4
    assert not any("Think." in seen.text for seen in judge.take())
    assert {row["task"] for row in ws.summary()} == {"zerobench"}
    ws.benchtrail("bundle", "-o", "b.zip")
    ws.benchtrail("audit", "b.zip")


def test_a_diff_names_each_variant_as_the_cause(ws, endpoint, shots):
    ws.configure(benchmarks=ws.quiz(2), models={"m": endpoint.model()}).evaluate()
    ws.commit()
    endpoint.answer = "Answer: 2"
    model = endpoint.model(suffix="Think.", system="Be brief.", overrides=shots, repeats=2)
    ws.configure(models={"m": model | {"params": {"temperature": 0}}}).evaluate()
    said = ws.benchtrail("diff", "HEAD")
    for words in ("suffix was added", "system prompt was added", "shots 0 → 2", "repeats 1 → 2"):
        assert words in said


@pytest.mark.parametrize(
    ("own", "words"),
    [
        ({"overrides": {"nmr": {"tasks": "countin"}}}, "there is no task 'countin'"),
        ({"overrides": {"nmr": {"shots": "gone.jsonl"}}}, "shots: there is no file gone.jsonl"),
        ({"shots": "a.jsonl"}, "Put it under `overrides`"),
        ({"suffix": "cot.txt"}, "models.m.suffix: there is no file"),
        ({"tools": True}, "nmr has no tools of its own"),
        ({"matrix": {"s": {"a": [1]}}, "suffix": "So {s}"}, "must be all of `suffix`"),
    ],
)
def test_a_faulty_variant_is_refused(ws, endpoint, own, words):
    ws.configure(benchmarks={"nmr": {"source": "sample"}}, models={"m": endpoint.model(**own)})
    assert words in ws.benchtrail("plan", status=3)


@pytest.mark.parametrize("mode", [True, "native"])
def test_one_model_may_have_a_benchmarks_own_tools_with_the_same_requests(ws, serve, mode):
    def rows(model):
        own = (row for row in ws.summary() if row["model"] == model)
        return [(row["task"], row["metric"], row["value"], row["protocol"]) for row in own]

    endpoint, armbench = serve(agent), {"source": "sample", "limit": 1}
    ws.configure(benchmarks={"armbench": armbench}, models={"m": endpoint.model()}).evaluate()
    without = rows("m")
    ws.configure(benchmarks={"armbench": armbench | {"tools": mode}}).evaluate()
    with_tools = rows("m")
    endpoint.take()

    listing = {"tools": ["zoom"], "tool_format": "native", "rounds": 30}
    own = endpoint.model(**listing, overrides={"armbench": {"tools": mode}})
    for base, other in ((False, endpoint.model()), (True, endpoint.model(tools=False))):
        models = {"with": own, "without": other}
        ws.configure(benchmarks={"armbench": armbench | {"tools": base}}, models=models).evaluate()
        assert endpoint.take() == []
        assert (rows("with"), rows("without")) == (with_tools, without)
    ws.evaluate(page=True)
    assert ws.evaluate() == []
    ws.benchtrail("bundle", "-o", "b.zip")
    ws.benchtrail("audit", "b.zip")
