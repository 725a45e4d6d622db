"""Exact scores on a population, computed without vrsel. A test checks them against scikit-learn."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import expit, logit

MISS_COST = 5  # of a false negative in the custom scorer; a false positive costs 1


def _compute_ratio(numerator: float, denominator: float) -> float:
    return numerator / denominator if denominator else 0.0


def _compute_matthews(confusion: np.ndarray) -> float:
    margins = np.prod([confusion.sum(axis=0), confusion.sum(axis=1)])
    return _compute_ratio(np.linalg.det(confusion), np.sqrt(margins))


def _compute_kappa(confusion: np.ndarray) -> float:
    expected_agreement = confusion.sum(axis=0) @ confusion.sum(axis=1)
    return _compute_ratio(np.trace(confusion) - expected_agreement, 1 - expected_agreement)


def _compute_balanced_accuracy(confusion: np.ndarray) -> float:
    totals = confusion.sum(axis=1)
    return np.mean(np.diag(confusion)[totals > 0] / totals[totals > 0])


def _sum_mass_by_score(y_proba: np.ndarray, mass: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the mass of class 0 and of class 1 at each distinct score, from high to low."""
    rank = np.unique(-y_proba[:, 1], return_inverse=True)[1]
    return np.bincount(rank, mass[:, 0]), np.bincount(rank, mass[:, 1])


def _compute_auc(y_proba: np.ndarray, mass: np.ndarray) -> float:
    negative, positive = _sum_mass_by_score(y_proba, mass)
    pairs = negative.sum() * positive.sum()
    return negative @ (positive.cumsum() - positive / 2) / pairs if pairs else np.nan


def _compute_average_precision(y_proba: np.ndarray, mass: np.ndarray) -> float:
    negative, positive = _sum_mass_by_score(y_proba, mass)
    return positive @ (positive.cumsum() / (positive + negative).cumsum()) / positive.sum()


def _compute_log_loss(y_proba: np.ndarray, mass: np.ndarray) -> float:
    return -np.sum(mass * np.log(y_proba.clip(np.finfo(float).eps)))


def _compute_calibration_slope(y_proba: np.ndarray, mass: np.ndarray) -> float:
    logits = logit(y_proba[:, 1].clip(1e-15, 1 - 1e-15))
    design, coefficients = np.column_stack([np.ones(len(logits)), logits]), np.zeros(2)
    total = mass.sum(axis=1)
    for _ in range(12):
        probability = expit(design @ coefficients)
        hessian = (design.T * total * probability * (1 - probability)) @ design
        coefficients += np.linalg.pinv(hessian) @ design.T @ (mass[:, 1] - total * probability)
    return coefficients[1]


# Each takes a confusion matrix that sums to 1, with the true class in its rows.
LABEL_METRICS: dict[str, Callable[[np.ndarray], float]] = {
    "accuracy": np.trace,
    "balanced_accuracy": _compute_balanced_accuracy,
    "f1": lambda confusion: _compute_ratio(
        2 * confusion[1, 1], confusion[1].sum() + confusion[:, 1].sum()
    ),
    "sensitivity": lambda confusion: _compute_ratio(confusion[1, 1], confusion[1].sum()),
    "specificity": lambda confusion: _compute_ratio(confusion[0, 0], confusion[0].sum()),
    "positive_predictive_value": lambda confusion: _compute_ratio(
        confusion[1, 1], confusion[:, 1].sum()
    ),
    "negative_predictive_value": lambda confusion: _compute_ratio(
        confusion[0, 0], confusion[:, 0].sum()
    ),
    "matthews_corrcoef": _compute_matthews,
    "cohen_kappa": _compute_kappa,
    "custom": lambda confusion: -MISS_COST * confusion[1, 0] - confusion[0, 1],
}
PROBABILITY_METRICS: dict[str, Callable[[np.ndarray, np.ndarray], float]] = {
    "roc_auc": _compute_auc,
    "average_precision": _compute_average_precision,
    "log_loss": _compute_log_loss,
    "calibration_slope": _compute_calibration_slope,
}


def compute_scores(
    metrics: Sequence[str], y_proba: np.ndarray, mass: np.ndarray, y_pred: np.ndarray | None = None
) -> np.ndarray:
    """Return each of ``metrics`` in its own units.

    ``y_proba`` and ``mass`` have a row for each point and a column for each class. ``y_pred`` is by
    default the most probable class.
    """
    mass = mass / mass.sum()
    y_pred = y_proba.argmax(axis=1) if y_pred is None else y_pred
    confusion = mass.T @ np.eye(mass.shape[1])[y_pred]
    return np.array(
        [
            LABEL_METRICS[metric](confusion)
            if metric in LABEL_METRICS
            else PROBABILITY_METRICS[metric](y_proba, mass)
            for metric in metrics
        ]
    )
