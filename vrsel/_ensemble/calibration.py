"""Turn a candidate's scores into calibrated probabilities, whatever their scale and offset.

The constants were chosen on the everyday benchmark's development sets.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from vrsel._scoring.responses import (
    DECISION_FUNCTION,
    PREDICT,
    PREDICT_PROBA,
    Responses,
)

MIN_LOG_LIKELIHOOD_GAIN = 3.0  # with less, probabilities are not changed
MAX_SCORE_COUNT = 200_000  # a calibration is fitted on a random subset of this many scores
MIN_SLOPE = 1e-3
TYPICAL_SPREAD = 0.5  # of log probabilities; a smaller spread does not make sharpening cost more
MAX_SOFTENED_SHARPNESS = 0.2  # a less overconfident member is not softened, since mixing does that
MIN_CENTERED_SPLIT_SIZE = 10  # the mean of fewer rows would reveal their labels
MIN_OFFSET_RATIO = 0.3  # of the spread between fits to the total, for centering to be tried
MAX_SCALE_GROWTH = 1.25  # a refit whose scores grew by a larger factor is rescaled


class Prior(NamedTuple):
    """The ridge penalty on a slope and the intercepts, for ``(logits - center) / spread``.

    It pulls them toward ``parameters``, with the strengths ``ridges``, which are in rows.
    """

    center: np.ndarray
    spread: float
    parameters: np.ndarray
    ridges: np.ndarray


@dataclass(frozen=True)
class Calibration:
    """The map from logits to ``softmax(sharpness * logits + bias)``.

    The logits are decision scores if ``reads_decisions``, and else log probabilities. If
    ``centers_each_fit``, each fit's mean logits over its test rows are subtracted first.
    """

    sharpness: float
    bias: np.ndarray
    reads_decisions: bool = False
    centers_each_fit: bool = False

    @property
    def is_identity(self) -> bool:
        """Whether the probabilities are returned unchanged."""
        return self.sharpness == 1 and not self.bias.any()

    def get_logits(self, responses: Responses) -> np.ndarray:
        """Return the logits of one fit, by row and class. A label alone has probability 1."""
        if _has_only_decisions(responses):
            logits = responses[DECISION_FUNCTION].astype(float)
        elif PREDICT_PROBA in responses:
            y_proba = responses[PREDICT_PROBA]
            is_all_zero = ~y_proba.any(axis=1, keepdims=True)  # such a row favors no class
            with np.errstate(divide="ignore"):
                logits = np.log(y_proba + is_all_zero, dtype=float)
        else:
            logits = np.where(responses[PREDICT][:, None] == range(len(self.bias)), 0, -np.inf)
        return logits - _average_finite(logits) if self.centers_each_fit else logits

    def predict_proba(self, responses: Responses) -> np.ndarray:
        """Return the calibrated probabilities of one fit."""
        logits = self.get_logits(responses)
        if _has_only_decisions(responses) != self.reads_decisions:  # a search whose winner varies
            return softmax(logits, axis=1)
        return softmax(self.sharpness * logits + self.bias, axis=1)


def _has_only_decisions(responses: Responses) -> bool:
    return DECISION_FUNCTION in responses and PREDICT_PROBA not in responses


def _average_finite(values: np.ndarray, axis: int = 0) -> np.ndarray:
    """Return the mean of the finite values along ``axis``, or 0 where there is none."""
    is_finite = np.isfinite(values)
    return values.sum(axis, where=is_finite) / is_finite.sum(axis).clip(1)


def _compute_spread(logits: np.ndarray) -> float:
    """Return the standard deviation of the logits, after each class's and row's mean is removed."""
    residuals = logits - _average_finite(logits)
    residuals -= _average_finite(residuals, axis=1)[:, None]
    spread = np.sqrt(_average_finite(residuals.ravel() ** 2))
    is_rounding_error = spread <= 1e-13 * _average_finite(np.abs(logits).ravel())
    return 0.0 if is_rounding_error else float(spread)


def _minimize_log_loss(
    logits: np.ndarray, y_true: np.ndarray, weights: np.ndarray, prior: Prior, min_slope: float
) -> tuple[Calibration, float, float]:
    """Return the calibration with the least penalized log loss, that loss, and the prior's."""
    step = 1 + logits.size // MAX_SCORE_COUNT
    rows = np.random.default_rng(0).permutation(len(logits))[::step]
    standardized = np.asfortranarray((logits[rows] - prior.center) / prior.spread)
    finite_standardized = np.nan_to_num(standardized, neginf=0)
    true_cells = np.arange(len(rows)), y_true[rows]
    # No calibration changes a probability of 0, so a row with one for its class is left out.
    weights = step * weights[rows] * np.isfinite(standardized[true_cells])

    def compute_loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        y_proba = softmax(parameters[0] * standardized + parameters[1:], axis=1)
        log_loss = -weights @ np.log(y_proba[true_cells].clip(1e-300))
        y_proba[true_cells] -= 1
        residuals = y_proba * weights[:, None]
        gradient = np.r_[(residuals * finite_standardized).sum(), residuals.sum(axis=0)]
        penalty_gradient = prior.ridges * (parameters - prior.parameters)
        penalty = penalty_gradient @ (parameters - prior.parameters) / 2
        return log_loss + penalty, gradient + penalty_gradient

    bounds = [(min_slope, None)] + [(None, None)] * logits.shape[1]
    result = minimize(compute_loss, prior.parameters, jac=True, bounds=bounds, tol=1e-9)
    sharpness = float(result.x[0] / prior.spread)
    calibration = Calibration(sharpness, result.x[1:] - sharpness * prior.center)
    return calibration, result.fun, compute_loss(prior.parameters)[0]


