"""The paragraph and the display of a comparison."""

import re
from html import unescape

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import ShuffleSplit, TimeSeriesSplit
from sklearn.naive_bayes import GaussianNB

from vrsel import BlockedCV, compare
from vrsel._inference.summary import describe_classes, format_number, format_text

X, Y = make_classification(1400, 5, weights=[0.8], flip_y=0, class_sep=0.5, random_state=1)
CANDIDATES = {
    "logistic": LogisticRegression(),
    "twin": LogisticRegression(),
    "guess": DummyClassifier(strategy="uniform"),
}


@pytest.fixture(scope="module")
def result():
    scoring = ["roc_auc", "specificity"]
    return compare(CANDIDATES, X, Y.astype(float), scoring=scoring, random_state=0)


def test_the_summary_tells_what_was_done_and_found(result):
    summary = result.summary(0.9)
    estimate, low, high = result.performance(0.9).iloc[0]
    for expected in [
        "We compared 3 classifiers on 1,400 rows (1,121 of class 0 and 279 of class 1)",
        "The best mean AUC was that of logistic.",
        "at the 10% significance level",
        "we ruled out guess, and could not rule out twin.",
        f"AUC = {estimate:.3f} (90% CI {low:.3f} to {high:.3f})",
        "The positive class is 1.",
        " and specificity = ",
        "corrected for that choice",
        "The confidence intervals (CI) use",
        "baseline that ignores the features was 0.500.",
    ]:
        assert expected in summary
    assert not re.search(r"\n|; and|class 1\.0", summary)


def test_the_summary_says_how_the_model_was_chosen(result):
    assert "not used to learn its weights" in result.summary(of="committee")
    assert "corrected for that choice" not in result.summary(of="committee")
    assert "corrected for that choice" in result.summary(of="logistic")
    assert "For twin, we" in result.summary(of="twin")
    assert "not the winner: we chose it by name" in result.summary(of="twin")
    assert "choice" not in compare({"a": GaussianNB()}, X, Y).summary()


@pytest.mark.parametrize(
    ("cv", "design", "size"),
    [
        (5, "5-fold cross-validation", "trained on 80% of the rows"),
        (BlockedCV(), "blocked 3×2 cross-validation.", "trained on 50% of the rows"),
        (TimeSeriesSplit(3), "testing 3 times on rows that come after", "extrapolated"),
        (
            ShuffleSplit(4, test_size=0.3),
            "cross-validation on 4 splits",
            "trained on 70% of the rows",
        ),
    ],
)
def test_the_summary_names_the_design(cv, design, size):
    summary = compare({"a": GaussianNB()}, X, Y, cv=cv, random_state=0).summary()
    assert design in summary and size in summary


def test_the_summary_names_the_candidates_that_left_a_race():
    summary = compare(CANDIDATES, X, Y, race=True, random_state=0).summary()
    assert "We compared 3 classifiers" in summary and "We stopped fitting guess early" in summary


def test_a_missing_interval_comes_with_its_reason():
    y = np.arange(160) % 50 == 49
    summary = compare(CANDIDATES, X[:160], y, scoring="recall", random_state=0).summary()
    assert "(no interval)" in summary and "could not be tested" in summary
    assert re.search(r"no interval[^)].*(few|rare)", summary)


def test_numbers_and_classes_are_written_plainly():
    assert [format_number(x) for x in (-0.0001, 12.34, -1234.5678)] == ["0.000", "12.3", "-1,235"]
    assert describe_classes(np.array([1.0])) == "class 1"
    assert describe_classes(np.array([0, 1])) == "classes 0 and 1"


def test_the_display_labels_means_and_estimates_and_aligns_their_decimals(result):
    for display in (repr(result), result._repr_html_()):
        assert "mean roc_auc" in display and "Corrected estimates" in display
        assert {len(decimals) for decimals in re.findall(r"\d\.(\d+)", display)} == {3}
        assert "-0.000" not in display


def test_a_long_table_is_cut_in_the_display():
    names = [*(f"model {n}" for n in range(2000)), "(baseline)"]
    table = pd.DataFrame({"accuracy": np.linspace(1, 0.5, 2001), "contender": True}, names)
    performance = pd.DataFrame({"estimate": 0.9, "low": 0.8, "high": 1.0}, ["accuracy"])
    text = format_text(table, performance, [])
    assert text.count("\n") < 45 and "best 30 of 2,000" in text and "\n(baseline)" in text


def test_names_stay_text_in_the_notebook():
    name = r"<b>a</b> $\x$"
    page = compare({name: GaussianNB()}, X, Y, scoring={name: "accuracy"})._repr_html_()
    assert "<b>" not in page and "$\\" not in page
    assert unescape(page.replace("<span>", "").replace("</span>", "")).count(name) == 5


def test_the_summary_says_how_several_classes_are_averaged():
    y = np.where(np.arange(len(Y)) % 25 == 0, 2, Y)
    scoring = ["accuracy", "roc_auc", "roc_auc_ovo_weighted", "f1_micro", "log_loss"]
    result = compare({"a": RidgeClassifier()}, X, y, scoring=scoring, cv=2, random_state=0)
    for expected in [
        ", one-vs-rest AUC = ",
        ", weighted one-vs-one AUC = ",
        ", micro-averaged F1 = ",
        "The log loss has no interval, because the winner has no predict_proba.",
    ]:
        assert expected in result.summary()
    (note,) = [note for note in result.notes if "never predicts" in note]
    assert "class_weight" in note and "FixedThresholdClassifier" not in note
