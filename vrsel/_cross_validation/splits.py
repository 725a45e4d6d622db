"""Turn any ``cv`` into a list of splits that do not leak, and recognise the blocked designs."""

from collections.abc import Sequence
from copy import copy
from functools import reduce
from numbers import Integral
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
from sklearn.model_selection import KFold, StratifiedGroupKFold, StratifiedKFold, check_cv

from vrsel._utils.indexing import count_rows
from vrsel._utils.types import CV, Data, Params, Split
from vrsel._utils.validation import draw_seed
from vrsel.blocks import BlockedCV, make_pairings

_TIME_TYPES = ("date", "datetime", "datetime64", "period", "timedelta", "timedelta64")


def resolve_splitter(
    cv: Any, X: Data, y: Data, has_groups: bool, seed: int | None, default_cv: BlockedCV
) -> CV:
    """Return the splitter that ``cv`` stands for. An unseeded one gets ``seed``."""
    if cv is None or isinstance(cv, Integral):
        if not has_groups and (_is_sorted_by_time(X) or _is_sorted_by_time(y)):
            raise ValueError(
                "The rows are sorted by date or time, and shuffling them would let a candidate "
                "learn from the future. Pass cv=TimeSeriesSplit() (oldest row first), or "
                "cv=BlockedCV() if the rows are independent."
            )
        stratified_class = StratifiedGroupKFold if has_groups else StratifiedKFold
        fold_class = KFold if len(y.shape) > 1 else stratified_class
        cv = (
            default_cv if cv is None else fold_class(cv, shuffle=True, random_state=draw_seed(seed))
        )
    if getattr(cv, "random_state", 0) is None and getattr(cv, "shuffle", True):
        cv = copy(cv)
        cv.random_state = seed
    return cv


def _is_sorted_by_time(data: Data) -> bool:
    """Tell whether a data frame is sorted by dates in a column, or in its index."""
    keys = []
    if isinstance(data, pd.DataFrame | pd.Series):
        keys += [data.index.get_level_values(level) for level in range(data.index.nlevels)]
        dtypes = data.dtypes if data.ndim == 2 else ()
        keys += [data.iloc[:, i] for i, dtype in enumerate(dtypes) if dtype.kind in "MO"]
    elif isinstance(frame := nw.from_native(data, pass_through=True), nw.DataFrame):
        names = [name for name, dtype in frame.schema.items() if dtype in (nw.Date, nw.Datetime)]
        keys += [pd.Series(frame[name].to_numpy()) for name in names]
    times = [key.dropna() for key in keys if pd.api.types.infer_dtype(key) in _TIME_TYPES]
    return any(time.is_monotonic_increasing != time.is_monotonic_decreasing for time in times)


def make_splits(
    cv: CV, X: Data, y: Data, group_index: np.ndarray | None, params: Params
) -> list[Split]:
    """List the splits once, as row indices, so that every candidate gets the same."""
    rows = np.arange(count_rows(X))

    def convert_to_indices(side: Data) -> np.ndarray:  # a mask, or indices
        return rows[np.asarray(side)] if len(side) else rows[:0]

    raw_splits = check_cv(cv, y, classifier=True).split(X, y, **params)
    splits = [(convert_to_indices(train), convert_to_indices(test)) for train, test in raw_splits]
    if not splits:
        raise ValueError("cv gave no splits. If it is a generator, it may be used up: list it.")
    if not all(len(side) for split in splits for side in split):
        raise ValueError("cv gave a split with no training rows or no test rows.")
    if group_index is not None and has_group_leakage(splits, group_index):
        raise ValueError(
            "cv put rows of one group on both sides of a split, which would leak. Use "
            "BlockedCV() or StratifiedGroupKFold(), or leave out groups."
        )
    return splits


def has_group_leakage(splits: Sequence[Split], group_index: np.ndarray) -> bool:
    """Tell whether any split has rows of one group on both sides."""
    return any(np.isin(group_index[test], group_index[train]).any() for train, test in splits)


def is_blocked(splits: Sequence[Split]) -> bool:
    """Tell whether the splits are a blocked m×2 design: each pairing, then its swap."""
    m, is_odd = divmod(len(splits), 2)
    if is_odd or m == 0:
        return False
    rows = np.sort(np.concatenate(splits[0]))
    for (train, test), (swap_train, swap_test) in zip(splits[::2], splits[1::2], strict=True):
        pairs = (train, swap_test), (test, swap_train), (np.concatenate([train, test]), rows)
        if not all(np.array_equal(np.sort(a), np.sort(b)) for a, b in pairs):
            return False
    # Rows that are always on one side form a block. Any two pairings agree on half of the blocks.
    sides = np.array([np.where(np.isin(rows, train), 1, -1) for train, _ in splits[::2]])
    block_index = reduce(lambda index, side: pd.factorize(3 * index + side)[0], sides)
    sides = sides[:, ~pd.Index(block_index).duplicated()]
    block_count = make_pairings(m).shape[1]
    return np.array_equal(sides @ sides.T, block_count * np.eye(m)) and not sides.sum(axis=1).any()


def count_half_splits(splits: Sequence[Split]) -> int:
    """Return 2m if the splits are an extended m×2 design, and otherwise 0."""
    for m in range(2, len(splits) // 2):
        if 2 * m + 2 ** m.bit_length() == len(splits) and is_blocked(splits[: 2 * m]):
            return 2 * m
    return 0
