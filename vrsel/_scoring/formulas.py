"""Each metric's formula, with the influence of each prediction on it.

A prediction's *influence* is its weight times the derivative of the value by that weight. For
accuracy it is 1 or 0, less the mean, over n. With influences every metric behaves like a mean over
the rows, so one set of statistics serves them all. An undefined value is NaN.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

type Estimate = tuple[float, np.ndarray]  # a value in the metric's own units, and the influences
type Formula = Callable[[HeldOut], Estimate]


class HeldOut(NamedTuple):
    """The predictions of one split, or of several. Each of ``splits`` slices out one fit's."""

    y_true: np.ndarray
    response: np.ndarray
    weight: np.ndarray
    splits: tuple[slice, ...] = (slice(None),)


def compute_mean(values: np.ndarray, weight: np.ndarray) -> Estimate:
    """Return the weighted mean of ``values``."""
    total_weight = weight.sum()
    mean = (values * weight).sum() / total_weight
    return mean, weight / total_weight * (values - mean)


def compute_accuracy(held_out: HeldOut) -> Estimate:
    """Return the share of correct labels."""
    return compute_mean(held_out.response == held_out.y_true, held_out.weight)


def compute_log_loss(held_out: HeldOut) -> Estimate:
    """Return the mean negative logarithm of the true class's probability."""
    y_proba = held_out.response[np.arange(len(held_out.y_true)), held_out.y_true]
    epsilon = np.finfo(y_proba.dtype).eps
    return compute_mean(-np.log(y_proba.clip(epsilon, 1 - epsilon), dtype=float), held_out.weight)


def compute_brier_score(held_out: HeldOut) -> Estimate:
    """Return the Brier score. Of two classes only one is counted, as in scikit-learn."""
    residuals = held_out.response.astype(float)
    residuals[np.arange(len(residuals)), held_out.y_true] -= 1
    squares = np.einsum("ik,ik->i", residuals, residuals)
    return compute_mean(squares / 2 if residuals.shape[1] == 2 else squares, held_out.weight)


def compute_d2_score(held_out: HeldOut, compute_loss: Formula) -> Estimate:
    """Return 1 minus the ratio of a loss to that of predicting the classes' shares."""
    shares = np.bincount(held_out.y_true, held_out.weight, held_out.response.shape[1])
    if np.count_nonzero(shares) < 2:
        return np.nan, np.zeros(len(held_out.y_true))
    null_response = np.broadcast_to(shares / shares.sum(), held_out.response.shape)
    loss, influence = compute_loss(held_out)
    null_loss, null_influence = compute_loss(held_out._replace(response=null_response))
    return 1 - loss / null_loss, (loss / null_loss * null_influence - influence) / null_loss


def compute_calibration_slope(held_out: HeldOut, positive_index: int) -> Estimate:
    """Return the slope of a logistic regression of the class on the predicted log odds.

    A probability of exactly 0 or 1 has no log odds, so its row is left out.
    """
    log_odds = logit(held_out.response[:, positive_index].astype(float))
    weight = held_out.weight * np.isfinite(log_odds)
    log_odds = np.where(weight > 0, log_odds, 0)
    ranges = [np.ptp(log_odds[rows]) for rows in held_out.splits if len(log_odds[rows]) > 1]
    if ranges and not any(ranges):  # constant predictions, which differ only between the fits
        return np.nan, np.zeros(len(weight))
    is_positive = held_out.y_true == positive_index
    positives, negatives = (log_odds[(is_positive == side) & (weight > 0)] for side in (1, 0))
    highest_minimum = max(positives.min(initial=np.inf), negatives.min(initial=np.inf))
    if highest_minimum < min(positives.max(initial=-np.inf), negatives.max(initial=-np.inf)):
        design = np.column_stack([np.ones(len(log_odds)), log_odds])
        coefficients = np.zeros(2)
        for _ in range(100):  # Newton's method; the classes overlap, so the maximum exists
            fitted = expit(design @ coefficients)
            hessian = design.T * (weight * fitted * (1 - fitted)) @ design
            steps = np.linalg.pinv(hessian) @ design.T * (weight * (is_positive - fitted))
            coefficients += steps.sum(axis=1)
            if np.abs(steps.sum(axis=1)).max() < 1e-9 * (1 + np.abs(coefficients).max()):
                return coefficients[1], steps[1]
    return np.nan, np.zeros(len(weight))


