"""docs/validity.md, run as it is written, on models that each have something to hide."""

import re
from pathlib import Path

import pytest
import yaml

from support.grading import graded, save

PAGE = Path(__file__).parents[2] / "docs/validity.md"


@pytest.mark.slow
def test_a_reviewers_questions_unmask_each_model(exam, endpoint, tmp_path):
    models = {
        "ours": endpoint.model("ours"),
        "theirs": endpoint.model("first", benchmarks=["quiz"]),
        "blind": endpoint.model("blind", benchmarks=["quiz"]),
    }
    first = exam.configure(benchmarks=exam.benchmarks, models=models).call("dvc", "repro")
    assert "theirs piles its choices on one position: it chose A in 24 of 24" in first
    assert re.search(r"Not shown to beat the commonest answer: .*theirs", first)
    assert "ours piles" not in first
    exam.commit("plain")
    official, said = exam.figures(), []
    endpoint.take()

    for language, block in re.findall(r"```(\w+)\n(.*?)```", PAGE.read_text(), re.DOTALL):
        if language == "sh":
            said.append(exam.call("bash", "-ec", block))
        elif language == "csv":
            exam.write("errata.csv", block)
        else:
            for name, more in yaml.safe_load(block)["benchmarks"].items():
                exam.config["benchmarks"][name] |= more
                if "labels" in more:
                    save(exam / "labels.csv", graded(exam / "labels.csv"))
            exam.configure()

    # Three rotations and one blind request a sample; errata and labels buy nothing.
    assert "the controls make 288" in said[1] and len(endpoint.seen) == 3 * 24 * 4
    assert all(row in exam.figures() for row in official)

    def value(model, metric):
        return exam.value(benchmark="quiz", model=model, metric=metric)

    assert [value(model, "image_gain") for model in ("ours", "blind")] == [100, 0]
    assert exam.row(model="ours", metric="no_image_accuracy")["unparsed"] == "24"
    assert [value("theirs", m) for m in ("accuracy", "circular_accuracy", "consistency")] == [
        25,
        0,
        0,
    ]
    assert [value("ours", m) for m in ("circular_accuracy", "consistency")] == [100, 100]
    corrected = exam.row(model="ours", metric="corrected_accuracy")
    assert (corrected["value"], corrected["n"]) == ("95.6522", "23")
    assert corrected["protocol"] == "errata (1 corrected, 1 excluded)"
    assert "corrected to 'C': The chart shows three bars" in said[3]
    calibrated = exam.row(metric="calibrated_accuracy")
    assert float(calibrated["ci_low"]) < 40 < float(calibrated["ci_high"]) < 90
    assert "ours is judged leniently on test: the judge gives 90.0" in said[5]
    assert re.search(r"\| theirs .*\| #3 \|", (exam / "results/leaderboard.md").read_text())

    exam.commit("checked")
    exam.call("dvc", "remote", "add", "-d", "store", str(tmp_path / "store"))
    exam.call("dvc", "push", "--all-commits")
    exam.commit()
    auditor = exam.clone(tmp_path / "auditor")
    auditor.call("dvc", "pull")
    assert "Every number follows" in auditor.benchtrail("audit")
    found = auditor.benchtrail("diff", "plain", "--json")
    assert found["changes"] == [] and auditor.evaluate() == []
    assert {"image_gain", "judge_kappa"} < {number["metric"] for number in found["added_numbers"]}
    said = auditor.benchtrail("diff", "plain")
    assert "no number moved" in said and "the labels changed (0 → 40)" in said
    assert "sample q2 is excluded: Two options are right" in said
