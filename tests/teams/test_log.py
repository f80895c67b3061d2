"""`log`, and the count of tries."""

import shutil

from hypothesis import given
from hypothesis import strategies as st

from benchtrail.results import outcomes


def test_a_clone_with_git_alone_has_each_numbers_history(ws, endpoint, tmp_path):
    endpoint.answer = lambda seen: f"Answer: {int(seen.body['temperature'] != 1)}"
    models = {"m": endpoint.model(), "other": endpoint.model("other")}
    assert "No commit has results" in ws.benchtrail("log", status=3)
    ws.configure(benchmarks=ws.quiz(8), models=models).evaluate()
    ws.commit("first")
    ws.commit("nothing")
    ws.configure(benchmarks=ws.quiz(8, answers=["0", *"1" * 7])).evaluate()
    ws.commit("reference")
    for temperature in (0.5, 1):  # the first is tried, and never committed
        ws.config["models"]["m"]["params"] = {"temperature": temperature}
        ws.configure().evaluate()
    ws.commit("warmer")
    ws.configure(benchmarks=ws.quiz(8, answers=["0", *"1" * 7], limit=4)).evaluate()
    ws.commit("fewer")

    clone = ws.clone(tmp_path / "clone")
    versions = clone.benchtrail("log", "quiz", "m", "--json")["versions"]
    assert [(v["subject"], v["value"], v["causes"]) for v in versions[:3]] == [
        ("first", 100, []),
        ("reference", 87.5, ["data"]),
        ("warmer", 12.5, ["model"]),
    ]
    assert [versions[2][name] for name in ("gained", "lost", "p_value")] == [1, 7, 18 / 256]
    assert versions[2]["commit"] == ws.call("git", "rev-parse", "warmer").strip()
    assert (versions[3]["causes"], versions[3]["p_value"]) == (["data"], None)
    said = clone.benchtrail("log")
    assert "model: temperature 0 → 1" in said and "changed in 1 other version" in said
    assert "Did you mean 'other'" in clone.benchtrail("log", "quiz", "othr", status=3)

    def tries(where, model="m"):
        return where.benchtrail("trace", "quiz", model, "--json")["tries"]

    assert (tries(ws), tries(clone), tries(ws, "other")) == (3, 2, 1)
    ws.configure(models={"renamed": ws.config["models"]["m"]}).evaluate()
    assert tries(ws, "renamed") == 3
    shutil.rmtree(ws / ".benchtrail/journal")
    assert tries(ws, "renamed") == 2


@given(st.lists(st.sampled_from([0.0, 1.0]) | st.floats(0, 1), min_size=1, max_size=40))
def test_packed_scores_come_back(values):
    unpacked = outcomes.unpack(outcomes.pack({f"{at:03}": v for at, v in enumerate(values)}))
    assert all(abs(a - b) <= 1 / 8190 for a, b in zip(values, unpacked, strict=True))
