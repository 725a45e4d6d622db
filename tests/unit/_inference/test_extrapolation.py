"""The extrapolation to the full training size."""

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.tree import DecisionTreeClassifier

from tests.helpers.fixed_rules import compare_answers, draw_gaussians
from vrsel import compare


def estimate_accuracy(half_accuracy, quarter_accuracy, row_count=6000):
    accuracies = np.repeat([half_accuracy, quarter_accuracy], [6, 4])
    is_correct = np.arange(row_count) < (row_count * accuracies[:, None]).round()
    return compare_answers([is_correct]).performance().iloc[0, 0]


@pytest.mark.parametrize("sign", [1, -1])
def test_clear_curve_in_log_n_is_continued(sign):
    actual = estimate_accuracy(0.5 + sign * 0.2 * np.log(0.5), 0.5 + sign * 0.2 * np.log(0.75))
    assert actual == pytest.approx(0.5, abs=0.003)


def test_error_rate_falls_by_a_quarter_at_most():
    assert estimate_accuracy(0.5, 0.8) == pytest.approx(0.85)


def test_negative_slope_within_the_noise_is_ignored():
    assert estimate_accuracy(0.8, 0.78, 100) == pytest.approx(0.6 * 0.8 + 0.4 * 0.78)


def test_tree_that_cannot_split_the_halves_is_covered_and_stays_a_contender():
    pool = {
        "tree": DecisionTreeClassifier(min_samples_leaf=20),
        "LDA": LinearDiscriminantAnalysis(),
    }
    result = compare(pool, *draw_gaussians(70, 0, 2, informative_count=1), random_state=0)
    true_score = result.refit(of="tree").score(*draw_gaussians(20_000, 100, 2, informative_count=1))
    estimate, low, high = result.performance(of="tree").iloc[0]
    assert result.table.loc["tree", "accuracy"] < true_score - 0.1
    assert low < true_score < high and estimate < 0.95 and "tree" in result.contenders()
