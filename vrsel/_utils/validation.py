"""Check the labels, groups, weights and seeds that a caller passes."""

from itertools import combinations
from numbers import Integral, Real

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.utils import check_random_state, column_or_1d, indexable
from sklearn.utils.multiclass import check_classification_targets

from vrsel._utils.indexing import RowList, count_rows
from vrsel._utils.types import Data, Seed


def check_labels(y: Data) -> np.ndarray:
    """Return y as an array, or raise an error if it does not hold classes."""
    labels = y.toarray() if issparse(y) else np.asarray(y)
    # NumPy converts a list of text and numbers to text, which would hide the mixture.
    raw_labels = np.asarray(y, object) if isinstance(y, list | tuple) else labels
    if pd.isna(raw_labels).any():
        raise ValueError("y contains NaN or None. Drop those rows, or label them.")
    if labels.dtype == object and all(isinstance(v, Real | np.bool_) for v in labels.flat):
        labels = np.array(labels.tolist())  # a column cut from a mixed table's `values`
    if labels.dtype.kind == "f" and np.isinf(labels).any():
        raise ValueError("Input y contains infinity. Drop those rows, or label them.")
    if labels.dtype.kind == "f" and (labels != labels.round()).any():
        raise ValueError(
            "Unknown label type: continuous. y must hold classes; for a measured quantity, cut it "
            "into classes first or use a regression tool, with BlockedCV(stratify=False)."
        )
    distinct_labels = pd.unique(raw_labels.ravel()) if raw_labels.dtype == object else ()
    if len({isinstance(label, str) for label in distinct_labels}) > 1:
        raise ValueError("y mixes text and numbers. Convert it to one type, with y.astype(str).")
    return labels


def check_data(X: Data, y: Data) -> tuple[Data, Data]:
    """Check that y holds classes, one for each row. The candidates check X themselves."""
    if y is None:
        raise ValueError("Choosing a classifier requires y to be passed, but the target y is None.")
    check_index_alignment(X=X, y=y)
    X, y = indexable(X, y)
    labels = check_labels(y)
    if labels.ndim == 2 and labels.shape[1] == 1:
        y = labels = column_or_1d(labels, warn=True)
    if labels.dtype.kind not in "biuU":
        check_classification_targets(labels)
    if len(classes := pd.unique(labels.ravel())) < 2:
        raise ValueError(
            f"y has {len(classes)} class, {classes.tolist()}. Add rows of another class."
        )
    if isinstance(y, list | tuple) or (not issparse(y) and np.asarray(y).dtype != labels.dtype):
        y = labels
    return RowList(X) if isinstance(X, list | tuple) else X, y


def check_index_alignment(**arguments: Data) -> None:
    """Refuse pandas arguments that have the same index labels in different orders."""
    indexes = {k: v.index for k, v in arguments.items() if isinstance(v, pd.DataFrame | pd.Series)}
    for (name, index), (other_name, other) in combinations(indexes.items(), 2):
        if len(index) == len(other) and not index.equals(other) and other.isin(index).all():
            raise ValueError(
                f"{name} and {other_name} have the same index in different orders, and rows are "
                f"paired by position. Pass {other_name}.loc[{name}.index] to pair them by index, "
                f"or {other_name}.to_numpy() if the positions are right."
            )


def check_weights(sample_weight: Data, X: Data) -> dict[str, np.ndarray]:
    """Return a copy of the weights as a keyword argument, or no argument if there are none."""
    if sample_weight is None:
        return {}
    weights = np.array(sample_weight, float)
    if weights.shape != (count_rows(X),):
        raise ValueError(
            f"sample_weight must hold one number for each of the {count_rows(X)} rows; got shape "
            f"{weights.shape}."
        )
    if not (is_valid := np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError(
            f"sample_weight must be finite and not negative; got {weights[~is_valid][0]}."
        )
    if not weights.any():
        raise ValueError("Every sample weight is zero. At least one must be positive.")
    return {"sample_weight": weights}


def check_boolean(**arguments: object) -> None:
    """Refuse any keyword argument that is not True or False."""
    for name, value in arguments.items():
        if not isinstance(value, bool | np.bool_):
            raise ValueError(f"{name} must be True or False; got {value!r}.")


def factorize_labels(y: Data) -> tuple[np.ndarray, list]:
    """Encode the classes in order of appearance, so that renaming them changes no split."""
    y = check_labels(y)
    if y.size > len(y):  # several outputs: each combination is a class
        y = np.fromiter(map(tuple, y.tolist()), object, len(y))
    class_index, labels = pd.factorize(y.ravel())
    return class_index, labels.tolist()


def encode_groups(groups: Data) -> np.ndarray:
    """Encode the groups in order of appearance."""
    if np.ndim(groups) != 1:
        raise ValueError(
            "groups must hold one name for each row, as table['subject'] does; got shape "
            f"{np.shape(groups)}."
        )
    group_index = pd.factorize(np.asarray(groups, object))[0]
    if (group_index < 0).any():
        raise ValueError("groups has missing values. Give every row a group.")
    return group_index


def draw_seed(random_state: Seed) -> int:
    """Turn any kind of ``random_state`` into one integer. An integer is returned as it is."""
    if isinstance(random_state, Integral):
        if not 0 <= int(random_state) < 2**32:
            raise ValueError(f"random_state must be from 0 to 2**32 - 1; got {random_state}.")
        return int(random_state)
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31))
    return int(check_random_state(random_state).randint(2**31 - 1))
