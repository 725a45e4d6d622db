"""Draw one repetition's sample, and the test rows on which its true errors are measured."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import sparse

from vrsel._utils.indexing import count_rows, take_rows
from vrsel._utils.types import Data
from vrsel._utils.validation import check_data, check_index_alignment, encode_groups

type Source = Callable[[int, np.random.Generator], tuple[Data, Data]] | tuple[Data, Data]
type Dataset = tuple[Data, Data, np.ndarray | None]  # X, y and each row's group index


def make_generator(seed: int, repetition: int) -> np.random.Generator:
    """Return a repetition's own random stream, which no other repetition affects."""
    return np.random.default_rng([seed, repetition])


def check_source(source: Source, n_samples: int, groups: Data) -> Dataset:
    """Return X, y and the group indices; or, for a simulator, the simulator, None and None."""
    if callable(source):
        if groups is not None:
            raise ValueError("groups requires source=(X, y); got a simulator as source.")
        return source, None, None
    if not isinstance(source, tuple | list) or len(source) != 2:
        raise TypeError(f"source must be a pair (X, y) or a simulator; got {type(source)}.")
    X, y = check_data(*source)
    check_index_alignment(X=X, groups=groups)
    row_count = count_rows(X)
    group_index = None if groups is None else encode_groups(groups)
    if group_index is not None and len(group_index) != row_count:
        raise ValueError(f"groups has {len(group_index)} entries for {row_count} rows.")
    max_samples = row_count - (1 if group_index is None else np.bincount(group_index).max())
    if n_samples > max_samples:
        raise ValueError(
            f"n_samples={n_samples} leaves none of the {row_count} rows to measure true errors "
            f"on. It must be at most {max_samples}, and should be much smaller."
        )
    return X, y, group_index


def draw_sample(
    X: Data, y: Data, group_index: Data, n_samples: int, test_size: int, rng: np.random.Generator
) -> Dataset:
    """Return the sample followed by the test rows. X is a simulator if y is None."""
    if y is None:
        sample, test = X(n_samples, rng), X(test_size, rng)
        if (lengths := [count_rows(part) for part in sample]) != [n_samples] * 2:
            raise ValueError(f"A simulator must return (X, y) of {n_samples} rows; got {lengths}.")
        return _stack_rows(sample[0], test[0]), _stack_rows(sample[1], test[1]), None
    if group_index is None:
        rows = rng.choice(count_rows(X), min(count_rows(X), n_samples + test_size), replace=False)
        return take_rows(X, rows), take_rows(y, rows), None
    sample, test = _draw_groups(group_index, n_samples, test_size, rng)
    rows = np.concatenate([sample, test])
    return take_rows(X, rows), take_rows(y, rows), group_index[sample]


def count_test_set(
    X: Data, y: Data, group_index: Data, n_samples: int, test_size: int
) -> dict[str, int]:
    """Count the test rows of a repetition and, with groups, their effective number of groups.

    With groups, both vary between repetitions, so these are the minima of 20 fixed draws. The
    effective number is Kish's, which is below the plain number if the groups are unequal.
    """
    if group_index is None:
        return {"test_rows": test_size if y is None else min(test_size, count_rows(X) - n_samples)}
    rng = np.random.default_rng(0)
    tests = [_draw_groups(group_index, n_samples, test_size, rng)[1] for _ in range(20)]
    group_counts = [len(test) ** 2 // (np.bincount(group_index[test]) ** 2).sum() for test in tests]
    return {"test_rows": min(map(len, tests)), "test_groups": int(min(group_counts))}


def _draw_groups(
    group_index: np.ndarray, n_samples: int, test_size: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Fill the sample group by group, and draw the test rows from the other groups."""
    group_order = rng.permutation(group_index.max() + 1)
    sample = np.argsort(group_order[group_index], kind="stable")[:n_samples]
    remaining = np.flatnonzero(~np.isin(group_index, group_index[sample]))
    return sample, rng.permutation(remaining)[:test_size]


def _stack_rows(first: Data, second: Data) -> Data:
    if isinstance(first, pd.DataFrame | pd.Series):
        return pd.concat([first, second], ignore_index=True)
    if hasattr(first, "vstack"):  # a polars frame
        return first.vstack(second)
    if sparse.issparse(first):
        return sparse.vstack([first, second], format="csr")
    return first + second if isinstance(first, list) else np.concatenate([first, second])
