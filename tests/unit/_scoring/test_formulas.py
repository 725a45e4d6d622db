"""Each formula against scikit-learn, and each influence against a numerical derivative."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logit, softmax
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from vrsel._scoring.resolver import resolve_metric
from vrsel._scoring.targets import Targets

ROW_COUNT = 80


def on_labels(function, **options):
    return lambda y, p, w: function(y, p.argmax(axis=1), sample_weight=w, **options)


def on_positive_class(function, **options):
    return lambda y, p, w: function(y == 1, p.argmax(axis=1) == 1, sample_weight=w, **options)


def on_one_hot(function, **options):
    return lambda y, p, w: function(np.eye(p.shape[1])[y], p, sample_weight=w, **options)


def compute_one_vs_one_auc(y, p, w):
    pairs = [(a, b) for a in range(p.shape[1]) for b in range(p.shape[1]) if a != b]
    weights = [w * np.isin(y, pair) for pair in pairs]
    scores = zip(pairs, weights, strict=True)
    return np.mean(
        [metrics.roc_auc_score(y == a, p[:, a], sample_weight=v) for (a, _), v in scores]
    )


def fit_calibration_slope(y, p, w):
    model = LogisticRegression(solver="newton-cholesky", tol=1e-14)
    model.set_params(**({"alpha": 0} if "alpha" in model.get_params() else {"C": np.inf}))
    return model.fit(logit(p[:, [1]]), y == 1, sample_weight=w).coef_[0, 0]


ORACLES = {
    "accuracy": on_labels(metrics.accuracy_score),
    "balanced_accuracy": on_labels(metrics.balanced_accuracy_score),
    "matthews_corrcoef": on_labels(metrics.matthews_corrcoef),
    "cohen_kappa": on_labels(metrics.cohen_kappa_score),
    "sensitivity": on_positive_class(metrics.recall_score),
    "specificity": on_positive_class(metrics.recall_score, pos_label=False),
    "positive_predictive_value": on_positive_class(metrics.precision_score),
    "negative_predictive_value": on_positive_class(metrics.precision_score, pos_label=False),
    "f1": on_positive_class(metrics.f1_score),
    "jaccard": on_positive_class(metrics.jaccard_score),
    "positive_likelihood_ratio": lambda *a: on_positive_class(metrics.class_likelihood_ratios)(*a)[
        0
    ],
    "negative_likelihood_ratio": lambda *a: on_positive_class(metrics.class_likelihood_ratios)(*a)[
        1
    ],
    **{
        f"{name}_{average}": on_labels(getattr(metrics, f"{name}_score"), average=average)
        for name in ("f1", "recall", "precision", "jaccard")
        for average in ("macro", "micro", "weighted")
    },
    "roc_auc": on_one_hot(metrics.roc_auc_score),
    "roc_auc_ovr_weighted": on_one_hot(metrics.roc_auc_score, average="weighted"),
    "roc_auc_ovo": compute_one_vs_one_auc,
    "average_precision": lambda y, p, w: metrics.average_precision_score(
        y == 1, p[:, 1], sample_weight=w
    ),
    "log_loss": lambda y, p, w: metrics.log_loss(y, p, sample_weight=w),
    "brier_score": lambda y, p, w: metrics.brier_score_loss(y, p, sample_weight=w),
    "d2_log_loss_score": lambda y, p, w: metrics.d2_log_loss_score(y, p, sample_weight=w),
    "d2_brier_score": lambda y, p, w: metrics.d2_brier_score(y, p, sample_weight=w),
    "calibration_slope": fit_calibration_slope,
}


def make_problem(class_count, seed, row_count=ROW_COUNT):
    """Return targets and responses with tied scores and unequal weights."""
    rng = np.random.default_rng(seed)
    y = rng.integers(class_count, size=row_count)
    noise = rng.normal(size=(9, class_count))[rng.integers(9, size=row_count)]
    y_proba = softmax(np.eye(class_count)[y] + noise, axis=1)
    weights = {"sample_weight": rng.uniform(0.5, 2, row_count)}
    targets = Targets(np.arange(class_count), y, [np.arange(row_count)], weights)
    return targets, {0: {"predict": y_proba.argmax(axis=1), "predict_proba": y_proba}}


@pytest.mark.parametrize("class_count", [2, 4])
@pytest.mark.parametrize("name", ORACLES)
def test_values_and_influences(name, class_count):
    targets, responses = make_problem(class_count, seed=len(name))
    metric = resolve_metric(name, targets.classes, pos_label=1)
    score, _, influence = metric.measure(targets, responses)
    arguments = targets.y_true, responses[0]["predict_proba"]
    expected = ORACLES[name](*arguments, targets.sample_weight)
    assert metric.sign * score == pytest.approx(expected, abs=1e-9)
    assert influence.sum() == pytest.approx(0, abs=1e-8)
    for row in range(0, ROW_COUNT, 20):
        weights = targets.sample_weight * (1 + 1e-4 * (np.arange(ROW_COUNT) == row))
        derivative = (ORACLES[name](*arguments, weights) - expected) / 1e-4
        assert metric.sign * influence[row] == pytest.approx(derivative, rel=1e-3, abs=1e-6)


def test_the_influences_for_many_classes_are_those_of_accuracy_for_micro_recall():
    targets, responses = make_problem(300, 0, 2000)
    names = "recall_micro", "accuracy"
    actual, expected = (
        resolve_metric(n, targets.classes).measure(targets, responses) for n in names
    )
    assert actual.influence == pytest.approx(expected.influence)


def wrap_function(function):
    """Return a function that the resolver does not know."""
    return lambda y, response, sample_weight=None: function(
        y, response, sample_weight=sample_weight
    )


def test_a_custom_scorer_of_labels_has_an_influence_for_each_row():
    targets, responses = make_problem(2, 0)
    custom = resolve_metric(metrics.make_scorer(wrap_function(metrics.f1_score)), targets.classes)
    expected = resolve_metric("f1", targets.classes).measure(targets, responses)
    actual = custom.measure(targets, responses)
    assert custom.formula is None and actual.score == pytest.approx(expected.score)
    assert actual.influence == pytest.approx(expected.influence, rel=0.05, abs=1e-4)


@pytest.mark.parametrize("row_count", [400, 8000], ids=["jackknife", "batch means"])
def test_a_custom_scorer_of_probabilities_has_an_influence_for_each_cluster(row_count):
    targets, responses = make_problem(2, 0, row_count)
    scorer = metrics.make_scorer(
        wrap_function(metrics.log_loss), greater_is_better=False, response_method="predict_proba"
    )
    custom = resolve_metric(scorer, targets.classes)
    clusters = custom.get_cluster_index(targets)
    expected = resolve_metric("log_loss", targets.classes).measure(targets, responses).influence
    actual = custom.measure(targets, responses).influence
    assert np.bincount(clusters, actual) == pytest.approx(np.bincount(clusters, expected))


def test_a_total_has_one_unit_on_test_splits_of_any_size():
    y = np.tile([0, 1], 30)
    tests = [np.arange(40), np.arange(40, 60)]
    targets = Targets(np.arange(2), y, tests)
    responses = {s: {"predict": np.zeros(len(test), int)} for s, test in enumerate(tests)}
    scorer = metrics.make_scorer(lambda y, y_pred: np.sum(y != y_pred), greater_is_better=False)
    metric = resolve_metric(scorer, targets.classes)
    assert metric.measure(targets, responses).split_scores.tolist() == [-20, -10]
    assert [metric.measure(targets, {s: responses[s]}).score for s in (0, 1)] == [-15, -15]


def test_a_precision_that_is_undefined_on_one_split_is_pooled():
    targets = Targets(np.arange(2), np.tile([0, 1], 4), [np.arange(4), np.arange(4, 8)])
    responses = {0: {"predict": np.array([1, 1, 0, 1])}, 1: {"predict": np.zeros(4, int)}}
    measurement = resolve_metric("precision", targets.classes).measure(targets, responses)
    assert [measurement.score, measurement.split_scores.mean()] == pytest.approx([2 / 3, 2 / 3])


def test_a_model_that_never_predicts_the_class_has_no_predictive_value():
    targets = Targets(np.arange(2), np.tile([0, 1], 2), [np.arange(4)])
    responses = {0: {"predict": np.zeros(4, int)}}
    names = "precision", "positive_predictive_value"
    scores = [resolve_metric(n, targets.classes).measure(targets, responses).score for n in names]
    np.testing.assert_equal(scores, [0, np.nan])


def test_the_calibration_slope_of_separated_classes_is_undefined():
    targets, _ = make_problem(2, 0)
    y_proba = np.array([[0.9, 0.1], [0.2, 0.8]])[targets.y_true]
    metric = resolve_metric("calibration_slope", targets.classes)
    assert np.isnan(metric.measure(targets, {0: {"predict_proba": y_proba}}).score)


def test_a_subset_is_scored_on_its_own_rows():
    targets, responses = make_problem(2, 0)
    mask = np.arange(ROW_COUNT) < 30
    subset = replace(targets, score_params={}).select_rows(mask)
    y_pred = responses[0]["predict"][mask]
    score = resolve_metric("f1", targets.classes).measure(subset, {0: {"predict": y_pred}}).score
    assert score == pytest.approx(metrics.f1_score(targets.y_true[mask], y_pred))
