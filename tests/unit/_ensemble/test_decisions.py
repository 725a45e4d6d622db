"""The committee's decision rules, against hand-computed thresholds and exhaustive searches."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn import metrics
from sklearn.datasets import load_iris, make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

from vrsel import CommitteeClassifier

RNG = np.random.default_rng(1)
X = RNG.normal(size=(1500, 3))
Y = (RNG.random(1500) < expit(-4 + X @ [1.5, -1, 0.5])).astype(int)
LABELS = np.array(["well", "ill"])[Y]


def fit_committee(y=LABELS, **options):
    return CommitteeClassifier({"a": LogisticRegression()}, random_state=0, **options).fit(X, y)


def find_threshold(model):
    """Return the probability of "ill", or of class 1, above which that class is predicted."""
    gains = model.gains_ if 1 in model.classes_.tolist() else model.gains_[::-1, ::-1]
    false_positive_cost, false_negative_cost = gains[0, 0] - gains[0, 1], gains[1, 1] - gains[1, 0]
    return false_positive_cost / (false_positive_cost + false_negative_cost)


def test_the_metric_sets_the_theoretical_threshold_and_leaves_the_probabilities():
    default, f1 = fit_committee(), fit_committee(scoring="f1", pos_label="ill")
    balanced = fit_committee(scoring="balanced_accuracy")
    with_costs = fit_committee(costs={("ill", "well"): 5})
    assert find_threshold(default) == 0.5
    assert find_threshold(with_costs) == pytest.approx(1 / 6)
    assert find_threshold(balanced) == pytest.approx(Y.mean(), abs=0.005)
    f1_score = metrics.f1_score(LABELS, f1.predict(X), pos_label="ill")
    assert find_threshold(f1) == pytest.approx(f1_score / 2, abs=0.03)
    assert f1.score(X, LABELS) == pytest.approx(f1_score)
    is_predicted_ill = with_costs.predict(X) == "ill"
    assert np.array_equal(is_predicted_ill, default.predict_proba(X)[:, 0] > 1 / 6)
    row_costs = (is_predicted_ill != Y) * np.where(Y, 5, 1)
    assert with_costs.score(X, LABELS) == pytest.approx(-row_costs.mean())
    for model in f1, balanced, with_costs, fit_committee(scoring="roc_auc"):
        assert np.array_equal(model.predict_proba(X), default.predict_proba(X))


@pytest.mark.parametrize(
    "scoring",
    [
        *("matthews_corrcoef", "jaccard", "f1_macro", "f1_weighted", "f1_micro", "recall_macro"),
        make_scorer(metrics.cohen_kappa_score),
        make_scorer(metrics.fbeta_score, beta=3),
    ],
    ids=str,
)
def test_a_formulas_rule_maximizes_its_expected_value(scoring):
    model = fit_committee(Y, scoring=scoring)
    p, scorer = model.predict_proba(X)[:, 1], metrics.get_scorer(scoring)

    def compute_expected_score(threshold):
        cells = [np.sum(q * mask) for q in (1 - p, p) for mask in (p <= threshold, p > threshold)]
        return scorer._score_func([0, 0, 1, 1], [0, 1, 0, 1], sample_weight=cells, **scorer._kwargs)

    best_score = max(map(compute_expected_score, np.geomspace(0.01, 0.7, 25)))
    assert compute_expected_score(find_threshold(model)) > best_score - 0.002


@pytest.mark.parametrize("reduce", [np.mean, np.sum])
@pytest.mark.parametrize(
    ("false_negative_cost", "unit"), [(1e-4, 1), (5, 1e-9), (1e3, 1), (1e7, 9)]
)
def test_a_cost_scorer_has_the_exact_threshold_for_any_cost(false_negative_cost, unit, reduce):
    def compute_cost(y_true, y_pred):
        return unit * reduce(false_negative_cost * (y_true > y_pred) + (y_true < y_pred))

    model = fit_committee(Y, scoring=make_scorer(compute_cost, greater_is_better=False))
    assert find_threshold(model) == pytest.approx(1 / (1 + false_negative_cost), rel=1e-4)


def test_a_weighted_cost_scorer_has_the_exact_threshold():
    def compute_cost(y_true, y_pred, sample_weight=None):
        return np.average(7 * (y_true > y_pred) + (y_true < y_pred), weights=sample_weight)

    scorer = make_scorer(compute_cost, greater_is_better=False)
    model = CommitteeClassifier({"a": GaussianNB()}, scoring=scorer, random_state=0)
    model.fit(X, Y, sample_weight=1 + np.arange(1500) % 7)
    assert find_threshold(model) == pytest.approx(1 / 8)


def test_a_searched_threshold_does_not_depend_on_the_size_of_a_penalty():
    def compute_specificity(y_true, y_pred, penalty):
        return np.mean(y_pred[y_true == 0] == 0) - penalty * (y_pred[y_true == 1].mean() < 0.8)

    small, large = (
        fit_committee(Y, scoring=make_scorer(compute_specificity, penalty=penalty))
        for penalty in (1, 1e9)
    )
    assert find_threshold(small) == find_threshold(large)
    assert 0.8 < metrics.recall_score(Y, small.predict(X)) < 0.97


def test_thresholds_are_searched_for_each_of_three_classes():
    def compute_geometric_mean_recall(y_true, y_pred):
        return np.prod([np.mean(y_pred[y_true == label] == label) for label in range(3)]) ** (1 / 3)

    X, y = make_classification(
        1500, 6, n_informative=4, n_classes=3, weights=[0.8, 0.15], random_state=0
    )
    scores = []
    for scoring in None, make_scorer(compute_geometric_mean_recall):
        model = CommitteeClassifier({"a": GaussianNB()}, scoring=scoring, random_state=0)
        y_pred = model.fit(X[:600], y[:600]).predict(X[600:])
        scores.append(compute_geometric_mean_recall(y[600:], y_pred))
    assert scores[1] > scores[0] + 0.05


def test_costs_for_three_classes_give_the_least_expected_cost():
    X, y = load_iris(return_X_y=True)
    costs = {(2, 1): 30, (1, 2): 0.5, (0, 0): -1}
    model = CommitteeClassifier({"a": GaussianNB()}, costs=costs, random_state=0)
    y_proba = model.fit(X, y).predict_proba(X)
    expected = (y_proba @ [[-1, 1, 1], [1, 0, 0.5], [1, 30, 0]]).argmin(axis=1)
    assert model.predict(X).tolist() == expected.tolist() != y_proba.argmax(axis=1).tolist()


@pytest.mark.parametrize(
    "scoring", ["log_loss", "brier_score", "average_precision", "calibration_slope"]
)
def test_a_metric_of_scores_leaves_the_most_probable_class(scoring):
    model = fit_committee(Y, scoring=scoring)
    assert find_threshold(model) == 0.5
    assert np.isfinite(model.score(X, Y))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *(
            ({"scoring": name, "pos_label": "ill"}, f"scoring='{name}'.*'balanced_accuracy'")
            for name in [
                *("recall", "precision", "sensitivity", "specificity", "positive_predictive_value"),
                *("negative_predictive_value", "positive_likelihood_ratio"),
            ]
        ),
        ({"scoring": "f1"}, "pos_label="),
        ({"scoring": "f1", "pos_label": "ill", "costs": {("ill", "well"): 5}}, "either scoring or"),
        ({"costs": {("sick", "well"): 5}}, r"from \['ill', 'well'\]; got \('sick'"),
        ({"costs": {("ill", "well"): np.nan}}, "finite number"),
        ({"costs": [[0, 5], [1, 0]]}, "must be a dict"),
    ],
)
def test_an_invalid_objective_is_refused_before_any_fit(options, message, monkeypatch):
    monkeypatch.setattr(LogisticRegression, "fit", lambda *_: pytest.fail("a fit was started"))
    with pytest.raises((TypeError, ValueError), match=message):
        fit_committee(**options)


class LowThresholdNeighbors(KNeighborsClassifier):
    def predict(self, X):
        return self.classes_[1 * (self.predict_proba(X)[:, 1] > 0.05)]


@pytest.mark.parametrize(
    "member",
    [FixedThresholdClassifier(LogisticRegression(), threshold=0.05), LowThresholdNeighbors(30)],
)
def test_a_member_with_its_own_threshold_needs_an_objective(member):
    model = CommitteeClassifier({"bayes": GaussianNB(), "tuned": member}, random_state=0)
    with pytest.raises(ValueError, match=r"'tuned' has a decision threshold.*scoring="):
        model.fit(X, Y)
    model.set_params(scoring="balanced_accuracy").fit(X, Y)
    assert metrics.recall_score(Y, model.predict(X)) > 0.7
