"""Every scorer, through every entry point, against scikit-learn and under changes of no effect."""

import warnings
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.datasets import make_classification
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import (
    GroupKFold,
    LeaveOneGroupOut,
    LeaveOneOut,
    ShuffleSplit,
    StratifiedKFold,
    TimeSeriesSplit,
    cross_val_predict,
)
from sklearn.naive_bayes import GaussianNB

from vrsel import CommitteeClassifier, VarianceRegularizedSelector, compare, evaluate

ROW_COUNT = 150
GROUPS = np.repeat(np.arange(6), [40, 30, 25, 20, 20, 15])
WEIGHTS = np.random.default_rng(0).uniform(0.2, 3, ROW_COUNT)
SPLITTERS = [
    StratifiedKFold(3),
    GroupKFold(3),
    ShuffleSplit(2, test_size=0.4, random_state=0),
    TimeSeriesSplit(2),
]
LABEL_TYPES = [np.array([0, 1, 2]), np.array(["a", "b", "c"]), np.array([1.0, 2.0, 3.0])]


def compute_profit(y_true, y_pred, sample_weight=None):
    return np.average(np.where(y_true == y_pred, 3.0, -20.0), weights=sample_weight)


def compute_confidence(y_true, y_proba, sample_weight=None):
    return np.average(y_proba.reshape(len(y_true), -1).max(axis=1), weights=sample_weight)


def score_agreement(model, X, y, sample_weight=None):
    return np.average((model.predict(X) == y) * X[:, 0] ** 2, weights=sample_weight)


SCORERS = {name: name for name in metrics.get_scorer_names()} | {
    "profit": metrics.make_scorer(compute_profit),
    "profit as a loss": metrics.make_scorer(compute_profit, greater_is_better=False),
    "confidence": metrics.make_scorer(compute_confidence, response_method="predict_proba"),
    "function of X": score_agreement,
    "F2": metrics.make_scorer(metrics.fbeta_score, beta=2, average="macro"),
    "partial AUC": metrics.make_scorer(
        metrics.roc_auc_score, max_fpr=0.3, response_method="predict_proba"
    ),
    "AUC of labels": metrics.make_scorer(metrics.roc_auc_score),
    "mistake count": metrics.make_scorer(
        metrics.zero_one_loss, normalize=False, greater_is_better=False
    ),
    "adjusted": metrics.make_scorer(metrics.balanced_accuracy_score, adjusted=True),
    "quadratic kappa": metrics.make_scorer(metrics.cohen_kappa_score, weights="quadratic"),
}


def make_data(class_count, seed=0):
    options = {"n_informative": 3, "n_redundant": 0, "flip_y": 0.2, "class_sep": 0.8}
    return make_classification(ROW_COUNT, 4, n_classes=class_count, random_state=seed, **options)


def score_with_scikit_learn(scoring, X, y, splits, weights):
    """Return the score of naive Bayes on each split, or None where scikit-learn has none."""
    scorer, scores = metrics.get_scorer(scoring), []
    for train, test in splits:
        params = [{} if weights is None else {"sample_weight": weights[r]} for r in (train, test)]
        model = GaussianNB().fit(X[train], y[train], **params[0])
        try:
            with warnings.catch_warnings(action="error"):
                scores.append(scorer(model, X[test], y[test], **params[1]))
        except ValueError, TypeError, UserWarning:
            return None
    return np.array(scores)


