"""Apply a scorer that has no formula to stored responses, and find the influences on it."""

import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vrsel._scoring.responses import PREDICT, ReplayClassifier, Responses
from vrsel._scoring.targets import Targets
from vrsel._utils.indexing import pad_classes, take_params, take_rows
from vrsel._utils.types import Data, Params, Scorer

CLUSTER_COUNT = 40  # the jackknife calls the scorer once for each, on every split
MAX_CELL_CLASS_COUNT = 10  # with more classes, the confusion matrix has too many cells
MIN_BATCH_CLASS_SIZE = 30  # rows of every class with which a cluster can be scored by itself


def call_scorer(
    scorer: Scorer, classifier: ReplayClassifier, y: Data, params: Params, can_pad: bool
) -> float:
    """Score replayed responses. ``can_pad`` says that the scorer reads no feature."""
    try:
        return float(scorer(classifier, classifier.X, y, **params))
    except ValueError:
        if not can_pad or np.isin(classifier.classes, y).all():
            raise
    # scikit-learn cannot match columns to classes when the test rows lack a class.
    indices, y, weight = pad_classes(y, classifier.classes, params.get("sample_weight"))
    responses = {method: r[classifier.indices] for method, r in classifier.responses.items()}
    padded = ReplayClassifier(classifier.classes, responses, classifier.X, indices)
    return float(scorer(padded, padded.X, y, **{**params, "sample_weight": weight}))


@dataclass(frozen=True)
class ScoredRows:
    """The ``responses`` for the rows at ``row_indices``, and a scorer to apply to any of them."""

    scorer: Scorer
    reads_features: bool
    targets: Targets
    row_indices: np.ndarray
    responses: Responses

    def replay_rows(self, indices: np.ndarray) -> tuple[ReplayClassifier, Data, Params]:
        """Return the scorer's arguments for the predictions at ``indices``."""
        targets, rows = self.targets, self.row_indices[indices]
        X = take_rows(targets.X, rows) if self.reads_features and targets.X is not None else None
        y = (
            targets.classes[targets.y_true[rows]]
            if targets.y is None
            else take_rows(targets.y, rows)
        )
        params = take_params(targets.score_params, rows, len(targets.y_true))
        return ReplayClassifier(targets.classes, self.responses, X, indices), y, params

    def compute_score(self, indices: np.ndarray) -> float:
        """Return the score of the predictions at ``indices``, or NaN if it is undefined."""
        try:
            with warnings.catch_warnings(action="ignore"):
                arguments = self.replay_rows(indices)
                score = call_scorer(self.scorer, *arguments, not self.reads_features)
        except Exception:  # a scorer can raise anything for rows on which it is undefined
            return np.nan
        return score if np.isfinite(score) else np.nan

    @cached_property
    def score(self) -> float:
        """The score of all the predictions."""
        return self.compute_score(np.arange(len(self.row_indices)))

    def is_total(self) -> bool:
        """Tell whether the score doubles when every prediction is counted twice."""
        doubled_score = self.compute_score(np.tile(np.arange(len(self.row_indices)), 2))
        return self.score != 0 and bool(np.isclose(doubled_score, 2 * self.score, atol=0))

    def compute_influence(self, cluster_index: np.ndarray | None, is_total: bool) -> np.ndarray:
        """Return each prediction's influence, by the jackknife.

        Without ``cluster_index``, the score depends on the confusion matrix alone, so leaving out
        one row of each cell is enough.
        """
        weight = self.targets.sample_weight[self.row_indices]
        y_true = self.targets.y_true[self.row_indices].astype(int)
        class_count = len(self.targets.classes)
        if cluster_index is None:
            keys = y_true * class_count + self.responses[PREDICT]
        else:
            keys = cluster_index[self.row_indices]
        cell_sizes = np.bincount(keys * class_count + y_true, minlength=class_count * CLUSTER_COUNT)
        is_large = cluster_index is not None and cell_sizes.min() >= MIN_BATCH_CLASS_SIZE
        share, influence = weight / weight.sum(), np.zeros(len(weight))
        for key in np.unique(keys[weight > 0]):
            members = np.flatnonzero((keys == key) & (weight > 0))
            left_out = members if cluster_index is not None else members[[weight[members].argmin()]]
            if is_large and not is_total:  # batch means, which score each row once in all
                rate = self.compute_score(members) - self.score
            else:
                change = self.score - self.compute_score(np.delete(np.arange(len(keys)), left_out))
                left_out_share = share[left_out].sum()
                rate = change / left_out_share * (1 if is_total else 1 - left_out_share)
            influence[members] = share[members] * np.nan_to_num(rate)
        return influence - share * influence.sum()
