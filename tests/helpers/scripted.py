"""A classifier whose mistakes are given row by row, for tests with hand-computed results."""

from collections import Counter

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import KFold

ROWS, LABELS = np.arange(600)[:, None], np.arange(600) % 2
FOLDS = list(KFold(6).split(ROWS))  # split k tests on rows 100k to 100k + 99


class ScriptedClassifier(ClassifierMixin, BaseEstimator):
    """Predicts `LABELS` from `ROWS`, except on ``wrong_rows``.

    With fewer than ``min_train_size`` training rows, it is also wrong on ``early_wrong_rows``.
    """

    fit_counts = Counter()  # noqa: RUF012

    def __init__(self, wrong_rows=(), failing_row=None, early_wrong_rows=(), min_train_size=0):
        self.wrong_rows, self.failing_row = wrong_rows, failing_row
        self.early_wrong_rows, self.min_train_size = early_wrong_rows, min_train_size

    def fit(self, X, y, sample_weight=None):
        self.classes_, self.is_early_ = np.unique(y), len(y) < self.min_train_size
        self.fit_counts[tuple(self.wrong_rows)] += 1
        return self

    def predict(self, X):
        if self.failing_row in X[:, 0].tolist():
            raise RuntimeError("broken")
        wrong_rows = [*self.wrong_rows, *(self.early_wrong_rows if self.is_early_ else ())]
        return (X[:, 0] + np.isin(X[:, 0], wrong_rows)) % 2


def make_scripted_pool(wrong_rows):
    return {name: ScriptedClassifier(list(rows)) for name, rows in wrong_rows.items()}
