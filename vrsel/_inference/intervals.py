"""Confidence intervals for scores and for their differences. Larger scores are better."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri, stdtrit

from vrsel._inference.units import MIN_CLASS_COUNT, Units
from vrsel._inference.variance import INSTABILITY_WEIGHT, Estimates

OPTIMISM_WEIGHT = 0.25  # of the squared correction for the choice, in the winner's variance
UNSEEN_ERROR_COUNT = np.sqrt(2)  # the least standard error, in errors; near the rule of three
# With errors in this many groups, or rows, the measured variance has half of the weight.
FEW_ERROR_GROUPS, FEW_ERROR_ROWS = 2.0, 5.0
# The best refitted model is seldom the one whose fit was unlucky, so ruling a candidate out needs
# less of the instability than an interval does.
CHOICE_INSTABILITY_WEIGHT = 0.5

type Bounds = tuple[float, float]


class Interval(NamedTuple):
    """An estimate and its confidence limits, which are NaN if the data cannot support them."""

    estimate: float
    low: float = np.nan
    high: float = np.nan

    def scale_by(self, factor: float) -> Interval:
        """Multiply the three numbers by ``factor``, which may be negative."""
        low, high = sorted([factor * self.low, factor * self.high])
        return Interval(factor * self.estimate + 0.0, low + 0.0, high + 0.0)


def compute_wilson_limits(proportion: float, count: float, quantile: float) -> tuple[float, float]:
    """Return Wilson's limits for a proportion that is as precise as one of ``count`` rows."""
    ratio = quantile**2 / count
    half_width = np.sqrt(ratio * proportion * (1 - proportion) + ratio**2 / 4)
    low, high = (proportion + ratio / 2 + np.array([-half_width, half_width])) / (1 + ratio)
    return float(np.clip(low, 0, proportion)), float(np.clip(high, proportion, 1))


def _compute_prior_weight(
    estimates: Estimates, units: Units, bounds: Bounds, half_weight_count: float
) -> np.ndarray:
    """Return the weight of the assumption that each unit is wholly right or wholly wrong.

    A sample with few errors shows too little variance, and hides how errors cluster in groups.
    The weight falls from 1, and is a half when ``half_weight_count`` units have errors.
    """
    distance = np.minimum(estimates.cv_score - bounds[0], bounds[1] - estimates.cv_score)
    sum_of_squares = estimates.sum_unit_variances() + distance**2 / units.effective_count
    error_unit_count = distance**2 / sum_of_squares.clip(1e-30)
    return 1 / (1 + (error_unit_count / half_weight_count) ** 3)


def _compute_resolution(estimates: Estimates, units: Units, bounds: Bounds) -> np.ndarray:
    """Return the change in each score that one more error would make."""
    weight = np.zeros(1)
    if np.isfinite(bounds).all():
        weight = _compute_prior_weight(estimates, units, bounds, FEW_ERROR_GROUPS)
    inverse_count = weight / units.effective_count + (1 - weight) / units.effective_row_count
    return estimates.error_size * inverse_count


def _compute_bounded_limits(
    estimates: Estimates, units: Units, bounds: Bounds, estimate: float, extra: float, level: float
) -> np.ndarray:
    """Return Wilson's limits, for the number of rows that would give the measured variance."""
    span, score = np.ptp(bounds), estimates.cv_score[0]
    row_variance = max((score - bounds[0]) * (bounds[1] - score), 1e-12)
    measured = estimates.sum_unit_variances()[0] / row_variance
    group_weight, row_weight = (
        _compute_prior_weight(estimates, units, bounds, count)[0]
        for count in (FEW_ERROR_GROUPS, FEW_ERROR_ROWS)
    )
    inverse_count = max(
        measured,
        group_weight / units.effective_count + (1 - group_weight) * measured,
        row_weight / units.effective_row_count + (1 - row_weight) * measured,
        (2 * _compute_resolution(estimates, units, bounds)[0] / span) ** 2,
    )
    # The extra variance belongs to the estimate, whose own row variance may be 0 at a bound.
    inverse_count += extra / max((estimate - bounds[0]) * (bounds[1] - estimate), row_variance / 3)
    quantile = stdtrit(units.degrees_of_freedom, (1 + level) / 2)
    limits = compute_wilson_limits((estimate - bounds[0]) / span, 1 / inverse_count, quantile)
    return bounds[0] + span * np.array(limits)


def _estimate_degrees_of_freedom(estimates: Estimates, units: Units) -> np.ndarray:
    """Return Satterthwaite's degrees of freedom, which are few if a few units give the variance."""
    variances = estimates.get_unit_variances()
    spread = variances.shape[1] * variances.var(axis=1)
    satterthwaite = 2 * variances.sum(axis=1) ** 2 / spread.clip(1e-300)
    return satterthwaite.clip(1, units.degrees_of_freedom)


