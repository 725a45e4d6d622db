"""Candidates that learn nothing, so that their true scores and variances are known."""

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from vrsel import BlockedCV, Comparison
from vrsel._cross_validation.results import CVResults, FitResult
from vrsel._scoring.resolver import resolve_metric
from vrsel._scoring.targets import Targets


class ColumnRule(ClassifierMixin, BaseEstimator):
    """Predict the label in one column of X."""

    def __init__(self, column=0):
        self.column = column

    def fit(self, X, y, sample_weight=None):
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return X[:, self.column].astype(int)


def compare_answers(is_correct, y=None, groups=None, cv=None, scoring=("accuracy",), names=None):
    """Compare rules, given whether each is correct: by rule and row, or by rule, split and row."""
    is_correct = np.asarray(is_correct, bool)
    y = np.arange(is_correct.shape[-1]) % 2 if y is None else y
    splits = list((cv or BlockedCV(extended=True, random_state=0)).split(y, y, groups))
    names = names or [str(index) for index in range(len(is_correct))]
    fits = {}
    for name, answers in zip(names, is_correct, strict=True):
        y_pred = np.broadcast_to(np.where(answers, y, 1 - y), (len(splits), len(y)))
        for split, (_, test) in enumerate(splits):
            fits[name, split] = FitResult({"predict": y_pred[split, test]}, seconds=0)
    targets = Targets(np.arange(2), y, [test for _, test in splits], group_index=groups)
    metrics = [resolve_metric(each, targets.classes) for each in scoring]
    return Comparison(CVResults(names, splits, fits, targets), metrics)


def draw_answers(accuracies, seed, row_count=200):
    """Return whether each rule is correct on each row, independently of the other rules."""
    rng = np.random.default_rng(seed)
    return rng.random((len(accuracies), row_count)) < np.array(accuracies)[:, None]


def draw_gaussians(row_count, seed, shift=1.0, feature_count=5, informative_count=None):
    """Return two Gaussian classes that differ by ``shift`` in the first features."""
    rng = np.random.default_rng(seed)
    y = (rng.random(row_count) < 0.5).astype(int)
    X = rng.normal(size=(row_count, feature_count))
    X[:, :informative_count] += y[:, None] * shift
    return X, y
