"""What choosing the winner does to its score and to its gaps, by a bootstrap over the units.

A resample changes each score by the sum of the drawn units' influences, so it needs no fit.
"""

from functools import lru_cache

import numpy as np

from vrsel._inference.variance import Estimates
from vrsel.estimates import TOLERANCE

RESAMPLE_COUNT = 1000
MAX_REFERENCE_COUNT = 20  # candidates with a critical value of their own


@lru_cache(maxsize=2)
def _draw_counts(unit_count: int) -> np.ndarray:
    """Return how often each unit (columns) is drawn in each resample (rows)."""
    drawn = np.random.default_rng(0).integers(unit_count, size=(RESAMPLE_COUNT, unit_count))
    drawn += unit_count * np.arange(RESAMPLE_COUNT)[:, None]
    return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(float)


def _center_influence(influence: np.ndarray) -> np.ndarray:
    return influence - influence.mean(axis=1, keepdims=True)


def estimate_optimism(estimates: Estimates, cv_scores: np.ndarray) -> float:
    """Return how much of the winner's estimate it owes to the choice. The winner comes first.

    This is the bootstrap bias correction of Tsamardinos et al. (2018): choose by ``cv_scores`` on
    the units drawn, and score that choice on the units left out.
    """
    influence = _center_influence(estimates.influence)
    counts = _draw_counts(influence.shape[1])
    is_left_out = counts == 0
    if len(cv_scores) == 1 or not is_left_out.any():
        return 0.0
    choices = (cv_scores + counts @ influence.T).argmax(axis=1)
    # The winner's own change has mean 0, so subtracting it removes only Monte Carlo error.
    gap_influence = influence[choices] - influence[0]
    out_of_bag_change = (is_left_out * gap_influence).sum(axis=1) / is_left_out.mean()
    return float(estimates.score[0] - np.mean(estimates.score[choices] + out_of_bag_change))


def simulate_largest_leads(estimates: Estimates) -> np.ndarray:
    """Return the largest lead of any rival over a candidate, if all were equally good.

    A lead is a gap in standard errors. There is a row for each resample, and a column for each of
    the first `MAX_REFERENCE_COUNT` candidates, so the work is linear in the number of candidates.
    """
    influence = _center_influence(estimates.influence)
    noise = _draw_counts(influence.shape[1]) @ influence.T
    leads = []
    for index in range(min(len(influence), MAX_REFERENCE_COUNT)):
        standard_errors = np.linalg.norm(influence - influence[index], axis=1).clip(TOLERANCE)
        leads.append(((noise - noise[:, [index]]) / standard_errors).max(axis=1))
    return np.transpose(leads)


def compute_critical_values(largest_leads: np.ndarray, count: int, level: float) -> np.ndarray:
    """Return ``count`` quantiles of the leads. A candidate without its own gets the largest."""
    quantiles = np.quantile(largest_leads, level, axis=0)
    return np.r_[quantiles, np.full(count - len(quantiles), quantiles.max())]
