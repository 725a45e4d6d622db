"""Convert between cross-validation results and the documented table of predictions."""

from collections.abc import Sequence

import narwhals as nw
import numpy as np
import pandas as pd

from vrsel._cross_validation.results import CVResults, FitResult
from vrsel._cross_validation.splits import has_group_leakage
from vrsel._scoring.metric import Metric
from vrsel._scoring.responses import (
    DECISION_FUNCTION,
    PREDICT,
    PREDICT_PROBA,
    Responses,
    select_method,
)
from vrsel._scoring.targets import Targets
from vrsel._utils.formatting import format_label
from vrsel._utils.types import Data, Split
from vrsel._utils.validation import check_labels, check_weights, encode_groups

REQUIRED_COLUMNS = ["candidate", "split", "row", "y_true"]
PREFIXES = {PREDICT_PROBA: "proba_", DECISION_FUNCTION: "decision_"}
PROBABILITY_SUM_TOLERANCE = 0.02  # for probabilities that were rounded when they were saved


def write_predictions(results: CVResults) -> pd.DataFrame:
    """Return the table for the candidates that did not fail."""
    targets, parts = results.targets, []
    for name in results.successful_names:
        for index, responses in results.get_responses(name).items():
            train, test = results.splits[index]
            keys = {"candidate": name, "split": index, "row": test}
            keys["train_size"] = len(train) or np.nan
            parts.append(pd.DataFrame(keys | _write_responses(responses, targets.classes)))
    row_count = len(targets.y_true)
    is_tested = np.bincount(np.concatenate(targets.test_indices), minlength=row_count) > 0
    is_complete = is_tested.all() and all(len(a) + len(b) == row_count for a, b in results.splits)
    if not is_complete and len(results.splits[0][0]):
        parts += [pd.DataFrame({"split": i, "row": s[0]}) for i, s in enumerate(results.splits)]
    table = pd.concat(parts, ignore_index=True)
    rows = table["row"].to_numpy()
    table.insert(3, "y_true", targets.classes[targets.y_true[rows]])
    if targets.group_index is not None:
        table["group"] = targets.group_index[rows]
    if "sample_weight" in targets.score_params:
        table["weight"] = targets.sample_weight[rows]
    table["train_size"] = table.pop("train_size")
    return table


def _write_responses(responses: Responses, classes: np.ndarray) -> dict[str, np.ndarray]:
    columns = {"y_pred": classes[responses[PREDICT]]} if PREDICT in responses else {}
    for method, prefix in PREFIXES.items():
        if method in responses:
            names = [prefix + format_label(label) for label in classes]
            scores = responses[method].astype(float).T
            if method == DECISION_FUNCTION and len(classes) == 2:  # as scikit-learn gives it
                names, scores = names[1:], np.diff(scores, axis=0)
            columns |= dict(zip(names, scores, strict=True))
    return columns


def read_predictions(table: Data) -> CVResults:
    """Return the results in a table. A split's training rows are empty if they are not known."""
    table = _check_columns(table)
    row_index, row_names = pd.factorize(table["row"], sort=True)
    split_index, split_names = pd.factorize(table["split"], sort=True)
    table = table.assign(row_index=row_index, split_index=split_index)
    table = table.sort_values(["split_index", "row_index"], kind="stable")
    predictions = table.dropna(subset="candidate")
    names = list(predictions["candidate"].sort_index().unique())
    by_candidate = dict(list(predictions.groupby("candidate")))
    for name in names:
        _check_keys(by_candidate[name], by_candidate[names[0]])

    classes, y_true = np.unique(check_labels(_get_row_values(table, "y_true")), return_inverse=True)
    if len(classes) < 2:
        raise ValueError(f"y_true has one class, {classes.tolist()}. A comparison needs two.")
    groups, weights = _get_row_values(table, "group"), _get_row_values(table, "weight")
    group_index = None if groups is None else encode_groups(groups)
    tests = dict(list(by_candidate[names[0]].groupby("split_index")["row_index"]))
    if len(tests) < len(split_names):
        raise ValueError("A split has training rows, but no predictions. Drop its rows.")
    splits = _read_splits(table, [test.to_numpy() for test in tests.values()], len(row_names))
    if group_index is not None and has_group_leakage(splits, group_index):
        raise ValueError("A group has rows on both sides of a split, which leaks. Split by group.")

    fits, ends = {}, np.cumsum([0, *(len(test) for _, test in splits)])
    for name in names:
        responses = _read_responses(by_candidate[name], classes)
        for index in range(len(splits)):
            part = slice(ends[index], ends[index + 1])
            fits[name, index] = FitResult({m: response[part] for m, response in responses.items()})
    score_params = check_weights(weights, y_true)
    targets = Targets(
        classes, y_true, [test for _, test in splits], score_params, group_index, y=classes[y_true]
    )
    return CVResults(names, splits, fits, targets)


