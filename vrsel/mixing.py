"""The committee's weights: non-negative least squares with a ridge penalty."""

import numpy as np
from scipy.optimize import nnls

MAX_MEMBER_COUNT = 10
MIN_RELATIVE_WEIGHT = 1 / 20  # of the largest weight


def weigh(gram: np.ndarray, aim: np.ndarray, ridge: float) -> np.ndarray:
    """Return the weights w ≥ 0 that minimise ``|Aw - b|² + ridge |w|²``, scaled to sum to 1.

    A has a column of held-out probabilities for each candidate, and b has the one-hot labels. A
    candidate with less than 1/20 of the largest weight is dropped, at most ten remain, and the
    problem is solved again for those.

    Parameters
    ----------
    gram : ndarray of shape (n_candidates, n_candidates)
        The product ``A.T @ A``.
    aim : ndarray of shape (n_candidates,)
        The product ``A.T @ b``.
    ridge : float
        The strength of the penalty. It must be above 0 if A has dependent columns.

    Returns
    -------
    ndarray of shape (n_candidates,)
        The weights.

    Examples
    --------
    >>> import numpy as np
    >>> from vrsel import mixing
    >>> mixing.weigh(np.eye(3), np.array([3.0, 1.0, -1.0]), ridge=1).round(2).tolist()
    [0.75, 0.25, 0.0]
    """
    members = np.arange(len(aim))
    while True:
        root = np.linalg.cholesky(gram[np.ix_(members, members)] + ridge * np.eye(len(members)))
        solution = nnls(root.T, np.linalg.solve(root, aim[members]), maxiter=100 * len(members))[0]
        if not solution.any():  # no candidate gave any probability to a true class
            solution[:] = 1
        large_count = np.sum(solution >= MIN_RELATIVE_WEIGHT * solution.max())
        member_count = min(large_count, max(MAX_MEMBER_COUNT, len(members) // 2))
        if member_count == len(members):
            return np.bincount(members, solution / solution.sum(), len(aim))
        members = np.sort(members[np.argsort(-solution, kind="stable")[:member_count]])
