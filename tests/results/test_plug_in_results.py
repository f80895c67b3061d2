"""What only a plug-in can have: ids that are numbers, and a ranking metric that replies lack."""

from functools import partial

import pytest

from support.workspace import picture

PLUG_IN = """
from benchtrail.benchmarks import Benchmark, Column, Sample, Score

class Guess(Benchmark):
    title = "Guess"
    amounts = ("off",)

    def load(self, release, task):
        def sample(row):
            fields = {"question": "Q%s?" % row.text("id")}
            return Sample(task, int(row.text("id")), "100", fields, ["0.png"])

        return release.samples("t.csv", sample, needs=["id"])

    def templates(self):
        return {"main": "{question}"}

    def score(self, sample, reply, judgement):
        if not reply.text.isdigit():
            return Score(0, None)
        off = abs(int(reply.text) - int(sample.answer))
        return Score(off == 0, reply.text, {"off": off})

    @classmethod
    def columns(cls, task, slices):
        return [Column("Off", task, "off", ranks=True), Column("Accuracy", task, "accuracy")]
"""


@pytest.fixture
def guess(ws, endpoint):
    ws.write("site/guess-1.dist-info/METADATA", "Name: guess\nVersion: 1\n")
    ws.write(
        "site/guess-1.dist-info/entry_points.txt", "[benchtrail.benchmarks]\nguess = guess:Guess"
    )
    ws.write("site/guess.py", PLUG_IN)
    ws.write("data/0.png", picture(0))
    ws.write("data/t.csv", "id\n" + "".join(f"{n}\n" for n in range(20)))

    def run(replies, **settings):
        endpoint.answer = lambda seen: replies[seen.body["model"]][int(seen.text.strip()[1:-1])]
        models = {name: endpoint.model(name) for name in replies}
        ws.configure(benchmarks={"guess": {"source": "data", **settings}}, models=models)
        ws.snakemake(PYTHONPATH=str(ws / "site"))
        return partial(ws.call, "benchtrail", PYTHONPATH=str(ws / "site"))

    return run


def test_errata_apply_to_ids_that_are_numbers(ws, guess):
    ws.write("errata.csv", "sample_id,answer,exclude,reason\n0,101,,typo\n2,,yes,blurred\n")
    benchtrail = guess({"m": ["101"] * 3 + ["100"] * 17}, errata="errata.csv")
    assert ws.value(metric="accuracy") == 85
    row = ws.row(metric="corrected_accuracy")
    assert (float(row["value"]), row["n"]) == (pytest.approx(100 * 18 / 19, abs=1e-3), "19")
    assert "corrected to '101'" in benchtrail("trace", "guess", "m", "--sample", "0")


def test_skipping_the_hard_samples_puts_no_model_ahead(ws, guess):
    benchtrail = guess({"skips": ["103"] * 12 + ["?"] * 8, "tries": ["101"] * 12 + ["150"] * 8})
    said = benchtrail("compare", "skips", "tries", "--metric", "off")
    assert "tries is better on the samples that both have a value for" in said
    assert "≈ 20.60" in (ws / "results/leaderboard.md").read_text()
