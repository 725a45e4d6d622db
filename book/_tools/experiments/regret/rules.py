"""Each rule of the benchmark, as a function from cached predictions to a true error rate."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence, Sized
from functools import partial
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from book._tools.experiments.prediction_arrays import Arrays, make_cv_results, predict_refits
from vrsel import criterion, estimates, tuning
from vrsel._ensemble.stacking import fit_mixture

#: Each item is the name of a cached design, and how many of its first splits to use.
type Design = Sequence[tuple[str, int]]

BLOCKED = [("blocked", 6)]
LEAVE_ONE_BLOCK_OUT = [("leave-one-block-out", 4)]
DESIGNS = {
    "5-fold": [("5-fold", 5)],
    "10-fold": [("10-fold", 10)],
    "random 3×2": [("random", 6)],
    "random 5×2": [("random", 10)],
    "blocked 3×2": BLOCKED,
    "blocked 7×2": [("blocked", 14)],
    "leave-one-block-out": LEAVE_ONE_BLOCK_OUT,
    "extended 3×2": BLOCKED + LEAVE_ONE_BLOCK_OUT,
}
PENALIZED_DESIGNS = ("blocked 3×2", "blocked 7×2", "extended 3×2")
LAMS = {"variance": (1, 2, 5, 10, 20, 50), "std": (0.1, 0.2, 0.5, 1, 2, 5)}


class PoolPredictions:
    """The predictions of the candidates ``members`` of ``draw``, which form the pool ``name``."""

    def __init__(self, draw: Arrays, name: str, members: range):
        self.draw = draw
        self.name = name
        self.members = members
        self.classes = draw["classes"]
        self.y = draw["y"]
        self.y_new = self.y[draw["new rows"]]
        self.true_errors = (draw["new labels"][members] != self.y_new).mean(axis=1)

    def compute_fold_errors(self, design: Design) -> np.ndarray:
        """Return the error rates by candidate and split."""
        errors = []
        for name, split_count in design:
            y_true = self.y[self.draw[f"{name} rows"]]
            is_error = self.draw[f"{name} labels"][self.members] != y_true
            by_split = np.split(is_error, np.cumsum(self.draw[f"{name} sizes"]), axis=1)
            errors += [split.mean(axis=1) for split in by_split[:split_count]]
        return np.transpose(errors)


class Rule(NamedTuple):
    """The cross-validation fits for each candidate, and the function that gives the true error."""

    fit_count: int
    compute_error: Callable[[PoolPredictions], float]


def select_by_criterion(
    pool: PoolPredictions, design: Design, lam: float = 0.0, penalty: str = "variance"
) -> float:
    """Select by the paper's criterion. Tied candidates count equally."""
    errors = pool.compute_fold_errors(design)
    values = criterion.values(estimates.mean(errors), estimates.variance(errors), lam, penalty)
    return float(criterion.shares(values) @ pool.true_errors)


def select_within_one_standard_error(pool: PoolPredictions) -> float:
    """Select the smoothest setting within one standard error of the best, by 10-fold CV."""
    if pool.name != "grid":
        return np.nan
    errors = pool.compute_fold_errors(DESIGNS["10-fold"])
    means = errors.mean(axis=1)
    limit = means.min() + errors[means.argmin()].std(ddof=1) / np.sqrt(10)
    return pool.true_errors[np.argmax(means <= limit)]


def select_with_automatic_lam(pool: PoolPredictions, penalty: str) -> float:
    """Choose λ from the six fold errors."""
    lam = tuning.choose_lam(pool.compute_fold_errors(BLOCKED), penalty)
    return select_by_criterion(pool, BLOCKED, lam, penalty)


def select_with_nested_lam(pool: PoolPredictions, penalty: str) -> float:
    """Choose λ by a whole blocked 3×2 cross-validation inside each training half."""
    if "nested rows" not in pool.draw:
        return np.nan
    inner_errors = pool.compute_fold_errors([("nested", 36)]).reshape(-1, 6, 6).swapaxes(0, 1)
    lam = tuning.find_best_lam(inner_errors, pool.compute_fold_errors(BLOCKED).T, penalty)
    return select_by_criterion(pool, BLOCKED, lam, penalty)


