"""What held-out responses are scored against."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from vrsel._scoring.responses import encode_labels
from vrsel._utils.types import Data, Params

# If more of the weights' variance than this lies between the test splits, a plain mean over the
# splits would discard it. Under leave-one-out, or with one weight for each site, all of it does.
MAX_BETWEEN_SPLIT_VARIANCE = 0.25


@dataclass(frozen=True, eq=False)
class Targets:
    """Each row's class, weight and group, and the test rows of each split.

    ``y_true`` holds indices into ``classes``; both are empty if y has several columns.
    ``score_params`` holds the scorer's keyword arguments, such as ``sample_weight``. ``X`` and
    ``y`` are the caller's containers, which only a custom scorer reads.
    """

    classes: np.ndarray
    y_true: np.ndarray
    test_indices: Sequence[np.ndarray]
    score_params: Params = field(default_factory=dict)
    group_index: np.ndarray | None = None
    X: Data = None
    y: Data = None
    is_subset: bool = False

    @classmethod
    def from_labels(cls, y: Data, classes: np.ndarray, score_params: Params) -> Targets:
        """Return the targets of one split that tests every row of y."""
        y_true = encode_labels(y, classes) if len(classes) else classes
        return cls(classes, y_true, [np.arange(len(y_true))], score_params, y=y)

    @cached_property
    def sample_weight(self) -> np.ndarray:
        """Each row's weight."""
        return np.asarray(self.score_params.get("sample_weight", np.ones(len(self.y_true))), float)

    @cached_property
    def class_weights(self) -> np.ndarray:
        """The total weight of the test rows, by split and class."""
        y_true, weights, class_count = self.y_true, self.sample_weight, len(self.classes)
        totals = [np.bincount(y_true[t], weights[t], class_count) for t in self.test_indices]
        return np.array(totals, float)

    @cached_property
    def has_unequal_splits(self) -> bool:
        """Whether the splits must count by their weight, and not equally."""
        if self.is_subset or not self.class_weights.any(axis=1).all():
            return True
        if "sample_weight" not in self.score_params:
            return False
        weights = self.sample_weight[np.concatenate(self.test_indices)]
        sizes = [len(test) for test in self.test_indices]
        split_means = np.repeat(self.class_weights.sum(axis=1) / sizes, sizes)
        limit = MAX_BETWEEN_SPLIT_VARIANCE * weights.var()
        return bool(np.ptp(weights) > 0 and split_means.var() > limit)

    def select_rows(self, mask: np.ndarray) -> Targets:
        """Return the targets in which only the rows of ``mask`` are tested. Indices stay valid."""
        return replace(self, test_indices=[t[mask[t]] for t in self.test_indices], is_subset=True)
