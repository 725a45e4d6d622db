"""No shortcut in fitting may change a result, drop a check, or let one candidate affect another.

The oracle is scikit-learn's own loop, given each candidate alone and its own copy of the data.
"""

import pickle
from copy import deepcopy

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import make_classification, make_multilabel_classification
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingClassifier, VotingClassifier
from sklearn.exceptions import FitFailedWarning
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import check_scoring, f1_score, make_scorer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.preprocessing import (
    Binarizer,
    FunctionTransformer,
    MaxAbsScaler,
    OneHotEncoder,
    StandardScaler,
    TargetEncoder,
    binarize,
)
from sklearn.random_projection import GaussianRandomProjection
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from vrsel import BlockedCV, VarianceRegularizedSelector, evaluate

X, Y = make_classification(64, 5, n_informative=3, n_redundant=0, flip_y=0.1, random_state=0)
X = X * [1, 5, 0.2, 1, 10] + 1
FRAME = pd.DataFrame(X, range(640, 0, -10), list("abcde"))
LABELS = pd.Series(np.array(["yes", "no"])[Y], FRAME.index)
WORDS = [" ".join(f"{c}{c}{int(v > 1)}" for c, v in zip("abcde", row, strict=True)) for row in X]
DICTS = FRAME.to_dict("records")
SPLITS = list(BlockedCV(random_state=0).split(X, Y))[:3]
NB, KNN = GaussianNB(), KNeighborsClassifier(3)


def make_pipelines(*steps, finals=(NB, KNN)):
    """Return pipelines that begin alike."""
    return [make_pipeline(*steps, final) for final in finals]


def assert_as_scikit_learn(estimators, X, y, scoring="accuracy", best_score=1, **options):
    candidates = {str(i): estimator for i, estimator in enumerate(estimators)}
    expected = [
        best_score
        - cross_val_score(e, *deepcopy((X, y)), cv=SPLITS, scoring=scoring, error_score="raise")
        for e in estimators
    ]
    before = repr((X, y, candidates))
    for step in (1, -1):
        ordered = dict(list(candidates.items())[::step])
        errors = evaluate(ordered, X, y, cv=SPLITS, scoring=scoring, error_score="raise", **options)
        np.testing.assert_allclose(errors.table.to_numpy()[::step], expected, rtol=1e-14)
    assert repr((X, y, candidates)) == before


class Vandal(ClassifierMixin, BaseEstimator):
    """Naive Bayes, which then wipes whatever it was given."""

    def fit(self, X, y):
        self.model_ = GaussianNB().fit(X, y)
        self.classes_ = self.model_.classes_
        overwrite_input(X)
        y[:] = self.classes_[0]
        return self

    def predict(self, X):
        labels = self.model_.predict(X)
        overwrite_input(X)
        return labels


def overwrite_input(X):
    for row in X if isinstance(X, list) else [getattr(X, "iloc", X)]:
        row[:] = [0] * len(row) if isinstance(row, list) else 0


class Relabel(TransformerMixin, BaseEstimator):
    """Flips some labels in place, which a pipeline's later steps then see."""

    def fit(self, X, y):
        y[::3] = 1 - y[::3]
        return self

    def transform(self, X):
        return X


class OnlyFitAndTransform(BaseEstimator):
    def fit(self, X, y):
        self.centre_ = X[y == 1].mean(axis=0)
        return self

    def transform(self, X):
        return np.abs(X - self.centre_)


class Duck:
    """A step that inherits nothing."""

    def get_params(self, deep=True):
        return {}

    def fit(self, X, y):
        return self

    def transform(self, X):
        return X**2


class Backwards(Pipeline):
    def predict(self, X):
        return 1 - super().predict(X)


class ByIndex:
    """A splitter that needs a data frame's index."""

    def split(self, X, y, groups=None):
        late = X.index > np.median(X.index)
        yield np.flatnonzero(~late), np.flatnonzero(late)

    def get_n_splits(self, X, y, groups=None):
        return 1


