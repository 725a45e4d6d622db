"""Inputs on which a plausible shortcut gives a wrong score."""

import numpy as np
import pytest
from sklearn import metrics
from sklearn.datasets import make_classification
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.model_selection import (
    LeaveOneGroupOut,
    LeaveOneOut,
    StratifiedKFold,
    cross_val_predict,
    cross_val_score,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC

from vrsel import VarianceRegularizedSelector, compare, evaluate

CV = StratifiedKFold(5, shuffle=True, random_state=0)
LDA = {"LDA": LinearDiscriminantAnalysis()}


def draw_sample(row_count, seed, prevalence=0.3):
    rng = np.random.default_rng(seed)
    y = (rng.random(row_count) < prevalence).astype(int)
    return rng.normal(size=(row_count, 5)) + 0.8 * y[:, None], y


def test_the_auc_ranks_decisions_and_not_saturated_probabilities():
    X, y = draw_sample(400, 0)
    model = SGDClassifier(loss="modified_huber", random_state=0)
    names = "roc_auc", "roc_auc_ovr"  # the second one reads probabilities
    expected = [cross_val_score(model, X, y, cv=CV, scoring=name).mean() for name in names]
    table = compare({"sgd": model}, X, y, cv=CV, scoring=names).table
    assert expected[0] - expected[1] > 0.03
    assert table.loc["sgd", list(names)].tolist() == pytest.approx(expected)


def compute_utility(y_true, y_pred):
    return np.mean(np.where(y_true == y_pred, 1, np.where(y_true == 1, -20, -5)))


def compute_correlation(y_true, y_proba):
    return np.corrcoef(y_true, y_proba)[0, 1]


@pytest.mark.parametrize(
    "scoring",
    [
        "positive_likelihood_ratio",
        metrics.make_scorer(compute_utility),
        metrics.make_scorer(compute_correlation, response_method="predict_proba"),
    ],
)
def test_no_range_sign_or_scale_is_assumed(scoring):
    X, y = draw_sample(600, 0)
    result = compare(LDA, X, y, scoring=scoring, random_state=0)
    expected = metrics.get_scorer(scoring)(result.refit(), *draw_sample(50_000, 1))
    _, low, high = result.performance().iloc[0]
    assert low <= expected <= high
    assert not any("perfect" in note for note in result.notes)


def test_average_precision_never_ranks_the_scores_of_different_fits_together():
    X, y = draw_sample(202, 0)
    model = LogisticRegression()
    model.set_params(**({"alpha": 1e4} if "alpha" in model.get_params() else {"C": 1e-4}))
    result = compare({"a": model}, X, y, scoring="average_precision", random_state=0)
    expected = metrics.get_scorer("average_precision")(result.refit(), *draw_sample(20_000, 1))
    assert result.performance().iloc[0, 0] == pytest.approx(expected, abs=0.08)


def test_f1_under_leave_one_out_does_not_pick_the_constant_rule():
    X, y = draw_sample(40, 0)
    candidates = {"always 1": DummyClassifier(strategy="constant", constant=1), **LDA}
    selector = VarianceRegularizedSelector(candidates, scoring="f1", cv=LeaveOneOut()).fit(X, y)
    predictions = [cross_val_predict(c, X, y, cv=LeaveOneOut()) for c in candidates.values()]
    expected = [1 - metrics.f1_score(y, y_pred) for y_pred in predictions]
    assert selector.errors_.mean.tolist() == pytest.approx(expected)
    assert selector.best_name_ == "LDA"


def test_a_test_split_without_weight_counts_for_nothing():
    X, y = draw_sample(120, 0)
    site = np.arange(120) // 20
    params, options = (
        {"sample_weight": 1.0 * (site != 2)},
        {"groups": site, "cv": LeaveOneGroupOut()},
    )
    y_pred = cross_val_predict(GaussianNB(), X, y, params=params, **options)
    result = compare({"a": GaussianNB()}, X, y, **params, **options)
    assert result.table.iloc[0, 0] == pytest.approx(metrics.accuracy_score(y, y_pred, **params))


@pytest.mark.parametrize("scoring", ["jaccard", "average_precision", "positive_likelihood_ratio"])
def test_pos_label_is_used(scoring):
    X, y = make_classification(300, 6, weights=[0.3], flip_y=0.3, random_state=0)
    splits = list(CV.split(X, y))
    expected = cross_val_score(GaussianNB(), X, 1 - y, cv=splits, scoring=scoring).mean()
    result = compare({"a": GaussianNB()}, X, y, cv=splits, scoring=scoring, pos_label=0)
    errors = evaluate({"a": GaussianNB()}, X, y, cv=splits, scoring=scoring, pos_label=0)
    assert result.table.iloc[0, 0] == pytest.approx(expected)
    assert errors.mean["a"] == pytest.approx(result.errors.mean["a"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scoring": "accuracy", "pos_label": 0}, "takes no pos_label=0"),
        ({"scoring": "calibration_slope"}, "cannot choose a candidate"),
        ({"scoring": "auc"}, "scoring='auc' is not a known metric"),
        (
            {"scoring": "log_loss"},
            "'log_loss' requires predict_proba, which candidate 'svm' does not",
        ),
    ],
)
def test_a_metric_that_cannot_serve_is_refused_by_name(options, message):
    with pytest.raises(ValueError, match=message):
        evaluate({"svm": SVC()}, *draw_sample(60, 0), **options)


def test_a_candidate_with_constant_probabilities_has_no_calibration_slope():
    candidates, scoring = {"constant": DummyClassifier(), **LDA}, ["roc_auc", "calibration_slope"]
    result = compare(candidates, *draw_sample(150, 0), scoring=scoring, random_state=0)
    assert result.table["calibration_slope"].dropna().index.tolist() == ["LDA"]
    assert result.performance(of="constant").loc["calibration_slope"].isna().all()


@pytest.mark.parametrize("order", [1, -1], ids=["named first", "custom first"])
def test_subgroups_take_named_and_custom_metrics_together(order):
    def compute_brier_score(y_true, y_proba):
        return np.mean((y_true - y_proba) ** 2)

    options = {"response_method": "predict_proba", "greater_is_better": False}
    scoring = ["brier_score", metrics.make_scorer(compute_brier_score, **options)][::order]
    X, y = draw_sample(300, 0)
    result = compare({"bayes": GaussianNB(), **LDA}, X, y, scoring=scoring, random_state=0)
    estimates = result.performance(by=X[:, 0] > 0.2)["estimate"].unstack()
    assert estimates["loss"].tolist() == pytest.approx(estimates["brier_score"].tolist(), abs=0.002)
