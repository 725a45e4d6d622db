"""Keep groups whole in the cross-validation that a candidate does inside its own ``fit``."""

from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import VotingClassifier
from sklearn.feature_selection import SelectFromModel
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GroupShuffleSplit,
    KFold,
    StratifiedGroupKFold,
    StratifiedKFold,
)
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object

from vrsel._cross_validation.splits import make_splits
from vrsel._utils.estimators import is_estimator, iter_nested
from vrsel._utils.types import Data, Split

# These fit their nested estimators on exactly the rows that they receive.
_ROW_PRESERVING = (
    *(Pipeline, FeatureUnion, ColumnTransformer, SelectFromModel),
    *(VotingClassifier, OneVsRestClassifier, FixedThresholdClassifier),
)


def has_resampling_step(estimator: BaseEstimator) -> bool:
    """Tell whether this is a pipeline with a step that adds or drops rows."""
    steps = estimator.steps if isinstance(estimator, Pipeline) else []
    return any(hasattr(step, "fit_resample") for _, step in steps)


def _iter_parts_with_cv(estimator: BaseEstimator) -> Iterator[BaseEstimator]:
    """Yield the nested estimators that need splits by group. Refuse one whose rows are unknown."""
    for part, ancestors in iter_nested(estimator):
        if not is_estimator(part) or isinstance(vars(part).get("cv", "none"), str):
            continue
        is_frozen = any(isinstance(ancestor, FrozenEstimator) for ancestor in ancestors)
        if is_frozen or _is_routed(part, ancestors):
            continue
        for ancestor in ancestors:
            if not isinstance(ancestor, _ROW_PRESERVING) or has_resampling_step(ancestor):
                raise ValueError(
                    f"groups cannot reach the cv of its {type(part).__name__}, because the "
                    f"{type(ancestor).__name__} around it changes the rows. Use one of the two "
                    "only, or turn on metadata routing and give both a splitter for groups."
                )
        yield part


def _is_routed(part: BaseEstimator, ancestors: tuple) -> bool:
    """Tell whether scikit-learn's metadata routing takes the groups to this part's splitter."""
    consumers = [(part.cv, "split"), *((estimator, "fit") for estimator in (*ancestors, part))]
    return get_config()["enable_metadata_routing"] and all(
        get_routing_for_object(consumer).consumes(method, ["groups"])
        for consumer, method in consumers
    )


def _make_group_splits(part: BaseEstimator, y: Data, group_index: np.ndarray) -> list[Split]:
    """Return splits like those that the part would make, but with each group on one side."""
    cv: Any = getattr(part, "default_cv", 5) if part.cv is None else part.cv
    if type(cv) in (KFold, StratifiedKFold):
        cv = cv.n_splits
    if isinstance(cv, Integral):
        cv = StratifiedGroupKFold(min(int(cv), len(set(group_index))))
    elif isinstance(cv, Real):  # a threshold tuner's share of test rows
        cv = GroupShuffleSplit(1, test_size=cv, random_state=0)
    if not hasattr(cv, "split"):
        raise ValueError("its cv is a fixed list of splits, which groups cannot change.")
    return make_splits(cv, group_index[:, None], y, group_index, {"groups": group_index})


@contextmanager
def use_group_splits(
    estimator: BaseEstimator, y: Data, group_index: np.ndarray | None
) -> Iterator[None]:
    """Give every ``cv`` inside the estimator splits by group, for the length of one fit."""
    if group_index is None:
        yield
        return
    originals = [(part, part.cv) for part in _iter_parts_with_cv(estimator)]
    for part, _ in originals:
        part.cv = _make_group_splits(part, y, group_index)
    yield
    for part, cv in originals:
        part.cv = cv
