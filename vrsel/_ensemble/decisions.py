"""From probabilities to labels: the decision rule for a metric.

Every rule is a table of gains, by true class and predicted class. The predicted label is the one
with the largest expected gain, ``y_proba @ gains``.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.stats import rankdata

from vrsel._cross_validation.candidates import Candidate
from vrsel._cross_validation.results import CVResults
from vrsel._scoring.formulas import Estimate, HeldOut, compute_mean
from vrsel._scoring.metric import Metric
from vrsel._scoring.responses import DECISION_FUNCTION, PREDICT, PREDICT_PROBA
from vrsel._scoring.targets import Targets
from vrsel._utils.estimators import iter_nested
from vrsel._utils.types import Label

type Costs = Mapping[tuple[Label, Label], float]
type LabelScorer = Callable[[np.ndarray], float]

ITERATION_COUNT = 10
THRESHOLD_STEP = 0.25  # in log odds
SMOOTHING_STEP_COUNT = 2
# Each of these has its best value when one class is predicted for all rows, or for almost all.
ONE_SIDED_FUNCTIONS = {
    *("recall_score", "precision_score", "specificity", "negative_predictive_value"),
    *("positive_likelihood_ratio", "negative_likelihood_ratio"),
}


@dataclass(frozen=True, eq=False)
class CostFormula:
    """The mean cost, given a ``table`` of costs by true and predicted class."""

    table: np.ndarray

    def __call__(self, held_out: HeldOut) -> Estimate:
        """Return the mean cost, and each prediction's influence on it."""
        return compute_mean(self.table[held_out.y_true, held_out.response], held_out.weight)


def make_cost_metric(costs: Costs, classes: np.ndarray) -> Metric:
    """Return the metric for ``costs``. An error that is not listed costs 1."""
    class_index = {label: index for index, label in enumerate(classes.tolist())}
    if not isinstance(costs, Mapping) or not costs:
        raise TypeError(f"costs must be a dict such as {{(true, predicted): 5}}; got {costs!r}.")
    table = 1 - np.eye(len(classes))
    for pair, cost in costs.items():
        if not (isinstance(pair, tuple) and len(pair) == 2 and set(pair) <= class_index.keys()):
            raise ValueError(
                f"Each key of costs is (true, predicted), from {list(class_index)}; got {pair!r}."
            )
        if not isinstance(cost, Real) or not np.isfinite(float(cost)):
            raise ValueError(f"costs[{pair!r}] must be a finite number; got {cost!r}.")
        table[class_index[pair[0]], class_index[pair[1]]] = cost
    formula = CostFormula(table)
    return Metric("cost", (PREDICT,), formula, greater_is_better=False, needs_every_class=False)


def check_objective(metric: Metric) -> None:
    """Refuse a metric whose best decision rule is useless."""
    if metric.function_name in ONE_SIDED_FUNCTIONS and metric.positive_index is not None:
        raise ValueError(
            f"A committee cannot optimize scoring={metric.name!r}, which is best when almost every "
            "row gets the same label. Use 'balanced_accuracy', 'f1' or costs=, which count both "
            "kinds of error."
        )


