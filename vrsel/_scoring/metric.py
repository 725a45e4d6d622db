"""A metric: its range, its direction, and its rule for combining splits.

The score of several splits is the mean of their scores, as with ``cross_val_score``. Where a split
cannot be scored by itself, or the sample weights differ between the splits, the predictions are
*pooled*: scored together, with each row counting by its weight. Ranks and a custom scorer's class
scores are still never compared between fits.
"""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from vrsel._scoring import custom_scorer
from vrsel._scoring.custom_scorer import ScoredRows
from vrsel._scoring.formulas import Formula, HeldOut
from vrsel._scoring.responses import (
    PREDICT,
    ModelResponses,
    ReplayClassifier,
    Responses,
    encode_labels,
    select_method,
)
from vrsel._scoring.targets import Targets
from vrsel._utils.types import Scorer


class Measurement(NamedTuple):
    """A score on which larger is better, its parts by split, and each prediction's influence.

    For pooled predictions, ``split_scores`` are jackknife pseudo-values, whose mean is ``score``.
    """

    score: float
    split_scores: np.ndarray
    influence: np.ndarray


@dataclass(frozen=True)
class Metric:
    """What a ``scoring`` stands for. A *score* is the value in its own units, times `sign`.

    It reads the first of ``response_methods`` that a candidate has. It is computed by ``formula``
    if it has one, and else by ``scorer``. ``function_name`` and ``average`` identify the formula,
    as in ``"f1_score"`` and ``"macro"``.
    """

    name: str
    response_methods: tuple[str, ...]
    formula: Formula | None = None
    scorer: Scorer | None = None
    greater_is_better: bool = True
    bounds: tuple[float, float] = (-np.inf, np.inf)  # in its own units
    needs_every_class: bool = True  # False for a mean over the rows
    positive_index: int | None = None
    function_name: str = ""
    average: str | None = None
    undefined_value: float = np.nan  # where the formula is undefined even on pooled predictions
    can_rank: bool = True  # False if the best value is not at either end; it is always pooled
    reads_features: bool = False  # the scorer is a plain function of (model, X, y)

    @property
    def sign(self) -> int:
        """1 if greater values are better, and else -1."""
        return 1 if self.greater_is_better else -1

    @property
    def required_responses(self) -> list[tuple[str, ...]]:
        """The responses to store: of each tuple, the first method that a candidate has."""
        if self.reads_features:
            return [(method,) for method in self.response_methods]
        return [self.response_methods]

    def convert_to_errors(self, scores: np.ndarray) -> np.ndarray:
        """Return 1 - score if the best possible score is 1, and else minus the score."""
        return float(self.greater_is_better and self.bounds[1] == 1) - scores

    def convert_from_errors(self, errors: np.ndarray) -> np.ndarray:
        """Return the values, in the metric's own units, that ``errors`` stand for."""
        return self.sign * self.convert_to_errors(errors)

    def describe_missing_response(self, candidate_name: str) -> str:
        """Say which method a candidate lacks."""
        return (
            f"scoring={self.name!r} requires {' or '.join(self.response_methods)}, which candidate "
            f"{candidate_name!r} does not implement. CalibratedClassifierCV adds predict_proba."
        )

    def is_pooled(self, targets: Targets) -> bool:
        """Tell whether these splits are pooled for every candidate."""
        lacks_class = self.needs_every_class and not targets.class_weights.all()
        return lacks_class or targets.has_unequal_splits or not self.can_rank

    def get_cluster_index(self, targets: Targets) -> np.ndarray:
        """Return each row's independent unit: the row, its group, or a random cluster of those."""
        index = (
            np.arange(len(targets.y_true)) if targets.group_index is None else targets.group_index
        )
        if self._has_row_influences(targets):
            return index
        permutation = np.random.default_rng(0).permutation(index.max() + 1)
        return permutation[index] % custom_scorer.CLUSTER_COUNT

    def _has_row_influences(self, targets: Targets) -> bool:
        reads_labels = self.response_methods == (PREDICT,) and not self.reads_features
        has_few_cells = len(targets.classes) <= custom_scorer.MAX_CELL_CLASS_COUNT
        has_plain_params = targets.score_params.keys() <= {"sample_weight"}
        return self.formula is not None or (reads_labels and has_few_cells and has_plain_params)

    def score_model(self, responses: ModelResponses, targets: Targets) -> float:
        """Return the score of a fitted model on ``targets``, which hold one split."""
        model, X, classes = responses.model, responses.X, responses.classes
        y, params = targets.y, targets.score_params
        # A model that was fitted elsewhere may know classes that y does not.
        if (
            len(classes)
            and (encode_labels(getattr(model, "classes_", classes), classes) >= 0).all()
        ):
            if self.formula is not None:
                return self.sign * self._apply_formula(targets, {0: responses})[0]
            if self.scorer is not None and not self.reads_features:
                classifier = ReplayClassifier(classes, responses, None, slice(None))
                return custom_scorer.call_scorer(
                    self.scorer, classifier, copy(y), params, can_pad=True
                )
        if self.scorer is None:
            raise ValueError(f"scoring={self.name!r} requires every class of the model to be in y.")
        return float(self.scorer(model, X, copy(y), **params))

    def measure(
        self, targets: Targets, responses: Mapping[int, Responses], with_influence: bool = True
    ) -> Measurement:
        """Measure one candidate's ``responses``, which are keyed by the index of their split.

        The score is NaN if a response is missing, or if the metric is undefined. Without
        ``with_influence``, a custom scorer's influences may be left at 0, which saves calls.
        """
        sizes = [len(targets.test_indices[split]) for split in responses]
        split_count = len(sizes)
        if not all(select_method(each, self.response_methods) for each in responses.values()):
            return Measurement(np.nan, np.full(split_count, np.nan), np.zeros(sum(sizes)))
        if self.formula is None:
            score, split_scores, influence = self._apply_scorer(targets, responses, with_influence)
        else:
            score, split_scores, influence = self._measure_formula(targets, responses)
        if split_scores is None:
            split_index = np.repeat(np.arange(split_count), sizes)
            split_scores = score + split_count * np.bincount(split_index, influence, split_count)
        return Measurement(float(score), split_scores, influence)

    def _measure_formula(
        self, targets: Targets, responses: Mapping[int, Responses]
    ) -> tuple[float, np.ndarray | None, np.ndarray]:
        if not self.is_pooled(targets):
            estimates = [self._apply_formula(targets, {s: r}) for s, r in responses.items()]
            scores = self.sign * np.array([value for value, _ in estimates])
            if not np.isnan(scores).any():
                influence = np.concatenate([influence for _, influence in estimates])
                return scores.mean(), scores, self.sign * influence / len(scores)
        value, influence = self._apply_formula(targets, responses)
        if np.isnan(value):
            value, influence = self.undefined_value, np.zeros(len(influence))
        return self.sign * value, None, self.sign * influence

    def _apply_formula(
        self, targets: Targets, responses: Mapping[int, Responses]
    ) -> tuple[float, np.ndarray]:
        """Apply the formula to the predictions of these splits, taken together."""
        assert self.formula is not None
        tests = [targets.test_indices[split] for split in responses]
        arrays = [r[str(select_method(r, self.response_methods))] for r in responses.values()]
        rows, response = np.concatenate(tests), np.concatenate(arrays)
        if len(response) != len(rows):
            raise ValueError(f"The candidate predicted {len(response)} of {len(rows)} rows.")
        weight = targets.sample_weight[rows]
        if not weight.any():
            return np.nan, np.zeros(len(rows))
        slices = tuple(slice(*ends) for ends in pairwise(np.cumsum([0, *map(len, tests)])))
        return self.formula(HeldOut(targets.y_true[rows], response, weight, slices))

    def bind_scorer(self, targets: Targets, responses: Mapping[int, Responses]) -> ScoredRows:
        """Return the scorer, applied to the predictions of these splits taken together."""
        assert self.scorer is not None
        rows = np.concatenate([targets.test_indices[split] for split in responses])
        each = list(responses.values())
        methods = [m for m in self.response_methods if all(m in split for split in each)]
        joined = {method: np.concatenate([split[method] for split in each]) for method in methods}
        return ScoredRows(self.scorer, self.reads_features, targets, rows, joined)

    def _apply_scorer(
        self, targets: Targets, responses: Mapping[int, Responses], with_influence: bool
    ) -> tuple[float, np.ndarray | None, np.ndarray]:
        parts = [self.bind_scorer(targets, {split: r}) for split, r in responses.items()]
        is_pooled = self.is_pooled(targets) or any(np.isnan(part.score) for part in parts)
        if is_pooled and self.response_methods == (PREDICT,):
            parts = [self.bind_scorer(targets, responses)]
        scores = np.array([part.score for part in parts])
        sizes = np.array([len(part.row_indices) for part in parts])
        shares = np.ones(len(parts))
        if is_pooled:
            shares = np.array([targets.sample_weight[part.row_indices].sum() for part in parts])
        shares[np.isnan(scores)] = 0
        if not shares.any():
            return np.nan, None, np.zeros(sizes.sum())
        # A total over the rows is scaled to a test split of the mean size, so that it has one unit.
        is_total = parts[np.abs(np.nan_to_num(scores)).argmax()].is_total()
        if is_total:
            mean_size = np.mean([len(test) for test in targets.test_indices])
            shares = (shares > 0) * mean_size / sizes[shares > 0].sum()
        else:
            shares /= shares.sum()
        score = shares @ np.nan_to_num(scores)
        clusters = None if self._has_row_influences(targets) else self.get_cluster_index(targets)
        influences = [np.zeros(size) for size in sizes]
        for index in np.flatnonzero(shares) if with_influence or is_pooled else ():
            part = parts[index]
            influences[index] = shares[index] * part.compute_influence(clusters, is_total)
            if is_pooled and not is_total:  # a row also changes its split's share
                weight = targets.sample_weight[part.row_indices]
                influences[index] += shares[index] * (part.score - score) * weight / weight.sum()
        return score, None if is_pooled else scores, np.concatenate(influences)
