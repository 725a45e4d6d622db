"""Fit a committee's parameters on all the held-out responses, or without one fold of the rows."""

from collections.abc import Sequence

import numpy as np

from vrsel._cross_validation.results import CVResults
from vrsel._ensemble.decisions import fit_gains
from vrsel._ensemble.stacking import Mixture, fit_mixture, get_test_rows, normalize_weights
from vrsel._scoring.metric import Metric
from vrsel._scoring.responses import PREDICT, PREDICT_PROBA, Responses


def fit_committee(
    cv_results: CVResults, metric: Metric, splits: Sequence[int], sample_weight: np.ndarray
) -> tuple[Mixture, np.ndarray]:
    """Return the mixture and the gains, fitted on the test rows of ``splits``."""
    rows = get_test_rows(cv_results, splits)
    weights = normalize_weights(sample_weight, rows)
    mixture = fit_mixture(cv_results, splits, weights)
    is_used = weights > 0
    y_proba = mixture.predict_held_out(cv_results, splits)[is_used]
    return mixture, fit_gains(metric, cv_results.targets, rows[is_used], y_proba, weights[is_used])


def cross_fit_responses(
    cv_results: CVResults, metric: Metric, splits: Sequence[int], fold_index: np.ndarray
) -> dict[int, Responses]:
    """Return the committee's responses on every split, each from parameters fitted without its row.

    ``fold_index`` has the fold of each row. The parameters are fitted on ``splits``.
    """
    all_splits = range(len(cv_results.splits))
    rows = get_test_rows(cv_results, all_splits)
    y_proba = np.zeros((len(rows), len(cv_results.targets.classes)))
    y_pred = np.zeros(len(rows), int)
    for fold in np.unique(fold_index):
        sample_weight = cv_results.targets.sample_weight * (fold_index != fold)
        mixture, gains = fit_committee(cv_results, metric, splits, sample_weight)
        is_in_fold = fold_index[rows] == fold
        y_proba[is_in_fold] = mixture.predict_held_out(cv_results, all_splits)[is_in_fold]
        y_pred[is_in_fold] = (y_proba[is_in_fold] @ gains).argmax(axis=1)
    ends = np.cumsum([len(test) for _, test in cv_results.splits])[:-1]
    pairs = zip(np.split(y_pred, ends), np.split(y_proba, ends), strict=True)
    return dict(enumerate({PREDICT: labels, PREDICT_PROBA: proba} for labels, proba in pairs))