def compute_binary_auc(
    is_positive: np.ndarray, y_score: np.ndarray, weight: np.ndarray
) -> Estimate:
    """Return the probability that a positive row outranks a negative one. A tie counts half."""
    positive_share, negative_share = (w / w.sum() for w in weight * [is_positive, ~is_positive])
    rank = np.unique(y_score, return_inverse=True)[1]
    masses = np.bincount(rank, positive_share), np.bincount(rank, negative_share)
    positives_below, negatives_below = ((mass.cumsum() - mass / 2)[rank] for mass in masses)
    placement = np.where(is_positive, negatives_below, 1 - positives_below)
    value = positive_share @ placement
    return value, (positive_share + negative_share) * (placement - value)


def compute_binary_average_precision(
    is_positive: np.ndarray, y_score: np.ndarray, weight: np.ndarray
) -> Estimate:
    """Return the precision at each positive row's score, averaged over those rows."""
    share = weight / weight.sum()
    rank = np.unique(-y_score, return_inverse=True)[1]  # 0 is the highest score
    positive_mass = np.bincount(rank, share * is_positive)
    mass_above = np.bincount(rank, share).cumsum().clip(1e-300)
    precision = positive_mass.cumsum() / mass_above
    recall_step = positive_mass / positive_mass.sum()
    value = recall_step @ precision
    # A row also changes the precision at every score up to its own.
    gain, loss = (np.cumsum((recall_step * x / mass_above)[::-1])[::-1] for x in (1, precision))
    own_term = (precision[rank] - value) / positive_mass.sum()
    return value, share * (is_positive * (own_term + gain[rank]) - loss[rank])


def compute_ranking_score(
    held_out: HeldOut,
    compute_binary: Callable[..., Estimate],
    positive_index: int | None,
    is_weighted: bool = False,
    is_one_vs_one: bool = False,
) -> Estimate:
    """Return a ranking metric for ``positive_index``, or else its mean over the classes.

    Scores of different fits are never ranked together. Each split that holds both sides of a
    comparison counts by its weight.
    """
    y_true, y_score, weight, splits = held_out
    all_classes = range(y_score.shape[1])

    def iter_comparisons(k: int) -> Iterator[tuple[int, np.ndarray]]:
        """Yield the positive class and the rows' weights of each comparison that class k is in."""
        if not is_one_vs_one:
            yield k, weight
        for other in all_classes if is_one_vs_one else ():
            if other != k:
                pair_weight = weight * ((y_true == k) | (y_true == other))
                yield from ((k, pair_weight), (other, pair_weight))

    class_values, class_shares = np.zeros((2, len(all_classes)))
    influence = np.zeros(len(y_true))
    for k in all_classes if positive_index is None else [positive_index]:
        terms = []
        for column, row_weight in iter_comparisons(k):
            for rows in splits:
                is_positive, split_weight = y_true[rows] == column, row_weight[rows]
                if split_weight[is_positive].any() and split_weight[~is_positive].any():
                    estimate = compute_binary(is_positive, y_score[rows, column], split_weight)
                    terms.append((rows, weight[rows].sum(), *estimate))
        if terms:
            class_shares[k] = weight[y_true == k].sum() if is_weighted else 1
            total_weight = sum(term[1] for term in terms)
            class_values[k] = sum(term[1] / total_weight * term[2] for term in terms)
            for rows, term_weight, value, term_influence in terms:
                share_influence = weight[rows] * (value - class_values[k])  # of the split's share
                change = (term_weight * term_influence + share_influence) / total_weight
                influence[rows] += class_shares[k] * change
    if not class_shares.any():
        return np.nan, influence
    value = class_shares @ class_values / class_shares.sum()
    if is_weighted:  # a row also changes its class's share
        influence += weight * (class_values - value)[y_true] * (class_shares > 0)[y_true]
    return value, influence / class_shares.sum()