def _compute_unbounded_limits(
    estimates: Estimates, units: Units, bounds: Bounds, estimate: float, extra: float, level: float
) -> np.ndarray:
    """Return Student's limits. With one bound, they are on the logarithm of the distance to it."""
    variance, score = estimates.sum_unit_variances()[0], estimates.score[0]
    if variance < 1e-24:
        return np.full(2, np.nan)
    quantile = stdtrit(_estimate_degrees_of_freedom(estimates, units)[0], (1 + level) / 2)
    offsets = np.array([-1, 1]) * quantile * np.sqrt(variance + extra)
    if np.isinf(bounds).all():
        return estimate + offsets
    (bound,) = filter(np.isfinite, bounds)
    distance = max(estimate - bound, score - bound, key=abs)
    limits = bound + distance * np.exp((offsets / distance).clip(-50, 50))
    unseen_loss = UNSEEN_ERROR_COUNT * _compute_resolution(estimates, units, bounds)[0]
    low = min(limits[0], estimate - unseen_loss * ndtri((1 + level) / 2))
    return np.array([low, max(limits[1], estimate)])


def compute_score_interval(
    estimates: Estimates, units: Units, bounds: Bounds, level: float, optimism: float = 0.0
) -> Interval:
    """Return the interval for the one candidate in ``estimates``, less its ``optimism``."""
    estimate = float(np.clip(estimates.score[0] - optimism, *bounds))
    if units.rare_classes or np.isnan(estimate):
        return Interval(estimate)
    is_bounded = np.isfinite(bounds).all()
    compute_limits = _compute_bounded_limits if is_bounded else _compute_unbounded_limits
    extra = estimates.extrapolation_variance[0] + OPTIMISM_WEIGHT * optimism**2
    upper_extra = extra + estimates.upside[0] ** 2
    low = compute_limits(estimates, units, bounds, estimate, extra, level)[0]
    high = compute_limits(estimates, units, bounds, estimate, upper_extra, level)[1]
    return Interval(estimate, low, high)


class Difference(NamedTuple):
    """Paired differences of scores, and the change that one more error on each side would make."""

    estimates: Estimates
    resolutions: tuple[np.ndarray, np.ndarray]
    units: Units

    def compute_variance(self, instability_weight: float = INSTABILITY_WEIGHT) -> np.ndarray:
        """Return the variance of each difference."""
        variance = self.estimates.sum_unit_variances(instability_weight)
        return variance + self.estimates.extrapolation_variance

    def compute_limits(
        self, level: float, critical_values: float | np.ndarray = 0.0, growth: float = 1.0
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the lower and upper limits, for ``growth`` times as many units.

        If the first side was chosen as the winner, ``critical_values`` move the lower limits down.
        """
        degrees_of_freedom = max((self.units.degrees_of_freedom + 1) * growth - 1, 1)
        if self.units.rare_classes:
            degrees_of_freedom = np.nan

        def compute_width(
            probability: float | np.ndarray, variance: np.ndarray, resolution: np.ndarray
        ) -> np.ndarray:
            error = np.maximum(np.sqrt(variance / growth), UNSEEN_ERROR_COUNT * resolution / growth)
            return stdtrit(degrees_of_freedom, probability) * error

        variance = self.compute_variance()
        below, above = (compute_width((1 + level) / 2, variance, r) for r in self.resolutions)
        choice_variance = self.compute_variance(CHOICE_INSTABILITY_WEIGHT)
        choice_width = compute_width(ndtr(critical_values), choice_variance, self.resolutions[0])
        return self.estimates.score - np.maximum(below, choice_width), self.estimates.score + above

    def solve_growth(self, level: float, critical_value: float, margin: float) -> float:
        """Return the factor on the units at which one interval's half-width is ``margin``."""

        def compute_excess(log_growth: float) -> float:
            low, high = self.compute_limits(level, critical_value, np.exp(log_growth))
            return (high - low)[0] / 2 - margin

        smallest = np.log(2 * MIN_CLASS_COUNT / self.units.effective_count)
        if compute_excess(smallest) <= 0:
            return np.exp(smallest)
        return np.exp(brentq(compute_excess, smallest, 200))


def subtract_scores(
    first: Estimates, second: Estimates, units: Units, bounds: Bounds
) -> Difference:
    """Return ``first`` less ``second``. Either may hold one candidate, and the other several."""
    resolutions = [_compute_resolution(each, units, bounds) for each in (first, second)]
    return Difference(first - second, (resolutions[0], resolutions[1]), units)


def classify_difference(interval: Interval, margin: float, can_rank: bool) -> str:
    """Say what the ``interval`` of a difference of scores shows about the first candidate."""
    if -margin < interval.low and interval.high < margin:
        return "equivalent"
    if can_rank and interval.low > 0:
        return "better"
    if can_rank and interval.high < 0:
        return "worse"
    return "not worse" if can_rank and interval.low > -margin else "undecided"
