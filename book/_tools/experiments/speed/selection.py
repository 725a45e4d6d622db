"""One selection, made by vrsel, by GridSearchCV and by a bare loop. Each returns fold errors."""

from collections.abc import Sequence
from copy import deepcopy

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.model_selection import GridSearchCV

from book._tools.experiments.speed.inputs import Pool
from book._tools.experiments.speed.timing import Methods
from vrsel import BlockedCV, VarianceRegularizedSelector
from vrsel._utils.types import Data

CV = BlockedCV(random_state=0)


def make_selection_methods(pool: Pool, X: Data, y: Data) -> Methods:
    """Return the three methods. Each also refits its winner."""
    selector = VarianceRegularizedSelector(pool.candidates, lam=0, cv=CV, progress=False)
    return {
        "vrsel": lambda: selector.fit(X, y).errors_.table.to_numpy(),
        "GridSearchCV": lambda: _run_grid_search(pool, X, y),
        "bare fits": lambda: _run_bare_loop(pool, X, y),
    }


def _run_grid_search(pool: Pool, X: Data, y: Data) -> np.ndarray:
    model = GridSearchCV(pool.estimator, pool.grid, cv=CV).fit(X, y)
    scores = [model.cv_results_[f"split{i}_test_score"] for i in range(model.n_splits_)]
    return 1 - np.transpose(scores)


def _run_bare_loop(pool: Pool, X: Data, y: Data) -> np.ndarray:
    models = list(pool.candidates.values())
    errors = np.transpose([compute_bare_errors(models, X, y, *split) for split in CV.split(X, y)])
    deepcopy(models[errors.mean(axis=1).argmin()]).fit(X, y)
    return errors


def compute_bare_errors(
    models: Sequence[BaseEstimator], X: Data, y: Data, train: np.ndarray, test: np.ndarray
) -> list[float]:
    """Index one split, then only fit, predict and count."""
    X, y = getattr(X, "iloc", X), np.asarray(y)
    X_train, y_train, X_test, y_test = X[train], y[train], X[test], y[test]
    return [
        1 - np.mean(deepcopy(model).fit(X_train, y_train).predict(X_test) == y_test)
        for model in models
    ]
