"""Equation (6): add a penalty to each estimate, and take the smallest.

A candidate whose estimate is NaN has failed, and never wins.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from vrsel.estimates import TOLERANCE

type Penalty = str | Callable[[float], float]

PENALTIES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "variance": lambda variance: variance,  # criterion 2
    "std": np.sqrt,  # criterion 3
    "exp": np.exp,  # section 3.4 of the paper
}


def values(mean: ArrayLike, variance: ArrayLike, lam: ArrayLike, penalty: Penalty) -> np.ndarray:
    """Compute the criterion, ``mean + lam * g(variance)``.

    Parameters
    ----------
    mean, variance : array-like
        Each candidate's estimated error rate, and its variance estimate.
    lam : float or array-like
        The weight of the penalty, 0 or more. It broadcasts with ``mean`` and ``variance``.
    penalty : {"variance", "std", "exp"} or callable
        The function g of the variance v: v, √v, exp(v), or your own.

    Returns
    -------
    ndarray
        The criterion of each candidate. Smaller is better.

    Examples
    --------
    >>> values([0.10, 0.12], [0.0025, 0.0], lam=10, penalty="variance")
    array([0.125, 0.12 ])
    """
    return np.asarray(mean, float) + check_lam(lam) * slopes(variance, penalty)


def slopes(variance: ArrayLike, penalty: Penalty) -> np.ndarray:
    """Compute g(variance), the rate at which each candidate's criterion grows with λ.

    Parameters
    ----------
    variance : array-like
        The variance estimates.
    penalty : {"variance", "std", "exp"} or callable
        The function g of the variance v: v, √v, exp(v), or your own.

    Returns
    -------
    ndarray
        The penalty at λ = 1, in the shape of ``variance``.
    """
    variance = np.asarray(variance, float)
    if isinstance(penalty, str) and penalty in PENALTIES:
        return PENALTIES[penalty](variance)
    if not callable(penalty):
        raise ValueError(
            f"penalty must be 'variance', 'std', 'exp' or a function of the variance; got "
            f"{penalty!r}."
        )
    is_known = ~np.isnan(variance)
    result = np.full(variance.shape, np.nan)
    result[is_known] = [penalty(value) for value in variance[is_known]]
    is_invalid = is_known & ~np.isfinite(result)
    if is_invalid.any():
        raise ValueError(
            f"penalty returned {result[is_invalid][0]} for the variance {variance[is_invalid][0]}. "
            "It must return a finite number for every variance, 0 included."
        )
    return result


def smallest(criterion: np.ndarray, axis: int = -1) -> np.ndarray:
    """Mark the candidates that have the smallest value, within rounding.

    Parameters
    ----------
    criterion : ndarray
        The criterion of each candidate.
    axis : int, default=-1
        The axis that holds the candidates.

    Returns
    -------
    ndarray of bool
        True for the winner, and for any candidate that ties with it.
    """
    minimum = np.fmin.reduce(criterion, axis=axis, keepdims=True)
    return criterion <= minimum + TOLERANCE * (1 + np.abs(minimum))


def shares(criterion: np.ndarray, axis: int = -1) -> np.ndarray:
    """Give the winner 1 and the others 0, sharing a tie equally.

    Parameters
    ----------
    criterion : ndarray
        The criterion of each candidate.
    axis : int, default=-1
        The axis that holds the candidates.

    Returns
    -------
    ndarray
        Each candidate's share of the win.

    Examples
    --------
    >>> shares(np.array([0.2, 0.1, 0.1]))
    array([0. , 0.5, 0.5])
    """
    is_winner = smallest(criterion, axis)
    return is_winner / np.maximum(is_winner.sum(axis=axis, keepdims=True), 1)


def winner(criterion: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """Find the winner. A tie goes to the smaller variance, then to the first.

    Parameters
    ----------
    criterion, variance : ndarray of shape (..., n_candidates)
        The criterion of each candidate, and its variance estimate.

    Returns
    -------
    int or ndarray
        The winner's index on the last axis.
    """
    return sort_candidates(criterion, variance)[..., 0][()]


def path(mean: ArrayLike, variance: ArrayLike, penalty: Penalty) -> list[tuple[int, float, float]]:
    """Find the intervals of λ on which each candidate wins.

    Each criterion is a line in λ. The winner changes where a flatter line first crosses its own.

    Parameters
    ----------
    mean, variance : array-like of shape (n_candidates,)
        Each candidate's estimated error rate, and its variance estimate.
    penalty : {"variance", "std", "exp"} or callable
        The function g of the variance v: v, √v, exp(v), or your own.

    Returns
    -------
    list of (int, float, float)
        The winner's index, and the start and end of its interval, from λ = 0 up.

    Examples
    --------
    >>> [(i, round(a, 6), round(b, 6)) for i, a, b in path([0.10, 0.12], [0.0025, 0], "std")]
    [(0, 0.0, 0.4), (1, 0.4, inf)]
    """
    mean, variance = np.asarray(mean, float), np.asarray(variance, float)
    slope = slopes(variance, penalty)
    current = int(winner(np.where(smallest(mean), slope, np.nan), variance))
    start, intervals = 0.0, []
    while (is_flatter := slope < slope[current] - TOLERANCE * (1 + abs(slope[current]))).any():
        slope_gap = np.where(is_flatter, slope[current] - slope, np.nan)
        end = float(np.nanmin((mean - mean[current]) / slope_gap))
        intervals.append((current, start, end))
        is_tied = smallest(np.where(is_flatter, mean + end * slope, np.nan))
        current, start = int(winner(np.where(is_tied, slope, np.nan), variance)), end
    return [*intervals, (current, start, np.inf)]


def sort_candidates(criterion: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """Sort the indices from best to worst. A tie goes to the smaller variance, then the first."""
    keys = np.broadcast_arrays(np.sqrt(variance), criterion)
    return np.lexsort([np.apply_along_axis(rank_candidates, -1, key) for key in keys])


def rank_candidates(criterion: np.ndarray) -> np.ndarray:
    """Rank one set of candidates from 1. Ties share a rank, and failed candidates come last."""
    ordered = np.sort(criterion[~np.isnan(criterion)])
    return 1 + np.searchsorted(ordered + TOLERANCE * (1 + np.abs(ordered)), criterion)


def check_lam(lam: ArrayLike) -> np.ndarray:
    """Return one λ, or several, as an array."""
    array = np.asarray(lam)
    if array.dtype.kind not in "iuf" or not (np.isfinite(array) & (array >= 0)).all():
        raise ValueError(f"lam must be a finite number, 0 or more; got {lam!r}.")
    return array


def check_rule(lam: float, penalty: Penalty) -> None:
    """Refuse anything but a single λ and a known penalty."""
    if check_lam(lam).ndim:
        raise ValueError(f"lam must be a single number; got {lam!r}.")
    slopes([], penalty)
