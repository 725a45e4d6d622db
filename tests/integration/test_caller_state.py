"""A result depends on nothing that the caller changes later, and on no hidden state."""

import datetime
import signal
from contextlib import suppress

import numpy as np
import pandas as pd
import polars as pl
import pytest
from joblib import parallel_config
from sklearn.callback import FitCallback
from sklearn.dummy import DummyClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, TargetEncoder
from sklearn.tree import DecisionTreeClassifier

from vrsel import VarianceRegularizedSelector, compare, evaluate, simulators

X, Y = simulators.gaussians(120, 0)


@pytest.mark.parametrize("container", [np.array, pd.DataFrame, np.ndarray.tolist])
def test_refit_ignores_later_edits_of_the_data_and_the_candidates(container):
    features, y, weights, model = container(X), Y.copy(), 1.0 + Y, GaussianNB()
    expected = GaussianNB().fit(X, Y, sample_weight=1.0 + Y).predict_proba(X)
    result = compare({"a": model}, features, y, sample_weight=weights, random_state=0)
    committee_expected = result.refit(of="committee").predict_proba(X)
    features[0], y[:60], weights[:9], model.var_smoothing = features[1], 0, 50, 9.0
    np.testing.assert_allclose(result.refit().predict_proba(X), expected)
    np.testing.assert_allclose(result.refit(of="committee").predict_proba(X), committee_expected)


def test_refit_ignores_a_later_fit_of_a_frozen_model():
    model = GaussianNB().fit(X, Y)
    expected = model.predict(X)
    result = compare({"a": FrozenEstimator(model)}, X, Y)
    model.fit(X, 1 - Y)
    np.testing.assert_array_equal(result.refit().predict(X), expected)


@pytest.mark.parametrize("cv", [None, 4, KFold(4, shuffle=True)], ids=str)
def test_the_recorded_seed_repeats_an_unseeded_run(cv):
    candidates = {"tree": DecisionTreeClassifier(max_features=1)}
    first = compare(candidates, X, Y, cv=cv)
    second = compare(candidates, X, Y, cv=cv, random_state=first.random_state)
    pd.testing.assert_frame_equal(first.errors.table, second.errors.table)
    np.testing.assert_array_equal(first.refit().predict(-X), second.refit().predict(-X))


def test_a_target_encoder_is_seeded_on_threads_too():
    candidates = {"a": make_pipeline(TargetEncoder(), DecisionTreeClassifier())}
    expected = evaluate(candidates, X.round(), Y, random_state=0).table
    with parallel_config(backend="threading"):
        actual = evaluate(candidates, X.round(), Y, random_state=0, n_jobs=2).table
    pd.testing.assert_frame_equal(actual, expected)


def test_a_failed_refit_keeps_the_cross_validation():
    class FailsOnAllRows(GaussianNB):
        def fit(self, X, y):
            if len(y) == len(Y):
                raise MemoryError
            return super().fit(X, y)

    selector = VarianceRegularizedSelector({"a": FailsOnAllRows()})
    with pytest.raises(MemoryError):
        selector.fit(X, Y)
    assert selector.best_name_ == "a" and selector.errors_.table.notna().all(axis=None)


class SwallowsInterrupt(GaussianNB):
    def fit(self, X, y):
        with suppress(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)
        return super().fit(X, y)


class InterruptedNetwork(MLPClassifier):
    def _backprop(self, *arguments):
        raise KeyboardInterrupt


@pytest.mark.usefixtures("default_interrupt_handler")
@pytest.mark.parametrize("model", [SwallowsInterrupt(), InterruptedNetwork()])
def test_an_interrupt_that_an_estimator_catches_still_interrupts(model):
    with pytest.raises(KeyboardInterrupt):
        evaluate({"a": model}, X, Y)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


@pytest.mark.parametrize("argument", ["y", "groups", "sample_weight"])
def test_one_index_in_two_orders_is_refused(argument):
    frame = pd.DataFrame(X)
    arguments = {"y": Y, argument: pd.Series(Y).iloc[::-1]}
    with pytest.raises(ValueError, match=f"X and {argument} have the same index in different"):
        evaluate({"a": GaussianNB()}, frame, **arguments)


@pytest.mark.parametrize("frame_class", [pd.DataFrame, pl.DataFrame])
def test_any_frame_that_is_sorted_by_date_is_not_shuffled(frame_class):
    dates = [datetime.date(2024, 1, 1) + datetime.timedelta(day) for day in range(len(Y))]
    with pytest.raises(ValueError, match="TimeSeriesSplit"):
        compare({"a": DummyClassifier()}, frame_class({"date": dates, "x": X[:, 0]}), Y)


class CountingCallback(FitCallback):
    def __init__(self):
        self.fitted_names = []

    def setup(self, estimator, context):
        self.fitted_names.append(type(estimator).__name__)

    def teardown(self, estimator, context):
        pass

    def on_fit_task_begin(self, estimator, context):
        pass

    def on_fit_task_end(self, estimator, context):
        pass


@pytest.mark.parametrize("owner", ["StandardScaler", "Pipeline"])
def test_callbacks_are_shared_with_every_fit(owner):
    callback, pipeline = CountingCallback(), make_pipeline(StandardScaler(), GaussianNB())
    (pipeline if owner == "Pipeline" else pipeline[0]).set_callbacks(callback)
    evaluate({"a": pipeline}, X, Y)
    assert callback.fitted_names.count(owner) == 6
