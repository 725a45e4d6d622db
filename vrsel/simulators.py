"""The paper's three simulated data sets. Each is a function ``(n, rng) -> (X, y)``."""

import numpy as np

type Sample = tuple[np.ndarray, np.ndarray]


def gaussians(n: int, rng: np.random.Generator | int) -> Sample:
    """Draw Table 2's data: equally likely classes, from N(0, I) and N(1, 2I).

    Parameters
    ----------
    n : int
        The number of rows.
    rng : Generator or int
        A NumPy generator, or a seed.

    Returns
    -------
    X : ndarray of shape (n, 5)
        The features.
    y : ndarray of shape (n,)
        The classes, 0 and 1.

    Examples
    --------
    >>> X, y = gaussians(200, rng=0)
    >>> X.shape
    (200, 5)
    """
    rng = np.random.default_rng(rng)
    y = rng.integers(2, size=n)
    return rng.normal(y[:, None], np.sqrt(1 + y[:, None]), (n, 5)), y


def data1(n: int, rng: np.random.Generator | int, label: str = "balanced") -> Sample:
    """Draw Data 1: five N(1, 2) features, and a logit that is their sum plus N(0, 2) noise.

    Parameters
    ----------
    n : int
        The number of rows.
    rng : Generator or int
        A NumPy generator, or a seed.
    label : {"balanced", "zero", "drawn"}, default="balanced"
        How the logit becomes a class, which the paper does not say. Class 1 is where the logit
        exceeds its mean, 5; where it exceeds 0; or drawn with the probability that it gives.

    Returns
    -------
    X : ndarray of shape (n, 5)
        The features.
    y : ndarray of shape (n,)
        The classes, 0 and 1.

    Examples
    --------
    >>> [round(float(data1(100_000, 0, label)[1].mean()), 1) for label in ("balanced", "zero")]
    [0.5, 0.9]
    """
    if label not in ("balanced", "zero", "drawn"):
        raise ValueError(f"label must be 'balanced', 'zero' or 'drawn'; got {label!r}.")
    rng = np.random.default_rng(rng)
    X = rng.normal(1, np.sqrt(2), (n, 5))
    logit = X.sum(axis=1) + rng.normal(0, np.sqrt(2), n)
    threshold = rng.logistic(size=n) if label == "drawn" else {"balanced": 5, "zero": 0}[label]
    return X, (logit > threshold).astype(int)


def data2(n: int, rng: np.random.Generator | int) -> Sample:
    """Draw Data 2: 40% of the rows from N(0, I), in class 1; the rest from N((0.4, 0.3, 0), I).

    Parameters
    ----------
    n : int
        The number of rows.
    rng : Generator or int
        A NumPy generator, or a seed.

    Returns
    -------
    X : ndarray of shape (n, 3)
        The features.
    y : ndarray of shape (n,)
        The classes, 0 and 1.

    Examples
    --------
    >>> X, y = data2(100, rng=0)
    >>> int(y.sum())
    40
    """
    rng = np.random.default_rng(rng)
    y = (rng.permutation(n) < round(0.4 * n)).astype(int)
    return rng.normal(size=(n, 3)) + np.outer(1 - y, [0.4, 0.3, 0.0]), y
