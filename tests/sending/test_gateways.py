"""Gateways that fall back to another model, or that drop images."""

import pytest

from benchtrail.core.errors import BenchtrailError
from benchtrail.inference.served_names import bare

from support.endpoint import completion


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
    assert len(evaluate(ws, endpoint)) == 6


def test_check_tries_it_and_the_user_can_skip_it(ws, serve):
    endpoint = serve(counting(tokens_an_image=0))
    ws.configure(benchmarks=ws.quiz(6), models={"m": endpoint.model()})
    assert "not shown its images" in ws.benchtrail("check", status=1)
    assert len(evaluate(ws, endpoint, sees_images=False)) == 6
    assert "sees_images" in ws.row()["protocol"]