def check_columns_for_metrics(results: CVResults, metrics: Sequence[Metric]) -> None:
    """Require the first metric's columns of every candidate, and each other's of at least one."""
    for index, metric in enumerate(metrics):
        methods = metric.response_methods
        names = [
            n for n in results.names if not select_method(results.fits[n, 0].responses, methods)
        ]
        if names and (index == 0 or names == results.names):
            columns = [f"{PREFIXES[m]}<class>" if m in PREFIXES else "y_pred" for m in methods]
            raise ValueError(
                f"scoring={metric.name!r} requires {' or '.join(columns)}, which the table does "
                f"not give for the candidates {names}."
            )


def _check_columns(table: Data) -> pd.DataFrame:
    """Return a pandas copy of the table, with the candidates' names as text."""
    if not isinstance(table, pd.DataFrame):
        frame = nw.from_native(table, eager_only=True, pass_through=True)
        if not isinstance(frame, nw.DataFrame):
            raise TypeError(f"table must be a data frame, as from read_csv; got {type(table)}.")
        table = pd.DataFrame(frame.to_dict(as_series=False))
    if absent := [name for name in REQUIRED_COLUMNS if name not in table]:
        raise ValueError(
            f"The table lacks the columns {absent}; it has {list(table)}. For a single test set, "
            "use a column split that is always 0."
        )
    table = table.reset_index(drop=True).replace("", np.nan)
    has_prediction = table.filter(regex="^(y_pred$|proba_|decision_)").notna().any(axis="columns")
    if not has_prediction.any():
        raise ValueError("The table has no value in y_pred, proba_<class> or decision_<class>.")
    for name in REQUIRED_COLUMNS:
        if (is_missing := table[name].isna() & (has_prediction | (name != "candidate"))).any():
            raise ValueError(
                f"Column {name!r} is missing at position {is_missing.argmax()}. If the text there "
                "is 'NA' or 'None', use read_csv(keep_default_na=False, na_values=[''])."
            )
    names = {name: format_label(name) for name in table["candidate"].dropna().unique()}
    return table.assign(candidate=table["candidate"].map(names))


def _check_keys(predictions: pd.DataFrame, reference: pd.DataFrame) -> None:
    """Refuse a candidate that does not predict each of the first one's splits and rows once."""
    name, keys = predictions["candidate"].iloc[0], ["split_index", "row_index"]
    if len(repeated := predictions[predictions.duplicated(keys)]):
        raise ValueError(f"Candidate {name!r} has two predictions for {_describe_key(repeated)}.")
    if not np.array_equal(predictions[keys], reference[keys]):
        unmatched = pd.concat([predictions, reference]).drop_duplicates(keys, keep=False)
        raise ValueError(
            f"Candidates {name!r} and {reference['candidate'].iloc[0]!r} must predict the same "
            f"rows in the same splits, but only {unmatched['candidate'].iloc[0]!r} has "
            f"{_describe_key(unmatched)}. Check whether both count from 0, or both from 1."
        )


def _describe_key(records: pd.DataFrame) -> str:
    return f"row {records['row'].iloc[0]} in split {records['split'].iloc[0]}"


def _get_row_values(table: pd.DataFrame, column: str) -> np.ndarray | None:
    """Return each row's value, on which all the records that give one must agree."""
    if column not in table or table[column].isna().all():
        return None
    records = table.dropna(subset=column)[["candidate", "row", "row_index", column]]
    records = records.drop_duplicates(["row_index", column]).sort_values("row_index", kind="stable")
    if len(conflicts := records[records.duplicated("row_index", keep=False)]):
        first, second = conflicts.head(2).to_dict("records")
        raise ValueError(
            f"Row {first['row']} has {column}={first[column]!r} for candidate "
            f"{first['candidate']!r}, but {second[column]!r} for {second['candidate']!r}."
        )
    if len(absent := table[~table["row_index"].isin(records["row_index"])]):
        raise ValueError(f"Row {absent['row'].iloc[0]} has no {column}, but other rows have one.")
    return np.asarray(records[column])


