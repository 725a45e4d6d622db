"""Find what could make a comparison misleading, and say what to do about it."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

import narwhals as nw
import numpy as np
import pandas as pd
from scipy.sparse import issparse

from vrsel._cross_validation.results import CVResults
from vrsel._inference.summary import describe_classes, describe_metric, join_words
from vrsel._scoring.metric import Metric
from vrsel._scoring.responses import PREDICT
from vrsel._utils.types import Data

MIN_BASELINE_T_STATISTIC = 2
MIN_AGREEMENT_Z_SCORE = 4
MIN_PREDICTED_SHARE = 0.1  # of the number of times that a class occurs
MIN_SUBJECT_COUNT = 10
MIN_COPIED_SHARE = 0.02
MIN_COPY_EXCESS = 10  # times the number of identical pairs that chance would give

_NOT_REAL = ["timedelta", "complex"]
# These match the end of a column's name, as lower-case words.
_IDENTIFIER = r"\b(u?u?id|index|row|no|nr|nbr|num|number|key|mrn|unnamed \d+)$"
_SUBJECT = r"\b(subject|patient|participant|person) ?(id|no|nr|nbr|num|number|key|code)?$"


class Note(NamedTuple):
    """A fact, which belongs in a report, and advice for the analyst, which does not."""

    fact: str
    advice: str = ""


def find_notes(
    results: CVResults,
    metric: Metric,
    X: Data,
    *,
    best_name: str,
    best_score: float,
    baseline_t_statistic: float,
    dummy_names: Collection[str] = (),
) -> list[Note]:
    """Return the notes on a comparison.

    Parameters
    ----------
    results : CVResults
        The held-out predictions.
    metric : Metric
        The metric that chose the winner.
    X : array-like or None
        The features, if they are known.
    best_name : str
        The winner.
    best_score : float
        Its mean score, on which larger is better.
    baseline_t_statistic : float
        Its lead over the baseline, in standard errors.
    dummy_names : collection of str, default=()
        The candidates that ignore the features by design.

    Returns
    -------
    list of Note
        What could mislead, the winner's notes first.
    """
    notes = [*_check_winner(results, metric, best_name, best_score, baseline_t_statistic)]
    names = [name for name in results.successful_names if name not in dummy_names]
    if constant := join_words([repr(name) for name in names if _is_constant(results, name)]):
        fact = f"On each split, {constant} gave every row the same scores."
        notes.append(Note(f"{fact} A fit on all the rows may learn more, which no split can show."))
    if not all(len(train) for train, _ in results.splits):
        fact = "The table of predictions does not show which rows the models were trained on."
        advice = "If each was trained on all the other rows, give every prediction a train_size."
        notes.append(Note(fact, advice))
    if X is not None:
        table = _convert_to_pandas(X)
        notes += [*_check_identifiers(table, results), *_check_copies(X, table, results)]
    for name, causes in results.failures.items():
        notes.append(Note(f"{name!r} failed, and was left out.", causes[0]))
    return notes


def _check_winner(
    results: CVResults, metric: Metric, name: str, score: float, t_statistic: float
) -> Iterator[Note]:
    """Find a winner that is no better than the baseline, is perfect, or ignores a class."""
    classes, responses = results.targets.classes, results.get_responses(name).values()
    if not t_statistic > MIN_BASELINE_T_STATISTIC:
        fact = f"The winner's {describe_metric(metric, classes)} is not clearly better than that of"
        advice = "More rows, other features or other candidates may help."
        yield Note(f"{fact} the baseline, which ignores the features.", advice)
    elif score > max(metric.sign * np.array(metric.bounds)) - 1e-9:
        yield Note("The winner's score is perfect.", "Check that no feature gives the label away.")
    if not all(PREDICT in split for split in responses):
        return
    y_true = results.targets.y_true[np.concatenate(results.targets.test_indices)]
    predicted = np.bincount(np.concatenate([r[PREDICT] for r in responses]), minlength=len(classes))
    is_missed = predicted < MIN_PREDICTED_SHARE * np.bincount(y_true, minlength=len(classes))
    if is_missed.any():
        frequency = "almost never" if predicted[is_missed].any() else "never"
        fact = f"The winner {frequency} predicts {describe_classes(classes[is_missed])}."
        advice = "Use class_weight='balanced'"
        if len(classes) == 2:
            advice += ", or lower the threshold with FixedThresholdClassifier"
        if metric.function_name == "accuracy_score":
            advice += ", and choose by scoring='balanced_accuracy'"
        yield Note(fact, f"{advice}.")


def _is_constant(results: CVResults, name: str) -> bool:
    """Tell whether a candidate has class scores, and they vary within no split of several rows."""
    splits = [split for split in results.get_responses(name).values() if split.keys() - {PREDICT}]
    responses = [response for split in splits for response in split.values() if len(response) > 1]
    return bool(responses) and all((response == response[0]).all() for response in responses)


def _convert_to_pandas(X: Data) -> pd.DataFrame:
    """Return X as a pandas frame, which has no columns if X is not a dense table."""
    if isinstance(X, pd.DataFrame):
        return X
    if isinstance(frame := nw.from_native(X, eager_only=True, pass_through=True), nw.DataFrame):
        numbers = frame.select(nw.selectors.numeric())
        others = pd.DataFrame(frame.drop(numbers.columns).to_dict(as_series=False))
        values = numbers.to_numpy() if numbers.columns else None
        return pd.concat([pd.DataFrame(values, columns=numbers.columns), others], axis="columns")
    is_nested_list = isinstance(X, list) and all(isinstance(row, list | tuple) for row in X)
    is_matrix = isinstance(X, np.ndarray) and X.ndim == 2
    return pd.DataFrame(X if is_nested_list or is_matrix else None, copy=False)


def _find_sequences(table: pd.DataFrame) -> set[int]:
    """Return the positions of the columns whose first values look like row numbers.

    Those are distinct, and either sorted or within a narrow range of whole numbers.
    """
    head = table.head(100).set_axis(range(table.shape[1]), axis="columns")
    numbers = head.select_dtypes("number", exclude=_NOT_REAL)
    values = numbers.to_numpy(float, na_value=np.nan)
    values = np.where(np.isfinite(values), values, np.nan)
    is_sorted = np.ptp(np.sign(np.diff(values, axis=0)), axis=0) == 0
    is_dense = np.ptp(values, axis=0) < 2 * len(table)
    steps = np.diff(np.sort(values, axis=0), axis=0)
    is_sequence = (is_sorted | is_dense) & ((steps > 0) & (steps == steps.round())).all(axis=0)
    texts = head.drop(columns=numbers.columns).items()
    indices = {i for i, text in texts if _is_discrete(text) and text.is_monotonic_increasing}
    return indices | set(numbers.columns[is_sequence])


def _is_discrete(column: pd.Series) -> bool:
    """Tell whether a column holds text or whole numbers."""
    kind = pd.api.types.infer_dtype(column.astype(object) if column.dtype.kind == "O" else column)
    return kind in ("string", "integer") or (kind == "floating" and not (column % 1 > 0).any())


def _check_identifiers(table: pd.DataFrame, results: CVResults) -> Iterator[Note]:
    """Find columns that number the rows in the order of their labels, or that name subjects."""
    y_true, sequences = results.targets.y_true, () if table.empty else _find_sequences(table)
    for index, name in enumerate(table.columns):
        words = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", str(name)).strip().lower()
        is_named = re.search(f"{_IDENTIFIER}|{_SUBJECT}", words)
        if not (is_named or index in sequences) or not _is_discrete(table.iloc[:, index]):
            continue
        codes, values = pd.factorize(table.iloc[:, index], sort=True)
        if len(values) == len(codes):
            ordered = y_true[np.argsort(codes)]
            if _agree_beyond_chance(ordered[1:], ordered[:-1], y_true):
                fact = f"Column {name!r} seems to number the rows, in the order of their labels."
                yield Note(fact, "Drop it from X, unless no candidate reads it.")
        elif is_named and len(values) >= MIN_SUBJECT_COUNT and results.targets.group_index is None:
            has_shared_labels = _agree_beyond_chance(*_pair_labels(codes, y_true), y_true)
            is_subject = has_shared_labels or re.search(_SUBJECT, words)
            if is_subject and _count_leaked_rows(codes, results):
                fact = f"Column {name!r} seems to name subjects, who were on both sides of a split."
                yield Note(fact, "If the model is for new subjects, pass that column as groups.")


def _pair_labels(codes: np.ndarray, y_true: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the labels of random pairs of rows that share a code. The code -1 is missing."""
    shuffled = np.random.default_rng(0).permutation(np.flatnonzero(codes >= 0))
    order = shuffled[np.argsort(codes[shuffled], kind="stable")]
    is_pair = np.diff(codes[order]) == 0
    return y_true[order[1:][is_pair]], y_true[order[:-1][is_pair]]


