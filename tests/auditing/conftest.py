import pytest

from support.agent import agent
from support.endpoint import Endpoint


def answer(seen):
    if seen.body["model"] == "j":
        return "VERDICT: yes"
    return agent(seen) if "<start_of_" in seen.text else f"Answer: {seen.body['temperature'] + 1:g}"


@pytest.fixture(scope="session")
def original(empty_workspace, tmp_path_factory):
    """Tools, a judge, embedded images, a folder and predictions, committed as v1."""
    endpoint = Endpoint(answer).start()
    ws = empty_workspace.copy(tmp_path_factory.mktemp("audited") / "ws")
    ws.write_lines("theirs.jsonl", [{"sample_id": f"q{n}", "response": n % 2} for n in range(8)])
    ws.configure(
        benchmarks=ws.quiz(8)
        | {
            "zerobench": {"source": "sample", "judge": "j", "limit": 2},
            "armbench": {"source": "sample", "tools": True, "limit": 1},
        },
        models={"m": endpoint.model(), "theirs": {"predictions": {"quiz/test": "theirs.jsonl"}}},
        judges={"j": endpoint.model("j")},
    )
    ws.call("dvc", "repro")
    ws.commit("v1")
    yield ws
    endpoint.stop()


@pytest.fixture
def ws(original, tmp_path):
    return original.copy(tmp_path / "ws")
