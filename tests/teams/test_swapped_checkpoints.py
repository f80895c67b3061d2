"""A server that is restarted with another checkpoint under the same name."""

import pytest

from benchtrail.core.errors import BenchtrailError

SWAPPED = "now serves m from /runs/200, and its stored replies came from /runs/100"


def swap(ws, endpoint, **model):
    endpoint.roots = {"other": "/runs/0", "m": "/runs/100"}
    ws.configure(benchmarks=ws.quiz(), models={"m": endpoint.model(**model)}).evaluate()
    endpoint.take()
    endpoint.roots["m"], endpoint.answer = "/runs/200", "Answer: 2"


def test_a_finished_cell_stops_until_it_has_a_revision(ws, endpoint):
    swap(ws, endpoint)
    assert SWAPPED in " ".join(ws.snakemake(status=1).split())
    assert endpoint.take() == []
    ws.configure(models={"m": endpoint.model(revision="200")}).evaluate()
    assert ws.value() == 0
    receipts = (ws / "results/receipts").rglob("*.json")
    assert not any("/runs/" in path.read_text() for path in receipts)


def test_a_named_checkpoint_is_checked_only_before_it_sends(ws, endpoint, monkeypatch):
    swap(ws, endpoint, revision="100")
    ws.configure(benchmarks=ws.quiz(2)).evaluate()
    with pytest.raises(BenchtrailError, match=SWAPPED):
        ws.configure(benchmarks=ws.quiz(4)).evaluate()
    assert SWAPPED in ws.benchtrail("check", status=1)
    assert endpoint.take() == []
    with monkeypatch.context() as confirmed:
        confirmed.setenv("BENCHTRAIL_SAME_MODEL", "1")
        ws.evaluate()
    ws.configure(benchmarks=ws.quiz(5)).evaluate()
    assert len(endpoint.take()) == 2


@pytest.mark.parametrize("roots", [{}, {"m": None}, {"other": "/runs/200"}])
def test_a_root_that_is_not_listed_is_no_evidence(ws, endpoint, roots):
    swap(ws, endpoint)
    endpoint.roots = roots
    ws.configure(benchmarks=ws.quiz(4)).evaluate()
    assert len(endpoint.take()) == 1


def test_a_hosted_provider_is_not_checked(ws, endpoint, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-key")
    swap(ws, endpoint, provider="openai")
    ws.configure(benchmarks=ws.quiz(4)).evaluate()
    assert len(endpoint.take()) == 1


def test_a_deployment_that_moves_to_another_port_is_still_checked(ws, endpoint, serve):
    swap(ws, endpoint, deployment="gpu")
    (moved := serve()).roots = endpoint.roots
    with pytest.raises(BenchtrailError, match=SWAPPED):
        ws.configure(benchmarks=ws.quiz(4), models={"m": moved.model(deployment="gpu")}).evaluate()


@pytest.mark.parametrize("is_the_same", [False, True])
def test_a_swap_during_the_run_is_no_score(ws, endpoint, monkeypatch, is_the_same):
    def answer(seen):
        endpoint.roots = {"m": "/runs/100" if seen.number < 2 else "/runs/200"}
        return f"Answer: {1 if seen.number < 2 else 2}"

    endpoint.roots, endpoint.answer = {"m": "/runs/100"}, answer
    ws.configure(benchmarks=ws.quiz(4), models={"m": endpoint.model(concurrency=1)})
    with pytest.raises(BenchtrailError, match="changed its checkpoint during the run"):
        ws.evaluate()
    if is_the_same:
        monkeypatch.setenv("BENCHTRAIL_SAME_MODEL", "1")
    else:
        endpoint.roots, endpoint.answer = {"m": "/runs/100"}, "Answer: 1"
    ws.evaluate()
    assert (ws.value(), len(endpoint.seen) == 4) == ((50, True) if is_the_same else (100, False))
