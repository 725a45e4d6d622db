"""Fit every candidate on every design's splits for one sample, and cache the predictions.

A draw is a dict of arrays. Candidates are in the order of ``candidates``, and classes are encoded
as 0, 1, 2 and so on.

- ``y``, ``y new``: the classes of the sample and of the new rows.
- ``seed``: the seed of the splits.
- ``candidates``, ``methods``: each candidate's name, and the response method of its scores.

Each design, among "extended", "5-fold", "10-fold", "nested", "new" and "training", has the arrays
that `prediction_arrays` describes. "new" is one fit on the whole sample, applied to the new rows,
and "training" is that fit applied to the sample itself.
``5-fold new scores`` is the mean of the five fold models' scores on the new rows. "nested" has
five inner splits for each split of "5-fold", and exists only where `plan.has_nested_splits`.
"""

import sys
import warnings
from collections.abc import Mapping
from functools import cache

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import Pipeline

from book._tools.experiments import prediction_arrays
from book._tools.experiments.cache import Cache
from book._tools.experiments.everyday import plan
from book._tools.experiments.prediction_arrays import Arrays, Splits, fit_pool, make_refit_designs
from vrsel import BlockedCV, blocks
from vrsel._utils import stratification


@cache
def get_cache() -> Cache:
    """Return the cache of predictions."""
    modules = [plan, sys.modules[__name__], prediction_arrays, blocks, stratification]
    return Cache("everyday/predictions", modules=modules)


def make_designs(y: np.ndarray, seed: int, nested: bool) -> dict[str, Splits]:
    """Return the splits of each cross-validation design."""
    splitters = {
        "extended": BlockedCV(extended=True, random_state=seed),
        "5-fold": StratifiedKFold(5, shuffle=True, random_state=seed),
        "10-fold": StratifiedKFold(10, shuffle=True, random_state=seed),
    }
    designs = {name: list(splitter.split(y, y)) for name, splitter in splitters.items()}
    if nested:
        designs["nested"] = [
            (outer_train[train], outer_train[test])
            for outer_train, _ in designs["5-fold"]
            for train, test in splitters["5-fold"].split(outer_train, y[outer_train])
        ]
    return designs


def fit_designs(
    pool: Mapping[str, Pipeline], X: pd.DataFrame, y: np.ndarray, n: int, seed: int, nested: bool
) -> Arrays:
    """Return the draw whose sample is the first ``n`` rows. The other rows are the new rows."""
    new_rows = np.arange(n, len(y))
    designs = make_designs(y[:n], seed, nested) | make_refit_designs(n, len(y))
    draw = {"y": y[:n], "y new": y[n:], "seed": np.array(seed), "candidates": np.array([*pool])}
    for design, splits in designs.items():
        if design == "5-fold":
            arrays = _fit_and_average_fold_models(pool, X, y, splits, new_rows)
        else:
            arrays = fit_pool(pool, X, y, splits, seed=0)
        draw["methods"] = arrays.pop("methods")
        draw |= {f"{design} {key}": array for key, array in arrays.items()}
    return draw


def _fit_and_average_fold_models(
    pool: Mapping[str, Pipeline],
    X: pd.DataFrame,
    y: np.ndarray,
    splits: Splits,
    new_rows: np.ndarray,
) -> Arrays:
    """Return the arrays of ``splits``, and the fold models' mean scores on ``new_rows``."""
    extended_splits = [(train, np.concatenate([test, new_rows])) for train, test in splits]
    arrays = fit_pool(pool, X, y, extended_splits, seed=0)
    is_new = np.isin(arrays["rows"], new_rows)
    new_scores_by_fold = np.split(arrays["scores"][:, is_new], len(splits), axis=1)
    return arrays | {
        "rows": arrays["rows"][~is_new],
        "sizes": arrays["sizes"] - len(new_rows),
        "labels": arrays["labels"][:, ~is_new],
        "scores": arrays["scores"][:, ~is_new],
        "new scores": np.mean(new_scores_by_fold, axis=0),
    }


def compute_draw(name: str, n: int, draw_index: int) -> Arrays:
    """Fit the pool on one draw of ``n`` rows from the data set ``name``."""
    X, y = plan.load_data_set(name)
    rows, seed = plan.draw_rows(name, n, draw_index)
    nested = plan.has_nested_splits(name, n, draw_index)
    with warnings.catch_warnings(action="ignore"):  # a class with fewer rows than there are folds
        return fit_designs(plan.make_pool(), X.iloc[rows], y[rows], n, seed, nested)


def get_draw(name: str, n: int, draw_index: int) -> Arrays:
    """Return the result of `compute_draw`, from the cache if it is there."""
    return get_cache().get_or_compute(compute_draw, name, n, draw_index)