def combine_by_vote(pool: PoolPredictions) -> float:
    """Predict the class with the most votes, as ``VotingClassifier`` does."""
    labels = pool.draw["new labels"][pool.members]
    votes = (labels[..., None] == pool.classes).sum(axis=0)
    return float(np.mean(pool.classes[votes.argmax(axis=1)] != pool.y_new))


def _get_stacking_features(pool: PoolPredictions, design: str) -> np.ndarray:
    scores = pool.draw[f"{design} scores"][pool.members].astype(float)[..., pool.classes]
    scores = np.where(np.isfinite(scores), scores, scores[np.isfinite(scores)].min())
    if len(pool.classes) > 2:
        return np.hstack(list(scores))
    # One column for each candidate: a probability, or the signed decision score.
    is_decision = pool.draw["methods"][pool.members, None] == "decision_function"
    return np.where(is_decision, scores[..., 1] - scores[..., 0], scores[..., 1]).T


def combine_by_stacking(pool: PoolPredictions) -> float:
    """Do what ``StackingClassifier`` does by default, on the benchmark's 5-fold splits."""
    X = _get_stacking_features(pool, "5-fold")
    with warnings.catch_warnings(action="ignore"):  # the default 100 iterations may not converge
        final_estimator = LogisticRegression().fit(X, pool.y[pool.draw["5-fold rows"]])
    y_pred = final_estimator.predict(_get_stacking_features(pool, "new"))
    return float(np.mean(y_pred != pool.y_new))


def combine_by_committee(pool: PoolPredictions) -> float:
    """Do what `vrsel.CommitteeClassifier` does, on the draws that have nested splits."""
    if "nested rows" not in pool.draw:  # the everyday benchmark is its main test
        return np.nan
    names = {index: str(index) for index in pool.members}
    n = int(pool.draw["n"])
    cv_results = make_cv_results(pool.draw, "blocked", names, pool.y[:n], n)
    mixture = fit_mixture(cv_results, range(6), np.full(3 * n, 1 / 3))
    y_proba = predict_refits(mixture, cv_results, pool.draw, names)
    return float(np.mean(y_proba.argmax(axis=1) != pool.y_new))


def _iter_criterion_rules() -> Iterator[tuple[str, Rule]]:
    for name, design in DESIGNS.items():
        fit_count = sum(split_count for _, split_count in design)
        yield name, Rule(fit_count, partial(select_by_criterion, design=design))
        if name not in PENALIZED_DESIGNS:
            continue
        for penalty, lams in LAMS.items():
            for lam in lams:
                select = partial(select_by_criterion, design=design, lam=lam, penalty=penalty)
                yield f"{name}, {penalty}, λ = {lam}", Rule(fit_count, select)


RULES = dict(_iter_criterion_rules()) | {
    "one standard error": Rule(10, select_within_one_standard_error),
    "auto, variance": Rule(6, partial(select_with_automatic_lam, penalty="variance")),
    "auto, std": Rule(6, partial(select_with_automatic_lam, penalty="std")),
    "nested, variance": Rule(42, partial(select_with_nested_lam, penalty="variance")),
    "nested, std": Rule(42, partial(select_with_nested_lam, penalty="std")),
    "equal vote": Rule(0, combine_by_vote),
    "stacking": Rule(5, combine_by_stacking),
    "committee": Rule(6, combine_by_committee),
}
FIT_COUNTS = {name: rule.fit_count for name, rule in RULES.items()}


def split_pools(draw: Arrays, pools: Mapping[str, Sized]) -> Iterator[PoolPredictions]:
    """Yield the predictions of each pool, whose candidates are consecutive in ``draw``."""
    if any(draw[key].any() for key in draw if key.endswith("failed")):
        raise RuntimeError("A candidate failed, and the benchmark's rules assume that none does.")
    start = 0
    for name, pool in pools.items():
        yield PoolPredictions(draw, name, range(start, start + len(pool)))
        start += len(pool)


def compute_regrets(pool: PoolPredictions) -> np.ndarray:
    """Return each rule's true error rate, minus that of the best single candidate."""
    return np.array([rule.compute_error(pool) for rule in RULES.values()]) - pool.true_errors.min()
