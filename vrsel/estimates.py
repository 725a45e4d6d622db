"""Estimates from fold errors. The last axis holds the splits; any axes may come before it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr

TOLERANCE = 1e-13  # errors this close differ only by floating-point rounding

type Real = float | np.ndarray


def mean(errors: ArrayLike) -> np.ndarray:
    """Estimate the error rate by equation (2).

    Parameters
    ----------
    errors : array-like of shape (..., n_splits)
        The fold errors.

    Returns
    -------
    float or ndarray
        Their mean over the splits.

    Examples
    --------
    >>> round(float(mean([0.10, 0.14, 0.12, 0.16, 0.08, 0.12])), 6)
    0.12
    """
    return np.mean(np.asarray(errors, float), axis=-1)


def variance(errors: ArrayLike) -> np.ndarray:
    """Estimate the variance by equation (5).

    Parameters
    ----------
    errors : array-like of shape (..., n_splits)
        The fold errors.

    Returns
    -------
    float or ndarray
        Their mean squared deviation over the splits.

    Examples
    --------
    >>> round(float(variance([0.10, 0.14, 0.12, 0.16, 0.08, 0.12])), 6)
    0.000667
    """
    return np.var(np.asarray(errors, float), axis=-1)


def true_variance(rho1: Real, rho2: Real, sigma2: Real = 1.0, m: int = 3) -> Real:
    """Compute the true variance of the estimate by equation (4).

    Parameters
    ----------
    rho1, rho2 : float or ndarray
        The correlation of two fold errors within a pairing, and between pairings.
    sigma2 : float or ndarray, default=1.0
        The variance of one fold error.
    m : int, default=3
        The number of pairings.

    Returns
    -------
    float or ndarray
        The variance of the mean of the 2m fold errors.

    Examples
    --------
    >>> true_variance(rho1=0.0, rho2=0.5)
    0.5
    """
    return sigma2 * (1 + rho1 + 2 * (m - 1) * rho2) / (2 * m)


def expected_variance(rho1: Real, rho2: Real, sigma2: Real = 1.0, m: int = 3) -> Real:
    """Compute the expected value of the variance estimate, equation (5).

    Parameters
    ----------
    rho1, rho2 : float or ndarray
        The correlation of two fold errors within a pairing, and between pairings.
    sigma2 : float or ndarray, default=1.0
        The variance of one fold error.
    m : int, default=3
        The number of pairings.

    Returns
    -------
    float or ndarray
        ``sigma2`` minus the true variance.

    Examples
    --------
    >>> expected_variance(rho1=0.0, rho2=0.5)
    0.5
    """
    return sigma2 - true_variance(rho1, rho2, sigma2, m)


class TTest(NamedTuple):
    """The result of a blocked t test.

    Attributes
    ----------
    statistic : float or ndarray
        The t statistic.
    pvalue : float or ndarray
        Its two-sided p-value.
    df : int or ndarray
        Its degrees of freedom.
    """

    statistic: Real
    pvalue: Real
    df: int | np.ndarray


def ttest(differences: ArrayLike, form: str = "conservative") -> TTest:
    """Test whether two candidates have the same error rate, by the blocked t test.

    Parameters
    ----------
    differences : array-like of shape (..., 2 * m)
        The differences between their fold errors, for m of 3 or more.
    form : {"conservative", "published"}, default="conservative"
        "published" divides the mean by the root of equation (5), on 2m - 1 degrees of freedom.
        "conservative" makes the two tests in the notes, and returns the larger p-value.

    Returns
    -------
    TTest
        The statistic, its p-value and its degrees of freedom.

    Notes
    -----
    The first conservative test multiplies equation (5) by (m + 1)/(m - 1), on 2m - 1 degrees of
    freedom. The second uses equation (5) on m degrees of freedom, which is exact for two fixed
    rules with normal errors. Counts of mistakes can be equal by chance, so there the variance is
    at least that of rounding to whole counts.

    Examples
    --------
    >>> round(float(ttest([0.02, 0.04, 0.03, 0.05, 0.01, 0.03]).pvalue), 3)
    0.161
    """
    if form not in ("conservative", "published"):
        raise ValueError(f"form must be 'conservative' or 'published'; got {form!r}.")
    split_count = np.shape(differences)[-1]
    m, is_odd = divmod(split_count, 2)
    if is_odd or m < 3:
        raise ValueError(f"The blocked t test needs 3 pairings or more; got {split_count} splits.")
    gap, gap_variance = mean(differences), variance(differences)
    if form == "published":
        return _test_gap(gap, gap_variance, 2 * m - 1)
    inflated = _test_gap(gap, gap_variance * (m + 1) / (m - 1), 2 * m - 1)
    rounding_variance = _find_resolution(differences) ** 2 / 12
    stable = _test_gap(gap, np.maximum(gap_variance, rounding_variance), m)
    use_stable = stable.pvalue > inflated.pvalue
    return TTest(*(np.where(use_stable, a, b)[()] for a, b in zip(stable, inflated, strict=True)))


def _test_gap(gap: np.ndarray, gap_variance: np.ndarray, df: int) -> TTest:
    """Return Student's t test of ``gap``. A gap of 0 gives t = 0, even with no variance."""
    standard_error = np.sqrt(gap_variance)
    standard_error = np.where(standard_error <= TOLERANCE, 0, standard_error)
    with np.errstate(divide="ignore", invalid="ignore"):
        statistic = np.where(np.abs(gap) <= TOLERANCE, 0.0, gap / standard_error)
    return TTest(statistic[()], 2 * stdtr(df, -np.abs(statistic)), df)


def _find_resolution(differences: ArrayLike) -> np.ndarray:
    """Return the largest weight of one mistake: 1/25 for (0.2, 0.12), which is (1/5, 3/25).

    Euclid's algorithm finds each denominator. Values that are not counts give nearly 0.
    """
    remainder = np.abs(np.asarray(differences, float))
    divisor = np.ones_like(remainder)
    while (active := remainder > 1e-9).any():
        divisor[active], remainder[active] = remainder[active], divisor[active] % remainder[active]
    return divisor.min(axis=-1)
