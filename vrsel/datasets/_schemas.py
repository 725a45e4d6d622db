"""What a correct copy of each named data set holds, and the check against it."""

import string
from typing import NamedTuple

import numpy as np
import pandas as pd

from vrsel.datasets._uci import AVILA_ID


class Schema(NamedTuple):
    """The id, columns and class counts of a named data set."""

    uci_id: int
    features: str  # separated by spaces
    target: str
    class_counts: dict[str | int, int]


# fmt: off
KNOWN_DATASETS = {
    "letter": Schema(
        59, "x-box y-box width high onpix x-bar y-bar x2bar y2bar xybar x2ybr xy2br x-ege xegvy "
        "y-ege yegvx", "lettr",
        dict(zip(string.ascii_uppercase, [
            789, 766, 736, 805, 768, 775, 773, 734, 755, 747, 739, 761, 792,
            783, 753, 803, 783, 758, 748, 796, 813, 764, 752, 787, 786, 734], strict=True))),
    "magic": Schema(
        159, "fLength fWidth fSize fConc fConc1 fAsym fM3Long fM3Trans fAlpha fDist", "class",
        {"g": 12332, "h": 6688}),
    "avila": Schema(
        AVILA_ID, "F1 F2 F3 F4 F5 F6 F7 F8 F9 F10", "Class",
        dict(zip("ABCDEFGHIWXY", [
            8572, 10, 206, 705, 2190, 3923, 893, 1039, 1663, 89, 1044, 533], strict=True))),
    "abalone": Schema(
        1, "Sex Length Diameter Height Whole_weight Shucked_weight Viscera_weight Shell_weight",
        "Rings",
        dict(zip([*range(1, 28), 29], [
            1, 1, 15, 57, 115, 259, 391, 568, 689, 634, 487, 267, 203, 126,
            103, 67, 58, 42, 32, 26, 14, 6, 9, 2, 1, 1, 2, 1], strict=True))),
}
# fmt: on


def split_table(table: pd.DataFrame, schema: Schema | None) -> tuple[pd.DataFrame, pd.Series]:
    """Split a table into features and labels, or raise a ValueError that names its defect."""
    actual_shape = f"found {len(table):,} rows and {table.shape[1]} comma-separated columns"
    if schema is None:
        if table.empty or table.shape[1] < 2:
            raise ValueError(f"expected rows of features and a target, but {actual_shape}")
        return table.iloc[:, :-1], table.iloc[:, -1]

    features = schema.features.split()
    if table.shape != (shape := (sum(schema.class_counts.values()), len(features) + 1)):
        raise ValueError(f"expected {shape[0]:,} rows and {shape[1]} columns, but {actual_shape}")
    if schema.target not in table:
        raise ValueError(f"no column is called {schema.target!r}; the header is {list(table)}")
    X, y = table.drop(columns=schema.target), table[schema.target]
    if set(X) == set(features):  # UCI may rename the features, so other names are accepted
        X = X[features]
    counts = y.value_counts().to_dict()
    for label, expected in schema.class_counts.items():
        if counts.get(label, 0) != expected:
            raise ValueError(
                f"class {label!r} should have {expected:,} rows but has {counts.get(label, 0):,}; "
                f"the labels include {list(counts)[:5]}"
            )
    is_valid = np.isfinite(X.apply(pd.to_numeric, errors="coerce"))
    if "Sex" in X:  # Abalone's, the only text feature
        is_valid["Sex"] = X["Sex"].isin(["M", "F", "I"])
    if not is_valid.all(axis=None):
        row, column = is_valid.stack().idxmin()
        value = str(X.loc[row, column])
        raise ValueError(f"row {row + 1:,} of column {column!r} is empty or invalid: {value!r}")
    return X, y.astype("int64") if y.dtype == float else y  # rings saved as 15.0
