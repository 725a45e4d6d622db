"""Check a table of fold errors that a user made."""

import re

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

_SPLIT_COLUMN = r"^(split|fold|cv|rep|run|e)\w*?[\W_]*\d"
_SPLIT_ROW = r"^(split|fold)[\W_]*\d+$"
_SCORE_LABEL = r"(^|_)test_|^(fit|score)_time$"


def check_error_table(table: pd.DataFrame | dict | ArrayLike) -> pd.DataFrame:
    """Return a copy of ``table`` as a data frame of floats, with a row for each candidate."""
    try:
        frame = pd.DataFrame(table).T if isinstance(table, dict) else pd.DataFrame(table)
        errors = frame.to_numpy(float, na_value=np.nan, copy=True)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"The table must hold only numbers, as many for each candidate, with the "
            f"candidates' names as its index: {error}"
        ) from error
    if errors.shape[0] < 1 or errors.shape[1] < 2:
        raise ValueError(
            "The table needs a row for each candidate and a column for each of 2 or more "
            f"splits; got shape {errors.shape}."
        )
    if not frame.index.is_unique:
        duplicates = frame.index[frame.index.duplicated()].tolist()
        raise ValueError(f"Duplicate candidate names: {duplicates}. Give each its own name.")
    if np.isinf(errors).any():
        raise ValueError("The table holds an infinite error. Mark a failed fit with NaN.")
    if np.isnan(errors).any(axis=1).all():
        raise ValueError("Every candidate has a missing fold error, so none can be selected.")
    _check_layout(frame, errors)
    return pd.DataFrame(errors, frame.index, frame.columns)


def _check_layout(frame: pd.DataFrame, errors: np.ndarray) -> None:
    """Refuse a table that holds scores, or has the splits as its rows."""

    def match_labels(pattern: str, labels: pd.Index | list) -> list[bool]:
        return [bool(re.search(pattern, str(label), re.IGNORECASE)) for label in labels]

    is_negative = np.nanmax(errors) <= 0 and np.nanmin(errors) < 0
    if is_negative or any(match_labels(_SCORE_LABEL, [*frame.columns, *frame.index])):
        raise ValueError(
            "The table seems to hold scores, and FoldErrors takes errors: smaller is better. With "
            "a row of scores for each candidate, pass pd.DataFrame(1 - scores.to_numpy(), names). "
            "For a neg_ scorer, such as neg_log_loss, use 0 in place of 1."
        )
    is_unnamed = isinstance(frame.index, pd.RangeIndex) and frame.columns.inferred_type == "string"
    has_split_rows = is_unnamed or all(match_labels(_SPLIT_ROW, frame.index))
    if has_split_rows and not all(match_labels(_SPLIT_COLUMN, frame.columns)):
        raise ValueError(
            "The table seems to have a row for each split. Pass table.T, so that each candidate "
            "has a row, with its name in the index."
        )
