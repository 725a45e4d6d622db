"""Scorers: their units, their mistakes, and classes that a split lacks."""

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, log_loss, make_scorer, recall_score, roc_auc_score
from sklearn.model_selection import GridSearchCV, TunedThresholdClassifierCV, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from vrsel import BlockedCV, VarianceRegularizedSelector, evaluate, refit_rule

X, Y = make_classification(200, 5, weights=[0.7], random_state=0)
CV = BlockedCV(random_state=0)
POOL = {"guess": DummyClassifier(), "logistic": LogisticRegression()}
rare_classes_allowed = pytest.mark.filterwarnings("ignore:Too few rows or groups")


def compute_cost(y, labels, unit=1):
    return unit * np.mean((y != labels) * np.where(y == 1, 1000, 200))


@pytest.mark.parametrize("unit", [1e-6, 1, 1e3])
def test_a_scorers_unit_changes_no_default_choice(unit):
    scorer = make_scorer(compute_cost, greater_is_better=False, unit=unit)
    model = VarianceRegularizedSelector(POOL, scoring=scorer, random_state=0).fit(X, Y)
    assert (model.best_name_, model.lam_) == ("logistic", 0)
    grid = {"dummyclassifier": list(POOL.values())}
    search = GridSearchCV(make_pipeline(POOL["guess"]), grid, scoring=scorer, refit=refit_rule())
    assert search.fit(X, Y).best_index_ == 1


@pytest.mark.parametrize("scoring", [None, "accuracy"])
def test_the_default_penalty_belongs_to_the_0_1_error(scoring):
    assert VarianceRegularizedSelector(POOL, scoring=scoring).fit(X, Y).lam_ == 1


@pytest.mark.parametrize(
    ("scoring", "best"),
    [
        (lambda model, X, y: -compute_cost(y, model.predict(X)), 0),
        (
            lambda model, X, y: (
                -compute_cost(y, model.predict(X)) - len(model.get_params()) * model.n_features_in_
            ),
            0,
        ),
        (lambda model, X, y: 500 - compute_cost(y, model.predict(X)), 0),
        (lambda model, X, y: recall_score(y, model.predict(X)), 0),  # its range is unknown
        (make_scorer(recall_score), 1),
        (make_scorer(log_loss, greater_is_better=False, response_method="predict_proba"), 0),
    ],
)
def test_errors_are_in_the_scorers_own_units(scoring, best):
    for name, model in POOL.items():  # alone, the guess has a recall of 0 on every split
        expected = best - cross_val_score(model, X, Y, cv=CV, scoring=scoring)
        errors = evaluate({name: model}, X, Y, cv=CV, scoring=scoring)
        assert errors.table.loc[name].tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("scoring", "y", "message"),
    [
        (f1_score, Y, r"make_scorer\(f1_score\)"),
        (compute_cost, Y, r"make_scorer\(compute_cost\), with greater_is_better=False"),
        ("recall", np.array(["no", "yes"])[Y], "pos_label='yes'"),
        (make_scorer(f1_score), np.array(["no", "yes"])[Y], "pos_label='yes'"),
        ("f1", np.arange(200) % 3, r"'f1' is about one class of \[0, 1, 2\].*'f1_macro'"),
    ],
)
def test_a_scorer_that_cannot_work_is_refused_before_any_fit(scoring, y, message, monkeypatch):
    monkeypatch.setattr(GaussianNB, "fit", lambda *_, **__: pytest.fail("a fit was started"))
    with pytest.raises((TypeError, ValueError), match=message):
        evaluate({"a": GaussianNB()}, X, y, scoring=scoring)


RARE_Y = np.repeat(range(5), [30, 30, 30, 2, 2])
RARE_X = np.eye(5)[RARE_Y] * 2 + np.random.default_rng(0).normal(size=(94, 5))


@rare_classes_allowed
@pytest.mark.parametrize("names", ["abcde", "bcdae", "dbcea"])
def test_probabilities_line_up_with_all_the_classes(names):
    log_losses, class_aucs = [], {k: [] for k in range(5)}
    for train, test in CV.split(RARE_X, RARE_Y):
        model = LogisticRegression().fit(RARE_X[train], RARE_Y[train])
        p, y = np.zeros((len(test), 5)), RARE_Y[test]
        p[:, model.classes_] = model.predict_proba(RARE_X[test])
        log_losses.append(log_loss(y, p, labels=range(5)))
        for k in set(y):
            class_aucs[k].append((roc_auc_score(y == k, p[:, k]), len(test)))
    data = {"a": LogisticRegression()}, RARE_X, np.array(list(names))[RARE_Y]
    errors = evaluate(*data, cv=CV, scoring="neg_log_loss")
    assert errors.table.loc["a"].tolist() == pytest.approx(log_losses)
    # Every class counts equally, also one that some splits lack.
    auc = np.mean(
        [np.average(aucs, weights=sizes) for aucs, sizes in map(np.transpose, class_aucs.values())]
    )
    assert evaluate(*data, cv=CV, scoring="roc_auc_ovr").mean["a"] == pytest.approx(1 - auc)


@rare_classes_allowed
def test_xgboost_is_fitted_on_a_half_that_lacks_a_class():
    xgboost = pytest.importorskip("xgboost", reason="It has no CPU-only build for macOS.")
    y = np.array([0, 2, 4, 1, 3])[RARE_Y]
    pool = {"a": make_pipeline(StandardScaler(), xgboost.XGBClassifier(n_estimators=5, n_jobs=1))}
    assert evaluate(pool, RARE_X, y, cv=CV, error_score="raise").mean["a"] < 0.35


@rare_classes_allowed
def test_class_weights_keep_their_meaning_on_such_a_half():
    y = np.array([0, 2, 4, 1, 3])[RARE_Y]
    pool = {"a": LogisticRegression(class_weight={0: 1, 1: 1, 2: 1e4, 3: 1})}
    scoring = make_scorer(lambda y, labels: np.mean(labels[y == 2] == 2))
    assert evaluate(pool, RARE_X, y, cv=CV, scoring=scoring, error_score="raise").mean["a"] < 0.05


def test_weights_reach_the_classifier_inside_a_search_or_are_refused_by_name():
    y, weights = np.repeat([0, 1], [150, 50]), np.repeat([1, 9], [150, 50])
    search = GridSearchCV(make_pipeline(StandardScaler(), DummyClassifier()), {}, cv=2)
    errors = evaluate({"a": search}, X, y, sample_weight=weights, error_score="raise")
    assert errors.mean["a"] == pytest.approx(0.25, abs=0.01)
    search = GridSearchCV(make_pipeline(KNeighborsClassifier()), {})
    cause = r"'mine' cannot take sample_weight.*KNeighborsClassifier\.fit"
    with pytest.raises(TypeError, match=cause):
        evaluate({"mine": search}, X, y, sample_weight=weights)


@pytest.mark.parametrize("method", ["auto", "decision_function"])
def test_a_threshold_tuner_round_a_mixed_selector(method):
    pool = {"logistic": LogisticRegression(), "SVM": SVC(), "k-NN": KNeighborsClassifier()}
    selector = VarianceRegularizedSelector(pool, random_state=0)
    tuned = TunedThresholdClassifierCV(selector, response_method=method, cv=3).fit(X, Y)
    assert recall_score(Y, tuned.predict(X), average="macro") > 0.8
