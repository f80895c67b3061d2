"""What a config that says little gets."""

import pytest

from benchtrail.core.errors import BenchtrailError

from support.workspace import picture


@pytest.mark.parametrize("blank", [None, {"max_count": None}])
def test_a_blank_key_is_an_absent_key(ws, blank):
    usual = {"model": "m", "provider": "openai", "base_url": "http://127.0.0.1/v1"}
    blanked = usual | {"image_limits": blank, "api_key_env": None, "token_limit_name": None}
    ws.configure(benchmarks=ws.quiz(), models={"usual": usual, "blank": blanked})
    models = ws.project().config.models
    assert models["blank"] == models["usual"] and models["blank"].image_limits.max_count == 500


def test_repeats_need_sampling_or_the_users_word(ws, endpoint):
    benchmarks = ws.quiz(2)
    benchmarks["quiz"]["repeats"] = 3
    ws.configure(benchmarks=benchmarks, models={"m": endpoint.model()})
    with pytest.raises(BenchtrailError, match=r"config.yaml:\d+: .*repeats need sampling"):
        ws.evaluate()
    assert not endpoint.seen
    ws.configure(models={"m": endpoint.model(params={"temperature": 0})}).evaluate()
    assert len(endpoint.take()) == 6
    ws.configure(models={"m": endpoint.model(label="M")}).evaluate()  # nothing is left to buy
    assert not endpoint.seen


@pytest.mark.parametrize(("name", "dropped"), [("armbench", "{response_1}"), ("quiz", "{options}")])
def test_a_models_own_prompt_keeps_what_the_question_needs(ws, endpoint, name, dropped):
    ws.write("quiz/1.png", picture(1))
    rows = [
        {"question": "Open?", "answer": "7"},
        {"question": "Which?", "options": ["cat", "dog"], "answer": "B"},
    ]
    ws.write_lines("quiz/q.jsonl", [row | {"image": "1.png"} for row in rows])
    benchmarks = {
        "armbench": {"source": "sample"},
        "quiz": {"type": "custom", "source": "quiz", "prompt": "{question}\n{options}"},
    }
    model = endpoint.model(overrides={name: {"prompt": "{question}\nThink."}})
    with pytest.raises(BenchtrailError, match=f"overrides.{name}.prompt: .* needs .*{dropped}"):
        ws.configure(benchmarks={name: benchmarks[name]}, models={"m": model}).evaluate()
    assert not endpoint.seen


def test_zerobench_has_one_headline(ws, serve):
    model, judge = serve("It is {surely not this}"), serve("VERDICT: yes")
    zerobench = {"source": "sample", "tasks": ["zerobench"], "judge": "j"}
    ws.configure(
        benchmarks={"zerobench": zerobench},
        models={"a": model.model("a"), "b": model.model("b")},
        judges={"j": judge.model("j")},
        report={"overall": ["zerobench"]},
    ).evaluate()
    assert ws.value(benchmark="zerobench", model="a", metric="accuracy") == 0
    assert ws.value(benchmark="overall", model="a", metric="score") == 100
    compared = ws.benchtrail("compare", "a", "b", "--json")["comparisons"]
    assert {row["metric"] for row in compared} == {"judge_accuracy", "score"}


def judged_zerobench(ws, serve, judge, **settings):
    """No reply is right by the exact rule. Without images, the model gives up."""
    model = serve(lambda seen: "Answer: about seven" if seen.images else "Answer: no idea")
    zerobench = {"source": "sample", "tasks": ["zerobench"], "judge": "j", **settings}
    models, judges = {"m": model.model()}, {"j": serve(judge).model("j")}
    ws.configure(benchmarks={"zerobench": zerobench}, models=models, judges=judges).evaluate()
    assert "Every number follows" in ws.benchtrail("audit")


def test_zerobenchs_controls_reducers_and_errata_follow_its_judge(ws, serve):
    def judge(seen):
        return "VERDICT: yes" if "about seven" in seen.text else "VERDICT: no"

    ws.write("errata.csv", "task,sample_id,exclude,reason\nzerobench,1,yes,Unclear\n")
    settings = {"controls": ["no_image"], "reducers": ["majority"], "errata": "errata.csv"}
    judged_zerobench(ws, serve, judge, repeats=2, **settings)
    followers = "image_gain pass@2 pass^2 majority_judge_accuracy corrected_judge_accuracy"
    assert {ws.value(metric=name) for name in followers.split()} == {100}
    others = "accuracy corrected_accuracy no_image_accuracy no_image_judge_accuracy"
    assert {ws.value(metric=name) for name in others.split()} == {0}
    traced = ws.benchtrail("trace", "zerobench", "m", "--sample", "2")
    assert "With the images: right, by the judge" in " ".join(traced.split())