def cost_by_index(y, predicted):
    return np.average(y == predicted, weights=y.index)


MIXED = FRAME.assign(
    a=FRAME["a"].mask(FRAME["b"] > 5),
    b=FRAME["b"].round().astype("Int64").mask(FRAME["a"] > 2),
    c=pd.cut(FRAME["c"], 3, labels=["low", "middle", "high"]),
    d=np.where(FRAME["d"] > 1, "up", "down"),
    e=(FRAME["e"] > 1).astype("boolean"),
)
ENCODE = make_column_transformer(
    (SimpleImputer(), ["a", "b", "e"]),
    (OneHotEncoder(handle_unknown="ignore", sparse_output=False), ["c", "d"]),
)
SCALE, TREE = StandardScaler(), DecisionTreeClassifier(random_state=0)
KERNEL = SVC(kernel="precomputed")
MULTI_X, MULTI_Y = make_multilabel_classification(64, 5, n_classes=3, random_state=0)

CASES = {
    "shared to different depths": (
        [
            *make_pipelines(SCALE, PCA(2)),
            KNN,
            *make_pipelines(SCALE, PCA(3)),
            *make_pipelines(SCALE),
            *make_pipelines(StandardScaler(with_std=False), PCA(2)),
            *make_pipelines(PCA(2), SCALE),
        ],
        X,
        Y,
    ),
    "supervised steps": (
        [*make_pipelines(SelectKBest(k=2)), *make_pipelines(OnlyFitAndTransform())],
        X,
        Y,
    ),
    "a step that inherits nothing": (
        [*make_pipelines(Duck()), *make_pipelines(SCALE, Duck())],
        X,
        Y,
    ),
    "skipped steps": (
        [*make_pipelines("passthrough", SCALE), *make_pipelines(SCALE, None), *make_pipelines()],
        X,
        Y,
    ),
    "nested pipelines": (
        [
            *make_pipelines(make_pipeline(SCALE, PCA(2))),
            *make_pipelines(SCALE, finals=make_pipelines(PCA(2))),
        ],
        X,
        Y,
    ),
    "a subclass of Pipeline": (
        [Backwards([("s", SCALE), ("c", NB)]), *make_pipelines(SCALE)],
        X,
        Y,
    ),
    "lambdas": (
        [p for k in (1, 3) for p in make_pipelines(FunctionTransformer(lambda X, k=k: X[:, :k]))],
        X,
        Y,
    ),
    "in-place steps": (
        [
            *make_pipelines(SCALE, Binarizer(copy=False)),
            *make_pipelines(SCALE, Binarizer(copy=np.False_, threshold=1), finals=[NB]),
            *make_pipelines(
                SCALE, FunctionTransformer(binarize, kw_args={"copy": False}), finals=[NB]
            ),
            *make_pipelines(SCALE),
            *make_pipelines(StandardScaler(copy=False)),
            KNN,
        ],
        X,
        Y,
    ),
    "writers into arrays": (
        [Vandal(), KNN, *make_pipelines(SCALE, finals=[Vandal(), NB, Vandal()])],
        X,
        Y,
    ),
    "writers into frames": (
        [Vandal(), KNN, *make_pipelines(StandardScaler(copy=False))],
        FRAME,
        LABELS,
    ),
    "a step that writes into y": (
        [*make_pipelines(Relabel(), finals=[NB, Vandal(), KNN]), NB],
        X,
        Y,
    ),
    "numeric frame": ([NB, KNN, RidgeClassifier(), *make_pipelines(SCALE, PCA(2))], FRAME, LABELS),
    "columns by name": (
        [
            *make_pipelines(make_column_transformer((SCALE, ["e", "a"]))),
            *make_pipelines(make_column_transformer((SCALE, make_column_selector("[bc]")))),
            *make_pipelines(SCALE, FunctionTransformer(lambda X: X[:, :2])),
            *make_pipelines(FunctionTransformer(lambda X: X[["d"]])),
            VotingClassifier([("v", make_pipelines(make_column_transformer((SCALE, ["a"])))[0])]),
            HistGradientBoostingClassifier(max_iter=2, min_samples_leaf=2, monotonic_cst={"a": 1}),
        ],
        FRAME,
        LABELS,
    ),
    "searches that read the index": (
        [
            GridSearchCV(KNN, {"n_neighbors": [1, 5]}, cv=ByIndex()),
            GridSearchCV(KNN, {"n_neighbors": [1, 5]}, cv=2, scoring=make_scorer(cost_by_index)),
        ],
        FRAME,
        LABELS,
    ),
    "whole numbers too long for a float": (
        make_pipelines(OneHotEncoder(handle_unknown="ignore"), finals=[MultinomialNB()]),
        pd.DataFrame({"id": 2**60 + Y, "x": 0.5}),
        Y,
    ),
    "set_output": (
        [
            *make_pipelines(
                StandardScaler().set_output(transform="pandas"),
                make_column_transformer(("passthrough", ["b", "a"])),
            ),
            *make_pipelines(StandardScaler().set_output(transform="pandas")),
            *make_pipelines(SCALE, FunctionTransformer(lambda X: X[:, :2])),
            make_pipeline(make_union(PCA(1), StandardScaler()), NB).set_output(transform="pandas"),
        ],
        FRAME,
        LABELS,
    ),
    "frozen": (
        [
            FrozenEstimator(GaussianNB().fit(FRAME, LABELS)),
            *make_pipelines(FrozenEstimator(PCA(2).fit(FRAME[:9]))),
            *make_pipelines(FrozenEstimator(PCA(2).fit(FRAME[9:]))),
        ],
        FRAME,
        LABELS,
    ),
    "missing, nullable and categorical": (make_pipelines(ENCODE), MIXED, LABELS.astype("category")),
    "nullable numbers": ([NB, KNN], FRAME.astype("Float64"), pd.Series(Y, dtype="Int64")),
    "nullable labels": ([NB, KNN], FRAME.astype("float32"), pd.Series(Y, dtype="boolean")),
    "whole numbers": (
        [NB, *make_pipelines(SCALE)],
        FRAME.round().astype({"a": int}),
        Y.astype(float),
    ),
    "lists": ([NB, *make_pipelines(SCALE)], X.tolist(), LABELS.tolist()),
    "sparse": (
        [
            KNN,
            *make_pipelines(MaxAbsScaler(), finals=[TREE, KNN, make_pipeline(Binarizer(), TREE)]),
        ],
        sparse.coo_array(X),
        Y,
    ),
    "texts": (
        [
            *make_pipelines(CountVectorizer(), finals=[MultinomialNB(), TREE]),
            *make_pipelines(CountVectorizer(), TfidfTransformer(), finals=[MultinomialNB(), TREE]),
        ],
        WORDS,
        LABELS,
    ),
    "a step that yields its rows": (
        make_pipelines(
            FunctionTransformer(lambda texts: (text[:11] for text in texts)),
            CountVectorizer(),
            finals=[MultinomialNB(), TREE],
        ),
        pd.Series(WORDS, FRAME.index),
        Y,
    ),
    "dicts": (make_pipelines(DictVectorizer(sparse=False)), DICTS, Y),
    "multilabel": ([KNN, *make_pipelines(SCALE, finals=[KNN, TREE])], MULTI_X, MULTI_Y),
    "multilabel frames": ([KNN, TREE], pd.DataFrame(MULTI_X), pd.DataFrame(MULTI_Y)),
    "a kernel, and its columns as features": ([KERNEL, NB], X @ X.T / 100, Y),
}


