"""Calibration for the reference methods: Platt scaling and temperature scaling."""

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import log_softmax, softmax


def calibrate_decision_scores(held_out: np.ndarray, y: np.ndarray, *others: np.ndarray) -> list:
    """Fit a softmax with one slope and a bias for each class. Apply it to all the scores given.

    For two classes this is Platt's sigmoid, with his soft targets, except that the slope stays
    positive. Several classes have few rows each, so their targets are softened less.
    """
    n_rows, n_classes = held_out.shape
    smoothing = 1 / (np.bincount(y)[y, None] + 2) if n_classes == 2 else 1 / (n_rows + 2)
    targets = np.where(
        y[:, None] == np.arange(n_classes), 1 - smoothing, smoothing / (n_classes - 1)
    )

    def compute_loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        log_proba = log_softmax(parameters[0] * held_out + parameters[1:], axis=1)
        residuals = np.exp(log_proba) - targets
        return -np.sum(targets * log_proba), np.append(
            np.sum(residuals * held_out), residuals.sum(axis=0)
        )

    bounds = [(1e-3, None), *[(None, None)] * n_classes]
    slope, *biases = minimize(
        compute_loss, np.append(1.0, np.zeros(n_classes)), jac=True, bounds=bounds
    ).x
    return [softmax(slope * scores + np.array(biases), axis=-1) for scores in (held_out, *others)]


def scale_temperature(held_out: np.ndarray, y: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Raise the new probabilities to the power that gives the least held-out log loss.

    As in AutoGluon, nothing is done if a held-out probability is 0.
    """
    if not held_out.all():
        return new
    log_proba, rows = np.log(held_out), np.arange(len(y))
    best = minimize_scalar(
        lambda power: -log_softmax(power * log_proba, axis=1)[rows, y].mean(), bounds=(0.05, 20)
    )
    scaled = new**best.x
    return scaled / scaled.sum(axis=1, keepdims=True)
