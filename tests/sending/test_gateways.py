"""Gateways that fall back to another model, or that drop images."""

import csv
import shutil

import pytest

from benchtrail.config.schema import Model
from benchtrail.core.errors import BenchtrailError
from benchtrail.inference import served_names
from benchtrail.inference.served_names import bare

from support.endpoint import completion, error


def evaluate(ws, endpoint, count=6, **model):
    """Gives the requests of the run."""
    endpoint.take()
    ws.configure(benchmarks=ws.quiz(count), models={"m": endpoint.model(**model)}).evaluate()
    return endpoint.take()


def falls_back(seen):
    is_cheap = "Q1?" in seen.text or "Q4?" in seen.text
    return completion("2", model="cheap") if is_cheap else completion("1", model="big-2026-01-05")


def counting(tokens_an_image):
    def answer(seen):
        count = len(seen.text) // 4 + ("Q0?" in seen.text) + tokens_an_image * len(seen.images)
        return completion("1", usage={"prompt_tokens": count, "completion_tokens": 1})

    return answer


@pytest.mark.parametrize(
    ("first", "second", "are_one"),
    [
        ("gpt-x-2026-01-05", "openai/GPT-X", True),
        ("claude-x-20260105", "claude-x@20260301", True),
        ("/models/qwen/", "org/qwen@main", True),
        ("gpt-x", "gpt-x-mini", False),
        ("step-1000", "step-1200", False),
    ],
)
def test_the_names_of_one_model(first, second, are_one):
    assert (bare(first) == bare(second)) == are_one


def test_two_models_stop_the_cell_until_one_is_picked(ws, serve):
    endpoint = serve(falls_back)
    for _ in range(2):
        with pytest.raises(BenchtrailError, match=r"several models \(big-2026-01-05, cheap\)"):
            evaluate(ws, endpoint)
    assert endpoint.seen == []
    endpoint.answer = lambda seen: completion("1", model="big")
    asked = evaluate(ws, endpoint, served_as="big")
    assert sum("Q1?" in seen.text for seen in asked) == 1
    assert ws.value() == 100 and "Every number follows" in ws.benchtrail("audit")


def test_a_routers_finished_cell_keeps_its_score_until_a_model_is_picked(ws, serve):
    evaluate(ws, endpoint := serve(falls_back), served_as="any")
    assert evaluate(ws, endpoint) == []
    assert ws.value() == 66.6667 and "mixed served models" in ws.row()["protocol"]
    endpoint.answer = lambda seen: completion("1", model="big")
    assert (len(evaluate(ws, endpoint, served_as="big")), ws.value()) == (2, 100)
    assert "cheap" not in ws.row()["protocol"]


def test_a_misspelt_name_stops_soon_and_loses_no_reply(ws, endpoint):
    evaluate(ws, endpoint)
    with pytest.raises(BenchtrailError, match="keep coming from served, and `served_as` is sevred"):
        evaluate(ws, endpoint, served_as="sevred", concurrency=1)
    assert len(endpoint.seen) == 1
    assert "not its `served_as`" in ws.benchtrail("check", status=1)
    assert (evaluate(ws, endpoint, served_as="served"), ws.value()) == ([], 100)


@pytest.mark.parametrize("count", [3, 200])
def test_dropped_images_stop_the_model_and_are_asked_again(ws, serve, count):
    endpoint = serve(counting(tokens_an_image=0))
    with pytest.raises(BenchtrailError, match="not shown its images"):
        evaluate(ws, endpoint, count)
    assert [len(seen.images) for seen in endpoint.seen if seen.is_witness] == [1, 0]
    endpoint.answer = counting(tokens_an_image=85)
    assert (len(evaluate(ws, endpoint, count)), ws.row()["protocol"]) == (count, "standard")


def test_a_model_that_counts_few_tokens_for_an_image_goes_on(ws, serve):
    assert (len(evaluate(ws, serve(counting(tokens_an_image=4)))), ws.value()) == (6 + 2, 100)


def test_counts_that_no_text_changes_are_no_evidence(ws, serve):
    endpoint = serve(lambda seen: completion("1", usage={"prompt_tokens": 5}))
    ws.configure(benchmarks=ws.quiz(6), models={"m": endpoint.model()})
    ws.edit("quiz/questions.jsonl", "Q0?", "A question that has many more words?")
    ws.evaluate()
    assert len(endpoint.take()) == 6
    assert len(evaluate(ws, endpoint, suffix="These are of one size.")) == 6