def fit_gains(
    metric: Metric, targets: Targets, rows: np.ndarray, y_proba: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Return the gains for ``metric``, given the held-out probabilities of ``rows``."""
    if isinstance(metric.formula, CostFormula):
        return -metric.formula.table
    if metric.function_name == "accuracy_score" or metric.response_methods != (PREDICT,):
        return np.eye(y_proba.shape[1])
    if metric.formula is not None:
        return _maximize_expected_score(metric, y_proba, weights)
    pooled_targets = replace(targets, test_indices=[rows])

    def score_labels(y_pred: np.ndarray) -> float:
        return metric.bind_scorer(pooled_targets, {0: {PREDICT: y_pred}}).score

    gains = _find_linear_gains(score_labels, targets.y_true[rows], y_proba, weights)
    return _search_thresholds(score_labels, y_proba) if gains is None else gains


def _maximize_expected_score(
    metric: Metric, y_proba: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Return the rule for a formula of the confusion matrix, taking the probabilities as true.

    The best gains are the formula's gradient at the confusion matrix that they lead to. For F1,
    that fixed point is a threshold at half of the best F1.
    """
    assert metric.formula is not None
    class_count = y_proba.shape[1]
    true_classes, predicted_classes = np.divmod(np.arange(class_count**2), class_count)
    weighted_proba = y_proba * weights[:, None]
    gains = np.diag(1 / weighted_proba.sum(axis=0).clip(1e-12))
    best_score, best_gains = -np.inf, gains
    for _ in range(ITERATION_COUNT):
        y_pred = (y_proba @ gains).argmax(axis=1)
        confusion = [np.bincount(y_pred, column, class_count) for column in weighted_proba.T]
        cell_weights = np.ravel(confusion).clip(1e-12)
        value, influence = metric.formula(
            HeldOut(true_classes, predicted_classes, cell_weights, ())
        )
        if metric.sign * value >= best_score:
            best_score, best_gains = metric.sign * value, gains
        gains = metric.sign * (influence / cell_weights).reshape(class_count, class_count)
    return best_gains


def _find_linear_gains(
    score_labels: LabelScorer, y_true: np.ndarray, y_proba: np.ndarray, weights: np.ndarray
) -> np.ndarray | None:
    """Return the exact gains of a scorer that adds up a gain for each prediction, or else None.

    Each gain is the change of the score when one prediction changes. The table must then
    reproduce the scorer's values for its own rule, and for rules that change every prediction.
    """
    class_count = y_proba.shape[1]
    y_pred = y_proba.argmax(axis=1)
    initial_score = score_labels(y_pred)
    gains = np.zeros((class_count, class_count))
    for row in np.unique(y_true, return_index=True)[1]:
        for label in range(class_count):
            changed = np.where(np.arange(len(y_pred)) == row, label, y_pred)
            gains[y_true[row], label] = (score_labels(changed) - initial_score) / weights[row]
    for trial in (y_proba @ gains).argmax(axis=1), (y_pred + 1) % class_count, y_true:
        changes = weights * (gains[y_true, trial] - gains[y_true, y_pred])
        mismatch = score_labels(trial) - initial_score - changes.sum()
        if not abs(mismatch) <= 1e-6 * np.abs(changes).sum():
            return None
    return gains if gains.any() else None


def _search_thresholds(score_labels: LabelScorer, y_proba: np.ndarray) -> np.ndarray:
    """Move each class's threshold in turn, over the whole range of its odds, to the best score.

    The ranks of the scores are smoothed, so that a peak from a few rows does not decide, and the
    size of a penalty does not matter.
    """
    logits, offsets = np.log(y_proba.clip(1e-12)), np.zeros(y_proba.shape[1])
    for label in [1] if len(offsets) == 2 else range(len(offsets)):
        others = np.where(np.arange(len(offsets)) == label, -np.inf, logits + offsets)
        margins, other_labels = others.max(axis=1) - logits[:, label], others.argmax(axis=1)
        first, last = np.floor(np.array([margins.min(), margins.max()]) / THRESHOLD_STEP)
        trials = THRESHOLD_STEP * np.arange(first, last + 2)
        scores = [score_labels(np.where(trial > margins, label, other_labels)) for trial in trials]
        ranks = rankdata(np.nan_to_num(scores, nan=-np.inf))
        smoothed = gaussian_filter1d(ranks, SMOOTHING_STEP_COUNT)
        best_trials = trials[np.isclose(smoothed, smoothed.max(), rtol=1e-9)]
        offsets[label] = best_trials[np.abs(best_trials).argmin()]
    return np.diag(np.exp(offsets))


def check_no_own_threshold(cv_results: CVResults, candidate: Candidate) -> None:
    """Refuse a candidate with a decision threshold of its own, which the default rule would ignore.

    Its labels differ from the class with its largest score, always in the same direction.
    """
    # With probability=True an SVC's labels and probabilities disagree, as its documentation says.
    parts = iter_nested(candidate.whole.estimator)
    if any(getattr(part, "probability", None) is True for part, _ in parts):
        return
    class_count = len(cv_results.targets.classes)
    is_changed = np.zeros((class_count, class_count), bool)
    for responses in cv_results.get_responses(candidate.name).values():
        decisions = responses.get(DECISION_FUNCTION) if class_count == 2 else None
        if (scores := responses.get(PREDICT_PROBA, decisions)) is not None:
            y_pred = responses[PREDICT]
            shortfall = scores.max(axis=1) - scores[np.arange(len(y_pred)), y_pred]
            differs = shortfall > 1e-6 * np.abs(scores[np.isfinite(scores)]).max()
            is_changed[scores.argmax(axis=1)[differs], y_pred[differs]] = True
    if is_changed.any() and not (is_changed & is_changed.T).any():
        raise ValueError(
            f"Candidate {candidate.name!r} has a decision threshold of its own, and a committee "
            "reads only its scores. Pass scoring= (such as 'balanced_accuracy') or costs=, so "
            "that the committee sets the threshold."
        )