def _calibrate_decisions(
    logits: np.ndarray, y_true: np.ndarray, weights: np.ndarray
) -> tuple[Calibration, float]:
    """Decision scores have no unit and no origin, so the prior is on their standardized form."""
    class_weights = np.bincount(y_true, weights, logits.shape[1])
    parameters = np.r_[1.0, np.log(class_weights + 1)]
    ridges = np.full(len(parameters), 0.1)
    prior = Prior(_average_finite(logits), _compute_spread(logits) or 1.0, parameters, ridges)
    calibration, loss, _ = _minimize_log_loss(logits, y_true, weights, prior, MIN_SLOPE)
    return replace(calibration, reads_decisions=True), loss


def _calibrate_probabilities(
    logits: np.ndarray, y_true: np.ndarray, weights: np.ndarray
) -> tuple[Calibration, float]:
    """The prior is "no change", which is also the result unless the evidence is clear."""
    center, spread = _average_finite(logits), _compute_spread(logits) or 1.0
    ridges = np.r_[1 / max(spread, TYPICAL_SPREAD) ** 2, np.ones(len(center))]
    prior = Prior(center, spread, np.r_[spread, center], ridges)
    minimize_loss = partial(_minimize_log_loss, logits, y_true, weights, prior)
    calibration, loss, prior_loss = minimize_loss(min(spread, MIN_SLOPE))
    if MAX_SOFTENED_SHARPNESS < calibration.sharpness < 1:
        calibration, loss, _ = minimize_loss(spread)
    if prior_loss - loss <= MIN_LOG_LIKELIHOOD_GAIN:
        return Calibration(1.0, np.zeros(len(center))), prior_loss
    return calibration, loss


def calibrate_member(
    responses: Sequence[Responses], y_true: np.ndarray, weights: np.ndarray, class_count: int
) -> Calibration:
    """Fit a candidate's calibration on its held-out ``responses``, one for each split.

    The scores of a strongly regularized model can differ more between fits than between rows.
    They are then centered fit by fit, if that clearly raises the log likelihood.
    """
    reads_decisions = all(map(_has_only_decisions, responses))
    calibrate = _calibrate_decisions if reads_decisions else _calibrate_probabilities
    logits_by_split = list(map(Calibration(1.0, np.zeros(class_count)).get_logits, responses))
    sizes = list(map(len, logits_by_split))
    logits = np.concatenate(logits_by_split)
    calibration, loss = calibrate(logits, y_true, weights)
    offsets = np.array(list(map(_average_finite, logits_by_split)))
    has_offsets = _compute_spread(offsets) > MIN_OFFSET_RATIO * _compute_spread(logits)
    if not has_offsets or min(sizes) < MIN_CENTERED_SPLIT_SIZE:
        return calibration
    mean_offset = offsets.mean(axis=0)
    logits -= np.repeat(offsets - mean_offset, sizes, axis=0)
    centered, centered_loss = calibrate(logits, y_true, weights)
    if loss - centered_loss < MIN_LOG_LIKELIHOOD_GAIN:
        return calibration
    bias = centered.bias + centered.sharpness * mean_offset
    return replace(centered, bias=bias, centers_each_fit=True)


def calibrate_mixture(
    y_proba: np.ndarray, y_true: np.ndarray, weights: np.ndarray, member_count: int
) -> Calibration:
    """Fit the calibration of a weighted mean of ``member_count`` calibrated members."""
    zeros = np.zeros(y_proba.shape[1])
    prior = Prior(zeros, 1.0, np.r_[1.0, zeros], np.full(1 + len(zeros), 10.0))
    with np.errstate(divide="ignore"):  # a class without weight has probability 0
        logits = np.log(y_proba)
    calibration, loss, prior_loss = _minimize_log_loss(logits, y_true, weights, prior, 0.05)
    # A mean of several members is underconfident, so its calibration needs no evidence.
    is_needed = member_count > 1 or prior_loss - loss > MIN_LOG_LIKELIHOOD_GAIN
    return calibration if is_needed else Calibration(1.0, zeros)


def adapt_to_refit(
    calibration: Calibration, held_out_logits: np.ndarray, responses: Responses, y_true: np.ndarray
) -> Calibration:
    """Carry a calibration from the cross-validation fits to the fit on all rows.

    ``responses`` are that fit's, for the training rows that ``held_out_logits`` are for. A strongly
    regularized model's scores grow with the number of training rows. The growth is measured within
    each class, since a fit's scores on its training rows also reflect their labels.
    """
    adapted = replace(calibration, centers_each_fit=False)
    refit_logits = adapted.get_logits(responses)
    growth = _estimate_growth(held_out_logits, refit_logits, y_true)
    if growth <= MAX_SCALE_GROWTH and not calibration.centers_each_fit:
        return calibration
    sharpness = calibration.sharpness / max(growth, 1)
    mean_logits = calibration.sharpness * _average_finite(held_out_logits) + calibration.bias
    bias = mean_logits - sharpness * _average_finite(refit_logits)
    return replace(adapted, sharpness=sharpness, bias=bias)


def _estimate_growth(before: np.ndarray, after: np.ndarray, y_true: np.ndarray) -> float:
    """Return the slope of ``after`` on ``before``, with an intercept for each true class."""
    is_finite = np.isfinite(before + after).all(axis=0)
    if is_finite.sum() < 2:
        return 1.0
    pair = np.stack([before[:, is_finite], after[:, is_finite]])
    pair -= pair.mean(axis=2, keepdims=True)
    for label in np.unique(y_true):
        pair[:, y_true == label] -= pair[:, y_true == label].mean(axis=1, keepdims=True)
    return float(np.linalg.lstsq(pair[0].reshape(-1, 1), pair[1].ravel())[0][0])