@pytest.mark.parametrize("case", CASES)
def test_fold_errors_are_scikit_learns(case):
    assert_as_scikit_learn(*CASES[case])


@pytest.mark.parametrize("case", ["shared to different depths", "lambdas", "texts"])
def test_fold_errors_are_scikit_learns_with_two_workers(case):
    assert_as_scikit_learn(*CASES[case], n_jobs=2)


def test_more_candidates_than_fit_in_one_task():
    grid = {"pca__n_components": [1, 2, 3], "gaussiannb__var_smoothing": np.geomspace(0.01, 9, 18)}
    search = GridSearchCV(make_pipeline(PCA(), NB), grid, cv=SPLITS[:2], refit=False).fit(X, Y)
    results = search.cv_results_
    candidates = {str(p): deepcopy(search.estimator).set_params(**p) for p in results["params"]}
    errors = evaluate(candidates, X, Y, cv=SPLITS[:2])
    np.testing.assert_array_equal(errors.table[1], 1 - results["split1_test_score"])
    np.testing.assert_allclose(errors.variance, results["std_test_score"] ** 2, atol=1e-15)


def test_global_set_output():
    with config_context(transform_output="pandas"):
        by_name = make_pipelines(SCALE, make_column_transformer(("passthrough", ["b"])))
        assert_as_scikit_learn([*make_pipelines(SCALE), *by_name], FRAME, LABELS)


