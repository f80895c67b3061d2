"""A leaderboard outlives the scorer that made it."""

import json

import pytest

from benchtrail import __version__
from benchtrail.benchmarks import grading
from benchtrail.benchmarks.base import Score
from benchtrail.benchmarks.custom import CustomBenchmark
from benchtrail.benchmarks.zerobench import ZeroBench
from benchtrail.provenance import code, receipts

RECEIPT = "results/receipts/score/quiz/m.json"


@pytest.fixture
def later_release(monkeypatch):
    monkeypatch.setattr(code, "of_package", lambda: "later")
    for kind in (CustomBenchmark, ZeroBench):
        monkeypatch.setattr(kind, "scorer_version", 99)


def reseal(ws, **made_by):
    receipt = json.loads((ws / RECEIPT).read_text())
    ws.write(RECEIPT, receipts.encode(receipt | {"code": receipt["code"] | made_by}))


def test_a_later_scorer_that_agrees_passes(ws, later_release):
    assert "Every number follows" in ws.benchtrail("audit")


def test_one_that_disagrees_lists_the_numbers_and_audits_all_else(ws, later_release, monkeypatch):
    monkeypatch.setattr(CustomBenchmark, "score", lambda *_: Score(1, "1"))
    said = ws.benchtrail("audit", status=2)
    assert "quiz/theirs/test/all/accuracy: 50.0000 → 100.0000" in said
    assert f"under benchtrail {__version__}" in said and "dvc pull" not in said
    result = ws.benchtrail("audit", "--json", status=2)
    assert result["findings"] == [] and ["quiz/theirs"] in [
        o["taints"] for o in result["other_scorer"]
    ]
    ws.edit("results/prompts/quiz.jsonl", "Q0?", "Q9?")
    assert "FINDING results/prompts/quiz.jsonl" in ws.benchtrail("audit", status=1)


def test_one_that_reads_a_judge_otherwise_is_no_finding(ws, later_release, monkeypatch):
    monkeypatch.setattr(grading, "read_verdict", lambda text: False)
    assert "OTHER SCORER results/judgements/zerobench/m" in ws.benchtrail("audit", status=2)


@pytest.mark.parametrize(
    ("made_by", "status"),
    [
        ({"scorer": 0}, 1),
        ({"scorer": 77}, 1),
        ({"scorer": None}, 1),
        ({"scorer": 77, "benchtrail": "0.1.0"}, 1),
        ({"scorer": 77, "benchtrail": "9.0", "digest": "later"}, 2),
        ({"scorer": 0, "digest": "other"}, 2),
        ({"scorer": "x", "digest": "other"}, 2),
    ],
)
def test_a_resealed_version_never_passes(ws, made_by, status):
    reseal(ws, **made_by)
    assert "scorer" in ws.benchtrail("audit", status=status)