def _read_splits(table: pd.DataFrame, tests: list[np.ndarray], row_count: int) -> list[Split]:
    """Give each split its listed training rows, or else all the other rows.

    Every prediction's ``train_size`` must confirm them. If one does not, no training row is known.
    """
    is_listed = table["candidate"].isna()
    listed = table[is_listed].groupby("split_index")["row_index"].unique()
    rows = np.arange(row_count)
    trains = [listed.get(i, np.delete(rows, test)) for i, test in enumerate(tests)]
    if any(np.isin(test, train).any() for train, test in zip(trains, tests, strict=True)):
        raise ValueError("A record without a candidate lists a test row as a training row.")
    sizes = np.array([len(train) for train in trains])[table["split_index"]]
    is_known = "train_size" in table and (is_listed | (table["train_size"] == sizes)).all()
    return [(a if is_known else rows[:0], b) for a, b in zip(trains, tests, strict=True)]


def _normalize_label(text: str, classes: np.ndarray) -> str:
    """Convert a label in a column's name as a CSV reader converted y_true: TRUE, true or 01."""
    if classes.dtype == bool:
        return text.capitalize()
    number = pd.to_numeric(text, errors="coerce") if classes.dtype.kind in "iuf" else np.nan
    return text if np.isnan(number) else format_label(number)


def _read_responses(predictions: pd.DataFrame, classes: np.ndarray) -> Responses:
    """Return one candidate's responses for all its predictions."""
    name, labels = predictions["candidate"].iloc[0], [format_label(label) for label in classes]
    values = predictions.filter(regex="^(y_pred$|proba_|decision_)").dropna(how="all", axis=1)
    if len(incomplete := predictions[values.isna().any(axis="columns") | values.empty]):
        raise ValueError(f"Candidate {name!r} has a missing value for {_describe_key(incomplete)}.")
    responses = {}
    if "y_pred" in values:
        codes, predicted_labels = pd.factorize(values["y_pred"])
        class_index = {label: index for index, label in enumerate(classes.tolist())}
        if unknown := [label for label in predicted_labels.tolist() if label not in class_index]:
            raise ValueError(f"Candidate {name!r} has y_pred={unknown[0]!r}, not one of {labels}.")
        responses[PREDICT] = np.array([class_index[label] for label in predicted_labels])[codes]
    for method, prefix in PREFIXES.items():
        columns, expected = values.filter(regex=f"^{prefix}"), [prefix + x for x in labels]
        suffixes = [_normalize_label(column.removeprefix(prefix), classes) for column in columns]
        columns = columns.set_axis([prefix + suffix for suffix in suffixes], axis="columns")
        if columns.empty:
            continue
        is_incomplete = len(labels) > 2 and len(labels) != columns.shape[1]
        if is_incomplete or len(set(columns) & set(expected)) < columns.shape[1]:
            raise ValueError(f"Candidate {name!r} has the columns {list(columns)}, not {expected}.")
        try:  # polars reads a column as text if its first values are missing
            scores = columns.astype(float).reindex(columns=expected).to_numpy()
        except ValueError as error:
            message = f"Candidate {name!r} has text in {list(columns)}. Check the decimals."
            raise ValueError(message) from error
        if columns.shape[1] == 1:  # of two classes
            other = 1 - scores[:, ::-1] if method == PREDICT_PROBA else -scores[:, ::-1]
            scores = np.where(np.isnan(scores), other, scores)
            scores /= 1 if method == PREDICT_PROBA else 2
        responses[method] = scores
    if (y_proba := responses.get(PREDICT_PROBA)) is not None:
        is_invalid = (y_proba < 0).any(axis=1) | (
            abs(y_proba.sum(1) - 1) > PROBABILITY_SUM_TOLERANCE
        )
        if is_invalid.any():
            raise ValueError(
                f"Candidate {name!r} has the probabilities {y_proba[is_invalid][0].tolist()}, "
                "which must be from 0 to 1 and sum to 1. Put other scores in decision_<class>."
            )
    return responses
