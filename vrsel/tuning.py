"""Choose λ from the fold errors themselves."""

import numpy as np
from numpy.typing import ArrayLike

from vrsel import criterion, estimates
from vrsel.criterion import Penalty

# The sizes of penalty that are tried, in standard deviations of a typical candidate's fold errors.
STRENGTHS = np.array([0, 0.05, 0.1, 0.2, 0.5, 1, 2])


def choose_lam(errors: ArrayLike, penalty: Penalty = "variance") -> float:
    """Choose λ by holding out each pairing in turn, and selecting on the others.

    Parameters
    ----------
    errors : array-like of shape (n_candidates, n_splits)
        The fold errors. Two consecutive splits count as a pairing, unless their number is odd.
    penalty : {"variance", "std", "exp"} or callable, default="variance"
        The function g of the variance v: v, √v, exp(v), or your own.

    Returns
    -------
    float
        The smallest λ whose winners have the least error on the held-out pairings.

    Examples
    --------
    >>> choose_lam([[0.10] * 6, [0.20] * 6])
    0.0
    """
    errors = np.asarray(errors, float)
    errors = errors[~np.isnan(errors).any(axis=1)]
    split_count = errors.shape[1]
    pairing_size = 2 if split_count % 2 == 0 and split_count > 2 else 1
    held_out = np.arange(split_count).reshape(-1, pairing_size)
    inner_errors = np.stack([np.delete(errors, pairing, axis=1) for pairing in held_out])
    return find_best_lam(inner_errors, errors[:, held_out].mean(axis=-1).T, penalty)


def find_best_lam(inner_errors: np.ndarray, outer_errors: np.ndarray, penalty: Penalty) -> float:
    """Return the smallest λ whose winners on ``inner_errors`` have the least ``outer_errors``.

    ``inner_errors`` is by round, candidate and split; ``outer_errors``, by round and candidate.
    """
    mean, variance = estimates.mean(inner_errors), estimates.variance(inner_errors)
    mean_std = np.sqrt(variance).mean()
    mean_slope = np.mean(criterion.slopes(variance, penalty) - criterion.slopes([0.0], penalty))
    if mean_std <= estimates.TOLERANCE or mean_slope <= 0:
        return 0.0
    lams = STRENGTHS * mean_std / mean_slope
    values = criterion.values(mean, variance, lams[:, None, None], penalty)
    winners = criterion.winner(values, variance)
    loss = outer_errors[np.arange(len(outer_errors)), winners].mean(axis=1)
    return float(lams[criterion.smallest(loss).argmax()])


def check_rule(lam: float | str, penalty: Penalty) -> None:
    """Refuse anything but one λ or "auto", and a known penalty."""
    if isinstance(lam, str) and lam != "auto":
        raise ValueError(f"lam must be a finite number, 0 or more, or 'auto'; got {lam!r}.")
    criterion.check_rule(0 if isinstance(lam, str) else lam, penalty)


def resolve_lam(lam: float | str, errors: ArrayLike, penalty: Penalty) -> float:
    """Return λ as a number, choosing it if it is "auto"."""
    return choose_lam(errors, penalty) if isinstance(lam, str) else lam