def _agree_beyond_chance(first: np.ndarray, second: np.ndarray, y_true: np.ndarray) -> bool:
    """Test whether pairs of labels agree more often than independent draws from ``y_true``."""
    shares = np.bincount(y_true) / len(y_true)
    expected = shares @ shares
    excess = np.sum((first == second) - shares[first] - shares[second] + expected)
    variance = len(first) * (expected + expected**2 - 2 * np.sum(shares**3))
    return excess > MIN_AGREEMENT_Z_SCORE * np.sqrt(variance)


def _count_leaked_rows(codes: np.ndarray, results: CVResults) -> int:
    """Count the rows that were tested while a row with the same code was trained on."""
    is_leaked = np.zeros(len(codes), bool)
    for train, test in results.splits:
        is_leaked[test] |= np.isin(codes[test], codes[train])
    return int(np.sum(is_leaked & (codes >= 0)))


def _hash_rows(table: pd.DataFrame) -> np.ndarray:
    numbers = table.select_dtypes("number", exclude=_NOT_REAL)
    others = table.select_dtypes(exclude=numbers.dtypes.unique()) if numbers.shape[1] else table
    blocks = numbers.to_numpy(float, na_value=np.nan), others.astype(str).to_numpy(object)
    hashes = np.hstack([pd.util.hash_array(x.ravel()).reshape(x.shape) for x in blocks])
    return hashes @ np.random.default_rng(0).integers(2**64, size=hashes.shape[1], dtype=np.uint64)


