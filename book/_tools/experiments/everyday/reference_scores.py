"""The true scores of the reference methods and of the single candidates, for one draw.

Metrics are in the order of `METRICS`, with NaN where one does not apply.

- ``methods`` (method, metric): the true scores, in the order of `REFERENCE_METHODS`.
- ``candidates`` (candidate, metric): those of each candidate, fitted on the whole sample.
- ``5-fold selection`` (metric): the index of the selected candidate, which nested CV also refits.
- ``nested estimate`` (metric): NaN unless the draw has nested splits.
- ``5-fold confidence set``, ``extended confidence set`` (candidate): a mask, at the 95% level.
"""

import sys
from functools import cache

import numpy as np

from book._tools.experiments.cache import Cache, get_library_versions
from book._tools.experiments.everyday import (
    calibration,
    greedy,
    metrics,
    predictions,
    reference_methods,
)
from book._tools.experiments.everyday.metrics import METRICS, compute_true_score, list_metrics
from book._tools.experiments.everyday.reference_methods import (
    NESTED_METRICS,
    REFERENCE_METHODS,
    ReferenceMethods,
)
from book._tools.experiments.prediction_arrays import Arrays

CONFIDENCE_SET_DESIGNS = ("5-fold", "extended")


@cache
def get_cache() -> Cache:
    """Return the cache of reference scores."""
    settings = predictions.get_cache().directory.name, get_library_versions(["arch"])
    modules = [metrics, calibration, greedy, reference_methods, sys.modules[__name__]]
    return Cache("everyday/reference-scores", settings=settings, modules=modules)


def score_reference_methods(draw: Arrays) -> Arrays:
    """Score every reference method and every candidate on the new rows, for every metric."""
    methods = ReferenceMethods(draw)
    y_new = draw["y new"]
    method_scores = np.full((len(REFERENCE_METHODS), len(METRICS)), np.nan)
    candidate_scores = np.full((len(draw["candidates"]), len(METRICS)), np.nan)
    selections = np.full(len(METRICS), -1)
    nested_estimates = np.full(len(METRICS), np.nan)
    for metric in list_metrics(methods.n_classes):
        column = METRICS.index(metric)
        for row, predict in enumerate(REFERENCE_METHODS.values()):
            prediction = predict(methods, metric)
            method_scores[row, column] = compute_true_score(metric, y_new, *prediction)
        for row in np.flatnonzero(methods.get_successful_mask("10-fold")).tolist():
            prediction = methods.predict_candidate(row, metric)
            candidate_scores[row, column] = compute_true_score(metric, y_new, *prediction)
        selections[column] = methods.select_candidate(metric, "5-fold")
        if "nested rows" in draw and metric in NESTED_METRICS:
            nested_estimates[column] = methods.estimate_nested_score(metric)[0]
    confidence_sets = {
        f"{design} confidence set": methods.find_confidence_set(design)
        for design in CONFIDENCE_SET_DESIGNS
    }
    return confidence_sets | {
        "methods": method_scores,
        "candidates": candidate_scores,
        "5-fold selection": selections,
        "nested estimate": nested_estimates,
    }


def _score_draw(name: str, n: int, draw_index: int) -> Arrays:
    return score_reference_methods(predictions.get_draw(name, n, draw_index))


def get_reference_scores(name: str, n: int, draw_index: int) -> Arrays:
    """Return a draw's reference scores, from the cache if they are there."""
    return get_cache().get_or_compute(_score_draw, name, n, draw_index)
