"""Carry the scores from the splits' training sizes to a fit on all the rows."""

from dataclasses import replace

import numpy as np

from vrsel._inference.design import Design
from vrsel._inference.variance import Estimates

# A measured slope is mostly noise, and a true one is seldom negative. So a share of a positive
# slope is always used, and the rest only as far as the slope exceeds some standard errors.
BASE_SLOPE_SHARE = 0.6
SLOPE_STANDARD_ERRORS = 2.0


def extrapolate_scores(
    estimates: Estimates, design: Design, bounds: tuple[float, float]
) -> Estimates:
    """Continue each learning curve, as a straight line in the logarithm of the training size.

    The distance to either of ``bounds`` may fall no faster than 1 / training size: by a quarter,
    between three-quarters of the rows and all of them.
    """
    if len(design.stages) == 1:
        return estimates
    slope = estimates.slope
    slope_variance = (estimates.slope_influence**2).sum(axis=1)
    base_slope = BASE_SLOPE_SHARE * slope.clip(0)
    excess_share = (1 - SLOPE_STANDARD_ERRORS**2 * slope_variance / (slope**2).clip(1e-30)).clip(0)
    shrunk_slope = base_slope + excess_share * (slope - base_slope)

    # Steps along the curve, in units of the distance between the two stages.
    small, large = design.inverse_sizes
    step_from_large = np.log(large) / np.log(small / large)
    step_to_large = 1 - design.large_stage_share
    step = step_to_large + step_from_large
    large_score = estimates.score + step_to_large * slope
    low, high = (large_score + (bound - large_score) * (1 - 1 / large) for bound in bounds)
    free_score = estimates.score + step * shrunk_slope
    score = free_score.clip(np.minimum(low, estimates.score), np.maximum(high, estimates.score))
    # A clipped score follows the large stage, and not the slope beyond it.
    slope_weight = excess_share * np.where(score == free_score, step, step_to_large)
    max_gain = (bounds[1] - large_score) / 2
    steep_slope = (slope + np.sqrt(slope_variance)).clip(0)
    return replace(
        estimates,
        score=score,
        slope_influence=slope_weight[:, None] * estimates.slope_influence,
        gain=np.minimum(step_from_large * shrunk_slope, max_gain),
        upside=np.minimum(step_from_large * steep_slope, max_gain),
    )
