"""Cross-validation results as plain arrays, which the benchmarks cache, and the reverse conversion.

A design D has these arrays, with its splits concatenated:

- ``D rows``, ``D sizes``: the indices of the test rows, and how many each split has.
- ``D labels`` (candidate, row) and ``D scores`` (candidate, row, class).
- ``D failed`` (candidate, split). A failed fit has the label -1 and scores of 0.

``methods`` names the response method of each candidate's scores. Classes are 0, 1, 2 and so on.
"""

from collections.abc import Mapping

import numpy as np
from sklearn.base import BaseEstimator

from vrsel._cross_validation.candidates import Candidate
from vrsel._cross_validation.fitting import fit_candidates
from vrsel._cross_validation.results import CVResults, FitResult
from vrsel._cross_validation.task import CVTask, make_empty_results
from vrsel._ensemble.stacking import Mixture, adapt_to_refits
from vrsel._scoring.responses import ALL_METHODS, PREDICT, Responses
from vrsel._scoring.targets import Targets
from vrsel._utils.types import Data, Split

type Arrays = dict[str, np.ndarray]
type Splits = list[Split]

HALF_SPLITS = range(6)  # every blocked design here begins with blocked 3×2


def make_refit_designs(n: int, row_count: int) -> dict[str, Splits]:
    """Return the designs that train on the first ``n`` rows, and test on the others or on those."""
    sample = np.arange(n)
    return {"new": [(sample, np.arange(n, row_count))], "training": [(sample, sample)]}


def fit_pool(
    pool: Mapping[str, BaseEstimator], X: Data, y: np.ndarray, splits: Splits, seed: int
) -> Arrays:
    """Fit ``pool`` on ``splits``, and return one design's arrays, without its name in the keys."""
    candidates = [Candidate(name, estimator, {}) for name, estimator in pool.items()]
    task = CVTask(candidates, make_empty_results(list(pool), X, y, splits), seed)
    cv_results = fit_candidates(task, keep=[(PREDICT,), ALL_METHODS])
    classes = cv_results.targets.classes
    sizes = np.array([len(test) for _, test in splits])
    labels = np.full((len(pool), sizes.sum()), -1, np.int8)
    scores = np.zeros((*labels.shape, y.max() + 1), np.float32)
    failed = np.zeros((len(pool), len(splits)), bool)
    methods = [""] * len(pool)
    for index, name in enumerate(pool):
        for split, end in enumerate(np.cumsum(sizes)):
            fit, rows = cv_results.fits[name, split], slice(end - sizes[split], end)
            failed[index, split] = fit.failure is not None
            for method, response in fit.responses.items():
                if method == PREDICT:
                    labels[index, rows] = classes[response]
                else:
                    scores[index, rows][:, classes] = response
                    methods[index] = method
    return {
        "rows": np.concatenate([test for _, test in splits]),
        "sizes": sizes,
        "labels": labels,
        "scores": scores,
        "failed": failed,
        "methods": np.array(methods),
    }


def _get_responses(draw: Arrays, design: str, index: int, rows: slice | np.ndarray) -> Responses:
    return {
        PREDICT: draw[f"{design} labels"][index, rows],
        str(draw["methods"][index]): draw[f"{design} scores"][index, rows].astype(float),
    }


def make_cv_results(
    draw: Arrays, design: str, names: Mapping[int, str], y: np.ndarray, n: int
) -> CVResults:
    """Return a design's unscored results, for the candidates at the indices in ``names``.

    The first ``n`` rows of ``y`` are the sample.
    """
    sizes = draw[f"{design} sizes"]
    slices = [slice(end - size, end) for size, end in zip(sizes, np.cumsum(sizes), strict=True)]
    tests = [draw[f"{design} rows"][rows] for rows in slices]
    fits = {}
    for index, name in names.items():
        for split, rows in enumerate(slices):
            if draw[f"{design} failed"][index, split]:
                fits[name, split] = FitResult(failure="The fit failed.")
            else:
                fits[name, split] = FitResult(_get_responses(draw, design, index, rows))
    splits = [(np.setdiff1d(np.arange(n), test), test) for test in tests]
    classes = np.arange(draw[f"{design} scores"].shape[-1])
    return CVResults(list(names.values()), splits, fits, Targets(classes, y, tests))


def predict_refits(
    mixture: Mixture, cv_results: CVResults, draw: Arrays, names: Mapping[int, str]
) -> np.ndarray:
    """Return a committee's probabilities for the new rows, from its members' cached refits."""
    indices = {name: index for index, name in names.items()}

    def get_training_responses(name: str, rows: np.ndarray) -> Responses:
        return _get_responses(draw, "training", indices[name], rows)

    mixture = adapt_to_refits(mixture, cv_results, HALF_SPLITS, get_training_responses)
    responses = {n: _get_responses(draw, "new", indices[n], slice(None)) for n in mixture.weights}
    return mixture.predict_proba(responses)