def test_a_misspelt_parameter_buys_nothing(ws, endpoint):
    ws.configure(benchmarks=ws.quiz(), models={"m": endpoint.model(params={"temprature": 1})})
    with pytest.raises(BenchtrailError, match=r"Nothing was sent.*Did you mean 'temperature'"):
        ws.evaluate()
    assert not endpoint.seen


def test_zerobenchs_judge_grades_a_corrected_reference(ws, serve):
    def judge(seen):
        return "VERDICT: yes" if "a corrected one" in seen.text else "VERDICT: no"

    ws.write("errata.csv", "task,sample_id,answer,reason\nzerobench,1,a corrected one,Misread\n")
    judged_zerobench(ws, serve, judge, errata="errata.csv")
    assert ws.value(metric="judge_accuracy") == 0
    assert ws.value(metric="corrected_judge_accuracy") == 25


def test_repeats_under_one_seed_are_pointed_out(ws, endpoint):
    model = endpoint.model(params={"temperature": 1, "seed": 1}, repeats=2)
    ws.configure(benchmarks=ws.quiz(1), models={"m": model})
    assert "have one `seed`" in ws.call("benchtrail", "plan")


@pytest.mark.parametrize("written", ["{temperature:0.7}", "{max_tokens: 16,384}", "{top_p=0.9}"])
def test_a_slip_in_the_parameters_is_refused(ws, endpoint, written):
    ws.configure(benchmarks=ws.quiz(1), models={"m": endpoint.model(params="SLIP")})
    ws.edit("config/config.yaml", "SLIP", written)
    assert "Put a space after each colon" in ws.benchtrail("plan", status=3)


@pytest.mark.parametrize("name", ["api_key", "extra_headers", "api_base"])
def test_a_clients_keyword_is_never_sent_or_published_as_a_parameter(ws, endpoint, name):
    ws.configure(benchmarks=ws.quiz(1), models={"m": endpoint.model(params={name: "secret"})})
    with pytest.raises(BenchtrailError, match="results show every parameter"):
        ws.evaluate()
    assert endpoint.seen == []


@pytest.mark.parametrize("written", ["2026-01-31", "1000"])
def test_a_date_or_a_number_for_a_key_is_recorded_or_else_refused_at_once(ws, endpoint, written):
    models = {"m": endpoint.model(revision="2026-01-31"), "1000": endpoint.model()}
    ws.configure(benchmarks=ws.quiz(1), models=models)
    ws.edit("config/config.yaml", f"'{written}'", written)
    assert "Put it in quotes" in ws.call("dvc", "repro", status=255)
    assert endpoint.seen == []
    ws.snakemake()
    ws.call("dvc", "remote", "add", "-d", "store", str(ws.root.with_name("store")))
    assert "files pushed" in ws.call("dvc", "push")


def test_a_prompts_file_may_have_any_name(ws, endpoint):
    ws.write("my/be brief.prompt", "Be brief.")
    ws.write("my/think.jinja", "Think.")
    model = endpoint.model(system="my/be brief.prompt", suffix="my/think.jinja")
    ws.configure(benchmarks=ws.quiz(1), models={"m": model}).evaluate()
    (seen,) = endpoint.seen
    assert seen.text.startswith("Be brief.") and seen.text.endswith("Think.")


def test_an_overrides_null_suffix_is_none(ws, endpoint):
    model = endpoint.model(suffix="Think.", overrides={"quiz": {"suffix": None}})
    ws.configure(benchmarks=ws.quiz(1), models={"m": model}).evaluate()
    assert "Think." not in endpoint.seen[0].text


@pytest.mark.parametrize(
    ("scorer", "question", "references", "reply", "score"),
    [
        ("relaxed", "Which sold most, 2008 or 2010?", ["2010", "2008"], "2008", 50),
        ("auto", "Is it red?", ["Y", "N"], "Yes.", 50),
        ("auto", "Is it red?", ["T", "F"], "False", 50),
        ("auto", "How many?", ["1,200", "5"], "Answer: 1 and 200", 0),
        ("auto", "Which are prime?", ["2, 3", "2, 5"], r"\boxed{2} and \boxed{3}", 50),
    ],
)
def test_an_answer_is_read_as_its_table_means_it(
    ws, serve, scorer, question, references, reply, score
):
    benchmarks = ws.quiz(2, references, scorer=scorer)
    for n in range(2):
        ws.edit("quiz/questions.jsonl", f"Q{n}?", question)
    ws.configure(benchmarks=benchmarks, models={"m": serve(reply).model()}).evaluate()
    assert ws.value() == score
