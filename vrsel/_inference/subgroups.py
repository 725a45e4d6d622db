"""Score each subgroup of the rows apart, from the same fits."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from vrsel._inference.analysis import HeldOutResponses, MetricAnalysis
from vrsel._utils.formatting import format_label
from vrsel._utils.types import Data
from vrsel._utils.validation import check_index_alignment


def _encode_subgroups(by: Data, row_count: int) -> tuple[np.ndarray, pd.Index]:
    if np.ndim(by) != 1 or len(by) != row_count:
        raise ValueError(
            f"by must hold one value for each of the {row_count} rows, as X['site'] does; got "
            f"{repr(by) if np.ndim(by) == 0 else f'shape {np.shape(by)}'}."
        )
    values = by if isinstance(by, pd.Series | pd.Categorical) else np.asarray(by, object)
    return pd.factorize(pd.Series(values).infer_objects(), sort=True, use_na_sentinel=False)


def estimate_by_subgroup(
    make_table: Callable[[Sequence[MetricAnalysis], HeldOutResponses], pd.DataFrame],
    analyses: Sequence[MetricAnalysis],
    model: HeldOutResponses,
    by: Data,
) -> pd.DataFrame:
    """Apply ``make_table`` to the tested rows of each value of ``by``, a missing value included."""
    targets = analyses[0].targets
    check_index_alignment(X=targets.X, by=by)
    subgroup_index, subgroups = _encode_subgroups(by, len(targets.y_true))
    tested_rows = np.unique(np.concatenate(targets.test_indices))
    count_names = [f"class {format_label(label)}" for label in targets.classes]
    tested_subgroups, tables = np.unique(subgroup_index[tested_rows]), []
    for index in tested_subgroups:
        mask = subgroup_index == index
        subset = targets.select_rows(mask)
        responses = {
            split: {method: array[mask[test]] for method, array in model[split].items()}
            for split, test in enumerate(targets.test_indices)
        }
        table = make_table([replace(each, targets=subset) for each in analyses], responses)
        y_true = targets.y_true[tested_rows[mask[tested_rows]]]
        counts = np.bincount(y_true, minlength=len(count_names))
        tables.append(table.assign(rows=len(y_true), **dict(zip(count_names, counts, strict=True))))
    return pd.concat(tables, keys=subgroups[tested_subgroups], names=["subgroup"])
