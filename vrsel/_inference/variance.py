"""Measure each candidate's score and the parts of its variance, from the held-out predictions.

The variance has a part from the test rows, which their influences show, and a part from the
training rows. A row that several fits predict shows that second part, the *instability*.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial

import numpy as np

from vrsel._inference.design import Design
from vrsel._inference.units import NEGATIVE_CLASS_METRICS, Units
from vrsel._scoring.formulas import Estimate, compute_binary_average_precision
from vrsel._scoring.metric import Metric
from vrsel._scoring.responses import PREDICT, PREDICT_PROBA, Responses
from vrsel._scoring.targets import Targets

# If the training rows act additively, training adds 4/3 of the instability to the variance of a
# row's mean score, and at most as much again as covariance between rows, which no influence shows.
INSTABILITY_WEIGHT = 4 / 3
ASSUMED_INSTABILITY = 0.5  # as a share of the test rows' variance, if each row has one prediction
MAX_OVERLAP_ODDS = 2.0


@dataclass(frozen=True)
class Estimates:
    """Scores, with the terms of their variances. The first axis of each array is the candidate.

    Each term is linear in the predictions' influences, so subtraction gives a paired difference.

    Attributes
    ----------
    score : ndarray
        The estimate for the refitted model. Larger is better.
    cv_score : ndarray
        The score on the splits, before extrapolation.
    influence : ndarray, by candidate and unit
        The influences on ``cv_score``.
    instability : ndarray, by candidate, replicate and unit
        The deviation of each prediction's influence from the mean for its row.
    slope : ndarray
        The score of the large training sets less that of the small ones.
    slope_influence : ndarray, by candidate and unit
        The influences on ``slope``. Extrapolation scales them to their use in ``score``.
    gain : ndarray
        The extrapolated gain beyond the large training sets.
    upside : ndarray
        The gain if the slope were one standard error steeper. It widens the upper limit.
    error_size : ndarray
        What a typical prediction would add to the total loss if it were wrong; 0 if unknown.
    """

    score: np.ndarray
    cv_score: np.ndarray
    influence: np.ndarray
    instability: np.ndarray
    slope: np.ndarray
    slope_influence: np.ndarray
    gain: np.ndarray
    upside: np.ndarray
    error_size: np.ndarray

    def __getitem__(self, indices: Sequence[int] | slice) -> Estimates:
        return Estimates(*(getattr(self, field.name)[indices] for field in fields(self)))

    def __sub__(self, other: Estimates) -> Estimates:
        return Estimates(*(getattr(self, f.name) - getattr(other, f.name) for f in fields(self)))

    def get_unit_variances(self, instability_weight: float = INSTABILITY_WEIGHT) -> np.ndarray:
        """Return each unit's part of the variance from the test rows and the training rows."""
        instability = np.einsum("cru,cru->cu", self.instability, self.instability)
        return self.influence**2 + instability_weight * instability

    def sum_unit_variances(self, instability_weight: float = INSTABILITY_WEIGHT) -> np.ndarray:
        """Return the variance from the test rows and the training rows."""
        return self.get_unit_variances(instability_weight).sum(axis=1)

    @property
    def extrapolation_variance(self) -> np.ndarray:
        """The variance of the extrapolation, for its noise and for the learning curve's shape."""
        noise = (self.slope_influence * (self.slope_influence + 2 * self.influence)).sum(axis=1)
        return noise.clip(0) + self.gain**2


def _compute_unbiased_average_precision(
    is_positive: np.ndarray, y_score: np.ndarray, weight: np.ndarray
) -> Estimate:
    """Return the average precision with each positive row left out of its own precision.

    Counting that row biases the usual formula upward: by 0.11 with 3 positive rows among 50.
    """
    rank = np.unique(-y_score, return_inverse=True)[1]
    positive_weight = weight * is_positive
    positives, total = (np.bincount(rank, w).cumsum()[rank] - w for w in (positive_weight, weight))
    precision = np.divide(positives, total, out=np.ones(len(rank)), where=total > 1e-9 * weight)
    influence = compute_binary_average_precision(is_positive, y_score, weight)[1]
    return precision @ positive_weight / positive_weight.sum(), influence


def _remove_small_sample_bias(metric: Metric) -> Metric:
    if metric.function_name != "average_precision_score" or metric.formula is None:
        return metric
    formula = partial(metric.formula, compute_binary=_compute_unbiased_average_precision)  # type: ignore[call-arg]
    return replace(metric, formula=formula)


