"""What runs in a worker: fit candidates on one split, sharing their equal first steps."""

import signal
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property
from threading import current_thread, main_thread
from time import perf_counter
from typing import NamedTuple

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from vrsel._cross_validation.candidates import Candidate, get_weight_parameter
from vrsel._cross_validation.inner_splits import use_group_splits
from vrsel._cross_validation.results import FitResult
from vrsel._cross_validation.templates import Template
from vrsel._scoring.metric import Metric
from vrsel._scoring.responses import ALL_METHODS, PREDICT, ModelResponses, select_method
from vrsel._scoring.targets import Targets
from vrsel._utils.indexing import count_rows, pad_classes, take_kernel, take_params, take_rows
from vrsel._utils.types import Data, Params, Split

type Batch = Sequence[tuple[Candidate, list[int]]]  # each with the ids of the steps that it shares


@dataclass(frozen=True)
class WorkerConfig:
    """What a worker needs besides X and y. Of each tuple in ``keep``, one response is stored."""

    classes: np.ndarray
    group_index: np.ndarray | None
    score_params: Params
    seed: int | None
    metric: Metric | None = None
    keep: Sequence[tuple[str, ...]] = ()
    catch_errors: bool = True


class SharedStep(NamedTuple):
    """The output of a pipeline step that several candidates begin with."""

    step_id: int
    seconds: float
    X_train: Data
    X_test: Data
    y_train: Data


def iter_fits(
    batch: Batch, X: Data, y: Data, split: Split, config: WorkerConfig
) -> Iterator[FitResult]:
    """Fit each candidate on one split. Its warnings are stored, for the parent to emit."""
    fitter = SplitFitter(X, y, split, config)
    can_record = current_thread() is main_thread()  # threads would share one list of warnings
    for candidate, step_ids in batch:
        with warnings.catch_warnings(record=True) if can_record else nullcontext([]) as caught:
            try:
                fit = fitter.fit_and_predict(candidate, step_ids)
            except Exception as error:
                if not config.catch_errors:
                    error.add_note(f"Raised by candidate {candidate.name!r}.")
                    raise
                cause = " ".join(str(error).split())
                if cause.startswith("Invalid classes inferred"):  # XGBoost gives no remedy
                    cause += ". Number the classes from 0, with sklearn.preprocessing.LabelEncoder."
                fit = FitResult(failure=f"{type(error).__name__}: {cause}")
        yield replace(fit, caught_warnings=[(w.category, str(w.message)) for w in caught or ()])


def refit_candidate(candidate: Candidate, X: Data, y: Data, config: WorkerConfig) -> BaseEstimator:
    """Fit a candidate on all the rows."""
    rows = np.arange(count_rows(X))
    fitter = SplitFitter(X, y, (rows, rows), config)
    try:
        return fitter.fit_model(candidate.whole, *fitter.copy_train(candidate), candidate.params)
    except Exception as error:
        error.add_note(f"Raised by candidate {candidate.name!r}.")
        raise


@contextmanager
def propagate_interrupt() -> Iterator[None]:
    """Raise a ``KeyboardInterrupt`` that an estimator caught, so that no partial fit is used."""
    if current_thread() is not main_thread():
        yield
        return
    handler, signals = signal.getsignal(signal.SIGINT), []

    def record_signal(number: int, frame: object) -> None:
        signals.append(number)
        raise KeyboardInterrupt

    if handler is signal.default_int_handler:
        signal.signal(signal.SIGINT, record_signal)
    try:
        with warnings.catch_warnings():  # MLPClassifier's warning covers any other handler
            warnings.filterwarnings("error", "Training interrupted by user")
            yield
    except Exception as error:
        if not signals and not isinstance(error.__context__, KeyboardInterrupt):
            raise
        raise KeyboardInterrupt from None
    finally:
        if handler is signal.default_int_handler:
            signal.signal(signal.SIGINT, handler)
    if signals:
        raise KeyboardInterrupt


