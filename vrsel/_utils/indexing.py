"""Take rows from any container that scikit-learn accepts."""

from copy import copy

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from vrsel._utils.types import Data, Params


class RowList(list):
    """A list that Dask can send to each worker once: a plain one takes no weak reference."""


def count_rows(X: Data) -> int:
    """Count the rows of an array, sparse matrix, data frame or list."""
    return X.shape[0] if hasattr(X, "shape") else len(X)


def take_rows(data: Data, indices: np.ndarray) -> Data:
    """Return a copy of the rows at ``indices``, in the same kind of container."""
    if isinstance(data, list | tuple):
        return [copy(data[index]) for index in indices]  # a row may itself be a list or a dict
    if isinstance(data, np.ndarray) and data.dtype == object and data.ndim == 1:
        return np.fromiter(map(copy, data[indices]), object, len(indices))
    if isinstance(data, np.ndarray) or not hasattr(data, "take"):
        return data[indices]
    if isinstance(data, pd.DataFrame | pd.Series) and len(indices) == len(data):
        return data.take(indices).copy()  # pandas returns a view of all the rows
    return data.take(indices)


def take_params(params: Params, indices: np.ndarray, row_count: int) -> dict[str, Data]:
    """Take ``indices`` from each keyword argument that has ``row_count`` entries."""

    def is_per_row(value: Data) -> bool:
        shape = (len(value),) if isinstance(value, list | tuple) else getattr(value, "shape", ())
        return shape[:1] == (row_count,)

    return {k: take_rows(v, indices) if is_per_row(v) else v for k, v in params.items()}


def take_kernel(X: Data, indices: np.ndarray, train: np.ndarray) -> Data:
    """Return the precomputed kernel between the rows at ``indices`` and the training rows."""
    kernel = X if issparse(X) else np.asarray(X)
    if kernel.ndim != 2 or kernel.shape[0] != kernel.shape[1]:
        raise ValueError(f"A precomputed kernel must be a square matrix; X is {kernel.shape}.")
    return kernel[np.ix_(indices, train)]


def pad_classes(
    y: Data, classes: np.ndarray, sample_weight: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Add a row of weight 0 for each class that y lacks. Return the indices, labels and weights.

    Code that requires every class then runs, and every label keeps its meaning.
    """
    y = np.asarray(y)
    absent_classes = classes[~np.isin(classes, y)]
    sample_weight = np.ones(len(y)) if sample_weight is None else sample_weight
    zeros = np.zeros(len(absent_classes), int)
    indices = np.r_[np.arange(len(y)), zeros]
    return indices, np.concatenate([y, absent_classes]), np.r_[sample_weight, zeros]
