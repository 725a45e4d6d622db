"""The committee, against its definition written out with scikit-learn and SciPy."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import lsq_linear, minimize
from scipy.special import softmax
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris, make_classification, make_moons
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import FitFailedWarning, NotFittedError
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.metrics import brier_score_loss, f1_score
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    cross_validate,
)
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from tests.helpers.committee import (
    assert_calibrated_in_a_committee,
    compute_expected_log_loss,
    make_logistic_sample,
)
from vrsel import BlockedCV, CommitteeClassifier, evaluate
from vrsel._ensemble import calibration

X, y = make_moons(120, noise=0.35, random_state=0)


def make_candidates():
    return {
        "logistic": LogisticRegression(),
        "5-NN": KNeighborsClassifier(),
        "tree": DecisionTreeClassifier(max_depth=3),
        "SVM": SVC(),
    }


class ThresholdClassifier(ClassifierMixin, BaseEstimator):
    """Has labels only, and not even ``classes_``."""

    sizes = []  # noqa: RUF012

    def __init__(self, flip=False):
        self.flip = flip

    def fit(self, X, y):
        ThresholdClassifier.sizes.append((self.flip, len(X)))
        return self

    def predict(self, X):
        return ((X[:, 1] < 0.25) != self.flip).astype(int)


@parametrize_with_checks(
    [
        CommitteeClassifier(
            {"logistic": LogisticRegression(), "ridge": RidgeClassifier()}, random_state=0
        )
    ],
    expected_failed_checks=lambda _: {
        f"check_sample_weight_equivalence_on_{member_type}_data": "Only the weights' ratios count."
        for member_type in ("dense", "sparse")
    },
)
@pytest.mark.filterwarnings("ignore")  # the candidates warn on the checks' tiny, unscaled samples
def test_scikit_learn_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # without it, one check skips itself
    check(estimator)


class ColumnClassifier(ClassifierMixin, BaseEstimator):
    """Predicts the label that is in one column of X."""

    def __init__(self, column=0):
        self.column = column

    def fit(self, X, y, sample_weight=None):
        return self

    def predict(self, X):
        return X[:, self.column]


@pytest.mark.parametrize(
    ("sample_weight", "expected"),
    [
        # The first candidate is right on all 40 rows, and the second on 30. With the ridge of 4,
        # 44 a + 30 b = 40 and 30 a + 44 b = 30, so a : b = 860 : 120.
        (None, [43 / 49, 6 / 49]),
        (np.full(40, 1000), [43 / 49, 6 / 49]),
        # The effective size is 60² / 120 = 30, of which 15 are in the second candidate's errors:
        # 34 a + 15 b = 30 and 15 a + 34 b = 15, so a : b = 795 : 60.
        (np.repeat([3, 1], [10, 30]), [53 / 57, 4 / 57]),
        (np.repeat([0.003, 0.001], [10, 30]), [53 / 57, 4 / 57]),
    ],
)
def test_hand_computed_weights(sample_weight, expected):
    y = np.arange(40) % 2
    X = np.column_stack([y, np.r_[1 - y[:10], y[10:]]])
    model = CommitteeClassifier(
        {"a": ColumnClassifier(0), "b": ColumnClassifier(1)}, random_state=0
    )
    assert model.fit(X, y, sample_weight=sample_weight).weights_.tolist() == pytest.approx(expected)


@pytest.mark.parametrize("is_weighted", [False, True])
def test_weights_and_probabilities_follow_the_definition(is_weighted, monkeypatch):
    X, y = make_classification(150, n_informative=5, n_classes=3, random_state=1)
    w = np.random.default_rng(0).integers(1, 3, 150) if is_weighted else np.ones(150)
    tree = DecisionTreeClassifier(max_depth=3, random_state=0)
    candidates = {"logistic": LogisticRegression(), "bayes": GaussianNB(), "tree": tree}
    splits = list(BlockedCV(random_state=0).split(X, y))
    rows = np.concatenate([test for _, test in splits])
    effective_size = w.sum() ** 2 / (w @ w)
    share = effective_size * w[rows, None] / w[rows].sum()
    y_one_hot = np.eye(3)[y[rows]]
    held_out = [
        np.vstack([clone(c).fit(X[a], y[a], w[a]).predict_proba(X[b]) for a, b in splits])
        for c in candidates.values()
    ]
    A = np.vstack([np.reshape(held_out * share**0.5, (3, -1)).T, 2 * np.eye(3)])
    b = np.r_[(y_one_hot * share**0.5).ravel(), 0, 0, 0]
    expected = lsq_linear(A, b, (0, np.inf), "bvls").x
    expected /= expected.sum()

    def mix_probabilities(member_proba, parameters):
        mean = np.tensordot(expected, member_proba, 1)
        counts = effective_size * mean + 0.5 * np.bincount(y, w) / w.sum()
        return softmax(parameters[0] * np.log(counts) + parameters[1:], axis=1)

    def compute_loss(parameters):
        penalty = 5 * np.sum((parameters - [1, 0, 0, 0]) ** 2)
        return penalty - np.sum(share * y_one_hot * np.log(mix_probabilities(held_out, parameters)))

    monkeypatch.setattr(calibration, "MIN_LOG_LIKELIHOOD_GAIN", np.inf)  # no member is calibrated
    model = CommitteeClassifier(candidates, random_state=0)
    model.fit(X, y, sample_weight=w if is_weighted else None)
    assert model.weights_.tolist() == pytest.approx(expected, abs=1e-8)
    refit_proba = [clone(c).fit(X, y, w).predict_proba(X) for c in candidates.values()]
    expected_proba = mix_probabilities(refit_proba, minimize(compute_loss, [1, 0, 0, 0]).x)
    assert model.predict_proba(X) == pytest.approx(expected_proba, abs=1e-4)
    pd.testing.assert_frame_equal(
        model.errors_.table, evaluate(candidates, X, y, sample_weight=w, random_state=0).table
    )


def test_rescaling_or_rounding_the_weights_changes_nothing():
    candidates = {"bayes": GaussianNB(), "tree": DecisionTreeClassifier(max_depth=2)}
    sample_weight = np.random.default_rng(12).uniform(500, 3000, len(y))
    expected, *others = (
        CommitteeClassifier(candidates, random_state=0).fit(X, y, sample_weight=w).predict_proba(X)
        for w in (sample_weight, sample_weight.round(), sample_weight * 1e-6)
    )
    for y_proba in others:
        assert y_proba == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("row_count", "group_size", "cv", "expected"),
    [(1999, 1, None, 6), (2000, 1, None, 2), (2000, 50, None, 6), (2000, 1, BlockedCV(), 6)],
)
def test_a_large_sample_needs_only_one_pairing(row_count, group_size, cv, expected):
    X, y = make_moons(row_count, noise=0.3, random_state=0)
    groups = np.arange(row_count) // group_size if group_size > 1 else None
    ThresholdClassifier.sizes.clear()
    model = CommitteeClassifier({"a": ThresholdClassifier()}, cv=cv).fit(X, y, groups=groups)
    assert len(ThresholdClassifier.sizes) == expected + 1
    assert model.errors_.table.shape == (1, expected)


def test_a_class_that_fit_did_not_see_is_scored_as_an_error():
    X, y = load_iris(return_X_y=True)
    y_new = np.r_[[8] * 5, y[5:-5], [8] * 5]
    model = CommitteeClassifier({"a": GaussianNB()}, scoring="f1", pos_label=2, random_state=0)
    expected = f1_score(y_new == 2, model.fit(X, y).predict(X) == 2)
    assert model.score(X, y_new) == pytest.approx(expected)
    with pytest.raises(ValueError, match="costs cannot score class 8"):
        CommitteeClassifier({"a": GaussianNB()}, costs={(2, 1): 3}).fit(X, y).score(X, y_new)


def test_only_members_with_weight_are_refitted_and_labels_are_votes():
    ThresholdClassifier.sizes.clear()
    model = CommitteeClassifier(
        {"right": ThresholdClassifier(), "wrong": ThresholdClassifier(flip=True)}
    )
    model.fit(X, (X[:, 1] < 0.25).astype(int))
    assert model.weights_.to_dict() == {"right": 1, "wrong": 0}
    assert [size for size in ThresholdClassifier.sizes if size[1] == 120] == [(False, 120)]
    assert list(model.estimators_) == ["right"]
    assert model.predict_proba(X) == pytest.approx(
        np.eye(2)[ThresholdClassifier().predict(X)], abs=0.003
    )


def test_an_accurate_candidate_with_underconfident_probabilities_keeps_its_weight():
    rng = np.random.default_rng(0)
    topics, y = rng.dirichlet(np.full(400, 6), 4), rng.integers(4, size=4000)
    X = TfidfTransformer().fit_transform(rng.multinomial(25, topics[y]))
    candidates = {"bayes": MultinomialNB(), "svm": LinearSVC(random_state=0)}
    model = CommitteeClassifier(candidates, random_state=0).fit(X[:1000], y[:1000])
    member_scores = [
        c.fit(X[:1000], y[:1000]).score(X[1000:], y[1000:]) for c in candidates.values()
    ]
    assert member_scores[0] > member_scores[1] + 0.02
    assert model.sharpness_["bayes"] > 2
    assert model.weights_["bayes"] > 0.5
    assert model.score(X[1000:], y[1000:]) > member_scores[0] - 0.01


def test_a_calibrated_model_is_not_made_worse():
    rng = np.random.default_rng(0)
    new, _, p = make_logistic_sample(2000, rng)
    changes = []
    for seed in range(40):
        sample = make_logistic_sample(100, rng)[:2]
        models = (
            CommitteeClassifier({"a": LogisticRegression()}, random_state=seed),
            LogisticRegression(),
        )
        changes.append(
            np.subtract(*(compute_expected_log_loss(m.fit(*sample), new, p) for m in models))
        )
    assert abs(np.mean(changes)) < 0.002


@pytest.mark.parametrize("member_type", [LogisticRegression, LinearSVC])
def test_weighted_members_give_calibrated_probabilities(member_type):
    assert_calibrated_in_a_committee(member_type(class_weight="balanced"))


class LowThresholdBayes(GaussianNB):
    """Predicts class 2 above a low threshold, on rows that are far from any tie."""

    def predict(self, X):
        y_proba = self.predict_proba(X)
        return np.where(y_proba[:, 2] > 0.02, 2, y_proba.argmax(axis=1))


@pytest.mark.parametrize("member", [KNeighborsClassifier(4), LowThresholdBayes()])
def test_labels_on_many_rows_are_the_members_own(member):
    rng = np.random.default_rng(0)
    y = rng.choice(3, 6000, p=[0.49, 0.5, 0.01])
    X = rng.normal(np.array([0, 3, 3.5])[y], np.array([1, 1, 0.5])[y])[:, None]
    options = {"cv": 2, "random_state": 0}
    model = CommitteeClassifier({"a": member}, scoring="accuracy", **options).fit(X, y)
    pd.testing.assert_frame_equal(
        model.errors_.table, evaluate({"a": member}, X, y, **options).table
    )


class OneColumn(GaussianNB):
    def predict_proba(self, X):
        return super().predict_proba(X)[:, 1:]


def test_one_column_of_probabilities_is_the_second_class_and_step_names_change_nothing():
    def predict_with_member(member, X, y):
        return CommitteeClassifier({"a": member}, random_state=0).fit(X, y).predict_proba(X)

    assert predict_with_member(OneColumn(), X, y) == pytest.approx(
        predict_with_member(GaussianNB(), X, y)
    )
    iris = load_iris(return_X_y=True)
    assert np.array_equal(
        predict_with_member(Pipeline([("ovo", SVC())]), *iris), predict_with_member(SVC(), *iris)
    )


def test_memory_stays_near_that_of_the_predictions_and_too_many_are_refused(monkeypatch):
    y = np.arange(1000) % 100
    pool = {str(c): DummyClassifier() for c in range(10)}
    tracemalloc.start()
    CommitteeClassifier(pool, random_state=0).fit(y[:, None], y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * 8 * 100 * 10 * 3 * 1000
    monkeypatch.setattr(DummyClassifier, "fit", lambda *_: pytest.fail("a fit was started"))
    y = np.arange(600_000) % 100
    with pytest.raises(ValueError, match=r"4\.8 GB, and the limit is 4 GB"):
        CommitteeClassifier(pool).fit(y[:, None], y)


def test_many_similar_candidates_give_ten_members():
    pool = {str(C): GaussianNB(var_smoothing=C) for C in np.geomspace(1e-9, 1e-3, 25)}
    assert len(CommitteeClassifier(pool, random_state=0).fit(X, y).estimators_) == 10


def test_scores_become_probabilities_as_good_as_a_logistic_fit():
    X, y = make_classification(3000, n_features=5, flip_y=0.1, random_state=0)
    model = CommitteeClassifier({"ridge": RidgeClassifier()}, random_state=0)
    briers = [
        brier_score_loss(y[500:], m.fit(X[:500], y[:500]).predict_proba(X[500:])[:, 1])
        for m in (model, LogisticRegression())
    ]
    assert briers[0] < briers[1] + 0.005


@pytest.mark.parametrize(
    "svm",
    [
        SVC(decision_function_shape="ovo"),
        GridSearchCV(SVC(), {"decision_function_shape": ["ovo", "ovr"]}),
    ],
)
def test_one_against_one_scores_are_not_taken_for_classes(svm):
    X, y = load_iris(return_X_y=True)
    model = CommitteeClassifier({"svm": svm}).fit(X, y)
    assert np.array_equal(model.predict(X), SVC().fit(X, y).predict(X))


@pytest.mark.parametrize("k", [1, 2])
@pytest.mark.parametrize("candidate", [KNeighborsClassifier(1), SVC(C=100), RidgeClassifier()])
def test_columns_line_up_when_a_training_half_lacks_a_class(k, candidate):
    labels = np.repeat(["c", "a", "b"], [20, 20, k])
    X = 10 * (labels[:, None] == ["a", "b", "c"]) + np.random.default_rng(0).random((40 + k, 3))
    model = CommitteeClassifier({"it": candidate, "guess": DummyClassifier()}, random_state=0)
    with pytest.warns(UserWarning, match="class 'b'") as caught:
        model.fit(X, labels)
    assert len(caught) == 1
    assert model.classes_.tolist() == ["a", "b", "c"]
    assert model.weights_["it"] > 0.8
    assert model.predict(X).tolist() == labels.tolist()
    assert model.predict_proba(X).sum(axis=1) == pytest.approx(1)


def test_order_label_names_and_workers_change_nothing():
    model = CommitteeClassifier(make_candidates(), random_state=3).fit(X, y)
    assert (model.weights_ > 0).sum() > 1
    reversed_candidates = dict(reversed(make_candidates().items()))
    for other, labels in [
        (CommitteeClassifier(reversed_candidates, random_state=3), y),
        (CommitteeClassifier(make_candidates(), random_state=3, n_jobs=2), y),
        (
            CommitteeClassifier(make_candidates(), random_state=3),
            np.array(["no", "yes"])[y].tolist(),
        ),
    ]:
        other.fit(X, labels)
        assert other.weights_.to_dict() == pytest.approx(model.weights_.to_dict())
        assert other.predict_proba(X) == pytest.approx(model.predict_proba(X))
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict(X), model.predict(X))


def test_a_member_that_writes_into_its_input_changes_no_other_member():
    def fit_with_copy(copy):
        first = make_pipeline(StandardScaler(copy=copy), KNeighborsClassifier())
        return CommitteeClassifier({"first": first, "SVM": SVC()}, random_state=0).fit(data, y)

    data = X.copy()
    model = fit_with_copy(copy=False)
    assert len(model.estimators_) == 2
    assert np.array_equal(model.predict_proba(data), fit_with_copy(copy=True).predict_proba(X))
    assert np.array_equal(data, X)


def test_a_data_frame_and_a_precomputed_kernel():
    frame = pd.DataFrame({"x": X[:, 0], "side": np.where(X[:, 1] > 0.25, "up", "down")})
    frame.index = frame.index[::-1]
    columns = make_column_transformer((OneHotEncoder(), ["side"]), remainder="passthrough")
    candidates = {name: make_pipeline(columns, c) for name, c in make_candidates().items()}
    labels = pd.Series(np.array(["a", "b"])[y], frame.index, "category")
    model = CommitteeClassifier(candidates, random_state=0).fit(frame, labels)
    plain = CommitteeClassifier(make_candidates(), random_state=0).fit(
        columns.fit_transform(frame), y
    )
    assert model.feature_names_in_.tolist() == ["x", "side"]
    assert model.weights_.tolist() == pytest.approx(plain.weights_.tolist())

    kernel = CommitteeClassifier({"svm": SVC(kernel="precomputed")}, random_state=0).fit(X @ X.T, y)
    linear = CommitteeClassifier({"svm": SVC(kernel="linear")}, random_state=0).fit(X, y)
    assert kernel.predict_proba(X[:9] @ X.T) == pytest.approx(linear.predict_proba(X[:9]), abs=1e-3)


def test_groups_and_weights_are_routed_through_nested_cross_validation():
    groups = np.arange(240) // 6
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(40, 5))[groups], rng.integers(2, size=40)[groups]  # nothing to learn
    with config_context(enable_metadata_routing=True):
        candidates = {
            "memory": DecisionTreeClassifier().set_fit_request(sample_weight=True),
            "guess": DummyClassifier().set_fit_request(sample_weight=True),
        }
        model = CommitteeClassifier(candidates, random_state=0)
        params = {"groups": groups, "sample_weight": [2.0] * 240}
        nested = cross_validate(model, X, y, cv=GroupKFold(2), params=params, return_estimator=True)
    assert all(fitted.weights_["memory"] < 0.6 for fitted in nested["estimator"])
    assert model.fit(X, y).weights_["memory"] > 0.9  # the leak that groups prevent


def test_failures_and_bad_input():
    X, y = load_iris(return_X_y=True)
    candidates = {"500-NN": KNeighborsClassifier(500), "5-NN": KNeighborsClassifier()}
    with pytest.warns(FitFailedWarning, match=r"'500-NN'.*n_neighbors") as caught:
        model = CommitteeClassifier(candidates).fit(X, y)
    assert len(caught) == 1
    assert model.weights_.to_dict() == {"500-NN": 0, "5-NN": 1}
    with pytest.raises(ValueError, match=r"(?s)Every candidate failed.*n_neighbors"):
        CommitteeClassifier({"500-NN": KNeighborsClassifier(500)}).fit(X, y)
    with pytest.raises(TypeError, match="'5-NN' cannot take sample_weight"):
        CommitteeClassifier({"5-NN": KNeighborsClassifier()}).fit(X, y, sample_weight=np.ones(150))
    with pytest.raises(TypeError, match="regressor"):
        CommitteeClassifier({"line": LinearRegression()}).fit(X, y)
    with pytest.raises(ValueError, match="one label for each row"):
        CommitteeClassifier(candidates).fit(X, np.eye(3)[y])
    with pytest.raises(ValueError, match="no splits"):
        CommitteeClassifier(candidates, cv=[]).fit(X, y)
    with pytest.raises(NotFittedError):
        CommitteeClassifier(candidates).predict(X)
