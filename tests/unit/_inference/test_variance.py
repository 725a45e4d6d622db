"""The terms of the variance, against hand computations."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.model_selection import LeaveOneGroupOut, TimeSeriesSplit

from tests.helpers.fixed_rules import compare_answers
from vrsel import BlockedCV, compare_predictions
from vrsel._inference.design import describe_design
from vrsel._inference.units import make_units
from vrsel._inference.variance import measure_candidates


def measure(result):
    record, (metric,) = result.record, result.metrics
    design = describe_design(record.splits, len(record.targets.y_true))
    units = make_units(metric, record.targets)
    return measure_candidates(metric, record.targets, design, units, [record.get_responses("0")])


def compare_scores(y, y_score, split, scoring, **columns):
    table = {"candidate": "a", "split": split, "row": np.arange(len(y)), "y_true": y}
    table |= {"y_pred": y, "decision_0": -y_score, "decision_1": y_score, **columns}
    return compare_predictions(pd.DataFrame(table), scoring=scoring)


def test_terms_are_the_variances_between_rows_and_within_rows():
    is_correct, y = np.random.default_rng(0).random((10, 200)) < 0.7, np.arange(200) % 2
    answers = np.full((10, 200), np.nan)
    for split, (_, test) in enumerate(BlockedCV(extended=True, random_state=0).split(y, y)):
        answers[split, test] = is_correct[split, test]
    halves, quarters = np.nanmean(answers[:6], axis=0), np.nanmean(answers[6:], axis=0)
    row_scores = 0.6 * halves + 0.4 * quarters
    estimates = measure(compare_answers([is_correct]))
    assert estimates.score[0] == pytest.approx(row_scores.mean())
    assert np.sum(estimates.influence**2) == pytest.approx(stats.sem(row_scores) ** 2)
    instability = np.nanvar(answers[:6], axis=0, ddof=1).mean()
    assert np.sum(estimates.instability**2) == pytest.approx(instability / 199)
    assert np.sum(estimates.slope_influence**2) == pytest.approx(stats.sem(quarters - halves) ** 2)


def test_fixed_rule_has_no_instability_also_when_rows_are_clustered():
    estimates = measure(compare_answers([np.random.default_rng(0).random(10_000) < 0.8]))
    assert estimates.influence.shape[1] < 10_000
    assert np.sum(estimates.influence**2) == pytest.approx(0.16 / 10_000, rel=0.1)
    assert np.sum(estimates.instability**2) == pytest.approx(0, abs=1e-20)


def test_one_group_in_each_split_shows_the_variance_between_groups():
    groups, accuracies = np.arange(8).repeat(20), np.linspace(0.3, 1, 8)
    is_correct = np.arange(160) % 20 < (20 * accuracies).round()[groups]
    estimates = measure(compare_answers([is_correct], groups=groups, cv=LeaveOneGroupOut()))
    assert np.sum(estimates.influence**2) == pytest.approx(stats.sem(accuracies) ** 2)


def test_auc_shows_the_variance_between_groups():
    groups, y = np.arange(8).repeat(20), np.arange(160) % 2
    y_score = np.where(groups < 6, y, -y)  # an AUC of 1 in six groups, and of 0 in two
    result = compare_scores(y, y_score, groups, "roc_auc", group=groups)
    estimate, low, high = result.performance().iloc[0]
    assert estimate == pytest.approx(0.75) and high - low > 0.5


def test_average_precision_of_random_scores_is_the_share_of_positives():
    split, y = np.arange(300).repeat(50), np.tile(np.arange(50) < 3, 300).astype(int)
    y_score = np.random.default_rng(0).normal(size=len(y))
    result = compare_scores(y, y_score, split, "average_precision")
    assert result.table.iloc[0, 0] > 0.11  # scikit-learn's mean over the splits
    assert result.performance().iloc[0, 0] == pytest.approx(3 / 50, abs=0.015)


def test_errors_that_come_in_runs_widen_the_interval_of_a_time_series():
    rng = np.random.default_rng(0)
    in_runs = (rng.random(40) < 0.7).repeat(30)
    widths = [
        np.ptp(compare_answers([answers], cv=TimeSeriesSplit()).performance().to_numpy())
        for answers in (in_runs, rng.permutation(in_runs))
    ]
    assert widths[0] > 3 * widths[1]
