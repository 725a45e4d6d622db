"""Greedy ensemble selection and its threshold, by the rules of AutoGluon 1.6.

`make check-autogluon` compares both with AutoGluon's own code.
"""

import numpy as np

from book._tools.experiments.everyday.metrics import (
    PROBABILITY_METRICS,
    compute_score,
    convert_to_loss,
)

ROUNDS = 25


def predict_labels(probabilities: np.ndarray, threshold: float = 0.5) -> np.ndarray:
    """Return the likeliest class; or, of two, class 1 where it is above the threshold."""
    if probabilities.shape[-1] == 2:
        return (probabilities[..., 1] > threshold).astype(int)
    return probabilities.argmax(axis=-1)


def select_weights(probabilities: np.ndarray, y: np.ndarray, metric: str) -> np.ndarray:
    """Add, in each round, the candidate that most improves the mean. Keep the best round.

    Losses are compared to six decimals. A tie goes to a member, and then to a random choice.
    """
    n_candidates, _, n_classes = probabilities.shape
    rng = np.random.RandomState(0)
    counts, mean = np.zeros(n_candidates), np.zeros(probabilities.shape[1:])
    best_loss, best_weights = np.inf, counts
    for size in range(1, ROUNDS + 1):
        old_share = (size - 1) / size
        trials = old_share * mean + (1 / size) * probabilities
        if n_classes > 2:
            trials /= trials.sum(axis=-1, keepdims=True)
        output = trials if metric in PROBABILITY_METRICS else predict_labels(trials)
        losses = convert_to_loss(metric, compute_score(metric, y, output, n_classes))
        if size == 1:
            rounded = losses.min() > 1e-4
        compared = losses.round(6) if rounded and size > 1 else losses
        tied = np.isclose(compared, compared.min(), rtol=1e-12, atol=0)
        members = tied & (counts > 0)
        chosen = rng.choice(np.flatnonzero(members if members.any() else tied))
        counts[chosen] += 1
        mean = old_share * mean + probabilities[chosen] / size
        loss = losses[chosen].round(6) if rounded else losses[chosen]
        if loss < best_loss:
            best_loss, best_weights = loss, counts / size
    return best_weights


def tune_threshold(probability: np.ndarray, y: np.ndarray, metric: str) -> float:
    """Search in steps of 0.02, then of 0.001 around the best. A tie goes to the nearer to 0.5."""

    def find_best_threshold(thresholds: np.ndarray) -> float:
        losses = convert_to_loss(
            metric, compute_score(metric, y, probability > thresholds[:, None], 2)
        )
        return float(thresholds[np.lexsort((abs(thresholds - 0.5), losses))[0]])

    coarse = find_best_threshold(0.5 + np.arange(-25, 26) / 50)
    fine = coarse + np.arange(-19, 20) / 1000
    return find_best_threshold(fine[(fine >= 0) & (fine <= 1)])
