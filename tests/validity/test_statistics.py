"""Against published values and other libraries, and by simulation."""

import numpy as np
import pytest
from statsmodels.stats.inter_rater import cohens_kappa

from benchtrail.results import stats

LABELS = [1] * 54 + [0] * 12 + [1] * 2 + [0] * 32
VERDICTS = [1] * 66 + [0] * 34
OTHERS = [1] * 630 + [0] * 270


def rank_ranges(units):
    return list(stats.rank_ranges(stats.pairwise(units), range(len(units))).values())


def judged(rng, size, truth=0.5, sensitivity=0.95, specificity=0.8):
    people = rng.random(size) < truth
    judge = rng.random(size) < np.where(people, sensitivity, 1 - specificity)
    return people.astype(float).tolist(), judge.astype(float).tolist()


def test_worked_values():
    plain = stats.prediction_powered(LABELS, VERDICTS, OTHERS, weight=1)
    assert plain == pytest.approx((0.6, 0.5233, 0.6767), abs=5e-5)
    tuned = stats.prediction_powered(LABELS, VERDICTS, OTHERS)
    assert tuned[1:] == pytest.approx((0.5184, 0.6595), abs=5e-5)
    kappa = stats.kappa(LABELS, VERDICTS).value
    assert round(kappa, 3) == 0.709 and kappa == pytest.approx(
        cohens_kappa([[54, 12], [2, 32]]).kappa
    )
    assert stats.units_needed(1 / 9, 0.03) == 969
    assert [round(100 * stats.detectable_gap(0.2, n), 1) for n in (100, 1000)] == [12.5, 4.0]


def test_prediction_powered_inference_is_ppi_pythons():
    from ppi_py import ppi_mean_ci

    rng = np.random.default_rng(0)
    for labelled, size in ((150, 200), (150, 3000), (400, 1000)):
        people, judge = judged(rng, size)
        given = people[:labelled], judge[:labelled], judge[labelled:]
        theirs = np.ravel(ppi_mean_ci(*map(np.array, given), alpha=0.05))
        assert stats.prediction_powered(*given)[1:] == pytest.approx(theirs, abs=1e-9)


@pytest.mark.parametrize(
    ("labelled", "truth", "specificity"), [(100, 0.5, 0.8), (30, 0.5, 0.9), (30, 0.1, 0.95)]
)
def test_coverage_of_the_calibrated_score_and_of_kappa(labelled, truth, specificity):
    rng, runs, covered = np.random.default_rng(1), 400, np.zeros(2)
    true_kappa = stats.kappa(*judged(rng, 200_000, truth, specificity=specificity)).value
    for _ in range(runs):
        people, judge = judged(rng, 400, truth, specificity=specificity)
        score = stats.prediction_powered(people[:labelled], judge[:labelled], judge[labelled:])
        kappa = stats.kappa(people[:labelled], judge[:labelled])
        covered += (
            score.low <= truth <= score.high,
            not kappa or kappa.low <= true_kappa <= kappa.high,
        )
    assert all(covered / runs >= 0.92)


def test_a_detectable_gap_is_detected_nearly_four_times_in_five():
    """The exact test is a little stricter than the formula assumes."""
    rng, gap = np.random.default_rng(2), stats.detectable_gap(0.2, 1000)
    differing = 0.2 + gap**2
    counts = rng.multinomial(
        1000, [(differing + gap) / 2, (differing - gap) / 2, 1 - differing], 1000
    )
    assert 0.72 < np.mean([stats.mcnemar(int(w), int(lost)) < 0.05 for w, lost, _ in counts]) < 0.84


def test_rank_ranges_cover_the_true_ranks_together():
    rng, skills, runs = np.random.default_rng(3), np.array([0.8, 0.61, 0.6, 0.4, 0.39]), 200
    found = [rank_ranges((rng.random((5, 400)) < skills[:, None]) * 1.0) for _ in range(runs)]
    held = [all(best <= true <= worst for true, (best, worst) in enumerate(f, 1)) for f in found]
    assert sum(held) >= 0.95 * runs
    assert found.count([(1, 1), (2, 3), (2, 3), (4, 5), (4, 5)]) > 0.8 * runs


def test_many_models_with_partial_credit_can_still_be_ranked():
    rng = np.random.default_rng(4)
    ranges = rank_ranges([rng.random(100) + 40 - at for at in range(40)])
    assert ranges == [(rank, rank) for rank in range(1, 41)]


def test_compare_says_why_the_leaderboard_disagrees(ws, endpoint):
    """6 wins and no loss give p = 0.03, which does not survive three models."""
    endpoint.answer = lambda s: f"Answer: {int(s.body['model'] == 'a' or 'Q1' not in s.text)}"
    models = {name: endpoint.model(name) for name in "abc"}
    ws.configure(benchmarks=ws.quiz(15), models=models).evaluate()
    (row,) = ws.benchtrail("compare", "a", "b", "--json")["comparisons"]
    assert row["p_value"] == 2 / 2**6 and "marks b ≈" in row["note"]
    assert (row["detectable_gap"], row["samples_needed"]) == (round(790 / 15, 4), 20)
    assert "Note: quiz/test, accuracy: The leaderboard" in ws.benchtrail("compare", "b", "a")
    assert ws.benchtrail("compare", "b", "c", "--json")["comparisons"][0]["detectable_gap"] is None
    ws.configure(benchmarks=ws.quiz(3)).evaluate()  # too few for any gap to be detected
    assert ws.benchtrail("compare", "a", "b", "--json")["comparisons"][0]["detectable_gap"] is None