def _measure_error_size(metric: Metric, responses: Mapping[int, Responses]) -> float:
    """Return the range of a bounded metric, or the RMS log loss of the second most probable class.

    One wrong probability of 0 adds 36 to the total log loss, and a small sample may hold none.
    """
    if np.isfinite(metric.bounds).all():
        return np.ptp(metric.bounds)
    if metric.function_name != "log_loss" or any(
        PREDICT_PROBA not in r for r in responses.values()
    ):
        return 0.0
    y_proba = np.concatenate([split[PREDICT_PROBA] for split in responses.values()])
    losses = -np.log(np.partition(y_proba, -2)[:, -2].clip(np.finfo(y_proba.dtype).eps))
    return np.sqrt(np.mean(losses**2))


def _number_replicates(
    tests: Sequence[np.ndarray], row_count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return each prediction's number among those of its row, and each row's prediction count."""
    counts, numbers = np.zeros(row_count, int), []
    for test in tests:
        numbers.append(counts[test])
        counts[test] += 1
    return np.concatenate(numbers), counts


def measure_candidates(
    metric: Metric,
    targets: Targets,
    design: Design,
    units: Units,
    candidates: Sequence[Mapping[int, Responses]],
) -> Estimates:
    """Measure the responses of ``candidates``. The scores are not yet extrapolated.

    The predictions of a stage are pooled. Influences within one split would hide the variance
    between groups, and a ratio such as F1 is biased on a small split.
    """
    metric, targets = _remove_small_sample_bias(metric), replace(targets, is_subset=True)
    row_count, unit_count = len(units.index), len(units.leverage)
    tests = [[targets.test_indices[split] for split in stage] for stage in design.stages]
    stage_rows = [np.concatenate(stage_tests) for stage_tests in tests]
    stage_units = [units.index[rows] for rows in stage_rows]
    replicate, counts = _number_replicates(tests[0], row_count)
    has_replicates = len(replicate) >= 2 * np.count_nonzero(counts) > 0
    replicate_count = counts.max() if has_replicates else 0
    replicate_keys, counts = replicate * unit_count + stage_units[0], counts[stage_rows[0]]
    # Training sets that overlap more than the halves do reveal less of the instability.
    overlap_odds = 1 / max(design.inverse_sizes[0] - 1, 1 / MAX_OVERLAP_ODDS)
    deviation_scale = np.sqrt(overlap_odds / (counts - 1).clip(1))

    scores = np.zeros((len(design.stages), len(candidates)))
    influences = np.zeros((*scores.shape, unit_count))
    instability = np.zeros((len(candidates), replicate_count * unit_count))
    for index, responses in enumerate(candidates):
        for stage, splits in enumerate(design.stages):
            measurement = metric.measure(targets, {s: responses[s] for s in splits})
            scores[stage, index], influence = measurement.score, measurement.influence
            influences[stage, index] = np.bincount(stage_units[stage], influence, unit_count)
            if has_replicates and stage == 0:
                row_sums = np.bincount(stage_rows[0], influence)[stage_rows[0]]
                deviations = deviation_scale * (counts * influence - row_sums)
                instability[index] = np.bincount(replicate_keys, deviations, instability.shape[1])

    is_undefined = np.isnan(scores)  # the other stage then stands in
    scores = np.where(is_undefined, scores[::-1], scores)
    influences = np.where(is_undefined[..., None], influences[::-1], influences)
    correction = 1 / np.sqrt(1 - units.leverage)  # a unit pulls the score toward itself
    slope, slope_influence = scores[-1] - scores[0], correction * (influences[-1] - influences[0])
    influence = correction * influences[0] + design.large_stage_share * slope_influence
    if has_replicates:
        instability = correction * instability.reshape(len(candidates), -1, unit_count)
    else:
        instability = np.sqrt(ASSUMED_INSTABILITY) * influence[:, None]
    score = scores[0] + design.large_stage_share * slope
    gain = upside = np.zeros_like(score)
    error_size = np.array([_measure_error_size(metric, responses) for responses in candidates])
    return Estimates(
        score, score, influence, instability, slope, slope_influence, gain, upside, error_size
    )


def count_denominator(
    metric: Metric, targets: Targets, responses: Mapping[int, Responses]
) -> float:
    """Return the number of rows of which a predictive value is a share, or infinity."""
    if metric.positive_index is None or metric.function_name not in (
        "precision_score",
        "negative_predictive_value",
    ):
        return np.inf
    is_positive = np.concatenate([r[PREDICT] for r in responses.values()]) == metric.positive_index
    is_counted = ~is_positive if metric.function_name in NEGATIVE_CLASS_METRICS else is_positive
    return is_counted.mean() * len(np.unique(np.concatenate(targets.test_indices)))
