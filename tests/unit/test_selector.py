"""The selector as a scikit-learn estimator."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import FitFailedWarning, NotFittedError, UnsetMetadataPassedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import accuracy_score, log_loss, make_scorer
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score, cross_validate
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from vrsel import BlockedCV, VarianceRegularizedSelector, evaluate

X, Y = make_classification(60, 4, n_redundant=0, flip_y=0.1, random_state=0)
FRAME = pd.DataFrame(X, range(60, 0, -1), list("abcd"))
CANDIDATES = {"guess": DummyClassifier(), "bayes": GaussianNB()}


def make_selector(candidates=CANDIDATES, **options):
    return VarianceRegularizedSelector(candidates, **{"lam": 1.0, "random_state": 0} | options)


@parametrize_with_checks(
    [
        make_selector(
            {"stump": DecisionTreeClassifier(max_depth=1), "tree": DecisionTreeClassifier()}
        )
    ]
)
@pytest.mark.filterwarnings("ignore:Too few rows or groups")
@pytest.mark.filterwarnings("ignore:divide by zero encountered in log::sklearn.tree._classes")
def test_scikit_learns_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # without it, one check skips itself
    check(estimator)


@pytest.mark.parametrize(("lam", "winner"), [(0, "bayes"), (1000, "guess")])
def test_the_criterions_pick_is_refitted_on_every_row(lam, winner):
    model = make_selector(lam=lam, penalty="std").fit(X, Y)
    errors = evaluate(CANDIDATES, X, Y, random_state=0)
    assert (model.best_name_, model.lam_) == (winner, lam)
    pd.testing.assert_frame_equal(model.errors_.table, errors.table)
    pd.testing.assert_frame_equal(model.results_.iloc[:, :-1], errors.ranking(lam, "std"))
    plain = clone(CANDIDATES[winner]).fit(X, Y)
    for method in ("predict", "predict_proba", "predict_log_proba"):
        np.testing.assert_array_equal(getattr(model, method)(X), getattr(plain, method)(X))


def test_clone_and_pickle():
    model = make_selector(
        {"tree": ExtraTreeClassifier(max_depth=2)}, cv=BlockedCV(5, random_state=1)
    )
    model.fit(X, Y)
    assert not hasattr(clone(model), "best_name_")
    for copy in (pickle.loads(pickle.dumps(model)), clone(model).set_params(n_jobs=2).fit(X, Y)):
        pd.testing.assert_frame_equal(copy.results_, model.results_)
        np.testing.assert_array_equal(copy.predict_proba(X), model.predict_proba(X))


def test_the_callers_estimators_are_untouched():
    candidates = {"tree": make_pipeline(StandardScaler(), ExtraTreeClassifier())}
    before = pickle.dumps(candidates)
    make_selector(candidates).fit(X, Y)
    assert pickle.dumps(candidates) == before


def test_in_a_pipeline():
    scaled = StandardScaler().fit_transform(X)
    pipeline = make_pipeline(StandardScaler(), make_selector()).fit(X, Y)
    expected = make_selector().fit(scaled, Y).predict_proba(scaled)
    np.testing.assert_array_equal(pipeline.predict_proba(X), expected)


def test_methods_are_the_winners():
    model = make_selector({"guess": DummyClassifier(), "ridge": RidgeClassifier()})
    with pytest.raises(NotFittedError):
        model.predict(X)
    assert not hasattr(model, "predict_proba") and hasattr(model, "decision_function")
    model.fit(X, Y)
    assert not hasattr(model, "predict_proba")
    expected = RidgeClassifier().fit(X, Y).decision_function(X)
    np.testing.assert_array_equal(model.decision_function(X), expected)
    model.set_params(lam=1000, penalty="std").fit(X, Y)
    assert model.decision_function(X) == pytest.approx(logit(model.predict_proba(X)[:, 1]))
    assert not hasattr(make_selector().fit(X, Y), "decision_function")


def test_without_refit_no_model_is_left_behind():
    model = make_selector().fit(X, Y).set_params(refit=False).fit(X, Y)
    assert model.best_name_ == "bayes"
    left = ["best_estimator_", "classes_", "predict", "predict_proba", "score"]
    assert [name for name in left if hasattr(model, name)] == []


def test_score_uses_the_scoring():
    model, weights = make_selector(scoring="neg_log_loss").fit(X, Y), np.arange(60)
    expected = log_loss(Y, model.predict_proba(X), sample_weight=weights)
    assert model.score(X, Y, sample_weight=weights) == pytest.approx(-expected)


def test_feature_names_reach_the_winner():
    model = make_selector().fit(FRAME, Y)
    assert list(model.feature_names_in_) == list(model.best_estimator_.feature_names_in_)
    assert (list(model.feature_names_in_), model.n_features_in_) == (list("abcd"), 4)
    with pytest.raises(ValueError, match="same order"):
        model.predict(FRAME[list("dcba")])
    assert not hasattr(model.fit(X, Y), "feature_names_in_")


def test_text_columns_and_lists_of_texts():
    texts, labels = ["good fine", "bad awful"] * 10, ["yes", "no"] * 10
    by_name = make_column_transformer((CountVectorizer(), "text"))
    for step, data in ((CountVectorizer(), texts), (by_name, pd.DataFrame({"text": texts}))):
        candidates = {"guess": DummyClassifier(), "words": make_pipeline(step, MultinomialNB())}
        assert make_selector(candidates).fit(data, labels).predict(data).tolist() == labels


def test_a_precomputed_kernel_in_nested_cross_validation():
    def compute_scores(kernel, data):
        candidates = {str(C): SVC(C=C, kernel=kernel) for C in (0.001, 1)}
        return cross_val_score(make_selector(candidates), data, Y, cv=2).tolist()

    assert compute_scores("precomputed", X @ X.T) == compute_scores("linear", X)


@pytest.mark.parametrize("k", [1, 2])
def test_a_rare_class_keeps_its_column(k):
    y = np.repeat(["c", "a", "b"], [20, 20, k])
    data = np.repeat([0, 1, 2], [20, 20, k])[:, None]
    with pytest.warns(UserWarning, match="class 'b'") as caught:
        model = make_selector({"tree": DecisionTreeClassifier()}).fit(data, y)
    assert len(caught) == 1 and model.classes_.tolist() == ["a", "b", "c"]
    np.testing.assert_array_equal(model.predict_proba(data), y[:, None] == model.classes_)


@pytest.mark.parametrize("container", [dict, list])
def test_set_params_reaches_and_replaces_candidates(container):
    candidates_argument = container(
        {"knn": KNeighborsClassifier(), "other": DummyClassifier()}.items()
    )
    model = clone(make_selector(candidates_argument)).set_params(
        knn__n_neighbors=1, other=SVC(), other__C=3, lam=2
    )
    params = model.get_params()
    assert (params["knn__n_neighbors"], params["other__C"], params["lam"]) == (1, 3, 2)
    assert type(model.candidates) is container and dict(candidates_argument)["knn"].n_neighbors == 5
    with pytest.raises(ValueError, match="Invalid parameter 'nobody'"):
        model.set_params(nobody__C=1)


def test_a_search_over_a_candidates_parameter():
    search = GridSearchCV(make_selector({"svm": SVC()}), {"svm__C": [1e-6, 1]}, cv=2).fit(X, Y)
    assert search.best_estimator_.best_estimator_.C == 1


@pytest.mark.parametrize("name", ["cv", "scorer", "a__b", "<b>a</b> $x$"])
@pytest.mark.parametrize("routing", [False, True])
def test_any_name_will_do(name, routing):
    with config_context(enable_metadata_routing=routing):
        model = clone(make_selector({name: GaussianNB()})).fit(X, Y)
    assert model.best_name_ == name and model.get_params()["cv"] is None
    assert "<b>a</b>" not in model.results_._repr_html_() + model._repr_html_()


class Spy(DummyClassifier):
    """Fails if it is tested on a subject that it was trained on. X holds the subject."""

    def fit(self, X, y):
        self.subjects_ = set(X[:, 0])
        return super().fit(X, y)

    def predict(self, X):
        if self.subjects_ & set(X[:, 0]):
            raise LookupError("a subject is on both sides")
        return super().predict(X)


@pytest.mark.parametrize("cv", [None, 2, BlockedCV(), GroupKFold(2)])
@pytest.mark.parametrize("routing", [False, True])
def test_groups_in_nested_cross_validation(routing, cv):
    subjects, y = np.repeat(range(8), 5), np.tile([0, 1], 20)
    model = make_selector({"spy": Spy()}, cv=cv, error_score="raise")
    outer = {"cv": GroupKFold(2), "error_score": "raise", "params": {"groups": subjects}}
    with config_context(enable_metadata_routing=routing):
        options = outer if routing else outer | {"groups": subjects}
        assert len(cross_validate(model, subjects[:, None], y, **options)["test_score"]) == 2
        with pytest.raises(LookupError):
            model.set_params(cv=None).fit(subjects[:, None], y)


def test_weights_reach_fit_score_and_refit():
    y, weights = np.repeat([0, 1], [24, 8]), np.repeat([1, 9], [24, 8])
    model = make_selector({"majority": DummyClassifier()}).fit(X[:32], y, sample_weight=weights)
    assert model.errors_.mean["majority"] == 0.25 and model.predict(X[:1]) == [1]


def test_routed_weights_go_where_they_are_requested():
    y, weights = np.repeat([0, 1], [24, 8]), np.repeat([1, 9], [24, 8])
    with config_context(enable_metadata_routing=True):
        weighted = DummyClassifier().set_fit_request(sample_weight=True)
        candidates = {
            "plain": DummyClassifier().set_fit_request(sample_weight=False),
            "weighted": weighted,
            "piped": make_pipeline(StandardScaler().set_fit_request(sample_weight=False), weighted),
        }
        model = make_selector(candidates).fit(X[:32], y, sample_weight=weights)
        assert model.errors_.mean.tolist() == [0.75, 0.25, 0.25]
        assert model.score(X[:32], y, sample_weight=weights) == 0.75

        by_cost = make_scorer(accuracy_score).set_score_request(sample_weight="cost")
        model = make_selector({"plain": DummyClassifier()}, scoring=by_cost).fit(
            X[:32], y, cost=weights
        )
        assert model.errors_.mean.tolist() == [0.75]
        undecided = DummyClassifier().set_fit_request(sample_weight=None)
        with pytest.raises(UnsetMetadataPassedError):
            make_selector({"undecided": undecided}).fit(X[:32], y, sample_weight=weights)


def test_failures_and_error_score():
    candidates = {"500-NN": KNeighborsClassifier(500), "bayes": GaussianNB()}
    with pytest.warns(FitFailedWarning, match="'500-NN'.*n_neighbors") as caught:
        model = make_selector(candidates).fit(X, Y)
    assert [w.filename for w in caught] == [__file__]
    assert model.results_["rank"].to_dict() == {"bayes": 1, "500-NN": 2}
    with pytest.warns(FitFailedWarning):
        assert make_selector(candidates, error_score=0).fit(X, Y).errors_.mean["500-NN"] == 1
    with pytest.raises(ValueError, match="candidate '500-NN'"):
        make_selector(candidates, error_score="raise").fit(X, Y)


def test_progress_only_on_request(capfd):
    make_selector().fit(X, Y)
    assert capfd.readouterr() == ("", "")
    make_selector(progress=True).fit(X, Y)
    assert capfd.readouterr().err.count("\n") == 1


@pytest.mark.parametrize(
    ("options", "params", "message"),
    [
        ({"lam": -1}, {}, "lam must be"),
        ({"lam": np.nan}, {}, "lam must be"),
        ({"penalty": "sd"}, {}, "penalty must be 'variance', 'std', 'exp'"),
        ({"refit": "accuracy"}, {}, "refit must be True or False"),
        ({"candidates": {}}, {}, "no candidates"),
        ({"candidates": [("a", SVC()), ("a", SVC())]}, {}, "Duplicate"),
        ({"candidates": {"a": object()}}, {}, "should inherit"),
        ({}, {"cost": Y}, "only with metadata routing"),
    ],
)
def test_mistakes_are_named_before_any_fit(options, params, message, monkeypatch):
    monkeypatch.setattr(GaussianNB, "fit", lambda *_, **__: pytest.fail("a fit was started"))
    model = make_selector(**options)
    with pytest.raises((TypeError, ValueError), match=message):
        model.fit(X, Y, **params)


@pytest.mark.parametrize("race", [False, True])
@pytest.mark.parametrize(
    ("scoring", "column", "sign"),
    [(None, "accuracy", 1), ("roc_auc", "roc_auc", 1), ("neg_log_loss", "log_loss", -1)],
)
def test_the_results_show_the_metric_in_its_own_units(scoring, column, sign, race):
    cv = BlockedCV(1, random_state=0)
    options = {"cv": cv, "scoring": scoring, "race": race}
    model = VarianceRegularizedSelector({"bayes": GaussianNB()}, **options).fit(X, Y)
    expected = sign * cross_val_score(GaussianNB(), X, Y, cv=cv, scoring=scoring).mean()
    assert model.results_.loc["bayes", column] == pytest.approx(expected)
