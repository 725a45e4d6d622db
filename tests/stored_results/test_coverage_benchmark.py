"""The coverage benchmark: its true scores are right, and its stored results are this code's."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from book._tools.experiments.coverage import benchmark, grid, scores, summaries, tables
from vrsel import studies

STALE = "The code has changed without its results: run `make coverage`."


@pytest.fixture(scope="module")
def stored():
    return studies.load_coverage()


def test_true_scores_are_scikit_learns():
    rng = np.random.default_rng(0)
    probability, weight = rng.uniform(0.05, 0.95, 300).round(1), rng.exponential(size=300)
    probability = probability.clip(0.05, 0.95)  # with ties
    y, y_pred = 1 * (rng.random(300) < probability), 1 * (probability > 0.5)
    log_odds = np.log(probability / (1 - probability))[:, None]
    regression = LogisticRegression(alpha=0, tol=1e-9).fit(log_odds, y, sample_weight=weight)
    options = {"sample_weight": weight}
    expected = {
        "accuracy": metrics.accuracy_score(y, y_pred, **options),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, y_pred, **options),
        "roc_auc": metrics.roc_auc_score(y, probability, **options),
        "average_precision": metrics.average_precision_score(y, probability, **options),
        "f1": metrics.f1_score(y, y_pred, **options),
        "log_loss": metrics.log_loss(y, probability, **options),
        "custom": -np.average(np.where(y == y_pred, 0, np.where(y, 5, 1)), weights=weight),
        "sensitivity": metrics.recall_score(y, y_pred, **options),
        "specificity": metrics.recall_score(y, y_pred, pos_label=0, **options),
        "positive_predictive_value": metrics.precision_score(y, y_pred, **options),
        "negative_predictive_value": metrics.precision_score(y, y_pred, pos_label=0, **options),
        "matthews_corrcoef": metrics.matthews_corrcoef(y, y_pred, **options),
        "cohen_kappa": metrics.cohen_kappa_score(y, y_pred, **options),
        "calibration_slope": regression.coef_.item(),
    }
    y_proba, mass = np.c_[1 - probability, probability], np.eye(2)[y] * weight[:, None]
    actual = scores.compute_scores([*expected], y_proba, mass)
    assert dict(zip(expected, actual, strict=True)) == pytest.approx(expected, rel=1e-4)


def test_summary_counts_misses_missing_intervals_and_lost_candidates():
    keys = {"metric": "accuracy", "method": "vrsel", "population": "a"}
    intervals = {"estimate": 0.5, "low": [0.4, 0.4, 0.3, np.nan], "high": [0.6, 0.6, 0.8, np.nan]}
    winners = pd.DataFrame(keys | intervals | {"statement": "winner", "true": [0.5, 0.7, 0.3, 0.5]})
    lists = {"is_kept": [[True, False], [True, True]], "scores": [[0.7, 0.8], [0.9, 0.6]]}
    contenders = pd.DataFrame(keys | lists | {"statement": "contenders"})
    summary = summaries.summarize_records(pd.concat([winners, contenders]))
    expected = {"no interval": 0.25, "coverage": 2 / 3, "width": 0.3, "rmse": 0.02**0.5}
    assert summary.loc[0, [*expected]].to_dict() == pytest.approx(expected)
    assert summary.loc[1, ["coverage", "average best kept", "contenders"]].tolist() == [0.5, 1, 1.5]


def test_first_sample_of_every_cell_is_recomputed():
    records = [
        record for cell in grid.STORED_CELLS for record in benchmark.evaluate_sample(cell, 0)
    ]
    actual = benchmark.select_comparable_columns(pd.DataFrame(records))
    expected = pd.read_csv(benchmark.FIRST_SAMPLES_PATH)
    pd.testing.assert_frame_equal(actual, expected, rtol=1e-3, atol=1e-5, obj=STALE)


def test_every_cell_is_stored_with_all_its_samples(stored):
    winners = stored.query("statement == 'winner' and method == 'vrsel'")
    assert set(zip(winners["cell"], winners["metric"], winners["samples"], strict=True)) == {
        (cell.name, metric, cell.n_samples)
        for cell in grid.STORED_CELLS
        for metric in cell.design.metrics + cell.design.secondary_metrics
    }


def test_page_has_the_stored_tables(stored):
    page = tables.PAGE_PATH.read_text("utf-8")
    assert page.partition(tables.MARKER)[2] == tables.format_tables(stored), STALE


def test_page_states_the_stored_results(stored):
    rows = stored.query("method == 'vrsel'")
    lowest = rows.groupby("statement")["coverage"].min()
    assert lowest[["winner", "named candidate", "committee", "subgroup"]].min() >= 0.92
    assert lowest["contenders"] >= 0.94 and lowest["difference"] == pytest.approx(0.89)
    misses = rows.query("statement == 'difference' and coverage < 0.92")["cell"].tolist()
    assert misses == ["confirmation, 1,000 rows"] * 2 + ["7% of 200 rows", "3% of 400 rows"]
    small = rows.query("statement == 'winner' and cell == 'confirmation, 200 rows'")
    assert small.query("coverage < 0.94")["metric"].tolist() == ["average_precision", "log_loss"]
    few_groups = rows[rows["cell"].isin(["5 sites", "8 sites", "12 unequal sites"])]
    assert few_groups["contenders"].min() > 4 and rows["no interval"].max() < 0.03
