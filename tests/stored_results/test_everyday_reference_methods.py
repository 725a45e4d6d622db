"""The everyday benchmark's reference methods, against scikit-learn's estimators."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as reference
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_classification
from sklearn.ensemble import StackingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    GridSearchCV,
    StratifiedKFold,
    TunedThresholdClassifierCV,
    cross_val_score,
)
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from book._tools.experiments.everyday import (
    calibration,
    greedy,
    metrics,
    plan,
    predictions,
    reference_scores,
)
from book._tools.experiments.everyday.reference_methods import (
    REFERENCE_METHODS,
    STACKING_C,
    ReferenceMethods,
)
from tests.helpers.everyday import SCORING, compute_cost, make_small_pool

N, SEED = 100, 3


@cache
def make_case(n_classes=2):
    """Return the sample, the new rows' features, and the draw."""
    shares = [0.75, 0.25] if n_classes == 2 else [0.5, 0.3, 0.2]
    X, y = make_classification(
        300, 6, n_informative=4, n_classes=n_classes, weights=shares, flip_y=0.1, random_state=1
    )
    return (
        X[:N],
        y[:N],
        X[N:],
        predictions.fit_designs(make_small_pool(), X, y, N, SEED, n_classes == 2),
    )


def make_cv(n_splits=5):
    return StratifiedKFold(n_splits, shuffle=True, random_state=SEED)


def make_search(metric, n_splits):
    models = list(make_small_pool().values())
    pipeline = Pipeline([("model", models[0])])
    return GridSearchCV(pipeline, {"model": models}, scoring=SCORING[metric], cv=make_cv(n_splits))


@pytest.mark.parametrize("k", [2, 4])
def test_metrics_equal_scikit_learns(k):
    rng = np.random.default_rng(k)
    y, labels = rng.integers(k, size=60), rng.integers(k, size=(3, 60))
    probabilities = rng.multinomial(5, np.ones(k) / k, size=(3, 60)) / 5  # with ties and zeros
    actual = {
        name: metrics.compute_true_score(name, y, labels, probabilities)
        for name in metrics.list_metrics(k)
    }
    for c, (predicted, p) in enumerate(zip(labels, probabilities, strict=True)):
        expected = {
            "accuracy": reference.accuracy_score(y, predicted),
            "balanced accuracy": reference.balanced_accuracy_score(y, predicted),
            "AUC": reference.roc_auc_score(y, p[:, 1] if k == 2 else p, multi_class="ovr"),
            "log loss": reference.log_loss(y, p),
            "F1": reference.f1_score(y, predicted, average="binary" if k == 2 else "macro"),
        } | ({"cost": compute_cost(y, predicted)} if k == 2 else {})
        assert {name: values[c] for name, values in actual.items()} == pytest.approx(expected)


def test_every_sample_has_two_rows_of_the_rare_class_and_none_of_the_new_rows(monkeypatch):
    y = (np.arange(4000) < 40).astype(int)
    monkeypatch.setattr(plan, "load_data_set", lambda name: (None, y))
    samples = [plan.draw_rows("rare", 100, number)[0] for number in range(30)]
    assert {len(set(rows)) for rows in samples} == {100 + plan.TEST_SIZE}
    rare = [y[rows[:100]].sum() for rows in samples]
    assert min(rare) == 2 < max(rare)


def test_the_draw_holds_the_real_pools_predictions_on_text_with_missing_values():
    X, y, X_new, _ = make_case()
    table = pd.DataFrame(np.vstack([X, X_new])).rename(columns=str)
    table["text"] = pd.Series(np.where(table["0"] > 0, "high", "low"), dtype=object)
    table.loc[::7, ["1", "text"]] = np.nan
    models = {name: plan.make_pool()[name] for name in ("logistic, C=1", "linear SVM")}
    draw = predictions.fit_designs(
        models, table, np.append(y, make_case()[3]["y new"]), N, SEED, False
    )
    logistic, svm = models.values()
    np.testing.assert_array_equal(draw["new labels"][1], svm.fit(table[:N], y).predict(table[N:]))
    fitted = [
        clone(logistic).fit(table.iloc[train], y[train]) for train, _ in make_cv().split(X, y)
    ]
    mean = np.mean([model.predict_proba(table[N:]) for model in fitted], axis=0)
    np.testing.assert_allclose(draw["5-fold new scores"][0], mean, atol=1e-6)


def test_decision_scores_get_platts_sigmoid():
    X, y, X_new, draw = make_case()
    svm = CalibratedClassifierCV(
        make_small_pool()["RBF SVM, C=10"], cv=make_cv(), ensemble=False
    ).fit(X, y)
    actual = ReferenceMethods(draw).get_probabilities("5-fold")[1][1]
    np.testing.assert_allclose(actual, svm.predict_proba(X_new), atol=1e-4)


def test_temperature_scaling_undoes_overconfidence():
    rng = np.random.default_rng(0)
    true = rng.dirichlet([2, 2, 2], 5000)
    y = rng.multinomial(1, true).argmax(axis=1)
    sharp = true**3 / np.sum(true**3, axis=1, keepdims=True)
    np.testing.assert_allclose(calibration.scale_temperature(sharp, y, sharp), true, atol=0.03)


@pytest.mark.parametrize("metric", ["accuracy", "balanced accuracy", "AUC"])
def test_nested_equals_a_cross_validated_grid_search(metric):
    X, y, _, draw = make_case()
    estimate, selection = ReferenceMethods(draw).estimate_nested_score(metric)
    outer = cross_val_score(make_search(metric, 5), X, y, scoring=SCORING[metric], cv=make_cv())
    assert estimate == pytest.approx(outer.mean())
    assert selection == make_search(metric, 5).fit(X, y).best_index_


