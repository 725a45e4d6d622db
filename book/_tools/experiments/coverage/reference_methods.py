"""Other ways to get an interval or a list of contenders, for the same samples.

Scores are such that larger is better. A resample changes a score by the sum of the drawn units'
influences. That is exact for a mean over the rows, and a linear approximation for other metrics.
"""

from functools import cache
from itertools import pairwise, starmap
from typing import NamedTuple

import numpy as np
from arch.bootstrap import MCS
from scipy.special import stdtrit
from sklearn.model_selection import ShuffleSplit

from book._tools.experiments.coverage.learners import Learner
from vrsel._cross_validation.results import CVResults
from vrsel._cross_validation.splits import count_half_splits
from vrsel._inference.intervals import Interval, compute_wilson_limits
from vrsel._scoring.formulas import HeldOut
from vrsel._scoring.metric import Metric

VARIANCE_FACTOR = 1.8
RESAMPLE_COUNT = 1000
MAX_UNIT_COUNT = 1000


class Scores(NamedTuple):
    """Each candidate's score, and the influence on it of each unit."""

    values: np.ndarray
    influence: np.ndarray


@cache
def _draw_counts(unit_count: int) -> np.ndarray:
    shares = np.full(unit_count, 1 / unit_count)
    return np.random.default_rng(1).multinomial(unit_count, shares, RESAMPLE_COUNT).astype(float)


def _compute_variance(influence: np.ndarray) -> np.ndarray:
    return (influence**2).sum(axis=-1) * influence.shape[-1] / (influence.shape[-1] - 1)


class FixedFactorMethod:
    """The method of version 0.2: Wilson's interval, with the variance multiplied by 1.8.

    It takes the candidates of ``results``, of which number ``winner`` was chosen.
    """

    def __init__(self, results: CVResults, metric: Metric, winner: int):
        self.results, self.metric, self.winner = results, metric, winner
        targets = results.targets
        index = np.arange(len(targets.y_true))
        index = index if targets.group_index is None else targets.group_index
        self.quantile = stdtrit(index.max(), 0.975)
        self.unit_index = np.random.default_rng(0).permutation(index.max() + 1)[index]
        self.unit_index %= MAX_UNIT_COUNT
        half_count = count_half_splits(results.splits)
        self.large = self._measure_splits(range(half_count, len(results.splits)))
        small = self._measure_splits(range(half_count)) if half_count else self.large
        self.full = Scores(*(b + (b - a) / 2 for a, b in zip(small, self.large, strict=True)))
        self.mean = Scores(*(0.6 * a + 0.4 * b for a, b in zip(small, self.large, strict=True)))
        self.counts = _draw_counts(self.unit_index.max() + 1)

    def _measure_splits(self, splits: range) -> Scores:
        """Pool ``splits``, each with an equal share. Only the AUC ranks within each split."""
        targets, metric = self.results.targets, self.metric
        tests = [targets.test_indices[split] for split in splits]
        rows, ends = np.concatenate(tests), np.cumsum([0, *map(len, tests)])
        weights = (targets.sample_weight[test] for test in tests)
        shares = np.concatenate([weight / weight.sum() for weight in weights])
        slices = tuple(starmap(slice, pairwise(ends)))
        slices = slices if metric.function_name == "roc_auc_score" else (slice(None),)
        method = "predict" if metric.response_methods == ("predict",) else "predict_proba"
        assert metric.formula is not None
        values, influences = [], []
        for name in self.results.names:
            response = np.concatenate(
                [self.results.fits[name, s].responses[method] for s in splits]
            )
            value, influence = metric.formula(
                HeldOut(targets.y_true[rows], response, shares, slices)
            )
            values.append(value)
            influences.append(
                np.bincount(self.unit_index[rows], influence, self.unit_index.max() + 1)
            )
        return Scores(*(metric.sign * np.nan_to_num(each) for each in (values, influences)))

    def score_out_of_bag(self, scores: Scores) -> np.ndarray:
        """In each resample, choose on the units drawn, and take ``scores`` on the others."""
        counts = self.counts[(self.counts == 0).any(axis=1)]
        choices = (self.mean.values + counts @ self.mean.influence.T).argmax(axis=1)
        weights = (counts == 0) / (counts == 0).mean(axis=1, keepdims=True)
        return scores.values[choices] + (weights * scores.influence[choices]).sum(axis=1)

    def _count_max_rows(self) -> float:
        targets, metric = self.results.targets, self.metric
        tested = np.unique(np.concatenate(targets.test_indices))
        classes = targets.y_true[tested] * metric.needs_every_class
        weights = targets.sample_weight[tested]
        sizes = np.bincount(classes, weights) ** 2 / np.bincount(classes, weights**2).clip(1e-300)
        if metric.positive_index is not None:
            return sizes[metric.positive_index] * (2 if metric.function_name == "f1_score" else 1)
        return np.sum(sizes > 0) ** 2 / np.sum(1 / sizes[sizes > 0])

    def estimate_interval(self) -> Interval:
        """Return the winner's estimate and its 95% interval."""
        has_choice = len(self.mean.values) > 1
        estimate = self.score_out_of_bag(self.full).mean() if has_choice else self.full.values[0]
        score = self.large.values[self.winner]
        variance = _compute_variance(self.large.influence[self.winner])
        if self.metric.greater_is_better:
            estimate = np.clip(estimate, 0, 1)
            count = score * (1 - score) / variance if variance > 1e-13 else np.inf
            count = min(count, self._count_max_rows()) / VARIANCE_FACTOR
            return Interval(estimate, *compute_wilson_limits(estimate, count, self.quantile))
        half_width = self.quantile * np.sqrt(VARIANCE_FACTOR * variance)
        if estimate >= 0:
            return Interval(0.0, -half_width, half_width)
        return Interval(*estimate * np.exp([0, -half_width / score, half_width / score]))

    def find_contenders(self) -> np.ndarray:
        """Return whether each candidate passes a 5% test against all its rivals at once."""
        values, influence = self.mean
        noise, is_kept = self.counts @ influence.T, []
        for index, value in enumerate(values):
            errors = np.sqrt(_compute_variance(influence - influence[index])).clip(1e-10)
            largest_leads = ((noise - noise[:, [index]]) / errors).max(axis=1)
            is_kept.append(
                np.mean(largest_leads >= ((values - value) / errors).max() - 1e-3) >= 0.05
            )
        return np.array(is_kept)


