"""The selector's race: who leaves and when, against a race by hand, and with any input."""

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, make_scorer, matthews_corrcoef, zero_one_loss
from sklearn.model_selection import LeaveOneGroupOut, LeaveOneOut, TimeSeriesSplit
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from tests.helpers.scripted import FOLDS, LABELS, ROWS, ScriptedClassifier, make_scripted_pool
from vrsel import BlockedCV, VarianceRegularizedSelector, evaluate, simulators

X, Y = simulators.gaussians(200, 0)
POOL = {
    "guess": DummyClassifier(),
    "stump": DecisionTreeClassifier(max_depth=1, random_state=0),
    "bayes": GaussianNB(),
    "logistic": LogisticRegression(),
    "5-NN": KNeighborsClassifier(),
}


def fit_race(pool=POOL, X=X, y=Y, metadata=None, **options):
    options = {"race": True, "refit": False, "random_state": 0} | options
    return VarianceRegularizedSelector(pool, **options).fit(X, y, **metadata or {})


def fit_scripted_race(wrong, metadata=None, **options):
    pool = make_scripted_pool(wrong)
    return fit_race(pool, ROWS, LABELS, metadata, **{"cv": FOLDS, "lam": 0} | options)


def get_split_counts(model):
    return model.results_["splits"].to_dict()


@pytest.mark.parametrize("seed", range(8))
def test_it_agrees_with_a_race_by_hand(seed):
    rng = np.random.default_rng(seed)
    wrong = rng.random((8, 600)) < rng.uniform(0.2, 0.3, (8, 1))
    running, expected = list(range(8)), {}
    for k in range(1, 7):
        expected |= dict.fromkeys(running, k)
        losses = wrong[running, : 100 * k].astype(float)
        gaps = losses - losses[losses.mean(axis=1).argmin()]
        # z = 0.75 + 28 / sqrt(600)
        limits = 1.8931 * (1 - k / 6) * gaps.std(axis=1, ddof=1) / np.sqrt(100 * k)
        running = np.array(running)[gaps.mean(axis=1) <= limits].tolist()
        if len(running) == 1 and k >= 2:
            break
    ScriptedClassifier.fit_counts.clear()
    model = fit_scripted_race({str(c): np.flatnonzero(row) for c, row in enumerate(wrong)})
    assert get_split_counts(model) == {str(c): k for c, k in expected.items()}
    assert int(model.best_name_) in running
    assert ScriptedClassifier.fit_counts.total() == sum(expected.values()) < 48


def test_the_fold_errors_are_those_of_the_full_design():
    model, full = fit_race(), evaluate(POOL, X, Y, random_state=0).table
    for name, splits in get_split_counts(model).items():
        assert model.errors_.table.loc[name].dropna().tolist() == full.loc[name][:splits].tolist()
    assert model.errors_.select(model.lam_) == model.best_name_
    with pytest.raises(ValueError, match="t test"):
        model.errors_.ttest("bayes", "logistic")


def test_a_partial_mean_is_never_ranked():
    # "early" leaves with an error of 0.1. The others go on to much harder rows.
    model = fit_scripted_race(
        {"early": range(10), "a": range(100, 600, 2), "b": range(101, 599, 2)}
    )
    assert model.results_.index.tolist() == ["b", "a", "early"]
    early = model.results_.loc["early"]
    assert early[["mean", "std", "variance", "penalty", "criterion", "accuracy"]].isna().all()
    assert early[["rank", "splits", "outcome"]].tolist() == [3, 1, "0.1 ± 0.03 behind a"]


def test_it_stops_when_one_is_left():
    model = fit_scripted_race({"good": [], "bad": range(50)})
    assert get_split_counts(model) == {"good": 2, "bad": 1}
    assert model.results_.loc["good", "outcome"] == "finished"
    assert get_split_counts(fit_scripted_race({"alone": []})) == {"alone": 2}


def test_a_copy_of_the_leader_leaves_after_two_splits():
    model = fit_scripted_race({"a": [3, 150], "copy": [3, 150], "b": [4, 151]})
    assert get_split_counts(model) == {"a": 6, "b": 6, "copy": 2}
    assert model.results_.loc["copy", "outcome"] == "equal to a on every row"


