"""Combine the candidates' scores: calibrate each, weight them, and calibrate the weighted mean."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from vrsel._cross_validation.results import CVResults
from vrsel._ensemble.calibration import (
    Calibration,
    adapt_to_refit,
    calibrate_member,
    calibrate_mixture,
)
from vrsel._scoring.responses import PREDICT_PROBA, Responses
from vrsel.mixing import weigh

RIDGE = 4.0  # in rows; it shares the weight among candidates that are about equally good
PRIOR_ROW_COUNT = 0.5  # spread over the classes, so that no probability is 0
MAX_ADAPTATION_ROW_COUNT = 300  # training rows on which a refit's scores are measured


@dataclass(frozen=True)
class Mixture:
    """Each member's weight and calibration, the prior probabilities, and the final calibration."""

    weights: dict[str, float]
    calibrations: dict[str, Calibration]
    prior: np.ndarray
    final_calibration: Calibration | None = None

    def predict_proba(self, responses: Mapping[str, Responses]) -> np.ndarray:
        """Return the committee's probabilities, given the responses of one fit of each member."""
        mean = sum(
            weight * self.calibrations[name].predict_proba(responses[name])
            for name, weight in self.weights.items()
        )
        y_proba = (1 - self.prior.sum()) * mean + self.prior
        if self.final_calibration is None:
            return y_proba
        return self.final_calibration.predict_proba({PREDICT_PROBA: y_proba})

    def predict_held_out(self, cv_results: CVResults, splits: Iterable[int]) -> np.ndarray:
        """Return the committee's probabilities for the test rows of ``splits``, concatenated."""
        responses = ({n: cv_results.fits[n, s].responses for n in self.weights} for s in splits)
        return np.concatenate(list(map(self.predict_proba, responses)))


def get_test_rows(cv_results: CVResults, splits: Iterable[int]) -> np.ndarray:
    """Return the indices of the test rows of ``splits``, concatenated."""
    return np.concatenate([cv_results.splits[split][1] for split in splits])


def normalize_weights(sample_weight: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return a weight for each prediction of ``rows``. They sum to the effective sample size.

    That is Kish's: the number of distinct rows if their weights are equal, and else fewer.
    """
    relative_weight = sample_weight / sample_weight.max()
    distinct_weights = relative_weight[np.unique(rows)]
    effective_size = distinct_weights.sum() ** 2 / (distinct_weights @ distinct_weights)
    return relative_weight[rows] * effective_size / relative_weight[rows].sum()


def fit_mixture(
    cv_results: CVResults, splits: Sequence[int], weights: np.ndarray, ridge: float = RIDGE
) -> Mixture:
    """Fit the mixture on the held-out responses of ``splits``, with `normalize_weights`."""
    names, class_count = cv_results.successful_names, len(cv_results.targets.classes)
    y_true = cv_results.targets.y_true[get_test_rows(cv_results, splits)]
    responses = {name: list(cv_results.get_responses(name, splits).values()) for name in names}
    calibrations = {n: calibrate_member(responses[n], y_true, weights, class_count) for n in names}
    gram, Xty, start = np.zeros((len(names), len(names))), np.zeros(len(names)), 0
    for split in splits:
        size = len(cv_results.splits[split][1])
        predictions = slice(start, start := start + size)
        root_weights = np.sqrt(weights[predictions])
        columns = np.empty((len(names), size, class_count))
        for column, name in zip(columns, names, strict=True):
            y_proba = calibrations[name].predict_proba(cv_results.fits[name, split].responses)
            column[:] = y_proba * root_weights[:, None]
        gram += np.tensordot(columns, columns, ((1, 2), (1, 2)))
        Xty += columns[:, np.arange(size), y_true[predictions]] @ root_weights
    members = {n: float(w) for n, w in zip(names, weigh(gram, Xty, ridge), strict=True) if w}
    class_shares = np.bincount(y_true, weights, class_count) / weights.sum()
    prior = class_shares * PRIOR_ROW_COUNT / (weights.sum() + PRIOR_ROW_COUNT)
    mixture = Mixture(members, {name: calibrations[name] for name in members}, prior)
    y_proba = mixture.predict_held_out(cv_results, splits)
    final_calibration = calibrate_mixture(y_proba, y_true, weights, len(members))
    return replace(mixture, final_calibration=final_calibration)


def adapt_to_refits(
    mixture: Mixture,
    cv_results: CVResults,
    splits: Sequence[int],
    get_refit_responses: Callable[[str, np.ndarray], Responses],
) -> Mixture:
    """Return the mixture for the members' fits on all rows.

    ``get_refit_responses(name, rows)`` gives such a fit's responses for some training rows.
    """
    rows = get_test_rows(cv_results, splits)
    sample = np.random.default_rng(0).permutation(len(rows))[:MAX_ADAPTATION_ROW_COUNT]
    y_true = cv_results.targets.y_true[rows[sample]]
    calibrations = dict(mixture.calibrations)
    for name, calibration in mixture.calibrations.items():
        if not calibration.is_identity:
            held_out = cv_results.get_responses(name, splits).values()
            logits = np.concatenate(list(map(calibration.get_logits, held_out)))[sample]
            responses = get_refit_responses(name, rows[sample])
            calibrations[name] = adapt_to_refit(calibration, logits, responses, y_true)
    return replace(mixture, calibrations=calibrations)