class SplitFitter:
    """One split of the data, and the outputs of the shared steps that were last fitted on it.

    Every estimator gets its own copy of its input, since any of them may write into it.
    """

    def __init__(self, X: Data, y: Data, split: Split, config: WorkerConfig):
        self.X, self.y, self.config = X, y, config
        self.train, self.test = split
        self.group_index = None if config.group_index is None else config.group_index[self.train]
        self.shared_steps: list[SharedStep] = []

    @cached_property
    def test_targets(self) -> Targets:
        """The labels and the scorer's keyword arguments of the test rows."""
        params = take_params(self.config.score_params, self.test, count_rows(self.X))
        return Targets.from_labels(take_rows(self.y, self.test), self.config.classes, params)

    def copy_train(self, candidate: Candidate) -> tuple[Data, Data]:
        """Return the training X and y, after any shared steps."""
        if self.shared_steps:
            return deepcopy((self.shared_steps[-1].X_train, self.shared_steps[-1].y_train))
        return self._take_features(candidate, self.train), take_rows(self.y, self.train)

    def copy_test(self, candidate: Candidate) -> Data:
        """Return the test X, after any shared steps."""
        if self.shared_steps:
            return deepcopy(self.shared_steps[-1].X_test)
        return self._take_features(candidate, self.test)

    def _take_features(self, candidate: Candidate, rows: np.ndarray) -> Data:
        return (
            take_kernel(self.X, rows, self.train)
            if candidate.takes_kernel
            else take_rows(self.X, rows)
        )

    def fit_and_predict(self, candidate: Candidate, step_ids: list[int]) -> FitResult:
        """Fit a candidate, whose first steps are the shared ``step_ids``, and test it."""
        steps, final, params = candidate.steps, candidate.final, candidate.final_params
        if self.config.metric and self.config.metric.reads_features:  # it gets the whole pipeline
            step_ids, steps, final, params = [], [], candidate.whole, candidate.params
        self._fit_shared_steps(candidate, step_ids)
        X, y = self.copy_train(candidate)
        transforms, start = [], perf_counter()
        for step in steps[len(self.shared_steps) :]:
            X, transform = self._fit_step(step, X, y)
            transforms.append(transform)
        model = self.fit_model(final, X, y, params)
        seconds = perf_counter() - start + sum(step.seconds for step in self.shared_steps)
        if final is not candidate.whole:
            check_is_fitted(model)  # as a pipeline does before it predicts
        del X
        X = self.copy_test(candidate)
        for transform in transforms:
            X = transform(X)
        with final.seed_global_stream(self.config.seed):
            return self._test_model(candidate.name, model, X, seconds)

    def _fit_shared_steps(self, candidate: Candidate, step_ids: list[int]) -> None:
        while [step.step_id for step in self.shared_steps] != step_ids[: len(self.shared_steps)]:
            self.shared_steps.pop()
        for depth in range(len(self.shared_steps), len(step_ids)):
            X, y = self.copy_train(candidate)
            start = perf_counter()
            X, transform = self._fit_step(candidate.steps[depth], X, y)
            if isinstance(X, Iterator):  # it can be read only once, so it cannot be shared
                break
            seconds = perf_counter() - start
            X_test = transform(self.copy_test(candidate))
            self.shared_steps.append(SharedStep(step_ids[depth], seconds, X, X_test, y))

    @contextmanager
    def _prepare_fit(
        self, template: Template, y: Data, group_index: np.ndarray | None
    ) -> Iterator[BaseEstimator]:
        """Yield a copy of the estimator, in the context in which to fit it."""
        estimator = template.clone_with_seed(self.config.seed)
        with (
            template.seed_global_stream(self.config.seed),
            use_group_splits(estimator, y, group_index),
            propagate_interrupt(),
        ):
            yield estimator

    def fit_model(self, template: Template, X: Data, y: Data, params: Params) -> BaseEstimator:
        """Fit a copy of a classifier on the training rows."""
        classes = self.config.classes
        params = take_params(params, self.train, count_rows(self.X))
        try:
            with self._prepare_fit(template, y, self.group_index) as model:
                model.fit(X, y, **params)
            return model
        except ValueError:
            if len(classes) and 1 < len(set(y)) < len(classes):  # XGBoost requires them all
                with suppress(Exception):  # if this fails too, the first cause is the one to report
                    key = get_weight_parameter("", template.estimator)
                    rows, y, params[key] = pad_classes(y, classes, params.get(key))
                    group_index = None if self.group_index is None else self.group_index[rows]
                    with self._prepare_fit(template, y, group_index) as model:
                        model.fit(take_rows(X, rows), y, **params)
                    return model
            raise

    def _fit_step(
        self, template: Template, X: Data, y: Data
    ) -> tuple[Data, Callable[[Data], Data]]:
        """Fit a copy of a transformer. Return its output, and a function for new rows."""

        def transform_rows(X: Data) -> Data:
            with template.seed_global_stream(self.config.seed):
                return step.transform(X)

        with self._prepare_fit(template, y, self.group_index) as step:
            if hasattr(step, "fit_transform"):
                return step.fit_transform(X, y), transform_rows
            return step.fit(X, y).transform(X), transform_rows

    def _test_model(self, name: str, model: BaseEstimator, X: Data, seconds: float) -> FitResult:
        """Return the responses to store, and the score. No method is called twice."""
        config, metric = self.config, self.config.metric
        responses = ModelResponses(model, X, config.classes, copy=bool(config.keep))
        methods = [select_method(responses, preference) for preference in config.keep]
        stored = {method: responses[method] for method in ALL_METHODS if method in methods}
        for method, response in stored.items():
            if len(response) != len(self.test):
                raise ValueError(f"{method} gave {len(response)} of {len(self.test)} rows.")
        if metric is None:
            return FitResult(stored, np.nan, seconds)
        reads_responses = len(config.classes) and not metric.reads_features
        if reads_responses and not select_method(responses, metric.response_methods):
            raise ValueError(metric.describe_missing_response(name))
        score = metric.score_model(responses, self.test_targets)
        if PREDICT in responses.computed:  # with which the parent can pool the splits
            stored[PREDICT] = responses[PREDICT]
        if not np.isfinite(score) and not select_method(stored, metric.response_methods[:1]):
            raise ValueError(f"The score is {score}.")
        return FitResult(stored, score if np.isfinite(score) else np.nan, seconds)