@pytest.mark.parametrize(("lam", "penalty"), [(100, "variance"), (3, "std"), (100, "exp")])
def test_a_stable_candidate_stays_if_the_penalty_could_make_it_win(lam, penalty):
    def list_first_rows(counts):
        return [100 * k + row for k, count in enumerate(counts) for row in range(count)]

    wrong = {
        "unstable": list_first_rows([10, 20] * 3),
        "stable": list_first_rows([20] * 6),
        "bad": list_first_rows([90] * 6),
    }
    assert get_split_counts(fit_scripted_race(wrong))["stable"] == 1
    model = fit_scripted_race(wrong, lam=lam, penalty=penalty)
    assert model.best_name_ == "stable"
    assert (
        model.best_name_
        == fit_scripted_race(wrong, lam=lam, penalty=penalty, race=False).best_name_
    )
    assert get_split_counts(model)["bad"] == 1


def test_an_automatic_lam_is_chosen_after_the_race():
    assert get_split_counts(fit_race(lam="auto")) == get_split_counts(fit_race(lam=0))


def score_model(model, X, y):
    return -np.mean((model.predict_proba(X)[:, 1] - y) ** 2)


SCORERS = [
    *["balanced_accuracy", "f1", "f1_macro", "roc_auc", "neg_log_loss", "neg_brier_score"],
    "average_precision",
    make_scorer(matthews_corrcoef),
    make_scorer(zero_one_loss, greater_is_better=False, normalize=False),
    score_model,
    lambda model, X, y: np.mean(model.predict(X) == y),
]


@pytest.mark.parametrize("scoring", SCORERS)
def test_any_scorer_eliminates_a_guess_and_keeps_the_winner(scoring):
    pool = {name: POOL[name] for name in ("guess", "bayes")}
    model = fit_race(pool, scoring=scoring)
    assert get_split_counts(model) == {"bayes": 2, "guess": 1}
    full = evaluate(pool, X, Y, scoring=scoring, random_state=0).table
    assert model.errors_.table.loc["bayes"].tolist() == full.loc["bayes"][:2].tolist()


@pytest.mark.parametrize(("unit", "shift"), [(1e-12, 0), (1e9, 0), (100, -100)])
def test_the_unit_of_a_scorer_changes_nothing(unit, shift):
    def make_scaled_scorer(unit, shift):
        return make_scorer(lambda y, y_pred: unit * np.mean(y == y_pred) + shift)

    plain = get_split_counts(fit_race(scoring=make_scaled_scorer(1, 0)))
    assert len(set(plain.values())) > 1
    assert get_split_counts(fit_race(scoring=make_scaled_scorer(unit, shift))) == plain


def test_a_scorer_that_needs_more_than_predictions_is_refused():
    with pytest.raises(ValueError, match="predictions alone"):
        fit_race(scoring=lambda model, X, y: -model.coef_.size)


