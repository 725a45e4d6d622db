"""The table of predictions: out of `compare`, through CSV, and in from other tools."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import ShuffleSplit, TimeSeriesSplit
from sklearn.naive_bayes import GaussianNB

from vrsel import compare, compare_predictions

FIXTURES = Path(__file__).parents[1] / "fixtures/predictions"
X, Y = make_classification(150, 5, n_informative=3, flip_y=0.1, random_state=1)
THREE_CLASSES = np.array(["b", "a c", "é"])[np.where(X[:, 0] > 0.5, 2, Y)]
CANDIDATES = {"logistic": LogisticRegression(), "7": GaussianNB(), "ridge": RidgeClassifier()}
SCORING = ["roc_auc", "accuracy", "log_loss"]


def save_and_read(table, read_csv=pd.read_csv):
    return read_csv(io.StringIO(table.to_csv(index=False)))


@pytest.fixture(scope="module")
def result():
    return compare(CANDIDATES, X, Y, scoring=SCORING, random_state=0)


@pytest.fixture
def table(result):
    return result.get_predictions()


def assert_same_numbers(actual, expected):
    tables = [each.table.drop(columns="fit seconds") for each in (actual, expected)]
    pd.testing.assert_frame_equal(*tables, atol=1e-9)
    pd.testing.assert_frame_equal(actual.performance(), expected.performance(), atol=1e-9)
    assert actual.summary() == expected.summary()


@pytest.mark.parametrize(
    ("y", "options"),
    [
        (Y, {}),
        (Y.astype(float), {"cv": 4}),
        (Y.astype(bool), {"cv": TimeSeriesSplit(3)}),
        (Y, {"cv": ShuffleSplit(3, train_size=0.8, test_size=0.2, random_state=0)}),
        (THREE_CLASSES, {"groups": np.arange(150) % 30, "sample_weight": 1 + X[:, 1] ** 2}),
    ],
)
def test_a_trip_through_csv_changes_no_number(y, options):
    expected = compare(CANDIDATES, X, y, scoring=SCORING, random_state=0, **options)
    table = save_and_read(expected.get_predictions())
    assert_same_numbers(compare_predictions(table, scoring=SCORING), expected)


def test_polars_and_the_order_of_the_records_change_no_number(result, table):
    shuffled = table.groupby("candidate", sort=False).sample(frac=1, random_state=0)
    frame = pl.read_csv(shuffled.to_csv(index=False).encode(), infer_schema_length=None)
    actual = compare_predictions(frame, scoring=SCORING)
    assert_same_numbers(actual, result)
    pd.testing.assert_frame_equal(
        actual.performance(of="committee"), result.performance(of="committee"), atol=1e-6
    )


def test_the_table_holds_the_models_predictions_and_no_features(table):
    assert list(table) == [
        *["candidate", "split", "row", "y_true", "y_pred"],
        *["proba_0", "proba_1", "decision_1", "train_size"],
    ]
    assert len(table) == 3 * 4 * 150
    records = table.query("candidate == 'logistic' and split == 0")
    test = records["row"].to_numpy()
    model = LogisticRegression().fit(np.delete(X, test, axis=0), np.delete(Y, test))
    np.testing.assert_array_equal(records["y_true"], Y[test])
    np.testing.assert_allclose(records["proba_1"], model.predict_proba(X[test])[:, 1])
    np.testing.assert_allclose(records["decision_1"], model.decision_function(X[test]))


def test_the_released_format_is_read_and_written():
    expected = pd.read_csv(FIXTURES / "format-1.csv")
    result = compare_predictions(expected, scoring=["accuracy", "roc_auc"])
    # By hand, with the weights: a has 5/6 and 4/6, and b has 3/6 on each split.
    assert result.table["accuracy"].iloc[:2].to_dict() == pytest.approx({"a": 0.75, "b": 0.5})
    assert result.table.loc["a", "roc_auc"] == pytest.approx((1 + 7 / 9) / 2)
    pd.testing.assert_frame_equal(save_and_read(result.get_predictions()), expected)


def test_a_table_in_the_style_of_r():
    """Quoted text, row names, rows from 1, named folds, TRUE and FALSE, one rounded probability."""
    y_proba = np.round(1 / (1 + np.exp(X[:, 0] - 2 * Y + 1)), 3).clip(0.001, 0.999)
    lines = ['"","candidate","split","row","y_true","proba_TRUE"'] + [
        f'"{i + 1}","glm","Fold{i % 3 + 1}",{i + 1},{"TRUE" if Y[i] else "FALSE"},{y_proba[i]}'
        for i in range(150)
    ]
    table = pd.read_csv(io.StringIO("\n".join(lines)))
    result = compare_predictions(table, scoring=["roc_auc", "log_loss"])
    for name, score in {"roc_auc": roc_auc_score, "log_loss": log_loss}.items():
        expected = np.mean([score(Y[fold::3], y_proba[fold::3]) for fold in range(3)])
        assert result.table.loc["glm", name] == pytest.approx(expected)
    assert result.performance().notna().all(axis=None)


@pytest.mark.parametrize("labels", [["01", "02"], ["false", "true"], ["+1", "-1"], ["0.0", "1.0"]])
def test_text_labels_that_read_csv_converts(labels):
    options = {"scoring": ["roc_auc", "log_loss", "accuracy"]}
    result = compare({"a": GaussianNB()}, X, np.array(labels)[Y], random_state=0, **options)
    table = pd.read_csv(io.StringIO(result.get_predictions().to_csv(index=False)))
    assert table["y_true"].dtype.kind in "bif"
    pd.testing.assert_frame_equal(
        compare_predictions(table, **options).performance(), result.performance()
    )


def test_polars_reads_a_column_that_begins_with_missing_values():
    candidates = {"ridge": RidgeClassifier(), "bayes": GaussianNB()}
    result = compare(candidates, X, Y, scoring=SCORING, random_state=0)
    table = pl.read_csv(io.StringIO(result.get_predictions().to_csv(index=False)))
    assert table["proba_1"].dtype == pl.String
    assert_same_numbers(compare_predictions(table, scoring=SCORING), result)


@pytest.mark.parametrize("train_size", [None, 100])
def test_training_rows_are_not_assumed(table, train_size):
    result = compare_predictions(table.assign(train_size=train_size))
    assert "does not show which rows the models were trained on" in result.summary()
    assert "extrapolated" not in result.summary() and "train_size" in result.notes[-1]
    again = compare_predictions(result.get_predictions())
    assert_same_numbers(again, result)


def test_a_single_test_set(table):
    result = compare_predictions(table.query("split == 0"))
    records = table.query("split == 0 and candidate == 'ridge'")
    assert result.table.loc["ridge", "accuracy"] == pytest.approx(
        np.mean(records["y_true"] == records["y_pred"])
    )
    assert "1 test set" in result.summary()
    with pytest.raises(ValueError, match="made from predictions"):
        result.refit()


def test_another_tools_predictions_join_ours(result, table):
    columns = ["split", "row", "y_true", "train_size"]
    network = table.query("candidate == 'ridge'")[columns].assign(candidate="network")
    network["decision_0"] = -3.0 * network["y_true"] + X[network["row"], 0]
    joined = compare_predictions(pd.concat([table, network]), scoring="roc_auc")
    expected = network.groupby("split").apply(lambda s: roc_auc_score(s.y_true, -s.decision_0))
    assert joined.table.loc["network", "roc_auc"] == pytest.approx(expected.mean())
    assert joined.table.loc["7", "roc_auc"] == pytest.approx(result.table.loc["7", "roc_auc"])
    assert "extrapolated" in joined.summary()


def change_candidate(**changes):
    def change_table(table):
        is_changed = table["candidate"] == "7"
        return pd.concat([table[~is_changed], table[is_changed].assign(**changes)])

    return change_table


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (change_candidate(row=lambda t: t["row"] + 1), "'7' and 'logistic' must predict the same"),
        (change_candidate(split=lambda t: (t["split"] + 1) % 10), "'7' and 'logistic'"),
        (lambda table: table.iloc[:-1], "'ridge' and 'logistic'.*only 'logistic' has row"),
        (lambda table: pd.concat([table, table.tail(1)]), "'ridge' has two predictions"),
        (change_candidate(y_true=lambda t: 1 - t["y_true"]), "y_true=. for candidate.*for '7'"),
        (change_candidate(y_true=np.nan), "'y_true' is missing"),
        (change_candidate(candidate=None), "'candidate' is missing"),
        (change_candidate(y_pred=2), "'7' has y_pred=2"),
        (change_candidate(y_pred=None), "requires y_pred.*'7'"),
        (change_candidate(y_pred=lambda t: t["y_pred"].where(t["row"] > 0)), "'7' has a missing"),
        (change_candidate(proba_1=1.5), "'7' has the probabilities"),
        (change_candidate(proba_1="0,5"), "'7' has text"),
        (change_candidate(proba_yes=0.5), "'7' has the columns.*proba_yes"),
        (lambda table: table.assign(weight=-1), "weight must be finite and not negative"),
        (lambda table: table.assign(group=table["row"] // 2), "both sides of a split"),
        (lambda table: table.drop(columns="split"), r"lacks the columns \['split'\]"),
        (lambda table: table.iloc[:0], "no value in y_pred"),
        (lambda table: "predictions.csv", "must be a data frame"),
    ],
)
def test_a_table_that_does_not_match_is_refused_by_name(table, change, message):
    with pytest.raises((ValueError, TypeError), match=message):
        compare_predictions(change(table))
