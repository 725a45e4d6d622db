"""`refit_rule` inside scikit-learn's searches."""

import pickle

import numpy as np
import pytest
from scipy import stats
from sklearn.base import clone
from sklearn.datasets import load_iris, make_classification
from sklearn.exceptions import FitFailedWarning
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

from vrsel import BlockedCV, evaluate, refit_rule

X, Y = make_classification(80, 4, n_redundant=0, flip_y=0.3, random_state=0)
CV = BlockedCV(random_state=0)
GRID = {"n_neighbors": [1, 7, 40]}


def make_cv_results(*errors, **others):
    """Return a search's `cv_results_` for these fold errors."""
    scores = {f"split{i}_test_score": 1 - e for i, e in enumerate(np.transpose(errors))}
    return scores | {"params": [{"k": k} for k in range(len(errors))]} | others


@pytest.mark.parametrize(
    ("lam", "penalty", "winner"),
    [(7.9, "variance", 0), (8.1, "variance", 1), (0.39, "std", 0), (0.41, np.sqrt, 1)],
)
def test_the_rule_by_hand(lam, penalty, winner):
    assert refit_rule(lam, penalty)(make_cv_results([0.05, 0.15] * 3, [0.12] * 6)) == winner


@pytest.mark.parametrize("scoring", ["accuracy", "neg_brier_score"])
def test_a_grid_search_picks_what_evaluate_does(scoring):
    candidates = {str(k): KNeighborsClassifier(k) for k in GRID["n_neighbors"]}
    errors, picks = evaluate(candidates, X, Y, cv=CV, scoring=scoring), []
    for lam in (0, 100):
        rule = refit_rule(lam, "std")
        search = GridSearchCV(KNeighborsClassifier(), GRID, cv=CV, scoring=scoring, refit=rule)
        search = pickle.loads(pickle.dumps(clone(search))).fit(X, Y)
        picks.append(str(search.best_estimator_.n_neighbors))
    assert picks == [errors.select(0), errors.select(100, "std")] and picks[0] != picks[1]


def test_a_randomized_search_with_several_scorers():
    scoring = {"auc": "roc_auc", "auc (f1)": "f1"}
    space = {"var_smoothing": stats.loguniform(0.01, 100)}
    search = RandomizedSearchCV(GaussianNB(), space, n_iter=4, cv=CV, scoring=scoring)
    search.set_params(random_state=0, refit=refit_rule(2, "std", metric="auc (f1)")).fit(X, Y)
    table = search.cv_results_
    best = {m: np.argmax(table[f"mean_test_{m}"] - 2 * table[f"std_test_{m}"]) for m in scoring}
    assert search.best_index_ == best["auc (f1)"]
    assert refit_rule(2, "std", metric="auc")(table) == best["auc"] != search.best_index_
    with pytest.raises(ValueError, match=r"metric=.*\['auc', 'auc \(f1\)'\]"):
        refit_rule(2)(table)


@pytest.mark.filterwarnings("ignore:Scoring failed", "ignore:One or more")
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_500_neighbours_on_iris(n_jobs):
    grid = {"n_neighbors": [500, 5]}
    search = GridSearchCV(KNeighborsClassifier(), grid, cv=CV, refit=refit_rule(1), n_jobs=n_jobs)
    with pytest.warns(FitFailedWarning, match="'n_neighbors': 500} failed on 6 of 6") as caught:
        search.fit(*load_iris(return_X_y=True))
    assert sum(w.category is FitFailedWarning for w in caught) == 1
    assert search.best_params_ == {"n_neighbors": 5}


@pytest.mark.parametrize("failure", [np.nan, np.inf])
def test_one_failed_split_rules_a_setting_out(failure):
    with pytest.warns(FitFailedWarning, match="'k': 0} failed on 1 of 3"):
        assert refit_rule(1)(make_cv_results([0, 0, failure], [0.5] * 3)) == 1
    with pytest.raises(ValueError, match="Every candidate failed"):
        refit_rule(1)(make_cv_results([0, 0, failure], [failure, 0, 0]))


def test_mistakes_are_named():
    with pytest.raises(ValueError, match="lam must be"):
        refit_rule(-1)
    with pytest.raises(ValueError, match="penalty must be"):
        refit_rule(1, "sd")
    with pytest.raises(ValueError, match="at least 2 splits"):
        refit_rule(1)(make_cv_results([0.1], [0.2]))