def test_a_group_counts_once():
    wrong = {"a": [], "b": range(4)}  # four mistakes; as one group, they are 1 standard error
    assert get_split_counts(fit_scripted_race(wrong))["b"] == 1
    assert get_split_counts(fit_scripted_race(wrong, {"groups": np.arange(600) // 4}))["b"] == 5


def test_nobody_leaves_while_few_groups_are_tested():
    model = fit_scripted_race({"a": [], "b": range(600)}, {"groups": np.arange(600) // 25})
    assert get_split_counts(model)["b"] == 3  # four groups in each split


@pytest.mark.parametrize("scoring", [None, make_scorer(accuracy_score)])
def test_weights_decide_who_is_behind(scoring):
    wrong = {"a": range(0, 600, 5), "b": [*range(1, 600, 5), *range(2, 600, 5)]}
    weights = np.where(np.arange(600) % 5 == 0, 10.0, 1.0)
    assert get_split_counts(fit_scripted_race(wrong, scoring=scoring)) == {"a": 2, "b": 1}
    assert get_split_counts(
        fit_scripted_race(wrong, {"sample_weight": weights}, scoring=scoring)
    ) == {"b": 2, "a": 1}


@pytest.mark.parametrize("scoring", ["recall", "balanced_accuracy", make_scorer(matthews_corrcoef)])
def test_a_rare_class_does_not_end_the_race_by_luck(scoring):
    # Each split tests on 3 rare rows. "lucky" finds the first three, and "good" all the others.
    rare = np.array([100 * k + row for k in range(6) for row in (1, 3, 5)])
    y, odd = np.isin(np.arange(600), rare).astype(int), np.arange(1, 600, 2)
    detected_rows = {"lucky": rare[:3], "good": rare[3:]}
    pool = {
        name: ScriptedClassifier(np.setdiff1d(odd, rows).tolist())
        for name, rows in detected_rows.items()
    }
    model = fit_race(pool, ROWS, y, cv=FOLDS, scoring=scoring)
    assert model.best_name_ == "good"
    assert get_split_counts(model)["lucky"] >= 4


def test_a_leader_that_fails_eliminates_nobody():
    pool = {
        "fragile": ScriptedClassifier([], failing_row=150),
        "second": ScriptedClassifier(list(range(0, 600, 10))),
        "third": ScriptedClassifier(list(range(0, 600, 2))),
    }
    ScriptedClassifier.fit_counts.clear()
    with pytest.warns(FitFailedWarning, match="'fragile' failed on 1 of 2 splits"):
        model = fit_race(pool, ROWS, LABELS, cv=FOLDS)
    assert ScriptedClassifier.fit_counts.total() == 5  # nothing is fitted twice
    assert model.results_.loc["fragile", "outcome"] == "failed: RuntimeError: broken"
    without = fit_race({name: pool[name] for name in ("second", "third")}, ROWS, LABELS, cv=FOLDS)
    pd.testing.assert_frame_equal(model.results_.drop("fragile"), without.results_)


def test_failures_that_leave_no_result():
    broken = {"a": ScriptedClassifier(failing_row=0), "b": ScriptedClassifier(failing_row=150)}
    with pytest.raises(ValueError, match="Every candidate failed"):
        fit_race(broken, ROWS, LABELS, cv=FOLDS)
    with pytest.raises(RuntimeError, match="broken"):
        fit_race(broken, ROWS, LABELS, cv=FOLDS, error_score="raise")
    with pytest.raises(ValueError, match="race=True cannot use error_score=0"):
        fit_race(error_score=0)


def test_a_shared_step_is_fitted_once_on_each_split(monkeypatch):
    calls, fit = [], StandardScaler.fit
    monkeypatch.setattr(StandardScaler, "fit", lambda *args: calls.append(1) or fit(*args))
    model = fit_race({name: make_pipeline(StandardScaler(), clone(c)) for name, c in POOL.items()})
    assert len(calls) == model.results_["splits"].max()


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_the_workers_change_nothing(backend):
    pool = POOL | {"unseeded": DecisionTreeClassifier(max_features=1)}
    with parallel_config(backend=backend):
        shared = fit_race(pool, n_jobs=2)
    pd.testing.assert_frame_equal(shared.results_, fit_race(pool).results_, check_exact=True)


def test_progress_is_one_bar_that_ends_full(capsys):
    fit_scripted_race({"good": [], "bad": range(50)}, progress=True)
    shown = capsys.readouterr().err
    assert shown.count("\n") == 1 and "100%" in shown and "3/3" in shown
    fit_scripted_race({"good": [], "bad": range(50)})
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("cv", [5, BlockedCV(7, random_state=0), BlockedCV(extended=True)])
def test_other_designs_and_text_labels(cv):
    frame, labels = pd.DataFrame(X).add_prefix("x"), pd.Series(Y).map({0: "no", 1: "yes"})
    model = fit_race(POOL, frame, labels, cv=cv, refit=True)
    assert get_split_counts(model)["guess"] == 1
    assert model.score(frame, labels) > 0.8


def test_z_is_larger_on_few_rows():
    # On 100 test rows, 4 extra mistakes are 2.03 standard errors. The limit is 0.83z.
    wrong = {"a": [], "b": range(4)}
    assert get_split_counts(fit_scripted_race(wrong))["b"] == 1  # z = 1.89 for 600 rows
    folds = [(np.arange(100, 200), np.arange(100))] * 6
    model = fit_race(make_scripted_pool(wrong), ROWS[:200], LABELS[:200], cv=folds, lam=0)
    assert get_split_counts(model)["b"] == 2  # z = 2.73 for 200 rows


def test_an_untrained_candidate_is_not_called_equal_to_a_dummy():
    rng = np.random.default_rng(0)
    y = (rng.random(220) < 0.3).astype(int)
    X = rng.normal(size=(220, 5)) + 2 * y[:, None]
    pool = {"dummy": DummyClassifier(), "tree": DecisionTreeClassifier(min_samples_leaf=40)}
    assert fit_race(pool, X, y, cv=TimeSeriesSplit()).best_name_ == "tree"


@pytest.mark.parametrize("seed", [8, 9, 10, 11])
def test_growing_training_sets_give_the_winner_of_the_full_run(seed):
    options = {"n_informative": 20, "n_redundant": 0, "n_clusters_per_class": 1}
    X, y = make_classification(900, 60, **options, random_state=seed)
    pool = {
        "QDA": QuadraticDiscriminantAnalysis(solver="eigen", shrinkage=1e-4),
        "logistic": LogisticRegression(max_iter=1000),
    }
    raced, full = (fit_race(pool, X, y, cv=TimeSeriesSplit(8), race=race) for race in (True, False))
    assert raced.best_name_ == full.best_name_


def test_a_time_series_is_judged_on_its_largest_and_smallest_training_sets():
    model = fit_scripted_race({"good": [], "bad": range(0, 600, 3)}, cv=TimeSeriesSplit())
    assert model.errors_.table.columns.tolist() == [0, 4]
    assert model.errors_.table.loc["bad"].tolist() == pytest.approx([0.33, 0.33])


def test_a_slow_learner_stays_while_it_leads_on_the_largest_training_set():
    pool = {
        "slow": ScriptedClassifier(early_wrong_rows=range(100, 160), min_train_size=150),
        "steady": ScriptedClassifier(range(0, 600, 5)),
    }
    model = fit_race(pool, ROWS, LABELS, cv=TimeSeriesSplit(), lam=0)
    assert model.best_name_ == "slow"
    assert model.errors_.table.loc["slow", [0, 4]].tolist() == [0.6, 0]


def test_splits_of_one_row_or_one_group_have_a_standard_error():
    pool = make_scripted_pool({"a": range(40, 44), "b": [0]})
    model = fit_race(pool, ROWS[:60], LABELS[:60], cv=LeaveOneOut(), lam=0)
    assert model.best_name_ == "b"
    groups = {"groups": np.arange(120) // 2}
    model = fit_race(pool, ROWS[:120], LABELS[:120], groups, cv=LeaveOneGroupOut(), lam=0)
    assert model.best_name_ == "b"


def test_a_precision_from_few_predictions_eliminates_nobody():
    # "rare" predicts class 1 once in each split, and is right only in the first.
    missed_rows = np.setdiff1d(np.arange(1, 600, 2), [1])
    wrong = {"rare": [*missed_rows, *range(100, 600, 100)], "good": range(0, 600, 8)}
    assert fit_scripted_race(wrong, scoring="precision").best_name_ == "good"


def test_a_custom_scorer_measures_each_split_once():
    calls = []

    def compute_loss(y_true, y_proba):
        calls.append(len(y_true))
        return np.mean((y_true - y_proba) ** 2)

    scorer = make_scorer(compute_loss, response_method="predict_proba", greater_is_better=False)
    pool = {"a": LogisticRegression(), "b": LogisticRegression(tol=1e-2)}
    fit_count = fit_race(pool, scoring=scorer, lam=1e6).results_["splits"].sum()
    assert fit_count == 12 and len(calls) < 50 * fit_count  # one call for each of 40 clusters
