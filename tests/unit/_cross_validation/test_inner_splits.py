"""Groups and time never leak: not between our splits, and not inside a candidate."""

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import BaggingClassifier, StackingClassifier, VotingClassifier
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    ShuffleSplit,
    StratifiedKFold,
    TimeSeriesSplit,
    TunedThresholdClassifierCV,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from vrsel import (
    BlockedCV,
    CommitteeClassifier,
    VarianceRegularizedSelector,
    compare,
    evaluate,
    studies,
)

SUBJECTS = np.tile(np.arange(40), 3)
X, Y = np.column_stack([SUBJECTS, np.arange(120.0)]), SUBJECTS % 2  # the subject and the row


class Spy(ClassifierMixin, BaseEstimator):
    """Notes whether it predicts a new row of a subject that it was trained on."""

    leaks = []  # noqa: RUF012

    def __init__(self, setting=0):
        self.setting = setting

    def fit(self, X, y):
        self.subjects_, self.classes_ = set(X[:, 0]), np.unique(y)
        self.rows_ = X[:, 1]
        return self

    def predict_proba(self, X):
        new_rows = X[~np.isin(X[:, 1], self.rows_)]
        Spy.leaks.append(bool(self.subjects_ & set(new_rows[:, 0])))
        second = 0.2 + 0.6 * (X[:, 0] % 2)
        return np.column_stack([1 - second, second])

    def predict(self, X):
        return self.predict_proba(X).argmax(axis=1)


def make_search(estimator=None, **options):
    return GridSearchCV(estimator or Spy(), [{}, {}], **options)


WITH_CV = {
    "search": make_search(),
    "search with K-fold": make_search(cv=StratifiedKFold(3, shuffle=True, random_state=0)),
    "search with a splitter for groups": make_search(cv=GroupKFold(2)),
    "calibrator": CalibratedClassifierCV(Spy(), cv=2),
    "stack": StackingClassifier([("spy", Spy())], cv=2),
    "threshold tuner": TunedThresholdClassifierCV(Spy(), cv=0.3, thresholds=3),
    "committee": CommitteeClassifier({"spy": Spy()}),
    "selector": VarianceRegularizedSelector({"spy": Spy()}, cv=2),
    "last step": make_pipeline(FunctionTransformer(), make_search(cv=2)),
    "voter": VotingClassifier([("search", make_search(cv=2))]),
}


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("name", WITH_CV)
def test_groups_reach_a_candidates_own_cv(name, routing):
    pool, options = {name: WITH_CV[name]}, {"cv": 2, "error_score": "raise", "random_state": 0}
    Spy.leaks.clear()
    with config_context(enable_metadata_routing=routing):
        evaluate(pool, X, Y, groups=SUBJECTS, **options)
        model = VarianceRegularizedSelector(pool, **options).fit(X, Y, groups=SUBJECTS)
    assert len(Spy.leaks) > 6 and not any(Spy.leaks)
    assert repr(model.best_estimator_).count("array") == 0  # it keeps the cv that it was given


def test_without_groups_the_spy_sees_a_leak_and_with_them_a_study_has_none():
    for groups in (None, SUBJECTS):
        Spy.leaks.clear()
        studies.run((X, Y), {"a": make_search(cv=2)}, n_samples=90, repetitions=1, groups=groups)
        assert any(Spy.leaks) == (groups is None)


def test_a_search_among_near_copies_prefers_many_neighbours():
    rng, subjects = np.random.default_rng(0), np.repeat(np.arange(200), 5)
    centres = rng.normal(size=(200, 2))
    y = (centres[:, 0] + rng.normal(size=200) > 0)[subjects]
    data = centres[subjects] + rng.normal(0, 0.001, (1000, 2))
    order = rng.permutation(1000)
    pool = {"k-NN": GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 75]})}
    result = compare(pool, data[order], y[order], groups=subjects[order], cv=2, random_state=0)
    assert result.refit().best_params_ == {"n_neighbors": 75}


@pytest.mark.parametrize(
    ("candidate", "cause"),
    [
        (CalibratedClassifierCV(make_search()), "the CalibratedClassifierCV around it"),
        (BaggingClassifier(make_search()), "the BaggingClassifier around it"),
        (make_search(cv=ShuffleSplit(2, random_state=0)), "both sides"),
        (make_search(cv=[([0, 1], [2, 3])]), "fixed list"),
    ],
)
@pytest.mark.filterwarnings("ignore:The groups parameter is ignored")
def test_where_groups_cannot_reach_the_candidate_is_named(candidate, cause):
    with pytest.raises(ValueError, match=f"Candidate 'mine' would leak.*{cause}"):
        evaluate({"fine": Spy(), "mine": candidate}, X, Y, groups=SUBJECTS)


def test_routing_takes_groups_two_levels_down():
    nested = CalibratedClassifierCV(make_search(cv=GroupKFold(2)), cv=GroupKFold(2))
    Spy.leaks.clear()
    with config_context(enable_metadata_routing=True):
        evaluate({"a": nested}, X, Y, groups=SUBJECTS, cv=2, error_score="raise")
    assert Spy.leaks and not any(Spy.leaks)


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("candidate", [Spy(), make_search(cv=GroupKFold(2))])
@pytest.mark.filterwarnings("ignore:The groups parameter is ignored")
def test_an_outer_splitter_that_ignores_groups_is_refused(candidate, routing):
    model = VarianceRegularizedSelector({"a": candidate}, cv=StratifiedKFold(5))
    with config_context(enable_metadata_routing=routing), pytest.raises(ValueError, match="sides"):
        model.fit(X, Y, groups=SUBJECTS)


DAYS = pd.date_range("2020-01-01", periods=120)
FRAME = pd.DataFrame(X)


@pytest.mark.parametrize("cv", [None, 5])
@pytest.mark.parametrize(
    "frame",
    [
        FRAME.set_axis(DAYS),
        FRAME.set_axis(DAYS[::-1].tz_localize("UTC")),
        FRAME.set_axis(DAYS.to_period("M")),
        FRAME.set_axis(DAYS.date),
        FRAME.set_axis(pd.MultiIndex.from_arrays([SUBJECTS, DAYS])),
        FRAME.assign(day=DAYS),
    ],
)
def test_rows_in_time_order_are_not_shuffled_unasked(frame, cv):
    with pytest.raises(ValueError, match=r"TimeSeriesSplit\(\).*BlockedCV\(\)"):
        evaluate({"a": GaussianNB()}, frame, Y, cv=cv)


def test_dates_in_no_order_or_with_a_chosen_design_are_accepted():
    def splits(frame, **options):
        return evaluate({"a": GaussianNB()}, frame, Y, **options).table.shape[1]

    assert splits(FRAME.set_axis(DAYS[np.random.default_rng(0).permutation(120)])) == 6
    assert splits(FRAME.set_axis(DAYS[[0] * 120])) == 6
    assert splits(FRAME.set_axis(DAYS), cv=BlockedCV()) == 6
    assert splits(FRAME.set_axis(DAYS), cv=TimeSeriesSplit()) == 5
