"""Equations (2), (4) and (5) and the t test, against hand calculation, simulation and SciPy."""

from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

from vrsel import FoldErrors, estimates, simulators

ERRORS = [0.10, 0.14, 0.12, 0.16, 0.08, 0.12]


def make_covariance(rho1, rho2, m, sigma2=1.0):
    pairing = np.arange(2 * m) // 2
    correlation = np.where(pairing[:, None] == pairing, rho1, rho2)
    np.fill_diagonal(correlation, 1)
    return sigma2 * correlation


def simulate_errors(rho1, rho2, m, size=40_000):
    rng = np.random.default_rng(0)
    return rng.multivariate_normal(np.zeros(2 * m), make_covariance(rho1, rho2, m), size)


def test_mean_and_variance_by_hand():
    errors = FoldErrors({"A": ERRORS})
    assert errors.mean["A"] == pytest.approx(0.72 / 6)
    assert errors.variance["A"] == pytest.approx((4 + 4 + 0 + 16 + 16 + 0) * 1e-4 / 6)


def test_any_axes_may_come_first():
    errors = np.random.default_rng(0).random((4, 3, 6))
    for function in (estimates.mean, estimates.variance, lambda e: estimates.ttest(e).pvalue):
        np.testing.assert_allclose(function(errors), [[function(e) for e in r] for r in errors])


@pytest.mark.parametrize("m", [1, 3, 7])
@pytest.mark.parametrize(("rho1", "rho2"), [(0.0, 0.0), (0.3, 0.4), (-0.2, 0.25), (0.0, 0.5)])
def test_true_and_expected_variance(rho1, rho2, m):
    exact = make_covariance(rho1, rho2, m, 2.0).mean()
    assert estimates.true_variance(rho1, rho2, 2.0, m) == pytest.approx(exact)
    errors = simulate_errors(rho1, rho2, m)
    true, expected = estimates.mean(errors).var(), estimates.variance(errors).mean()
    assert estimates.true_variance(rho1, rho2, m=m) == pytest.approx(true, rel=0.03)
    assert estimates.expected_variance(rho1, rho2, m=m) == pytest.approx(expected, rel=0.03)


@pytest.mark.parametrize("m", [3, 4, 7])
def test_t_test_is_scipys_with_a_larger_variance(m):
    a, b = np.random.default_rng(m).random((2, 2 * m))
    errors, df = FoldErrors({"a": a, "b": b}, blocked=True), 2 * m - 1
    naive = stats.ttest_rel(a, b).statistic  # its variance is SS / (2m(2m - 1))
    for form, factor in {"published": df, "conservative": df * (m + 1) / (m - 1)}.items():
        t = naive / np.sqrt(factor)
        assert errors.ttest("a", "b", form) == pytest.approx((t, 2 * stats.t.sf(abs(t), df), df))
    assert errors.ttest("b", "a").statistic == -errors.ttest("a", "b", "conservative").statistic


def test_size_of_the_t_test_for_a_perfectly_stable_pair():
    differences = simulate_errors(0.0, 0.5, 3)
    published = (estimates.ttest(differences, "published").pvalue < 0.05).mean()
    assert published == pytest.approx(0.082, abs=0.005)
    assert (estimates.ttest(differences).pvalue < 0.05).mean() < 0.05


def test_t_test_without_any_spread():
    table = {"a": [0.3] * 6, "same": [0.1 + 0.2] * 6, "b": [0.4] * 6, "c": ERRORS}
    errors = FoldErrors(table, blocked=True)
    assert errors.ttest("c", "c") == errors.ttest("a", "same") == (0, 1, 5)
    assert errors.ttest("a", "b", "published") == (-np.inf, 0, 5)
    t = np.sqrt(12)  # 0.1 may be just one mistake in ten rows
    assert errors.ttest("a", "b") == pytest.approx((-t, 2 * stats.t.sf(t, 3), 3))


def test_equal_counts_are_weighed_by_their_size():
    rng = np.random.default_rng(0)
    for rows in rng.integers(2, 100_000, 200).tolist():
        fewer, more = sorted(rng.choice(rows + 1, 2, replace=False).tolist())
        result = estimates.ttest([more / rows - fewer / rows] * 6)
        mistakes = Fraction(more - fewer, rows).numerator
        assert result.statistic == pytest.approx(mistakes * np.sqrt(12), rel=1e-4)


@pytest.mark.parametrize("m", [3, 4, 7, 20])
def test_the_default_is_the_weaker_of_its_two_tests(m):
    d = np.random.default_rng(m).normal(np.linspace(-9, 9, 200)[:, None], 1, (200, 2 * m))
    t = np.abs(stats.ttest_1samp(d, 0, axis=1).statistic) / np.sqrt(2 * m - 1)
    both = 2 * stats.t.sf(t * np.sqrt((m - 1) / (m + 1)), 2 * m - 1), 2 * stats.t.sf(t, m)
    result = estimates.ttest(d)
    np.testing.assert_allclose(result.pvalue, np.maximum(*both))
    np.testing.assert_allclose(result.pvalue, 2 * stats.t.sf(abs(result.statistic), result.df))
    assert set(result.df) == {m, 2 * m - 1}


@pytest.mark.parametrize(
    ("columns", "blocked", "arguments", "message"),
    [
        (10, None, "ab", "only on the splits of a blocked"),
        (6, False, "ab", "only on the splits of a blocked"),
        (4, True, "ab", "3 pairings or more"),
        (7, True, "ab", "3 pairings or more"),
        (6, True, "az", "No candidate 'z'"),
        (6, True, "ac", "'c' failed"),
        (6, True, ("a", "b", "exact"), "'conservative' or 'published'"),
    ],
)
def test_t_test_refuses_what_it_is_not_valid_for(columns, blocked, arguments, message):
    table = {"a": [0.1] * columns, "b": [0.2] * columns, "c": [np.nan] * columns}
    with pytest.raises(ValueError, match=message):
        FoldErrors(table, blocked=blocked).ttest(*arguments)


@pytest.mark.parametrize(
    ("simulator", "share", "means", "variances"),
    [
        (simulators.gaussians, 0.5, [[0] * 5, [1] * 5], [1, 2]),
        (simulators.data2, 0.4, [[0.4, 0.3, 0], [0, 0, 0]], [1, 1]),
    ],
)
def test_simulated_classes_have_the_papers_moments(simulator, share, means, variances):
    X, y = simulator(100_000, 0)
    assert y.mean() == pytest.approx(share, abs=0.006)
    for label in (0, 1):
        np.testing.assert_allclose(X[y == label].mean(axis=0), means[label], atol=0.03)
        expected = variances[label] * np.eye(X.shape[1])
        np.testing.assert_allclose(np.cov(X[y == label].T), expected, atol=0.05)


def test_data1_thresholds_a_noisy_sum():
    X, y = simulators.data1(100_000, 0, "zero")
    np.testing.assert_allclose([X.mean(), X.var()], [1, 2], atol=0.02)
    assert y.mean() == pytest.approx(stats.norm.cdf(5 / np.sqrt(12)), abs=0.003)
    near_one = np.abs(X.sum(axis=1) - 1) < 0.2
    assert y[near_one].mean() == pytest.approx(stats.norm.cdf(1 / np.sqrt(2)), abs=0.03)
