"""`compare(race=True)`: who leaves, and that every answer is that of the full comparison."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import TimeSeriesSplit
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

from tests.helpers.scripted import FOLDS, LABELS, ROWS, ScriptedClassifier, make_scripted_pool
from vrsel import compare, simulators
from vrsel._inference.racing import replay_race

X, Y = simulators.gaussians(400, 0)
POOL = {
    "guess": DummyClassifier(),
    "bayes": GaussianNB(),
    "logistic": LogisticRegression(),
    "stump": DecisionTreeClassifier(max_depth=1),
}
SCORING = ["roc_auc", "accuracy"]


@pytest.fixture(scope="module")
def full():
    return compare(POOL, X, Y, scoring=SCORING, random_state=0)


@pytest.fixture
def raced():
    return compare(POOL, X, Y, scoring=SCORING, race=True, random_state=0)


def compare_scripted(pool, **options):
    ScriptedClassifier.fit_counts.clear()
    return compare(pool, ROWS, LABELS, race=True, random_state=0, **options)


def test_the_finishers_have_the_scores_of_the_full_comparison(raced, full):
    finishers = raced.table.index[raced.table["outcome"] == "finished"]
    assert set(finishers) == {"bayes", "logistic"}
    assert (raced.table.loc[finishers, "splits"] == 10).all()
    expected = full.table.loc[finishers, SCORING]
    pd.testing.assert_frame_equal(raced.table.loc[finishers, SCORING], expected)
    assert raced.best_name == full.best_name and raced.contenders() == full.contenders()
    pd.testing.assert_frame_equal(raced.performance(), full.performance(), atol=1e-3)


def test_an_eliminated_candidate_has_no_partial_mean(raced):
    assert set(raced.table.index[2:4]) == {"guess", "stump"}
    guess = raced.table.loc["guess"]
    assert guess[[*SCORING, "gap", "gap low", "gap high"]].isna().all()
    assert guess["splits"] == 1 and not guess["contender"]
    assert guess["outcome"].endswith(("behind bayes", "behind logistic"))
    assert guess["outcome"] in repr(raced) and guess["outcome"] in raced._repr_html_()
    assert "4 classifiers" in raced.summary() and "stopped fitting" in raced.summary()


def test_the_limit_is_a_t_test_against_the_leader():
    # With k extra mistakes in the first 100 rows, there are 2.4k degrees of freedom or so.
    for mistake_count, split_count in [(13, 1), (11, 6)]:
        differences = np.arange(100) < mistake_count
        residuals = differences - differences.mean()
        df = 2 * np.sum(residuals**2) ** 2 / np.sum(residuals**4)
        pvalue = stats.t.sf(stats.ttest_1samp(differences, 0).statistic, df)
        assert (pvalue < 0.0005) == (split_count == 1)
        pool = make_scripted_pool({"a": [], "b": range(mistake_count)})
        assert compare_scripted(pool, cv=FOLDS).table.loc["b", "splits"] == split_count


def test_a_copy_of_the_leader_stays_a_contender():
    wrong_rows = range(0, 600, 7)
    result = compare_scripted(make_scripted_pool({"a": wrong_rows, "copy": wrong_rows}))
    assert result.contenders() == ["a", "copy"]


def test_a_hundred_equal_candidates_seldom_lose_one():
    rng = np.random.default_rng(0)
    pool = make_scripted_pool({str(c): np.flatnonzero(rng.random(600) < 0.2) for c in range(100)})
    result = compare_scripted(pool, cv=FOLDS[:4])
    assert (result.table["outcome"] == "finished").sum() >= 95


def test_a_late_learner_is_not_eliminated_for_its_halves():
    pool = {
        "late": ScriptedClassifier(range(0, 600, 8), None, range(1, 600, 2), min_train_size=400),
        "steady": ScriptedClassifier(range(2, 600, 10)),
    }
    assert compare_scripted(pool).table.loc["late", "splits"] == 10


def test_growing_training_sets_keep_the_candidate_that_ends_best():
    pool = {
        "slow": ScriptedClassifier(early_wrong_rows=range(0, 600, 2), min_train_size=350),
        "steady": ScriptedClassifier(range(0, 600, 10)),
        "bad": ScriptedClassifier(range(0, 600, 2)),
    }
    outcomes = compare_scripted(pool, cv=TimeSeriesSplit()).table["outcome"]
    assert outcomes["slow"] == "finished" and "behind" in outcomes["bad"]


def test_an_eliminated_candidate_is_fitted_only_when_it_is_needed():
    pool = make_scripted_pool({"good": [1], "bad": range(0, 600, 2), "worse": range(400)})
    result, counts = compare_scripted(pool), ScriptedClassifier.fit_counts
    table = result.table.copy()
    result.summary(), result.contenders(0.9), result.performance(0.99)
    assert sorted(counts.values()) == [1, 1, 10]
    result.refit(of="bad")
    assert sorted(counts.values()) == [1, 2, 10]
    result.finish_race(), result.finish_race()
    assert sorted(counts.values()) == [10, 10, 11]
    pd.testing.assert_frame_equal(result.table, table)


def test_finishing_the_race_gives_the_full_comparison(raced, full):
    finished = pickle.loads(pickle.dumps(raced)).finish_race()
    tables = [result.table.drop(columns="fit seconds") for result in (finished, full)]
    pd.testing.assert_frame_equal(*tables)


def test_the_committee_and_a_higher_level_use_every_candidate(raced, full):
    expected = full.performance(of="committee")
    pd.testing.assert_frame_equal(raced.performance(of="committee"), expected)
    probabilities = [result.refit(of="committee").predict_proba(X) for result in (raced, full)]
    np.testing.assert_allclose(*probabilities)
    assert raced.summary(0.999) == full.summary(0.999)


def test_a_leader_that_fails_eliminates_nobody():
    pool = make_scripted_pool({"second": range(0, 600, 4), "third": range(600)})
    pool["fragile"] = ScriptedClassifier(failing_row=250)
    with pytest.warns(FitFailedWarning, match="'fragile' failed on 1 of 6 splits"):
        result = compare_scripted(pool, cv=FOLDS)
    assert result.table["splits"].tolist() == [6, 1, 0, 0]
    assert result.table.index.tolist() == ["second", "third", "fragile", "(baseline)"]
    assert result.errors.select() == "second"


def test_a_candidate_without_the_metric_is_left_out():
    pool = {"ridge": RidgeClassifier(), "bayes": GaussianNB(), "guess": DummyClassifier()}
    with pytest.warns(FitFailedWarning, match="requires predict_proba"):
        result = compare(pool, X, Y, scoring="brier_score", race=True, random_state=0)
    assert result.table["outcome"].str[:6].tolist()[::2] == ["finish", "failed"]


def test_a_checkpoint_lets_the_full_comparison_reuse_the_fits(tmp_path):
    pool = {name: POOL[name] for name in ("guess", "bayes")}
    compare(pool, X, Y, race=True, checkpoint=tmp_path, random_state=0)
    files = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.npz")}
    compare(pool, X, Y, checkpoint=tmp_path, random_state=0)
    assert (len(files), len([*tmp_path.rglob("*.npz")])) == (11, 20)
    assert files == {path: path.stat().st_mtime_ns for path in files}


def test_a_replay_keeps_the_same_candidates(raced, full):
    assert replay_race(full.record, full.metrics[0]).names == raced.record.names


def test_race_must_be_a_boolean():
    with pytest.raises(ValueError, match="race must be True or False; got 'yes'"):
        compare(POOL, X, Y, race="yes")


def test_an_eliminated_candidate_gets_the_estimates_of_the_full_comparison(raced, full):
    for of in ("stump", ["bayes", "stump"]):
        pd.testing.assert_frame_equal(raced.performance(of=of), full.performance(of=of), atol=1e-3)
    differences = [result.estimate_difference("bayes", "stump") for result in (raced, full)]
    pd.testing.assert_frame_equal(*differences, atol=5e-3)
    sizes = [r.estimate_sample_size("winner", "stump", margin=0.02) for r in (raced, full)]
    assert sizes[0] == pytest.approx(sizes[1], rel=0.2)
    assert raced.summary(of="stump") == full.summary(of="stump")
    with pytest.raises(ValueError, match="got 'nobody'"):
        raced.performance(of="nobody")


def test_an_eliminated_candidate_can_be_called_winner():
    result = compare_scripted(make_scripted_pool({"good": [1], "winner": range(300)}))
    assert result.refit().wrong_rows == [1]
    assert len(result.refit(of=["winner"]).wrong_rows) == 300
    assert result.performance(of=["winner"])["estimate"].item() == pytest.approx(0.5, abs=0.02)


def test_one_bad_period_of_a_time_series_eliminates_nobody():
    # As independent rows, 25 mistakes in a row would be 5 standard errors.
    pool = make_scripted_pool({"a": range(200, 230), "b": range(550, 575)})
    result = compare_scripted(pool, cv=TimeSeriesSplit())
    assert result.table["outcome"].tolist()[:2] == ["finished", "finished"]