@pytest.mark.parametrize("name", SCORERS)
def test_every_entry_point_gives_scikit_learns_value(name):
    scoring, rng = SCORERS[name], np.random.default_rng(list(name.encode()))
    for class_count, has_weights in product((2, 3), (False, True)):
        X, y = make_data(class_count, int(rng.integers(100)))
        cv = SPLITTERS[rng.integers(len(SPLITTERS))]
        groups = GROUPS if isinstance(cv, GroupKFold) else None
        weights = WEIGHTS if has_weights else None
        y = y + 1 if "deviance" in name else y
        expected = score_with_scikit_learn(scoring, X, y, list(cv.split(X, y, groups)), weights)
        if name.endswith("_samples"):  # these are for several labels in a row
            with pytest.raises(ValueError, match="does not suit y"):
                evaluate({"a": GaussianNB()}, X, y, scoring=scoring)
        if expected is None:
            assert class_count == 3 or has_weights or name.endswith("_samples") or "top_k" in name
            continue
        candidates, options = {"a": GaussianNB()}, {"cv": cv, "scoring": scoring}
        metadata = {"groups": groups, "sample_weight": weights}
        errors = evaluate(candidates, X, y, **options, **metadata).table.loc["a"].to_numpy()
        assert np.allclose(errors, 1 - expected) or np.allclose(errors, -expected)
        for race in (False, True):
            selector = VarianceRegularizedSelector(candidates, race=race, **options)
            actual = selector.fit(X, y, **metadata).errors_.table.loc["a"].dropna()
            assert len(actual) > 1 and actual.tolist() == pytest.approx(errors[actual.index])
        scorer = metrics.get_scorer(scoring)
        assert selector.score(X, y) == pytest.approx(scorer(selector.best_estimator_, X, y))
        result = compare(candidates, X, y, **options, **metadata)
        assert result.errors.table.loc["a"].tolist() == pytest.approx(errors)
        is_loss = name.startswith("neg_") or "greater_is_better=False" in repr(scoring)
        assert result.table.iloc[0, 0] == pytest.approx(expected.mean() * (-1 if is_loss else 1))


@pytest.mark.parametrize(
    "scoring",
    ["f1", "roc_auc", "log_loss", "brier_score", "cohen_kappa", "jaccard", SCORERS["profit"]],
)
def test_the_committee_gives_its_members_the_errors_of_evaluate(scoring):
    X, y = make_data(2)
    candidates, options = {"a": GaussianNB()}, {"cv": SPLITTERS[0], "scoring": scoring}
    actual = CommitteeClassifier(candidates, **options).fit(X, y).errors_.table
    pd.testing.assert_frame_equal(actual, evaluate(candidates, X, y, **options).table)


CLASS_METRICS = ["f1", "jaccard", "specificity", "average_precision", "positive_likelihood_ratio"]
OTHER_METRICS = ["accuracy", "balanced_accuracy", "matthews_corrcoef", "roc_auc", "f1_weighted"]
CANDIDATES = {"bayes": GaussianNB(), "ridge": RidgeClassifier(alpha=1e-9)}
ONE_CLASS_GROUPS = np.arange(ROW_COUNT) // 30 + 5 * make_data(2)[1] * (np.arange(ROW_COUNT) < 30)


@pytest.mark.parametrize("cv", [None, 4, LeaveOneGroupOut()], ids=str)
@pytest.mark.parametrize("scoring", CLASS_METRICS + OTHER_METRICS)
def test_what_should_change_nothing_changes_nothing(scoring, cv):
    X, y = make_data(2)
    groups = ONE_CLASS_GROUPS if isinstance(cv, LeaveOneGroupOut) else None

    def get_result(candidates=CANDIDATES, labels=(0, 1), scale=1, scorings=(scoring,)):
        result = compare(
            candidates,
            X,
            np.array(labels)[y],
            scoring=list(scorings),
            pos_label=labels[1],
            cv=cv,
            groups=groups,
            sample_weight=scale * WEIGHTS,
            random_state=0,
        )
        scores = result.table.loc[list(CANDIDATES), [scoring, "gap low", "gap high", "contender"]]
        return np.r_[scores.to_numpy(float).ravel(), result.performance().loc[scoring]]

    expected = get_result()
    variants = [
        {"labels": ("well", "ill")},
        {"labels": (2.0, 1.0)},
        {"scale": 1000},
        {"candidates": dict(reversed(CANDIDATES.items()))},
        {"scorings": (scoring, SCORERS["profit"], "cohen_kappa")},
    ]
    for variant in variants:
        np.testing.assert_allclose(get_result(**variant), expected, atol=1e-6, err_msg=str(variant))


