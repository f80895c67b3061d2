"""Our intervals and tests against SciPy and statsmodels."""

import random

import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from benchtrail.results import stats


@given(st.integers(0, 300), st.integers(1, 300))
def test_wilson(right, wrong):
    expected = proportion_confint(right, right + wrong, method="wilson")
    assert stats.share([1] * right + [0] * wrong)[1:] == pytest.approx(expected, abs=1e-12)


def test_fractional_scores_count_as_their_effective_sample_size():
    values = np.random.default_rng(0).beta(2, 5, 60)
    mean, inflation = values.mean(), scipy.stats.t.ppf(0.975, 59) / scipy.stats.norm.ppf(0.975)
    size = mean * (1 - mean) / (scipy.stats.sem(values) * inflation) ** 2
    assert stats.share(list(values))[1:] == pytest.approx(
        proportion_confint(mean * size, size, method="wilson")
    )


def test_clustered_intervals_cover_the_truth():
    rng = np.random.default_rng(1)
    runs = [stats.share(list(rng.binomial(5, rng.beta(0.3, 1.7, 100)) / 5)) for _ in range(1000)]
    assert 930 <= sum(run.low <= 0.15 <= run.high for run in runs) <= 970


def test_student():
    first, second = [0.1, 0.5, 0.4, 0.9, 0.3], [0.2, 0.1, 0.4, 0.6, 0.0]
    assert stats.amount(first)[1:] == pytest.approx(
        scipy.stats.ttest_1samp(first, 0).confidence_interval()
    )
    assert stats.difference(first, second, True)[1:] == pytest.approx(
        scipy.stats.ttest_rel(first, second).confidence_interval()
    )


def test_paired_and_averaged_intervals_cover_the_truth():
    rng = np.random.default_rng(2)
    covered = np.zeros(2)
    for _ in range(600):
        first, second, third = (list(map(float, rng.random(80) < p)) for p in (0.6, 0.5, 0.1))
        gap, mean = (
            stats.difference(first, second, True),
            stats.average([*map(stats.share, (first, second, third))]),
        )
        covered += gap.low <= 0.1 <= gap.high, mean.low <= 0.4 <= mean.high
    assert covered / 600 == pytest.approx([0.95, 0.95], abs=0.025)


@given(st.integers(0, 1500), st.integers(0, 1500))
def test_mcnemar(wins, losses):
    expected = mcnemar([[0, wins], [losses, 0]], exact=True).pvalue
    assert stats.paired_p([1] * wins + [0] * 3 + [-1] * losses) == pytest.approx(
        expected, abs=1e-12
    )


@pytest.mark.parametrize(("count", "tolerance"), [(5, 1e-12), (12, 1e-12), (200, 0.02)])
def test_permutation(count, tolerance):
    rng = random.Random(count)
    gaps = [rng.gauss(0.1, 1) for _ in range(count)]
    expected = scipy.stats.permutation_test(
        [gaps], np.mean, permutation_type="samples", n_resamples=20000, rng=0
    )
    assert stats.paired_p(gaps) == pytest.approx(expected.pvalue, abs=tolerance)


def test_holm():
    p_values = [0.04, 0.001, 0.03, 0.9, 0.03]
    assert stats.holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])
