"""A metric's sign, direction and range, as a benchmark in another package declares them."""

import json
from typing import ClassVar

import pytest
import scipy.stats

from benchtrail.benchmarks import Benchmark, Column, Metric, Sample, Score
from benchtrail.core import layout
from benchtrail.core.errors import BenchtrailError


class Guess(Benchmark):
    amounts = ("mae", "bias")
    declared_metrics: ClassVar = {"reward": Metric("reward", (-9, 9), aggregation="mean")}
    ranks_by = "mae"

    def load(self, release, task):
        return release.samples("q.csv", lambda row: Sample(task, row.text("id"), "0"), ["id"])

    def templates(self):
        return {"main": "Guess."}

    def score(self, sample, reply, judgement):
        guess = float(reply.text)
        metrics = {"mae": abs(guess), "bias": guess, "reward": -abs(guess), "skew": guess / 10}
        return Score(min(1, abs(guess)), reply.text, metrics)

    @classmethod
    def columns(cls, task, slices):
        return [Column(cls.ranks_by, task, cls.ranks_by, ranks=True), Column("Bias", task, "bias")]


@pytest.fixture
def guessing(ws, monkeypatch):
    for module in ("project", "provenance.settings.scoring"):
        monkeypatch.setattr(f"benchtrail.{module}.benchmark_type", lambda name: Guess)

    def evaluate(**guesses):
        count = len(next(iter(guesses.values())))
        ws.write("data/q.csv", "id\n" + "\n".join(map(str, range(count))))
        for name, values in guesses.items():
            rows = [{"sample_id": at, "response": repr(value)} for at, value in enumerate(values)]
            ws.write_lines(f"{name}.jsonl", rows)
        models = {name: {"predictions": {"guess/test": f"{name}.jsonl"}} for name in guesses}
        ws.configure(benchmarks={"guess": {"source": "data"}}, models=models).evaluate(page=True)
        return (ws / "results/leaderboard.md").read_text()

    return evaluate


def commit(ws, name="v1"):
    for folder in layout.DVC_FOLDERS:
        (ws / folder).mkdir(exist_ok=True)
    ws.call("dvc", "commit", "-f")
    ws.commit(name)


def test_a_negative_metric_is_a_number_with_its_true_interval(ws, guessing):
    values = [-1.5, -0.5, -1.0, -0.8]
    assert "| -0.95 (-1.6 to -0.3) |" in guessing(m=values)
    interval = scipy.stats.ttest_1samp(values, 0).confidence_interval()
    for metric, scale in (("bias", 1), ("skew", 10)):
        row = ws.row(metric=metric)
        numbers = [float(row[name]) / scale for name in ("value", "ci_low", "ci_high")]
        assert numbers == pytest.approx([-0.95, *interval], abs=1e-4)
    assert "bias -0.9500" in ws.benchtrail("trace", "guess", "m")
    assert ws.benchtrail("audit")


def test_a_summary_that_quoted_a_negative_number_still_opens(ws, guessing):
    guessing(m=[-1, -1])
    ws.edit("results/summary.csv", ",bias,-1", ",bias,'-1")
    assert "bias -1.0000" in ws.benchtrail("trace", "guess", "m")


@pytest.mark.parametrize("metric", ["mae", "reward"])
def test_the_best_model_leads_and_a_worse_one_is_a_regression(ws, guessing, monkeypatch, metric):
    monkeypatch.setattr(Guess, "ranks_by", metric)
    board = guessing(far=[5, 6] * 5, near=[1, 2] * 5)
    assert board.index("| near | **") < board.index("| far | ")
    overview = (ws / "results/report/data/overview.js").read_text()
    (shown,) = json.loads(overview[overview.index("{") : -3])["benchmarks"]
    assert shown["metrics"][metric]["sign"] == (1 if metric == "reward" else -1)
    commit(ws)
    guessing(far=[3, 4] * 5, near=[1, 2] * 5)
    ws.benchtrail("diff", "HEAD", "--fail-on-regression")
    guessing(far=[5, 6] * 5, near=[3, 4] * 5)
    changes = ws.benchtrail("diff", "HEAD", "--fail-on-regression", "--json", status=1)["changes"]
    assert [len(change["lost"]) for change in changes if change["metric"] == metric] == [10]


def test_log_counts_a_smaller_error_as_a_gain(ws, guessing):
    guessing(m=[0.5, 0.5, 0.5, 0.5])
    commit(ws)
    guessing(m=[0.1, 0.1, 0.1, 0.9])
    commit(ws, "v2")
    latest = ws.benchtrail("log", "--json")["versions"][-1]
    assert [latest[name] for name in ("metric", "gained", "lost")] == ["mae", 3, 1]


def test_a_rounding_error_makes_no_leader(guessing):
    assert "**0" not in guessing(a=[0.1, 0.2], b=[0.3, 0])


@pytest.mark.parametrize("guess", [10, float("nan")])
def test_a_value_out_of_range_is_refused(guessing, guess):
    with pytest.raises(BenchtrailError, match="out of that metric's range"):
        guessing(m=[guess])
