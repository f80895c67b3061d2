from benchtrail.provenance.snapshot import Snapshot
from benchtrail.results.leaderboard import Leaderboard
from benchtrail.views import notices

from support.endpoint import completion, error


def test_seven_benchmarks_give_each_kind_once_and_the_gravest_first(ws, endpoint):
    def answer(seen):
        if "b3: Q0" in seen.text and seen.body["model"] == "a":
            return error(400, "refused")
        return completion("Let me", "length") if "Q1" in seen.text else "Answer: 1"

    endpoint.answer = answer
    (quiz,) = ws.quiz(4).values()
    benchmarks = {f"b{n}": quiz | {"prompt": f"b{n}: {{question}}"} for n in range(7)}
    models = {name: endpoint.model(name, on_failure="count_wrong") for name in "ab"}
    ws.configure(benchmarks=benchmarks, models=models).evaluate()
    lines = notices.of(Leaderboard.open(Snapshot(ws.project().workspace)).boards.values())
    failed, cut, *protocols, baselines = lines
    assert failed == "b3/a: 1 of 4 replies failed, and scored as wrong." and len(protocols) <= 1
    assert "cut off by the token limit. Likewise b0/b (1 of 4)" in cut and "10 more" in cut
    assert baselines.endswith("commonest answer: a, b on b0/test, b1/test, b2/test and 4 more.")