def compute_bbc_interval(method: FixedFactorMethod) -> Interval:
    """Return the percentile interval of the bootstrap bias correction (Tsamardinos et al.)."""
    scores = method.score_out_of_bag(method.mean)
    return Interval(scores.mean(), *np.quantile(scores, [0.025, 0.975]))


def compute_corrected_t_interval(learner: Learner, X: np.ndarray, y: np.ndarray) -> Interval:
    """Return Nadeau and Bengio's interval for one learner's accuracy, from 25 splits of 90/10."""
    accuracies = [
        np.mean(learner(X[train], y[train], 2)(X[test]).argmax(axis=1) == y[test])
        for train, test in ShuffleSplit(25, test_size=0.1, random_state=0).split(X)
    ]
    half_width = stdtrit(24, 0.975) * np.std(accuracies, ddof=1) * np.sqrt(1 / 25 + 1 / 9)
    return Interval(*np.mean(accuracies) + np.array([0, -half_width, half_width]))


def find_model_confidence_set(scores: Scores) -> np.ndarray:
    """Return whether each candidate is in the 95% model confidence set of Hansen et al.

    Its test divides by zero on identical losses, so those are tested as one.
    """
    losses = -(scores.values[:, None] + scores.influence * scores.influence.shape[1])
    distinct, index = np.unique(losses.round(9), axis=0, return_inverse=True)
    if len(distinct) == 1:
        return np.ones(len(losses), bool)
    test = MCS(distinct.T, size=0.05, reps=400, block_size=1, bootstrap="circular", seed=0)
    test.compute()
    return np.isin(index, np.array(test.included))
