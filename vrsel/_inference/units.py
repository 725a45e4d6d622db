"""The independent *units* of a sample (rows or groups), and how many a metric depends on."""

from dataclasses import dataclass

import numpy as np

from vrsel._scoring.metric import Metric
from vrsel._scoring.targets import Targets
from vrsel._utils.types import Label

MIN_CLASS_COUNT = 5  # units of a class; fewer cannot show the variance of a metric that needs it
MAX_UNIT_COUNT = 2000  # more units are summed in random clusters, which bounds time and memory
NEGATIVE_CLASS_METRICS = "specificity", "negative_predictive_value"


@dataclass(frozen=True)
class Units:
    """The unit of each row, and each unit's leverage: its largest share of a class or of the rows.

    ``effective_count`` is Kish's effective sample size, for the classes that the metric needs, and
    ``effective_row_count`` is the same without the groups. With any ``rare_classes``, there is no
    interval.
    """

    index: np.ndarray
    leverage: np.ndarray
    effective_count: float
    effective_row_count: float
    degrees_of_freedom: float
    rare_classes: list[Label]


def _sum_class_weights(targets: Targets, unit_index: np.ndarray) -> np.ndarray:
    """Return the weight of the tested rows, by class (rows) and unit (columns)."""
    is_tested = np.zeros(len(unit_index), bool)
    is_tested[np.concatenate(targets.test_indices)] = True
    shape = len(targets.classes), unit_index.max() + 1
    keys = np.ravel_multi_index((targets.y_true, unit_index), shape)
    return np.bincount(keys, targets.sample_weight * is_tested, np.prod(shape)).reshape(shape)


def _get_unit_index(targets: Targets) -> np.ndarray:
    return np.arange(len(targets.y_true)) if targets.group_index is None else targets.group_index


def _select_classes(metric: Metric, class_count: int) -> np.ndarray:
    """Return a mask of the classes whose size limits the precision of ``metric``."""
    if metric.positive_index is None or not metric.can_rank or metric.bounds[1] != 1:
        return np.ones(class_count, bool)
    is_positive = np.arange(class_count) == metric.positive_index
    return ~is_positive if metric.function_name in NEGATIVE_CLASS_METRICS else is_positive


def find_rare_classes(
    metric: Metric, targets: Targets, min_count: int = MIN_CLASS_COUNT
) -> list[Label]:
    """List the classes with too few tested rows or groups to show the variance of ``metric``."""
    weights = _sum_class_weights(targets, _get_unit_index(targets))
    is_rare = np.count_nonzero(weights, axis=1) < min_count
    has_two_classes = np.count_nonzero(~is_rare) >= 2
    if has_two_classes and not metric.needs_every_class:
        return []
    return targets.classes[is_rare].tolist()


def _compute_shares(metric: Metric, targets: Targets, unit_index: np.ndarray) -> np.ndarray:
    """Return each unit's share (columns) of each class, or of all the rows for a mean over rows."""
    weights = _sum_class_weights(targets, unit_index)
    if not metric.needs_every_class:
        weights = weights.sum(axis=0, keepdims=True)
    return weights / weights.sum(axis=1, keepdims=True).clip(1e-300)


def _count_effective_units(metric: Metric, shares: np.ndarray) -> float:
    mean_shares = shares[_select_classes(metric, len(shares))].mean(axis=0)
    return mean_shares.sum() ** 2 / max(mean_shares @ mean_shares, 1e-300)


def make_units(metric: Metric, targets: Targets) -> Units:
    """Return the units by which the influences on ``metric`` are summed."""
    index = metric.get_cluster_index(targets)
    if index.max() >= MAX_UNIT_COUNT:
        index = np.random.default_rng(0).permutation(index.max() + 1)[index] % MAX_UNIT_COUNT
    shares = _compute_shares(metric, targets, index)
    unclustered_shares = _compute_shares(metric, targets, _get_unit_index(targets))
    row_shares = _compute_shares(metric, targets, np.arange(len(index)))
    return Units(
        index=index,
        leverage=shares.max(axis=0).clip(max=0.9),
        effective_count=max(_count_effective_units(metric, unclustered_shares), 1),
        effective_row_count=max(_count_effective_units(metric, row_shares), 1),
        degrees_of_freedom=max(_count_effective_units(metric, shares) - 1, 1),
        rare_classes=find_rare_classes(metric, targets),
    )


def assign_folds(targets: Targets, fold_count: int = 5) -> np.ndarray:
    """Return each row's fold. A group stays whole, and each fold has its share of every class."""
    unit_index, y_true = _get_unit_index(targets), targets.y_true
    rarity = np.zeros(unit_index.max() + 1)
    np.maximum.at(rarity, unit_index, 1 / np.bincount(y_true)[y_true])
    return rarity.argsort(kind="stable").argsort()[unit_index] % fold_count
