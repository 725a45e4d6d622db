"""Let scikit-learn's ``FixedThresholdClassifier`` take weights, and check its positive class."""

from collections.abc import Mapping
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import FixedThresholdClassifier

from vrsel._utils.estimators import iter_nested
from vrsel._utils.types import Data, Label


class WeightedThresholdClassifier(FixedThresholdClassifier):
    """Forwards the keywords of ``fit``, which its parent does only with metadata routing."""

    def fit(self, X: Data, y: Data, **params: Data) -> Self:
        """Fit ``estimator`` with ``params``."""
        self.estimator_ = clone(self.estimator).fit(X, y, **params)
        if len(self.classes_) != 2:
            raise ValueError(f"A threshold is for two classes; y has {len(self.classes_)}.")
        return self


def forward_weights(estimator: BaseEstimator) -> BaseEstimator:
    """Change each ``FixedThresholdClassifier`` inside a private copy, so that it takes weights."""
    for part, _ in iter_nested(estimator):
        if type(part) is FixedThresholdClassifier:
            part.__class__ = WeightedThresholdClassifier
    return estimator


def check_threshold_labels(
    candidates: Mapping[str, BaseEstimator], classes: np.ndarray, pos_label: Label | None
) -> None:
    """Refuse a threshold that is, by scikit-learn's default, for another class than pos_label."""
    if pos_label not in classes.tolist()[:-1] or len(classes) != 2:
        return
    for name, estimator in candidates.items():
        for part, _ in iter_nested(estimator):
            is_implicit = isinstance(part, FixedThresholdClassifier) and part.pos_label is None
            if is_implicit and part.threshold != "auto":
                raise ValueError(
                    f"Candidate {name!r} would apply threshold={part.threshold} to class "
                    f"{classes.tolist()[1]!r}, but pos_label={pos_label!r}. Set the pos_label of "
                    "its FixedThresholdClassifier too."
                )
