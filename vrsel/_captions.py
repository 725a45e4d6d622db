"""The text and the choice of candidates that plots and sliders share."""

from collections.abc import Iterable

import pandas as pd

from vrsel.criterion import Penalty
from vrsel.fold_errors import FoldErrors
from vrsel.studies import Study, origin
from vrsel.studies._study import TOO_FEW_TEST_ROWS

INSTALL_HINT = 'Figures need the plots extra. In a clone of vrsel, run: pip install ".[plots]"'
MAX_NAMED_CANDIDATES = 8
PENALTY_LABELS = {"variance": "criterion 2", "std": "criterion 3", "exp": "exponential"}


def select_top(ranking: pd.DataFrame, top: int) -> pd.DataFrame:
    """Return the first ``top`` rows."""
    if top < 1:
        raise ValueError(f"top must be at least 1; got {top}.")
    return ranking.head(top)


def sort_as_listed(errors: FoldErrors, names: Iterable[str]) -> pd.Index:
    """Put ``names`` in the order of the table, so that their colours do not depend on λ."""
    return errors.table.index[errors.table.index.isin(list(names))]


def merge_rare_candidates(counts: pd.DataFrame) -> pd.DataFrame:
    """Sum the counts of all but the most picked candidates into one column."""
    if counts.shape[1] <= MAX_NAMED_CANDIDATES:
        return counts
    rare = counts.columns.difference(counts.max().nlargest(MAX_NAMED_CANDIDATES - 1).index)
    return counts.drop(columns=rare).assign(**{f"{len(rare)} others": counts[rare].sum(axis=1)})


def format_count_label(study: Study) -> str:
    """Return the label of an axis of counts."""
    return f"times picked in {study.repetitions:,}\n({origin(study).partition(',')[0]})"


def format_regret_label(study: Study, quantity: str) -> str:
    """Return the label of an axis of regret, which also explains why it may be empty."""
    return f"{quantity} ({'points' if study.has_true_errors else TOO_FEW_TEST_ROWS})"


def format_lam_label(penalty: Penalty) -> str:
    """Return the label of an axis of λ, with the book's name for the criterion."""
    return f"λ ({PENALTY_LABELS.get(str(penalty), 'own penalty')})"