@pytest.mark.parametrize(
    ("name", "twin"),
    [
        ("accuracy", metrics.make_scorer(metrics.accuracy_score)),
        ("f1", metrics.make_scorer(metrics.f1_score)),
        ("specificity", metrics.make_scorer(metrics.recall_score, pos_label=0)),
        ("cohen_kappa", metrics.make_scorer(metrics.cohen_kappa_score)),
        ("roc_auc", metrics.make_scorer(metrics.roc_auc_score, response_method="predict_proba")),
        ("log_loss", metrics.get_scorer("neg_log_loss")),
    ],
)
def test_a_name_equals_its_twin(name, twin):
    X, y = make_data(2)
    for cv in (None, LeaveOneGroupOut()):
        options = {
            "cv": cv,
            "groups": ONE_CLASS_GROUPS,
            "sample_weight": WEIGHTS,
            "random_state": 0,
        }
        named, made = (
            compare({"a": GaussianNB()}, X, y, scoring=s, **options) for s in (name, twin)
        )
        assert made.table.iloc[0, 0] == pytest.approx(named.table.iloc[0, 0])
        assert made.errors.table.to_numpy() == pytest.approx(named.errors.table.to_numpy())
        assert made.performance().iloc[0, 0] == pytest.approx(named.performance().iloc[0, 0])


@pytest.mark.parametrize("labels", LABEL_TYPES, ids=lambda labels: labels.dtype.name)
@pytest.mark.parametrize(
    ("scoring", "function", "method"),
    [
        ("accuracy", metrics.accuracy_score, "predict"),
        ("balanced_accuracy", metrics.balanced_accuracy_score, "predict"),
        ("matthews_corrcoef", metrics.matthews_corrcoef, "predict"),
        ("log_loss", metrics.log_loss, "predict_proba"),
        ("brier_score", metrics.brier_score_loss, "predict_proba"),
        (SCORERS["profit"], compute_profit, "predict"),
    ],
)
def test_leave_one_out_pools_the_predictions_with_their_weights(scoring, function, method, labels):
    X, y = (part[:30] for part in make_data(2))
    weights = np.where(y == 1, 6.0, 1.0)
    params = {"sample_weight": weights}
    response = cross_val_predict(GaussianNB(), X, y, cv=LeaveOneOut(), params=params, method=method)
    expected = function(y, response, **params)
    options = {"cv": LeaveOneOut(), "scoring": scoring, **params}
    result = compare({"a": GaussianNB()}, X, labels[y], **options)
    assert result.table.iloc[0, 0] == pytest.approx(expected)
    error = evaluate({"a": GaussianNB()}, X, labels[y], **options).mean["a"]
    assert error == pytest.approx(result.errors.mean["a"])
    assert np.isclose(error, [1 - expected, -expected, expected]).any()


def test_one_weight_for_each_site_reaches_the_score():
    X, y = make_data(2)
    weights, cv = np.array([1, 1, 1, 1, 2, 9.0])[GROUPS], LeaveOneGroupOut()
    params = {"sample_weight": weights}
    y_pred = cross_val_predict(GaussianNB(), X, y, groups=GROUPS, cv=cv, params=params)
    errors = evaluate({"a": GaussianNB()}, X, y, groups=GROUPS, cv=cv, **params)
    assert 1 - errors.mean["a"] == pytest.approx(metrics.accuracy_score(y, y_pred, **params))


@pytest.mark.parametrize("run", [evaluate, compare])
@pytest.mark.parametrize("scoring", ["roc_auc", "average_precision", SCORERS["partial AUC"]])
def test_a_ranking_metric_without_a_pair_to_rank_is_refused(run, scoring, monkeypatch):
    monkeypatch.setattr(GaussianNB, "fit", lambda *_, **__: pytest.fail("a fit was started"))
    with pytest.raises(ValueError, match=r"scoring=.* no test split of cv=LeaveOneOut"):
        run({"a": GaussianNB()}, *make_data(2), cv=LeaveOneOut(), scoring=scoring)