@pytest.mark.parametrize(
    ("scoring", "best_score"),
    [
        ("f1_macro", 1),
        ("roc_auc", 1),
        ("neg_log_loss", 0),
        (make_scorer(f1_score, pos_label="no"), 1),
        (make_scorer(cost_by_index), 0),
        (make_scorer(cost_by_index, greater_is_better=False), 0),
        (check_scoring(NB), 0),
        (lambda model, X, y: model.score(X, y) - len(model.steps) * X["a"].mean(), 0),
    ],
)
def test_scorers_see_what_scikit_learn_shows_them(scoring, best_score):
    assert_as_scikit_learn(make_pipelines(SCALE), FRAME, LABELS, scoring, best_score)


@pytest.mark.parametrize("container", [np.array, pd.DataFrame, np.ndarray.tolist])
def test_a_precomputed_kernel_gives_the_errors_of_the_features(container):
    expected = evaluate({"svm": SVC(kernel="linear", C=0.1)}, X, Y, cv=SPLITS).table
    errors = evaluate({"svm": SVC(kernel="precomputed", C=0.1)}, container(X @ X.T), Y, cv=SPLITS)
    pd.testing.assert_frame_equal(errors.table, expected)


def test_a_kernel_must_be_square_even_if_each_half_is():
    with pytest.raises(ValueError, match="square"):
        evaluate({"svm": SVC(kernel="precomputed", max_iter=99)}, X @ X[:32].T, Y, cv=SPLITS)


def test_shared_steps_are_fitted_once_on_each_split(monkeypatch):
    fitted, fit = [], StandardScaler.fit
    monkeypatch.setattr(StandardScaler, "fit", lambda *args: fitted.append(1) or fit(*args))
    pipelines = [*make_pipelines(SCALE), NB, *make_pipelines(StandardScaler(), PCA(2))]
    evaluate({str(i): p for i, p in enumerate(pipelines)}, FRAME, LABELS, cv=SPLITS)
    assert len(fitted) == len(SPLITS)


def drop_b(rows):
    return [row for row in rows if row.pop("b") is not None]


@pytest.mark.parametrize(
    ("writer", "reader", "data"),
    [
        (Vandal(), KNN, X),
        (Vandal(), KNN, FRAME),
        (Vandal(), KNN, X.tolist()),
        (make_pipeline(StandardScaler(copy=False), NB), KNN, FRAME),
        (RidgeClassifier(copy_X=False), KNN, FRAME),
        *[
            (
                make_pipeline(FunctionTransformer(drop_b), DictVectorizer(), TREE),
                make_pipeline(DictVectorizer(), TREE),
                rows,
            )
            for rows in (DICTS, np.array(DICTS))
        ],
    ],
)
def test_writers_reach_neither_the_callers_data_nor_another_candidate(writer, reader, data):
    data, y = deepcopy((data, LABELS))
    before = pickle.dumps((np.array(data), y.tolist()))
    errors = evaluate({"writer": writer, "reader": reader}, data, y, cv=SPLITS)
    alone = evaluate({"reader": reader}, data, y, cv=SPLITS)
    assert errors.table.loc["reader"].tolist() == alone.table.loc["reader"].tolist()
    VarianceRegularizedSelector({"writer": writer}, lam=1, cv=SPLITS).fit(data, y)
    assert pickle.dumps((np.array(data), y.tolist())) == before


