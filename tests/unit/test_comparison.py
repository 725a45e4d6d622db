"""`Comparison`'s table and methods, against scikit-learn's scores and hand-computed values."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import f1_score, make_scorer, roc_auc_score
from sklearn.model_selection import LeaveOneOut, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from tests.helpers.fixed_rules import compare_answers, draw_answers, draw_gaussians
from vrsel import BlockedCV, CommitteeClassifier, compare, evaluate

X, Y = make_classification(160, 5, weights=[0.7], flip_y=0.1, random_state=1)
TEXT_LABELS = np.array(["no", "yes"])[Y]
POOL = {
    "logistic": LogisticRegression(),
    "bayes": GaussianNB(),
    "guess": DummyClassifier(strategy="uniform", random_state=0),
}
METRICS = ["roc_auc", "accuracy", "balanced_accuracy", "f1", "recall", "precision"]
METRICS += ["neg_log_loss", "neg_brier_score", "matthews_corrcoef", "average_precision"]


@pytest.fixture(scope="module")
def result():
    return compare(POOL, X, Y, scoring=METRICS, random_state=0)


def test_table_has_scikit_learns_scores_in_their_own_units(result):
    table, cv = result.table, BlockedCV(extended=True, random_state=0)
    for name in METRICS:
        expected = cross_val_score(POOL["bayes"], X, Y, cv=cv, scoring=name).mean()
        assert table.loc["bayes", name.removeprefix("neg_")] == pytest.approx(abs(expected))
    assert table.index[0] == result.best_name and table.index[-1] == "(baseline)"
    assert table["roc_auc"].is_monotonic_decreasing
    assert table["roc_auc"].iloc[-1] == pytest.approx(0.5)
    assert table["gap"].tolist() == pytest.approx(table["roc_auc"].max() - table["roc_auc"])
    assert table["accuracy"].iloc[-1] == pytest.approx(1 - Y.mean(), abs=0.005)
    assert table["gap low"]["guess"] > 0 and not table["contender"]["guess"]
    assert result.notes == []


def test_errors_are_the_papers_six(result):
    expected = evaluate(POOL, X, Y, scoring="roc_auc", random_state=0)
    pd.testing.assert_frame_equal(result.errors.table, expected.table)
    assert result.errors.blocked


@pytest.mark.parametrize("of", ["winner", "committee", "bayes"])
def test_intervals_hold_their_estimates_and_grow_with_the_level(result, of):
    narrow, wide = result.performance(0.5, of=of), result.performance(0.99, of=of)
    assert list(narrow) == ["estimate", "low", "high"] and len(narrow) == len(METRICS)
    limits = [wide["low"], narrow["low"], narrow["estimate"], narrow["high"], wide["high"]]
    assert (np.diff(limits, axis=0) > 0).all() and wide["low"].min() > 0
    estimate, low, _ = narrow.iloc[0]
    assert f"{estimate:.3f} (50% CI {low:.3f}" in result.summary(0.5, of=of)


def test_only_refit_fits_again_and_it_gives_the_usual_models(monkeypatch):
    options = {"scoring": "f1", "pos_label": "yes", "random_state": 0}
    frame = pd.DataFrame(X, columns=list("abcde"))
    pool = POOL | {"guess": DecisionTreeClassifier(max_depth=2, random_state=0)}
    result = pickle.loads(pickle.dumps(compare(pool, frame, TEXT_LABELS, **options)))
    expected = CommitteeClassifier(pool, **options).fit(frame, TEXT_LABELS)
    sizes, fit = [], LogisticRegression.fit
    monkeypatch.setattr(LogisticRegression, "fit", lambda *a: sizes.append(len(a[1])) or fit(*a))
    repr(result), result.summary(of="committee"), result.performance(by=frame["a"] > 0)
    result.estimate_difference("logistic", "committee")
    result.estimate_sample_size("logistic", "bayes", margin=0.02)
    committee = result.refit(of="committee")
    assert sizes == [160] * ("logistic" in expected.estimators_)
    np.testing.assert_array_equal(committee.predict_proba(frame), expected.predict_proba(frame))
    np.testing.assert_array_equal(committee.predict(frame), expected.predict(frame))
    assert committee.feature_names_in_.tolist() == list("abcde")
    for of, name in [("winner", result.best_name), ("guess", "guess"), (["bayes"], "bayes")]:
        y_proba = clone(pool[name]).fit(frame, TEXT_LABELS).predict_proba(frame)
        np.testing.assert_array_equal(result.refit(of=of).predict_proba(frame), y_proba)


def test_text_labels_and_a_custom_scorer_give_the_named_metrics_interval():
    expected = compare(POOL, X, Y, scoring="f1", random_state=0).performance()
    actual = compare(POOL, X, TEXT_LABELS, scoring="f1", pos_label="yes", random_state=0)
    pd.testing.assert_frame_equal(actual.performance(), expected)
    scorer = make_scorer(lambda y, y_pred: f1_score(y, y_pred))
    custom = compare(POOL, X, Y, scoring=scorer, random_state=0).performance()
    assert custom.iloc[0, 0] == pytest.approx(expected.iloc[0, 0], abs=0.001)
    assert np.ptp(custom.to_numpy()) == pytest.approx(np.ptp(expected.to_numpy()), rel=0.2)


@pytest.mark.parametrize("order", [1, -1])
def test_scorer_with_clustered_influences_agrees_with_its_named_twin(order):
    scorer = make_scorer(lambda y, p: roc_auc_score(y, p), response_method="predict_proba")
    pool = {name: POOL[name] for name in ("logistic", "bayes")}
    result = compare(pool, X, Y, scoring=["roc_auc", scorer][::order], cv=2, random_state=0)
    first, second = result.performance()["estimate"]
    assert first < result.table.iloc[0, 0] - 0.003 and first == pytest.approx(second, abs=0.001)


def test_second_metric_leaves_the_contenders_and_the_first_interval_alone():
    pool = {
        "LDA": LinearDiscriminantAnalysis(),
        "bayes": GaussianNB(),
        "tree": DecisionTreeClassifier(max_depth=3),
        "5-NN": KNeighborsClassifier(),
    }
    scorer = make_scorer(lambda y, p: np.mean((y - p) ** 2), response_method="predict_proba")
    alone, joined = (
        compare(pool, *draw_gaussians(200, 7, 0.7), scoring=scoring, random_state=7)
        for scoring in ("accuracy", ["accuracy", "matthews_corrcoef", scorer])
    )
    columns = ["gap low", "gap high", "contender"]
    pd.testing.assert_frame_equal(alone.table[columns], joined.table[columns])
    pd.testing.assert_frame_equal(alone.performance(), joined.performance()[:1])


def test_further_metrics_describe_the_winner_and_not_the_rivals_that_it_tied_with():
    data, y = make_classification(500, 5, weights=[0.85], flip_y=0.1, class_sep=0.6, random_state=0)
    pool = {"plain": LogisticRegression(), "weighted": LogisticRegression(class_weight="balanced")}
    result = compare(pool, data, y, scoring=["roc_auc", "recall"], random_state=0)
    alone = compare({"a": pool[result.best_name]}, data, y, scoring="recall", random_state=0)
    assert len(result.contenders()) == 2 and np.ptp(result.table["recall"][:2]) > 0.2
    expected = alone.performance().loc["recall"].tolist()
    assert result.performance().loc["recall"].tolist() == pytest.approx(expected, abs=0.01)


def test_calibration_slope_has_no_baseline_and_no_better_side():
    pool = {name: POOL[name] for name in ("logistic", "bayes")}
    result = compare(pool, X, Y, scoring=["roc_auc", "calibration_slope"], random_state=0)
    assert result.table["calibration_slope"].isna().tolist() == [False, False, True]
    difference = result.estimate_difference("logistic", "bayes", margin=0.01).iloc[1]
    assert difference["high"] > 0.01 and difference["conclusion"] == "undecided"


def test_weights_reach_the_scores():
    always = {str(k): DummyClassifier(strategy="constant", constant=k) for k in (0, 1)}
    y, weights = np.repeat([0, 1], [120, 40]), np.repeat([1, 9], [120, 40])
    result = compare(always, X, y, sample_weight=weights)
    expected = {"1": 0.75, "0": 0.25, "(baseline)": 0.75}
    assert result.table["accuracy"].to_dict() == pytest.approx(expected)
    assert result.performance(of="0")["estimate"].item() == pytest.approx(0.25)


def test_rare_class_gets_no_interval_and_rules_nobody_out():
    y = np.arange(160) % 50 == 49
    result = compare(POOL, X, y, scoring=["roc_auc", "recall"], random_state=0)
    assert result.performance()[["low", "high"]].isna().all(axis=None)
    assert result.performance()["estimate"].notna().all() and len(result.contenders()) == 3
    assert "no interval, because fewer than 5 rows have class True" in result.summary()
    difference = result.estimate_difference("logistic", "bayes", margin=0.5)
    assert difference["low"].isna().all() and set(difference["conclusion"]) == {"undecided"}
    with pytest.raises(ValueError, match="fewer than 5 rows"):
        result.estimate_sample_size("logistic", "bayes", margin=0.1)


def test_splits_that_lack_a_class_do_not_change_a_metrics_scale():
    y = np.repeat([0, 1, 2], [60, 3, 97])
    result = compare(POOL, X, y, scoring="balanced_accuracy", random_state=0)
    assert result.table.iloc[-1, 0] == pytest.approx(1 / 3)
    assert "could not be tested" in result.summary()


def test_precision_without_a_predicted_row_has_no_interval():
    result = compare({"a": DummyClassifier()}, X, Y, scoring=["accuracy", "precision"])
    assert result.performance().isna().sum(axis=1).tolist() == [0, 3]
    assert any("class 1 has no interval, because it is undefined" in note for note in result.notes)


def test_leave_one_out_gives_the_metric_of_all_the_predictions():
    y, pool = np.repeat([0, 1], [24, 8]), {"a": DummyClassifier()}
    result = compare(pool, X[:32], y, scoring="balanced_accuracy", cv=LeaveOneOut())
    assert result.table.iloc[0, 0] == pytest.approx(0.5) and "trained on 97%" in result.summary()


def test_candidate_without_the_first_metric_is_left_out_and_without_another_is_blank():
    pool = {"ridge": RidgeClassifier(), "500-NN": KNeighborsClassifier(500), "bayes": GaussianNB()}
    with pytest.warns(FitFailedWarning):
        result = compare(pool, X, Y, scoring="neg_log_loss", random_state=0)
    assert result.contenders() == ["bayes"] and result.errors.select() == "bayes"
    assert result.table.iloc[1:3, 0].isna().all()
    with pytest.raises(ValueError, match=r"of='500-NN' failed .*n_neighbors"):
        result.performance(of="500-NN")
    del pool["500-NN"]
    expected = CommitteeClassifier(pool, scoring="log_loss", random_state=0).fit(X, Y)
    assert result.refit(of="committee").weights_["ridge"] == expected.weights_["ridge"] > 0
    result = compare(pool, X, Y, scoring=["roc_auc", "log_loss"], random_state=0)
    assert result.table["log_loss"].isna().to_dict() == {
        "ridge": True,
        "bayes": False,
        "(baseline)": False,
    }
    assert result.performance(of="ridge").isna().sum(axis=1).tolist() == [0, 3]
    assert result.estimate_difference("ridge", "bayes").isna().sum(axis=1).tolist() == [0, 3]


def test_list_of_names_stacks_the_single_tables(result):
    table = result.performance(of=["guess", result.best_name])
    assert table.index.names == ["candidate", "metric"]
    assert table.index.unique("candidate").tolist() == ["guess", result.best_name]
    pd.testing.assert_frame_equal(table.loc["guess"], result.performance(of="guess"))
    pd.testing.assert_frame_equal(table.loc[result.best_name], result.performance())


def test_reserved_names_keep_their_meaning_unless_they_are_in_a_list():
    is_correct = np.arange(200) < np.array([[180], [120], [100]])
    result = compare_answers(is_correct, names=["a", "winner", "committee"])
    assert result.performance(of="winner").iloc[0, 0] == pytest.approx(0.9, abs=0.005)
    listed = result.performance(of=["winner", "committee"])["estimate"]
    assert listed.tolist() == pytest.approx([0.6, 0.5])
    difference = result.estimate_difference(["winner"], ["committee"])
    assert difference.iloc[0, 0] == pytest.approx(0.1)


def test_difference_of_fixed_rules_is_the_paired_t_interval():
    is_correct = draw_answers([0.95, 0.7, 0.65], seed=0)
    difference = compare_answers(is_correct).estimate_difference("2", "1", level=0.9)
    expected = stats.ttest_rel(1.0 * is_correct[2], 1.0 * is_correct[1]).confidence_interval(0.9)
    assert difference.iloc[0].tolist() == pytest.approx([np.mean(expected), *expected])


def test_difference_of_a_loss_is_in_its_own_units_and_a_smaller_loss_is_better(result):
    difference = result.estimate_difference("logistic", "guess", margin=0.01)
    assert difference.loc["log_loss", "high"] < 0 < difference.loc["roc_auc", "low"]
    assert difference.loc[["log_loss", "roc_auc"], "conclusion"].tolist() == ["better"] * 2
    swapped = result.estimate_difference("guess", "logistic", margin=0.01)
    np.testing.assert_allclose(swapped[["estimate", "high", "low"]], -difference.iloc[:, :3])
    assert swapped.loc["log_loss", "conclusion"] == "worse"
    estimates = result.performance(of=["logistic", "guess"])["estimate"]
    np.testing.assert_allclose(difference["estimate"], estimates["logistic"] - estimates["guess"])


@pytest.mark.parametrize("seed", range(4))
def test_gaps_contenders_and_differences_agree(seed):
    result = compare_answers(draw_answers(np.linspace(0.85, 0.7, 25), seed))
    table = result.table.iloc[:-1]
    assert 1 < table["contender"].sum() < 25
    assert table["contender"].equals(table["gap low"] <= 0)
    assert table["gap"].between(table["gap low"], table["gap high"]).all()
    for name in table.index[1:]:
        _, low, high = result.estimate_difference("winner", name).iloc[0]
        assert [low, high] == pytest.approx(table.loc[name, ["gap low", "gap high"]].tolist())
    assert set(result.contenders(0.5)) < set(result.contenders()) <= set(result.contenders(0.99))


def test_sample_size_of_fixed_rules_is_the_paired_t_tests():
    is_correct = draw_answers([0.95, 0.7, 0.65], seed=0)
    deviation = np.std(1.0 * is_correct[2] - is_correct[1], ddof=1)
    n_rows = compare_answers(is_correct).estimate_sample_size("1", "2", margin=0.02)
    assert type(n_rows) is int
    assert n_rows == pytest.approx((1.96 * deviation / 0.02) ** 2, abs=4)


def test_sample_size_with_groups_counts_rows_and_groups():
    is_correct = draw_answers([0.95, 0.7, 0.65], seed=0, row_count=100)
    expected = compare_answers(is_correct).estimate_sample_size("1", "2", margin=0.05)
    groups = np.arange(100).repeat(3)
    result = compare_answers(is_correct[:, groups], groups % 2, groups)
    size = result.estimate_sample_size("1", "2", margin=0.05)
    assert (size, size.n_groups) == (3 * expected, expected)
    assert repr(pickle.loads(pickle.dumps(size))) == f"{3 * expected} rows in {expected} groups"


@pytest.mark.parametrize("convert", [list, np.array, pd.Series, pd.Categorical, pl.Series])
def test_subgroups_have_their_own_scores_intervals_and_counts(convert):
    site = np.repeat(["north", "east", "tiny"], [120, 74, 6])
    is_correct = np.r_[np.arange(120) < 108, np.arange(74) < 37, np.ones(6, bool)]
    table = compare_answers([is_correct]).performance(by=convert(site.tolist()))
    assert table.index.names == ["subgroup", "metric"]
    table = table.xs("accuracy", level="metric")
    assert table["estimate"].to_dict() == pytest.approx({"east": 0.5, "north": 0.9, "tiny": 1})
    assert table.loc["east", ["rows", "class 0", "class 1"]].tolist() == [74, 37, 37]
    expected = stats.binomtest(108, 120).proportion_ci(method="wilson")
    assert table.loc["north", ["low", "high"]].tolist() == pytest.approx(expected, abs=0.002)
    assert table.loc["tiny", ["low", "high"]].isna().all()


def test_subgroups_work_for_every_metric_with_missing_values_and_one_class(result):
    by = np.where(X[:, 0] > 0, 1.0, np.nan)
    by[np.flatnonzero(Y == 0)[:3]] = 2
    table = result.performance(of=["logistic", "bayes"], by=by)
    assert table.index.names == ["candidate", "subgroup", "metric"]
    assert table["rows"].sum() == 2 * len(METRICS) * 160
    assert table.loc["bayes"].loc[1.0].notna().all(axis=None)
    assert table.loc["bayes"].loc[2.0, "low"].isna().all()
    whole = result.performance(by=np.zeros(160)).loc[0.0].iloc[:, :3]
    pd.testing.assert_frame_equal(whole, result.performance())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scoring": []}, "scoring is empty"),
        ({"scoring": "acuracy"}, "not a known metric"),
        ({"scoring": f1_score}, "make_scorer"),
        ({"scoring": "f1", "y": TEXT_LABELS}, "pos_label="),
        ({"scoring": "f1", "y": np.arange(160) % 3}, "f1_macro"),
        ({"pos_label": "yes"}, "not one of the classes"),
        ({"scoring": lambda model, X, y: model.coef_.sum()}, "predictions alone"),
        ({"scoring": lambda model, X, y: model.score(X + 1, y)}, "test rows themselves"),
        ({"y": np.c_[Y, Y]}, "one label for each row"),
        ({"candidates": {"(baseline)": GaussianNB()}}, "is taken"),
    ],
)
def test_invalid_arguments_are_named_before_any_fit(options, message, monkeypatch):
    monkeypatch.setattr(GaussianNB, "fit", lambda *_, **__: pytest.fail("a fit was started"))
    with pytest.raises((TypeError, ValueError), match=message):
        compare(**{"candidates": {"a": GaussianNB()}, "X": X, "y": Y} | options)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda r: r.contenders(95), r"such as 0\.95; got 95"),
        (lambda r: r.refit(of="best"), r"'winner' or 'committee', or .*'bayes'.*got 'best'"),
        (lambda r: r.refit(of=["bayes", "guess"]), "of must be"),
        (lambda r: r.performance(of=[]), "of must be"),
        (lambda r: r.performance(of=["bayes", "committee"]), "A list holds only"),
        (lambda r: r.performance(by="site"), r"each of the 160 rows.*got 'site'"),
        (lambda r: r.performance(by=Y[1:]), r"got shape \(159,\)"),
        (lambda r: r.estimate_difference("bayes", "svm"), "second must be"),
        (lambda r: r.estimate_difference("winner", r.best_name), "the same model"),
        (lambda r: r.estimate_difference("bayes", "guess", margin=0), "margin must be.*got 0"),
        (lambda r: r.estimate_sample_size("bayes", "guess", margin=np.nan), "got nan"),
    ],
)
def test_invalid_method_arguments_are_named(result, call, message):
    with pytest.raises(ValueError, match=message):
        call(result)


def test_subgroups_with_a_misaligned_index_are_refused():
    frame = pd.DataFrame(X)
    result = compare({"a": GaussianNB()}, frame, Y, random_state=0)
    with pytest.raises(ValueError, match="same index in different orders"):
        result.performance(by=(frame[0] > 0).sort_values())
