"""The metrics that are functions of the confusion matrix.

Each takes `Counts` and returns its value. One complex step differentiates them all, to machine
precision, so no formula needs a derivative of its own.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from vrsel._scoring.formulas import Estimate, HeldOut

_STEP = 1e-30
_MAX_CHUNK_SIZE = 100_000  # stepped counts in memory at a time


class Counts(NamedTuple):
    """Weights by class, on the last axis: of correct labels, of true labels and of predictions."""

    correct: np.ndarray
    true: np.ndarray
    predicted: np.ndarray

    def sum_others(self) -> Counts:
        """Return, for each class, the counts of the class "any other"."""
        true, predicted = (x.sum(axis=-1, keepdims=True) - x for x in (self.true, self.predicted))
        return Counts(true - (self.predicted - self.correct), true, predicted)


type Ratio = tuple[np.ndarray, np.ndarray]  # the numerator and the denominator, by class


def compute_from_counts(
    held_out: HeldOut, function: Callable[[Counts], np.ndarray], class_count: int
) -> Estimate:
    """Return the value of ``function``, and the influence of each prediction on it."""
    y_true, y_pred, weight, _ = held_out
    is_correct = y_true == y_pred
    pairs = (y_true, weight * is_correct), (y_true, weight), (y_pred, weight)
    counts = np.array([np.bincount(labels, weights, class_count) for labels, weights in pairs])
    total_weight = weight.sum()
    derivatives = []
    for indices in np.array_split(range(counts.size), 1 + counts.size**2 // _MAX_CHUNK_SIZE):
        steps = 1j * _STEP * total_weight * (indices[:, None] == np.arange(counts.size))
        stepped_counts = (counts.ravel() + steps).reshape(len(indices), *counts.shape)
        derivatives.append(function(Counts(*stepped_counts.swapaxes(0, 1))).imag / _STEP)
    by_correct, by_true, by_predicted = np.concatenate(derivatives).reshape(counts.shape)
    gradient = is_correct * by_correct[y_true] + by_true[y_true] + by_predicted[y_pred]
    return function(Counts(*counts))[()], weight / total_weight * gradient


def _divide_safely(
    numerator: np.ndarray, denominator: np.ndarray, default: float = np.nan
) -> np.ndarray:
    is_defined = denominator.real > 0
    return np.where(is_defined, numerator / np.where(is_defined, denominator, 1), default)


def get_f_ratio(counts: Counts, recall_weight: float) -> Ratio:
    """Return recall for a ``recall_weight`` of 1, precision for 0, and F1 for 0.5."""
    return counts.correct, recall_weight * counts.true + (1 - recall_weight) * counts.predicted


def get_jaccard_ratio(counts: Counts) -> Ratio:
    """Return the intersection of true and predicted rows, over their union."""
    return counts.correct, counts.true + counts.predicted - counts.correct


def get_negative_ratio(counts: Counts, recall_weight: float) -> Ratio:
    """Return specificity for a ``recall_weight`` of 1, and negative predictive value for 0."""
    return get_f_ratio(counts.sum_others(), recall_weight)


def average_ratio(
    counts: Counts, get_ratio: Callable[[Counts], Ratio], average: str, positive_index: int | None
) -> np.ndarray:
    """Return a ratio for ``positive_index``, or else one of scikit-learn's averages of it."""
    numerator, denominator = get_ratio(counts)
    if positive_index is not None:
        return _divide_safely(numerator[..., positive_index], denominator[..., positive_index])
    if average == "micro":
        return _divide_safely(numerator.sum(axis=-1), denominator.sum(axis=-1))
    shares = counts.true if average == "weighted" else (counts.true + counts.predicted).real > 0
    return (shares * _divide_safely(numerator, denominator, 0)).sum(axis=-1) / shares.sum(axis=-1)


def compute_balanced_accuracy(counts: Counts) -> np.ndarray:
    """Return the mean recall of the classes that are present."""
    recalls = _divide_safely(counts.correct, counts.true, 0)
    return recalls.sum(axis=-1) / (counts.true.real > 0).sum(axis=-1)


def _compute_covariance(counts: Counts) -> np.ndarray:
    """Return the agreement beyond chance, times the square of the total weight."""
    observed = counts.true.sum(axis=-1) * counts.correct.sum(axis=-1)
    return observed - np.sum(counts.true * counts.predicted, axis=-1)


def compute_matthews_correlation(counts: Counts) -> np.ndarray:
    """Return the correlation of true and predicted labels: 0 if either is constant."""
    others = counts.sum_others()
    true_variance = np.sum(counts.true * others.true, axis=-1)
    predicted_variance = np.sum(counts.predicted * others.predicted, axis=-1)
    return _divide_safely(
        _compute_covariance(counts), np.sqrt(true_variance * predicted_variance), 0
    )


def compute_cohen_kappa(counts: Counts) -> np.ndarray:
    """Return the agreement beyond chance, as a share of its maximum."""
    chance_disagreement = np.sum(counts.predicted * counts.sum_others().true, axis=-1)
    return _divide_safely(_compute_covariance(counts), chance_disagreement)


def compute_likelihood_ratio(counts: Counts, positive_index: int, is_positive: bool) -> np.ndarray:
    """Return how much likelier a positive (or a negative) result is for a positive row."""
    correct, true, predicted = (x[..., positive_index] for x in counts)
    true_positive_rate = _divide_safely(correct, true)
    false_positive_rate = _divide_safely(
        predicted - correct, counts.sum_others().true[..., positive_index]
    )
    if is_positive:
        return _divide_safely(true_positive_rate, false_positive_rate)
    return _divide_safely(1 - true_positive_rate, 1 - false_positive_rate)
