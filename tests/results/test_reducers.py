"""A majority's score, pass@k and pass^k."""

import itertools
import random
from collections import Counter

import pytest

from benchtrail import BenchtrailError


def answered(ws, replies, answers, **settings):
    """A cell in which sample n got `replies[n]`, in that order."""
    rows = [
        {"sample_id": f"q{n}", "repeat": repeat, "response": reply}
        for n, own in enumerate(replies)
        for repeat, reply in enumerate(own)
    ]
    settings = {"repeats": len(replies[0]), "reducers": ["majority", "pass"]} | settings
    ws.write_lines("m.jsonl", rows)
    benchmarks = ws.quiz(len(replies), answers, **settings)
    return ws.configure(
        benchmarks=benchmarks, models={"m": {"predictions": {"quiz/test": "m.jsonl"}}}
    )


def values(ws, metric, benchmark="quiz", *more):
    found = ws.benchtrail("trace", benchmark, "m", "--metric", metric, *more, "--json")["values"]
    return [each["value"] for each in found]


def marked(*answers):
    return [answer and f"Answer: {answer}" for answer in answers]


def test_they_are_what_counting_gives(ws):
    rng = random.Random(0)
    said = [[rng.choice(["1", "2", "3", ""]) for _ in range(4)] for _ in range(60)]
    answered(ws, [marked(*own) for own in said], ["1"] * 60).evaluate()
    winners = [Counter(filter(None, own)).most_common(1) for own in said]  # a tie keeps its order
    assert values(ws, "majority_accuracy") == [bool(top and top[0][0] == "1") for top in winners]
    assert values(ws, "pass@4") == ["1" in own for own in said]
    assert values(ws, "pass^4") == [set(own) == {"1"} for own in said]
    row = ws.row(metric="majority_accuracy")
    assert (row["n"], int(row["unparsed"])) == ("60", sum(own.count("") for own in said))
    assert float(row["ci_low"]) < float(row["value"]) < float(row["ci_high"])


@pytest.mark.parametrize(
    ("settings", "cases"),
    [
        (
            {},
            [
                (marked("8", "8", "7", "7.0", "seven"), "7", 1),
                (marked("7", "7", "8", "8.0", "eight"), "7", 0),
                (marked("7", "7", "8 cats", "8", "$8$"), "7", 0),
                (marked("Rome", "Rome", "paris", "**Paris**", "Paris (the capital)"), "Paris", 1),
                (marked("Paris", "Paris", "rome", "ROME.", "Rome (Italy)"), "Paris", 0),
                (marked("3", "3", r"\frac{1}{2}", "0.5", "1/2"), "3", 0),
                (marked("3", "3", r"2\sqrt{3}", "2√3", r"2 \sqrt{3}"), "3", 0),
                (marked("York", "York", "New York", "Old York", "New Jersey"), "York", 1),
                (marked("", "", "", "2", "1"), "1", 0),
                (marked("", "", "", "1", "2"), "1", 1),
                (marked("", "", "", "", ""), "1", 0),
            ],
        ),
        ({"scorer": "relaxed"}, [(marked("100", "101", "102", "50", "50"), "101", 0)]),
    ],
)
def test_answers_are_equal_as_the_scorer_reads_them(ws, settings, cases):
    replies, references, expected = zip(*cases, strict=True)
    answered(ws, replies, references, **settings).evaluate()
    assert values(ws, "majority_accuracy") == list(expected)


def test_the_authors_exact_rule_tells_apart_what_a_person_would_not(ws, endpoint):
    said = itertools.cycle(["{x}", "{x}", "{7}", "{7.0}", "{seven}"])
    endpoint.answer = lambda _: next(said)
    settings = {"source": "sample", "tasks": "zerobench", "limit": 1, "repeats": 5}
    models = {"m": endpoint.model(concurrency=1)}
    ws.configure(benchmarks={"zerobench": settings | {"reducers": "majority"}}, models=models)
    ws.evaluate()
    assert len({line["vote"] for line in ws.lines("scores", "zerobench/m")}) == 4
    assert ws.value(metric="pass@5") == 0  # ZeroBench has these unasked


def test_a_failed_reply_does_not_vote_and_a_judged_one_votes_by_its_answer(ws, endpoint):
    endpoint.answer = lambda seen: f"VERDICT: {'no' if 'Rome' in seen.text else 'yes'}"
    ws.configure(judges={"j": endpoint.model("j")})
    said = marked("Rome", "Rome", "paris.", "Paris")
    answered(ws, [said], ["Paris"], scorer="judge", judge="j")
    ws.edit("m.jsonl", '"repeat": 0', '"repeat": 0, "request_failed": "too long"')
    ws.evaluate()
    row = ws.row(metric="majority_accuracy")
    assert (row["value"], row["failed"]) == ("100.0000", "1")
    traced = ws.benchtrail("trace", "quiz", "m", "--sample", "q0")
    assert "With 2 of 3 votes: paris (right). 1 reply gave no answer." in traced


def test_they_are_tested_explained_and_audited_like_any_metric(ws):
    answered(ws, [marked("1", "2", "1")] * 7, ["1"] * 7, reducers=None).evaluate()
    ws.benchtrail("bundle", "-o", "plain.zip")
    answered(ws, [marked("1", "2", "1")] * 7, ["1"] * 7).evaluate()
    found = ws.benchtrail("diff", "plain.zip", "--json")
    assert found["changes"] == found["unchanged"] == []
    assert {n["metric"] for n in found["added_numbers"]} == {
        "majority_accuracy",
        "pass@1",
        "pass@3",
        "pass^3",
    }
    ws.benchtrail("bundle", "-o", "v1.zip", "--withhold")
    assert ws.benchtrail("audit", "v1.zip", "--json", status=2)["findings"] == []

    ws.write("o.jsonl", (ws / "m.jsonl").read_bytes())
    answered(ws, [marked("2", "2", "1")] * 7, ["1"] * 7)
    ws.config["models"]["o"] = {"predictions": {"quiz/test": "o.jsonl"}}
    ws.configure().evaluate()
    changes = {c["metric"]: c for c in ws.benchtrail("diff", "v1.zip", "--json")["changes"]}
    assert "pass@3" not in changes and changes["majority_accuracy"]["p_value"] == 2 / 2**7
    assert changes["majority_accuracy"]["lost"] == [f"q{n}" for n in range(7)]
    (row,) = ws.benchtrail("compare", "m", "o", "--metric", "majority_accuracy", "--json")[
        "comparisons"
    ]
    assert (row["difference"], row["ahead"]) == (-100, "o")
    assert "Every number follows" in ws.benchtrail("audit")


def test_bad_settings(ws, endpoint):
    ws.configure(benchmarks=ws.quiz(reducers="majority"), models={"m": endpoint.model()})
    assert "Set `repeats`" in next(ws.project().doubts())
    ws.configure(benchmarks=ws.quiz(repeats=2, reducers=["majority", "vote"]))
    with pytest.raises(
        BenchtrailError, match=r"config.yaml:\d+: benchmarks.quiz.reducers.*'majority' or 'pass'"
    ):
        ws.project()