def test_dropped_images_are_found_where_every_prompt_is_the_same(ws, serve):
    def answer(seen):
        said = "1" + " and so on" * seen.number
        counts = {"prompt_tokens": len(seen.text) // 4, "completion_tokens": len(said) // 4}
        return completion(said, usage=counts)

    with pytest.raises(BenchtrailError, match="not shown its images"):
        evaluate(ws, serve(answer))


def without_a_test(ws, endpoint):
    """A run that gets every reply, and cannot test the model."""
    answer = endpoint.answer
    endpoint.answer = lambda seen: error(400, "no") if seen.is_witness else answer(seen)
    with pytest.raises(BenchtrailError, match="a test of that failed"):
        evaluate(ws, endpoint, 3)
    endpoint.answer = answer


@pytest.mark.parametrize("is_handed_over", [False, True])
def test_the_next_run_makes_a_test_that_was_left(ws, serve, is_handed_over):
    without_a_test(ws, endpoint := serve(counting(tokens_an_image=0)))
    if is_handed_over:
        shutil.rmtree(ws / ".benchtrail")
    with pytest.raises(BenchtrailError, match="not shown its images"):
        evaluate(ws, endpoint, 3)
    assert [seen.is_witness for seen in endpoint.seen] == [True, True]


def test_replies_that_pass_a_late_test_are_not_bought_again(ws, serve):
    without_a_test(ws, endpoint := serve(counting(tokens_an_image=4)))
    assert all(seen.is_witness for seen in evaluate(ws, endpoint, 3)) and ws.value() == 100
    (ws / "results/responses/quiz/m.jsonl").unlink()
    assert evaluate(ws, endpoint, 3) == []


def test_a_handover_carries_no_reply_that_was_set_aside(ws, serve):
    endpoint = serve(counting(tokens_an_image=0))
    with pytest.raises(BenchtrailError, match="not shown its images"):
        evaluate(ws, endpoint, 3)
    shutil.rmtree(ws / ".benchtrail")  # as a colleague has only results/
    endpoint.answer = counting(tokens_an_image=85)
    assert len(evaluate(ws, endpoint, 3)) == 3


def test_replies_that_are_set_aside_are_costed(ws, serve):
    evaluate(ws, endpoint := serve(falls_back), served_as="any")
    endpoint.answer = lambda seen: completion("1", model="big")
    evaluate(ws, endpoint, served_as="big", prices={"input": 1000, "output": 10_000})
    (cost,) = csv.DictReader((ws / "results/costs.csv").read_text().splitlines())
    assert (cost["requests"], float(cost["cost"])) == ("8", 1.6)
    assert "Every number follows" in ws.benchtrail("audit")


def test_check_tries_it_and_the_user_can_skip_it(ws, serve):
    endpoint = serve(counting(tokens_an_image=0))
    ws.configure(benchmarks=ws.quiz(6), models={"m": endpoint.model()})
    assert "not shown its images" in ws.benchtrail("check", status=1)
    assert len(evaluate(ws, endpoint, sees_images=False)) == 6
    assert "sees_images" in ws.row()["protocol"]


@pytest.mark.parametrize(
    ("wanted", "name", "is_wanted"),
    [
        ("big-2024-11-20", "big-2024-05-13", False),
        ("big-2024-11-20", "big-20241120", True),
        ("big", "big-2024-05-13", True),
        ("big", "big:latest", True),
    ],
)
def test_a_date_counts_where_both_names_have_one(wanted, name, is_wanted):
    model = Model.model_construct(served_as=wanted)
    assert served_names.is_wanted(model, {"served_model": name}) == is_wanted


def test_a_fallback_for_a_whole_benchmark_stops_it_too(ws, serve):
    endpoint = serve(lambda seen: completion("1", model="small" if "Z" in seen.text else "m"))
    (quiz,) = ws.quiz(2).values()
    benchmarks = {"quiz": quiz, "other": quiz | {"prompt": "Z {question}"}}
    with pytest.raises(BenchtrailError, match=r"several models \(m, small\)"):
        ws.configure(benchmarks=benchmarks, models={"m": endpoint.model()}).evaluate()


def test_a_server_that_ignores_the_model_scores_only_the_one_that_it_has(ws, serve):
    endpoint = serve(lambda seen: completion("1", model="small"))
    models = {name: endpoint.model(name) for name in ("big", "small")}
    with pytest.raises(BenchtrailError, match="asks for big, and its replies name small"):
        ws.configure(benchmarks=ws.quiz(2), models=models).evaluate()
    models["big"]["served_as"] = "small"
    ws.configure(models=models).evaluate()
    assert (ws.value(model="big"), len(endpoint.seen)) == (100, 4)
