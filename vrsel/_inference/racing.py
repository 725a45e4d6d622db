"""A race: fit the candidates split by split, and eliminate those that are clearly behind.

`WinnerRace` keeps the candidates that could still have the best mean. `ContenderRace` keeps those
that could still be contenders. Both compare each candidate with the *leader*, row by row.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain, zip_longest
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from vrsel import criterion
from vrsel._cross_validation.results import CVResults
from vrsel._inference.design import describe_design
from vrsel._inference.units import find_rare_classes
from vrsel._scoring.metric import Measurement, Metric
from vrsel._scoring.responses import PREDICT
from vrsel.criterion import Penalty
from vrsel.fold_errors import FoldErrors

type FitFunction = Callable[[list[str], list[int]], CVResults]  # (names, split indices) -> fits

OUTCOME_COLUMNS = "splits", "outcome"
MIN_CLASS_COUNT = 10  # rows or groups of a class that are tested before any elimination
MIN_LARGE_SHARE = 0.9  # a training set is *large* if it has this share of the largest one's rows
MAX_LARGE_Z = 2.0  # the standard errors by which a candidate must also trail on the large splits
SIGNIFICANCE_LEVEL = 0.005  # of one look of `ContenderRace`, over all the pairs
MIN_PAIR_COUNT = 10  # so that a small pool has no lower limit than 3.3 standard errors


class RaceResult(NamedTuple):
    """The fits that a race made, and who finished.

    ``split_order`` lists the splits that were run. In ``outcomes``, the column ``splits`` says how
    many of those each candidate ran, and ``outcome`` why it stopped.
    """

    cv_results: CVResults
    split_order: list[int]
    outcomes: pd.DataFrame
    eliminated_names: set[str]

    def get_fold_errors(self, metric: Metric) -> FoldErrors:
        """Return the errors on the splits that were run, with NaN after a candidate left."""
        errors = self.cv_results.score_fits(metric).get_errors(metric)[:, self.split_order]
        table = pd.DataFrame(errors, self.cv_results.names, self.split_order)
        table = table.where(np.arange(table.shape[1]) < self.outcomes[["splits"]].to_numpy())
        # The errors decided when to stop, so the blocked t test no longer holds.
        return FoldErrors.from_errors(table.sort_index(axis=1), blocked=False)


class Standings(NamedTuple):
    """Each running candidate's score, and by how much it trails the leader.

    ``differences`` has each cluster's influence on each gap.
    """

    leader: int
    gaps: np.ndarray
    standard_errors: np.ndarray
    differences: np.ndarray
    leader_variance: float
    tolerance: float


class Race(ABC):
    """The loop and the statistics that both races share. An instance runs once.

    ``results`` has the splits and the targets. Any fits that it already has are used as they are.
    """

    def __init__(self, metric: Metric, results: CVResults):
        self.metric, self.results, self.targets = metric, results, results.targets
        self._measurements: dict[tuple[str, int], Measurement] = {}
        sizes = np.array([len(train) for train, _ in results.splits])
        is_large = sizes >= MIN_LARGE_SHARE * sizes.max()
        self.large_splits = np.flatnonzero(is_large).tolist()
        small_splits = np.flatnonzero(~is_large).tolist()
        # Training sets that span more than a factor of 2 are judged only after both extremes.
        self.first_look = 1 if 2 * sizes.min() >= sizes.max() else 2
        if self.first_look > 1:
            small_splits.sort(key=sizes.__getitem__)
        alternating = chain.from_iterable(zip_longest(self.large_splits, small_splits))
        self.split_order = [split for split in alternating if split is not None]

    @abstractmethod
    def get_limits(self, standings: Standings, split_count: int) -> tuple[np.ndarray, float]:
        """Return the limit on each gap: a number of standard errors, and a constant to add."""

    @abstractmethod
    def count_splits_of_sole_candidate(self, split_count: int) -> int:
        """Return how many splits a candidate runs in all, if it is alone after ``split_count``."""

    def run(self, fit_candidates: FitFunction | None = None) -> RaceResult:
        """Run the race or, without ``fit_candidates``, replay it on results that have every fit.

        A candidate that fails must not have eliminated others, so the race then starts again
        without it. ``fit_candidates`` is asked again for earlier fits, and must remember them.
        """
        failures: dict[str, list[str]] = {}
        while True:
            names = [name for name in self.results.names if name not in failures]
            split_count, eliminations = self._run_until_failure(names, fit_candidates)
            new_failures = self.results.failures
            if new_failures.keys() <= failures.keys():
                new_failures = self.results.score_fits(self.metric).failures
            if new_failures.keys() <= failures.keys():
                break
            failures |= new_failures
        stops = eliminations | {name: (0, f"failed: {failures[name][0]}") for name in failures}
        rows = [stops.get(name, (split_count, "finished")) for name in self.results.names]
        outcomes = pd.DataFrame(rows, self.results.names, list(OUTCOME_COLUMNS))
        return RaceResult(self.results, self.split_order[:split_count], outcomes, set(eliminations))

    def _run_until_failure(
        self, names: list[str], fit_candidates: FitFunction | None
    ) -> tuple[int, dict[str, tuple[int, str]]]:
        """Return the number of splits run, and when and why each candidate was eliminated."""
        eliminations: dict[str, tuple[int, str]] = {}
        split_count, total = 0, len(self.split_order)
        while names and split_count < total:
            # With many splits, each look follows a quarter more of them than the last one.
            end = min(max(split_count + 1, split_count * 5 // 4, self.first_look), total)
            if len(names) == 1:
                end = total = self.count_splits_of_sole_candidate(split_count)
            if fit_candidates and (splits := self.split_order[split_count:end]):
                self.results = self.results.add_fits(fit_candidates(names, splits).fits)
            split_count = end
            if self.results.failures.keys() & names:
                break
            if split_count < total:
                reasons = self.find_eliminated_candidates(names, split_count)
                eliminations |= {name: (split_count, reason) for name, reason in reasons.items()}
                names = [name for name in names if name not in reasons]
        return split_count, eliminations

    def find_eliminated_candidates(self, names: list[str], split_count: int) -> dict[str, str]:
        """Return the candidates that leave after ``split_count`` splits, each with the reason."""
        splits = self.split_order[:split_count]
        tests = [self.results.targets.test_indices[split] for split in splits]
        tested = replace(self.results.targets, test_indices=tests)
        if find_rare_classes(self.metric, tested, MIN_CLASS_COUNT):
            return {}
        overall = self._compute_standings(names, splits)
        large_splits = [split for split in splits if split in self.large_splits]
        large = overall
        if large_splits != splits:
            large = self._compute_standings(names, large_splits, overall.leader)
        z, margin = self.get_limits(overall, split_count)
        margin += overall.tolerance
        is_behind = overall.gaps > z * overall.standard_errors + margin
        # A gap that narrows as the training sets grow will narrow as much again by the refit.
        refit_gaps = np.minimum(large.gaps, 2 * large.gaps - overall.gaps)
        is_behind &= refit_gaps > np.minimum(z, MAX_LARGE_Z) * large.standard_errors + margin
        leader = names[overall.leader]
        reasons = {
            names[c]: f"{overall.gaps[c]:.3g} ± {overall.standard_errors[c]:.2g} behind {leader}"
            for c in np.flatnonzero(is_behind)
        }
        copies = self.find_redundant_candidates(overall, split_count)
        return reasons | {names[c]: f"equal to {leader} on every row" for c in copies}

    def find_redundant_candidates(self, standings: Standings, split_count: int) -> list[int]:
        """Return the indices of the candidates that leave although they are not behind."""
        return []

    def _compute_standings(
        self, names: list[str], splits: list[int], leader: int | None = None
    ) -> Standings:
        rows = np.concatenate([self.results.splits[split][1] for split in splits])
        cluster_index = self.metric.get_cluster_index(self.targets)
        tested_clusters, clusters = np.unique(cluster_index[rows], return_inverse=True)
        measurements = [self._measure_candidate(name, splits) for name in names]
        scores = np.array([each.score for each in measurements])
        influence = np.array([np.bincount(clusters, each.influence) for each in measurements])
        influence *= np.sqrt(len(tested_clusters) / max(len(tested_clusters) - 1, 1))
        best_score = np.fmax.reduce(scores)
        tolerance = 1e-10 * abs(best_score)  # rounding, in the scorer's own unit
        if leader is None:
            leader = int(np.argmax(scores >= best_score - tolerance))
        differences = influence - influence[leader]
        standard_errors = np.linalg.norm(differences, axis=1)
        variance = max(measurements[leader].split_scores.var(), np.sum(influence[leader] ** 2))
        gaps = scores[leader] - scores
        return Standings(leader, gaps, standard_errors, differences, variance, tolerance)

    def _measure_candidate(self, name: str, splits: Sequence[int]) -> Measurement:
        """Measure a candidate on ``splits``. With a score of NaN, it neither leads nor leaves."""
        metric, targets = replace(self.metric, undefined_value=np.nan), self.targets
        responses = self.results.get_responses(name, splits)
        if metric.function_name in ("precision_score", "negative_predictive_value"):
            # The noise of a predictive value depends on the predicted counts, not the true ones.
            y_pred = np.concatenate([each[PREDICT] for each in responses.values()])
            if min(np.sum(y_pred == k) for k in range(len(targets.classes))) < MIN_CLASS_COUNT:
                return Measurement(np.nan, np.full(len(splits), np.nan), np.zeros(len(y_pred)))
        if not metric.is_pooled(targets):
            for split in splits:
                if (name, split) not in self._measurements:
                    measurement = metric.measure(targets, {split: responses[split]})
                    self._measurements[name, split] = measurement
            scores, _, influences = zip(*(self._measurements[name, s] for s in splits), strict=True)
            if not np.isnan(scores).any():
                # Each split's influences sum to 0, which would hide the noise between the splits.
                score, sizes = float(np.mean(scores)), [len(each) for each in influences]
                offsets = np.repeat((np.array(scores) - score) / sizes, sizes)
                influence = (np.concatenate(influences) + offsets) / len(splits)
                return Measurement(score, np.array(scores), influence)
        return metric.measure(targets, responses)


class WinnerRace(Race):
    """After k of K splits, a gap of z(1 - k/K) standard errors eliminates a candidate.

    A wrong choice costs about one standard error, which is more on few rows. So by default z is
    larger there: 0.75 + 28/√n for n rows or groups, chosen on the benchmark's development sets.
    """

    def __init__(
        self,
        metric: Metric,
        results: CVResults,
        lam: float = 0.0,
        penalty: Penalty = "variance",
        z: float | None = None,
    ):
        super().__init__(metric, results)
        targets = results.targets
        n = len(targets.y_true) if targets.group_index is None else targets.group_index.max() + 1
        self.lam, self.penalty = lam, penalty
        self.z = 0.75 + 28 / np.sqrt(n) if z is None else z

    def get_limits(self, standings: Standings, split_count: int) -> tuple[np.ndarray, float]:
        """Penalize only the leader, since a few splits cannot show that another is unstable."""
        variances = [standings.leader_variance, 0]
        leader_penalty, min_penalty = criterion.values(0, variances, self.lam, self.penalty)
        z = self.z * (1 - split_count / len(self.split_order))
        return np.array(z), max(leader_penalty - min_penalty, 0)

    def count_splits_of_sole_candidate(self, split_count: int) -> int:
        """Two splits are enough for a variance estimate."""
        return max(split_count, 2)

    def find_redundant_candidates(self, standings: Standings, split_count: int) -> list[int]:
        """Return those that have scored the same as the leader on every row of two splits."""
        is_copy = np.abs(standings.gaps) + standings.standard_errors <= standings.tolerance
        is_copy[standings.leader] = False
        return np.flatnonzero(is_copy).tolist() if split_count > 1 else []


class ContenderRace(Race):
    """A t test against the leader eliminates a candidate, and the others run every split."""

    def __init__(self, metric: Metric, results: CVResults):
        super().__init__(metric, results)
        if self.targets.group_index is None:  # in a time series, nearby rows are not independent
            design = describe_design(results.splits, len(self.targets.y_true))
            self.targets = replace(self.targets, group_index=design.time_block_index)

    def get_limits(self, standings: Standings, split_count: int) -> tuple[np.ndarray, float]:
        """Use Bonferroni's correction, and Satterthwaite's degrees of freedom for each gap."""
        candidate_count, cluster_count = standings.differences.shape
        scales = np.where(standings.standard_errors > 0, standings.standard_errors, 1)
        concentration = np.sum((standings.differences / scales[:, None]) ** 4, axis=1)
        df = np.minimum(2 / concentration.clip(1 / cluster_count), cluster_count - 1)
        return -stdtrit(df, SIGNIFICANCE_LEVEL / max(candidate_count - 1, MIN_PAIR_COUNT)), 0.0

    def count_splits_of_sole_candidate(self, split_count: int) -> int:
        """The confidence interval needs every split."""
        return len(self.split_order)


def replay_race(cv_results: CVResults, metric: Metric) -> CVResults:
    """Return the results of the candidates that a `ContenderRace` on these fits would keep."""
    return cv_results.drop_candidates(ContenderRace(metric, cv_results).run().eliminated_names)