def _hash_halves(X: Data, table: pd.DataFrame) -> list[np.ndarray]:
    """Return a key for the first half of each row, and one for the second half."""
    if (middle := table.shape[1] // 2) > 0:
        return [_hash_rows(table.iloc[:, :middle]), _hash_rows(table.iloc[:, middle:])]
    if issparse(X):
        rows, middle = X.tocsr().sorted_indices(), X.shape[1] // 2
        halves = rows[:, :middle], rows[:, middle:]
        return [half @ np.random.default_rng(0).random(half.shape[1]) for half in halves]
    items = table.iloc[:, 0] if table.shape[1] else X
    texts = [item.tobytes() if isinstance(item, np.ndarray) else repr(item) for item in items]
    pairs = [(hash(text[: len(text) // 2]), hash(text[len(text) // 2 :])) for text in texts]
    return list(np.transpose(pairs))


def _check_copies(X: Data, table: pd.DataFrame, results: CVResults) -> Iterator[Note]:
    """Find identical rows on both sides of a split, unless chance explains them.

    With discrete features, different cases are often identical. Then two rows match in both halves
    about as often as the product of the halves' own rates of matching.
    """
    y_true = results.targets.y_true
    floats = (column for _, column in table.iloc[:, :10].items() if column.dtype.kind == "f")
    if any(column.nunique() > (1 - MIN_COPIED_SHARE / 2) * len(y_true) for column in floats):
        return
    first, second = (pd.factorize(keys)[0] for keys in _hash_halves(X, table))
    codes = pd.factorize(first * len(y_true) + second)[0]
    first_rate, second_rate, rate = map(_compute_match_rate, (first, second, codes))
    if rate <= MIN_COPY_EXCESS * first_rate * second_rate:
        return
    disagreement = np.not_equal(*_pair_labels(codes, y_true)).mean()
    has_same_labels = disagreement <= (1 - _compute_match_rate(y_true)) / 4
    count = _count_leaked_rows(codes, results)
    if has_same_labels and count >= MIN_COPIED_SHARE * len(y_true):
        fact = f"{count:,} of the {len(y_true):,} rows were tested while an identical row was"
        advice = "If those are copies of one case, the scores are too good: drop the copies."
        yield Note(f"{fact} in the training set.", advice)


def _compute_match_rate(codes: np.ndarray) -> float:
    """Return the share of the pairs of rows that have the same code."""
    counts = np.bincount(codes)
    return counts @ (counts - 1) / (len(codes) * (len(codes) - 1))
