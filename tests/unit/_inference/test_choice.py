"""The correction for the choice, and the contenders, on rules whose true scores are known."""

import numpy as np
import pytest
from scipy import stats

from tests.helpers.fixed_rules import compare_answers, draw_answers


def test_choice_among_equal_rules_is_corrected_and_few_are_ruled_out():
    results = [compare_answers(draw_answers([0.7] * 15, seed)) for seed in range(40)]
    estimate, low, high = np.transpose([result.performance().iloc[0] for result in results])
    own_scores = [result.errors.table.mean(axis=1).min() for result in results]
    assert 1 - np.mean(own_scores) > 0.745
    assert abs(estimate.mean() - 0.7) < 3 * stats.sem(estimate)
    assert np.mean((low < 0.7) & (high > 0.7)) >= 0.925
    assert 0.9 < np.mean([len(result.contenders()) / 15 for result in results]) < 0.99


def test_equal_rules_are_kept_with_five_groups():
    groups, kept_count = np.arange(5).repeat(40), 0
    for seed in range(60):
        rng = np.random.default_rng(seed)
        is_correct = rng.random((5, 200)) < rng.beta(8, 2, (5, 5))[:, groups]
        kept_count += len(compare_answers(is_correct, groups=groups).contenders())
    assert kept_count / 300 >= 0.95


def test_clear_winner_needs_no_correction_and_rules_its_rival_out():
    is_correct = draw_answers([0.9, 0.6], seed=0)
    result = compare_answers(is_correct)
    assert result.contenders() == ["0"]
    assert result.performance().iloc[0, 0] == pytest.approx(is_correct[0].mean(), abs=1e-9)


def test_copies_of_a_candidate_change_nothing():
    is_correct = draw_answers([0.8, 0.78, 0.76, 0.74], seed=1)
    plain, copied = compare_answers(is_correct), compare_answers(is_correct[[0, 1, 2, 3, 0, 1, 1]])
    np.testing.assert_allclose(plain.performance(), copied.performance())
    rows = ["2", "3"]
    np.testing.assert_allclose(plain.table.loc[rows, "gap low"], copied.table.loc[rows, "gap low"])
