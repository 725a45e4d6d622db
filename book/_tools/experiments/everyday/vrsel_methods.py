"""vrsel's own methods, computed by the package's code from one draw's cached predictions."""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, ndtri

from book._tools.experiments.everyday.metrics import (
    FALSE_NEGATIVE_COST,
    METRICS,
    compute_true_score,
    list_metrics,
)
from book._tools.experiments.prediction_arrays import (
    HALF_SPLITS,
    Arrays,
    make_cv_results,
    predict_refits,
)
from vrsel import Comparison, criterion
from vrsel._cross_validation.results import CVResults
from vrsel._ensemble.calibration import calibrate_member
from vrsel._ensemble.decisions import fit_gains, make_cost_metric
from vrsel._ensemble.stacking import fit_mixture, get_test_rows
from vrsel._scoring.metric import Metric
from vrsel._scoring.resolver import resolve_metric

#: By metric, the columns of `vrsel.studies.certainty` for one sample.
type Inferences = dict[str, dict[str, float | np.ndarray]]

# The cross-validation fits for each candidate. The last three methods omit one part.
FIT_COUNTS = {
    "extended": 10,
    "extended, plus Brier": 10,
    "committee": 6,
    "committee, most probable class": 6,
    "committee, no ridge": 6,
    "committee, no last calibration": 6,
}
INTERVAL_METRICS = {
    "accuracy": "accuracy",
    "balanced accuracy": "balanced_accuracy",
    "AUC": "roc_auc",
}


def get_metric(name: str, classes: np.ndarray) -> Metric:
    """Return the package's metric for one of `METRICS`."""
    if name == "cost":
        return make_cost_metric({(1, 0): FALSE_NEGATIVE_COST}, classes)
    f1_scoring = "f1" if len(classes) == 2 else "f1_macro"
    scorings = INTERVAL_METRICS | {"log loss": "log_loss", "F1": f1_scoring}
    return resolve_metric(scorings[name], classes)


def compute_wilson_interval(proportion: float, n: float) -> tuple[float, float]:
    """Return Wilson's 95% confidence interval for a ``proportion`` of ``n`` independent rows."""
    pseudo_count = ndtri(0.975) ** 2
    center = (n * proportion + pseudo_count / 2) / (n + pseudo_count)
    variance = n * proportion * (1 - proportion) + pseudo_count / 4
    margin = np.sqrt(pseudo_count * variance) / (n + pseudo_count)
    return center - margin, center + margin


def collect_inferences(
    cv_results: CVResults, metric_name: str, true_scores: np.ndarray
) -> dict[str, float | np.ndarray]:
    """Return what `compare` reports for one metric, given each candidate's true score."""
    comparison = Comparison(cv_results, [get_metric(metric_name, cv_results.targets.classes)])
    estimate, low, high = comparison.performance().iloc[0]
    plain_score = comparison.table.iloc[0, 0]
    n, class_counts = len(cv_results.targets.y_true), np.bincount(cv_results.targets.y_true)
    plain_low, plain_high = compute_wilson_interval(plain_score, n)
    balanced_size = len(class_counts) ** 2 / np.sum(1 / class_counts)
    test_size = n if metric_name == "accuracy" else float(balanced_size)
    binomial_low, binomial_high = compute_wilson_interval(estimate, test_size)
    return {
        "true": true_scores[cv_results.names.index(comparison.best_name)],
        "estimate": estimate,
        "low": low,
        "high": high,
        "plain": plain_score,
        "plain low": plain_low,
        "plain high": plain_high,
        "binomial width": binomial_high - binomial_low,
        "kept": np.isin(cv_results.names, comparison.contenders()),
        "true scores": true_scores,
    }


def compute_calibration_slope(y_proba: np.ndarray, y_true: np.ndarray) -> float:
    """Return the power of ``y_proba`` that, with an intercept for each class, fits y_true best."""
    logits = np.log(y_proba.clip(1e-300))
    y_one_hot = y_true[:, None] == np.arange(y_proba.shape[1])

    def compute_loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        log_proba = log_softmax(parameters[0] * logits + parameters[1:], axis=1)
        residuals = np.exp(log_proba) - y_one_hot
        return -log_proba[y_one_hot].sum(), np.r_[np.sum(residuals * logits), residuals.sum(axis=0)]

    initial = np.r_[1.0, np.zeros(y_proba.shape[1])]
    return float(minimize(compute_loss, initial, jac=True, method="L-BFGS-B").x[0])