def add_noise(X):
    return X + np.random.normal(0, 3, X.shape)


@pytest.mark.parametrize(
    "step", [GaussianRandomProjection(2), FunctionTransformer(add_noise), TargetEncoder()]
)
def test_a_seed_fixes_a_random_step_whether_or_not_it_is_shared(step):
    first, second = make_pipelines(step, finals=[DecisionTreeClassifier(splitter="random"), NB])

    def errors(candidates, seed=0, **options):
        table = evaluate(candidates, X.round(), Y, cv=SPLITS, random_state=seed, **options).table
        return table.loc["a"].tolist()

    state = np.random.get_state()
    alone = errors({"a": first})
    np.testing.assert_equal(np.random.get_state(), state)
    assert errors({"b": second, "a": first}) == alone
    assert errors({"a": first, "b": second}, n_jobs=2) == alone
    assert errors({"a": first}, seed=1) != alone


class Always(ClassifierMixin, BaseEstimator):
    def __init__(self, answer=0, dtype=int, looks_fitted=True):
        self.answer, self.dtype, self.looks_fitted = answer, dtype, looks_fitted

    def fit(self, X, y):
        if self.looks_fitted:
            self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return np.full(len(X), self.answer, self.dtype)


@pytest.mark.parametrize(
    ("invalid", "data", "y"),
    [
        (LogisticRegression(tol=-1), X, Y),
        (DecisionTreeClassifier(max_depth=0), X, Y),
        (make_pipeline(SCALE, DecisionTreeClassifier(max_depth=0)), X, Y),
        (make_pipeline(StandardScaler(with_std="no"), NB), X, Y),
        (Pipeline([("same", SCALE), ("same", NB)]), X, Y),
        (Pipeline([("a__b", SCALE), ("c", NB)]), X, Y),
        (Pipeline([("steps", SCALE), ("c", NB)]), X, Y),
        (Pipeline([("s", SCALE), ("c", NB)], memory=5), X, Y),
        (make_pipeline(KNN, NB), X, Y),
        (make_pipeline(SCALE, Always(looks_fitted=False)), X, Y),
        (FrozenEstimator(GaussianNB().fit(FRAME[list("edcba")], Y)), FRAME, Y),
        (Always(0.5, float), X, Y.astype(float)),
        (Always(np.inf, float), X, Y.astype(float)),
        (Always(None, object), X, LABELS),
        (Always(), X, LABELS),
    ],
)
@pytest.mark.filterwarnings("ignore:invalid value:RuntimeWarning")
def test_what_scikit_learn_rejects_fails_on_every_split(invalid, data, y):
    with pytest.raises((ValueError, TypeError)):
        cross_val_score(invalid, data, y, cv=SPLITS, error_score="raise")
    with pytest.warns(FitFailedWarning, match="'invalid' failed on 3 of 3"):
        evaluate({"valid": make_pipeline(SCALE, NB), "invalid": invalid}, data, y, cv=SPLITS)


def test_column_names_that_scikit_learn_rejects():
    frame = FRAME.set_axis(["a", "b", "c", "d", 0], axis=1)
    with pytest.raises((ValueError, TypeError)) as expected:
        GaussianNB().fit(frame, Y)
    with pytest.raises(expected.type):
        evaluate({"a": NB}, frame, Y, cv=SPLITS, error_score="raise")


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.FitFailedWarning", "ignore:One or more")
def test_an_invalid_setting_inside_a_search_stays_invalid():
    grid = {"var_smoothing": [1e3, "1e-9"], "priors": [None]}
    shallow = GridSearchCV(TREE, {"max_depth": [1], "min_samples_split": [64, 1]}, cv=2)
    assert_as_scikit_learn([shallow, GridSearchCV(NB, grid, cv=2)], X, Y)
