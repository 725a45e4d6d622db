"""`compare`: beside nested cross-validation, and its statistics beside its own fits."""

from time import process_time
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.model_selection import GridSearchCV, cross_val_score

from book._tools.experiments.speed.inputs import Pool
from book._tools.experiments.speed.timing import Methods
from vrsel import compare
from vrsel._cross_validation.fitting import FitRunner
from vrsel._cross_validation.results import CVResults
from vrsel._utils.types import Data, Scoring


def make_comparison_methods(pool: Pool, X: Data, y: Data) -> Methods:
    """Return two methods that each give a fitted winner and an estimate of its score."""

    def run_comparison() -> object:
        result = compare(pool.candidates, X, y, random_state=0, progress=False)
        return result.table, result.performance(), result.refit()

    def run_nested_search() -> object:
        search = GridSearchCV(pool.estimator, pool.grid)
        return cross_val_score(search, X, y), search.fit(X, y)

    return {"vrsel": run_comparison, "nested search": run_nested_search}


def measure_statistics(pool: Pool, X: Data, y: Data, scoring: Scoring = "accuracy") -> pd.DataFrame:
    """Return the seconds of the fits, and of all that follows: the table, notes and summary."""
    fit_candidates, times = FitRunner.fit_candidates, []

    def fit_and_record_time(runner: FitRunner) -> CVResults:
        times.append(process_time())
        results = fit_candidates(runner)
        times.append(process_time())
        return results

    with patch.object(FitRunner, "fit_candidates", fit_and_record_time):
        result = compare(pool.candidates, X, y, scoring=scoring, random_state=0, progress=False)
    _ = result.table, result.notes, result.summary()
    fit_seconds, statistics_seconds = np.diff([*times, process_time()])
    return pd.DataFrame({"vrsel": [statistics_seconds], "its fits": [fit_seconds]})


def compute_spherical_score(y_true: np.ndarray, y_proba: np.ndarray) -> float:
    """Return the spherical score of two classes, a metric for which vrsel has no formula."""
    true_class_proba = np.where(y_true == 1, y_proba, 1 - y_proba)
    return float(np.mean(true_class_proba / np.hypot(y_proba, 1 - y_proba)))