def select_with_brier_score(cv_results: CVResults) -> np.ndarray:
    """Return each candidate's share of the selection by error rate plus calibrated Brier score."""
    classes, splits = cv_results.targets.classes, range(len(cv_results.splits))
    y_true = cv_results.targets.y_true[get_test_rows(cv_results, splits)]
    weights = np.full(len(y_true), 1 / 4)  # the extended design tests each row four times
    accuracy = get_metric("accuracy", classes)
    losses = []
    for name in cv_results.successful_names:
        responses = cv_results.get_responses(name)
        calibration = calibrate_member(list(responses.values()), y_true, weights, len(classes))
        y_proba = np.concatenate([calibration.predict_proba(split) for split in responses.values()])
        brier_score = np.sum((y_proba - (y_true[:, None] == classes)) ** 2, axis=1).mean()
        losses.append(1 - accuracy.measure(cv_results.targets, responses).score + brier_score)
    shares = np.zeros(len(cv_results.names))
    is_successful = np.isin(cv_results.names, cv_results.successful_names)
    shares[is_successful] = criterion.shares(np.array(losses))
    return shares


def score_methods(draw: Arrays, candidate_scores: np.ndarray) -> tuple[np.ndarray, float]:
    """Return the true scores by method and metric, and the committee's calibration slope."""
    names = dict(enumerate(draw["candidates"].tolist()))
    cv_results = make_cv_results(draw, "extended", names, draw["y"], len(draw["y"]))
    targets, y_new = cv_results.targets, draw["y new"]
    rows = get_test_rows(cv_results, HALF_SPLITS)
    weights = np.full(len(rows), 1 / 3)
    committee = fit_mixture(cv_results, HALF_SPLITS, weights)
    mixtures = {
        "committee": committee,
        "committee, no ridge": fit_mixture(cv_results, HALF_SPLITS, weights, ridge=1e-6),
        "committee, no last calibration": replace(committee, final_calibration=None),
    }
    held_out = {key: m.predict_held_out(cv_results, HALF_SPLITS) for key, m in mixtures.items()}
    new_proba = {key: predict_refits(m, cv_results, draw, names) for key, m in mixtures.items()}
    scores = np.full((len(FIT_COUNTS), len(METRICS)), np.nan)
    for metric_name in list_metrics(len(targets.classes)):
        column, metric = METRICS.index(metric_name), get_metric(metric_name, targets.classes)
        winner = Comparison(cv_results, [metric]).best_name
        by_method = {"extended": candidate_scores[cv_results.names.index(winner), column]}
        for method, y_proba in new_proba.items():
            gains = fit_gains(metric, targets, rows, held_out[method], weights)
            y_pred = (y_proba @ gains).argmax(axis=1)
            by_method[method] = compute_true_score(metric_name, y_new, y_pred, y_proba)
        y_proba = new_proba["committee"]
        by_method["committee, most probable class"] = compute_true_score(
            metric_name, y_new, y_proba.argmax(axis=1), y_proba
        )
        if metric_name == "accuracy":
            shares = select_with_brier_score(cv_results)
            by_method["extended, plus Brier"] = np.nansum(shares * candidate_scores[:, column])
        scores[:, column] = [by_method.get(method, np.nan) for method in FIT_COUNTS]
    return scores, compute_calibration_slope(new_proba["committee"], y_new)


def evaluate_methods(draw: Arrays, candidate_scores: np.ndarray) -> tuple[np.ndarray, Inferences]:
    """Return the true scores by method and metric, and the inferences by metric.

    ``candidate_scores`` has the true scores by candidate and metric.
    """
    scores, calibration_slope = score_methods(draw, candidate_scores)
    names = dict(enumerate(draw["candidates"].tolist()))
    cv_results = make_cv_results(draw, "extended", names, draw["y"], len(draw["y"]))
    inferences = {
        name: collect_inferences(cv_results, name, candidate_scores[:, METRICS.index(name)])
        for name in INTERVAL_METRICS
    }
    metric_names = "accuracy", "AUC"
    metrics = [get_metric(name, cv_results.targets.classes) for name in metric_names]
    performance = Comparison(cv_results, metrics).performance(of="committee")
    for name, (_, row) in zip(metric_names, performance.iterrows(), strict=True):
        true_score = scores[list(FIT_COUNTS).index("committee"), METRICS.index(name)]
        inferences[name]["committee true"] = true_score
        inferences[name] |= {f"committee {key}": row[key] for key in ("estimate", "low", "high")}
    inferences["accuracy"]["committee slope"] = calibration_slope
    return scores, inferences