@pytest.mark.parametrize("metric", ["balanced accuracy", "F1", "cost"])
def test_thresholded_selections_equal_scikit_learns(metric):
    X, y, X_new, draw = make_case()
    tuned = [
        TunedThresholdClassifierCV(model, scoring=make_fast_scorer(metric), cv=make_cv(10)).fit(
            X, y
        )
        for model in make_small_pool().values()
    ]
    plain = make_search(metric, 10).fit(X, y)
    expected = {
        "10-fold": plain,
        "10-fold, then threshold": tuned[plain.best_index_],
        "threshold, then 10-fold": max(tuned, key=lambda model: model.best_score_),
    }
    for method, model in expected.items():
        np.testing.assert_array_equal(
            REFERENCE_METHODS[method](ReferenceMethods(draw), metric).labels, model.predict(X_new)
        )


def make_fast_scorer(metric):
    """The same scores as SCORING's, without the slow checks of the input."""

    def compute_score(y, labels):
        return float(metrics.compute_score(metric, y, labels, 2))

    return reference.make_scorer(compute_score, greater_is_better=metric != "cost")


@pytest.mark.parametrize("k", [2, 3])
def test_stacking_equals_scikit_learns(k):
    X, y, X_new, draw = make_case(k)

    def compute_log_odds(columns):
        of_svm = np.repeat([False, True, False], 1 if k == 2 else k)
        p = columns.clip(0.01, 0.99)
        return np.where(of_svm, columns, np.log(p / (1 - p)))

    def fit_stacking(final_estimator):
        members = [(str(c), model) for c, model in enumerate(make_small_pool().values())]
        final_estimator = make_pipeline(
            FunctionTransformer(compute_log_odds), StandardScaler(), final_estimator
        )
        return StackingClassifier(members, final_estimator, cv=make_cv()).fit(X, y)

    logistic = LogisticRegression(max_iter=1000)
    grid = {"alpha": [1 / C for C in STACKING_C]}
    real = fit_stacking(GridSearchCV(logistic, grid, scoring="neg_log_loss", cv=make_cv()))
    methods = ReferenceMethods(draw)
    actual = REFERENCE_METHODS["stacking, threshold"](methods, "log loss")
    np.testing.assert_allclose(actual.probabilities, real.predict_proba(X_new), atol=1e-3)

    best = real.final_estimator_[-1].best_estimator_
    expected = {("class weights", "F1"): clone(best).set_params(class_weight="balanced")}
    if k == 2:
        expected["class weights", "cost"] = clone(best).set_params(class_weight={0: 1, 1: 5})
        expected["threshold", "F1"] = TunedThresholdClassifierCV(
            best, scoring=make_fast_scorer("F1"), cv=make_cv()
        )
    for (variant, metric), final_estimator in expected.items():
        actual = REFERENCE_METHODS[f"stacking, {variant}"](methods, metric)
        np.testing.assert_array_equal(actual.labels, fit_stacking(final_estimator).predict(X_new))


def test_greedy_selection_mixes_two_candidates_whose_errors_differ():
    y = np.ones(4, int)
    of_class_1 = np.array([[0.9, 0.9, 0.3, 0.3], [0.3, 0.3, 0.9, 0.9], [0.2, 0.2, 0.2, 0.2]])
    probabilities = np.stack([1 - of_class_1, of_class_1], axis=-1)
    for metric in "accuracy", "log loss":
        assert greedy.select_weights(probabilities, y, metric).tolist() == [0.5, 0.5, 0]


def test_the_greedy_threshold_is_the_best_one_nearest_to_a_half():
    actual = greedy.tune_threshold(np.array([0.05, 0.1, 0.2345, 0.4]), np.array([0, 0, 1, 1]), "F1")
    assert actual == pytest.approx(0.234)


def test_the_confidence_set_treats_identical_candidates_alike():
    draw = make_case()[3]
    y = draw["y"][draw["5-fold rows"]]
    good, bad = np.where(np.arange(N) < 10, 1 - y, y), np.where(np.arange(N) < 60, 1 - y, y)
    for labels, expected in [
        ([good, bad, good], [True, False, True]),
        ([bad, bad, good], [False, False, True]),
        ([bad, bad, bad], [True, True, True]),
    ]:
        methods = ReferenceMethods(draw | {"5-fold labels": np.array(labels)})
        assert methods.find_confidence_set("5-fold").tolist() == expected


@pytest.mark.parametrize("k", [2, 3])
def test_no_method_reads_the_new_classes_or_uses_a_failed_candidate(k):
    draw = {key: value.copy() for key, value in make_case(k)[3].items() if key != "y new"}
    for design in "5-fold", "10-fold":
        draw[f"{design} failed"][0, 0] = True
    by_candidate = ("labels", "scores", "failed", "methods")
    others = {key: v[1:] if key.endswith(by_candidate) else v for key, v in draw.items()}
    with_failure, without = ReferenceMethods(draw), ReferenceMethods(others)
    for metric in metrics.list_metrics(k):
        for method in REFERENCE_METHODS.values():
            np.testing.assert_equal(method(with_failure, metric), method(without, metric))


def test_the_scores_are_those_of_the_refitted_selection():
    X, y, X_new, draw = make_case()
    scores, m = reference_scores.score_reference_methods(draw), metrics.METRICS.index("AUC")
    real = make_search("AUC", 5).fit(X, y)
    expected = pytest.approx(real.score(X_new, draw["y new"]))
    assert scores["methods"][list(REFERENCE_METHODS).index("5-fold"), m] == expected
    assert scores["candidates"][scores["5-fold selection"][m], m] == expected
