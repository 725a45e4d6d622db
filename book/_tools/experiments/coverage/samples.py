"""Draw a sample, cross-validate the pool on it, and score each refitted learner exactly."""

import warnings
import zlib
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from sklearn.model_selection import (
    LeaveOneGroupOut,
    RepeatedStratifiedKFold,
    StratifiedKFold,
    TimeSeriesSplit,
)

from book._tools.experiments.coverage.grid import MAIN_METRICS, Design
from book._tools.experiments.coverage.learners import POOLS
from book._tools.experiments.coverage.populations import Population, load_population
from book._tools.experiments.coverage.scores import compute_scores
from vrsel import BlockedCV

MIN_CLASS_COUNT = 2  # a sample with fewer rows of a class is drawn again


@dataclass(frozen=True)
class Sample:
    """The rows of one sample, as indices of the population's points, and their splits."""

    points: np.ndarray
    y: np.ndarray
    group_index: np.ndarray | None
    splits: list[tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class Fits:
    """What the pool did on one sample.

    ``y_proba`` has the axes candidate, prediction (the splits' test rows in order) and class. The
    true scores have the axes candidate and metric. ``nested_cv`` has the axes metric and
    (estimate, true score of the candidate that it chooses).
    """

    y_proba: np.ndarray
    true_scores: np.ndarray
    true_subgroup_scores: np.ndarray | None
    nested_cv: np.ndarray | None


def _draw_points(
    population: Population, design: Design, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray | None]:
    """Return the point of each row, and the row's group."""
    if design.n_groups is None:
        assert design.n_rows is not None
        return rng.integers(len(population.X), size=design.n_rows), None
    assert population.group_index is not None
    groups = rng.integers(population.group_index.max() + 1, size=design.n_groups)
    parts = [np.flatnonzero(population.group_index == group) for group in groups]
    if design.n_rows is not None:
        shares = rng.lognormal(0, 0 if design.has_equal_groups else 1, design.n_groups)
        sizes = (design.n_rows * shares / shares.sum()).round().clip(1).astype(int)
        parts = [rng.choice(part, size) for part, size in zip(parts, sizes, strict=True)]
    return np.concatenate(parts), np.arange(len(parts)).repeat([len(part) for part in parts])


def draw_sample(population_name: str, design: Design, seed: int) -> Sample:
    """Draw sample number ``seed``. A time series is a run of groups that are not disclosed."""
    population = load_population(population_name)
    key = f"{population_name} {design.n_rows} {design.n_groups} {design.pool} {design.cv}"
    rng = np.random.default_rng([zlib.crc32(key.encode()), seed])
    while True:
        points, group_index = _draw_points(population, design, rng)
        cumulative = population.class_probabilities[points].cumsum(axis=1)
        y = (rng.random((len(points), 1)) > cumulative[:, :-1]).sum(axis=1)
        if np.bincount(y, minlength=cumulative.shape[1]).min() >= MIN_CLASS_COUNT:
            break
    splitter = {
        "default": BlockedCV(extended=True, random_state=seed),
        "5-fold": StratifiedKFold(5, shuffle=True, random_state=seed),
        "repeated": RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=seed),
        "leave one group out": LeaveOneGroupOut(),
        "time series": TimeSeriesSplit(),
    }[design.cv]
    group_index = None if design.cv == "time series" else group_index
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of rare classes
        return Sample(points, y, group_index, list(splitter.split(points, y, group_index)))


def predict_pool(
    population: Population, pool: str, points: np.ndarray, y: np.ndarray, X_new: np.ndarray
) -> np.ndarray:
    """Fit each learner of ``pool`` on ``points``, and return its probabilities for ``X_new``."""
    X, n_classes = population.X[points], population.class_probabilities.shape[1]
    return np.array([learner(X, y, n_classes)(X_new) for learner in POOLS[pool].values()])


def predict_held_out(population: Population, pool: str, sample: Sample) -> np.ndarray:
    """Return each learner's probabilities for the test rows of all the splits, in order."""
    points, y = sample.points, sample.y
    by_split = [
        predict_pool(population, pool, points[train], y[train], population.X[points[test]])
        for train, test in sample.splits
    ]
    return np.concatenate(by_split, axis=1)


def _run_nested_cv(
    population: Population, design: Design, sample: Sample, true_scores: np.ndarray
) -> np.ndarray:
    """Run 5-fold cross-validation around a choice by 4-fold cross-validation on the same folds."""
    fold = sample.y.argsort(kind="stable").argsort() % 5
    mass = np.eye(2)[sample.y]
    # scores[i, j] is on fold j, after training without folds i and j.
    scores = np.zeros((5, 5, len(true_scores), len(MAIN_METRICS)))
    for pair in [*combinations(range(5), 2), *((i, i) for i in range(5))]:
        is_test = np.isin(fold, pair)
        X_test = population.X[sample.points[is_test]]
        y_proba = predict_pool(
            population, design.pool, sample.points[~is_test], sample.y[~is_test], X_test
        )
        for i, j in {pair, pair[::-1]}:
            fold_proba = y_proba[:, fold[is_test] == j]
            scores[i, j] = [compute_scores(MAIN_METRICS, p, mass[fold == j]) for p in fold_proba]
    is_outer, metrics = np.eye(5, dtype=bool), np.arange(len(MAIN_METRICS))
    outer_scores = scores[is_outer]
    inner_winners = np.nansum(scores[~is_outer].reshape(5, 4, *scores.shape[2:]), 1).argmax(axis=1)
    estimates = np.nanmean(outer_scores[np.arange(5)[:, None], inner_winners, metrics], axis=0)
    winners = np.nanmean(outer_scores, axis=0).argmax(axis=0)
    return np.column_stack([estimates, true_scores[winners, metrics]])


def fit_sample(population_name: str, design: Design, seed: int) -> Fits:
    """Make every fit that sample number ``seed`` needs."""
    population = load_population(population_name)
    sample = draw_sample(population_name, design, seed)
    points, y = sample.points, sample.y
    refitted = predict_pool(population, design.pool, points, y, population.X)
    metrics, mass = design.metrics + design.secondary_metrics, population.mass
    true_scores = np.array([compute_scores(metrics, y_proba, mass) for y_proba in refitted])
    subgroup_scores = nested_cv = None
    if design.has_subgroup:
        inside = population.is_in_subgroup
        subgroup_scores = np.array(
            [compute_scores(metrics, p[inside], mass[inside]) for p in refitted]
        )
    if design.has_nested_cv:
        nested_cv = _run_nested_cv(population, design, sample, true_scores)
    return Fits(
        predict_held_out(population, design.pool, sample), true_scores, subgroup_scores, nested_cv
    )
