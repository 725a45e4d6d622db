"""Real runs of each method on one draw: its CPU time, and its winner's true error."""

import warnings
from collections.abc import Callable
from functools import partial
from time import process_time
from typing import NamedTuple

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.model_selection import GridSearchCV, cross_val_score

from book._tools.experiments.race import plan
from book._tools.experiments.race.plan import Sample
from vrsel import VarianceRegularizedSelector, compare

type Row = dict[str, str | float | None]


class Outcome(NamedTuple):
    """The refitted winner, the number of cross-validation fits, and the finishers of a race."""

    model: BaseEstimator
    fit_count: int
    finisher_count: int | None = None


def run_grid_search(sample: Sample, is_nested: bool = False) -> Outcome:
    """Run `GridSearchCV` with its defaults and, if ``is_nested``, cross-validate it too."""
    pool, X, y, n, _ = sample
    search = GridSearchCV(next(iter(pool.values())), {"model": [p[-1] for p in pool.values()]})
    search_count = 1 + len(cross_val_score(search, X[:n], y[:n])) if is_nested else 1
    search.fit(X[:n], y[:n])
    return Outcome(search, search_count * len(pool) * search.n_splits_)


def run_selector(sample: Sample) -> Outcome:
    """Run the selector's race."""
    pool, X, y, n, seed = sample
    model = VarianceRegularizedSelector(pool, race=True, random_state=seed).fit(X[:n], y[:n])
    return Outcome(model, int(model.results_["splits"].sum()))


def run_comparison(sample: Sample, cv: int | None = None) -> Outcome:
    """Run a raced `compare`, compute its table and interval, and refit its winner."""
    pool, X, y, n, seed = sample
    result = compare(pool, X[:n], y[:n], race=True, cv=cv, random_state=seed)
    result.performance()
    table = result.table
    finisher_count = int(table["outcome"].eq("finished").sum())
    return Outcome(result.refit(), int(table["splits"].sum()), finisher_count)


REFERENCE_METHODS: dict[str, Callable[[Sample], Outcome]] = {
    "GridSearchCV": run_grid_search,
    "nested search": partial(run_grid_search, is_nested=True),
}
METHODS: dict[str, Callable[[Sample], Outcome]] = {
    **REFERENCE_METHODS,
    "race": run_selector,
    "compare, race": run_comparison,
    "compare, race, cv=4": partial(run_comparison, cv=4),
}


def time_method(case: str, name: str, draw_index: int, method: str) -> Row:
    """Return a row of the stored table. The time has the refit, and not the test on new rows."""
    sample = plan.draw_sample(case, name, draw_index)
    with warnings.catch_warnings(action="ignore"):  # some candidates do not converge
        start = process_time()
        model, fit_count, finisher_count = METHODS[method](sample)
        seconds = process_time() - start
    error = np.mean(model.predict(sample.X[sample.n :]) != sample.y[sample.n :])
    return {
        "case": case,
        "data": name,
        "draw": draw_index,
        "method": method,
        "seconds": round(seconds, 4),
        "fits": fit_count,
        "error": round(error, 6),
        "finishers": finisher_count,
    }
