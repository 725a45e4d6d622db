"""The intervals, against SciPy's and on the cases that a fixed variance factor got wrong."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.datasets import make_classification
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, make_scorer, recall_score
from sklearn.naive_bayes import GaussianNB

from tests.helpers.fixed_rules import ColumnRule, compare_answers, draw_gaussians
from vrsel import compare, compare_predictions
from vrsel._inference.intervals import Interval, classify_difference


def get_interval(result, metric_index=0):
    return result.performance().iloc[metric_index].tolist()


@pytest.mark.parametrize("correct_count", [100, 170, 197, 199, 200])
def test_fixed_rule_gets_wilsons_interval(correct_count):
    expected = stats.binomtest(correct_count, 200).proportion_ci(method="wilson")
    actual = get_interval(compare_answers([np.arange(200) < correct_count]))
    assert actual == pytest.approx([correct_count / 200, *expected], abs=0.001)


def test_score_that_is_extrapolated_to_one_keeps_a_narrow_interval():
    is_correct = np.ones((10, 200), bool)
    is_correct[:6, :3] = False  # the halves make three errors, and the larger training sets none
    estimate, low, high = get_interval(compare_answers([is_correct]))
    assert 0.99 < estimate <= high == 1 and 0.95 < low < 0.985


def test_perfect_score_on_16_groups_is_worth_16_rows():
    groups = np.arange(16).repeat(50)
    _, low, high = get_interval(compare_answers([np.ones(800)], groups % 2, groups))
    assert low == pytest.approx(stats.binomtest(16, 16).proportion_ci().low, abs=0.02)
    assert high == 1


def test_many_groups_of_independent_rows_get_the_t_interval_of_their_means():
    is_correct = np.random.default_rng(0).random((1, 2000)) < 0.8
    grouped = get_interval(compare_answers(is_correct, groups=np.arange(100).repeat(20)))
    expected = stats.ttest_1samp(is_correct.reshape(100, 20).mean(axis=1), 0).confidence_interval()
    assert np.ptp(grouped) == pytest.approx(np.ptp(expected), rel=0.01)


def test_constant_prediction_has_a_balanced_accuracy_interval_of_some_width():
    y = (np.arange(200) < 12).astype(int)
    estimate, low, high = get_interval(compare_answers([y == 0], y, scoring=["balanced_accuracy"]))
    assert estimate == pytest.approx(0.5) and low < 0.47 and high > 0.53


def test_precision_counts_the_predicted_rows():
    y = np.arange(200) % 2
    is_correct = (y == 0) | (np.arange(200) < 12)  # six rows are predicted positive, all rightly
    _, low, _ = get_interval(compare_answers([is_correct], y, scoring=["precision"]))
    assert low == pytest.approx(stats.binomtest(6, 6).proportion_ci(method="wilson").low, abs=0.01)


def test_identical_predictions_do_not_prove_a_difference_of_zero():
    result = compare_answers([np.arange(100) < 80] * 2)
    assert result.contenders() == ["0", "1"]
    estimate, low, high = result.estimate_difference("0", "1").iloc[0]
    assert [estimate, low, high] == pytest.approx([0, -0.03, 0.03], abs=0.003)  # the rule of three


def test_utility_is_not_clipped_to_a_guessed_range():
    scorer = make_scorer(lambda y, p: np.mean(np.where(y == p, 1, np.where(y == 1, -20, -5))))
    pool = {"LDA": LinearDiscriminantAnalysis(), "bayes": GaussianNB()}
    result = compare(pool, *draw_gaussians(600, 0, 0.5), scoring=scorer, random_state=0)
    _, low, high = get_interval(result)
    assert low < scorer(result.refit(), *draw_gaussians(50_000, 1, 0.5)) < high < -1


def test_log_loss_stays_positive_on_wide_data():
    shape = {"shift": 1.2, "feature_count": 20, "informative_count": 5}
    pool = {"QDA": QuadraticDiscriminantAnalysis()}
    result = compare(pool, *draw_gaussians(100, 0, **shape), scoring="log_loss", random_state=0)
    estimate, low, high = get_interval(result)
    assert 0 < low < estimate < high < np.inf


def test_log_loss_allows_for_an_error_on_a_probability_of_zero():
    y, rows = np.arange(100) % 2, np.arange(100)
    y_proba = np.where(rows < 50, y, np.where(rows < 90, 0.2 + 0.6 * y, 0.5))
    table = {"candidate": "a", "split": rows % 5, "row": rows, "y_true": y, "proba_1": y_proba}
    estimate, _, high = get_interval(compare_predictions(pd.DataFrame(table), scoring="log_loss"))
    assert estimate == pytest.approx(-0.4 * np.log(0.8) - 0.1 * np.log(0.5))
    assert estimate + 36 / 100 < high < estimate + 3 * 36 / 100


def test_specificity_stays_within_its_range():
    X, y = make_classification(120, 6, weights=[0.1], random_state=1, class_sep=0.3)
    scoring = ["accuracy", make_scorer(recall_score, pos_label=0)]
    result = compare({"a": LogisticRegression()}, X, y, scoring=scoring, random_state=0)
    estimate, low, high = get_interval(result, 1)
    assert 0 <= low <= estimate < high < 1


def test_accuracy_and_a_custom_twin_agree_on_unequal_groups():
    rng, groups = np.random.default_rng(0), np.arange(12).repeat([1000] + [20] * 11)
    y = rng.integers(2, size=len(groups))
    X = np.c_[y ^ (rng.random(len(y)) > np.where(groups == 0, 0.95, 0.65))]
    scoring = ["accuracy", make_scorer(lambda y, y_pred: accuracy_score(y, y_pred))]
    result = compare({"a": ColumnRule()}, X, y, groups=groups, scoring=scoring, random_state=0)
    assert result.performance()["estimate"].tolist() == pytest.approx([np.mean(X[:, 0] == y)] * 2)


@pytest.mark.parametrize(
    ("low", "high", "expected", "expected_without_direction"),
    [
        (-0.5, 0.5, "equivalent", "equivalent"),
        (0.2, 0.8, "equivalent", "equivalent"),
        (0.2, 1.5, "better", "undecided"),
        (-1.5, -0.2, "worse", "undecided"),
        (-0.5, 1.5, "not worse", "undecided"),
        (-1.5, 0.5, "undecided", "undecided"),
        (-1.0, 1.5, "undecided", "undecided"),
        (np.nan, np.nan, "undecided", "undecided"),
    ],
)
def test_conclusion_follows_the_interval(low, high, expected, expected_without_direction):
    interval = Interval((low + high) / 2, low, high)
    assert classify_difference(interval, 1.0, can_rank=True) == expected
    assert classify_difference(interval, 1.0, can_rank=False) == expected_without_direction
