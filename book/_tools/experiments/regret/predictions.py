"""Fit every candidate on every design's splits for one sample, and cache the predictions."""

import sys
import warnings
import zlib
from collections.abc import Mapping
from functools import cache

import numpy as np
from sklearn.base import BaseEstimator

from book._tools.experiments import prediction_arrays
from book._tools.experiments.cache import Cache
from book._tools.experiments.prediction_arrays import Arrays, Splits, fit_pool, make_refit_designs
from book._tools.experiments.regret import plan
from vrsel import blocks
from vrsel._utils import stratification
from vrsel._utils.validation import draw_seed, factorize_labels
from vrsel.blocks import BlockedCV, make_leave_one_block_out_splits
from vrsel.studies import _sampling

DESIGNS_WITH_SCORES = ("blocked", "5-fold", "new", "training")  # of the others, only labels


@cache
def get_cache() -> Cache:
    """Return the cache of predictions."""
    modules = [plan, sys.modules[__name__], prediction_arrays, blocks, stratification, _sampling]
    return Cache("regret/predictions", modules=modules)


def make_designs(y: np.ndarray, rng: np.random.Generator) -> dict[str, Splits]:
    """Return each design's stratified splits. Blocked 3×2 is the start of blocked 7×2."""
    y_encoded = factorize_labels(y)[0]
    cv = BlockedCV(7, random_state=draw_seed(rng))

    def make_folds(n_folds: int) -> Splits:
        return make_leave_one_block_out_splits(
            stratification.assign_stratified_blocks(y_encoded, n_folds, rng)
        )

    return {
        "blocked": list(cv.split(y, y)),
        "leave-one-block-out": make_leave_one_block_out_splits(cv.assign(y, y) % 4),
        "5-fold": make_folds(5),
        "10-fold": make_folds(10),
        "random": [split for _ in range(5) for split in make_folds(2)],
    }


def make_nested_splits(outer_splits: Splits, y: np.ndarray, seed: int) -> Splits:
    """Return the blocked 3×2 splits of each training set of ``outer_splits``."""
    cv = BlockedCV(random_state=seed)
    return [
        (outer_train[train], outer_train[test])
        for outer_train, _ in outer_splits
        for train, test in cv.split(outer_train, y[outer_train])
    ]


def fit_designs(
    candidates: Mapping[str, BaseEstimator],
    X: np.ndarray,
    y: np.ndarray,
    n: int,
    designs: dict[str, Splits],
    seed: int,
) -> Arrays:
    """Return the predictions on each of ``designs``, and on the rows after the first ``n``."""
    designs = designs | make_refit_designs(n, len(y))
    draw = {"y": y, "classes": np.unique(y[:n]), "n": np.array(n)}
    for design, splits in designs.items():
        arrays = fit_pool(candidates, X, y, splits, seed)
        draw["methods"] = arrays.pop("methods")
        if design not in DESIGNS_WITH_SCORES:
            del arrays["scores"]
        draw |= {f"{design} {key}": array for key, array in arrays.items()}
    return draw


def compute_draw(name: str, n: int, draw_index: int) -> Arrays:
    """Fit all the pools on one draw of ``n`` rows from the data set ``name``."""
    candidates = {
        f"{pool_name} {candidate_name}": model
        for pool_name, pool in plan.make_pools().items()
        for candidate_name, model in pool.items()
    }
    rng = _sampling.make_generator(zlib.crc32(f"{plan.SEED} {name} {n}".encode()), draw_index)
    X, y, _ = _sampling.draw_sample(*plan.load_data_set(name), None, n, plan.TEST_SIZE, rng)
    with warnings.catch_warnings(action="ignore"):  # rare classes
        designs = make_designs(y[:n], rng)
        seed = draw_seed(rng)
        if n == 200 and draw_index < plan.NESTED_DRAW_COUNT:
            designs["nested"] = make_nested_splits(designs["blocked"][:6], y, seed)
        return fit_designs(candidates, X, y, n, designs, seed)


def get_draw(name: str, n: int, draw_index: int) -> Arrays:
    """Return the result of `compute_draw`, from the cache if it is there."""
    return get_cache().get_or_compute(compute_draw, name, n, draw_index)
