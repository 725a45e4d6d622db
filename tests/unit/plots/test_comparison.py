"""The figures of a comparison show scikit-learn's and SciPy's numbers."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.integrate import trapezoid
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import average_precision_score, make_scorer
from sklearn.model_selection import LeaveOneOut, StratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

from vrsel import compare, compare_predictions, plots

X, Y = make_classification(300, 5, weights=[0.7], flip_y=0.1, random_state=1)
CV = list(StratifiedKFold(3, shuffle=True, random_state=0).split(X, Y))
CURVES = [plots.roc, plots.precision_recall, plots.calibration]


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def get_legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def get_curve(ax):
    return [line for line in ax.lines if line.get_linestyle() == "-"][-1].get_data()


def test_the_roc_curve_and_its_legend_have_the_mean_auc():
    expected = cross_val_score(GaussianNB(), X, Y, cv=CV, scoring="roc_auc").mean()
    ax = plots.roc(compare({"bayes": GaussianNB()}, X, Y, cv=CV))
    false_positive_rate, true_positive_rate = get_curve(ax)
    assert trapezoid(true_positive_rate, false_positive_rate) == pytest.approx(expected, abs=0.003)
    assert get_legend(ax) == [f"bayes (AUC {expected:.3f})"]


@pytest.mark.parametrize("pos_label", ["no", "yes"])
def test_the_precision_recall_curve_has_the_mean_average_precision(pos_label):
    y = np.array(["no", "yes"])[Y]
    scorer = make_scorer(
        average_precision_score, response_method="decision_function", pos_label=pos_label
    )
    expected = cross_val_score(RidgeClassifier(), X, y, cv=CV, scoring=scorer).mean()
    result = compare({"ridge": RidgeClassifier()}, X, y, cv=CV, pos_label=pos_label)
    ax = plots.precision_recall(result)
    assert get_curve(ax)[1].mean() == pytest.approx(expected, abs=0.003)
    assert get_legend(ax) == [f"ridge (AP {expected:.3f})"]
    assert ax.lines[0].get_ydata()[0] == pytest.approx(np.mean(y == pos_label))


def make_risks(repeat_count=1, **columns):
    """100 rows at a risk of 0.02, of which 5 are positive, and 100 at 0.1, of which 20 are."""
    y_true = np.r_[np.arange(100) < 5, np.arange(100) < 20].astype(int)
    rows = pd.DataFrame(
        {"row": range(200), "y_true": y_true, "proba_1": np.repeat([0.02, 0.1], 100)}
    )
    rows = rows.assign(candidate="a", **columns)
    table = pd.concat([rows.assign(split=split) for split in range(repeat_count)])
    return compare_predictions(table, scoring="log_loss")


def test_calibration_intervals_count_each_row_once_and_the_axes_fit():
    ax = plots.calibration(make_risks(repeat_count=4))
    np.testing.assert_allclose(get_curve(ax), [[0.02, 0.1], [0.05, 0.2]])
    expected = [stats.binomtest(count, 100).proportion_ci(method="wilson") for count in (5, 20)]
    np.testing.assert_allclose(np.array(ax.collections[0].get_segments())[:, :, 1], expected)
    assert 0.289 < ax.get_xlim()[1] == ax.get_ylim()[1] < 0.31


def test_calibration_uses_groups_and_weights():
    ax = plots.calibration(make_risks(2, group=np.arange(200) // 5))
    expected = stats.binomtest(1, 20).proportion_ci(method="wilson")
    np.testing.assert_allclose(ax.collections[0].get_segments()[0][:, 1], expected)
    weight = np.where(np.arange(200) < 5, 19, 1)
    assert get_curve(plots.calibration(make_risks(2, weight=weight)))[1][0] == pytest.approx(0.5)


def test_tied_probabilities_do_not_hide_a_miscalibrated_tree():
    features, y = make_classification(600, 6, weights=[0.95], class_sep=0.6, random_state=0)
    result = compare({"tree": DecisionTreeClassifier()}, features, 1 - y, random_state=0)
    predicted, observed = get_curve(plots.calibration(result))
    assert predicted.tolist() == [0, 1] and observed[0] > 0.3


@pytest.mark.parametrize("draw", CURVES[:2])
def test_ranking_curves_refuse_leave_one_out(draw):
    result = compare({"a": GaussianNB()}, X[:20], Y[:20], cv=LeaveOneOut())
    with pytest.raises(ValueError, match="test split that holds both classes"):
        draw(result)


@pytest.mark.parametrize("draw", CURVES)
def test_curves_for_one_of_several_classes(draw):
    y, weights = np.array(["a", "b", "c"])[Y + (X[:, 0] > 1)], np.arange(300) % 3
    candidates = {"logistic": LogisticRegression(), "ridge": RidgeClassifier()}
    result = compare(candidates, X, y, cv=CV, sample_weight=weights)
    with pytest.raises(ValueError, match=r"pos_label=None must be in \['a', 'b', 'c'\]"):
        draw(result)
    ax = draw(result, pos_label="b")
    assert "class b" in ax.get_xlabel() + ax.get_ylabel() and np.isfinite(get_curve(ax)).all()
    assert len(get_legend(ax)) == (1 if draw is plots.calibration else 2)


def test_the_gaps_are_the_tables():
    result = compare({"bayes": GaussianNB(), "tree": DecisionTreeClassifier()}, X, Y, cv=CV)
    bars = [line.get_xdata() for line in plots.comparison(result).lines[:6:2]]
    np.testing.assert_array_equal(bars, result.table[["gap low", "gap high"]])


def test_the_forest_plot_shows_each_row():
    index = pd.MultiIndex.from_product([[1.0, "south"], ["AUC"]], names=["site", "metric"])
    table = pd.DataFrame({"estimate": [0.8, 0.7], "low": [0.75, None], "high": [0.9, None]}, index)
    ax = plots.forest(table, reference=0.5)
    assert [text.get_text() for text in ax.get_yticklabels()] == ["1, AUC", "south, AUC"]
    texts = [text.get_text() for text in ax.child_axes[0].get_yticklabels()]
    assert texts == ["0.800 (0.750 to 0.900)", "0.700 (no interval)"]
    assert ax.collections[0].get_segments()[0].tolist() == [[0.75, 0], [0.9, 0]]
    with pytest.raises(ValueError, match="the columns"):
        plots.forest(table.drop(columns="low"))


def test_the_forest_plot_labels_a_missing_subgroup():
    index = pd.MultiIndex.from_product([[2.0, np.nan], ["AUC"]])
    ax = plots.forest(pd.DataFrame(0.5, index, ["estimate", "low", "high"]))
    assert [text.get_text() for text in ax.get_yticklabels()] == ["2, AUC", "(missing), AUC"]


def test_names_are_not_read_as_mathematics():
    name = r"<b>a</b> $\x$"
    result = compare({name: GaussianNB()}, X, np.array(["a", name])[Y], cv=CV)
    table = result.performance().rename(index={"accuracy": name})
    for ax in [*(draw(result) for draw in [*CURVES, plots.comparison]), plots.forest(table)]:
        ax.figure.canvas.draw()  # "\x" would stop the parser
        assert any(r"\$\x\$" in text.get_text() for text in ax.findobj(plt.Text))
